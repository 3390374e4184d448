"""What is said beside the table about how a results file was read."""

from collections.abc import Iterator

import numpy as np

from arena.ratings.results import Results, row_checksums
from arena.results_files.pgn_file import PgnFile
from arena.results_files.row_file import RowFile
from arena.text import listed


def file_warnings(file: RowFile, results: Results) -> Iterator[str]:
    """Warn of intervals that may be off because the file lacks information."""
    if "count" in file.columns and _may_have_draws_as_halves(results):
        yield 'If draws were entered as half a win each, these intervals are too wide. Give them a column "draws".'


def reading_notes(file: RowFile, rounds: list[int]) -> Iterator[str]:
    """Say which columns were read and which were not. `rounds` are the columns that help to tell games apart."""
    if unread := [file.name_at(place) for place in file.unread() if place not in rounds]:
        read = listed([*map(file.name_at, dict.fromkeys([*file.columns.values(), *rounds]))], most=30)
        yield f"Read from the columns {read}." + (
            "" if isinstance(file, PgnFile) else f" Not read: {listed(unread, most=30)}."
        )
    if "deal" in file.columns and file.name("deal") != "deal":
        yield f"Games with the same {file.name('deal')} are taken to share their luck."


def _may_have_draws_as_halves(results: Results) -> bool:
    """Tell whether a file without draws has half a win, or a further row for each side of a pair with equal counts."""
    counts = results.weights
    if counts is None or results.players.shape[1] != 2 or (results.ranks[:, 0] == results.ranks[:, 1]).any():
        return False
    _, pair, rows = np.unique(row_checksums(results.players), return_inverse=True, return_counts=True)
    games = np.column_stack([results.players, counts.view(np.int64)])
    has_twin = np.isin(row_checksums(games), row_checksums(games[:, [1, 0, 2]]))
    is_win = results.ranks[:, 0] < results.ranks[:, 1]  # The two totals of one row are not twins.
    return bool((counts % 1 == 0.5).any() or (is_win.all() and (has_twin & (rows[pair] > 1) & (counts > 1)).any()))
