"""Look for anything that would stop bots from running on this machine or in this league, for `arena doctor`.

`examine` checks the sandbox and the submitted bots. `try_toolchains` builds and starts a minimal bot, called a probe,
in each language.
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import trio

from arena.blocking import unwrapping_exception_groups
from arena.config.settings import Settings
from arena.contest.contest import Conditions, Contest, Say
from arena.contest.stored import stored_settings
from arena.errors import BadInputError
from arena.games.luck import deal_from
from arena.league.bots import stored_source, submitted
from arena.league.database import open_if_any
from arena.programs.errors import BuildError, PackageIndexError, UnconfinedError
from arena.programs.prepare import Preparer
from arena.programs.source import Source, house_source
from arena.sandbox import toolchains
from arena.sandbox.errors import MachineError
from arena.sandbox.machine import warn_of_temporary_folder
from arena.text import listed
from arena.workbench.bot_check.report import check
from arena.workers.worker import Worker

_QUOTED_READY_JSON = r'"{\"type\": \"ready\"}"'
_DOTNET_PROJECT_XML = (
    '<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType>'
    "<TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework></PropertyGroup></Project>"
)


async def examine(folder: Path, say: Say) -> list[str]:
    """Check that this machine can run the league's submitted bots, and return a sentence for each problem.

    Damage to the league's cache is repaired, and reported through `say`.
    """
    problems: list[str] = []
    unconfined: list[str] = []
    try:
        warn_of_temporary_folder(problems.append)
        with open_if_any(folder) as league:
            contest = Contest(folder, stored_settings(league) if league else Settings())
            with contest.preparer(problems.append) as preparer:
                preparer.say = say
                for version in submitted(league) if league else []:
                    assert league
                    try:
                        await preparer.prepare_for_here(stored_source(league, version))
                    except UnconfinedError:
                        unconfined.append(version.name)
                    except (BuildError, BadInputError, PackageIndexError) as error:
                        problems.append(f"{version.name} would be left out: {error}")
        if unconfined:
            problems.append(
                f"Competitors' bots run only in a complete sandbox, so these cannot run: {listed(unconfined)}."
            )
        if not (report := await check("random", Contest(folder), lambda _: None)).passed:
            problems.append(str(report))
    except MachineError as error:
        problems.append(f"No bot can run here: {error}")
    return problems


class _ToolchainProbe(NamedTuple):
    """A minimal bot in one language, with the commands to build and run it. It only sends the `ready` message."""

    language: str
    version: str  # The command that prints the toolchain's version.
    build: str
    command: str
    files: dict[str, str]


_C_PROBE_SOURCE = f"#include <stdio.h>\nint main(void) {{ puts({_QUOTED_READY_JSON}); }}"
_CPP_PROBE_SOURCE = (
    f"#include <cstdio>\nint main() {{ try {{ throw {_QUOTED_READY_JSON}; }}"
    " catch (const char *text) { std::puts(text); } }"
)
_JAVA_PROBE_SOURCE = (
    f"class Bot {{ public static void main(String[] a) {{ System.out.println({_QUOTED_READY_JSON}); }} }}"
)
_GO_PROBE_SOURCE = (
    f'package main\nimport "syscall"\nfunc main() {{ syscall.Write(1, []byte({_QUOTED_READY_JSON} + "\\n")) }}'
)
_RUST_PROBE_FILES = {
    "Cargo.toml": '[package]\nname = "bot"\nversion = "0.1.0"',
    "src/main.rs": f'fn main() {{ println!("{{}}", {_QUOTED_READY_JSON}); }}',
}
_DOTNET_PROBE_FILES = {"bot.csproj": _DOTNET_PROJECT_XML, "Bot.cs": f"System.Console.WriteLine({_QUOTED_READY_JSON});"}
_TOOLCHAIN_PROBES = (
    _ToolchainProbe(
        "JavaScript", "node --version", "true", "node bot.js", {"bot.js": f"console.log({_QUOTED_READY_JSON})"}
    ),
    _ToolchainProbe("C", "cc --version", "cc -o bot bot.c", "./bot", {"bot.c": _C_PROBE_SOURCE}),
    _ToolchainProbe("C++", "c++ --version", "c++ -o bot bot.cpp", "./bot", {"bot.cpp": _CPP_PROBE_SOURCE}),
    _ToolchainProbe(
        "Java",
        "javac -version",
        "javac -J-XX:TieredStopAtLevel=1 Bot.java",
        "java Bot",
        {"Bot.java": _JAVA_PROBE_SOURCE},
    ),
    _ToolchainProbe("Rust", "cargo --version", "cargo build", "target/debug/bot", _RUST_PROBE_FILES),
    _ToolchainProbe("Go", "go version", "go build -o bot bot.go", "./bot", {"bot.go": _GO_PROBE_SOURCE}),
    _ToolchainProbe(".NET", "dotnet --version", "dotnet build -o out", "dotnet out/bot.dll", _DOTNET_PROBE_FILES),
)


class Toolchain(NamedTuple):
    """The result of testing one language's compiler or interpreter: its version, and any problem."""

    language: str
    program: str
    is_installed: bool = False
    version: str = ""
    problem: str = ""


async def try_toolchains(folder: Path) -> list[Toolchain]:
    """Build and start a minimal bot in each installed language, and return the result for every language.

    The builds do not use the league's cache, which shows only what worked earlier. Return an empty list if no bot can
    run on this machine.
    """
    contest = Contest(folder, Settings({"players": 2}))
    with suppress(MachineError), contest.preparer(lambda _: None, temporary=True) as preparer:
        return await _build_and_run_all_probes(preparer, contest.conditions)
    return []


async def _build_and_run_all_probes(preparer: Preparer, conditions: Conditions) -> list[Toolchain]:
    opponent, playing = await preparer.prepare(house_source("random")), trio.Lock()
    found = {probe.language: Toolchain(probe.language, probe.version.split()[0]) for probe in _TOOLCHAIN_PROBES}

    async def run(probe: _ToolchainProbe) -> None:
        files = {name: text.encode() for name, text in probe.files.items()}
        build = ["sh", "-c", f"{probe.version} > version && {probe.build}"]
        version = problem = ""
        try:
            program = await preparer.prepare_for_here(
                Source("probe", files, probe.command.split(), build, "jsonl", [], "")
            )
        except BuildError as error:
            problem = str(error)
        else:
            with suppress(IndexError):
                version = re.findall(r"\d+(?:\.\d+)+", Path(program.folder, "version").read_text("latin-1"))[0]
            async with playing:
                (record,), report = await worker.collect(conditions.heat([program, opponent], [deal_from("probe")]))
            problem = "" if report.seats[0].games else f"it does not start: {record.faults[0].message}"
        found[probe.language] = found[probe.language]._replace(is_installed=True, version=version, problem=problem)

    with unwrapping_exception_groups():
        async with Worker() as worker, trio.open_nursery() as nursery:
            for probe in _TOOLCHAIN_PROBES:
                if toolchains.is_installed(found[probe.language].program):
                    nursery.start_soon(run, probe)
    return list(found.values())
