"""Sample complete states of Cover-cover that are consistent with the events so far. All seats know the same."""

from collections.abc import Sequence
from random import Random
from typing import Generic, TypeVar

from arena.games.cover_cover.state import DECK, CoverCoverState, hand_size
from arena.games.game import Event, View
from arena.games.luck import Luck

G = TypeVar("G", bound=CoverCoverState)

# A place is a position in a hand or a pile, as a list of the cards that could be there. Places that were shuffled
# together share one list, from which a card is removed when it is seen. A known card is a list of one.
Place = list[str]


class Knowledge(Generic[G]):
    """A tracker of which cards could be where in Cover-cover, from which complete states are sampled.

    It follows the events up to the start of the current trick. It overwrites the position of `game`, so pass a spare.
    """

    def __init__(self, game: G, seat: int, view: View, events: Sequence[Event]) -> None:
        self._game = game
        deck, seats = list(DECK), range(game.players)
        self._hands: list[list[Place]] = [[deck] * hand_size(game.players) for _ in seats]
        self._piles: list[list[Place]] = [[] for _ in seats]
        self._laid: list[list[Place]] = [[] for _ in seats]
        self._trick_actions: list[tuple[int, str]] = []  # The actions of the current trick.
        game.positions.clear()
        try:
            for event in events:
                self._apply_event(event)
            game.contenders = game.waiting = tuple(other for other in seats if game.went_out[other] is None)
            agrees = self.sample(Random(0)).view(seat) == {**view, "cards": list(view["cards"]), "up": list(view["up"])}
        except (ValueError, IndexError):
            agrees = False
        if not agrees:
            raise ValueError("the events do not lead to this view. Give all the seat's events since the game began.")

    def _apply_event(self, event: Event) -> None:
        kind, seat = event["kind"], event["seat"]
        if kind in ("flip", "cover"):
            self._trick_actions.append((seat, kind))
            self._laid[seat] += [self._pop_top_place(seat) for _ in range(event.get("count", 1))]
            if event["card"]:
                self._mark_card_as_seen(seat, -1, event["card"])
        elif kind == "pick":
            self._trick_actions.append((seat, f"pick {event['card']}"))
        elif kind == "trick":
            self._collect_trick(seat, list(event["covers"]))
        elif kind == "out":
            self._game.went_out[seat] = self._game.tricks

    def _mark_card_as_seen(self, seat: int, index: int, card: str) -> None:
        """Record that one of the cards that the seat laid in this trick is known to be `card`."""
        self._laid[seat][index].remove(card)
        self._laid[seat][index] = [card]

    def _pop_top_place(self, seat: int) -> Place:
        """Remove and return the top place of the seat's hand. If the hand is empty, refill it from the seat's pile
        first.
        """
        if not self._hands[seat]:
            pile, self._piles[seat] = self._piles[seat], []
            order = self._game.options["pile"]
            self._hands[seat] = (
                pile[::-1] if order == "stack" else pile if order == "queue" else _shuffle_places_together(pile)
            )
        return self._hands[seat].pop(0)

    def _collect_trick(self, winner: int | None, covers: list[str]) -> None:
        """Reveal the trick's face-down cards, and move all its cards to the winner's pile or carry them over."""
        game = self._game
        for seat, run in enumerate(self._laid):
            for index in range(1, len(run), 2):
                self._mark_card_as_seen(seat, index, covers.pop(0))
        runs = ["".join(place[0] for place in run) for run in self._laid]
        if winner is None:
            game.carried += "".join(runs)
        else:
            runs = runs[winner:] + runs[:winner]
            if game.options["pickup"] == "choose":
                runs = [action[-1] for _, action in self._trick_actions if " " in action] + [run[1::2] for run in runs]
            won = [[card] for card in "".join(runs)]
            self._piles[winner] += [[card] for card in game.carried]
            self._piles[winner] += _shuffle_places_together(won) if game.options["pickup"] == "random" else won
            game.carried = ""
        game.tricks += 1
        self._laid = [[] for _ in self._laid]
        self._trick_actions = []

    def sample(self, rng: Random) -> G:
        """Return a complete game state, with the unknown cards dealt at random among the places where they could be."""
        game = self._game.copy()
        game.luck = Luck(rng.getrandbits(128).to_bytes(16))
        shuffled: dict[int, list[str]] = {}

        def fill(place: Place) -> str:
            if len(place) == 1:
                return place[0]
            if id(place) not in shuffled:
                shuffled[id(place)] = game.luck.shuffled(place, "unseen")
            return shuffled[id(place)].pop()

        # Put this trick's cards back in the hands and play them again, so that the rules work out who acts next.
        game.hands = ["".join(map(fill, laid + hand)) for laid, hand in zip(self._laid, self._hands, strict=True)]
        game.piles = ["".join(map(fill, pile)) for pile in self._piles]
        for seat, action in self._trick_actions:
            game.apply(seat, action)
        return game


def _shuffle_places_together(places: list[Place]) -> list[Place]:
    """Return the places after a shuffle, in which any of their cards could be in any of them."""
    groups = {id(place): place for place in places}
    return [[card for group in groups.values() for card in group]] * len(places)
