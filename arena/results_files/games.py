"""Turn the rows of a results file into games, numbering the players and noting the games that cannot be rated."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from math import ceil
from operator import itemgetter

import numpy as np

from arena.errors import BadInputError
from arena.hints import setting
from arena.ratings.inverse import MOST_DENSE
from arena.ratings.results import Results
from arena.results_files.layouts import SEATS, WINS
from arena.results_files.outcomes import DRAWS, Outcomes, cached_key, is_no_result
from arena.results_files.row_file import Cells, RowFile, quotable
from arena.text import counted, name_key

_MOST_PLAYERS = MOST_DENSE  # All players are shown, and every pair is compared.
_MOST_SEATS = 100_000_000  # Every game is padded to the size of the largest.
_LONGEST_NAME = 1000
_GAMES_NAMED = 5
_NO_RESULT, _NOT_RATED = "without a result", "marked as not rated"
_NOBODY = ("?", "bye", "tbd")
_ESCAPED_FORMULA = re.compile(r"'+[=+\-@\t\r\n]")  # A carriage return has become a newline by the time it is seen.


class Players:
    """Numbers players as they appear. Spellings that differ only in letter case or Unicode form are one player."""

    def __init__(self, file: RowFile) -> None:
        self._file = file
        self._named: list[tuple[str, str]] = []
        self._by_cell: dict[object, int] = {}
        self._by_key: dict[tuple[str, str], int] = {}

    def __len__(self) -> int:
        return len(self._named)

    def number(self, row: Cells, role: str, version: str = "") -> int:
        text = row[self._file.columns[role]]
        if (known := self._by_cell.get(cell := (text, version) if version else text)) is None:
            if len(name := self._file.text(row, role)) + len(version) > _LONGEST_NAME:
                raise self._file.bad_cell(row, role, f"has over {_LONGEST_NAME:,} characters, the limit. Shorten it.")
            known = self._by_cell[cell] = self._find_or_add(name[1:] if _ESCAPED_FORMULA.match(name) else name, version)
        return known

    def _find_or_add(self, name: str, version: str) -> int:
        if (key := (name_key(name), version)) not in self._by_key:
            if len(self._named) == _MOST_PLAYERS:
                raise self._file.error(
                    f"there are over {_MOST_PLAYERS:,} players, the limit. Rate a part of the field."
                )
            self._by_key[key] = len(self._named)
            self._named.append((name, version))
        return self._by_key[key]

    def names(self) -> list[str]:
        """Return the players' names. A player with several versions is called NAME@VERSION."""
        versions = Counter(key for key, _ in self._by_key)
        return [f"{name}@{version}" if versions[name_key(name)] > 1 else name for name, version in self._named]


class LeftOut:
    """The games that are not rated, grouped by reason."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._rows: Counter[str] = Counter()
        self._named: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, reason: str, line: int, *players: str, games: int = 1) -> None:
        """Record a row that is not rated. `reason` continues a phrase such as "3 games"."""
        self._counts[reason] += games
        self._rows[reason] += 1
        if len(named := self._named[reason]) < _GAMES_NAMED:
            names = " against ".join(quotable(name.strip()) or "?" for name in players)
            named.append(f"line {line}" + (f" ({names})" if players else ""))

    def sentences(self) -> Iterator[str]:
        for reason, count in self._counts.items():
            named = self._named[reason]
            more = f" and {self._rows[reason] - len(named):,} more" if self._rows[reason] > len(named) else ""
            yield f"Left out {counted(count, 'game')} {reason}: {', '.join(named)}{more}."


def read_seats(file: RowFile, players: Players, left_out: LeftOut) -> Results:
    """Read a layout in which a row is one player in one game. With JSON lists, a row's last cell is its game."""
    (player, rank), columns = file.shape[-2:], file.columns
    game_column, deal_column, version_column = columns.get("game", -1), columns.get("deal"), columns.get("versions")
    game_numbers: dict[str, int] = {}
    deal_numbers: dict[str, int] = {}
    deals, sizes, lines = array("q"), array("i"), array("i")  # For each game.
    games, seats, seated, ranks = array("i"), array("i"), array("i"), array("d")  # For each row.
    unrated: set[str] = set()
    unfinished: set[int] = set()

    def find_game(row: Cells) -> int:
        game = game_numbers.setdefault(file.label(row, "game") if file.shape == SEATS else row[-1], len(sizes))
        deal = -1 - game  # A game without a deal shares its luck with no other.
        # Deals that a spreadsheet has rounded to one label only make a larger cluster, which is still valid.
        if deal_column is not None and (label := row[deal_column].strip()):
            deal = deal_numbers.setdefault(label, len(deal_numbers))
        if game == len(sizes):
            deals.append(deal)
            sizes.append(0)
            lines.append(file.line)
        elif deals[game] != deal:
            raise file.error(
                f"this game has another deal on line {lines[game]}. Give each game its own label, and one deal."
            )
        return game

    labels_of = itemgetter(game_column, game_column if deal_column is None else deal_column)
    last, game = None, 0
    for row in file.rows():
        if "rated" in columns and not file.truth(row, "rated"):
            if row[game_column] not in unrated:
                unrated.add(row[game_column])
                left_out.add(_NOT_RATED, file.line)
            continue
        if (labels := labels_of(row)) != last:  # The rows of a game mostly follow each other.
            last, game = labels, find_game(row)
        games.append(game)
        seats.append(sizes[game])
        sizes[game] += 1
        seated.append(players.number(row, player, "" if version_column is None else row[version_column]))
        ranks.append(0 if (has_none := is_no_result(row[columns[rank]])) else file.number(row, rank))
        if has_none and game not in unfinished:
            unfinished.add(game)
            left_out.add(_NO_RESULT, file.line)
    game_numbers.clear()  # Most of the memory in use.
    if 1 in sizes:
        raise file.error("this game has only one row. Add its other players, or remove it.", lines[sizes.index(1)])
    shape = len(sizes), max(sizes, default=2)
    if shape[1] > _MOST_PLAYERS or shape[0] * shape[1] > _MOST_SEATS:
        limit = f"over {_MOST_PLAYERS:,}" if shape[1] > _MOST_PLAYERS else "too many in so long a file"
        message = f"this game has {shape[1]:,} rows, {limit}. Give each game its own label."
        raise file.error(message, lines[sizes.index(shape[1])])

    cells = np.asarray(games), np.asarray(seats)
    table, places = np.full(shape, -1, dtype=np.int16), np.zeros(shape, dtype=np.int32)
    table[cells] = seated
    places[cells] = np.searchsorted(np.unique(ranks), ranks) + 1  # Only their order counts, so 2.5 is a rank too.
    kept = np.isin(np.arange(len(sizes)), list(unfinished), invert=True) if unfinished else slice(None)
    return Results(len(players), table[kept], places[kept], np.asarray(deals)[kept])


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
            leave_out(_NOT_RATED, row)
        elif (outcome := outcome_of(row)) is None:
            leave_out(_NO_RESULT, row)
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
