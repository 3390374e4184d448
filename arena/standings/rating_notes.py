"""The sentences about what a table's ratings cannot show."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice

from arena.ratings import EloRatings, Results, head_to_head
from arena.ratings.circles import clear_circle
from arena.standings.table import Row
from arena.text import listed

_GROUPS_NAMED, _MEMBERS_NAMED = 8, 12


def separate_groups(rows: Sequence[Row]) -> Iterator[str]:
    """`rows` are in the order of their groups."""
    if len({row.group for row in rows}) > 1:
        yield "These groups never met, so ratings and ranks compare only within a group."
        for number, members in islice(groupby(rows, lambda row: row.group), _GROUPS_NAMED):
            yield f"Group {number}: {listed([row.bot for row in members], most=_MEMBERS_NAMED)}."


def circle(rows: Mapping[int, Row], placed: Sequence[int], results: Results) -> Iterator[str]:
    """`rows` are by player, and `placed` are those with a rank, the best first."""
    if players := clear_circle(results, placed):
        wins, names = head_to_head(results, players), [rows[player].bot for player in players]
        steps = [
            f"{names[one]} beats {names[other]} ({wins[one, other] / (wins[one, other] + wins[other, one]):.0%})"
            for one, other in enumerate([*range(1, len(players)), 0])
        ]
        yield (
            f"The results go round in a circle: {listed(steps)}. No single number can show that, so their ratings"
            " depend on who else is in the field. Read the head-to-head table."
        )


def blurred_mean(rows: Mapping[int, Row], rated: Sequence[int], elo: EloRatings) -> Iterator[str]:
    anchored = {elo.group[one] for one in rated if elo.low[one] == elo.high[one]}
    if names := [rows[one].bot for one in rated if elo.blurred[one] and elo.group[one] not in anchored]:
        yield (
            f"Little is known of how far {'these are' if names[1:] else 'this one is'} from the rest:"
            f" {listed(names, most=4)}. That can shift all ratings alike, and the intervals leave such a shift out."
        )
