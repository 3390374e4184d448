"""Results from a CSV file: `winner,loser[,count]`, or `game,player,rank[,deal]` with a row for each seat."""

import re
from array import array
from collections.abc import Iterable
from operator import itemgetter
from pathlib import Path

import numpy as np

from arena.errors import BadInputError
from arena.ratings.results import Results
from arena.standings.csv_file import Cells, CsvFile
from arena.text import name_key

_PAIRS = ("winner", "loser")
_SEATS = ("game", "player", "rank")
_OPTIONAL = {_SEATS: ("deal", "rated"), _PAIRS: ("count", "rated")}

_GUARDED = re.compile(r"'+[=+\-@\t\r\n]")  # A carriage return has become a newline by the time it is seen.
_MOST_PLAYERS = 5000  # The fit holds about twenty tables of players by players: 4 GB at this size.
_MOST_SEATS = 100_000_000  # Every game is padded to the size of the largest.


def read_results(path: Path) -> tuple[list[str], Results]:
    """The players' names, in order of appearance, and their results. Rows with a false `rated` are skipped."""
    file = CsvFile(path, _OPTIONAL)
    players = _Players(file)
    rows: Iterable[Cells] = file.rows()
    if "rated" in file.columns:
        rows = (row for row in rows if file.truth(row, "rated"))
    results = (_read_seats if file.shape == _SEATS else _read_pairs)(file, rows, players)
    return players.names, results


class _Players:
    """Numbers the players as they appear. Spellings that differ only in letter case or Unicode form are one."""

    def __init__(self, file: CsvFile) -> None:
        self.names: list[str] = []
        self._file = file
        self._by_cell: dict[str, int] = {}
        self._by_key: dict[str, int] = {}

    def number(self, row: Cells, column: str) -> int:
        cell = row[self._file.columns[column]]
        if cell not in self._by_cell:
            name = self._file.text(row, column)
            self._by_cell[cell] = self._find(name[1:] if _GUARDED.match(name) else name)
        return self._by_cell[cell]

    def _find(self, name: str) -> int:
        key = name_key(name)
        if key not in self._by_key:
            if len(self.names) == _MOST_PLAYERS:
                raise self._file.error(f"there are over {_MOST_PLAYERS:,} players. Rate a part of the field.")
            self._by_key[key] = len(self.names)
            self.names.append(name)
        return self._by_key[key]


def _read_pairs(file: CsvFile, rows: Iterable[Cells], players: _Players) -> Results:
    seated, counts = array("i"), array("d")
    for row in rows:
        winner, loser = players.number(row, "winner"), players.number(row, "loser")
        count = file.number(row, "count") if "count" in file.columns else 1
        if winner == loser and count:
            raise file.error(
                "the winner is also the loser (letter case is ignored). Correct a name, or remove the row."
            )
        seated.extend((winner, loser))
        counts.append(count)
    if not any(counts):
        raise _no_games(file)
    pairs = np.asarray(seated).reshape(-1, 2)
    ranks = np.tile(np.array([1, 2], dtype=np.int8), (len(pairs), 1))
    return Results(len(players.names), pairs, ranks, np.arange(len(pairs)), np.asarray(counts))


def _read_seats(file: CsvFile, rows: Iterable[Cells], players: _Players) -> Results:
    game_numbers: dict[str, int] = {}
    deal_numbers: dict[str, int] = {}
    deals, sizes, lines = array("q"), array("i"), array("i")  # For each game.
    games, seats, seated, ranks = array("i"), array("i"), array("i"), array("d")  # For each row.
    deal_column = file.columns.get("deal")

    def find_game(row: Cells) -> int:
        game = game_numbers.setdefault(file.label(row, "game"), len(sizes))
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

    labels_of = itemgetter(*(file.columns[name] for name in ("game", "deal") if name in file.columns))
    last, game = None, 0
    for row in rows:
        if (labels := labels_of(row)) != last:  # The rows of a game mostly follow each other.
            last, game = labels, find_game(row)
        games.append(game)
        seats.append(sizes[game])
        sizes[game] += 1
        seated.append(players.number(row, "player"))
        ranks.append(file.number(row, "rank"))
    game_numbers.clear()  # Most of the memory in use.
    if not sizes:
        raise _no_games(file)
    if 1 in sizes:
        raise file.error("this game has only one row. Add its other players, or remove it.", lines[sizes.index(1)])
    shape = len(sizes), max(sizes)
    if shape[0] * shape[1] > _MOST_SEATS:
        message = f"this game has {shape[1]:,} rows, too many in so long a file. Give each game its own label."
        raise file.error(message, lines[sizes.index(shape[1])])

    cells = np.asarray(games), np.asarray(seats)
    table, places = np.full(shape, -1, dtype=np.int16), np.zeros(shape, dtype=np.int32)
    table[cells] = seated
    places[cells] = np.searchsorted(np.unique(ranks), ranks) + 1  # Only their order counts, so 2.5 is a rank too.
    return Results(len(players.names), table, places, np.asarray(deals))


def _no_games(file: CsvFile) -> BadInputError:
    return BadInputError(f"{file.path}: there are no games to rate. Add rows of rated games below the header.")
