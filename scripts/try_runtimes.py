"""Install every runtime that docs/measurements.md lists, check a bot on each, and play the starters together.

Run it from a checkout, with Arena installed and micromamba on the PATH:

    python scripts/try_runtimes.py DIRECTORY [NAME...]

The toolchains are installed from conda-forge into DIRECTORY, and take several GB. With NAMEs, only those runtimes are
tried. The Python bots declare their packages, so Arena installs those. The exit code is 1 if any runtime fails.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

BOTS = Path(__file__).resolve().parent.parent / "tests/fixtures/runtimes"


class Runtime(NamedTuple):
    """A language runtime or library to try: the bot that uses it, and how to install it and find its version."""

    bot: str  # A starter's language, or a path in BOTS.
    package: str = ""  # The conda-forge package. If this is empty, the machine's own toolchain is used.
    version: str = ""  # A command that prints the version. If this is empty, the bot logs the version.


RUNTIMES = {
    "python": Runtime("python", "", f"{sys.executable} --version"),
    "c": Runtime("c", "", "cc --version"),
    "cpp": Runtime("cpp", "", "c++ --version"),
    "node20": Runtime("javascript", "nodejs=20", "node --version"),
    "node22": Runtime("javascript", "nodejs=22", "node --version"),
    "node24": Runtime("javascript", "nodejs=24", "node --version"),
    "java": Runtime("java", "openjdk", "javac -version"),
    "rust": Runtime("rust", "rust", "cargo --version"),
    "go": Runtime("go", "go-nocgo", "go version"),
    "dotnet": Runtime("dotnet", "dotnet-sdk", "dotnet --version"),
    **{name: Runtime(f"on_{name}.py") for name in ("torch", "jax", "numba", "onnxruntime", "sklearn")},
}
TOGETHER = ("python", "node24", "c", "cpp", "java", "rust", "go")


class Trials:
    """A runner that installs runtimes, and checks and plays a bot on each of them."""

    def __init__(self, toolchains: Path, folder: Path) -> None:
        self._toolchains, self._folder = toolchains, folder

    def _run_with_runtimes_on_path(self, command: list[str], *runtimes: str) -> subprocess.CompletedProcess[str]:
        """Run a command with these runtimes first on the PATH, and capture its output."""
        folders = [str(self._toolchains / name / part) for name in runtimes for part in ("bin", "lib/dotnet")]
        environment = os.environ | {"PATH": os.pathsep.join([*folders, os.environ["PATH"]])}
        return subprocess.run(
            command, cwd=self._folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    def _run_arena_command(self, arguments: list[str], *runtimes: str) -> subprocess.CompletedProcess[str]:
        return self._run_with_runtimes_on_path([sys.executable, "-m", "arena", *arguments], *runtimes)

    def _install_runtime_and_get_bot(self, name: str) -> str:
        """Install a runtime if it is missing, and return the path of a bot that uses it."""
        runtime, prefix = RUNTIMES[name], self._toolchains / name
        if runtime.package and not prefix.exists():
            create = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(prefix), "--channel", "conda-forge"]
            subprocess.run([*create, runtime.package], check=True, stdout=sys.stderr)
        if (BOTS / runtime.bot).exists():
            return str(BOTS / runtime.bot)
        self._run_arena_command(["new", "--language", runtime.bot, name])
        return str(next(self._folder.glob(f"{name}*" if name == "python" else name)))

    def _read_runtime_version(self, name: str) -> str:
        command = RUNTIMES[name].version.split()
        said = (
            self._run_with_runtimes_on_path(command, name)
            if command
            else self._run_arena_command(["logs", f"on_{name}"])
        )
        return str(next(iter(re.findall(r"\d+\.\d+\.\d+", said.stdout)), "?"))

    def check(self, name: str) -> bool:
        """Submit a bot that uses this runtime, print the result, and return whether the bot passed its check."""
        checked = self._run_arena_command(["submit", bot := self._install_runtime_and_get_bot(name)], name)
        if checked.returncode:
            print(f"{name}: FAILED\n{checked.stdout}")
            return False
        self._run_arena_command(
            ["run", bot, "random", "--players", "2", "--deals", "1"], name
        )  # This run writes the bot's log.
        start = re.findall(r"Start-up +(\S+ \S+)", checked.stdout)[0]
        print(f"{name:12} {self._read_runtime_version(name):10} passed, and starts in {start}", flush=True)
        return True

    def play_together(self) -> bool:
        """Play a tournament among the starters of several languages, and return whether all played without a fault."""
        league = ["--league", "together"]
        played = self._run_arena_command(
            ["run", *map(self._install_runtime_and_get_bot, TOGETHER), "--deals", "2", *league], *TOGETHER
        )
        print(played.stdout)
        if played.returncode:
            return False
        rows = json.loads(self._run_arena_command(["standings", "--format", "json", *league]).stdout)["standings"]
        return len(rows) == len(TOGETHER) and not any(row["faults"] for row in rows)


def main() -> int:
    names = sys.argv[2:]
    if len(sys.argv) < 2 or sys.argv[1].startswith("-") or set(names) - set(RUNTIMES) or not shutil.which("micromamba"):
        print(f"{__doc__}Names: {', '.join(RUNTIMES)}", file=sys.stderr)
        return 2
    with TemporaryDirectory() as folder:
        trials = Trials(Path(sys.argv[1]).resolve(), Path(folder))
        passed = [trials.check(name) for name in names or RUNTIMES]
        return int(not all([*passed, names or trials.play_together()]))


if __name__ == "__main__":
    sys.exit(main())
