"""The rules of Cover-cover, as a state machine."""

from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import Any, Self

from arena.games.cover_cover import words
from arena.games.cover_cover.knowledge import Knowledge
from arena.games.cover_cover.state import DECK, RANKS, CoverCoverState, hand_size
from arena.games.game import Event, View, ranks_of
from arena.games.luck import Luck
from arena.games.options import Option

MAX_TRICKS = 100_000


class CoverCover(CoverCoverState):
    """A game of Cover-cover, in which the highest card wins each trick and the last seat with cards wins the game."""

    name = "cover-cover"
    min_players = 2
    max_players = 8
    settings = (
        Option("pickup", "winner", "the order in which a trick goes on the pile", ("winner", "random", "choose")),
        Option("pile", "stack", "how the winnings pile becomes the hand", ("stack", "queue", "shuffle")),
    )
    view_help = words.VIEW_HELP
    event_help = words.EVENT_HELP

    def setup(self) -> None:
        deck, size = "".join(self.luck.shuffled(DECK, "deal")), hand_size(self.players)
        self.hands = [deck[seat * size : (seat + 1) * size] for seat in range(self.players)]
        self.piles = [""] * self.players
        self.laid = [""] * self.players
        self.carried = self.unpicked = ""
        self.tricks = self.ties = 0
        self.went_out = [None] * self.players
        self.positions = set()
        self._record_position_and_check_repeat()
        self._begin_step("flip", tuple(range(self.players)))

    def _begin_step(self, step: str, seats: tuple[int, ...]) -> None:
        """Begin a step ("flip", "cover" or "pick") in which these seats must act."""
        self.step = step
        self.contenders = self.waiting = seats

    def acting(self) -> Sequence[int]:
        return self.waiting

    def legal(self, seat: int) -> Sequence[str]:
        if self.step == "pick":
            return tuple(f"pick {card}" for card in RANKS if card in self.unpicked)
        return (self.step,)

    def apply(self, seat: int, action: str) -> None:
        if self.step == "pick":
            self._pick_up_card(seat, action[-1])
            return
        place = self.waiting.index(seat)
        self.waiting = self.waiting[:place] + self.waiting[place + 1 :]
        if not self.waiting:  # All cards are turned together, once every seat has acted.
            for contender in self.contenders:
                self._lay_cards(contender)
            self._compare_laid_cards()

    # Playing a trick

    def _lay_cards(self, seat: int) -> None:
        """Move the seat's top card to the trick or, in a cover, its top two cards."""
        if self.step == "flip":
            card = self.laid[seat] = self._pop_top_card(seat)
            if self._inboxes:
                self.tell({"kind": "flip", "seat": seat, "card": card})
        else:
            cards = self._pop_top_card(seat) + self._pop_top_card(seat)
            self.laid[seat] += cards
            if self._inboxes:
                self.tell({"kind": "cover", "seat": seat, "count": len(cards), "card": cards[1:] or None})

    def _pop_top_card(self, seat: int) -> str:
        """Remove and return the seat's top card, refilling an empty hand first. Return "" if it has none."""
        hand = self.hands[seat]
        if not hand:
            hand, self.piles[seat] = self.piles[seat], ""
            if self.options["pile"] == "stack":
                hand = hand[::-1]
            elif self.options["pile"] == "shuffle":
                hand = "".join(self.luck.shuffled(hand, seat))
        self.hands[seat] = hand[1:]
        return hand[:1]

    def _compare_laid_cards(self) -> None:
        """Compare the face-up cards, and then award the trick, start a cover for a tie, or carry the pot over."""
        laid = self.laid
        most = max([len(laid[seat]) for seat in self.contenders])
        leaders = [seat for seat in self.contenders if len(laid[seat]) == most]
        if most == 1 + 2 * self.ties:  # At least one of them has a new card face up.
            highest = max([laid[seat][-1] for seat in leaders], key=RANKS.index)
            leaders = [seat for seat in leaders if laid[seat][-1] == highest]
            if len(leaders) > 1:
                self.ties += 1
                self._begin_step("cover", tuple(leaders))
                return
        if len(leaders) == 1:
            self._award_trick(leaders[0])
        else:  # They all ran out of cards, and none laid more than the rest.
            self.carried += "".join(laid)
            self._end_trick(None)

    def _award_trick(self, winner: int) -> None:
        """Give the trick to the winner or, with pickup=choose, ask the winner to pick up its cards."""
        self.piles[winner] += self.carried
        self.carried = ""
        cards = "".join(self.laid[winner:] + self.laid[:winner])
        if self.options["pickup"] == "choose":
            self.unpicked = "".join([run[::2] for run in self.laid])
            self._begin_step("pick", (winner,))
            return
        if self.options["pickup"] == "random":
            cards = "".join(self.luck.shuffled(cards, f"pickup {winner}"))
        self.piles[winner] += cards
        self._end_trick(winner)

    def _pick_up_card(self, winner: int, card: str) -> None:
        self.unpicked = self.unpicked.replace(card, "", 1)
        self.piles[winner] += card
        if self._inboxes:
            self.tell({"kind": "pick", "seat": winner, "card": card})
        if not self.unpicked:
            self.piles[winner] += "".join([run[1::2] for run in self.laid[winner:] + self.laid[:winner]])
            self._end_trick(winner)

    def _end_trick(self, winner: int | None) -> None:
        """Eliminate the seats that have no cards left, and then start the next trick or end the game."""
        self.tricks += 1
        if self._inboxes:
            covers = tuple("".join([run[1::2] for run in self.laid]))
            self.tell({"kind": "trick", "seat": winner, "trick": self.tricks, "covers": covers})
        still_in = []
        for seat, cards in enumerate(self.laid):
            if self.hands[seat] or self.piles[seat]:
                still_in.append(seat)
            elif cards:
                self.went_out[seat] = self.tricks
                self.tell({"kind": "out", "seat": seat})
        self.laid = [""] * self.players
        self.ties = 0
        if len(still_in) == 1:
            self.piles[still_in[0]] += self.carried
            self.carried = ""
        elif still_in and (self._record_position_and_check_repeat() or self.tricks >= MAX_TRICKS):
            self.tell({"kind": "stop", "seat": None, "reason": "limit" if self.tricks >= MAX_TRICKS else "repeat"})
            still_in = []
        self._begin_step("flip", tuple(still_in) if len(still_in) > 1 else ())

    def _record_position_and_check_repeat(self) -> bool:
        """Record this position, and return whether it has occurred before, in which case the game would never end.

        Return False if the options involve shuffling or choices, since a repeated position then proves nothing.
        """
        if self.options["pickup"] != "winner" or self.options["pile"] == "shuffle":
            return False
        position = " ".join([*self.hands, *self.piles, self.carried])
        repeat = position in self.positions
        self.positions.add(position)
        return repeat

    # The result and the view

    def scores(self) -> Sequence[int]:
        return [len(hand) + len(pile) for hand, pile in zip(self.hands, self.piles, strict=True)]

    def ranks(self) -> Sequence[int]:
        return ranks_of([trick or self.tricks + 1 for trick in self.went_out])

    def stats(self) -> dict[str, Any]:
        return {"tricks": self.tricks}

    def view(self, seat: int) -> View:
        cards = self.scores()
        pot = len(self.carried) + sum(map(len, self.laid))
        if self.step == "pick":
            pot = len(self.unpicked) + sum([len(run) // 2 for run in self.laid])
        return {"cards": cards, "up": [run[::2][-1:] or None for run in self.laid], "pot": pot}

    # The other methods of `Game`

    def fallback(self, seat: int, rng: Random) -> str:
        """Return the only legal action, or the pick that brings the highest cards back into play soonest."""
        return self.legal(seat)[0 if self.options["pile"] == "stack" else -1]

    @classmethod
    def pure_luck(cls, players: int, options: Mapping[str, Any]) -> bool:
        return bool(options["pickup"] != "choose")

    @classmethod
    def sampler(
        cls, players: int, options: Mapping[str, Any], seat: int, view: View, events: Sequence[Event]
    ) -> Callable[[Random], Self]:
        return Knowledge(cls(players, options, Luck(b"")), seat, view, events).sample

    def picture(self, seat: int | None) -> list[str]:
        open_cards = list(zip(self.hands, self.piles, strict=True)) if seat is None else []
        return words.picture(self.view(seat or 0), self.tricks, open_cards)

    def describe(self, seat: int, action: str) -> str:
        return words.describe(action)

    def narrate(self, event: Event, names: Sequence[str]) -> str:
        return words.narrate(event, names)
