"""Storage for the replay files that referees write. The league keeps the latest files, up to a fixed total size."""

import zlib
from collections.abc import Iterable

from arena.league.database import LeagueDatabase, id_list
from arena.records import ReplayFile

MAX_REPLAY_FILE_TOTAL_BYTES = 256 * 2**20  # The limit on the files' total compressed size.
_MIN_COUNTED_BYTES_PER_FILE = 1024  # Each file counts as at least this large, which limits their number.


def add_replay_file(league: LeagueDatabase, game: int, file: ReplayFile) -> None:
    """Store a game's replay file, and delete the oldest replay files if the total size is over the limit."""
    (start,) = league.one("SELECT ifnull(max(ends_at), 0) FROM replay_files")
    end = start + max(len(file.compressed), _MIN_COUNTED_BYTES_PER_FILE)
    league.rows("INSERT INTO replay_files VALUES (?, ?, ?, ?, ?)", end, game, file.suffix, file.size, file.compressed)
    league.rows("DELETE FROM replay_files WHERE ends_at <= ?", end - MAX_REPLAY_FILE_TOTAL_BYTES)


def replay_files_of(league: LeagueDatabase, games: Iterable[int]) -> dict[int, tuple[str, int]]:
    """Map the id of each of these games that still has a replay file to the file's suffix and size."""
    rows = league.rows(f"SELECT game, suffix, size FROM replay_files WHERE game IN ({id_list(games)})")
    return {game: (suffix, size) for game, suffix, size in rows}


def read_replay_file(league: LeagueDatabase, game: int) -> bytes | None:
    """Return the decompressed replay file of a game, or None if the league has none."""
    row = league.one("SELECT data FROM replay_files WHERE game = ?", game)
    return zlib.decompress(row[0]) if row else None
