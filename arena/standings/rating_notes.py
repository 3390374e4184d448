"""Notes on what ratings cannot show: groups that never met, results in a cycle, and an uncertain mean."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby, islice

import numpy as np

from arena.ratings import EloRatings, Results, head_to_head
from arena.ratings.bradley_terry import MEAN
from arena.ratings.cycles import find_significant_cycle
from arena.ratings.likelihood import Z_95
from arena.standings.notes import Note, NoteKind, detail
from arena.standings.table import Row
from arena.text import listed

_MAX_GROUPS_NAMED, _MAX_GROUP_MEMBERS_NAMED = 4, 6
_MIN_UNCERTAINTY_FOR_DETAIL_ELO = 10


def separate_group_notes(rows: Sequence[Row]) -> Iterator[Note]:
    """Yield one note if the bots fall into groups that never met. `rows` must be in the order of their groups."""
    if (count := len({row.group for row in rows})) > 1:
        groups = " ".join(
            f"Group {number}: {listed([row.bot for row in members], most=_MAX_GROUP_MEMBERS_NAMED)}."
            for number, members in islice(groupby(rows, lambda row: row.group), _MAX_GROUPS_NAMED)
        )
        yield Note(
            NoteKind.SEPARATE_GROUPS,
            f"These {count:,} groups never met, so compare ratings and ranks only within a group. To compare them all,"
            f" play games between the groups. {groups}",
        )


def cycle_notes(rows: Mapping[int, Row], placed: Sequence[int], results: Results) -> Iterator[Note]:
    """Yield a note if some bots clearly beat each other in a cycle, as in rock, paper, scissors.

    `rows` are by player. `placed` are the players with a rank, the best first.
    """
    if players := find_significant_cycle(results, placed):
        wins, names = head_to_head(results, players), [rows[player].bot for player in players]
        steps = [
            f"{names[one]} beats {names[other]} ({wins[one, other] / (wins[one, other] + wins[other, one]):.0%})"
            for one, other in enumerate([*range(1, len(players)), 0])
        ]
        yield Note(
            NoteKind.CYCLE,
            f"The results go round in a circle: {listed(steps)}. Their order depends on who else plays, so compare"
            " them in the head-to-head table.",
        )


def uncertain_mean_details(elo: EloRatings, names: Sequence[str], shown: Collection[int]) -> Iterator[Note]:
    """Yield a detail if a few very uncertain ratings may shift all the others, through the fixed mean.

    Only the group with the most rows is examined. `names` are by player.
    """
    groups = Counter(elo.group[one] for one in shown if elo.group[one] >= 0)
    members = np.flatnonzero(elo.group == max(groups, key=groups.__getitem__, default=-2))
    if len(members) and (reach := Z_95 * elo.error_of_mean[members[0]]) >= _MIN_UNCERTAINTY_FOR_DETAIL_ELO:
        uncertain = sorted(members[elo.is_uncertain[members]].tolist(), key=lambda one: -abs(elo.value[one] - MEAN))
        named = dict.fromkeys(
            names[one] if one in shown else f"an earlier version of {names[one]}" for one in uncertain
        )
        yield detail(
            f"All ratings may be about {reach:.0f} too high or too low, which changes no rank or lead. The reason is"
            f" that the mean of {MEAN:.0f} includes very uncertain ratings: those of {listed([*named], most=4)}."
        )
