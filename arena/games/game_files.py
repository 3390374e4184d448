"""Read a game's file into the form in which a league stores it."""

from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from arena.games.registry import is_game_file, is_referee_file
from arena.text import read_text


class GameFile(NamedTuple):
    """The contents of a game's file: Python source in UTF-8, or the zip package of a referee."""

    data: bytes
    is_package: bool

    @property
    def digest(self) -> str:
        """The SHA-256 hash under which a league stores the file, with ".zip" appended for a referee's package."""
        return sha256(self.data).hexdigest() + ".zip" * self.is_package


def read_game_file(game: str) -> GameFile | None:
    """Read the game's Python file, or pack its referee's files. Return None if `game` is a name and not a path."""
    if is_referee_file(game):
        from arena.games.outside.package import package_of

        return GameFile(package_of(game), True)
    return GameFile(read_text(Path(game)).encode(), False) if is_game_file(game) else None
