"""Warnings about a results file that may have been misread."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from arena.ratings.matrices import Floats, Integers
from arena.ratings.results import Results, row_checksums
from arena.results_files.layouts import WINS
from arena.results_files.row_file import RowFile
from arena.text import counted, listed, name_key

_PLACEHOLDERS = ("draw", "tie", "tbd", "bye", "?", "*", "-", "na", "n/a", "nan", "null", "none")
_FEW_DEALS, _LARGE_DEAL = 10, 12  # The second is in games. A league's deal has one for each side.


def file_warnings(file: RowFile, names: Sequence[str], results: Results) -> Iterator[str]:
    if odd := [f'"{name}"' for name in names if name_key(name) in _PLACEHOLDERS]:
        yield f"Rated as a player: {listed(odd)}. If that stands for a draw or for nobody, mend those rows."
    few = min(_FEW_DEALS, len(results.deals) / _LARGE_DEAL)
    if "deal" in file.columns and (deals := len(np.unique(results.deals))) < few:
        yield (
            f"By their {file.name('deal')}, these games are only {counted(deals, 'piece')} of evidence. So few cannot"
            " show how results vary, and the intervals may be far too narrow."
        )
    if "count" in file.columns:
        yield from _draw_warnings(file, results)


def reading_notes(file: RowFile) -> Iterator[str]:
    """Explain which columns were read, and how, if that is not obvious."""
    if len(file.columns) < sum(map(bool, file.header)):
        yield f"Read from the columns {', '.join(map(file.name, file.columns))}."
    if "deal" in file.columns and file.name("deal") != "deal" and "count" not in file.columns:
        yield f"Games with the same {file.name('deal')} are taken to share their luck."


def _draw_warnings(file: RowFile, results: Results) -> Iterator[str]:
    """Warn if a file of counts seems to give its draws in a misleading way."""
    if file.shape != WINS:
        unread = (name for place, name in enumerate(file.header) if place not in file.columns.values())
        if name := next((name for name in unread if name.lower() in ("draws", "ties")), None):
            yield f'The column "{name}" is not read. If it counts drawn games, use the layout winner,loser,count,draws.'
        return
    assert results.weights is not None
    drawn, counts = results.ranks[:, 0] == results.ranks[:, 1], results.weights
    if _mirrored(results.players[drawn], counts[drawn]).any():
        yield "Both rows of a pair have the same draws, and they are added. If those are the same games, keep one."
    elif not drawn.any():
        _, pair, rows = np.unique(row_checksums(results.players), return_inverse=True, return_counts=True)
        if (counts % 1 == 0.5).any() or (_mirrored(results.players, counts) & (rows[pair] > 1) & (counts > 1)).any():
            yield 'If draws were entered as half a win each, these intervals are too wide. Give them a column "draws".'


def _mirrored(players: Integers, counts: Floats) -> NDArray[np.bool_]:
    """Mark the rows that have a duplicate with the players swapped."""
    rows = np.column_stack([players, counts.view(np.int64)])
    return np.asarray(np.isin(row_checksums(rows), row_checksums(rows[:, [1, 0, 2]])) & (counts > 0))
