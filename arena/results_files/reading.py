"""The entry point for reading a results file of any format and layout. docs/reference/results-files.md lists them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arena.errors import BadInputError
from arena.hints import setting
from arena.ratings.results import Results, row_checksums
from arena.results_files.column_names import Choices, round_columns
from arena.results_files.csv_file import CsvFile
from arena.results_files.json_file import JsonFile, is_json
from arena.results_files.layouts import LISTS, NUMBERED, ROLES, SEATS, Layouts
from arena.results_files.left_out import LeftOut
from arena.results_files.numbered import NumberedPlayers
from arena.results_files.outcomes import ignore_draw_column_unless_boolean
from arena.results_files.pgn_file import PgnFile, is_pgn
from arena.results_files.players import Players
from arena.results_files.row_file import RowFile
from arena.results_files.seats import read_seats
from arena.results_files.totals import refuse_unclear_games
from arena.results_files.two_sides import TwoSides
from arena.results_files.unread_columns import UnreadColumns
from arena.text import listed, read_limited

_MAX_RESULTS_FILE_BYTES = 500 * 2**20
_DEFAULT_COLUMN_CHOICES = Choices()


class ResultsFile(NamedTuple):
    """The games that were read from a results file, with the players' names and the warnings and notes to show."""

    title: str
    names: list[str]  # The players' names, in order of appearance.
    results: Results
    caveats: list[str]
    notes: list[str]


def read_results(path: Path, choices: Choices = _DEFAULT_COLUMN_CHOICES) -> ResultsFile:
    """Read the games in a CSV, JSON or PGN results file. Raise `BadInputError` if the file is invalid or ambiguous.

    `choices` is the parsed value of `--columns`.
    """
    file, left_out, notes = _open_in_detected_format(path, choices), LeftOut(), list[str]()
    if "repeats" in file.columns:  # `repeats` is a count that also says that scores are never the totals of a match.
        file.columns["count"] = file.columns["repeats"]
    if choices.has_column_for("deal") and "count" in file.columns:
        raise BadInputError(
            f"{setting('columns')}: a count stands for independent games, so they cannot share a deal. Leave out"
            " either the count or the deal."
        )
    players, unread = Players(file, choices), UnreadColumns(file, choices)
    ignore_draw_column_unless_boolean(file, choices)
    if file.shape in (SEATS, LISTS):
        results = read_seats(file, unread.checked_rows(), choices, players, left_out)
    elif file.shape == NUMBERED:
        results = NumberedPlayers(file, choices, players, left_out).read(unread.checked_rows())
        unread.check_draws(results)
        refuse_unclear_games(file, choices, results)
    else:
        reader = TwoSides(file, choices, players, left_out)
        results = reader.read(unread.checked_rows())
        unread.check_draws(results)
        reader.check(results)
        notes += reader.notes()
    if not len(results.deals) or (results.weights is not None and not results.weights.any()):
        why = " ".join(left_out.sentences()) or "Add rows of games below the header."
        raise BadInputError(f"{path}: there are no games to rate. {why}")
    caveats = [*left_out.sentences(), *_warn_of_draws_as_half_wins(file, results)]
    notes += _describe_columns_read(file, round_columns(file, choices) if file.shape == SEATS else [])
    return ResultsFile(path.name, players.names(), results, caveats, notes)


def _open_in_detected_format(path: Path, choices: Choices) -> RowFile:
    text = read_limited(
        path, _MAX_RESULTS_FILE_BYTES, "a file of results", "Rate a part of it, or take out what is not needed."
    )
    if is_json(text):
        return JsonFile(path, text, Layouts(choices, with_lists=True))
    if is_pgn(path, text):  # Other PGN tags have no standard meaning, so they are read only if the user names them.
        unused = {role: "" for role in ROLES if role not in ("a", "b", "result")}
        return PgnFile(path, text, Layouts(choices._replace(columns={**unused, **choices.columns})))
    return CsvFile(path, text, Layouts(choices))


def _warn_of_draws_as_half_wins(file: RowFile, results: Results) -> Iterator[str]:
    """Yield a warning if the intervals may be too wide because the file seems to record draws as half wins."""
    if "count" in file.columns and _may_count_draws_as_half_wins(results):
        yield 'If draws were entered as half a win each, these intervals are too wide. Put draws in a column "draws".'


def _describe_columns_read(file: RowFile, rounds: list[int]) -> Iterator[str]:
    """Yield notes that say which columns were read, which were ignored, and which column groups the games into deals.

    `rounds` holds the indexes of the columns that identify a game together with its label.
    """
    if unread := [file.name_at(place) for place in file.unread() if place not in rounds]:
        read = listed([*map(file.name_at, dict.fromkeys([*file.columns.values(), *rounds]))], most=30)
        yield f"The results were read from the columns {read}." + (
            "" if isinstance(file, PgnFile) else f" These columns were ignored: {listed(unread, most=30)}."
        )
    if "deal" in file.columns and file.name("deal") != "deal":
        yield f"Games with the same {file.name('deal')} are rated as one deal, not as independent games."


def _may_count_draws_as_half_wins(results: Results) -> bool:
    """Return whether a file of counts has no draws, but seems to have entered them as half a win for each side.

    The signs are a count that ends in .5, or an extra row for each side of a pair with equal counts.
    """
    counts = results.weights
    if counts is None or results.players.shape[1] != 2 or (results.ranks[:, 0] == results.ranks[:, 1]).any():
        return False
    _, pair, rows = np.unique(row_checksums(results.players), return_inverse=True, return_counts=True)
    games = np.column_stack([results.players, counts.view(np.int64)])
    has_twin = np.isin(row_checksums(games), row_checksums(games[:, [1, 0, 2]]))
    is_win = results.ranks[:, 0] < results.ranks[:, 1]  # This excludes totals, where one row gives both sides' counts.
    return bool((counts % 1 == 0.5).any() or (is_win.all() and (has_twin & (rows[pair] > 1) & (counts > 1)).any()))
