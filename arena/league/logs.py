"""What is private to a bot: its processes' output and the messages of its faults, over all its versions."""

from typing import NamedTuple

from arena.league.database import LeagueDatabase

_ITS_OWN = "version IN (SELECT id FROM versions WHERE bot = ?)"
_ITS_ENTRIES = f"SELECT tournament, version FROM entries WHERE {_ITS_OWN}"


class ProcessLog(NamedTuple):
    tournament: int
    version: int
    text: str


def latest_logs(league: LeagueDatabase, bot: int, most: int) -> list[ProcessLog]:
    """Of its latest processes that wrote anything, the newest first."""
    query = f"SELECT tournament, version, text FROM logs WHERE {_ITS_OWN} ORDER BY id DESC LIMIT ?"
    return [ProcessLog(*row) for row in league.rows(query, bot, most)]


def latest_faults(league: LeagueDatabase, bot: int, most: int) -> list[tuple[int, str, int, str]]:
    """(game, kind, turn, message), the newest first."""
    where = f"(tournament, version) IN ({_ITS_ENTRIES} AND faults)"
    query = f"SELECT game, kind, turn, message FROM faults WHERE {where} ORDER BY game DESC LIMIT ?"
    return league.rows(query, bot, most).fetchall()


def last_logged_in(league: LeagueDatabase, bot: int) -> tuple[int, int] | None:
    """The latest (tournament, version) in which it printed anything."""
    row: tuple[int, int] | None = league.one(f"{_ITS_ENTRIES} AND logged ORDER BY tournament DESC", bot)
    return row
