"""The sentences about what a table's ratings cannot show."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby, islice

import numpy as np

from arena.ratings import EloRatings, Results, head_to_head
from arena.ratings.bradley_terry import MEAN
from arena.ratings.cycles import clear_cycle
from arena.ratings.likelihood import Z_95
from arena.standings.table import Row
from arena.text import listed

_GROUPS_NAMED, _MEMBERS_NAMED = 8, 12
_NOTABLE_ELO = 10


def separate_groups(rows: Sequence[Row]) -> Iterator[str]:
    """`rows` are in the order of their groups."""
    if len({row.group for row in rows}) > 1:
        yield "These groups never met, so ratings and ranks compare only within a group."
        for number, members in islice(groupby(rows, lambda row: row.group), _GROUPS_NAMED):
            yield f"Group {number}: {listed([row.bot for row in members], most=_MEMBERS_NAMED)}."


def cycle_note(rows: Mapping[int, Row], placed: Sequence[int], results: Results) -> Iterator[str]:
    """`rows` are by player, and `placed` are those with a rank, the best first."""
    if players := clear_cycle(results, placed):
        wins, names = head_to_head(results, players), [rows[player].bot for player in players]
        steps = [
            f"{names[one]} beats {names[other]} ({wins[one, other] / (wins[one, other] + wins[other, one]):.0%})"
            for one, other in enumerate([*range(1, len(players)), 0])
        ]
        yield (
            f"The results go round in a circle: {listed(steps)}. No single number can show that, so their ratings"
            " depend on who else is in the field. Read the head-to-head table."
        )


def blurred_mean(elo: EloRatings, names: Sequence[str], shown: Collection[int]) -> Iterator[str]:
    """`names` are by player. It is of the group that has most rows."""
    groups = Counter(elo.group[one] for one in shown if elo.group[one] >= 0)
    members = np.flatnonzero(elo.group == max(groups, key=groups.__getitem__, default=-2))
    if len(members) and (reach := Z_95 * elo.drift[members[0]]) >= _NOTABLE_ELO:
        blurred = sorted(members[elo.blurred[members]].tolist(), key=lambda one: -abs(elo.value[one] - MEAN))
        named = dict.fromkeys(names[one] if one in shown else f"an earlier version of {names[one]}" for one in blurred)
        yield (
            f"These ratings are far less sure than the rest: {listed([*named], most=4)}. They count in the mean of"
            f" {MEAN:.0f}, so all ratings may be about {reach:.0f} too high or too low. That changes no rank or lead."
        )
