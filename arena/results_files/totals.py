"""Parsers for rows that sum up a match, with each side's number of wins or with scores that add up to its games."""

from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from math import isclose

import numpy as np

from arena.errors import BadInputError
from arena.ratings.results import Results, row_checksums
from arena.results_files.column_names import SCORES, TOTALS, Choices, columns_flag, normalise_name, side_of
from arena.results_files.layouts import WINS
from arena.results_files.result_cells import UnclearCellError, read_scores, refuse_unclear_order
from arena.results_files.row_file import Cells, RowFile
from arena.results_files.words import is_no_result, normalise_cell, parse_two_scores

Totals = tuple[float, float, float]  # The first side's wins, draws and losses.
TotalsReader = Callable[[Cells], Totals | None]
_MAX_ROWS_SAMPLED_TO_DETECT_TOTALS = 10_000


def totals_reader(file: RowFile, choices: Choices) -> TotalsReader | None:
    """Return a function that reads a row's wins, draws and losses, or None if each row of the file has a single
    outcome.
    """
    if file.shape[2:] == TOTALS:
        return lambda row: _read_totals_from_win_counts(file, row)
    if "count" not in file.columns or "repeats" in file.columns:
        return None
    if not (file.columns.keys() & {"result", *SCORES} and _scores_are_match_totals(file)):
        return None
    if file.shape != WINS and side_of(file.name("score_a" if "score_a" in file.columns else "result")) != "home":
        refuse_unclear_order(file, choices)
    return lambda row: _read_totals_from_scores(file, row)


def read_count(file: RowFile, row: Cells) -> float:
    """Return the number of games that a row stands for, from its count column."""
    try:
        return file.number(row, "count")
    except BadInputError as error:
        if (name := file.name("count")) == "count":
            raise
        raise BadInputError(f"{error} If it is not a number of games, give {columns_flag(f'ignore={name}')}.") from None


def refuse_unclear_games(file: RowFile, choices: Choices, results: Results) -> None:
    """Raise an error if a `games` column beside a winner could be either a number of wins or the length of a match.

    A plain summary, with no other columns and one row for each result, is accepted as numbers of wins.
    """
    if "count" not in file.columns or normalise_name(name := file.name("count")) != "games":
        return
    if choices.has_column_for("count") or "repeats" in file.columns:
        return
    if file.unread() or len(np.unique(row_checksums(np.hstack([results.players, results.ranks])))) < len(results.deals):
        raise BadInputError(
            f'{file.path}: "{name}" may be how often the winner won, or the length of one match. If the winner won them'
            f" all, give {columns_flag(f'count={name}')}."
            f" If each row is one result, give {columns_flag(f'ignore={name}')}."
        )


def read_draws(file: RowFile, row: Cells) -> float:
    """Return the number of draws in a row, or 0 if the cell is blank or the file has no such column."""
    has_draws = "draws" in file.columns and not is_no_result(row[file.columns["draws"]])
    return file.number(row, "draws") if has_draws else 0


def _read_totals_from_win_counts(file: RowFile, row: Cells) -> Totals | None:
    if all(is_no_result(row[file.columns[role]]) for role in TOTALS):
        return None
    (wins, losses), draws = (file.number(row, role) for role in TOTALS), read_draws(file, row)
    if "count" not in file.columns:
        return wins, draws, losses
    rest = read_count(file, row) - wins - losses
    if rest < -1e-6 or ("draws" in file.columns and not isclose(rest, draws, abs_tol=1e-6)):
        raise file.bad_cell(
            row, "count", f"is not the sum of the wins, draws and losses. Correct it, or give {columns_flag('count=')}."
        )
    return wins, max(rest, 0), losses


def _read_score_pair(file: RowFile, row: Cells) -> tuple[float, ...] | None:
    if file.columns.keys() >= {*SCORES}:
        return read_scores(file, row)
    if "result" not in file.columns or is_no_result(cell := row[file.columns["result"]]):
        return None
    if not (scores := parse_two_scores(normalise_cell(cell))):
        raise UnclearCellError("result", "is not two totals, as in the other rows. Write it like 60-40.")
    if file.shape == WINS:
        return max(scores), min(scores)
    return scores[:: -1 if side_of(file.name("b")) == "white" else 1]


def _scores_to_wins_draws_losses(scores: tuple[float, ...], draws: float, games: float) -> Totals | None:
    """Convert two scores to wins, draws and losses, or return None if they do not add up to `games`.

    The scores may be numbers of wins, or points with a half for each draw.
    """
    if min(scores) >= 0 and isclose(sum(scores) + draws, games):
        return scores[0], draws, scores[1]
    if min(scores) >= draws / 2 and isclose(sum(scores), games):
        return scores[0] - draws / 2, draws, scores[1] - draws / 2
    return None


def _read_totals_from_scores(file: RowFile, row: Cells) -> Totals | None:
    try:
        if not (scores := _read_score_pair(file, row)):
            return None
    except UnclearCellError as error:
        raise file.bad_cell(row, *error.args) from None
    if not (totals := _scores_to_wins_draws_losses(scores, read_draws(file, row), games := read_count(file, row))):
        raise file.bad_cell(row, "count", "is not the sum of the scores, as it is in the other rows. Correct the row.")
    return (0, 1, 0) if games == 1 and totals[0] == totals[2] else totals


def _scores_are_match_totals(file: RowFile) -> bool:
    """Return whether the file's scores are match totals, rather than the score of each game. Raise an error if unclear.

    For example, 60-40 with a count of 100 may be a match of 100 games, or 100 games that each ended 60-40.
    """
    adding_up, too_high, other_lines, pairs = 0, 0, list[int](), set[tuple[str, str]]()
    for row in islice(file.rows(), _MAX_ROWS_SAMPLED_TO_DETECT_TOTALS):
        with suppress(UnclearCellError, BadInputError):  # A bad row is reported later, when it is read.
            scores, games = _read_score_pair(file, row), read_count(file, row)
            # Scores such as 1-0 describe a single game, as in chess.
            if not scores or not games or (sum(scores) == 1 and min(scores) in (0, 0.5)):
                continue
            if _scores_to_wins_draws_losses(scores, read_draws(file, row), games):
                adding_up += 1
            else:
                other_lines.append(file.line)
                too_high += sum(scores) > games
                pairs.add((row[file.columns[file.shape[0]]], row[file.columns[file.shape[1]]]))
    if not other_lines:
        return adding_up > 0
    # A frequency table of scores has scores above their count, or several rows for one pair.
    is_table_of_scores = too_high or len(pairs) < len(other_lines)
    if is_table_of_scores and adding_up < len(other_lines) and normalise_name(file.name("count")) == "count":
        return False
    name = file.name("count")
    raise file.error(
        f'the scores do not add up to the "{name}", so they may be the totals of a match or the score of each game.'
        f" For totals, correct the row, or add the drawn games in a column called draws. If every game had this score,"
        f" give {columns_flag(f'repeats={name}')}. If the row is one game, give {columns_flag(f'ignore={name}')}.",
        other_lines[0],
    )
