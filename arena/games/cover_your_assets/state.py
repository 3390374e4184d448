"""The attributes of a position in Cover Your Assets, which the rules update and the sampler fills in."""

from collections.abc import Mapping
from typing import Any, Self

from arena.games.cover_your_assets.cards import Stack
from arena.games.cover_your_assets.catalogue import Catalogue
from arena.games.game import Game


class CoverYourAssetsState(Game):
    """The attributes of a position in Cover Your Assets, and its draw pile. Hands, stacks and scores are indexed by
    seat.

    Search bots may read these attributes, and leagues store such bots. So never rename or redefine one.
    """

    actions: Catalogue  # `actions.plays[action]` describes an action.
    values: Mapping[str, int]  # Each card's value in dollars. Swap and Move are not included.
    advanced: bool

    round: int
    totals: tuple[int, ...]  # Each seat's dollars from the finished rounds.
    wins: tuple[int, ...]
    steals: int

    hands: list[int]  # Each hand is packed into an integer. See `cards.py`.
    sizes: list[int]  # The number of cards in each hand.
    stacks: list[Stack]
    discards: list[str]  # The top card is last.
    pile: list[str]  # The draw pile, with "" in the place of each card that has been drawn.
    left: int  # The number of cards left in the draw pile.
    cursors: list[int]  # The index in `pile` at which each seat looks for its next card. The last is for TABLE.
    # Each draft pile's face-down cards, with the next card last. The list is empty in a game without a draft.
    draft_piles: list[tuple[str, ...]]
    draft_tops: list[str | None]

    mover: int  # The seat whose turn it is.
    to_act: tuple[int, ...]  # The seat that must decide now. The tuple is empty when the game is over.
    action: int  # 1 for the first action of the turn, and 2 for the second.
    barred: tuple[int, ...]  # The seats that the mover may not challenge again in this turn.
    rivals: tuple[int, ...]  # The seats that fought the mover in this turn, in order. They refill after the turn.
    reaction: bool  # True while the mover's opponent is being offered a free challenge.
    challenge: dict[str, Any] | None  # The open challenge, as in the view. It is replaced and never modified.
    staked: int  # The number of cards played in the challenge.

    def lay_pile(self, shuffled: list[str]) -> None:
        """Make these shuffled cards the draw pile, and give each seat its own starting point in it.

        The pile is treated as a ring. Each seat draws its way round the ring from its starting point, skipping cards
        that are gone. To the players this is an ordinary shuffled pile. But a seat draws much the same cards whatever
        the others do, which makes the games of one deal more comparable.

        A separate shuffle for each seat would keep the draws slightly less alike, and make dealing three times as slow.
        """
        self.pile = shuffled
        self.left = len(shuffled)
        self.cursors = [self.left * seat // self.players for seat in range(self.players)] + [0]

    def draw_card(self, seat: int) -> str:
        """Remove and return the seat's next card from the draw pile. Every draw goes through this method."""
        pile, place = self.pile, self.cursors[seat]
        while not (card := pile[place]):
            place -= 1  # A negative index wraps round to the other end.
        pile[place] = ""
        self.cursors[seat] = place - 1
        self.left -= 1
        return card

    def copy(self) -> Self:
        clone = object.__new__(type(self))
        clone.__dict__ = self.__dict__.copy()
        clone._inboxes = {}
        clone.luck = self.luck.copy()
        clone.hands = self.hands[:]
        clone.sizes = self.sizes[:]
        clone.stacks = self.stacks[:]
        clone.discards = self.discards[:]
        clone.pile = self.pile[:]
        clone.cursors = self.cursors[:]
        clone.draft_piles = self.draft_piles[:]
        clone.draft_tops = self.draft_tops[:]
        return clone
