"""Warnings that a game does not suit the way in which its standings are ranked."""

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
from arena.standings.notes import Note, NoteKind
from arena.standings.tally import Tally

_MIN_WINS_AND_LOSSES_OF_PARTNERS = 10  # Seats must have won and lost together this often to be taken for partners.
_MIN_GAMES_TO_REPORT_TIES = 30


def game_notes(tournaments: Sequence[StoredTournament], games: Tally, rank_by: str) -> Iterator[Note]:
    """Yield warnings about the game itself, such as that it is pure luck or that its seats always tie."""
    if tournaments[0].ruleset.pure_luck:
        yield Note(
            NoteKind.UNSUITABLE_GAME,
            "This is a game of pure luck: no bot has a choice to make. The ranks show only which bots had faults.",
        )
        return
    if _lower_score_is_better(tournaments[-1]):
        yield Note(
            NoteKind.NEGATED_SCORES, "In this game a lower score is better, so scores are shown with a minus sign."
        )
    for warning in _describe_ranking_problems(tournaments, games, rank_by):
        yield Note(NoteKind.UNSUITABLE_GAME, warning)


def _describe_ranking_problems(tournaments: Sequence[StoredTournament], games: Tally, rank_by: str) -> Iterator[str]:
    """Yield a warning if all sides always tie, if the game has undeclared teams, or if low scores win."""
    has_teams, has_enough_games = tournaments[0].ruleset.teams, games.played >= _MIN_GAMES_TO_REPORT_TIES
    if not has_teams and _all_sides_always_tie(games):
        if rank_by == "place" and has_enough_games and games.lowest < games.highest:
            yield (
                "All seats had the same score in every game, so these ranks say nothing. Either the bots play alike,"
                " or the game is cooperative." + pointer(f" For a cooperative game, use {setting('rank_by', 'score')}.")
            )
    elif not has_teams:
        if all(one.is_migrated for one in tournaments):  # Only release 1 plays a game with undeclared teams.
            yield from _describe_undeclared_teams(games)
    elif rank_by == "place" and _all_sides_always_tie(games) and has_enough_games:
        yield (
            "All teams had the same score in every game, so these ranks say nothing. Either the bots play alike, or"
            " the game declares other teams than it scores." + pointer(" To find out which, run `arena check-game`.")
        )
    if rank_by == "score" and not high_scores_win(games):
        yield (
            "In this game the winner often does not have the highest score, so a ranking by score may be upside down."
            + pointer(f" To rank by who wins, use {setting('rank_by', 'place')}.")
        )


def _lower_score_is_better(tournament: StoredTournament) -> bool:
    """Return whether the tournament's game has an external referee that treats a lower score as better."""
    with suppress(BadInputError):
        if is_referee_file(tournament.rules.game) and issubclass(game := find_game(tournament.rules.game), CommandGame):
            return game.referee.minimize
    return False


def high_scores_win(games: Tally) -> bool:
    """Return whether the highest score won at least half of the games. A game with its own `ranks` may differ."""
    return 2 * games.top_score_won >= games.played


def _describe_undeclared_teams(games: Tally) -> Iterator[str]:
    """Yield a warning if some seats always had equal scores, and so seem to be teams that the game did not declare."""
    size = len(games.sides)
    # If one team always wins, no pair has both won and lost. Then it is enough that every seat has a partner.
    are_all_paired = games.played >= _MIN_GAMES_TO_REPORT_TIES and len({*chain(*games.always_level)}) == size
    if pairs := [
        pair
        for pair in games.always_level
        if are_all_paired or _has_enough_wins_and_losses(games.firsts[pair[0]], games.played)
    ]:
        level = [
            (seat, *(b for a, b in pairs if a == seat)) for seat in range(size) if all(seat != b for _, b in pairs)
        ]
        named = ", and ".join(f"seats {' and '.join(map(str, team))}" for team in level if team[1:])
        yield (
            f"In every game {named} had the same score. They seem to be partners, but were not filled by one bot, so"
            f" these ratings may be far too close. Run a new tournament, in a game that declares teams={tuple(level)}."
        )


def _all_sides_always_tie(games: Tally) -> bool:
    size = len(games.sides)
    return size > 1 and len(games.always_level) == size * (size - 1) // 2


def _has_enough_wins_and_losses(firsts: float, games: int) -> bool:
    return _MIN_WINS_AND_LOSSES_OF_PARTNERS <= firsts <= games - _MIN_WINS_AND_LOSSES_OF_PARTNERS


def may_disagree(elo: Floats, scores: Floats, shown: Sequence[int]) -> bool:
    """Return whether rankings by Elo and by mean score might disagree sharply about the best player.

    This quick test saves computing the scores' intervals, which `describe_disagreement` needs.
    """
    elo, scores = elo[list(shown)], scores[list(shown)]
    return len(shown) > 1 and any(
        2 * np.sum(other > other[one.argmax()]) >= len(shown) - 1 for one, other in ((elo, scores), (scores, elo))
    )


def describe_disagreement(by: Mapping[str, Ratings], shown: Sequence[int], names: Mapping[int, str]) -> str | None:
    """Return a sentence if the rankings by place and by score disagree sharply, or else None.

    They disagree sharply if the best player by one measure is clearly behind half of the rest by the other.
    """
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
