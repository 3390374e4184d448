"""The writer of a tournament's games."""

import sqlite3

from arena.games.luck import deal_from
from arena.league.database import LeagueDatabase
from arena.league.results import ResultStore
from arena.league.tournaments import find_tournament
from arena.records import Assignment, FinishedGame, GameRecord, Round, Table


def test_storing_more_games_compiles_no_new_statement(arena):
    """Check that statements are reused. SQLite caches compiled statements, so new ones would use ever more memory."""
    arena.run("random", "greedy", players=2, deals=1)
    record = GameRecord(0, b"", [1, 0], [1, 2], [1, 1], [0.0, 0.0], None, [], [])
    table, compiled, counts = Table(0, (0, 1), 0, 6, 1), [], []
    with LeagueDatabase(arena.league) as league:
        store = ResultStore(league, find_tournament(league, 1), 1)
        store.add_round(Round(1, [0, 1], None, 6, None, [table]))
        store.open_latest_round()
        # SQLite calls the authoriser only when it compiles a statement.
        league._db.set_authorizer(lambda action, *_: compiled.append(action) or 0)
        for number in table.deals:
            heats = [Assignment(0, turn, seating, [number]) for turn, seating in enumerate(table.seatings)]
            store.store([FinishedGame(heat, deal_from("more", number), record) for heat in heats], [], 0)
            counts.append(sum(action != sqlite3.SQLITE_TRANSACTION for action in compiled))  # COMMIT is never cached.
        assert counts[-1] == counts[0] > 0
        assert league.one("SELECT count(*) FROM deals WHERE stage = 1 AND rated") == (6,)
