"""The numeric encoding of the views and actions of Cover Your Assets, for PettingZoo."""

from collections.abc import Mapping
from functools import lru_cache
from struct import Struct
from typing import Any

from arena.games.cover_your_assets.cards import ASSETS, CARDS, DRAFT_PILE_SIZE, Stack
from arena.games.cover_your_assets.rules import CoverYourAssets
from arena.games.encoding import Encoding, one_hot, pack_floats
from arena.games.game import View

_TOP_SETS_ENCODED = 3
_EMPTY_SET_PLACEHOLDER = (None, 0, 0)
_EMPTY_CHALLENGE_PLACEHOLDER: View = {
    "attacker": None,
    "defender": None,
    "asset": None,
    "depth": None,
    "need": None,
    "value": 0,
}
_pack_two_floats, _pack_three_floats = Struct("2f").pack, Struct("3f").pack


class AssetsEncoding(Encoding):
    """The PettingZoo encoding of Cover Your Assets. Dollars are scaled by the value of the most valuable card."""

    def __init__(self, players: int, options: Mapping[str, Any]) -> None:
        super().__init__(players, options)
        self.actions = range(len(CoverYourAssets.catalogue(players, options)))
        self._dollar_scale = max(1, *options["values"].values())
        self._encoded_no_challenge = self._encode_challenge(_EMPTY_CHALLENGE_PLACEHOLDER)

    def features(self, view: View) -> list[bytes]:
        dollar_scale = self._dollar_scale
        parts = [
            _encode_hand(view["hand"]),
            one_hot(view["discard"], CARDS),
            _pack_two_floats(view["draw"] / 100, view["round"]),
        ]
        hands, totals, wins = view["hands"], view["totals"], view["wins"]
        for seat, stack in enumerate(view["stacks"]):
            parts += (
                _pack_three_floats(hands[seat], totals[seat] / dollar_scale, wins[seat]),
                _encode_stack(stack, dollar_scale),
            )
        parts += self._encode_challenge(view["challenge"]) if view["challenge"] else self._encoded_no_challenge
        if "action" in view:
            parts.append(pack_floats(view["action"] == 2, *(seat in view["barred"] for seat in self.seats)))
        if "piles" in view:
            for top, count in view["piles"]:
                parts += one_hot(top, CARDS), pack_floats(count / DRAFT_PILE_SIZE)
            parts.append(pack_floats(view["reaction"]))
        return parts

    def _encode_challenge(self, challenge: View) -> list[bytes]:
        return [
            one_hot(challenge["attacker"], self.seats),
            one_hot(challenge["defender"], self.seats),
            one_hot(challenge["asset"], ASSETS),
            _pack_three_floats(
                challenge["depth"] == 2, challenge["need"] == 2, challenge["value"] / self._dollar_scale
            ),
        ]


@lru_cache(maxsize=1 << 14)
def _encode_hand(hand: tuple[str, ...]) -> bytes:
    return pack_floats(*map(hand.count, CARDS))


@lru_cache(maxsize=1 << 10)
def _encode_stack(stack: Stack, dollar_scale: int) -> bytes:
    """Encode a stack as floats: its height, its value for each asset, its top three sets and its bottom set."""
    worth = dict.fromkeys(ASSETS, 0.0)
    for asset, value, _ in stack:
        worth[asset] += value / dollar_scale
    from_the_top = [*stack[::-1], *[_EMPTY_SET_PLACEHOLDER] * _TOP_SETS_ENCODED][:_TOP_SETS_ENCODED]
    sets = [
        _encode_set(card_set, dollar_scale)
        for card_set in (*from_the_top, stack[0] if stack else _EMPTY_SET_PLACEHOLDER)
    ]
    return b"".join([pack_floats(len(stack), *worth.values()), *sets])


@lru_cache(maxsize=1 << 12)
def _encode_set(card_set: tuple[str | None, int, int], dollar_scale: int) -> bytes:
    asset, value, cards = card_set
    return one_hot(asset, ASSETS) + pack_floats(value / dollar_scale, cards)


ENCODING = AssetsEncoding
