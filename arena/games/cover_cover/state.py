"""The state of a game of Cover-cover, which the rules move on and a sampler fills in."""

from typing import Self

from arena.games.game import Game


class CoverCoverState(Game):
    """Search bots may read these attributes, and leagues hold such bots, so none may change. Lists go by seat."""

    hands: list[str]  # The top card is first.
    piles: list[str]  # Winnings, in the order won.
    laid: list[str]  # This trick's cards in the order played: face up at even places, face down at odd ones.
    carried: str  # The pot of earlier tricks that nobody won.
    unpicked: str  # The face-up cards that the winner has yet to pick, with pickup="choose".
    ties: int  # In this trick.
    tricks: int  # Finished ones.
    went_out: list[int | None]  # The trick in which a seat went out.
    step: str  # "flip", "cover" or "pick".
    contenders: tuple[int, ...]  # The seats in this step.
    waiting: tuple[int, ...]  # Those of them that have not acted yet.
    positions: set[str]  # Those seen between tricks, where a repeat means that the game would never end.

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__.copy()
        twin._inboxes = {}
        twin.luck = self.luck.copy()
        twin.hands = self.hands[:]
        twin.piles = self.piles[:]
        twin.laid = self.laid[:]
        twin.went_out = self.went_out[:]
        twin.positions = self.positions.copy()
        return twin
