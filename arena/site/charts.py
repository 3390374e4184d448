"""The geometry of the chart of ratings over time, and of the interval bars in a standings table.

Positions are in percent, so that a chart fits any width without a script.
"""

from collections.abc import Iterable, Sequence
from itertools import count
from math import ceil, floor, log10
from typing import NamedTuple

from arena.league.tournaments import StoredTournament
from arena.standings.history import History
from arena.standings.table import Row, Standings

_MAX_DATE_LABELS = 4  # No more dates fit on a phone.
# A bot does not set the axis if its interval is this many times the usual width, or if it would stretch the axis
# this many times.
_MAX_AXIS_STRETCH_FACTOR = 4
_MIN_ROWS_ON_AXIS = 3  # A bot is left off the axis for being far behind only if this many rows remain.
# The axis covers an interval's upper part only up to this multiple of its lower part. A bot that won every game has a
# very long upper part.
_MAX_UPPER_TO_LOWER_INTERVAL_RATIO = 1.5


class Scale(NamedTuple):
    """The range of a chart's axis, and the values of its ticks."""

    low: float
    high: float
    ticks: list[float]

    def at(self, value: float) -> float:
        """Return a value's position along the axis, in percent. A value out of range is placed at the nearer end."""
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 1)


def scale_for(values: Iterable[float | None], ticks: int = 5, min_margin: float = 5) -> Scale:
    """Return a scale that covers the values with a margin, and has at most `ticks` ticks at round numbers."""
    known = [value for value in values if value is not None] or [0.0]
    margin = max((max(known) - min(known)) * 0.08, min_margin, abs(known[0]) * 1e-6) or 1
    low, high = min(known) - margin, max(known) + margin
    steps = (times * 10**power for power in count(floor(log10(margin)) - 1) for times in (1, 2, 5))
    step = next(step for step in steps if floor(high / step) - ceil(low / step) < ticks)
    return Scale(low, high, [round(at * step, 15) for at in range(ceil(low / step), floor(high / step) + 1)])


class Series(NamedTuple):
    """One bot's line in the chart of ratings over time."""

    bot: str
    points: list[tuple[float, float]]
    elo: float  # The rating at the last point.


class Chart(NamedTuple):
    """The chart of ratings over time: its vertical scale, a line for each bot, and the labelled tournaments."""

    scale: Scale
    lines: list[Series]
    dates: list[tuple[float, StoredTournament]]


def history_chart(history: History, bots: Sequence[str], extra_values: Sequence[float | None] = ()) -> Chart | None:
    """Lay out the chart of these bots' ratings over time, or return None if there is nothing to draw yet.

    The scale also covers the values in `extra_values`.
    """
    if len(history.tournaments) < 2:
        return None
    scale = scale_for([*extra_values, *(elo for bot in bots for elo in history.elo[bot])], 7)
    last = len(history.tournaments) - 1
    lines = []
    for bot in bots:
        if known := [(place, elo) for place, elo in enumerate(history.elo[bot]) if elo is not None]:
            points = [(round(100 * place / last, 1), round(100 - scale.at(elo), 1)) for place, elo in known]
            lines.append(Series(bot, points, known[-1][1]))
    labelled = range(last, -1, -ceil(last / (_MAX_DATE_LABELS - 1)))
    dates = [(round(100 * place / last, 1), history.tournaments[place]) for place in labelled]
    return Chart(scale, lines, dates) if lines else None


class Bar(NamedTuple):
    """A row's rating or mean score with its interval, as the standings page draws it."""

    row: Row
    value: float
    low: float
    high: float


def ranking_figures(standings: Standings, row: Row) -> tuple[float | None, float | None, float | None]:
    """Return the figure by which a row is ranked, its Elo or its mean score, and the two ends of its interval."""
    if standings.rank_by == "score":
        return row.mean_score, row.score_low, row.score_high
    return row.elo, row.low, row.high


def bars_on_axis(standings: Standings) -> list[Bar]:
    """Return the interval bars that the axis of a standings table must cover, the highest first.

    Very weak or very uncertain bots are left out, so that they do not squash the rest. The leader is always included.
    """
    bars = sorted(_all_interval_bars(standings), key=lambda bar: -bar.value)
    if len(ranked := [bar for bar in bars if bar.row.rank == 1 or (bar.row.rank and not bar.row.provisional)]) < 2:
        return bars
    # An anchor's interval has no width.
    widths = sorted(bar.high - bar.low for bar in ranked if bar.high > bar.low) or [0]
    usual = widths[(len(widths) - 1) // 4]  # Use the lower quartile, because most bots of a class may be broken.
    kept = [bar for bar in ranked if bar.high - bar.low <= _MAX_AXIS_STRETCH_FACTOR * usual or bar is ranked[0]]
    low, high = kept[0].low, kept[0].value
    for place, bar in enumerate(kept):
        if place >= max(_MIN_ROWS_ON_AXIS, len(kept) / 2) and high - bar.value > _MAX_AXIS_STRETCH_FACTOR * (
            high - low
        ):
            return kept[:place]
        low, high = min(low, bar.low), max(high, _capped_interval_top(bar))
    return kept


def standings_scale(standings: Standings) -> Scale:
    """Return the scale of the axis on which a standings table draws its intervals."""
    ends = [end for bar in bars_on_axis(standings) for end in (bar.low, _capped_interval_top(bar))]
    if not ends:
        return Scale(0, 1, [])
    return scale_for(ends, 5, 0) if standings.rank_by == "score" else scale_for(ends, 6)


def has_bar_beyond_scale(standings: Standings, scale: Scale) -> bool:
    """Return whether any row's interval extends beyond the ends of the scale."""
    return any(bar.low < scale.low or bar.high > scale.high for bar in _all_interval_bars(standings))


def _all_interval_bars(standings: Standings) -> list[Bar]:
    figures = ((row, *ranking_figures(standings, row)) for row in standings.rows)
    return [
        Bar(row, value, low, high)
        for row, value, low, high in figures
        if value is not None and low is not None and high is not None
    ]


def _capped_interval_top(bar: Bar) -> float:
    """Return the upper end of an interval for fitting the axis, shortened if the interval is very lopsided."""
    return min(bar.high, bar.value + _MAX_UPPER_TO_LOWER_INTERVAL_RATIO * (bar.value - bar.low))
