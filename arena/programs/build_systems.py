"""Recognising a project in a compiled language that lacks a bot.toml, and suggesting a bot.toml for it."""

import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from arena.programs.files import Files
from arena.programs.manifest import MANIFEST
from arena.text import decode

_LINKER_ERROR = re.compile(r"undefined (reference|symbol)", re.I)


class _BuildSystem(NamedTuple):
    patterns: str  # The names of its build file, in lower case, with spaces between them.
    build: str
    command: str  # `{}` stands for the name of the program.
    program: str = ""  # A regular expression that finds that name in the build file.


# Where a project has several build files, the earlier one counts: CMake writes a Makefile.
_SYSTEMS = (
    _BuildSystem(
        "cmakelists.txt",
        "cmake -B out -DCMAKE_BUILD_TYPE=Release && cmake --build out",
        "out/{}",
        r"(?i:add_executable|project(?=[^$]*\$\{PROJECT_NAME\}))\s*\(\s*([\w.-]+)",
    ),
    _BuildSystem("meson.build", "meson setup out && meson compile -C out", "out/{}", r"executable\s*\(\s*'([\w.-]+)"),
    _BuildSystem("cargo.toml", "cargo build --release --offline", "target/release/{}", r'\nname *= *"([\w.-]+)'),
    _BuildSystem("go.mod", "go build -o bot .", "./bot"),
    _BuildSystem("*.csproj", "dotnet build -c Release -o out -p:AssemblyName=bot", "dotnet out/bot.dll"),
    # Maven and Gradle download their plugins, and a build has no network.
    _BuildSystem("pom.xml build.gradle build.gradle.kts", "javac -d out $(find . -name '*.java')", "java -cp out Bot"),
    _BuildSystem("makefile gnumakefile", "make", "./{}", r"-o +(\w[\w-]*)\s"),
)
# For a project with no build file, by the suffix of its source files.
_COMPILERS = {
    **{suffix: (f"c++ -std=c++17 -O2 -pthread -o bot *{suffix}", "./bot") for suffix in (".cpp", ".cc", ".cxx")},
    ".java": ("javac -d out *.java", "java -cp out Bot"),
    ".go": ("go build -o bot *.go", "./bot"),
    ".rs": ("rustc -O -o bot main.rs", "./bot"),
}


def is_build_file(name: str) -> bool:
    return any(_is_file_of(system, name) for system in _SYSTEMS)


def _is_file_of(system: _BuildSystem, name: str) -> bool:
    return "/" not in name and any(fnmatchcase(name.lower(), pattern) for pattern in system.patterns.split())


def manifest_advice(files: Files) -> str | None:
    """Return a message with a bot.toml for a compiled project, or None if the files are not such a project."""
    if not (found := _from_build_file(files) or _from_sources(files)):
        return None
    cause, build, command = found
    lines = [f'build = "{build}"', f'command = "{command}"']
    if not any(name.rpartition("/")[2] == "arena.h" for name in files):  # Without the kit for C, JSON is simplest.
        lines.append('protocol = "jsonl"')
    return (
        f"{cause} without a {MANIFEST} that says how to build and start the bot. Put a {MANIFEST} in the bot's"
        " directory, such as:" + "".join(f"\n    {line}" for line in lines)
    )


def _from_build_file(files: Files) -> tuple[str, str, str] | None:
    for system in _SYSTEMS:
        for name in files:
            if _is_file_of(system, name):
                program = re.search(system.program, decode(files[name][:8192])) if system.program else None
                command = system.command.format(program[1] if program else "bot")
                return f"Arena does not use {name}", system.build, command
    return None


def _from_sources(files: Files) -> tuple[str, str, str] | None:
    top = [name for name in files if "/" not in name]
    c_files = [name for name in top if name.endswith(".c")]
    for suffix, (build, command) in _COMPILERS.items():
        if any(name.endswith(suffix) for name in top):
            if c_files and build.startswith("c++"):
                build = f"cc -O2 -c *.c && {build} *.o"
            return f"Arena does not compile {suffix} files", build, command
    if len(c_files) > 1:
        return "Arena does not link several .c files", "cc -O2 -o bot *.c -lm", "./bot"
    return None


def explain_lone_build(script: str, files: Files, failure: str) -> str:
    """Return the message for a C file that Arena compiled by itself, and that failed to build."""
    if not (advice := manifest_advice(files)):
        return failure
    if _LINKER_ERROR.search(failure):  # The linker misses what the project's other files define.
        return advice
    return f"{failure}\nOnly {script} was compiled. {advice}"
