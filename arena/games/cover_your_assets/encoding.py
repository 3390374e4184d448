"""Cover Your Assets for PettingZoo."""

from collections.abc import Mapping
from functools import lru_cache
from struct import Struct
from typing import Any

from arena.games.cover_your_assets.cards import ASSETS, CARDS, DRAFT_PILE_SIZE, Stack
from arena.games.cover_your_assets.rules import CoverYourAssets
from arena.games.encoding import Encoding, floats, one_hot
from arena.games.game import View

_TOP_SETS = 3
_NO_SET = (None, 0, 0)
_NO_CHALLENGE: View = {"attacker": None, "defender": None, "asset": None, "depth": None, "need": None, "value": 0}
_two_floats, _three_floats = Struct("2f").pack, Struct("3f").pack


class AssetsEncoding(Encoding):
    def __init__(self, players: int, options: Mapping[str, Any]) -> None:
        super().__init__(players, options)
        self.actions = range(len(CoverYourAssets.catalogue(players, options)))
        self._unit = max(1, *options["values"].values())
        self._no_challenge = self._challenge(_NO_CHALLENGE)

    def features(self, view: View) -> list[bytes]:
        unit = self._unit
        parts = [_hand(view["hand"]), one_hot(view["discard"], CARDS), _two_floats(view["draw"] / 100, view["round"])]
        hands, totals, wins = view["hands"], view["totals"], view["wins"]
        for seat, stack in enumerate(view["stacks"]):
            parts += _three_floats(hands[seat], totals[seat] / unit, wins[seat]), _stack(stack, unit)
        parts += self._challenge(view["challenge"]) if view["challenge"] else self._no_challenge
        if "action" in view:
            parts.append(floats(view["action"] == 2, *(seat in view["barred"] for seat in self.seats)))
        if "piles" in view:
            for top, count in view["piles"]:
                parts += one_hot(top, CARDS), floats(count / DRAFT_PILE_SIZE)
            parts.append(floats(view["reaction"]))
        return parts

    def _challenge(self, challenge: View) -> list[bytes]:
        return [
            one_hot(challenge["attacker"], self.seats),
            one_hot(challenge["defender"], self.seats),
            one_hot(challenge["asset"], ASSETS),
            _three_floats(challenge["depth"] == 2, challenge["need"] == 2, challenge["value"] / self._unit),
        ]


@lru_cache(maxsize=1 << 14)
def _hand(hand: tuple[str, ...]) -> bytes:
    return floats(*map(hand.count, CARDS))


@lru_cache(maxsize=1 << 10)
def _stack(stack: Stack, unit: int) -> bytes:
    worth = dict.fromkeys(ASSETS, 0.0)
    for asset, value, _ in stack:
        worth[asset] += value / unit
    from_the_top = [*stack[::-1], *[_NO_SET] * _TOP_SETS][:_TOP_SETS]
    sets = [_set(one, unit) for one in (*from_the_top, stack[0] if stack else _NO_SET)]
    return b"".join([floats(len(stack), *worth.values()), *sets])


@lru_cache(maxsize=1 << 12)
def _set(one: tuple[str | None, int, int], unit: int) -> bytes:
    asset, value, cards = one
    return one_hot(asset, ASSETS) + floats(value / unit, cards)


ENCODING = AssetsEncoding
