"""Finding the packages that a Python bot imports and does not declare."""

import re
import sys
from importlib import metadata
from pathlib import Path
from pkgutil import iter_modules

from arena.programs.files import Files
from arena.programs.source import Source
from arena.records import Program
from arena.sandbox.installed import EVERYWHERE, KAGGLE, importable_modules
from arena.sandbox.runtime import site_folders

_IMPORT = re.compile(rb"^[ \t]*+(?:from[ \t]++(\w++)[\w.]*+[ \t]++import\b|import[ \t]++([\w., \t]++))", re.M)


def outside_imports(files: Files) -> set[str]:
    """The modules that these scripts import, but for their own and Python's."""
    imported = set()
    for script in (data for name, data in files.items() if name.lower().endswith(".py")):
        for found in _IMPORT.finditer(script):
            imported |= {found[1]} if found[1] else set(re.findall(rb"(?:^|,)[ \t]*+(\w+)", found[2]))
    own = {Path(part).stem for name in files for part in name.split("/")}
    return {name.decode() for name in imported} - own - sys.stdlib_module_names


def undeclared_packages(source: Source, program: Program) -> list[str]:
    """Return the packages that a bot finds only because they are installed beside Arena, as pip names them."""
    wanted = outside_imports(source.files) - EVERYWHERE - {KAGGLE}
    if program.allowed_packages is not None:  # It cannot import the others.
        wanted &= importable_modules(program.allowed_packages)
    wanted -= {module.name for module in iter_modules([program.packages] if program.packages else [])}
    if not (wanted := wanted and wanted & {module.name for module in iter_modules(site_folders())}):
        return []
    packages = metadata.packages_distributions()
    return sorted({packages.get(module, [module])[0] for module in wanted})


def loads_games(source: Source) -> bool:
    """Return whether a bot seems to load a game's code, as a bot that searches does."""
    return any(b"arena.games" in data for name, data in source.files.items() if name.lower().endswith(".py"))
