"""The state of a game of Cover Your Assets, which the rules move on and a sampler fills in."""

from collections.abc import Mapping
from typing import Any, Self

from arena.games.cover_your_assets.cards import Stack
from arena.games.cover_your_assets.catalogue import Catalogue
from arena.games.game import Game


class CoverYourAssetsState(Game):
    """Search bots may read these attributes, and leagues hold such bots, so none may change. Lists go by seat."""

    actions: Catalogue  # `actions.plays[action]` says what an action is.
    values: Mapping[str, int]  # Dollars by card. Swap and Move are not in it.
    advanced: bool

    round: int
    totals: tuple[int, ...]  # Dollars, over finished rounds.
    wins: tuple[int, ...]
    steals: int

    hands: list[int]  # Packed: see `cards.py`.
    sizes: list[int]  # The number of cards in each hand.
    stacks: list[Stack]
    discards: list[str]  # The top one is last.
    pile: list[str]  # The draw pile, with "" in the place of each card that has been drawn.
    left: int  # The number of cards in it.
    cursors: list[int]  # The place in `pile` at which each seat looks for its next card, and then TABLE's.
    draft_piles: list[tuple[str, ...]]  # Their face-down cards; the next is last. Empty in a game with no draft.
    draft_tops: list[str | None]

    mover: int  # Whose turn it is.
    to_act: tuple[int, ...]  # The seat that must decide now, or nothing when the game is over.
    action: int  # 1 or 2: which action of the turn this is.
    barred: tuple[int, ...]  # The seats that the mover may not challenge again in this turn.
    rivals: tuple[int, ...]  # The seats that fought the mover in this turn, in order. They refill after it.
    reaction: bool  # Whether the mover's opponent is being offered a free challenge.
    challenge: dict[str, Any] | None  # As in the view. It is replaced, never changed.
    staked: int  # The number of cards played in the challenge.

    def lay_pile(self, shuffled: list[str]) -> None:
        """Make these cards the draw pile, and give each seat its own order of them.

        Think of the pile as a ring. A seat's order goes once round it, from a starting place of its own. To the
        players that is an ordinary shuffled pile, but a seat draws much the same cards whatever the others do.
        A separate shuffle for each seat couples the draws a little less well, and makes a deal three times as slow.
        """
        self.pile = shuffled
        self.left = len(shuffled)
        self.cursors = [self.left * seat // self.players for seat in range(self.players)] + [0]

    def draw_card(self, seat: int) -> str:
        """Take the first card of the seat's order that is still in the pile. Every draw goes through here."""
        pile, place = self.pile, self.cursors[seat]
        while not (card := pile[place]):
            place -= 1  # Below zero, an index goes on from the other end.
        pile[place] = ""
        self.cursors[seat] = place - 1
        self.left -= 1
        return card

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__.copy()
        twin._inboxes = {}
        twin.luck = self.luck.copy()
        twin.hands = self.hands[:]
        twin.sizes = self.sizes[:]
        twin.stacks = self.stacks[:]
        twin.discards = self.discards[:]
        twin.pile = self.pile[:]
        twin.cursors = self.cursors[:]
        twin.draft_piles = self.draft_piles[:]
        twin.draft_tops = self.draft_tops[:]
        return twin
