"""An example game for one player. All bots get the same deals, and are ranked by score."""

from collections.abc import Iterator
from typing import Any, ClassVar

from arena.games import Game, Option
from arena.games.scene import Cards, Count, Grid, Piece

COLORS = ("blue", "orange", "green", "purple", "red", "yellow", "brown")


def draw(game: "Packing", seat: int | None) -> Iterator[object]:
    """Draw the game. It has no secrets, so every `seat` gets the same picture."""
    pieces = [
        Piece(x, y, str(number + 1), shape="block", color=COLORS[number % len(COLORS)], width=width, height=height)
        for number, (x, y, width, height) in enumerate(game.placed)
    ]
    yield Grid([str(x) for x in range(game.size)], [str(y) for y in range(game.size)], pieces)
    yield Cards("Boxes to come", [f"{width}x{height}" for width, height in game.boxes])
    yield Count("Cells filled", game.size**2 - len(game.free), 0, most=game.size**2)


class Packing(Game, scene=draw):
    """Boxes come in a known order, and each must go into the crate if it fits. The score is the percentage filled.

    An action such as "3 0 2 4" puts the box with its top left corner at x = 3 and y = 0, 2 wide and 4 high. A box may
    be rotated. A box that fits nowhere is dropped.
    """

    name = "packing"
    min_players = max_players = 1
    settings = (Option("size", 10, "the width and height of the square crate", minimum=5, maximum=20),)
    view_help: ClassVar = {
        "boxes": "[width, height] of each box to come. The first is to be placed now",
        "free": "[x, y] of each empty cell",
    }

    def setup(self) -> None:
        self.size = self.options["size"]
        self.boxes = [(2 + self.luck.below(4), 1 + self.luck.below(4)) for _ in range(self.size**2 // 7)]
        self.free = {(x, y) for x in range(self.size) for y in range(self.size)}
        self.placed: list[tuple[int, ...]] = []

    def acting(self) -> list[int]:
        return [0] if self.boxes else []

    def legal(self, seat: int) -> list[str]:
        return [
            f"{x} {y} {width} {height}"
            for width, height in sorted({self.boxes[0], self.boxes[0][::-1]})
            for x, y in sorted(self.free)
            if cells(x, y, width, height) <= self.free
        ]

    def apply(self, seat: int, action: str) -> None:
        self.placed.append(tuple(map(int, action.split())))
        self.free -= cells(*self.placed[-1])
        del self.boxes[0]
        while self.boxes and not self.legal(seat):
            del self.boxes[0]

    def view(self, seat: int) -> dict[str, Any]:
        return {"boxes": list(self.boxes), "free": sorted(self.free)}

    def scores(self) -> list[float]:
        return [100 * (self.size**2 - len(self.free)) / self.size**2]

    def describe(self, seat: int, action: str) -> str:
        x, y, width, height = action.split()
        return f"put a box of {width}x{height} at {x}, {y}"


def cells(x: int, y: int, width: int, height: int) -> set[tuple[int, int]]:
    """Return the cells that a box covers, given its top left corner and its size."""
    return {(x + right, y + down) for right in range(width) for down in range(height)}
