"""A game's file as a league stores it."""

from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from arena.games.registry import is_game_file, is_referee_file
from arena.text import read_text


class GameFile(NamedTuple):
    """Python source as UTF-8, or the package of a referee."""

    data: bytes
    is_package: bool

    @property
    def digest(self) -> str:
        """The name under which a league knows the file."""
        return sha256(self.data).hexdigest() + ".zip" * self.is_package


def read_game_file(game: str) -> GameFile | None:
    """Return None for a game that is given by its name."""
    if is_referee_file(game):
        from arena.games.outside.package import package_of

        return GameFile(package_of(game), True)
    return GameFile(read_text(Path(game)).encode(), False) if is_game_file(game) else None
