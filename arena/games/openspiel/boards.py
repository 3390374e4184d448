"""Scenes for OpenSpiel's best-known board games, read from the text of their states."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from arena.games.scene import Count, Grid, Piece

_FIGURES = dict(zip("kqrbnp", "♚♛♜♝♞♟", strict=True))
_AS_TEXT = "\ufe0e"  # Or a phone draws the pawn as an emoji.
_FILES = "abcdefgh"


def _marks(rows: Sequence[str]) -> list[tuple[int, int, int]]:
    """(x, y, seat) of each x and o."""
    cells = ((x, y, mark) for y, row in enumerate(rows) for x, mark in enumerate(row.lower()))
    return [(x, y, "xo".index(mark)) for x, y, mark in cells if mark in "xo"]


def _discs(rows: Sequence[str], colors: tuple[str, str]) -> list[Piece]:
    return [Piece(x, y, seat=seat, color=colors[seat]) for x, y, seat in _marks(rows)]


def _counts(label: str, pieces: Sequence[Piece]) -> list[Count]:
    return [Count(label, sum(piece.seat == seat for piece in pieces), seat) for seat in (0, 1)]


def _chess(game: Any, seat: int | None) -> list[Any]:
    """Seat 1 is White."""
    ranks = re.sub(r"\d", lambda gap: "." * int(gap[0]), str(game.state).split()[0]).split("/")
    pieces = [
        Piece(x, y, _FIGURES[mark.lower()] + _AS_TEXT, int(mark.isupper()), "sign", ("black", "white")[mark.isupper()])
        for y, rank in enumerate(ranks)
        for x, mark in enumerate(rank)
        if mark != "."
    ]
    return [Grid(_FILES, "87654321", pieces, "checkered"), *_counts("Pieces", pieces)]


def _go(game: Any, seat: int | None) -> list[Any]:
    lines = str(game.state).splitlines()
    numbers, rows = zip(*(line.split() for line in lines if re.match(r" ?\d+ ", line)), strict=True)
    stones = _discs(rows, ("black", "white"))
    return [Grid(lines[-1].strip(), numbers, stones, "lines"), *_counts("Stones", stones)]


def _connect_four(game: Any, seat: int | None) -> list[Any]:
    rows = str(game.state).split()
    columns = [str(number) for number in range(len(rows[0]))]
    return [Grid(columns, len(rows), _discs(rows, ("red", "yellow")), "holes")]


def _othello(game: Any, seat: int | None) -> list[Any]:
    rows = [line[1:-1].replace(" ", "") for line in str(game.state).splitlines() if line[:1].isdigit()]
    discs = _discs(rows, ("black", "white"))
    return [Grid(_FILES, "12345678", discs, "green"), *_counts("Discs", discs)]


def _tic_tac_toe(game: Any, seat: int | None) -> list[Any]:
    return [Grid(3, 3, [Piece(x, y, "XO"[seat], seat, "sign") for x, y, seat in _marks(str(game.state).split())])]


# These games have no secrets, so each function draws the same for every seat.
BOARDS: dict[str, Callable[..., list[Any]]] = {
    "chess": _chess,
    "connect_four": _connect_four,
    "go": _go,
    "othello": _othello,
    "tic_tac_toe": _tic_tac_toe,
}
