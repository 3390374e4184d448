"""The cards of Cover-cover and the attributes of a position, which the rules update and the sampler fills in.

Suits do not matter, so a card is one character, and a sequence of cards is a string.
"""

from typing import Self

from arena.games.game import Game

RANKS = "23456789TJQKA"
DECK = RANKS * 4


def hand_size(players: int) -> int:
    """Return the number of cards to deal to each player.

    Hands are equal and their total is even, because most games with an odd total never end.
    """
    size = len(DECK) // players
    return size - size * players % 2


class CoverCoverState(Game):
    """The attributes of a position in Cover-cover. Each list has one item per seat.

    Search bots may read these attributes, and leagues store such bots. So never rename or redefine one.
    """

    hands: list[str]  # The top card is first.
    piles: list[str]  # The cards that each seat has won, in the order in which it won them.
    laid: list[str]  # This trick's cards in the order played. Even indexes are face up, and odd ones face down.
    carried: str  # The pot of earlier tricks that nobody won.
    unpicked: str  # The face-up cards that the winner has yet to pick, with pickup="choose".
    ties: int  # The number of ties in this trick.
    tricks: int  # The number of finished tricks.
    went_out: list[int | None]  # The trick in which each seat ran out of cards, or None.
    step: str  # "flip", "cover" or "pick".
    contenders: tuple[int, ...]  # The seats that take part in this step.
    waiting: tuple[int, ...]  # The contenders that have not acted yet.
    positions: set[str]  # The positions seen between tricks. If one recurs, the game would never end.

    def copy(self) -> Self:
        clone = object.__new__(type(self))
        clone.__dict__ = self.__dict__.copy()
        clone._inboxes = {}
        clone.luck = self.luck.copy()
        clone.hands = self.hands[:]
        clone.piles = self.piles[:]
        clone.laid = self.laid[:]
        clone.went_out = self.went_out[:]
        clone.positions = self.positions.copy()
        return clone
