"""Cover Your Assets for PettingZoo."""

from collections.abc import Iterator, Mapping
from typing import Any

from arena.games.cover_your_assets.cards import ASSETS, CARDS, DRAFT_PILE_SIZE
from arena.games.cover_your_assets.rules import CoverYourAssets
from arena.games.encoding import Encoding, one_hot
from arena.games.game import View

_TOP_SETS = 3
_NO_SET = (None, 0, 0)
_NO_CHALLENGE: View = {"attacker": None, "defender": None, "asset": None, "depth": None, "need": None, "value": 0}


class AssetsEncoding(Encoding):
    def __init__(self, players: int, options: Mapping[str, Any]) -> None:
        super().__init__(players, options)
        self.actions = range(len(CoverYourAssets.catalogue(players, options)))
        self._unit = max(1, *options["values"].values())

    def features(self, view: View) -> Iterator[float]:
        unit = self._unit
        yield from [view["hand"].count(card) for card in CARDS]
        yield from one_hot(view["discard"], CARDS)
        yield from (view["draw"] / 100, view["round"])
        for seat, stack in enumerate(view["stacks"]):
            yield from (view["hands"][seat], view["totals"][seat] / unit, view["wins"][seat], len(stack))
            worth = dict.fromkeys(ASSETS, 0.0)
            for asset, value, _ in stack:
                worth[asset] += value / unit
            yield from worth.values()
            from_the_top = [*stack[::-1], *[_NO_SET] * _TOP_SETS][:_TOP_SETS]
            for asset, value, cards in [*from_the_top, stack[0] if stack else _NO_SET]:
                yield from (*one_hot(asset, ASSETS), value / unit, cards)
        challenge = view["challenge"] or _NO_CHALLENGE
        yield from one_hot(challenge["attacker"], self.seats)
        yield from one_hot(challenge["defender"], self.seats)
        yield from one_hot(challenge["asset"], ASSETS)
        yield from (challenge["depth"] == 2, challenge["need"] == 2, challenge["value"] / unit)
        if "action" in view:
            yield view["action"] == 2
            yield from [seat in view["barred"] for seat in self.seats]
        if "piles" in view:
            for top, count in view["piles"]:
                yield from (*one_hot(top, CARDS), count / DRAFT_PILE_SIZE)
            yield view["reaction"]


ENCODING = AssetsEncoding
