"""What is private to a bot: its processes' output and the messages of its faults, over all its versions."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from arena.league.bots import Version
from arena.league.database import LeagueDatabase

_ITS_ENTRIES = "SELECT tournament, version FROM entries WHERE version IN (SELECT id FROM versions WHERE bot = ?)"


class ProcessLog(NamedTuple):
    tournament: int
    version: int
    text: str


def latest_logs(league: LeagueDatabase, versions: Sequence[Version], most: int) -> list[ProcessLog]:
    """Of their latest processes that wrote anything, the newest first."""
    where = "version IN (SELECT value FROM json_each(?))"
    query = f"SELECT tournament, version, text FROM logs WHERE {where} ORDER BY id DESC LIMIT ?"
    return [ProcessLog(*row) for row in league.rows(query, json.dumps([one.id for one in versions]), most)]


def latest_faults(league: LeagueDatabase, bot: int, most: int) -> list[tuple[int, str, int, str]]:
    """(game, kind, turn, message), the newest first."""
    where = f"(tournament, version) IN ({_ITS_ENTRIES} AND faults)"
    query = f"SELECT game, kind, turn, message FROM faults WHERE {where} ORDER BY game DESC LIMIT ?"
    return league.rows(query, bot, most).fetchall()


def last_logged_in(league: LeagueDatabase, bot: int) -> tuple[int, int] | None:
    """The latest (tournament, version) in which it printed anything."""
    row: tuple[int, int] | None = league.one(f"{_ITS_ENTRIES} AND logged ORDER BY tournament DESC", bot)
    return row
