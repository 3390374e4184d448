"""The stored progress of `arena tune`, so that a search can be continued."""

from msgspec import Struct, msgpack

from arena.league.database import LeagueDatabase


class StoredSearch(Struct):
    """The saved progress of one search of `arena tune`. The field names are part of the league's format."""

    seed: str
    outcomes: list[tuple[int, float, float]] = []  # The outcome of each trial, in order.


def read_search(league: LeagueDatabase, key: str) -> StoredSearch | None:
    row = league.one("SELECT search FROM tunings WHERE key = ?", key)
    return msgpack.decode(row[0], type=StoredSearch) if row else None


def write_search(league: LeagueDatabase, key: str, search: StoredSearch) -> None:
    with league.writing():
        league.rows("INSERT OR REPLACE INTO tunings VALUES (?, ?)", key, msgpack.encode(search))
