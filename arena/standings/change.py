"""How far ratings have moved with the last tournament, where that is more than noise."""

from collections.abc import Iterator

import numpy as np

from arena.ratings import Pairs
from arena.ratings.bradley_terry import refit
from arena.ratings.groups import find_groups, group_numbers
from arena.standings.anchors import place_anchors
from arena.standings.rated import RatedGames

_WITHIN = 1e-4  # Elo.


def changes(rated: RatedGames) -> dict[int, float]:
    """By player: its rating less the one that its bot had in the table before.

    A version's strength does not change, so its rating moves only by luck and with the scale. A change is therefore
    given only for a new version that is told apart from the one before, and only if the rating moved the same way.
    """
    elo, last = rated.elo, len(rated.tournaments) - 1
    replaced = {now: old for now, old in _replacements(rated) if elo.apart(now, old)}
    if not replaced:
        return {}
    pairs = Pairs.of(rated.tally.results.wins - rated.tally.results_of(last, last + 1).wins)
    groups = group_numbers(find_groups(pairs), pairs.players).tolist()
    anchors = place_anchors(rated.anchoring.used, rated.previous, groups, leniently=True)
    before = refit(pairs, elo.value, _WITHIN, anchors.ratings)
    was_anchored, is_anchored = {groups[one] for one in anchors.ratings}, elo.group[[*rated.anchoring.ratings]]
    return {
        now: float(moved)
        for now, old in replaced.items()
        if (moved := elo.value[now] - before[old]) * np.sign(elo.value[now] - elo.value[old]) >= 1
        and (groups[old] in was_anchored) == (elo.group[now] in is_anchored)
    }


def loose_scale(rated: RatedGames) -> Iterator[str]:
    """A warning, if most bots are new versions that hardly any games tie to the old ones."""
    elo = rated.elo
    loose = sum(
        elo.group[now] >= 0 and elo.group[old] >= 0 and (elo.group[now] != elo.group[old] or elo.blurred[old])
        for now, old in _replacements(rated)
    )
    if loose > 1 and 2 * loose > len(rated.current):
        yield (
            "Too little ties these versions to the earlier ones, so compare these ratings with each other, and not with"
            " an earlier table. To tie them, keep a bot of like strength unchanged from one tournament to the next."
        )


def _replacements(rated: RatedGames) -> Iterator[tuple[int, int]]:
    return ((now, old) for name, now in rated.current.items() if (old := rated.previous.get(name, now)) != now)
