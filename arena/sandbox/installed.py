"""What a bot may use of the Python packages that are installed beside Arena."""

from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

EVERYWHERE = frozenset({"arena", "arena_protocol", "msgpack", "numpy"})  # These are wherever Arena is.
KAGGLE = "kaggle_environments"  # Agents import its helpers.


@cache
def installed_games() -> list[str]:
    """Return the paths of the installed games' code: each whole package, or a lone module with its bytecode."""
    paths: list[str] = []
    for spec in filter(None, map(find_spec, _game_modules())):
        if spec.submodule_search_locations:
            paths += spec.submodule_search_locations
        elif spec.origin:
            paths += [spec.origin, *map(str, Path(spec.origin).parent.glob(f"__pycache__/{spec.name}.*"))]
    return paths


@cache
def importable_modules(packages: tuple[str, ...]) -> set[str]:
    """Return the top-level modules that a bot may import if only these packages are allowed."""
    from importlib import metadata

    modules = {*EVERYWHERE, *_game_modules(), KAGGLE}
    for name in packages:
        with suppress(metadata.PackageNotFoundError):
            modules |= {file.parts[0].partition(".")[0] for file in metadata.files(name) or ()}
    return modules - {""}


@cache
def _game_modules() -> set[str]:
    from importlib.metadata import entry_points  # It is slow to import, and most runs do not need it.

    return {one.module.partition(".")[0] for one in entry_points(group="arena.games")} - EVERYWHERE
