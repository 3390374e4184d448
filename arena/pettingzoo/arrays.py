"""Convert a built-in game's views and actions to and from the NumPy arrays and indexes that PettingZoo uses."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.errors import BadInputError
from arena.games.encoding import Encoding, one_hot
from arena.games.game import Action, View
from arena.games.registry import BUILT_IN, built_in_game_module

Observation = dict[str, NDArray[Any]]

# This exceeds the largest feature: a total of all 110 cards, each at the highest value, over 1,000 rounds.
MAX_FEATURE_VALUE = 2.0**17
_OBSERVATION_DTYPE, _MASK_DTYPE = np.dtype(np.float32), np.dtype(np.int8)


class ArrayCodec:
    """A converter for one ruleset, from views to NumPy observations and from action indexes to the game's actions."""

    def __init__(self, game: str, players: int, options: Mapping[str, Any]) -> None:
        if not (module := built_in_game_module(game, "encoding")):
            raise BadInputError(f'"{game}" has no PettingZoo environment. Choose from: {", ".join(BUILT_IN)}.')
        self._encoding: Encoding = module.ENCODING(players, options)
        self.actions = self._encoding.actions
        self._index_of = {action: index for index, action in enumerate(self.actions)}

    def observe(self, seat: int, view: View, legal: Iterable[Action]) -> Observation:
        """Return the arrays `observation` and `action_mask` for a seat's view and legal actions."""
        mask, index_of = bytearray(len(self.actions)), self._index_of
        for action in legal:
            mask[index_of[action]] = 1
        features = bytearray().join([one_hot(seat, self._encoding.seats), *self._encoding.features(view)])
        return {
            "observation": np.frombuffer(features, _OBSERVATION_DTYPE),
            "action_mask": np.frombuffer(mask, _MASK_DTYPE),
        }

    def index_in_legal(self, index: int, legal: Sequence[Action]) -> int:
        """Convert an action index of the environment to an index into `legal`. Raise `BadInputError` if it is not
        legal.
        """
        try:
            number = operator.index(index)
        except TypeError:
            raise BadInputError(
                f"an action is a whole number, not {index!r}. Give one that action_mask allows."
            ) from None
        if not 0 <= number < len(self.actions) or self.actions[number] not in legal:
            raise BadInputError(f"action {number} is not legal now. Give one that action_mask allows.")
        return legal.index(self.actions[number])
