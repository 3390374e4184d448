"""What a seat knows of a game of Cover-cover, and full states that agree with it. All seats know the same."""

from collections.abc import Sequence
from random import Random
from typing import Generic, TypeVar

from arena.games.cover_cover.cards import DECK, hand_size
from arena.games.cover_cover.state import CoverCoverState
from arena.games.game import Event, View
from arena.games.luck import Luck

G = TypeVar("G", bound=CoverCoverState)

# A place holds the cards that may lie there. Places that were shuffled together share one list, and a card is
# struck from it when it is seen. A known card is a list of one.
Place = list[str]


class Knowledge(Generic[G]):
    """Follows the events to the start of the present trick, in `game`, a spare one whose position is overwritten."""

    def __init__(self, game: G, seat: int, view: View, events: Sequence[Event]) -> None:
        self._game = game
        deck, seats = list(DECK), range(game.players)
        self._hands: list[list[Place]] = [[deck] * hand_size(game.players) for _ in seats]
        self._piles: list[list[Place]] = [[] for _ in seats]
        self._laid: list[list[Place]] = [[] for _ in seats]
        self._actions: list[tuple[int, str]] = []  # Those of the present trick.
        game.positions.clear()
        try:
            for event in events:
                self._follow(event)
            game.contenders = game.waiting = tuple(one for one in seats if game.went_out[one] is None)
            agrees = self.sample(Random(0)).view(seat) == {**view, "cards": list(view["cards"]), "up": list(view["up"])}
        except (ValueError, IndexError):
            agrees = False
        if not agrees:
            raise ValueError("the events do not lead to this view. Give all the seat's events since the game began.")

    def _follow(self, event: Event) -> None:
        kind, seat = event["kind"], event["seat"]
        if kind in ("flip", "cover"):
            self._actions.append((seat, kind))
            self._laid[seat] += [self._next_place(seat) for _ in range(event.get("count", 1))]
            if event["card"]:
                self._see(seat, -1, event["card"])
        elif kind == "pick":
            self._actions.append((seat, f"pick {event['card']}"))
        elif kind == "trick":
            self._end_trick(seat, list(event["covers"]))
        elif kind == "out":
            self._game.went_out[seat] = self._game.tricks

    def _see(self, seat: int, index: int, card: str) -> None:
        self._laid[seat][index].remove(card)
        self._laid[seat][index] = [card]

    def _next_place(self, seat: int) -> Place:
        if not self._hands[seat]:
            pile, self._piles[seat] = self._piles[seat], []
            order = self._game.options["pile"]
            self._hands[seat] = pile[::-1] if order == "stack" else pile if order == "queue" else _mixed(pile)
        return self._hands[seat].pop(0)

    def _end_trick(self, winner: int | None, covers: list[str]) -> None:
        game = self._game
        for seat, run in enumerate(self._laid):
            for index in range(1, len(run), 2):
                self._see(seat, index, covers.pop(0))
        runs = ["".join(place[0] for place in run) for run in self._laid]
        if winner is None:
            game.carried += "".join(runs)
        else:
            runs = runs[winner:] + runs[:winner]
            if game.options["pickup"] == "choose":
                runs = [action[-1] for _, action in self._actions if " " in action] + [run[1::2] for run in runs]
            won = [[card] for card in "".join(runs)]
            self._piles[winner] += [[card] for card in game.carried]
            self._piles[winner] += _mixed(won) if game.options["pickup"] == "random" else won
            game.carried = ""
        game.tricks += 1
        self._laid = [[] for _ in self._laid]
        self._actions = []

    def sample(self, rng: Random) -> G:
        game = self._game.copy()
        game.luck = Luck(rng.getrandbits(128).to_bytes(16))
        shuffled: dict[int, list[str]] = {}

        def fill(place: Place) -> str:
            if len(place) == 1:
                return place[0]
            if id(place) not in shuffled:
                shuffled[id(place)] = game.luck.shuffled(place, "unseen")
            return shuffled[id(place)].pop()

        # This trick's cards go back on the hands and are played again, so the rules work out who is to act.
        game.hands = ["".join(map(fill, laid + hand)) for laid, hand in zip(self._laid, self._hands, strict=True)]
        game.piles = ["".join(map(fill, pile)) for pile in self._piles]
        for seat, action in self._actions:
            game.apply(seat, action)
        return game


def _mixed(places: list[Place]) -> list[Place]:
    """The same places after a shuffle."""
    groups = {id(place): place for place in places}
    return [[card for group in groups.values() for card in group]] * len(places)
