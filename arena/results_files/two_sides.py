"""Reading results in which a row is a game of two sides, or a number of such games."""

from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from math import ceil

import numpy as np

from arena.errors import BadInputError
from arena.ratings.results import Results
from arena.results_files.choices import Choices, option
from arena.results_files.column_names import plain
from arena.results_files.deals import Deals
from arena.results_files.game_pairs import GamePairs
from arena.results_files.layouts import WINS
from arena.results_files.left_out import NO_RESULT, NOT_RATED, LeftOut
from arena.results_files.outcomes import Outcomes
from arena.results_files.pgn_file import PgnFile
from arena.results_files.players import Players
from arena.results_files.repeated_games import GameIds, refuse_doubled_draws, refuse_mirrored_rows
from arena.results_files.row_file import Cells, RowFile
from arena.results_files.totals import Totals, read_count, read_draws, refuse_unclear_games, totals_reader
from arena.results_files.words import NOBODY, cached_key


class TwoSides:
    """The reader for the layouts `winner,loser` and `a,b`."""

    def __init__(self, file: RowFile, choices: Choices, players: Players, left_out: LeftOut) -> None:
        self._file, self._choices, self._players, self._left_out = file, choices, players, left_out
        self._totals_of = totals_reader(file, choices)
        if not self._totals_of:
            _check_draws_column(file, choices)
        self._outcomes, self._deals = Outcomes(file, choices), Deals(file)
        self._seated, self._points, self._counts = array("i"), array("d"), array("d")
        self._ids = GameIds(file, choices) if "game" in file.columns and "count" not in file.columns else None
        self._pairs = GamePairs(file) if isinstance(file, PgnFile) and "deal" not in choices.columns else None

    def read(self, rows: Iterable[Cells]) -> Results:
        file, known, seated, points = self._file, self._players.by_cell, self._seated, self._points
        one, other = (file.columns[role] for role in file.shape[:2])
        outcome_of, has_rated = self._totals_of or self._outcomes.of, "rated" in file.columns
        has_counts, has_deals = bool(self._totals_of) or "count" in file.columns, "deal" in file.columns
        ids, pairs = self._ids, self._pairs
        for row in rows:
            if has_rated and not file.truth(row, "rated"):
                self._leave_out(NOT_RATED, row)
                continue
            if (outcome := outcome_of(row)) is None:
                self._leave_out(NO_RESULT, row)
                continue
            first, second = known.get(row[one]), known.get(row[other])
            if first is None or second is None or first == second:
                if not (found := self._find_players(row)):
                    continue
                first, second = found
            if has_counts or isinstance(outcome, tuple):
                self._add_counted(row, first, second, outcome)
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
        return self._results()

    def check(self, results: Results) -> None:
        """Refuse a file that turned out to be ambiguous. Call this after `read`."""
        self._outcomes.check()
        if self._totals_of:
            if "game" not in self._choices.columns:
                refuse_mirrored_rows(self._file, results)
            return
        refuse_unclear_games(self._file, self._choices, results)
        if "draws" in self._file.columns:
            refuse_doubled_draws(self._file, self._choices, results)

    def notes(self) -> Iterator[str]:
        if self._totals_of:
            yield "Each row is read as the totals of its games."
        elif "count" in self._file.columns and (name := self._file.name("count")) != "count":
            yield f'Each row counts as the number of games in its column "{name}".'
        yield from self._outcomes.notes()
        yield from self._pairs.notes() if self._pairs else ()

    def _find_players(self, row: Cells) -> tuple[int, int] | None:
        """Number the two players, or leave the row out if they are not two known players."""
        file, (one, other) = self._file, map(cached_key, self._names(row))
        if not self._choices.names_are_any and (one in NOBODY or other in NOBODY):
            self._leave_out("with an unknown player or a bye", row)
        elif file.shape != WINS and one == other != "":
            self._leave_out("of a player against itself", row)
        else:
            first, second = (self._players.number(row, role) for role in file.shape[:2])
            if first == second and ("count" not in file.columns or file.number(row, "count") + read_draws(file, row)):
                raise file.error(
                    "the winner is also the loser (letter case is ignored). Correct a name, or remove the row."
                )
            return first, second
        return None

    def _add_counted(self, row: Cells, first: int, second: int, outcome: float | Totals) -> None:
        if isinstance(outcome, tuple):
            parts = [(points, games) for points, games in zip((1, 0.5, 0), outcome, strict=True) if games]
        else:
            if outcome == 0:  # With the winner first, the draws on the two rows of a pair can be told apart.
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

    def _names(self, row: Cells) -> list[str]:
        return [row[self._file.columns[role]] for role in self._file.shape[:2]]

    def _leave_out(self, reason: str, row: Cells) -> None:
        games = 1
        with suppress(BadInputError):  # The row is not rated, so its count may be missing too.
            games = ceil(self._file.number(row, "count")) if "count" in self._file.columns else 1
        self._left_out.add(reason, self._file.line, *self._names(row), games=games)

    def _results(self) -> Results:
        seated, points = np.asarray(self._seated).reshape(-1, 2), np.asarray(self._points)
        ranks = np.column_stack([points < 0.5, points > 0.5]).astype(np.int8)
        deals = self._pairs.deals() if self._pairs else self._deals.labels(len(points))
        counts = np.asarray(self._counts) if self._counts else np.ones(len(points))
        results = Results(len(self._players), seated, ranks, deals, counts)
        is_said_of_one_side = self._outcomes.is_said_of_one_side()
        if self._ids:
            results = self._ids.without_repeats(results, is_said_of_one_side, self._left_out)
        if is_said_of_one_side and len(results.deals) == len(points) >= 10 and "game" not in self._choices.columns:
            refuse_mirrored_rows(self._file, results)
        return results


def _check_draws_column(file: RowFile, choices: Choices) -> None:
    """Refuse a number of draws, unless it is clear how many other games the row stands for."""
    if "draws" not in file.columns:
        return
    draws = file.name("draws")
    if "count" not in file.columns:
        raise file.error(
            f'"{draws}" is a number of drawn games, so the wins need one too. Add a column "count". If it says whether'
            f" a row's game was drawn, give {option(f'draws=,draw={draws}')}, and to ignore it {option('draws=')}."
        )
    if plain(name := file.name("count")) == "games" and not (choices.names("count") or "repeats" in file.columns):
        raise file.error(
            f'"{name}" may or may not include the "{draws}". If it counts only wins, give {option(f"count={name}")}.'
            ' Otherwise put the number of wins in a column "wins", and remove this one.'
        )
