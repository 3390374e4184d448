"""Views as numbers and actions as indexes, for PettingZoo. A built-in game has its own encoding in its folder.

Trained policies depend on both layouts, so neither may ever change.

The numbers are packed as 32-bit floats, part by part. Most parts of a view are the same as in the step before, so an
encoding can cache their bytes.
"""

from array import array
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any

from arena.games.game import Action, View


class Encoding:
    """The encoding of one ruleset. `actions` holds the game's action for each index."""

    actions: Sequence[Action]

    def __init__(self, players: int, options: Mapping[str, Any]) -> None:
        self.seats = range(players)

    def features(self, view: View) -> list[bytes]:
        """Return the packed parts of a view. Parts are cached, so a bot's lists must be made tuples first."""
        raise NotImplementedError


def floats(*numbers: float) -> bytes:
    return array("f", numbers).tobytes()


@cache
def one_hot(value: object, among: Collection[object]) -> bytes:
    return floats(*(value == one for one in among))
