"""What must agree between the arena and a worker of its cluster, for a game to be the same game on both."""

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

Identity = tuple[list[str], list[str]]  # The software and the protections, in types that any version of Arena reads.
_NOT_SOURCE = (".pyc", ".so")  # They differ between two builds of the same source.


def identity(game: str) -> Identity:
    """`game` is a name, or empty. The Python counts because bots travel built, with their packages installed."""
    software = [
        f"Arena {__version__} (code {_code_of('arena', '*.py')})",
        f"a kit for Python with code {_code_of('arena_protocol', '*.py')}",
        f"Python {sys.version_info.major}.{sys.version_info.minor} on {sys.platform} {platform.machine()}",
        _source_of_game(game) if game else "",
    ]
    return software, [one.name for one in protections() if not one.lacking]


def _source_of_game(game: str) -> str:
    """Empty for a built-in one."""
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
        return f"{game}{version} (code {_code_of(module.partition('.')[0], '*')})"
    return ""


def _code_of(package: str, pattern: str) -> str:
    spec = find_spec(package)
    assert spec
    paths = [] if spec.submodule_search_locations else [Path(f"{spec.origin}")]
    for folder in map(Path, spec.submodule_search_locations or ()):
        paths += sorted(path for path in folder.rglob(pattern) if not path.is_relative_to(folder / "_shipped"))
    code = sha256()
    for path in paths:
        if path.is_file() and path.suffix not in _NOT_SOURCE:
            code.update(path.read_bytes())
    return code.hexdigest()[:8]


def objection_to(theirs: Any, ours: Identity, sandbox: bool) -> str | None:
    """`theirs` is a worker's identity, or the error that asking for it raised."""
    if isinstance(theirs, OSError):
        return f"asking it failed ({theirs}). Check that the scheduler can connect to its port, and start it again."
    if isinstance(theirs, BaseException):
        return f"it cannot run this Arena ({theirs!r}). Install Arena {__version__} there."
    for its, wanted in zip(theirs[0], ours[0], strict=False):
        if its != wanted:
            return f"it has {its}, and this machine has {wanted}. Install the same there."
    if sandbox and (missing := [one for one in ours[1] if one not in theirs[1]]):
        return f"its sandbox is weaker, without: {', '.join(missing)}. Run `arena doctor` there."
    return None
