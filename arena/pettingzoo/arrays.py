"""A game's encoding as the arrays that PettingZoo takes."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.errors import BadInputError
from arena.games.encoding import Encoding, one_hot
from arena.games.game import Action, View
from arena.games.registry import BUILT_IN, part_of

Observation = dict[str, NDArray[Any]]

HIGHEST = 2.0**17  # Above the largest feature: a total of all 110 cards, each worth the most, over 1,000 rounds.
_FLOAT, _BYTE = np.dtype(np.float32), np.dtype(np.int8)


class Arrays:
    """One ruleset's observations and actions."""

    def __init__(self, game: str, players: int, options: Mapping[str, Any]) -> None:
        if not (module := part_of(game, "encoding")):
            raise BadInputError(f'"{game}" has no PettingZoo environment. Choose from: {", ".join(BUILT_IN)}.')
        self._encoding: Encoding = module.ENCODING(players, options)
        self.actions = self._encoding.actions
        self._index_of = {action: index for index, action in enumerate(self.actions)}

    def observe(self, seat: int, view: View, legal: Iterable[Action]) -> Observation:
        mask, index_of = bytearray(len(self.actions)), self._index_of
        for action in legal:
            mask[index_of[action]] = 1
        features = bytearray().join([one_hot(seat, self._encoding.seats), *self._encoding.features(view)])
        return {"observation": np.frombuffer(features, _FLOAT), "action_mask": np.frombuffer(mask, _BYTE)}

    def place_of(self, index: int, legal: Sequence[Action]) -> int:
        """Return the place in `legal` of the environment's action with this index."""
        try:
            number = operator.index(index)
        except TypeError:
            raise BadInputError(
                f"an action is a whole number, not {index!r}. Give one that action_mask allows."
            ) from None
        if not 0 <= number < len(self.actions) or self.actions[number] not in legal:
            raise BadInputError(f"action {number} is not legal now. Give one that action_mask allows.")
        return legal.index(self.actions[number])
