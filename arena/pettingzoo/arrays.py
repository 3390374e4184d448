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


class Arrays:
    """One ruleset's observations and actions."""

    def __init__(self, game: str, players: int, options: Mapping[str, Any]) -> None:
        if not (module := part_of(game, "encoding")):
            raise BadInputError(f'"{game}" has no PettingZoo environment. Choose from: {", ".join(BUILT_IN)}.')
        self._encoding: Encoding = module.ENCODING(players, options)
        self.actions = self._encoding.actions

    def observe(self, seat: int, view: View, legal: Iterable[Action]) -> Observation:
        mask = np.zeros(len(self.actions), np.int8)
        # `real` is a plain int even for the kit's subclass of it, which `range.index` would search for one by one.
        mask[[self.actions.index(getattr(action, "real", action)) for action in legal]] = 1
        features = [*one_hot(seat, self._encoding.seats), *self._encoding.features(view)]
        return {"observation": np.array(features, np.float32), "action_mask": mask}

    def action_at(self, index: int, legal: Sequence[Action]) -> Action:
        try:
            place = operator.index(index)
        except TypeError:
            raise BadInputError(
                f"an action is a whole number, not {index!r}. Give one that action_mask allows."
            ) from None
        if not 0 <= place < len(self.actions) or self.actions[place] not in legal:
            raise BadInputError(f"action {place} is not legal now. Give one that action_mask allows.")
        return legal[legal.index(self.actions[place])]
