"""Bots and games as they travel to a cluster: each folder or file is one bundle, named by its content."""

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

_ROOT = "content"


def paths_of(heat: Heat) -> list[str]:
    """A bot travels in its listed folders, with their lists."""
    game = [heat.rules.game] if is_game_file(heat.rules.game) else []
    return [*game, *(os.path.dirname(path) for bot in heat.seats for path in (bot.folder, bot.packages) if path)]


def relocated(heat: Heat, move: Callable[[str], str]) -> Heat:
    """The heat with each of its paths put through `move`."""

    def moved(files: str) -> str:
        return files and os.path.join(move(os.path.dirname(files)), FILES)

    seats = [replace(bot, folder=moved(bot.folder), packages=moved(bot.packages)) for bot in heat.seats]
    game = heat.rules.game
    return replace(heat, seats=seats, rules=heat.rules._replace(game=move(game) if is_game_file(game) else game))


def pack(path: str) -> tuple[str, bytes]:
    """A name and the bytes. A game's file keeps its suffix in the name."""

    def plain(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        # Bytecode counts only while its source has the time that it was compiled from.
        is_compiled = Path(path, os.path.relpath(entry.name, _ROOT)).with_name("__pycache__").is_dir()
        entry.mtime = int(entry.mtime) if is_compiled and entry.name.endswith(".py") else 0
        entry.uid = entry.gid = 0
        entry.uname = entry.gname = ""
        return entry

    bundle = io.BytesIO()
    with tarfile.open(fileobj=bundle, mode="w") as archive:
        archive.add(path, _ROOT, filter=plain)
    data = bundle.getvalue()
    return sha256(data).hexdigest() + Path(path).suffix * os.path.isfile(path), data


def unpack(data: bytes, path: Path) -> None:
    """`path` appears whole or not at all. Bundles come from the organiser's arena, which checked the files."""
    with atomic_path(path) as draft, tarfile.open(fileobj=io.BytesIO(data)) as archive:
        archive.extraction_filter = getattr(tarfile, "tar_filter", None)  # Python 3.11 has it from 3.11.4.
        archive.extractall(draft.parent)
        draft.with_name(_ROOT).rename(draft)
