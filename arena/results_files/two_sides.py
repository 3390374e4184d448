"""The reader for results in which each row is one game of two sides, or several such games."""

from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from math import ceil

import numpy as np

from arena.errors import BadInputError
from arena.ratings.results import Results
from arena.results_files.column_names import Choices, columns_flag, normalise_name
from arena.results_files.deals import Deals, GamePairs
from arena.results_files.layouts import WINS
from arena.results_files.left_out import NOT_RATED, WITHOUT_RESULT, LeftOut
from arena.results_files.outcomes import Outcomes
from arena.results_files.pgn_file import PgnFile
from arena.results_files.players import Players
from arena.results_files.repeated_games import GameIds, refuse_doubled_draws, refuse_mirrored_rows
from arena.results_files.row_file import Cells, RowFile
from arena.results_files.totals import Totals, read_count, read_draws, refuse_unclear_games, totals_reader
from arena.results_files.words import UNKNOWN_PLAYER_WORDS, normalise_cell


class TwoSides:
    """The reader for files of two-sided games, which have the columns `winner,loser` or `a,b`."""

    def __init__(self, file: RowFile, choices: Choices, players: Players, left_out: LeftOut) -> None:
        self._file, self._choices, self._players, self._left_out = file, choices, players, left_out
        self._read_totals = totals_reader(file, choices)
        if not self._read_totals:
            _raise_if_draws_lack_win_count(file, choices)
        self._outcomes, self._deals = Outcomes(file, choices), Deals(file)
        self._seated, self._points, self._counts = array("i"), array("d"), array("d")
        self._game_ids = GameIds(file, choices) if "game" in file.columns and "count" not in file.columns else None
        self._game_pairs = GamePairs(file) if isinstance(file, PgnFile) and "deal" not in choices.columns else None

    def read(self, rows: Iterable[Cells]) -> Results:
        """Read all the rows, and return the games that can be rated."""
        file, known, seated, points = self._file, self._players.by_cell, self._seated, self._points
        one, other = (file.columns[role] for role in file.shape[:2])
        outcome_of, has_rated = self._read_totals or self._outcomes.of, "rated" in file.columns
        has_counts, has_deals = bool(self._read_totals) or "count" in file.columns, "deal" in file.columns
        ids, pairs = self._game_ids, self._game_pairs
        for row in rows:
            if has_rated and not file.truth(row, "rated"):
                self._record_row_as_left_out(NOT_RATED, row)
                continue
            if (outcome := outcome_of(row)) is None:
                self._record_row_as_left_out(WITHOUT_RESULT, row)
                continue
            first, second = known.get(row[one]), known.get(row[other])
            if first is None or second is None or first == second:
                if not (found := self._number_players_or_leave_out_row(row)):
                    continue
                first, second = found
            if has_counts or isinstance(outcome, tuple):
                self._add_row_with_game_counts(row, first, second, outcome)
                continue
            seated.append(first)
            seated.append(second)
            points.append(outcome)
            if has_deals:
                self._deals.add(row)
            if ids:
                ids.add(row)
            if pairs:
                pairs.add(first, second)
        return self._build_results()

    def check(self, results: Results) -> None:
        """Raise an error if the file as a whole is ambiguous. Call this after `read`."""
        self._outcomes.check()
        if self._read_totals:
            if "game" not in self._choices.columns:
                refuse_mirrored_rows(self._file, results)
            return
        refuse_unclear_games(self._file, self._choices, results)
        if "draws" in self._file.columns:
            refuse_doubled_draws(self._file, self._choices, results)

    def notes(self) -> Iterator[str]:
        """Yield notes for the user about how the rows were interpreted."""
        if self._read_totals:
            yield "Each row is read as the totals of a match, not as one game."
        elif "count" in self._file.columns and (name := self._file.name("count")) != "count":
            yield f'Each row counts as the number of games in its column "{name}".'
        yield from self._outcomes.notes()
        yield from self._game_pairs.notes() if self._game_pairs else ()

    def _number_players_or_leave_out_row(self, row: Cells) -> tuple[int, int] | None:
        """Return the numbers of a row's two players, or leave the row out and return None.

        A row is left out if a player is unknown or a bye, or if both sides are the same player.
        """
        file, (one, other) = self._file, map(normalise_cell, self._read_both_player_names(row))
        if not self._choices.allows_any_name and (one in UNKNOWN_PLAYER_WORDS or other in UNKNOWN_PLAYER_WORDS):
            self._record_row_as_left_out("with an unknown player or a bye", row)
        elif file.shape != WINS and one == other != "":
            self._record_row_as_left_out("of a player against itself", row)
        else:
            first, second = (self._players.number(row, role) for role in file.shape[:2])
            if first == second and ("count" not in file.columns or file.number(row, "count") + read_draws(file, row)):
                raise file.error(
                    "the winner is also the loser (letter case is ignored). Correct a name, or remove the row."
                )
            return first, second
        return None

    def _add_row_with_game_counts(self, row: Cells, first: int, second: int, outcome: float | Totals) -> None:
        if isinstance(outcome, tuple):
            parts = [(points, games) for points, games in zip((1, 0.5, 0), outcome, strict=True) if games]
        else:
            if outcome == 0:  # Put the winner first, so that the draws on a pair's two rows can be told apart.
                first, second, outcome = second, first, 1
            parts = [(outcome, read_count(self._file, row))]
            if "draws" in self._file.columns and (draws := read_draws(self._file, row)):
                parts.append((0.5, draws))
        for points, games in parts:
            self._seated.append(first)
            self._seated.append(second)
            self._points.append(points)
            self._counts.append(games)
            if "deal" in self._file.columns:
                self._deals.add(row, sum(games for _, games in parts))

    def _read_both_player_names(self, row: Cells) -> list[str]:
        return [row[self._file.columns[role]] for role in self._file.shape[:2]]

    def _record_row_as_left_out(self, reason: str, row: Cells) -> None:
        games = 1
        with suppress(BadInputError):  # The row is not rated, so its count may be missing too.
            games = ceil(self._file.number(row, "count")) if "count" in self._file.columns else 1
        self._left_out.add(reason, self._file.line, *self._read_both_player_names(row), games=games)

    def _build_results(self) -> Results:
        seated, points = np.asarray(self._seated).reshape(-1, 2), np.asarray(self._points)
        ranks = np.column_stack([points < 0.5, points > 0.5]).astype(np.int8)
        deals = self._game_pairs.deals() if self._game_pairs else self._deals.labels(len(points))
        counts = np.asarray(self._counts) if self._counts else np.ones(len(points))
        results = Results(len(self._players), seated, ranks, deals, counts)
        uses_win_loss_words = self._outcomes.uses_win_loss_words()
        if self._game_ids:
            results = self._game_ids.without_repeats(results, uses_win_loss_words, self._left_out)
        if uses_win_loss_words and len(results.deals) == len(points) >= 10 and "game" not in self._choices.columns:
            refuse_mirrored_rows(self._file, results)
        return results


def _raise_if_draws_lack_win_count(file: RowFile, choices: Choices) -> None:
    """Raise an error if the file has a column for the number of draws, but no clear column for the number of wins."""
    if "draws" not in file.columns:
        return
    draws = file.name("draws")
    if "count" not in file.columns:
        raise file.error(
            f'"{draws}" is read as a number of drawn games, but there is no number of wins. Add a column "count". If'
            f""" "{draws}" says whether a row's game was drawn, give {columns_flag(f"draws=,draw={draws}")}."""
            f" To ignore it, give {columns_flag('draws=')}."
        )
    if normalise_name(name := file.name("count")) == "games" and not (
        choices.has_column_for("count") or "repeats" in file.columns
    ):
        raise file.error(
            f'"{name}" may or may not include the "{draws}".'
            f" If it counts only wins, give {columns_flag(f'count={name}')}."
            ' Otherwise put the number of wins in a column "wins", and remove this one.'
        )
