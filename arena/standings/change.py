"""How far ratings have moved with the last tournament, where that is more than noise."""

from collections.abc import Iterator, Mapping

import numpy as np

from arena.ratings import Pairs
from arena.ratings.bradley_terry import MEAN, fit
from arena.ratings.groups import find_groups, group_numbers
from arena.standings.anchors import place_anchors
from arena.standings.rated import RatedGames
from arena.standings.table import Row
from arena.text import listed

_WITHIN = 1e-4  # Elo.
# Of the difference of two versions. If all bots gain alike on a second night, the mean takes up half of it.
_AGREEING = 0.4, 1.5
_NOTABLE_SHIFT = 30  # Elo.


def changes(rated: RatedGames) -> dict[int, float]:
    """By player: its rating less the one that its bot had in the table before.

    A version's strength does not change, so its rating moves only by luck and with the scale. A change is therefore
    given only for a new version that is told apart from the one before, and only if the rating moved by about as
    much as the two differ.
    """
    elo, last = rated.elo, len(rated.tournaments) - 1
    replaced = {now: old for now, old in _replacements(rated) if elo.apart(now, old)}
    if not replaced:
        return {}
    pairs = Pairs.of(rated.tally.results.wins - rated.tally.results_of(last, last + 1).wins)
    field = np.isin(np.arange(pairs.players), [one for one in rated.previous.values() if one not in rated.withdrawn])
    groups = [elo.matchups._replace(field=field).weigh(group) for group in find_groups(pairs)]
    group_of = group_numbers(groups, pairs.players).tolist()
    anchors = place_anchors(rated.anchoring.used, rated.previous, group_of, leniently=True)
    before = fit(groups, elo.value, _WITHIN, anchors=anchors.ratings, failing=rated.tally.failing(last))
    was_anchored, is_anchored = {group_of[one] for one in anchors.ratings}, elo.group[[*rated.anchoring.ratings]]
    return {
        now: float(moved)
        for now, old in replaced.items()
        if abs(moved := elo.value[now] - before[old]) >= 1
        and _AGREEING[0] <= moved / (elo.value[now] - elo.value[old]) <= _AGREEING[1]
        and (group_of[old] in was_anchored) == (elo.group[now] in is_anchored)
    }


def scale_notes(rated: RatedGames, rows: Mapping[int, Row]) -> Iterator[str]:
    """For a reader who saw the table before, and would misread this one beside it. `rows` are by player."""
    elo, replaced = rated.elo, dict(_replacements(rated))
    loose = sum(
        elo.group[now] >= 0 and elo.group[old] >= 0 and (elo.group[now] != elo.group[old] or elo.blurred[old])
        for now, old in replaced.items()
    )
    if loose > 1 and 2 * loose > len(rated.current):
        yield (
            "Too little ties these versions to the earlier ones, so compare these ratings with each other, and not with"
            " an earlier table. To tie them, keep a bot of like strength unchanged from one tournament to the next."
        )
    elif renewed := [rated.versions[one].name for one in rated.anchoring.ratings if one in replaced]:
        yield f"An anchor is a new version, so these ratings do not compare with the table before: {listed(renewed)}."
    elif abs(shift := _shift(rated)) >= _NOTABLE_SHIFT:
        yield (
            f"With its new bots and versions in the mean of {MEAN:.0f}, the last tournament moved all ratings by about"
            f" {shift:+z.0f}. That is no change in strength, and an anchor prevents it."
        )
    if unshown := [
        f"{rows[now].bot} {elo.value[now] - elo.value[old]:+z.0f}"
        for now, old in replaced.items()
        if now in rows and rows[now].change is None and elo.apart(now, old)
    ]:
        yield f"Against its version before, on today's scale: {listed(unshown)}."


def _shift(rated: RatedGames) -> float:
    """Of the scale of the group that played last. Its players who had played before then had a mean of 1500."""
    deals, elo = rated.tally.deals, rated.elo
    earlier = np.searchsorted(deals.tournaments, len(rated.tournaments) - 1)
    if earlier == len(deals.circles):
        return 0
    if (group := elo.group[deals.circles[-1, 0]]) < 0 or group in elo.group[[*rated.anchoring.ratings]]:
        return 0
    had_played = (np.bincount(deals.circles[:earlier].ravel(), minlength=len(elo.value)) > 0) & (elo.group == group)
    had_played[rated.tally.failing(len(rated.tournaments) - 1)] = False
    return float(elo.value[had_played].mean() - MEAN) if had_played.any() else 0


def _replacements(rated: RatedGames) -> Iterator[tuple[int, int]]:
    return ((now, old) for name, now in rated.current.items() if (old := rated.previous.get(name, now)) != now)
