"""Validate the parts that a game's `scene` function returns, and convert them to the map that `parts.js` draws."""

from collections.abc import Collection, Iterable, Mapping
from functools import partial
from inspect import signature
from math import isfinite
from typing import Any

from arena.games.game import Game, GameContractError
from arena.games.scene import Cards, Count, Grid, Piece
from arena.text import escape_controls, escape_controls_in_lines

# The allowed colours. Seats get them in this order by default.
_PIECE_COLORS = ("blue", "red", "yellow", "green", "purple", "orange", "brown", "white", "black", "gray")
_PIECE_SHAPES = ("disc", "block", "dot", "sign")
_GRID_STYLES = ("plain", "checkered", "lines", "holes", "green")
_MAX_PARTS, _MAX_ROWS_OR_COLUMNS, _MAX_PIECES_PER_GRID, _MAX_CARDS_PER_PART = 200, 100, 10_000, 200
_MAX_TEXT_CHARS, _MAX_LABEL_CHARS = 2000, 60


def takes_seat(scene: object) -> bool:
    """Return whether a game's `scene` function has a `seat` parameter, and so can draw one seat's view."""
    return callable(scene) and "seat" in signature(scene).parameters


class SceneParts:
    """A converter that calls a game's `scene` function, validates the parts, and flattens them for a web page.

    `colors` maps each seat that has had a piece drawn to the colour of its first piece.
    """

    def __init__(self, game: Game, viewer: int | None = None) -> None:
        if not callable(scene := type(game).__keywords__["scene"]):
            raise _invalid_scene_error("the class keyword `scene`", scene, "a function that takes the game")
        self._game, self._call_scene_function = game, partial(scene, seat=viewer) if takes_seat(scene) else scene
        self.colors: dict[int, str] = {}

    def flat(self) -> dict[str, Any]:
        """Return the current position's parts as a flat map. Raise `GameContractError` if a part is invalid.

        Each row of a grid has its own key, so that a move changes only a few keys.
        """
        parts = _require_bounded_list(
            "what `scene` returns", self._call_scene_function(self._game), _MAX_PARTS, "Grid, Cards, Count and text"
        )
        flat: dict[str, Any] = {"parts": len(parts)}
        for number, part in enumerate(parts):
            if isinstance(part, Grid):
                flat[str(number)], rows = self._convert_grid(part)
                flat |= {f"{number}.{y}": row for y, row in enumerate(rows)}
            elif isinstance(part, Cards):
                flat[str(number)] = [
                    "cards",
                    self._validate_seat(part),
                    _format_label(part.label),
                    _convert_cards(part.cards),
                ]
            elif isinstance(part, Count):
                flat[str(number)] = [
                    "count",
                    self._validate_seat(part),
                    _format_label(part.label),
                    *_count_value_and_maximum(part),
                ]
            elif isinstance(part, str):
                flat[str(number)] = ["text", None, escape_controls_in_lines(part[:_MAX_TEXT_CHARS])]
            else:
                raise _invalid_scene_error("a part", part, "a Grid, Cards, a Count or text, from arena.games.scene")
        return flat

    def _validate_seat(self, part: Cards | Count | Piece) -> int | None:
        if part.seat is not None and not (type(part.seat) is int and 0 <= part.seat < self._game.players):
            raise _invalid_scene_error(
                f"the seat of a {type(part).__name__}", part.seat, "a seat, counted from 0, or None"
            )
        return part.seat

    def _convert_grid(self, grid: Grid) -> tuple[list[Any], list[list[Any]]]:
        """Validate a grid. Return its description, and a list of the pieces in each row."""
        columns, rows = _row_or_column_labels("columns", grid.columns), _row_or_column_labels("rows", grid.rows)
        pieces: list[list[Any]] = [[] for _ in rows]
        for piece in _require_bounded_list("the pieces of a Grid", grid.pieces, _MAX_PIECES_PER_GRID, "Piece"):
            if not isinstance(piece, Piece):
                raise _invalid_scene_error("a piece", piece, "a Piece, such as Piece(0, 2, seat=1)")
            x, y, width, height = place = piece.x, piece.y, piece.width, piece.height
            is_whole = all(type(number) is int for number in place)
            if not (is_whole and 0 <= x < x + width <= len(columns) and 0 <= y < y + height <= len(rows)):
                wanted = f"whole numbers that put it within {len(columns)} columns and {len(rows)} rows, counted from 0"
                raise _invalid_scene_error("the x, y, width and height of a Piece", place, wanted)
            seat = self._validate_seat(piece)
            color = piece.color or ("gray" if seat is None else _PIECE_COLORS[seat % len(_PIECE_COLORS)])
            look = [
                _require_one_of("the color of a Piece", color, _PIECE_COLORS),
                _require_one_of("the shape of a Piece", piece.shape, _PIECE_SHAPES),
            ]
            if seat is not None:
                self.colors.setdefault(seat, color)
            pieces[y].append([x, *look, _format_label(piece.text), *([width, height] if width * height > 1 else [])])
        return ["grid", None, columns, rows, _require_one_of("the style of a Grid", grid.style, _GRID_STYLES)], pieces


def _row_or_column_labels(what: str, lines: Any) -> list[str]:
    labels = [""] * min(lines, _MAX_ROWS_OR_COLUMNS + 1) if type(lines) is int else lines
    if not (isinstance(labels, Collection) and 1 <= len(labels) <= _MAX_ROWS_OR_COLUMNS):
        raise _invalid_scene_error(
            f"the {what} of a Grid", lines, f"a number from 1 to {_MAX_ROWS_OR_COLUMNS}, or so many labels"
        )
    return [_format_label(label) for label in labels]


def _convert_cards(cards: Any) -> int | list[str | None]:
    if type(cards) is int and cards >= 0:
        return cards
    listed = _require_bounded_list("the cards of Cards", cards, _MAX_CARDS_PER_PART, "texts, or the size of a pile")
    return [None if card is None else _format_label(card) for card in listed]


def _count_value_and_maximum(count: Count) -> tuple[float | str, float | None]:
    if count.most is not None and not (_is_finite_number(count.value) and _is_finite_number(count.most)):
        raise _invalid_scene_error("the value and `most` of a Count", (count.value, count.most), "finite numbers")
    return count.value if _is_finite_number(count.value) else _format_label(count.value), count.most


def _is_finite_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and isfinite(value)


def _format_label(text: object) -> str:
    if not isinstance(text, str | int | float):
        raise _invalid_scene_error("a label, a card or a value", text, "a str, an int or a float")
    return escape_controls(str(text)[:_MAX_LABEL_CHARS])


def _require_one_of(what: str, given: object, known: tuple[str, ...]) -> object:
    if given not in known:
        raise _invalid_scene_error(what, given, f"one of {', '.join(known)}")
    return given


def _require_bounded_list(what: str, given: Any, max_items: int, item_description: str) -> list[Any]:
    if not isinstance(given, Iterable) or isinstance(given, str | set | Mapping | Grid | Cards | Count | Piece):
        raise _invalid_scene_error(what, given, f"a list of {item_description}")
    listed = [item for item, _ in zip(given, range(max_items + 1), strict=False)]
    if len(listed) > max_items:
        raise GameContractError(f"in the scene, {what} may have {max_items:,} items at most. Draw fewer.")
    return listed


def _invalid_scene_error(what: str, given: object, wanted: str) -> GameContractError:
    return GameContractError(f"in the scene, {what} must be {wanted}, not {given!r:.120}.")
