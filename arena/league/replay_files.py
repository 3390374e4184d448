"""The replay files that referees write. The league keeps the latest ones, up to a fixed total size."""

import zlib
from collections.abc import Iterable

from arena.league.database import LeagueDatabase, id_list
from arena.records import ReplayFile

KEPT_BYTES = 256 * 2**20  # Compressed.
_LEAST_BYTES = 1024  # Each file counts as at least this much, which also limits their number.


def add_replay_file(league: LeagueDatabase, game: int, file: ReplayFile) -> None:
    """Store a game's file, and delete the oldest ones to make room."""
    (start,) = league.one("SELECT ifnull(max(ends_at), 0) FROM replay_files")
    end = start + max(len(file.compressed), _LEAST_BYTES)
    league.rows("INSERT INTO replay_files VALUES (?, ?, ?, ?, ?)", end, game, file.suffix, file.size, file.compressed)
    league.rows("DELETE FROM replay_files WHERE ends_at <= ?", end - KEPT_BYTES)


def replay_files_of(league: LeagueDatabase, games: Iterable[int]) -> dict[int, tuple[str, int]]:
    """Return the suffix and the size of each file that is kept, by its game."""
    rows = league.rows(f"SELECT game, suffix, size FROM replay_files WHERE game IN ({id_list(games)})")
    return {game: (suffix, size) for game, suffix, size in rows}


def read_replay_file(league: LeagueDatabase, game: int) -> bytes | None:
    row = league.one("SELECT data FROM replay_files WHERE game = ?", game)
    return zlib.decompress(row[0]) if row else None
