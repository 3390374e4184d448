"""The parts from which a game makes its picture for the site. This module is public.

A game's class keyword `scene` is a function of the game that gives these parts, and lines of text. If it has a
parameter `seat`, it must draw only what that seat may see, and everything for None. Without one it may hold secrets.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

__all__ = ["Cards", "Count", "Grid", "Piece"]


class Piece(NamedTuple):
    """On a grid: `x` counts columns from the left, and `y` rows from the top, both from 0.

    `shape` is "disc", "block", "dot", or "sign" for the text alone. It has its seat's color unless it names one.
    """

    x: int
    y: int
    text: str = ""
    seat: int | None = None
    shape: str = "disc"
    color: str | None = None
    width: int = 1
    height: int = 1


class Grid(NamedTuple):
    """A board. `columns` and `rows` are numbers, or the labels of each. Later pieces in a cell lie on earlier ones.

    `style` is "plain", "checkered", "lines" (pieces stand on the crossings), "holes" or "green".
    """

    columns: int | Sequence[str]
    rows: int | Sequence[str]
    pieces: Iterable[Piece] = ()
    style: str = "plain"


class Cards(NamedTuple):
    """A hand or a row of cards, of a seat or in the middle. A number in their place is a pile, face down.

    A card such as "QH" or "10S" is drawn as a playing card, None face down, and any other as its text.
    """

    label: str
    cards: Iterable[str | None] | int
    seat: int | None = None


class Count(NamedTuple):
    """A number or a word, of a seat or in the middle. With `most`, it gets a bar."""

    label: str
    value: float | str
    seat: int | None = None
    most: float | None = None
