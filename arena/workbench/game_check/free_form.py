"""Trying a free-form turn with the nonsense that bots send. Whatever `validate` lets through, `apply` must take."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

from arena.games.free_form import UnreadError, decode_action, encode_valid
from arena.games.game import Action, Game
from arena.games.guessing import as_received

_NONSENSE: tuple[Any, ...] = (None, True, -1, 10**15, 0.5, "", "nonsense", [], [None], [[]], {}, {"nonsense": None})


def free_form_problems(game: Game, step: Sequence[tuple[int, Action]], place: int, rng: Random) -> list[str]:
    """For the seat at this place in a step, whose actions are all valid."""
    seat, valid = step[place]
    for action in (*_NONSENSE, *_spoilt(valid, rng)):
        try:
            action = decode_action(encode_valid(game, seat, action))
        except UnreadError as error:
            return [
                f"`validate` trips over the action {action!r:.120}: {error.__cause__!r}. Check the type of each part"
                " first, and raise ValueError with a reason that a bot's author can use."
            ]
        except ValueError:
            continue
        twin = game.copy()
        if isinstance(said := twin.validate(seat, as_received(action)), str):
            return [f"`validate` returns the text {said!r:.120}, which refuses nothing. Raise ValueError with it."]
        try:
            twin.describe(seat, action)
            for one, choice in as_received([*step[:place], (seat, action), *step[place + 1 :]]):
                twin.apply(one, choice)
            if not twin.acting():
                twin.scores()
        except Exception as error:
            return [
                f"the game takes the action {action!r:.120}, and then fails with {error!r}. That would stop a"
                " tournament. Have `validate(self, seat, action)` raise ValueError for it."
            ]
    return []


def _spoilt(action: Any, rng: Random) -> Iterator[Any]:
    """Copies of a valid action, each with one part replaced or missing."""
    if isinstance(action, dict | list) and action:
        key = rng.choice(list(action) if isinstance(action, dict) else range(len(action)))
        for part in (*_NONSENSE, *_spoilt(action[key], rng)):
            spoilt = action.copy()
            spoilt[key] = part
            yield spoilt
        spoilt = action.copy()
        del spoilt[key]
        yield spoilt
