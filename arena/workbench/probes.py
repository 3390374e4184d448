"""Trying each toolchain of this machine in the sandbox, with the least bot that says `ready`."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import trio

from arena.blocking import ungrouped
from arena.config.settings import Settings
from arena.contest.contest import Conditions, Contest
from arena.games.luck import deal_from
from arena.programs.errors import BuildError
from arena.programs.prepare import Preparer
from arena.programs.source import Source, house_source
from arena.sandbox import toolchains
from arena.sandbox.errors import MachineError
from arena.workers.worker import Worker

_READY = r'"{\"type\": \"ready\"}"'
_PROJECT = (
    '<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType>'
    "<TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework></PropertyGroup></Project>"
)


class _Probe(NamedTuple):
    language: str
    version: str  # A command that prints it.
    build: str
    command: str
    files: dict[str, str]


_C = f"#include <stdio.h>\nint main(void) {{ puts({_READY}); }}"
_CPP = f"#include <cstdio>\nint main() {{ try {{ throw {_READY}; }} catch (const char *text) {{ std::puts(text); }} }}"
_JAVA = f"class Bot {{ public static void main(String[] a) {{ System.out.println({_READY}); }} }}"
_GO = f'package main\nimport "syscall"\nfunc main() {{ syscall.Write(1, []byte({_READY} + "\\n")) }}'
_RUST = {
    "Cargo.toml": '[package]\nname = "bot"\nversion = "0.1.0"',
    "src/main.rs": f'fn main() {{ println!("{{}}", {_READY}); }}',
}
_DOTNET = {"bot.csproj": _PROJECT, "Bot.cs": f"System.Console.WriteLine({_READY});"}
_PROBES = (
    _Probe("JavaScript", "node --version", "true", "node bot.js", {"bot.js": f"console.log({_READY})"}),
    _Probe("C", "cc --version", "cc -o bot bot.c", "./bot", {"bot.c": _C}),
    _Probe("C++", "c++ --version", "c++ -o bot bot.cpp", "./bot", {"bot.cpp": _CPP}),
    _Probe("Java", "javac -version", "javac -J-XX:TieredStopAtLevel=1 Bot.java", "java Bot", {"Bot.java": _JAVA}),
    _Probe("Rust", "cargo --version", "cargo build", "target/debug/bot", _RUST),
    _Probe("Go", "go version", "go build -o bot bot.go", "./bot", {"bot.go": _GO}),
    _Probe(".NET", "dotnet --version", "dotnet build -o out", "dotnet out/bot.dll", _DOTNET),
)


class Toolchain(NamedTuple):
    language: str
    program: str
    is_installed: bool = False
    version: str = ""
    problem: str = ""


async def try_toolchains(folder: Path) -> list[Toolchain]:
    """Build afresh, since the league's cache shows only what worked earlier. Return nothing if no bot can run."""
    contest = Contest(folder, Settings({"players": 2}))
    with suppress(MachineError), contest.preparer(lambda _: None, temporary=True) as preparer:
        return await _try_all(preparer, contest.conditions)
    return []


async def _try_all(preparer: Preparer, conditions: Conditions) -> list[Toolchain]:
    opponent, playing = await preparer.prepare(house_source("random")), trio.Lock()
    found = {probe.language: Toolchain(probe.language, probe.version.split()[0]) for probe in _PROBES}

    async def run(probe: _Probe) -> None:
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

    with ungrouped():
        async with Worker() as worker, trio.open_nursery() as nursery:
            for probe in _PROBES:
                if toolchains.is_installed(found[probe.language].program):
                    nursery.start_soon(run, probe)
    return list(found.values())
