"""The Change column of the standings, and the notes on why ratings moved in the latest tournament."""

from collections.abc import Iterator, Mapping

import numpy as np

from arena.ratings import Pairs
from arena.ratings.bradley_terry import MEAN, fit
from arena.ratings.pairs import find_groups, group_numbers
from arena.standings.anchors import place_anchors
from arena.standings.notes import Note, NoteKind, detail
from arena.standings.rated import RatedGames
from arena.standings.table import Row
from arena.text import listed

_FIT_TOLERANCE_ELO = 1e-4
# A change is shown only if it is within these multiples of the difference between the two versions. The range is wide,
# because the fixed mean absorbs half of the gain if all bots improve alike in a second tournament.
_CHANGE_TO_DIFFERENCE_RATIO_RANGE = 0.4, 1.5
_MIN_SCALE_SHIFT_FOR_NOTE_ELO = 30


def rating_changes(rated: RatedGames) -> dict[int, float]:
    """Return how much each bot's rating changed in the latest tournament, by player, where that is a real change.

    A version's strength is constant, so its rating moves only at random and with the scale. A change is therefore given
    only for a new version that clearly differs from the previous one. Its rating must also have moved by about as much
    as the two versions differ.
    """
    elo, last = rated.elo, len(rated.tournaments) - 1
    replaced = {now: old for now, old in _new_and_old_versions(rated) if elo.apart(now, old)}
    if not replaced:
        return {}
    pairs = Pairs.of(rated.tally.results.wins - rated.tally.results_of(last, last + 1).wins)
    field = np.isin(np.arange(pairs.players), [one for one in rated.previous.values() if one not in rated.withdrawn])
    groups = [elo.matchups._replace(field=field).weigh(group) for group in find_groups(pairs)]
    group_of = group_numbers(groups, pairs.players).tolist()
    anchors = place_anchors(rated.anchoring.used, rated.previous, group_of, leniently=True)
    before = fit(groups, elo.value, _FIT_TOLERANCE_ELO, anchors=anchors.ratings, failing=rated.tally.failing(last))
    was_anchored, is_anchored = {group_of[one] for one in anchors.ratings}, elo.group[[*rated.anchoring.ratings]]
    return {
        now: float(moved)
        for now, old in replaced.items()
        if abs(moved := elo.value[now] - before[old]) >= 1
        and _CHANGE_TO_DIFFERENCE_RATIO_RANGE[0]
        <= moved / (elo.value[now] - elo.value[old])
        <= _CHANGE_TO_DIFFERENCE_RATIO_RANGE[1]
        and (group_of[old] in was_anchored) == (elo.group[now] in is_anchored)
    }


def scale_notes(rated: RatedGames, rows: Mapping[int, Row]) -> Iterator[Note]:
    """Yield notes for a reader who would compare these ratings with those before the latest tournament.

    `rows` are by player.
    """
    elo, replaced = rated.elo, dict(_new_and_old_versions(rated))
    weakly_linked = sum(
        elo.group[now] >= 0 and elo.group[old] >= 0 and (elo.group[now] != elo.group[old] or elo.is_uncertain[old])
        for now, old in replaced.items()
    )
    if weakly_linked > 1 and 2 * weakly_linked > len(rated.current):
        yield Note(
            NoteKind.SHIFTED_SCALE,
            "Too few games link these versions to the earlier ones, so compare these ratings only with each other."
            " To link them, keep one bot of similar strength unchanged from one tournament to the next.",
        )
    elif renewed := [rated.versions[one].name for one in rated.anchoring.ratings if one in replaced]:
        yield Note(
            NoteKind.SHIFTED_SCALE,
            f"An anchor is a new version, so do not compare these ratings with earlier ones: {listed(renewed)}.",
        )
    elif abs(shift := _measure_scale_shift(rated)) >= _MIN_SCALE_SHIFT_FOR_NOTE_ELO:
        yield Note(
            NoteKind.SHIFTED_SCALE,
            f"New bots and versions moved all ratings by about {shift:+z.0f}, because the mean of all versions,"
            f" old and new, is always {MEAN:.0f}. The other bots are as strong as before,"
            " so compare the gaps between ratings.",
        )
        yield detail("To keep new bots from moving all ratings, the organiser can fix one bot's rating as an anchor.")
    if unshown := [
        f"{rows[now].bot} {elo.value[now] - elo.value[old]:+z.0f}"
        for now, old in replaced.items()
        if now in rows and rows[now].change is None and elo.apart(now, old)
    ]:
        yield Note(NoteKind.VERSION_CHANGE, f"Elo gained or lost since the bot's previous version: {listed(unshown)}.")


def _measure_scale_shift(rated: RatedGames) -> float:
    """Return the Elo by which the latest tournament moved all the ratings of the group that played last.

    Before that tournament, the players who had already played had a mean rating of 1500.
    """
    deals, elo = rated.tally.deals, rated.elo
    earlier = np.searchsorted(deals.tournaments, len(rated.tournaments) - 1)
    if earlier == len(deals.circles):
        return 0
    if (group := elo.group[deals.circles[-1, 0]]) < 0 or group in elo.group[[*rated.anchoring.ratings]]:
        return 0
    had_played = (np.bincount(deals.circles[:earlier].ravel(), minlength=len(elo.value)) > 0) & (elo.group == group)
    had_played[rated.tally.failing(len(rated.tournaments) - 1)] = False
    return float(elo.value[had_played].mean() - MEAN) if had_played.any() else 0


def _new_and_old_versions(rated: RatedGames) -> Iterator[tuple[int, int]]:
    """Yield the new and the old player of each bot whose version changed in the latest tournament."""
    return ((now, old) for name, now in rated.current.items() if (old := rated.previous.get(name, now)) != now)
