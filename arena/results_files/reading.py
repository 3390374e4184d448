"""Read a file of results, in whichever format and layout it has. docs/results-files.md lists them."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from arena.errors import BadInputError
from arena.hints import setting
from arena.ratings.results import Results
from arena.results_files.csv_file import CsvFile
from arena.results_files.doubts import file_warnings, reading_notes
from arena.results_files.json_file import JsonFile, is_json
from arena.results_files.layouts import LISTS, ROLES, SEATS, Layouts
from arena.results_files.left_out import LeftOut
from arena.results_files.outcomes import Outcomes
from arena.results_files.pgn_file import PgnFile, is_pgn
from arena.results_files.players import Players
from arena.results_files.row_file import RowFile
from arena.results_files.seats import read_seats
from arena.results_files.two_sides import read_two_sides
from arena.text import read_limited

_MOST_BYTES = 500 * 2**20


class ResultsFile(NamedTuple):
    title: str
    names: list[str]  # Of the players, in order of appearance.
    results: Results
    caveats: list[str]
    notes: list[str]


def read_results(path: Path, columns: Mapping[str, str] | None = None) -> ResultsFile:
    """Read the games in a file. `columns` maps a role to the name of its column, where that name is unusual."""
    file, left_out = _open(path, columns := columns or {}), LeftOut()
    if columns.get("deal") and "count" in file.columns:
        raise BadInputError(f"{setting('columns')}: the games of a count are independent, and have no deal. Omit one.")
    players = Players(file)
    outcomes = Outcomes(file, "a" in columns) if "a" in file.columns else None
    if file.shape in (SEATS, LISTS):
        results = read_seats(file, players, left_out)
    else:
        results = read_two_sides(file, players, left_out, outcomes)
    if not len(results.deals) or (results.weights is not None and not results.weights.any()):
        why = " ".join(left_out.sentences()) or "Add rows of games below the header."
        raise BadInputError(f"{path}: there are no games to rate. {why}")
    names = players.names()
    caveats = [
        *left_out.sentences(),
        *(outcomes.doubts() if outcomes else ()),
        *file_warnings(file, names, results),
    ]
    return ResultsFile(path.name, names, results, caveats, [*reading_notes(file)])


def _open(path: Path, columns: Mapping[str, str]) -> RowFile:
    text = read_limited(path, _MOST_BYTES, "a file of results", "Rate a part of it, or take out what is not needed.")
    if is_json(text):
        return JsonFile(path, text, Layouts(columns, with_lists=True))
    if is_pgn(path, text):  # Its other tags mean what their writers liked.
        unused = {role: "" for role in ROLES if role not in ("a", "b", "result")}
        return PgnFile(path, text, Layouts({**unused, **columns}))
    return CsvFile(path, text, Layouts(columns))
