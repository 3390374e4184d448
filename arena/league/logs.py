"""Queries on the data that only a bot's owner may see: its processes' output, and its fault messages."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from arena.league.bots import Version
from arena.league.database import LeagueDatabase

_VERSION_IN_LIST_SQL = "version IN (SELECT value FROM json_each(?))"
_SELECT_ENTRIES_OF_VERSIONS_SQL = f"SELECT tournament, version FROM entries WHERE {_VERSION_IN_LIST_SQL}"


class ProcessLog(NamedTuple):
    """The output that one process of a bot wrote during a tournament."""

    tournament: int
    version: int
    text: str


class LoggedFault(NamedTuple):
    """A stored fault with its message, and the tournament, version and game in which it happened."""

    tournament: int
    version: int
    game: int
    kind: str
    turn: int
    message: str


def latest_logs(league: LeagueDatabase, versions: Sequence[Version], limit: int) -> list[ProcessLog]:
    """Return up to `limit` of the latest process logs of these versions, newest first."""
    query = f"SELECT tournament, version, text FROM logs WHERE {_VERSION_IN_LIST_SQL} ORDER BY id DESC LIMIT ?"
    return [ProcessLog(*row) for row in league.rows(query, _version_ids_as_json(versions), limit)]


def latest_faults(league: LeagueDatabase, versions: Sequence[Version], limit: int) -> list[LoggedFault]:
    """Return up to `limit` of the latest faults of these versions, newest first."""
    where = f"(tournament, version) IN ({_SELECT_ENTRIES_OF_VERSIONS_SQL} AND faults)"
    query = (
        f"SELECT tournament, version, game, kind, turn, message FROM faults WHERE {where} ORDER BY game DESC LIMIT ?"
    )
    return [LoggedFault(*row) for row in league.rows(query, _version_ids_as_json(versions), limit)]


def games_and_faults(league: LeagueDatabase, versions: Sequence[Version]) -> tuple[Counter[int], Counter[int]]:
    """Count each version's games and its faults, including those in unrated games. Both counters are keyed by id."""
    query = f"SELECT version, sum(games), sum(faults) FROM entries WHERE {_VERSION_IN_LIST_SQL} GROUP BY 1"
    rows = league.rows(query, _version_ids_as_json(versions)).fetchall()
    return Counter({row[0]: row[1] for row in rows}), Counter({row[0]: row[2] for row in rows})


def latest_entry_with_output(league: LeagueDatabase, versions: Sequence[Version]) -> tuple[int, int] | None:
    """Return the ids (tournament, version) for the latest tournament in which one of these versions printed output.

    Return None if none of them ever did.
    """
    row: tuple[int, int] | None = league.one(
        f"{_SELECT_ENTRIES_OF_VERSIONS_SQL} AND logged ORDER BY tournament DESC", _version_ids_as_json(versions)
    )
    return row


def _version_ids_as_json(versions: Sequence[Version]) -> str:
    return json.dumps([version.id for version in versions])
