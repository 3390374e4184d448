"""Play a game with random actions, and check that its acting seats and legal actions are well formed."""

import random
from collections.abc import Iterator, Sequence

from arena.games.free_form import decode_action
from arena.games.game import Action, Game, GameContractError
from arena.games.stepper import valid_fallback

MAX_DECISIONS = 200_000
Step = list[tuple[int, Action]]


def numbered_deal(number: int) -> bytes:
    """Return the fixed deal that the check uses for the game with this number."""
    return b"check %d" % number


def random_steps(game: Game, number: int, catalogue_size: int) -> Iterator[Step]:
    """Yield a random action for each acting seat, step by step until the game ends. The caller must apply each step."""
    rng = random.Random(number)
    decisions = 0
    while True:
        acting = game.acting()
        if not isinstance(acting, Sequence) or not all(type(one) is int and 0 <= one < game.players for one in acting):
            raise GameContractError(
                f"`acting` must return a list of seats, counted from 0 and empty at the end, not {acting!r}."
            )
        if len(set(acting)) != len(acting):
            raise GameContractError(f"`acting` must name each seat once, not {acting!r}.")
        if not acting:
            return
        decisions += len(acting)
        if decisions > MAX_DECISIONS:
            raise GameContractError(
                f"a random game had not ended after {MAX_DECISIONS:,} decisions. "
                "Make `acting` return no seats at the end, and limit the turns if play can repeat for ever."
            )
        yield [(seat, _choose_random_action(game, seat, catalogue_size, rng)) for seat in acting]


def _choose_random_action(game: Game, seat: int, catalogue_size: int, rng: random.Random) -> Action:
    if (legal := game.legal(seat)) is None:
        return decode_action(valid_fallback(game, seat, rng))
    return _validate_legal_actions(legal, catalogue_size)[int(rng.random() * len(legal))]


def _validate_legal_actions(legal: Sequence[Action], catalogue_size: int) -> Sequence[Action]:
    if not isinstance(legal, list | tuple):
        raise GameContractError(f"`legal` must return a list or a tuple, in a fixed order, not {type(legal).__name__}.")
    if not legal:
        raise GameContractError(
            'an acting seat has no legal action. Leave it out of `acting`, or offer one such as "pass".'
        )
    for action in legal:
        if catalogue_size and not (type(action) is int and 0 <= action < catalogue_size):
            raise GameContractError(
                f"the action {action!r} must be an int from 0 to {catalogue_size - 1}, as in `catalogue`."
            )
        if not catalogue_size and type(action) is not str:
            raise GameContractError(
                f"the action {action!r} must be a string. Use str(), or give the game a `catalogue`."
            )
    if len(set(legal)) != len(legal):
        raise GameContractError(f"`legal` must list each action once, not {list(legal)}.")
    return legal
