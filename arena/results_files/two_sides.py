"""Layouts in which a row is a game of two sides, or a number of such games."""

from array import array
from collections.abc import Callable, Iterator
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from arena.hints import setting
from arena.ratings.matrices import Floats, Integers
from arena.ratings.results import Results, row_checksums
from arena.results_files.layouts import WINS
from arena.results_files.outcomes import Outcomes, cached_key, is_no_result
from arena.results_files.players import NO_RESULT, NOT_RATED, LeftOut, Players
from arena.results_files.row_file import Cells, RowFile


def read_two_sides(file: RowFile, players: Players, left_out: LeftOut) -> Results:
    columns, (one, other) = file.columns, file.shape[:2]
    if "draws" in columns and "count" not in columns:
        raise file.error(
            f'"{file.name("draws")}" is a number of drawn games, so the wins need one too. Add a column "count". If it'
            f" says whether a row's game was drawn, give {setting('columns', 'draw=' + file.name('draws'))}."
        )
    outcome_of = _from_winner(file) if file.shape == WINS else Outcomes(file).of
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

    names_of, has_sides = itemgetter(columns[one], columns[other]), file.shape != WINS
    for row in file.rows():
        if has_rated and not file.truth(row, "rated"):
            left_out.add(NOT_RATED, file.line, *names_of(row))
        elif (outcome := outcome_of(row)) is None:
            left_out.add(NO_RESULT, file.line, *names_of(row))
        elif has_sides and (reason := _without_two_players(*map(cached_key, names_of(row)))):
            left_out.add(reason, file.line, *names_of(row))
        else:
            first, second = players.number(row, one), players.number(row, other)
            count = file.number(row, "count") if has_count else 1
            add(first, second, outcome, count, "" if deal_column is None else row[deal_column].strip())
            if has_draws and row[columns["draws"]].strip():
                add(first, second, 0.5, file.number(row, "draws"), "")
    ranks = np.column_stack([np.less(outcomes, 0.5), np.greater(outcomes, 0.5)]).astype(np.int8)
    return Results(len(players), np.asarray(seated).reshape(-1, 2), ranks, np.asarray(deals), np.asarray(counts))


def _from_winner(file: RowFile) -> Callable[[Cells], float | None]:
    winner, loser, draw = (file.columns.get(role, -1) for role in (*WINS, "draw"))

    def outcome(row: Cells) -> float | None:
        if row[winner] == row[loser] and is_no_result(row[winner]):  # One alone may be somebody's name.
            return None
        return 0.5 if draw >= 0 and row[draw].strip() and file.truth(row, "draw") else 1.0

    return outcome


def _without_two_players(one: str, other: str) -> str | None:
    if "?" in (one, other):
        return "with an unknown player"
    return "of a player against itself" if one == other != "" else None


def doubts_of_draws(file: RowFile, results: Results) -> Iterator[str]:
    """Where counts look as if draws were entered in a way that misleads."""
    if file.shape != WINS or "count" not in file.columns or results.weights is None:
        return
    drawn, counts = results.ranks[:, 0] == results.ranks[:, 1], results.weights
    if _mirrored(results.players[drawn], counts[drawn]).any():
        yield "Both rows of a pair have the same draws, and they are added. If those are the same games, keep one."
    elif not drawn.any():
        _, pair, rows = np.unique(row_checksums(results.players), return_inverse=True, return_counts=True)
        if (counts % 1 == 0.5).any() or (_mirrored(results.players, counts) & (rows[pair] > 1) & (counts > 1)).any():
            yield 'If draws were entered as half a win each, these intervals are too wide. Give them a column "draws".'


def _mirrored(players: Integers, counts: Floats) -> NDArray[np.bool_]:
    """Which rows have a twin with the players exchanged."""
    rows = np.column_stack([players, counts.view(np.int64)])
    return np.asarray(np.isin(row_checksums(rows), row_checksums(rows[:, [1, 0, 2]])) & (counts > 0))
