"""Finding the packages that a Python bot imports and does not declare."""

import re
import sys
from importlib import metadata
from pathlib import Path
from pkgutil import iter_modules

from arena.programs.files import Files
from arena.programs.source import Source
from arena.records import Program
from arena.sandbox.runtime import site_folders

_IMPORT = re.compile(rb"^[ \t]*+(?:from[ \t]++(\w++)[\w.]*+[ \t]++import\b|import[ \t]++([\w., \t]++))", re.M)
EVERYWHERE = {"arena", "arena_protocol", "msgpack", "numpy"}  # Wherever Arena is.


def outside_imports(files: Files) -> set[str]:
    """The modules that these scripts import, but for their own and Python's."""
    imported = set()
    for script in (data for name, data in files.items() if name.lower().endswith(".py")):
        for found in _IMPORT.finditer(script):
            imported |= {found[1]} if found[1] else set(re.findall(rb"(?:^|,)[ \t]*+(\w+)", found[2]))
    own = {Path(part).stem for name in files for part in name.split("/")}
    return {name.decode() for name in imported} - own - sys.stdlib_module_names


def undeclared_packages(source: Source, program: Program) -> list[str]:
    """Those that it finds only because they are installed beside Arena, by the names under which pip knows them."""
    wanted = outside_imports(source.files) - EVERYWHERE
    wanted -= {module.name for module in iter_modules([program.packages] if program.packages else [])}
    if not (wanted := wanted and wanted & {module.name for module in iter_modules(site_folders())}):
        return []
    packages = metadata.packages_distributions()
    return sorted({packages.get(module, [module])[0] for module in wanted})
