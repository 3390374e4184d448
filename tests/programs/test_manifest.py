"""bot.toml, inline metadata, and the limit on a bot's size."""

import pytest

from arena.errors import BadInputError
from arena.programs.files import files_of, read_files
from arena.programs.manifest import MAX_CONFIG_CHARACTERS, Excluded, read_inline_metadata, read_manifest
from arena.programs.source import source_of
from tests.programs.test_files import zipped

LONG_KEY = "a." * MAX_CONFIG_CHARACTERS + "a = 1"


@pytest.mark.parametrize(
    "files",
    [{"bot.toml": LONG_KEY, "bot.py": ""}, {"bot.py": f"# /// script\n# {LONG_KEY}\n# ///\n"}],
    ids=["bot.toml", "inline"],
)
def test_a_long_dotted_key_is_refused_before_it_is_parsed(files):
    with pytest.raises(BadInputError, match="longer than 8,192 characters"):
        source_of("me", files_of("me.zip", zipped(files)), "me.zip")


@pytest.mark.parametrize("line", ["\n", " ", "# /// script\n", "#\n", "play ", "import \t"])
def test_no_pattern_is_quadratic(line):
    """Parse a huge script, on which a regular expression with quadratic running time would take hours."""
    script = (line * 300_000).encode()
    assert source_of("me", files_of("me.zip", zipped({"bot.py": script, "b.py": script})), "").dependencies == []


def test_inline_metadata_runs_to_the_last_closing_line():
    script = '# /// script\n# dependencies = ["a"]\n# x = """\n# ///\n# """\n# ///\nimport a\n'
    assert read_inline_metadata(script, "").dependencies == ["a"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('protocol = "json"', 'Did you mean "jsonl"'),
        ("exclude = 3", "Give a list"),
        ('build = "make"', "needs a command"),
        (f"exclude = {['a'] * 101}", "more than 100 patterns"),
    ],
)
def test_a_bad_manifest_is_explained(text, words):
    with pytest.raises(BadInputError, match=words):
        read_manifest(text, "bot.toml")


def test_what_the_patterns_exclude():
    excluded = Excluded(("target/", "*.log", "/bot", "data\\raw", "*.toml", "/*.bin", "**/x/*.y", "src/**/*.o"))
    left_out = ["target/debug/a", "src/target/a", "a.log", "logs/b.log", "bot", "data/raw/1.csv", "Cargo.toml"]
    kept = ["targets", "a.logic", "src/bot", "bot.py", "data/clean", "old/data/raw", "bot.toml"]
    left_out += ["w.bin", "a/x/b.y", "src/a.o", "src/a/b/c.o"]
    kept += ["src/w.bin", "x/a/b.y", "a.o"]
    assert [path for path in left_out + kept if path in excluded] == left_out


@pytest.mark.parametrize(
    ("patterns", "kept"),
    [
        (["*.bin", "!model.bin"], ["data/model.bin", "data/notes.txt", "model.bin"]),
        (["data", "!./data/model.bin"], ["data/model.bin", "model.bin", "old.bin"]),
        (["!model.bin", "*.bin"], ["data/notes.txt"]),
    ],
)
def test_a_later_pattern_with_an_exclamation_mark_keeps_a_file(arena, patterns, kept):
    files = dict.fromkeys(["bot.py", "model.bin", "old.bin", "data/model.bin", "data/notes.txt"], "")
    files["bot.toml"] = f"exclude = {patterns}"
    for name, text in files.items():
        arena.write(f"me/{name}", text)
    assert sorted(read_files(arena.folder / "me")) == ["bot.py", "bot.toml", *kept]
    assert sorted(files_of("me.zip", zipped(files))) == ["bot.py", "bot.toml", *kept]


def test_a_link_that_is_excluded_is_no_error(arena):
    arena.write("me/bot.toml", 'exclude = ["data/", "*.bin", "!model.bin"]')
    arena.write("me/bot.py", "")
    (arena.folder / "me/data").symlink_to(arena.folder)
    assert sorted(read_files(arena.folder / "me")) == ["bot.py", "bot.toml"]


def test_a_pattern_that_would_make_a_backtracking_matcher_hang_is_matched():
    assert "a" * 200 not in Excluded(("*a" * 30 + "b",))


@pytest.mark.parametrize("pattern", ["!", "[z-a]"])
def test_a_bad_pattern_is_explained(pattern):
    with pytest.raises(BadInputError, match=r"me\.zip: bot\.toml: `exclude` has a bad pattern"):
        files_of("me.zip", zipped({"bot.toml": f'exclude = ["{pattern}"]', "bot.py": ""}))


def test_a_folder_and_its_zip_exclude_the_same(arena):
    files = {"bot.toml": 'exclude = ["target"]', "bot.py": "", "target/big": "x" * 5000}
    for name, text in files.items():
        arena.write(f"me/{name}", text)
    wrapped = zipped({f"me/{name}": text for name, text in files.items()})
    assert read_files(arena.folder / "me", 1000) == files_of("me.zip", wrapped, 1000)
    assert sorted(files_of("me.zip", wrapped)) == ["bot.py", "bot.toml"]


def test_a_refusal_names_the_largest_files_and_the_organiser_can_raise_the_limit(arena):
    arena.bot("me/bot.py")
    for name, size in (("weights.bin", 3 * 2**20), ("book.bin", 2**20)):
        (arena.folder / "me" / name).write_bytes(bytes(size))
    message = arena.refuses("check", "./me", "--bot-size", "2MB")
    assert "weights.bin (3 MB), book.bin (1 MB)" in message and "--bot-size" in message
    assert arena.submit("./me", bot_size="5MB", players=2).passed


def test_what_cargo_needs_of_vendored_crates_stays(arena):
    kept = [".cargo/config.toml", "bot.py", "vendor/dep/.cargo-checksum.json", "vendor/dep/.github/ci.yml"]
    litter = [".cargo/credentials.toml", ".env", ".git/vendor/a", "vendor/.DS_Store", "vendor/__pycache__/a.pyc"]
    for name in kept + litter:
        arena.write(f"me/{name}", "")
    wrapped = zipped({f"me/{name}": "" for name in kept + litter})
    assert sorted(read_files(arena.folder / "me")) == sorted(files_of("me.zip", wrapped)) == kept


def test_a_command_that_was_pasted_with_no_break_spaces_is_split():
    assert read_manifest('command = "python\xa0bot.py"', "").command == ["python", "bot.py"]
