"""A game's own scene, checked, as the flat map that the site's parts.js draws."""

from collections.abc import Collection, Iterable, Mapping
from functools import partial
from inspect import signature
from math import isfinite
from typing import Any

from arena.games.game import Game, GameContractError
from arena.games.scene import Cards, Count, Grid, Piece
from arena.text import escape_controls, escape_controls_in_lines

_COLORS = ("blue", "red", "yellow", "green", "purple", "orange", "brown", "white", "black", "gray")  # Seats', in turn.
_SHAPES = ("disc", "block", "dot", "sign")
_STYLES = ("plain", "checkered", "lines", "holes", "green")
_MOST_PARTS, _MOST_LINES, _MOST_PIECES, _MOST_CARDS = 200, 100, 10_000, 200
_LONGEST_TEXT, _LONGEST_LABEL = 2000, 60


def takes_seat(scene: object) -> bool:
    """Return whether an author's scene function can draw the game as one seat sees it."""
    return callable(scene) and "seat" in signature(scene).parameters


class SceneParts:
    """`colors` has, for each seat that has had a piece, the color of its first."""

    def __init__(self, game: Game, viewer: int | None = None) -> None:
        if not callable(scene := type(game).__keywords__["scene"]):
            raise _problem("the class keyword `scene`", scene, "a function that takes the game")
        self._game, self._draw = game, partial(scene, seat=viewer) if takes_seat(scene) else scene
        self.colors: dict[int, str] = {}

    def flat(self) -> dict[str, Any]:
        """Raises `GameContractError`. Each row of a grid has a key of its own, so that a move changes little."""
        parts = _listed("what `scene` returns", self._draw(self._game), _MOST_PARTS, "Grid, Cards, Count and text")
        flat: dict[str, Any] = {"parts": len(parts)}
        for number, part in enumerate(parts):
            if isinstance(part, Grid):
                flat[str(number)], rows = self._grid(part)
                flat |= {f"{number}.{y}": row for y, row in enumerate(rows)}
            elif isinstance(part, Cards):
                flat[str(number)] = ["cards", self._seat(part), _label(part.label), _cards(part.cards)]
            elif isinstance(part, Count):
                flat[str(number)] = ["count", self._seat(part), _label(part.label), *_figures(part)]
            elif isinstance(part, str):
                flat[str(number)] = ["text", None, escape_controls_in_lines(part[:_LONGEST_TEXT])]
            else:
                raise _problem("a part", part, "a Grid, Cards, a Count or text, from arena.games.scene")
        return flat

    def _seat(self, part: Cards | Count | Piece) -> int | None:
        if part.seat is not None and not (type(part.seat) is int and 0 <= part.seat < self._game.players):
            raise _problem(f"the seat of a {type(part).__name__}", part.seat, "a seat, counted from 0, or None")
        return part.seat

    def _grid(self, grid: Grid) -> tuple[list[Any], list[list[Any]]]:
        columns, rows = _line_labels("columns", grid.columns), _line_labels("rows", grid.rows)
        pieces: list[list[Any]] = [[] for _ in rows]
        for piece in _listed("the pieces of a Grid", grid.pieces, _MOST_PIECES, "Piece"):
            if not isinstance(piece, Piece):
                raise _problem("a piece", piece, "a Piece, such as Piece(0, 2, seat=1)")
            x, y, width, height = place = piece.x, piece.y, piece.width, piece.height
            is_whole = all(type(number) is int for number in place)
            if not (is_whole and 0 <= x < x + width <= len(columns) and 0 <= y < y + height <= len(rows)):
                wanted = f"whole numbers that put it within {len(columns)} columns and {len(rows)} rows, counted from 0"
                raise _problem("the x, y, width and height of a Piece", place, wanted)
            seat = self._seat(piece)
            color = piece.color or ("gray" if seat is None else _COLORS[seat % len(_COLORS)])
            look = [
                _one_of("the color of a Piece", color, _COLORS),
                _one_of("the shape of a Piece", piece.shape, _SHAPES),
            ]
            if seat is not None:
                self.colors.setdefault(seat, color)
            pieces[y].append([x, *look, _label(piece.text), *([width, height] if width * height > 1 else [])])
        return ["grid", None, columns, rows, _one_of("the style of a Grid", grid.style, _STYLES)], pieces


def _line_labels(what: str, lines: Any) -> list[str]:
    labels = [""] * min(lines, _MOST_LINES + 1) if type(lines) is int else lines
    if not (isinstance(labels, Collection) and 1 <= len(labels) <= _MOST_LINES):
        raise _problem(f"the {what} of a Grid", lines, f"a number from 1 to {_MOST_LINES}, or so many labels")
    return [_label(label) for label in labels]


def _cards(cards: Any) -> int | list[str | None]:
    if type(cards) is int and cards >= 0:
        return cards
    listed = _listed("the cards of Cards", cards, _MOST_CARDS, "texts, or the size of a pile")
    return [None if card is None else _label(card) for card in listed]


def _figures(count: Count) -> tuple[float | str, float | None]:
    if count.most is not None and not (_is_number(count.value) and _is_number(count.most)):
        raise _problem("the value and `most` of a Count", (count.value, count.most), "finite numbers")
    return count.value if _is_number(count.value) else _label(count.value), count.most


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and isfinite(value)


def _label(text: object) -> str:
    if not isinstance(text, str | int | float):
        raise _problem("a label, a card or a value", text, "a str, an int or a float")
    return escape_controls(str(text)[:_LONGEST_LABEL])


def _one_of(what: str, given: object, known: tuple[str, ...]) -> object:
    if given not in known:
        raise _problem(what, given, f"one of {', '.join(known)}")
    return given


def _listed(what: str, given: Any, most: int, of: str) -> list[Any]:
    if not isinstance(given, Iterable) or isinstance(given, str | set | Mapping | Grid | Cards | Count | Piece):
        raise _problem(what, given, f"a list of {of}")
    listed = [item for item, _ in zip(given, range(most + 1), strict=False)]
    if len(listed) > most:
        raise GameContractError(f"in the scene, {what} may have {most:,} items at most. Draw fewer.")
    return listed


def _problem(what: str, given: object, wanted: str) -> GameContractError:
    return GameContractError(f"in the scene, {what} must be {wanted}, not {given!r:.120}.")
