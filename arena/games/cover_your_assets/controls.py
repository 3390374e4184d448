"""The luck of the draw, as a figure whose true mean is zero. `arena compare` takes it off its results.

Whatever has happened so far, the next card is equally likely to be any card of the pile. So take any worth that each
card would have in the present position: the drawn card's worth less the pile's mean worth has a mean of zero, however
the bots play. A badly chosen worth only explains less. The constants here are such choices, and no rule of the game.

No bot imports this module, so it may use numpy: many games are valued in one pass.
"""

from array import array
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from arena.games.cover_your_assets.cards import ASSETS, CARDS, ONE, WILDS, Stack
from arena.games.cover_your_assets.rules import CoverYourAssets
from arena.games.luck import Luck
from arena.games.moves import replay_steps
from arena.games.ruleset import Ruleset

Floats = NDArray[np.float64]

# The measures of a draw, and their worth by least squares over 9,600 games between house bots. A comparison fits only
# the size of their sum: most are over before ten coefficients of their own would pay.
_WORTH = {
    "wild": 0.12,
    "dollars": 0.025,
    "first pair": 0.26,
    "late pair": -0.075,
    "top match": 0.09,
    "top wild": 0.055,
    "early top match": -0.05,
    "early top wild": -0.037,
    "second match": 0.02,
    "tipped fight": 0.0057,
}

_PLACE = {card: place for place, card in enumerate(CARDS)}
_NO_CARD = len(CARDS)  # The asset of a set that is safe or absent. It has a column of its own, which is always empty.
_COLUMNS = np.arange(_NO_CARD + 1)
_WILD = np.isin([*CARDS, ""], WILDS).astype(float)
_ASSET = np.isin([*CARDS, ""], ASSETS).astype(float)
_IN_PILE = {card: 1 << 4 * place for card, place in _PLACE.items()}  # Like a hand, but it holds up to 15 of a kind.
_GAMES_AT_ONCE = 6  # The arrays then stay in the processor's cache.

# Money is counted in cards of average value.
_SPREAD_AT_END, _SPREAD_OF_ROUND = 11.0, 19.0  # How far the gap between two seats may yet move.
_STAKED = 2.5  # What the cards played in a challenge add to a set.
_UNSAFE = 0.8  # The part of a top set that is not yet its owner's.
# The log of a seat's odds of ending with a set: for each card that can fight for it, for owning it, and, if the owner
# holds a pair to cover it with, for each seat that plays after the owner.
_FOR_CARD, _FOR_OWNER, _FOR_COVER = 1.5, 1.0, 0.5


class _Watched(CoverYourAssets):
    """Notes the position before each draw of a refill. The first hands are the same for A and B, and need no value."""

    def setup(self) -> None:
        self.draws = array("q")  # Rows of integers, end to end.
        self._refilling = False
        super().setup()

    def lay_pile(self, shuffled: list[str]) -> None:
        super().lay_pile(shuffled)
        self._in_pile = sum(map(_IN_PILE.__getitem__, shuffled))

    def _refill(self, seat: int) -> None:
        if self.left and self.sizes[seat] < self.actions.hand_size:
            self._table = [*self.hands, *self.totals]
            for stack in self.stacks:
                self._table += _summary(stack)
            self._refilling = True
            super()._refill(seat)
            self._refilling = False

    def draw_card(self, seat: int) -> str:
        card = super().draw_card(seat)
        if self._refilling:
            self.draws.fromlist([seat, _PLACE[card], self._in_pile, self.round, self.mover, *self._table])
            self._table[seat] += ONE[card]
        self._in_pile -= _IN_PILE[card]
        return card


@lru_cache(maxsize=256)
def _summary(stack: Stack) -> tuple[int, ...]:
    """Its dollars, and then the asset and dollars of the top set and of the second, unless that is the bottom set."""
    exposed = [(_PLACE[asset], value) for asset, value, _ in stack[1:][-2:]]
    second, top = [(_NO_CARD, 0), (_NO_CARD, 0), *exposed][-2:]
    return sum([value for _, value, _ in stack]), *top, *second


def draw_luck(ruleset: Ruleset, games: Sequence[tuple[bytes, bytes, int]]) -> Floats:
    """For each (deal, moves, seat), the luck of all the game's draws, as it bears on that seat."""
    luck = np.zeros(len(games))
    for first in range(0, len(games), _GAMES_AT_ONCE):
        rows, seats = [], []
        for deal, moves, seat in games[first : first + _GAMES_AT_ONCE]:
            game = _Watched(ruleset.players, ruleset.options, Luck(deal))
            for _ in replay_steps(game, moves):
                pass
            rows.append(np.array(game.draws, dtype=np.int64).reshape(-1, 5 + 7 * ruleset.players))
            seats.append(seat)
        whose = np.repeat(np.arange(len(rows)), [len(draws) for draws in rows])
        measures = _luck_of_each(game, np.vstack(rows), np.array(seats)[whose])
        np.add.at(luck, first + whose, measures @ [*_WORTH.values()])
    return luck


def _luck_of_each(game: CoverYourAssets, draws: NDArray[np.int64], viewer: NDArray[np.int64]) -> Floats:
    """Each draw's measures, in the order of `_WORTH`. `game` is any of the ruleset. Arrays go by draw first."""
    players, each, seats = game.players, np.arange(len(draws)), np.arange(game.players)
    drawer, card, packed_pile, round_number, mover = draws[:, :5].T
    packed_hands, totals, stacks = np.split(draws[:, 5:], [players, 2 * players], axis=1)
    stacked, top, top_dollars, second, second_dollars = stacks.reshape(len(draws), players, 5).transpose(2, 0, 1)
    dollars = np.array([game.values.get(name, 0) for name in (*CARDS, "")], dtype=float)

    # This alone depends on the card that came. Everything that it is multiplied by was known before.
    pile = packed_pile[:, None] >> 4 * _COLUMNS & 15
    left = pile.sum(axis=1)
    surprise = (card[:, None] == _COLUMNS) - pile / left[:, None]
    wild = surprise @ _WILD

    hands = packed_hands[:, :, None] >> 3 * _COLUMNS & 7
    hand, wilds = hands[each, drawer], hands @ _WILD
    deck = game.actions.deck
    unit = max(sum(game.values.get(name, 0) for name in deck) / len(deck), 1.0)

    # What a seat's money does to the viewer's share of places: most where the two are close and the end is near.
    to_draw = left / len(deck)
    rounds_left = game.options["rounds"] - round_number if game.options["ending"] == "rounds" else 1
    spread = np.sqrt(_SPREAD_AT_END**2 + _SPREAD_OF_ROUND**2 * (to_draw + rounds_left))[:, None]
    wealth = (totals + stacked - _UNSAFE * top_dollars + hands @ (dollars * (1 + _WILD) / 2)) / unit + 2 * wilds
    bearing = -np.exp(-(((wealth[each, viewer][:, None] - wealth) / spread) ** 2) / 2) / spread
    bearing[each, viewer] -= bearing.sum(axis=1)
    theft = bearing[each, drawer][:, None] - bearing  # Of money that goes from that seat to the drawer.
    gain = theft.mean(axis=1)

    has_pair = (hands * _ASSET).max(axis=2) >= 2
    ownership = np.eye(players) * (_FOR_OWNER + _FOR_COVER * has_pair * ((mover[:, None] - seats) % players))[:, None]

    def usable(asset: NDArray[np.int64]) -> Floats:
        """By holder and then by owner: the cards that can fight for the owner's set."""
        return np.asarray(hands[each[:, None, None], seats[:, None], asset[:, None, :]] + wilds[:, :, None])

    def claim(asset: NDArray[np.int64], value: NDArray[np.int64], cards: Floats) -> Floats:
        """By owner: the worth of one more such card to the drawer."""
        odds = np.exp(_FOR_CARD * cards + ownership)
        chance = odds[each, drawer] / odds.sum(axis=1)
        rise = 1 - 1 / (1 + np.expm1(_FOR_CARD) * chance)
        at_stake = (odds * theft[:, :, None]).sum(axis=1) / odds.sum(axis=1)
        return np.asarray(rise * at_stake * (value / unit + _STAKED) * (asset != _NO_CARD))

    fighters = usable(top)
    top_claim, top_match = claim(top, top_dollars, fighters), surprise[each[:, None], top]
    prize = (top_dollars / unit + _STAKED) * (top != _NO_CARD)
    attacks = theft * (fighters[each, drawer] == fighters[:, seats, seats])  # Fights that one more card would win.
    attacks[each, drawer] = (theft * (fighters[each, :, drawer] == fighters[each, drawer, drawer][:, None] + 1)).sum(1)
    pair = gain * (surprise * (hand == 1) @ _ASSET)
    for_top = (top_claim * top_match).sum(axis=1), top_claim.sum(axis=1) * wild
    return np.column_stack(
        [
            gain * wild,
            gain * (surprise @ dollars) / unit,
            pair * to_draw * ~has_pair[each, drawer],
            pair * (to_draw < 0.15),
            *for_top,
            *(luck * to_draw for luck in for_top),
            (claim(second, second_dollars, usable(second)) * surprise[each[:, None], second]).sum(axis=1),
            (attacks * prize * (top_match + wild[:, None] / 2)).sum(axis=1),
        ]
    )
