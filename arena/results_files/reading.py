"""Read a file of results, in whichever format and layout it has. docs/results-files.md lists them."""

from pathlib import Path
from typing import NamedTuple

from arena.errors import BadInputError
from arena.hints import setting
from arena.ratings.results import Results
from arena.results_files.choices import Choices
from arena.results_files.column_names import round_columns
from arena.results_files.csv_file import CsvFile
from arena.results_files.doubts import file_warnings, reading_notes
from arena.results_files.json_file import JsonFile, is_json
from arena.results_files.layouts import LISTS, NUMBERED, ROLES, SEATS, Layouts
from arena.results_files.left_out import LeftOut
from arena.results_files.numbered import NumberedPlayers
from arena.results_files.outcomes import drop_unless_flag
from arena.results_files.pgn_file import PgnFile, is_pgn
from arena.results_files.players import Players
from arena.results_files.row_file import RowFile
from arena.results_files.seats import read_seats
from arena.results_files.totals import refuse_unclear_games
from arena.results_files.two_sides import TwoSides
from arena.results_files.unread_columns import UnreadColumns
from arena.text import read_limited

_MOST_BYTES = 500 * 2**20
_NO_CHOICES = Choices()


class ResultsFile(NamedTuple):
    title: str
    names: list[str]  # Of the players, in order of appearance.
    results: Results
    caveats: list[str]
    notes: list[str]


def read_results(path: Path, choices: Choices = _NO_CHOICES) -> ResultsFile:
    """Read the games in a file, or refuse it with the cause. `choices` is the value of `--columns`."""
    file, left_out, notes = _open(path, choices), LeftOut(), list[str]()
    if "repeats" in file.columns:  # This is a count beside which scores are never the totals of a match.
        file.columns["count"] = file.columns["repeats"]
    if choices.names("deal") and "count" in file.columns:
        raise BadInputError(f"{setting('columns')}: the games of a count are independent, and have no deal. Omit one.")
    players, unread = Players(file, choices), UnreadColumns(file, choices)
    drop_unless_flag(file, choices)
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
    caveats = [*left_out.sentences(), *file_warnings(file, results)]
    notes += reading_notes(file, round_columns(file, choices) if file.shape == SEATS else [])
    return ResultsFile(path.name, players.names(), results, caveats, notes)


def _open(path: Path, choices: Choices) -> RowFile:
    text = read_limited(path, _MOST_BYTES, "a file of results", "Rate a part of it, or take out what is not needed.")
    if is_json(text):
        return JsonFile(path, text, Layouts(choices, with_lists=True))
    if is_pgn(path, text):  # Other tags have no standard meaning, so they are read only if the user names them.
        unused = {role: "" for role in ROLES if role not in ("a", "b", "result")}
        return PgnFile(path, text, Layouts(choices._replace(columns={**unused, **choices.columns})))
    return CsvFile(path, text, Layouts(choices))
