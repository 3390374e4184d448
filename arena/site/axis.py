"""The axis of a table of standings, which one hopeless or barely known bot must not squash."""

from typing import NamedTuple

from arena.site.charts import Scale, scale_for
from arena.standings.table import Row, Standings

_SQUASHING = 4  # Times as wide as the usual interval, or as the axis would otherwise be.
_FEWEST_ROWS = 3  # That set an axis, if a bot is left off only for being far behind.
_LONGEST_TAIL = 1.5  # Of an interval's upper arm, in lower arms. A bot that won every game has a very long one.


class Bar(NamedTuple):
    row: Row
    value: float
    low: float
    high: float


def figures_of(standings: Standings, row: Row) -> tuple[float | None, float | None, float | None]:
    """What it is ranked by, and the ends of its interval."""
    if standings.rank_by == "score":
        return row.mean_score, row.score_low, row.score_high
    return row.elo, row.low, row.high


def bars_on_axis(standings: Standings) -> list[Bar]:
    """Those that the axis is made for, the highest first. The leader is always among them."""
    bars = sorted(_bars(standings), key=lambda bar: -bar.value)
    if len(ranked := [bar for bar in bars if bar.row.rank == 1 or (bar.row.rank and not bar.row.provisional)]) < 2:
        return bars
    widths = sorted(bar.high - bar.low for bar in ranked if bar.high > bar.low) or [0]  # An anchor has none.
    usual = widths[(len(widths) - 1) // 4]  # Most of a class may be broken.
    kept = [bar for bar in ranked if bar.high - bar.low <= _SQUASHING * usual or bar is ranked[0]]
    low, high = kept[0].low, kept[0].value
    for place, bar in enumerate(kept):
        if place >= max(_FEWEST_ROWS, len(kept) / 2) and high - bar.value > _SQUASHING * (high - low):
            return kept[:place]
        low, high = min(low, bar.low), max(high, _top(bar))
    return kept


def standings_scale(standings: Standings) -> Scale:
    ends = [end for bar in bars_on_axis(standings) for end in (bar.low, _top(bar))]
    if not ends:
        return Scale(0, 1, [])
    return scale_for(ends, 5, 0) if standings.rank_by == "score" else scale_for(ends, 6)


def overflows(standings: Standings, scale: Scale) -> bool:
    return any(bar.low < scale.low or bar.high > scale.high for bar in _bars(standings))


def _bars(standings: Standings) -> list[Bar]:
    figures = ((row, *figures_of(standings, row)) for row in standings.rows)
    return [
        Bar(row, value, low, high)
        for row, value, low, high in figures
        if value is not None and low is not None and high is not None
    ]


def _top(bar: Bar) -> float:
    return min(bar.high, bar.value + _LONGEST_TAIL * (bar.value - bar.low))
