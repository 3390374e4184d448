"""Choosing a bot's command line, its environment, and the runtime files and Python packages that it may use."""

import os
import site
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from compileall import compile_dir, compile_file
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from arena.records import Program
from arena.sandbox import toolchains
from arena.sandbox.errors import MachineError
from arena.sandbox.process import Child

_PYTHON_EXECUTABLE = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
_SANDBOX_MODULES_LOADED_BY_BOTS = ("__init__", "kernel", "python_start", "fork_server")
# These variables select code for this processor or locate this machine's libraries. They hold no secret.
_INHERITED_ENVIRONMENT_VARIABLES = ("OPENBLAS_CORETYPE", "LD_LIBRARY_PATH")
# Only parts of /usr are readable, because containers often keep a project in /usr/src.
_READABLE_SYSTEM_PATHS = (
    *(f"{root}/{part}" for root in ("", "/usr", "/usr/local") for part in ("bin", "lib", "lib32", "lib64", "libexec")),
    *(f"{root}/{part}" for root in ("/usr", "/usr/local") for part in ("games", "include", "share")),
    *("/etc/ld.so.cache", "/etc/localtime", "/nix/store"),
    *("/etc/ssl/openssl.cnf", "/etc/pki/tls/openssl.cnf", "/etc/pki/tls/openssl.d", "/etc/crypto-policies"),
    *("/dev/urandom", "/dev/random", "/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu"),
    *map(str, Path("/etc").glob("java*")),
)
_PATHS_READABLE_WITH_NETWORK_GRANT = (
    *(f"/etc/{name}" for name in ("resolv.conf", "hosts", "host.conf", "nsswitch.conf", "gai.conf", "services")),
    *("/etc/ssl/certs", "/etc/ca-certificates", "/etc/pki/tls/certs", "/etc/pki/ca-trust"),
    os.path.join(sys.base_prefix, "ssl/cacert.pem"),
)

# These are installed wherever Arena is.
ALWAYS_INSTALLED_PACKAGES = frozenset({"arena", "arena_protocol", "msgpack", "numpy"})
KAGGLE = "kaggle_environments"  # Kaggle agents import helpers from this package.


class Launch(NamedTuple):
    """The command, environment and readable paths with which to start a program."""

    command: list[str]
    environment: dict[str, str]
    runtime: list[str]  # Readable paths, except for the hidden paths inside them.
    own: list[str]  # Paths that are readable even if they are inside a hidden path.
    hidden: list[str]  # Paths that are not readable, even if they are inside a runtime path.
    # The path and arguments of a Python script, which are also the end of `command`. Empty for other programs.
    script: list[str]

    def child(self, cwd: str, streams: Sequence[Any], **options: Any) -> Child:
        """Return the process, which has not started yet. `streams` are its stdin, stdout and stderr, as `Popen` takes
        them.
        """
        stdin, stdout, stderr = streams
        return Child(self.command, cwd=cwd, env=self.environment, stdin=stdin, stdout=stdout, stderr=stderr, **options)


def launch(
    program: Program, scratch: str, library: str, memory: int, variables: Mapping[str, str] = {}, building: bool = False
) -> Launch:
    """Work out the command, environment and readable paths with which to start a program, without starting it.

    `variables` are added to the environment. `library` is the directory that `make_library` created.
    """
    environment = {
        "ARENA_BOT": "1",
        "PATH": toolchains.SYSTEM_PATH,
        "HOME": scratch,
        "TMPDIR": scratch,
        "LANG": "C.UTF-8",
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",  # A bot that loops over a set still plays the same games from the same seed.
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONPATH": os.pathsep.join(filter(None, [library, program.packages, *site_folders()])),
        **toolchains.runtime_variables(memory, scratch),
        **(toolchains.BUILD_VARIABLES if building else {}),
        **{name: os.environ[name] for name in _INHERITED_ENVIRONMENT_VARIABLES if name in os.environ},
        **variables,
    }
    own = [program.folder, library, *filter(None, [program.packages])]
    runtime = [
        *_READABLE_SYSTEM_PATHS,
        *_python_installation_paths(),
        *_PATHS_READABLE_WITH_NETWORK_GRANT * program.grants.network,
    ]
    name, *arguments = program.command
    is_python, starts_programs = name in ("python", "python3"), building or program.grants.processes
    if starts_programs or not is_python:
        installed = toolchains.toolchains(os.environ.get("PATH", os.defpath), building)
        runtime += installed.files
        environment |= installed.variables | ({"PATH": installed.path} if starts_programs else {})
    if program.allowed_packages is not None:
        environment["ARENA_ALLOWED_MODULES"] = " ".join(sorted(importable_modules(program.allowed_packages)))
        environment["ARENA_SITE_FOLDERS"] = os.pathsep.join(site_folders())
    hidden = [] if program.sees_game else installed_games()
    script = []
    if is_python:
        if arguments and arguments[0].lower().endswith(".py"):
            script = [os.path.join(program.folder, arguments[0]), *arguments[1:]]
            arguments = ["-S", "-P", str(Path(__file__).resolve().with_name("python_start.py")), *script]
        name = _PYTHON_EXECUTABLE
    elif os.sep not in name and (found := toolchains.find(name)):
        name = found
        runtime += toolchains.installation(found)
    return Launch([name, *arguments], environment | granted_variables(program), runtime, own, hidden, script)


def granted_variables(program: Program) -> dict[str, str]:
    """Return the environment variables that the bot has been granted. Raise `MachineError` if one is not set."""
    try:
        return {name: os.environ[name] for name in program.grants.variables}
    except KeyError as error:
        raise MachineError(
            f"a bot is allowed the environment variable {error.args[0]}, but it is not set on this machine. Set it."
        ) from None


def make_library(directory: str) -> None:
    """Create a directory from which bots can import `arena` and `arena_protocol`, but nothing else of a checkout."""
    os.mkdir(directory)
    arena, kit = _arena_and_kit_directories()
    for package in (arena, kit):
        os.symlink(package, os.path.join(directory, package.name))
    # Bots cannot write bytecode, and compiling at every start would double the start time. Files that are already
    # compiled are skipped quickly.
    for path in (kit, arena / "games"):
        compile_dir(path, quiet=2)
    for path in [
        *arena.glob("*.py"),
        *(Path(__file__).with_name(f"{name}.py") for name in _SANDBOX_MODULES_LOADED_BY_BOTS),
    ]:
        compile_file(path, quiet=2)


@cache
def _arena_and_kit_directories() -> list[Path]:
    specs = [find_spec("arena"), find_spec("arena_protocol")]
    return [Path(spec.origin).resolve().parent for spec in specs if spec and spec.origin]


@cache
def site_folders() -> list[str]:
    """Return the directories that hold the Python packages that are installed beside Arena."""
    directories = [*site.getsitepackages(), *([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])]
    if (codec := find_spec("msgpack")) and codec.origin:  # msgpack may come from PYTHONPATH or a layered environment.
        directories.append(str(Path(codec.origin).parent.parent))
    return [directory for directory in dict.fromkeys(directories) if os.path.isdir(directory)]


@cache
def _python_installation_paths() -> list[str]:
    libraries = [sysconfig.get_path("stdlib"), os.path.join(sys.base_prefix, "lib")]
    return [_PYTHON_EXECUTABLE, *libraries, *site_folders(), *map(str, _arena_and_kit_directories())]


@cache
def installed_games() -> list[str]:
    """Return the paths of the code of all installed games: whole packages, or single modules with their bytecode."""
    paths: list[str] = []
    for spec in filter(None, map(find_spec, _installed_game_module_names())):
        if spec.submodule_search_locations:
            paths += spec.submodule_search_locations
        elif spec.origin:
            paths += [spec.origin, *map(str, Path(spec.origin).parent.glob(f"__pycache__/{spec.name}.*"))]
    return paths


@cache
def importable_modules(packages: tuple[str, ...]) -> set[str]:
    """Return the top-level modules that a bot may import if the contest allows only these packages."""
    from importlib import metadata

    modules = {*ALWAYS_INSTALLED_PACKAGES, *_installed_game_module_names(), KAGGLE}
    for name in packages:
        with suppress(metadata.PackageNotFoundError):
            modules |= {file.parts[0].partition(".")[0] for file in metadata.files(name) or ()}
    return modules - {""}


@cache
def _installed_game_module_names() -> set[str]:
    from importlib.metadata import entry_points  # This module is slow to import, and most runs do not need it.

    return {entry.module.partition(".")[0] for entry in entry_points(group="arena.games")} - ALWAYS_INSTALLED_PACKAGES
