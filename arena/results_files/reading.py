"""Reading a file of results, in whichever format and layout it has. docs/results-files.md lists them."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from arena.errors import BadInputError
from arena.hints import setting
from arena.ratings.results import Results
from arena.results_files.csv_file import CsvFile
from arena.results_files.json_file import JsonFile, is_json
from arena.results_files.layouts import LISTS, SEATS, Layouts
from arena.results_files.pgn_file import PgnFile, is_pgn
from arena.results_files.players import LeftOut, Players
from arena.results_files.row_file import RowFile
from arena.results_files.seats import read_seats
from arena.results_files.two_sides import doubts_of_draws, read_two_sides
from arena.text import read_limited

_MOST_BYTES = 500 * 2**20


class ResultsFile(NamedTuple):
    title: str
    names: list[str]  # Of the players, in order of appearance.
    results: Results
    caveats: list[str]
    notes: list[str]


def read_results(path: Path, columns: Mapping[str, str] | None = None) -> ResultsFile:
    """`columns` has the name of a role's column, where it is not a usual one."""
    file, left_out = _open(path, columns := columns or {}), LeftOut()
    if columns.get("deal") and "count" in file.columns:
        raise BadInputError(f"{setting('columns')}: the games of a count are independent, and have no deal. Omit one.")
    players = Players(file)
    results = (read_seats if file.shape in (SEATS, LISTS) else read_two_sides)(file, players, left_out)
    if not len(results.deals) or (results.weights is not None and not results.weights.any()):
        why = " ".join(left_out.sentences()) or "Add rows of games below the header."
        raise BadInputError(f"{path}: there are no games to rate. {why}")
    notes = []
    if "deal" in file.columns and file.name("deal") != "deal" and "count" not in file.columns:
        notes.append(f"Games with the same {file.name('deal')} are taken to share their luck.")
    return ResultsFile(
        path.name, players.names(), results, [*left_out.sentences(), *doubts_of_draws(file, results)], notes
    )


def _open(path: Path, columns: Mapping[str, str]) -> RowFile:
    text = read_limited(path, _MOST_BYTES, "a file of results", "Rate a part of it, or take out what is not needed.")
    kind = JsonFile if is_json(text) else PgnFile if is_pgn(path, text) else CsvFile
    return kind(path, text, Layouts(columns, with_lists=kind is JsonFile))
