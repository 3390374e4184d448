"""Support for bots in compiled languages that have no bot.toml.

Arena builds a bot that is a single file of C++, Rust, Go or Java, as contest sites do. For a larger project it only
recognises the build system, and suggests a bot.toml.
"""

import re
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from arena.errors import BadInputError
from arena.programs.files import Files
from arena.programs.manifest import MANIFEST
from arena.text import decode

_LINKER_ERROR_PATTERN = re.compile(r"undefined (reference|symbol)", re.I)
_SINGLE_FILE_BUILDS_BY_SUFFIX = {
    **dict.fromkeys((".cpp", ".cc", ".cxx"), 'c++ -std=c++20 -O2 -pthread -o bot -x c++ "./$1"'),
    ".rs": 'rustc -O --edition 2021 --crate-name bot -o bot "./$1"',
    # The file is copied because Go skips a name such as a_test.go.
    ".go": 'cat "./$1" > "$TMPDIR/main.go" && go build -o bot "$TMPDIR/main.go"',
}
_MAIN_FUNCTION_PATTERN = re.compile(rb"\b(int|void|auto|fn|func|signed|int32_t)\s+main\s*\(")
_JAVA_COMMENT_OR_LITERAL_PATTERN = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|""".*?(?:"""|\Z)|"(?:\\.|[^"\\\n])*"?|\'(?:\\.|[^\'\\\n])*\'?', re.S
)
_JAVA_DECLARATION_TOKEN_PATTERN = re.compile(
    r"(?P<brace>[{}])|\bpackage\s+(?P<package>[\w.]+)|(?P<public>\bpublic\b)"
    r"|\b(?:class|enum|interface|record)\s+(?P<type>\w+)|(?P<main>\bvoid\s+main\s*\()"
)


class _BuildSystem(NamedTuple):
    """A build tool such as CMake or Cargo: how to recognise its projects, and the commands to suggest for them."""

    patterns: str  # Glob patterns for the name of its build file, in lower case and separated by spaces.
    build: str
    command: str  # `{}` stands for the name of the program.
    program: str = ""  # A regular expression that finds that name in the build file.


# If a project has several build files, the earliest in this list wins. For example, CMake writes a Makefile.
_KNOWN_BUILD_SYSTEMS = (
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
    # Maven and Gradle download their plugins, but a build has no network. So suggest plain javac.
    _BuildSystem("pom.xml build.gradle build.gradle.kts", "javac -d out $(find . -name '*.java')", "java -cp out Bot"),
    _BuildSystem("makefile gnumakefile", "make", "./{}", r"-o +(\w[\w-]*)\s"),
)
# The build and start commands for a project with no build file, by the suffix of its source files.
_SUGGESTED_COMMANDS_BY_SUFFIX = {
    **{suffix: (f"c++ -std=c++17 -O2 -pthread -o bot *{suffix}", "./bot") for suffix in (".cpp", ".cc", ".cxx")},
    ".java": ("javac -d out *.java", "java -cp out Bot"),
    ".go": ("go build -o bot *.go", "./bot"),
    ".rs": ("rustc -O -o bot main.rs", "./bot"),
}


def single_file_commands(files: Files, origin: str) -> tuple[list[str], list[str]] | None:
    """Return the start command and the build command for a bot that is one C++, Rust, Go or Java file, or else None."""
    if len(files) != 1:
        return None
    ((name, source),) = files.items()
    if (suffix := Path(name).suffix.lower()) == ".java":
        file, main = _find_java_file_name_and_main_class(decode(source))
        if not main:
            raise BadInputError(f"{origin}: no class in it has a main method. Add one, or give the file that has it.")
        build = f'cat "./$1" > "$TMPDIR/{file}.java" && javac -encoding UTF-8 -d classes "$TMPDIR/{file}.java"'
        return ["java", "-cp", "classes", main], ["sh", "-c", build, "sh", name]
    return (
        (["./bot"], ["sh", "-c", _SINGLE_FILE_BUILDS_BY_SUFFIX[suffix], "sh", name])
        if suffix in _SINGLE_FILE_BUILDS_BY_SUFFIX
        else None
    )


def _find_java_file_name_and_main_class(source: str) -> tuple[str, str]:
    """Return the file stem that Java requires for this source, and the full name of the class with `main`, if any."""
    depth, is_public = 0, False
    package, outer, public, main = "", "Main", "", ""
    for part in _JAVA_DECLARATION_TOKEN_PATTERN.finditer(_JAVA_COMMENT_OR_LITERAL_PATTERN.sub(" ", source)):
        if part["brace"]:
            depth, is_public = depth + (1 if part["brace"] == "{" else -1), False
        elif depth == 1 and part["main"]:
            main = main or outer
        elif depth == 0 and part["type"]:
            outer = part["type"]
            public = outer if is_public else public
        elif depth == 0:
            is_public |= bool(part["public"])
            package = f"{part['package']}." if part["package"] else package
    return public or main, main and package + main


def is_single_file_program(path: Path) -> bool:
    """Return whether a file is C++, Rust, Go or Java source that has a main function."""
    with suppress(OSError):
        return path.suffix.lower() in (*_SINGLE_FILE_BUILDS_BY_SUFFIX, ".java") and bool(
            _MAIN_FUNCTION_PATTERN.search(path.read_bytes())
        )
    return False


def is_build_file(name: str) -> bool:
    """Return whether a path is a top-level build file of a known build system, such as a Makefile."""
    return any(_is_build_file_of_system(system, name) for system in _KNOWN_BUILD_SYSTEMS)


def _is_build_file_of_system(system: _BuildSystem, name: str) -> bool:
    return "/" not in name and any(fnmatchcase(name.lower(), pattern) for pattern in system.patterns.split())


def manifest_advice(files: Files) -> str | None:
    """Return a message that suggests a bot.toml for a compiled project, or None if the files are not such a project."""
    if not (found := _suggest_commands_from_build_file(files) or _suggest_commands_from_source_files(files)):
        return None
    cause, build, command = found
    lines = [f'build = "{build}"', f'command = "{command}"']
    # JSON is the simplest format for a bot that does not use the C kit.
    if not any(name.rpartition("/")[2] == "arena.h" for name in files):
        lines.append('protocol = "jsonl"')
    return (
        f"{cause} without a {MANIFEST} that says how to build and start the bot. Put a {MANIFEST} in the bot's"
        " directory, such as:" + "".join(f"\n    {line}" for line in lines)
    )


def _suggest_commands_from_build_file(files: Files) -> tuple[str, str, str] | None:
    """Return (why a bot.toml is needed, build command, start command) for a project with a known build file."""
    for system in _KNOWN_BUILD_SYSTEMS:
        for name in files:
            if _is_build_file_of_system(system, name):
                program = re.search(system.program, decode(files[name][:8192])) if system.program else None
                command = system.command.format(program[1] if program else "bot")
                return f"Arena does not use {name}", system.build, command
    return None


def _suggest_commands_from_source_files(files: Files) -> tuple[str, str, str] | None:
    """Return (why a bot.toml is needed, build command, start command), going by the suffixes of the source files."""
    top = [name for name in files if "/" not in name]
    c_files = [name for name in top if name.endswith(".c")]
    for suffix, (build, command) in _SUGGESTED_COMMANDS_BY_SUFFIX.items():
        if any(name.endswith(suffix) for name in top):
            if c_files and build.startswith("c++"):
                build = f"cc -O2 -c *.c && {build} *.o"
            return f"Arena does not compile {suffix} files", build, command
    if len(c_files) > 1:
        return "Arena does not link several .c files", "cc -O2 -o bot *.c -lm", "./bot"
    return None


def explain_single_file_build_failure(script: str, files: Files, failure: str) -> str:
    """Return the error message for a failed build in which Arena compiled only one C file of the bot.

    If the bot looks like a larger project, the message suggests a bot.toml.
    """
    if not (advice := manifest_advice(files)):
        return failure
    if _LINKER_ERROR_PATTERN.search(failure):  # The missing symbols are in the project's other files.
        return advice
    return f"{failure}\nOnly {script} was compiled. {advice}"
