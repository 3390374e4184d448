"""Finding the files of other languages' compilers and runtimes, and choosing their environment variables."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/games"  # Debian installs game engines in /usr/games.
RUNTIMES = ("node", "java", "dotnet")
COMPILERS = ("cargo", "rustc", "go", "javac", "cc", "c++", "gcc", "g++", "clang", "clang++", "make", "cmake", "npm")
_READABLE_PATHS_IN_INSTALL_PREFIX = ("bin", "lib", "lib64", "libexec", "include", "conf", "ssl/openssl.cnf")
_READABLE_PATHS_IN_GO_ROOT = ("src", "pkg", "go.env", "VERSION")
_READABLE_PATHS_IN_DOTNET_ROOT = ("host", "shared", "sdk", "sdk-manifests", "packs", "metadata")
_MAX_PARALLEL_BUILD_JOBS = "4"
JAVA_NOTICE = re.compile(r"^Picked up JAVA_TOOL_OPTIONS: .*\n", re.M)


class Toolchains(NamedTuple):
    """The files and environment variables of the compilers and runtimes that are on the organiser's PATH."""

    path: str  # A PATH that lists their directories first.
    files: list[str]
    variables: dict[str, str]


@cache
def toolchains(path: str, building: bool) -> Toolchains:
    """Find the known compilers and runtimes on a PATH, and return what a sandboxed process needs to use them."""
    files: list[str] = []
    directories, variables = [], {}
    for name in (*RUNTIMES, *COMPILERS):
        if found := find(name, path, building):
            files += installation(found)
            directories.append(os.path.dirname(found))
            if name == "dotnet":
                variables["DOTNET_ROOT"] = os.path.dirname(os.path.realpath(found))
    # Keep the order of the organiser's PATH, but put the directories behind rustup's proxies first.
    order, system = path.split(os.pathsep), SYSTEM_PATH.split(os.pathsep)
    directories.sort(key=lambda directory: order.index(directory) if directory in order else -1)
    own = [directory for directory in directories if directory not in system]
    return Toolchains(os.pathsep.join(dict.fromkeys([*own, *system])), list(dict.fromkeys(files)), variables)


def is_installed(name: str) -> bool:
    """Return True if the program is on the organiser's PATH or on the PATH that bots get."""
    return bool(shutil.which(name) or shutil.which(name, path=SYSTEM_PATH))


def missing_java() -> str | None:
    """Return a message if this machine has no Java JDK, and otherwise None.

    A CodinGame referee needs a JDK, because Arena's host program for it is run from Java source.
    """
    if (java := shutil.which("java")) and (os.path.exists(os.path.realpath(java) + "c") or shutil.which("javac")):
        return None
    return "needs a Java JDK, version 11 or later. On Debian or Ubuntu: sudo apt install default-jdk-headless"


def find(name: str, path: str | None = None, building: bool = True) -> str | None:
    """Return the absolute path of a program on the organiser's PATH, or None if it is not there.

    For a build, a rustup proxy is resolved to the program that it runs.
    """
    if not (found := shutil.which(name, path=path)):
        return None
    rustup = os.path.join(os.path.dirname(found), "rustup")
    with suppress(OSError, subprocess.SubprocessError):
        if building and os.path.samefile(found, rustup):
            offline = os.environ | {"RUSTUP_AUTO_INSTALL": "0"}
            asked = subprocess.run(
                [rustup, "which", name], cwd="/", env=offline, capture_output=True, check=True, timeout=30
            )
            return os.fsdecode(asked.stdout).strip()
    return os.path.abspath(found)


def installation(executable: str) -> Iterator[str]:
    """Yield the paths that a program needs to read: its own and, if it has an installation prefix, its libraries."""
    real = Path(executable).resolve()
    yield str(real)
    if real.name == "dotnet":
        yield from (str(real.with_name(part)) for part in _READABLE_PATHS_IN_DOTNET_ROOT)
    # Conda puts a runtime such as Java under its prefix's `lib`, and the libraries that it needs beside it.
    prefixes = [up.parent for up in real.parents if up.name == "lib" and up.with_name("conda-meta").is_dir()]
    if real.parent.name == "bin":
        prefixes.append(prefix := real.parent.parent)
        if (prefix / "pkg/tool").is_dir():
            yield from (str(prefix / part) for part in _READABLE_PATHS_IN_GO_ROOT)
    for prefix in prefixes:
        if prefix not in (Path.home(), Path.home() / ".local"):
            yield from (str(prefix / part) for part in _READABLE_PATHS_IN_INSTALL_PREFIX)
            yield from map(str, prefix.glob("*-conda-linux-gnu"))


def runtime_variables(memory: int, scratch: str) -> dict[str, str]:
    """Return environment variables that fit each runtime's heap and thread pools to the bot's limits."""
    heap = max(memory * 3 // 4, memory - 256 * 2**20)
    java = (
        f"-Xmx{heap >> 20}m -XX:ActiveProcessorCount=1 -XX:-UsePerfData -XX:+DisplayVMOutputToStderr"
        f' -Djava.io.tmpdir="{scratch}" -Duser.home="{scratch}"'
    )
    libraries = ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA", "BLIS", "RAYON")
    return {
        **{f"{name}_NUM_THREADS": "1" for name in libraries},
        "VECLIB_MAXIMUM_THREADS": "1",
        "NPROC": "1",  # For JAX.
        "GOMAXPROCS": "1",
        "GOMEMLIMIT": str(heap),
        "JAVA_TOOL_OPTIONS": java,
        "NODE_OPTIONS": f"--max-old-space-size={heap >> 20}",
        "DOTNET_GCHeapHardLimit": f"{heap:#x}",
        "DOTNET_PROCESSOR_COUNT": "1",
        "DOTNET_EnableDiagnostics": "0",  # Diagnostics would listen on a socket.
        "DOTNET_EnableWriteXorExecute": "0",  # This feature would map a shared file of 2 TB.
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
        "NUGET_SCRATCH": f"{scratch}/.nuget-scratch",  # NuGet would otherwise look up the user's name.
    }


def prepare_if_dotnet(command: Sequence[str], directory: str, home: str) -> bool:
    """Prepare the home directory for a build that uses .NET, and return True if the build does.

    NuGet is marked as migrated, because its migration would take a lock in /tmp.
    """
    if "dotnet" not in " ".join(command) and not any(Path(directory).glob("*.??proj")):
        return False
    migrations = Path(home, ".local/share/NuGet/Migrations")
    migrations.mkdir(parents=True)
    (migrations / "1").touch()
    return True


BUILD_VARIABLES = {
    "GOMAXPROCS": _MAX_PARALLEL_BUILD_JOBS,
    "GOTOOLCHAIN": "local",
    "GOPROXY": "off",
    "CARGO_BUILD_JOBS": _MAX_PARALLEL_BUILD_JOBS,
    "CARGO_NET_OFFLINE": "true",
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_NOLOGO": "1",
    "DOTNET_SKIP_WORKLOAD_INTEGRITY_CHECK": "1",
    "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
    "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
    "UseSharedCompilation": "false",  # MSBuild takes its properties from the environment too.
    "NuGetAudit": "false",
    "UseAppHost": "false",  # The app host is built in shared memory, and `dotnet bot.dll` does not need it.
}
