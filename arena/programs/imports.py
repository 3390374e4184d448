"""Detection of the packages that a Python bot imports but does not declare."""

import re
import sys
from importlib import metadata
from pathlib import Path
from pkgutil import iter_modules

from arena.programs.files import Files
from arena.programs.source import Source
from arena.records import Program
from arena.sandbox.runtime import ALWAYS_INSTALLED_PACKAGES, KAGGLE, importable_modules, site_folders

_IMPORT_STATEMENT_PATTERN = re.compile(
    rb"^[ \t]*+(?:from[ \t]++(\w++)[\w.]*+[ \t]++import\b|import[ \t]++([\w., \t]++))", re.M
)


def outside_imports(files: Files) -> set[str]:
    """Return the top-level modules that a bot's Python files import, apart from its own and the standard library's."""
    imported = set()
    for script in (data for name, data in files.items() if name.lower().endswith(".py")):
        for found in _IMPORT_STATEMENT_PATTERN.finditer(script):
            imported |= {found[1]} if found[1] else set(re.findall(rb"(?:^|,)[ \t]*+(\w+)", found[2]))
    own = {Path(part).stem for name in files for part in name.split("/")}
    return {name.decode() for name in imported} - own - sys.stdlib_module_names


def undeclared_packages(source: Source, program: Program) -> list[str]:
    """Return the pip names of the packages that a bot can import only because they are installed beside Arena."""
    wanted = outside_imports(source.files) - ALWAYS_INSTALLED_PACKAGES - {KAGGLE}
    if program.allowed_packages is not None:  # The bot can import only the allowed packages.
        wanted &= importable_modules(program.allowed_packages)
    wanted -= {module.name for module in iter_modules([program.packages] if program.packages else [])}
    if not (wanted := wanted and wanted & {module.name for module in iter_modules(site_folders())}):
        return []
    packages = metadata.packages_distributions()
    return sorted({packages.get(module, [module])[0] for module in wanted})


def loads_games(source: Source) -> bool:
    """Return whether a bot's Python files mention `arena.games`, which suggests that it loads a game's code."""
    return any(b"arena.games" in data for name, data in source.files.items() if name.lower().endswith(".py"))
