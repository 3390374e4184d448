"""The geometry of the charts. Positions are in percent, so that a chart fits any width without a script."""

from collections.abc import Iterable, Sequence
from itertools import count
from math import ceil, floor, log10
from typing import NamedTuple

from arena.league.tournaments import StoredTournament
from arena.standings.history import History

_DATES = 4  # As many as fit on a phone.


class Scale(NamedTuple):
    low: float
    high: float
    ticks: list[float]

    def at(self, value: float) -> float:
        """A value beyond an end is at that end."""
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 1)


def scale_for(values: Iterable[float | None], ticks: int = 5, least_margin: float = 5) -> Scale:
    """Wide enough for the values, with at most this many round ticks."""
    known = [value for value in values if value is not None] or [0.0]
    margin = max((max(known) - min(known)) * 0.08, least_margin, abs(known[0]) * 1e-6) or 1
    low, high = min(known) - margin, max(known) + margin
    steps = (times * 10**power for power in count(floor(log10(margin)) - 1) for times in (1, 2, 5))
    step = next(step for step in steps if floor(high / step) - ceil(low / step) < ticks)
    return Scale(low, high, [round(at * step, 15) for at in range(ceil(low / step), floor(high / step) + 1)])


class Series(NamedTuple):
    bot: str
    points: list[tuple[float, float]]
    elo: float  # The last.


class Chart(NamedTuple):
    scale: Scale
    lines: list[Series]
    dates: list[tuple[float, StoredTournament]]


def history_chart(history: History, bots: Sequence[str], room: Sequence[float | None] = ()) -> Chart | None:
    """None until there is something to draw. The scale also takes in the values of `room`."""
    if len(history.tournaments) < 2:
        return None
    scale = scale_for([*room, *(elo for bot in bots for elo in history.elo[bot])], 7)
    last = len(history.tournaments) - 1
    lines = []
    for bot in bots:
        if known := [(place, elo) for place, elo in enumerate(history.elo[bot]) if elo is not None]:
            points = [(round(100 * place / last, 1), round(100 - scale.at(elo), 1)) for place, elo in known]
            lines.append(Series(bot, points, known[-1][1]))
    labelled = range(last, -1, -ceil(last / (_DATES - 1)))
    dates = [(round(100 * place / last, 1), history.tournaments[place]) for place in labelled]
    return Chart(scale, lines, dates) if lines else None
