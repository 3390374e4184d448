"""Checking that a cluster's worker has the same software as this machine, so that games play the same on both."""

import platform
import sys
from hashlib import sha256
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from arena.errors import BadInputError
from arena.games.registry import ENTRY_POINTS, find_game
from arena.sandbox.confinement import protections
from arena.version import __version__

# Descriptions of the software, and names of the sandbox's protections. Any version of Arena can read these types.
Identity = tuple[list[str], list[str]]
_COMPILED_FILE_SUFFIXES = (".pyc", ".so")  # These files differ between two builds of the same source.


def identity(game: str) -> Identity:
    """Describe this machine's versions of Arena, the kit, Python and the game, and list its sandbox's protections.

    `game` is a game's name, or empty. Python's version matters because bots are sent already built, with their
    packages.
    """
    software = [
        f"Arena {__version__} (code {_hash_package_source('arena', '*.py')})",
        f"a kit for Python with code {_hash_package_source('arena_protocol', '*.py')}",
        f"Python {sys.version_info.major}.{sys.version_info.minor} on {sys.platform} {platform.machine()}",
        _describe_game_provider(game) if game else "",
    ]
    return software, [protection.name for protection in protections() if not protection.lacking]


def _describe_game_provider(game: str) -> str:
    """Describe the package and version that provide a game. Return an empty string for a built-in game."""
    try:
        module = (found := find_game(game)).__module__
    except BadInputError:
        return f'no game "{game}" that loads'
    if module.startswith("arena.games.outside") and (package := getattr(found, "package", None)):
        return f"{package} {metadata.version(package)}"
    if module.startswith("arena.games.openspiel"):
        import pyspiel

        versions = {metadata.version(name) for name in metadata.packages_distributions().get("open_spiel", ())}
        return f"OpenSpiel {', '.join(sorted({pyspiel.__version__, *versions}))}"
    if entry := next(iter(metadata.entry_points(group=ENTRY_POINTS, name=game)), None):
        version = f" {entry.dist.version}" if entry.dist else ""
        return f"{game}{version} (code {_hash_package_source(module.partition('.')[0], '*')})"
    return ""


def _hash_package_source(package: str, pattern: str) -> str:
    spec = find_spec(package)
    assert spec
    paths = [] if spec.submodule_search_locations else [Path(f"{spec.origin}")]
    for directory in map(Path, spec.submodule_search_locations or ()):
        paths += sorted(path for path in directory.rglob(pattern) if not path.is_relative_to(directory / "_shipped"))
    code = sha256()
    for path in paths:
        if path.is_file() and path.suffix not in _COMPILED_FILE_SUFFIXES:
            code.update(path.read_bytes())
    return code.hexdigest()[:8]


def objection_to(theirs: Any, ours: Identity, sandbox: bool) -> str | None:
    """Return the reason to refuse a worker, or None if its software and sandbox match this machine's.

    `theirs` is the worker's identity, or the error that asking for it raised.
    """
    if isinstance(theirs, OSError):
        return f"it cannot be reached ({theirs}). Check that the scheduler can connect to its port, and restart it."
    if isinstance(theirs, BaseException):
        return f"it cannot run this Arena ({theirs!r}). Install Arena {__version__} there."
    for found, wanted in zip(theirs[0], ours[0], strict=False):
        if found != wanted:
            return f"it has {found}, and this machine has {wanted}. Install the same there."
    if sandbox and (missing := [name for name in ours[1] if name not in theirs[1]]):
        return f"its sandbox lacks these protections: {', '.join(missing)}. Run `arena doctor` there."
    return None
