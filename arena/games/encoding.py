"""Views as numbers and actions as indexes, for PettingZoo. A built-in game has its own in its folder.

Trained policies depend on both layouts, so neither may ever change.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from arena.games.game import Action, View


class Encoding:
    """One ruleset's. `actions` holds the game's action for each index."""

    actions: Sequence[Action]

    def __init__(self, players: int, options: Mapping[str, Any]) -> None:
        self.seats = range(players)

    def features(self, view: View) -> Iterator[float]:
        raise NotImplementedError


def one_hot(value: object, among: Iterable[object]) -> list[bool]:
    return [value == one for one in among]
