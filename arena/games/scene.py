"""The parts from which a game draws its picture on the site. This module is public.

Give a game the class keyword `scene`, as in `class Whist(Game, scene=draw)`. The function takes the game, and returns
or yields `Grid`, `Cards` and `Count` parts and lines of text.

If the function has a parameter `seat`, it must draw only what that seat may see. A seat of None may see everything. A
function without that parameter may show secrets, so Arena never uses it to draw a player's view.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

__all__ = ["Cards", "Count", "Grid", "Piece"]


class Piece(NamedTuple):
    """A piece on a `Grid`. `x` counts columns from the left and `y` counts rows from the top, both from 0.

    `shape` is "disc", "block", "dot", or "sign", which draws only the text. The piece has the colour of its seat unless
    `color` is given. `width` and `height` are in cells.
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
    """A board with pieces on it. `columns` and `rows` are each a count, or a sequence of labels.

    If pieces share a cell, later ones are drawn on top. `style` is "plain", "checkered", "lines" (pieces stand on the
    intersections), "holes" or "green".
    """

    columns: int | Sequence[str]
    rows: int | Sequence[str]
    pieces: Iterable[Piece] = ()
    style: str = "plain"


class Cards(NamedTuple):
    """A labelled row of cards, such as a hand. It is drawn at `seat`, or in the middle if `seat` is None.

    A card such as "QH" or "10S" is drawn as a playing card, and None is drawn face down. Any other card is drawn as its
    text. If `cards` is a number, a face-down pile of that size is drawn.
    """

    label: str
    cards: Iterable[str | None] | int
    seat: int | None = None


class Count(NamedTuple):
    """A labelled number or word, such as a score. It is drawn at `seat`, or in the middle if `seat` is None.

    If `most` is given, the number also gets a progress bar with that maximum.
    """

    label: str
    value: float | str
    seat: int | None = None
    most: float | None = None
