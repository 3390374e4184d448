"""A game's sides, and their scores and ranks.

A side is a team or, in a game without teams, one seat. One bot fills a side.
"""

from collections.abc import Collection, Mapping, Sequence
from math import fsum, inf
from typing import Any

from arena.errors import BadInputError
from arena.games.game import Game, GameContractError, ranks_of, result_of
from arena.records import Sides, by_seat, sides_without_teams


def sides_of(game: type[Game], players: int, options: Mapping[str, Any]) -> Sides:
    """Return the seats of each side, from the class keyword `teams`. Raise `BadInputError` if that is invalid."""
    teams = game.__keywords__.get("teams")
    try:
        teams = teams(players, options) if callable(teams) else teams
    except BadInputError:
        raise
    except Exception as error:
        raise BadInputError(
            f"the function for the teams of {game.name} fails ({type(error).__name__}: {error})."
            " It takes the number of players and the options, and returns the seats of each team."
        ) from None
    if teams is None or teams is False:
        return sides_without_teams(players)
    example = "such as teams=((0, 2), (1, 3)), or a function of the players and the options that gives them"
    if not (isinstance(teams, list | tuple) and all(isinstance(team, list | tuple | range) and team for team in teams)):
        raise BadInputError(f"the teams of {game.name} are {teams!r:.200}. Give the seats of each, {example}.")
    seats = [seat for team in teams for seat in team]
    if any(type(seat) is not int for seat in seats) or sorted(seats) != list(range(players)):
        raise BadInputError(
            f"the teams of {game.name}, {teams!r:.200}, do not match its {players} seats."
            f" Put each seat from 0 to {players - 1} in exactly one team, {example}."
        )
    return tuple(sorted(tuple(sorted(team)) for team in teams))


def side_scores(scores: Sequence[float], sides: Sides) -> list[float]:
    """Return each side's score, which is the mean of the scores of its seats."""
    return [fsum(scores[seat] for seat in side) / len(side) if side[1:] else scores[side[0]] for side in sides]


def final_result(game: Game, sides: Sides, faulted: Collection[int] = ()) -> tuple[list[float], list[int]]:
    """Return the scores and ranks of a finished game by seat, taking teams and faults into account.

    Partners share a rank. Each side with a seat in `faulted` shares the last rank, and the other sides move up.
    """
    scores, ranks = result_of(game)
    if len(sides) == len(ranks) and not faulted:
        return scores, ranks
    merits: Sequence[float] = [-ranks[side[0]] for side in sides]
    if len(sides) < len(ranks) and type(game).ranks is Game.ranks:
        merits = side_scores(scores, sides)
    elif any(ranks[seat] != ranks[side[0]] for side in sides for seat in side):
        raise GameContractError(f"`ranks` must give partners one place, not {ranks}.")
    merits = [
        -inf if any(seat in faulted for seat in side) else merit for side, merit in zip(sides, merits, strict=True)
    ]
    return scores, ranks_of(by_seat(merits, sides))
