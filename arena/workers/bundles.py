"""Bundles: tar archives that carry a bot's directory or a game's file to a cluster. Each is named by its hash."""

import io
import os
import tarfile
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from arena.disk import atomic_path
from arena.games.registry import is_game_file
from arena.listing import FILES
from arena.referee.heat import Heat

_ARCHIVE_ROOT_NAME = "content"


def paths_to_bundle(heat: Heat) -> list[str]:
    """Return the paths that a heat needs on a worker: any game file, and each bot's cached directories.

    A cached directory includes the list of its files, by which the worker checks that it is intact.
    """
    game = [heat.rules.game] if is_game_file(heat.rules.game) else []
    return [*game, *(os.path.dirname(path) for bot in heat.seats for path in (bot.folder, bot.packages) if path)]


def relocate_heat(heat: Heat, move: Callable[[str], str]) -> Heat:
    """Return a copy of the heat in which `move` has replaced the path of each bot and of the game's file."""

    def move_files_directory(files: str) -> str:
        return files and os.path.join(move(os.path.dirname(files)), FILES)

    seats = [
        replace(bot, folder=move_files_directory(bot.folder), packages=move_files_directory(bot.packages))
        for bot in heat.seats
    ]
    game = heat.rules.game
    return replace(heat, seats=seats, rules=heat.rules._replace(game=move(game) if is_game_file(game) else game))


def pack(path: str) -> tuple[str, bytes]:
    """Archive a file or a directory, and return the bundle's name and bytes. The name of a file's bundle keeps its
    suffix.
    """

    def strip_metadata(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        # Python uses cached bytecode only if the source file keeps its modification time.
        is_compiled = Path(path, os.path.relpath(entry.name, _ARCHIVE_ROOT_NAME)).with_name("__pycache__").is_dir()
        entry.mtime = int(entry.mtime) if is_compiled and entry.name.endswith(".py") else 0
        entry.uid = entry.gid = 0
        entry.uname = entry.gname = ""
        return entry

    bundle = io.BytesIO()
    with tarfile.open(fileobj=bundle, mode="w") as archive:
        archive.add(path, _ARCHIVE_ROOT_NAME, filter=strip_metadata)
    data = bundle.getvalue()
    return sha256(data).hexdigest() + Path(path).suffix * os.path.isfile(path), data


def unpack(data: bytes, path: Path) -> None:
    """Extract a bundle to `path` atomically.

    Bundles come from the organiser's own Arena, which has already checked the files.
    """
    with atomic_path(path) as draft, tarfile.open(fileobj=io.BytesIO(data)) as archive:
        archive.extraction_filter = getattr(tarfile, "tar_filter", None)  # Python 3.11 has it from 3.11.4.
        archive.extractall(draft.parent)
        draft.with_name(_ARCHIVE_ROOT_NAME).rename(draft)
