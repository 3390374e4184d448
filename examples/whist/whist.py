"""An example game with teams, and a scene with cards."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from arena.games import Game
from arena.games.scene import Cards, Count

RANKS, SUITS = "23456789TJQKA", {"S": "spades", "H": "hearts", "C": "clubs", "D": "diamonds"}
DECK = [rank + suit for suit in SUITS for rank in RANKS]


def draw(game: "Whist", seat: int | None) -> Iterator[object]:
    """Draw the game as `seat` sees it. If `seat` is None, show every hand."""
    yield Count("Trumps", SUITS[game.trump])
    yield Cards("Trick" if game.trick else "Last trick", [card for _, card in game.trick or game.last_trick])
    for player, hand in enumerate(game.hands):
        yield Count("Tricks of the team", game.tricks[player % 2], player)
        yield Cards("Hand", hand if seat in (player, None) else len(hand), player)


class Whist(Game, teams=((0, 2), (1, 3)), scene=draw):
    """One hand of whist. Seats 0 and 2 play against seats 1 and 3, and the team with more tricks wins.

    An action is a card, such as "QH" or "TS". Follow suit if you can. The highest trump takes the trick, or else the
    highest card of the suit that was led.
    """

    name = "whist"
    min_players = max_players = 4
    view_help: ClassVar = {
        "hand": "your cards",
        "trump": "the letter of the trump suit",
        "trick": "[seat, card] for each card of this trick so far",
        "tricks": "the number of tricks won by seats 0 and 2, and by seats 1 and 3",
    }
    event_help: ClassVar = {"play": "`seat` plays `card`", "trick": "`seat` takes the trick, and leads to the next"}

    def setup(self) -> None:
        deck = self.luck.shuffled(DECK)
        self.hands = [sorted(deck[seat::4], key=DECK.index) for seat in range(4)]
        self.trump = deck[-1][1]
        self.mover = 0
        self.trick: list[tuple[int, str]] = []
        self.last_trick: list[tuple[int, str]] = []
        self.tricks = [0, 0]

    def acting(self) -> list[int]:
        return [self.mover] if self.hands[self.mover] else []

    def legal(self, seat: int) -> list[str]:
        led = self.trick[0][1][1] if self.trick else None
        return [card for card in self.hands[seat] if card[1] == led] or list(self.hands[seat])

    def apply(self, seat: int, action: str) -> None:
        self.hands[seat].remove(action)
        self.trick.append((seat, action))
        self.tell({"kind": "play", "seat": seat, "card": action})
        self.mover = (seat + 1) % 4
        if len(self.trick) == 4:
            self.mover, _ = max(self.trick, key=lambda played: self.strength(played[1]))
            self.tricks[self.mover % 2] += 1
            self.trick, self.last_trick = [], self.trick
            self.tell({"kind": "trick", "seat": self.mover})

    def strength(self, card: str) -> tuple[bool, bool, int]:
        """Return a sort key for a card in the current trick: trumps first, then the suit that was led, then rank."""
        rank, suit = card[0], card[1]
        return suit == self.trump, suit == self.trick[0][1][1], RANKS.index(rank)

    def view(self, seat: int) -> dict[str, Any]:
        hand, trick, tricks = list(self.hands[seat]), list(self.trick), list(self.tricks)
        return {"hand": hand, "trump": self.trump, "trick": trick, "tricks": tricks}

    def scores(self) -> list[int]:
        return [self.tricks[seat % 2] for seat in range(4)]

    def narrate(self, event: dict[str, Any], names: Sequence[str]) -> str:
        deed = f"plays {event['card']}" if event["kind"] == "play" else "takes the trick"
        return f"{names[event['seat']]} {deed}."
