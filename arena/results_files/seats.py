"""Reading results that have a row for each player in a game."""

from array import array
from operator import itemgetter

import numpy as np

from arena.ratings.results import Results
from arena.results_files.layouts import SEATS
from arena.results_files.left_out import NO_RESULT, NOT_RATED, LeftOut
from arena.results_files.outcomes import is_no_result
from arena.results_files.players import MOST_PLAYERS, Players
from arena.results_files.row_file import Cells, RowFile

_MOST_SEATS = 100_000_000  # Every game is padded to the size of the largest.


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
                left_out.add(NOT_RATED, file.line)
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
            left_out.add(NO_RESULT, file.line)
    game_numbers.clear()  # Most of the memory in use.
    if 1 in sizes:
        raise file.error("this game has only one row. Add its other players, or remove it.", lines[sizes.index(1)])
    shape = len(sizes), max(sizes, default=2)
    if shape[1] > MOST_PLAYERS or shape[0] * shape[1] > _MOST_SEATS:
        limit = f"over {MOST_PLAYERS:,}" if shape[1] > MOST_PLAYERS else "too many in so long a file"
        message = f"this game has {shape[1]:,} rows, {limit}. Give each game its own label."
        raise file.error(message, lines[sizes.index(shape[1])])

    cells = np.asarray(games), np.asarray(seats)
    table, places = np.full(shape, -1, dtype=np.int16), np.zeros(shape, dtype=np.int32)
    table[cells] = seated
    places[cells] = np.searchsorted(np.unique(ranks), ranks) + 1  # Only their order counts, so 2.5 is a rank too.
    kept = np.isin(np.arange(len(sizes)), list(unfinished), invert=True) if unfinished else slice(None)
    return Results(len(players), table[kept], places[kept], np.asarray(deals)[kept])
