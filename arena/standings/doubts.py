"""The sentences that warn of a table that does not mean what it seems to."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain

import numpy as np

from arena.errors import BadInputError
from arena.games.outside.command import CommandGame
from arena.games.registry import find_game, is_referee_file
from arena.hints import pointer, setting
from arena.league.tournaments import StoredTournament
from arena.ratings import Ratings
from arena.ratings.matrices import Floats
from arena.standings.tally import Tally

_PURE_LUCK = "This is a game of pure luck: no bot has a choice to make, so only faults can set them apart."
_TELLING_GAMES = 10  # That seats must have won together, and lost together, to be taken for partners.


def doubts_of_the_games(tournaments: Sequence[StoredTournament], games: Tally, rank_by: str) -> Iterator[str]:
    if (ruleset := tournaments[0].ruleset).pure_luck:
        yield _PURE_LUCK
        return
    if _is_minimized(tournaments[-1]):
        yield "In this game a lower score is better, so scores are shown with a minus sign."
    if not ruleset.teams and _are_all_level(games):
        if rank_by == "place" and games.played >= 3 * _TELLING_GAMES and games.lowest < games.highest:
            yield (
                "All seats had the same score in every game, so places cannot set bots apart. Either they play alike,"
                " or the game is cooperative" + pointer(f": then use {setting('rank_by', 'score')}.", ".")
            )
    elif not ruleset.teams:
        if all(one.is_migrated for one in tournaments):  # Only release 1 plays a game with undeclared teams.
            yield from _partners(games)
    elif rank_by == "place" and _are_all_level(games) and games.played >= 3 * _TELLING_GAMES:
        yield (
            "All teams had the same score in every game, so places cannot set bots apart. Either they play alike, or"
            " the game declares other teams than it scores." + pointer(" `arena check-game` tells which.")
        )
    if rank_by == "score" and not high_scores_win(games):
        yield "In this game the winner often has not the highest score, so a ranking by score may be upside down."


def _is_minimized(tournament: StoredTournament) -> bool:
    with suppress(BadInputError):
        if is_referee_file(tournament.rules.game) and issubclass(game := find_game(tournament.rules.game), CommandGame):
            return game.referee.minimize
    return False


def high_scores_win(games: Tally) -> bool:
    """A game with its own `ranks` may want a low score."""
    return 2 * games.top_score_won >= games.played


def _partners(games: Tally) -> Iterator[str]:
    size = len(games.sides)
    # If one team always wins, no pair has both won and lost. Then it is telling that every seat has a partner.
    are_all_paired = games.played >= 3 * _TELLING_GAMES and len({*chain(*games.always_level)}) == size
    if pairs := [
        pair for pair in games.always_level if are_all_paired or _is_telling(games.firsts[pair[0]], games.played)
    ]:
        level = [
            (seat, *(b for a, b in pairs if a == seat)) for seat in range(size) if all(seat != b for _, b in pairs)
        ]
        named = ", and ".join(f"seats {' and '.join(map(str, team))}" for team in level if team[1:])
        yield (
            f"In every game {named} had the same score. They seem to be partners, but were not filled by one bot, so"
            f" these ratings may be far too close. Run a new tournament, in a game that declares teams={tuple(level)}."
        )


def _are_all_level(games: Tally) -> bool:
    size = len(games.sides)
    return size > 1 and len(games.always_level) == size * (size - 1) // 2


def _is_telling(firsts: float, games: int) -> bool:
    return _TELLING_GAMES <= firsts <= games - _TELLING_GAMES


def may_disagree(elo: Floats, scores: Floats, shown: Sequence[int]) -> bool:
    """Whether `disagreement` could find anything. It saves working out the scores' intervals."""
    elo, scores = elo[list(shown)], scores[list(shown)]
    return len(shown) > 1 and any(
        2 * np.sum(other > other[one.argmax()]) >= len(shown) - 1 for one, other in ((elo, scores), (scores, elo))
    )


def disagreement(by: Mapping[str, Ratings], shown: Sequence[int], names: Mapping[int, str]) -> str | None:
    """It is sharp if the first by one measure is, by the other, clearly behind half of the rest."""
    for way, other_way in (("place", "score"), ("score", "place")):
        one, other = by[way], by[other_way]
        first = max(shown, key=lambda player: one.value[player])
        ahead = [
            player
            for player in shown
            if other.value[player] > other.value[first] and other.apart(player, first) and one.apart(player, first)
        ]
        if ahead and 2 * len(ahead) >= len(shown) - 1:
            best = max(ahead, key=lambda player: other.value[player])
            return (
                f"Place and score disagree: {names[first]} is first by {way}, but by {other_way} it is behind"
                f" {names[best]}{f' and {len(ahead) - 1:,} more' * (len(ahead) > 1)}."
            )
    return None
