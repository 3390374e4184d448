"""A project in a compiled language that has no bot.toml."""

import shutil

import pytest

from arena.coursework.handin import bot_from_handin
from arena.errors import BadInputError
from arena.programs.files import folder_entries
from arena.programs.source import bots_within, source_of
from tests.support.games import COIN

CMAKE = "cmake_minimum_required(VERSION 3.10)\nproject(mine C CXX)\nadd_executable(clever bot.cpp arena.c)\n"
MAKE = "all:\n\tcc -c arena.c\n\tc++ -o clever bot.cpp arena.o\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "build_file", "tool", "cause"),
    [
        ("cpp", ("CMakeLists.txt", CMAKE), "cmake", "does not use CMakeLists.txt"),
        ("cpp", ("Makefile", MAKE), "make", "does not use Makefile"),
        ("cpp", None, "c++", "does not compile .cpp files"),
        ("c", None, "cc", "does not link several .c files"),
    ],
)
def test_the_check_prints_a_manifest_that_works_in_place_of_a_linker_error(arena, language, build_file, tool, cause):
    if not (shutil.which(tool) and shutil.which("c++")):
        pytest.skip(f"it needs {tool} and c++")
    arena("new", f"me.{language}")
    (arena.folder / "me/bot.toml").unlink()
    if build_file:
        arena.write(f"me/{build_file[0]}", build_file[1])
    check = "check", "./me", "--game", arena.write("coin.py", COIN)
    said = arena(*check, code=1).stdout
    assert cause in said and "undefined" not in said
    arena.write("me/bot.toml", "\n".join(line.strip() for line in said.splitlines() if ' = "' in line))
    arena(*check)


@pytest.mark.parametrize(
    ("files", "line"),
    [
        ({"CMakeLists.txt": "project(ace)\nadd_executable(${PROJECT_NAME} src/a.cpp)"}, 'command = "out/ace"'),
        ({"CMakeLists.txt": CMAKE, "Makefile": "", "tune.py": "print(1)"}, 'command = "out/clever"'),
        ({"meson.build": "executable('ace', 'a.cpp')"}, 'command = "out/ace"'),
        ({"Cargo.toml": '[package]\nname = "ace"', "plot.py": "print(1)"}, 'command = "target/release/ace"'),
        ({"go.mod": "", "main.go": ""}, 'build = "go build -o bot ."'),
        ({"Ace.csproj": "", "Program.cs": ""}, 'command = "dotnet out/bot.dll"'),
        ({"pom.xml": "", "src/main/java/Bot.java": ""}, 'command = "java -cp out Bot"'),
        ({"Bot.java": "", "Json.java": ""}, 'build = "javac -d out \\*.java"'),
    ],
)
def test_a_project_is_refused_with_a_manifest_for_its_build_system(arena, files, line):
    for name, text in {**files, "src/notes.txt": "", "include/notes.txt": ""}.items():
        arena.write(f"me/{name}", text)
    with pytest.raises(BadInputError, match=line):
        source_of("me", {name: text.encode() for name, text in files.items()}, "me")
    with pytest.raises(BadInputError, match=line):
        bot_from_handin("me", [*folder_entries(arena.folder / "me")], False, 2**20, [])


def test_a_lone_java_file_needs_a_main_method():
    with pytest.raises(BadInputError, match="no class in it has a main method"):
        source_of("me", {"Bot.java": b"class Bot { /* void main() */ }"}, "me")


def test_the_subdirectories_of_a_project_are_not_a_collection_of_bots(arena):
    for name in ("CMakeLists.txt", "src/bot.cpp", "include/bot.h"):
        arena.write(name, "")
    assert bots_within(arena.folder, each=False) == [arena.folder]


@pytest.mark.parametrize(
    ("script", "text", "command"),
    [("me.py", b"import arena_protocol", ["python", "me.py"]), ("me.c", b"int main() {}", ["./bot"])],
)
def test_a_script_beside_a_build_file_is_still_the_bot(script, text, command):
    assert source_of("me", {script: text, "Makefile": b"", "notes.cpp": b""}, "me").command == command


def test_a_compiler_error_is_still_shown(arena):
    arena.write("me/bot.c", "int main() { return missing; }")
    arena.write("me/Makefile", "")
    said = arena("check", "./me", code=1).stdout
    assert "missing" in said and "Only bot.c was compiled" in said


def test_several_whole_programs_are_a_collection_and_one_with_its_parts_is_not(arena):
    for name, text in {
        "all/a.cpp": "int main() {}",
        "all/b.rs": "fn main() {}",
        "one/main.cpp": "int main() {}",
    }.items():
        arena.write(name, text)
    arena.write("one/parts.cpp", "int part() {}")
    assert [path.name for path in bots_within(arena.folder / "all", each=False)] == ["a.cpp", "b.rs"]
    assert bots_within(arena.folder / "one", each=False) == [arena.folder / "one"]
