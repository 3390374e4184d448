"""The base class that encodes a game's views as numbers and its actions as indexes, for PettingZoo.

Each built-in game has a subclass in its own directory. Trained policies depend on the layout of the numbers and on the
order of the actions, so neither may ever change.

A view is packed as 32-bit floats, in several parts. Most parts are the same as in the previous step, so an encoding can
cache their bytes.
"""

from array import array
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any

from arena.games.game import Action, View


class Encoding:
    """The numeric encoding of one ruleset's views and actions. `actions` holds the game's action for each index."""

    actions: Sequence[Action]

    def __init__(self, players: int, options: Mapping[str, Any]) -> None:
        self.seats = range(players)

    def features(self, view: View) -> list[bytes]:
        """Return the view as a list of parts, each packed as 32-bit floats.

        The parts are cached by value, so the view must hold tuples. Convert the lists in a bot's view first.
        """
        raise NotImplementedError


def pack_floats(*numbers: float) -> bytes:
    return array("f", numbers).tobytes()


@cache
def one_hot(value: object, among: Collection[object]) -> bytes:
    """Return one packed float for each item of `among`: 1 if it equals `value`, and otherwise 0."""
    return pack_floats(*(value == item for item in among))
