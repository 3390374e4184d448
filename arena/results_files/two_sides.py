"""Reading results that have a row for each game of two sides."""

from array import array
from collections.abc import Callable
from contextlib import suppress
from math import ceil
from operator import itemgetter

import numpy as np

from arena.errors import BadInputError
from arena.hints import setting
from arena.ratings.results import Results
from arena.results_files.layouts import WINS
from arena.results_files.left_out import NO_RESULT, NOT_RATED, LeftOut
from arena.results_files.outcomes import DRAWS, Outcomes, cached_key, is_no_result
from arena.results_files.players import Players
from arena.results_files.row_file import Cells, RowFile

_NOBODY = ("?", "bye", "tbd")


def read_two_sides(file: RowFile, players: Players, left_out: LeftOut, outcomes_of_sides: Outcomes | None) -> Results:
    """Read a layout in which a row is a game of two sides, or a number of such games."""
    columns, (one, other) = file.columns, file.shape[:2]
    if "draws" in columns and "count" not in columns:
        raise file.error(
            f'"{file.name("draws")}" is a number of drawn games, so the wins need one too. Add a column "count". If it'
            f" says whether a row's game was drawn, give {setting('columns', 'draws=,draw=' + file.name('draws'))}, and"
            f" to ignore it {setting('columns', 'draws=')}."
        )
    outcome_of = outcomes_of_sides.of if outcomes_of_sides else _winner_outcome_reader(file)
    has_count, has_draws, has_rated = ("count" in columns), ("draws" in columns), ("rated" in columns)
    deal_column = None if has_count else columns.get("deal")  # The games of a count are independent.
    seated, outcomes, counts, deals = array("i"), array("d"), array("d"), array("q")
    deal_numbers: dict[str, int] = {}

    def add(first: int, second: int, outcome: float, count: float, label: str) -> None:
        if first == second and count:
            raise file.error(
                "the winner is also the loser (letter case is ignored). Correct a name, or remove the row."
            )
        seated.extend((first, second))
        outcomes.append(outcome)
        counts.append(count)
        deals.append(deal_numbers.setdefault(label, len(deal_numbers)) if label else -len(counts))

    def leave_out(reason: str, row: Cells) -> None:
        games = 1
        with suppress(BadInputError):  # The row is not rated, so its count may be missing too.
            games = ceil(file.number(row, "count")) if has_count else 1
        left_out.add(reason, file.line, *names_of(row), games=games)

    names_of, has_sides = itemgetter(columns[one], columns[other]), file.shape != WINS
    for row in file.rows():
        if has_rated and not file.truth(row, "rated"):
            leave_out(NOT_RATED, row)
        elif (outcome := outcome_of(row)) is None:
            leave_out(NO_RESULT, row)
        elif has_sides and (reason := _unusable_players_reason(*map(cached_key, names_of(row)))):
            leave_out(reason, row)
        else:
            first, second = players.number(row, one), players.number(row, other)
            count = file.number(row, "count") if has_count else 1
            add(first, second, outcome, count, "" if deal_column is None else row[deal_column].strip())
            if has_draws and row[columns["draws"]].strip():
                add(first, second, 0.5, file.number(row, "draws"), "")
    ranks = np.column_stack([np.less(outcomes, 0.5), np.greater(outcomes, 0.5)]).astype(np.int8)
    return Results(len(players), np.asarray(seated).reshape(-1, 2), ranks, np.asarray(deals), np.asarray(counts))


def _winner_outcome_reader(file: RowFile) -> Callable[[Cells], float | None]:
    winner, loser, draw, result = (file.columns.get(role, -1) for role in (*WINS, "draw", "result"))
    to_ignore = setting("columns", "draw=")

    def outcome(row: Cells) -> float | None:
        if row[winner] == row[loser] and is_no_result(row[winner]):  # One alone may be somebody's name.
            return None
        if draw >= 0 and row[draw].strip() and file.truth(row, "draw", to_ignore):
            return 0.5
        return 0.5 if result >= 0 and cached_key(row[result]) in DRAWS else 1.0

    return outcome


def _unusable_players_reason(one: str, other: str) -> str | None:
    if one in _NOBODY or other in _NOBODY:
        return "with an unknown player or a bye"
    return "of a player against itself" if one == other != "" else None
