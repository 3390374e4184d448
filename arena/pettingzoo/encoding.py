"""Views as arrays and actions as indexes. Trained policies depend on both layouts, so neither may change."""

import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.errors import BadInputError
from arena.games.cover_cover.cards import DECK, RANKS
from arena.games.cover_your_assets import CoverYourAssets
from arena.games.cover_your_assets.cards import ASSETS, CARDS, DRAFT_PILE_SIZE
from arena.games.game import Action, View

Observation = dict[str, NDArray[Any]]

HIGHEST = 2.0**17  # Above the largest feature: a total of all 110 cards, each worth the most, over 1,000 rounds.
_TOP_SETS = 3
_NO_SET = (None, 0, 0)
_NO_CHALLENGE: View = {"attacker": None, "defender": None, "asset": None, "depth": None, "need": None, "value": 0}


class Encoding:
    """One ruleset's arrays. `actions` holds the game's action for each index."""

    actions: Sequence[Action]

    def __init__(self, players: int, options: Mapping[str, Any]) -> None:
        self.seats = range(players)

    def features(self, view: View) -> Iterator[float]:
        raise NotImplementedError

    def observe(self, seat: int, view: View, legal: Iterable[Action]) -> Observation:
        mask = np.zeros(len(self.actions), np.int8)
        # `real` is a plain int even for the kit's subclass of it, which `range.index` would search for one by one.
        mask[[self.actions.index(getattr(action, "real", action)) for action in legal]] = 1
        features = [*_one_hot(seat, self.seats), *self.features(view)]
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


class _CoverYourAssets(Encoding):
    def __init__(self, players: int, options: Mapping[str, Any]) -> None:
        super().__init__(players, options)
        self.actions = range(len(CoverYourAssets.catalogue(players, options)))
        self._unit = max(1, *options["values"].values())

    def features(self, view: View) -> Iterator[float]:
        unit = self._unit
        yield from [view["hand"].count(card) for card in CARDS]
        yield from _one_hot(view["discard"], CARDS)
        yield from (view["draw"] / 100, view["round"])
        for seat, stack in enumerate(view["stacks"]):
            yield from (view["hands"][seat], view["totals"][seat] / unit, view["wins"][seat], len(stack))
            worth = dict.fromkeys(ASSETS, 0.0)
            for asset, value, _ in stack:
                worth[asset] += value / unit
            yield from worth.values()
            from_the_top = [*stack[::-1], *[_NO_SET] * _TOP_SETS][:_TOP_SETS]
            for asset, value, cards in [*from_the_top, stack[0] if stack else _NO_SET]:
                yield from (*_one_hot(asset, ASSETS), value / unit, cards)
        challenge = view["challenge"] or _NO_CHALLENGE
        yield from _one_hot(challenge["attacker"], self.seats)
        yield from _one_hot(challenge["defender"], self.seats)
        yield from _one_hot(challenge["asset"], ASSETS)
        yield from (challenge["depth"] == 2, challenge["need"] == 2, challenge["value"] / unit)
        if "action" in view:
            yield view["action"] == 2
            yield from [seat in view["barred"] for seat in self.seats]
        if "piles" in view:
            for top, count in view["piles"]:
                yield from (*_one_hot(top, CARDS), count / DRAFT_PILE_SIZE)
            yield view["reaction"]


class _CoverCover(Encoding):
    actions = ("flip", "cover", *(f"pick {rank}" for rank in RANKS))

    def features(self, view: View) -> Iterator[float]:
        for cards, up in zip(view["cards"], view["up"], strict=True):
            yield from (cards / len(DECK), *_one_hot(up, RANKS))
        yield view["pot"] / len(DECK)


_ENCODINGS = {"cover-your-assets": _CoverYourAssets, "cover-cover": _CoverCover}


def encoding_of(game: str, players: int, options: Mapping[str, Any]) -> Encoding:
    if game not in _ENCODINGS:
        raise BadInputError(f'"{game}" has no PettingZoo environment. Choose from: {", ".join(_ENCODINGS)}.')
    return _ENCODINGS[game](players, options)


def _one_hot(value: object, among: Iterable[object]) -> list[bool]:
    return [value == one for one in among]
