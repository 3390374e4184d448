"""An example game with free-form actions, several maps, and a scene with a grid."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, ClassVar

from arena.games import Game, Option
from arena.games.scene import Count, Grid, Piece

Cell = tuple[int, int]
STEPS = {"N": (0, -1), "S": (0, 1), "E": (1, 0), "W": (-1, 0)}
MAPS: dict[str, tuple[int, list[Cell]]] = {  # Each map's side length, and its walls.
    "small": (10, []),
    "open": (16, []),
    "walls": (16, [(x, y) for x in (4, 11) for y in range(16) if y % 5 > 1]),
}


def draw(game: "Ants", seat: int | None) -> Iterator[object]:
    """Draw the game. It has no secrets, so every `seat` gets the same picture."""
    pieces = [Piece(x, y, shape="block", color="brown") for x, y in game.walls]
    pieces += [Piece(x, y, shape="dot", color="green") for x, y in game.food]
    for player, ants in enumerate(game.ants):
        for x, y in sorted(set(ants)):
            pieces.append(Piece(x, y, str(ants.count((x, y))) if ants.count((x, y)) > 1 else "", player))
        yield Count("Food", game.eaten[player], player)
    yield Grid(game.size, game.size, pieces)
    yield Count("Map", game.map)
    yield Count("Turn", game.turn, most=game.options["turns"])


class Ants(Game, scene=draw):
    """Two colonies race for food, and the one that eats more wins. Both give their orders at the same time.

    An action is a list with one order for each of your ants: "N", "S", "E", "W", or None to stay. North is towards
    y = 0. An ant that would hit a wall or leave the map stays put. Food that both colonies reach at once is shared.
    """

    name = "ants"
    settings = (
        Option("map", "any", "the map to play on; with any, each deal picks one", choices=("any", *MAPS)),
        Option("ants", 8, "the number of ants in each colony", minimum=1, maximum=50),
        Option("turns", 40, "the maximum number of turns in a game", minimum=1, maximum=500),
    )
    view_help: ClassVar = {
        "size": "the width and height of the square map",
        "walls": "[x, y] of each wall",
        "food": "[x, y] of each piece of food",
        "ants": "for each seat, [x, y] of each of its ants",
        "eaten": "the food that each seat has eaten so far",
    }
    event_help: ClassVar = {"eat": "the ants of `seat` eat `amount` of food"}

    def setup(self) -> None:
        self.map = self.options["map"] if self.options["map"] in MAPS else list(MAPS)[self.luck.below(len(MAPS))]
        self.size, self.walls = MAPS[self.map]
        count = self.options["ants"]
        self.ants = [[(x, ant * self.size // count) for ant in range(count)] for x in (0, self.size - 1)]
        inland = [(x, y) for x in range(1, self.size - 1) for y in range(self.size) if (x, y) not in self.walls]
        self.food = self.luck.shuffled(inland)[: len(inland) // 4]
        self.eaten = [0.0, 0.0]
        self.turn = 0

    def acting(self) -> list[int]:
        return [0, 1] if self.food and self.turn < self.options["turns"] else []

    def legal(self, seat: int) -> None:
        """Return None, which makes the action free-form. Fifty ants have 5 ** 50 ways to move, too many to list."""
        return

    def validate(self, seat: int, action: Any) -> None:
        """Raise `ValueError` unless the action is a list with one valid order for each ant.

        A bot may send any plain data, so check the type of each part before using it.
        """
        if not isinstance(action, list) or len(action) != len(self.ants[seat]):
            raise ValueError(f"give a list of {len(self.ants[seat])} orders, one for each ant")
        for ant, order in enumerate(action):
            if order not in (None, *STEPS):
                raise ValueError(f'the order for ant {ant} must be "N", "S", "E", "W" or None')

    def fallback(self, seat: int, rng: Random) -> list[str]:
        """Give each ant a random order. A game with free-form actions must have its own fallback."""
        return [rng.choice(list(STEPS)) for _ in self.ants[seat]]

    def apply(self, seat: int, action: list[str | None]) -> None:
        self.ants[seat] = [self.moved(ant, order) for ant, order in zip(self.ants[seat], action, strict=True)]
        if seat == 1:  # Both colonies have moved.
            self.eat()
            self.turn += 1

    def moved(self, ant: Cell, order: str | None) -> Cell:
        """Return the cell in which an ant ends up after an order. A blocked ant stays where it is."""
        right, down = STEPS[order] if order else (0, 0)
        x, y = ant[0] + right, ant[1] + down
        return (x, y) if 0 <= x < self.size and 0 <= y < self.size and (x, y) not in self.walls else ant

    def eat(self) -> None:
        """Let each colony eat the food under its ants. Food that both colonies reach is split equally."""
        for seat, ants in enumerate(self.ants):
            if amount := sum(0.5 if cell in self.ants[1 - seat] else 1 for cell in self.food if cell in ants):
                self.eaten[seat] += amount
                self.tell({"kind": "eat", "seat": seat, "amount": amount})
        self.food = [cell for cell in self.food if cell not in self.ants[0] + self.ants[1]]

    def view(self, seat: int) -> dict[str, Any]:
        ants, food, eaten = [list(colony) for colony in self.ants], list(self.food), list(self.eaten)
        return {"size": self.size, "walls": self.walls, "food": food, "ants": ants, "eaten": eaten}

    def scores(self) -> list[float]:
        return self.eaten

    def stats(self) -> dict[str, Any]:
        """Record the map, so that the standings can be filtered with `arena standings --where map=small`."""
        return {"map": self.map}

    def describe(self, seat: int, action: list[str | None]) -> str:
        return "orders " + " ".join(order or "-" for order in action)

    def narrate(self, event: dict[str, Any], names: Sequence[str]) -> str:
        return f"{names[event['seat']]} eats {event['amount']:g}."
