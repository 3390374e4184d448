"""Building a bot that is one file of C++, Rust, Go or Java, as contest sites take them."""

import re
from contextlib import suppress
from pathlib import Path

from arena.errors import BadInputError
from arena.programs.files import Files
from arena.text import decode

_BUILDS = {
    **dict.fromkeys((".cpp", ".cc", ".cxx"), 'c++ -std=c++20 -O2 -pthread -o bot -x c++ "./$1"'),
    ".rs": 'rustc -O --edition 2021 --crate-name bot -o bot "./$1"',
    ".go": 'cat "./$1" > "$TMPDIR/main.go" && go build -o bot "$TMPDIR/main.go"',  # Go skips a file such as a_test.go.
}
_MAIN = re.compile(rb"\b(int|void|auto|fn|func|signed|int32_t)\s+main\s*\(")
_JAVA_NOISE = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|""".*?(?:"""|\Z)|"(?:\\.|[^"\\\n])*"?|\'(?:\\.|[^\'\\\n])*\'?', re.S
)
_JAVA_PARTS = re.compile(
    r"(?P<brace>[{}])|\bpackage\s+(?P<package>[\w.]+)|(?P<public>\bpublic\b)"
    r"|\b(?:class|enum|interface|record)\s+(?P<type>\w+)|(?P<main>\bvoid\s+main\s*\()"
)


def lone_commands(files: Files, origin: str) -> tuple[list[str], list[str]] | None:
    """Return the command and the build, if the bot is one such file."""
    if len(files) != 1:
        return None
    ((name, source),) = files.items()
    if (suffix := Path(name).suffix.lower()) == ".java":
        file, main = _java_names(decode(source))
        if not main:
            raise BadInputError(f"{origin}: no class in it has a main method. Add one, or give the file that has it.")
        build = f'cat "./$1" > "$TMPDIR/{file}.java" && javac -encoding UTF-8 -d classes "$TMPDIR/{file}.java"'
        return ["java", "-cp", "classes", main], ["sh", "-c", build, "sh", name]
    return (["./bot"], ["sh", "-c", _BUILDS[suffix], "sh", name]) if suffix in _BUILDS else None


def _java_names(source: str) -> tuple[str, str]:
    """Return the name that Java requires of the file, and the full name of the class that has `main`, if any."""
    depth, is_public = 0, False
    package, outer, public, main = "", "Main", "", ""
    for part in _JAVA_PARTS.finditer(_JAVA_NOISE.sub(" ", source)):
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


def is_lone_program(path: Path) -> bool:
    """Return whether a file is in one of these languages, and has a main function."""
    with suppress(OSError):
        return path.suffix.lower() in (*_BUILDS, ".java") and bool(_MAIN.search(path.read_bytes()))
    return False
