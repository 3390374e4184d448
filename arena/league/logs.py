"""What is private to a bot: its processes' output and the messages of its faults."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from arena.league.bots import Version
from arena.league.database import LeagueDatabase

_THEIRS = "version IN (SELECT value FROM json_each(?))"
_THEIR_ENTRIES = f"SELECT tournament, version FROM entries WHERE {_THEIRS}"


class ProcessLog(NamedTuple):
    tournament: int
    version: int
    text: str


class LoggedFault(NamedTuple):
    tournament: int
    version: int
    game: int
    kind: str
    turn: int
    message: str


def latest_logs(league: LeagueDatabase, versions: Sequence[Version], most: int) -> list[ProcessLog]:
    """Of their latest processes that wrote anything, the newest first."""
    query = f"SELECT tournament, version, text FROM logs WHERE {_THEIRS} ORDER BY id DESC LIMIT ?"
    return [ProcessLog(*row) for row in league.rows(query, _ids(versions), most)]


def latest_faults(league: LeagueDatabase, versions: Sequence[Version], most: int) -> list[LoggedFault]:
    """The newest first."""
    where = f"(tournament, version) IN ({_THEIR_ENTRIES} AND faults)"
    query = (
        f"SELECT tournament, version, game, kind, turn, message FROM faults WHERE {where} ORDER BY game DESC LIMIT ?"
    )
    return [LoggedFault(*row) for row in league.rows(query, _ids(versions), most)]


def games_and_faults(league: LeagueDatabase, versions: Sequence[Version]) -> tuple[Counter[int], Counter[int]]:
    """Count each version's games, rated or not, and its faults."""
    query = f"SELECT version, sum(games), sum(faults) FROM entries WHERE {_THEIRS} GROUP BY 1"
    rows = league.rows(query, _ids(versions)).fetchall()
    return Counter({row[0]: row[1] for row in rows}), Counter({row[0]: row[2] for row in rows})


def last_logged_in(league: LeagueDatabase, versions: Sequence[Version]) -> tuple[int, int] | None:
    """The latest (tournament, version) in which one of them printed anything."""
    row: tuple[int, int] | None = league.one(f"{_THEIR_ENTRIES} AND logged ORDER BY tournament DESC", _ids(versions))
    return row


def _ids(versions: Sequence[Version]) -> str:
    return json.dumps([one.id for one in versions])
