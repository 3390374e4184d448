"""Scenes for OpenSpiel's best-known board games, which are parsed from the text of their states."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from arena.games.scene import Count, Grid, Piece

_CHESS_PIECE_SYMBOLS = dict(zip("kqrbnp", "♚♛♜♝♞♟", strict=True))
_NO_EMOJI_SUFFIX = "\ufe0e"  # Without this suffix, a phone draws the pawn as an emoji.
_COLUMN_LETTERS = "abcdefgh"


def _find_xs_and_os(rows: Sequence[str]) -> list[tuple[int, int, int]]:
    """Return (x, y, seat) for each "x" and "o" in the rows of a board. "x" is seat 0."""
    cells = ((x, y, mark) for y, row in enumerate(rows) for x, mark in enumerate(row.lower()))
    return [(x, y, "xo".index(mark)) for x, y, mark in cells if mark in "xo"]


def _discs_from_rows(rows: Sequence[str], colors: tuple[str, str]) -> list[Piece]:
    return [Piece(x, y, seat=seat, color=colors[seat]) for x, y, seat in _find_xs_and_os(rows)]


def _count_pieces_by_seat(label: str, pieces: Sequence[Piece]) -> list[Count]:
    return [Count(label, sum(piece.seat == seat for piece in pieces), seat) for seat in (0, 1)]


def _draw_chess(game: Any, seat: int | None) -> list[Any]:
    """Return the scene of a chess position, parsed from its FEN string. Seat 1 is White."""
    ranks = re.sub(r"\d", lambda gap: "." * int(gap[0]), str(game.state).split()[0]).split("/")
    pieces = [
        Piece(
            x,
            y,
            _CHESS_PIECE_SYMBOLS[mark.lower()] + _NO_EMOJI_SUFFIX,
            int(mark.isupper()),
            "sign",
            ("black", "white")[mark.isupper()],
        )
        for y, rank in enumerate(ranks)
        for x, mark in enumerate(rank)
        if mark != "."
    ]
    return [Grid(_COLUMN_LETTERS, "87654321", pieces, "checkered"), *_count_pieces_by_seat("Pieces", pieces)]


def _draw_go(game: Any, seat: int | None) -> list[Any]:
    lines = str(game.state).splitlines()
    numbers, rows = zip(*(line.split() for line in lines if re.match(r" ?\d+ ", line)), strict=True)
    stones = _discs_from_rows(rows, ("black", "white"))
    return [Grid(lines[-1].strip(), numbers, stones, "lines"), *_count_pieces_by_seat("Stones", stones)]


def _draw_connect_four(game: Any, seat: int | None) -> list[Any]:
    rows = str(game.state).split()
    columns = [str(number) for number in range(len(rows[0]))]
    return [Grid(columns, len(rows), _discs_from_rows(rows, ("red", "yellow")), "holes")]


def _draw_othello(game: Any, seat: int | None) -> list[Any]:
    rows = [line[1:-1].replace(" ", "") for line in str(game.state).splitlines() if line[:1].isdigit()]
    discs = _discs_from_rows(rows, ("black", "white"))
    return [Grid(_COLUMN_LETTERS, "12345678", discs, "green"), *_count_pieces_by_seat("Discs", discs)]


def _draw_tic_tac_toe(game: Any, seat: int | None) -> list[Any]:
    return [
        Grid(3, 3, [Piece(x, y, "XO"[seat], seat, "sign") for x, y, seat in _find_xs_and_os(str(game.state).split())])
    ]


# These games have no secrets, so each function draws the same for every seat.
BOARDS: dict[str, Callable[..., list[Any]]] = {
    "chess": _draw_chess,
    "connect_four": _draw_connect_four,
    "go": _draw_go,
    "othello": _draw_othello,
    "tic_tac_toe": _draw_tic_tac_toe,
}
