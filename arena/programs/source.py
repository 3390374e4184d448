"""A bot's source: its files, and the rules that infer from them how to build and start the bot."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from shlex import join
from typing import Any

from arena.errors import BadInputError
from arena.hints import setting
from arena.programs.compiled_languages import (
    is_build_file,
    is_single_file_program,
    manifest_advice,
    single_file_commands,
)
from arena.programs.files import DEFAULT_MAX_BOT_BYTES, TAR_SUFFIXES, Files, is_junk_file, read_files
from arena.programs.manifest import MANIFEST, InlineMetadata, Manifest, read_inline_metadata, read_manifest
from arena.records import WireFormat
from arena.shipped import HOUSE_BOTS, shipped
from arena.text import decode, name_key, unreadable

MAX_NAME_LENGTH = 64
SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".c")
MAIN_NAMES = ("bot", "main")  # If a bot has several scripts, the script with one of these names is run.
CALLS_PLAY = re.compile(rb"^(?![ \t]*+(?:def|function)\b)[^#\n]*\bplay\(", re.M)
_INTERPRETED_SCRIPT_SUFFIXES = tuple(suffix for suffix in SCRIPTS if suffix != ".c")
_BOT_CODE_KEYWORDS_PATTERN = re.compile(rb"arena|play|ready|stdin|exec|spawn|input|agent|system|subprocess|ctypes|cffi")


@dataclass(frozen=True)
class Source:
    """A bot's name, files and params, with the commands that build and start it. Nothing is built or installed yet."""

    name: str
    files: Files
    command: list[str]
    build: list[str]  # Empty if there is nothing to build.
    protocol: WireFormat
    dependencies: list[str]
    requires_python: str
    params: dict[str, Any] = field(default_factory=dict)
    grants: frozenset[str] = frozenset()  # The words that --allow takes. Grants do not affect the version's hash.
    author: int | None = None  # The id of the competitor whose code this is, or None for the organiser's code.
    saw_game: bool = False  # The bot could load the game's code when it was checked.

    def unmentioned(self, keys: Iterable[str]) -> list[str]:
        """Return the param names that none of the bot's files contain, and that are therefore probably misspelt."""
        return [key for key in keys if not any(key.encode() in content for content in self.files.values())]

    @cached_property
    def files_digest(self) -> str:
        """A hash of the bot's file names and contents. For a bot with one file, only the suffix of the name counts."""
        lone = len(self.files) == 1
        total = sha256()
        for name, data in sorted(self.files.items()):
            total.update((Path(name).suffix.lower() if lone else name).encode() + b"\0" + sha256(data).digest())
        return total.hexdigest()

    @property
    def digest(self) -> str:
        """The hash of the bot's files and params, which identifies the version."""
        return self.digest_with(self.params)

    def digest_with(self, params: Mapping[str, Any]) -> str:
        """Return the hash that this version would have with these params instead of its own."""
        if not params:
            return self.files_digest
        return sha256(json.dumps([self.files_digest, params], sort_keys=True).encode()).hexdigest()

    @property
    def single_c_file(self) -> str | None:
        """The name of the C file, if the bot uses Arena's default build for a single .c file. Otherwise None."""
        script = self.build[-2].removeprefix("./") if self.build[1:] else ""
        return script if self.build and self.build == usual_commands(script)[1] else None

    def with_params(self, params: Mapping[str, Any]) -> "Source":
        """Return a copy of the source with these params added. They replace existing params with the same keys."""
        return replace(self, params={**self.params, **params}) if params else self


def read_source(name: str, path: Path, max_bytes: int = DEFAULT_MAX_BOT_BYTES) -> Source:
    """Read the bot at a path, which may be a script, a directory or an archive."""
    return source_of(name, read_files(path, max_bytes), str(path))


def house_source(name: str) -> Source:
    """Read the source of the house bot with this name."""
    return read_source(name, shipped(f"bots/{name}.py"))


def source_of(name: str, files: Files, origin: str) -> Source:
    """Make a `Source` from a bot's files, by working out how to build and start it.

    `origin` names the files in error messages.
    """
    manifest = Manifest([], [])
    if found := next((one for one in files if one.lower() == MANIFEST), None):
        manifest = read_manifest(decode(files[found]), f"{origin}: {found}")
    command, build = manifest.command, manifest.build
    if not command:
        command, build = single_file_commands(files, origin) or usual_commands(_choose_main_script(files, origin))
    metadata = InlineMetadata()
    if command[0] in ("python", "python3") and command[1:] and command[1].lower().endswith(".py"):
        script = command[1].removeprefix("./")
        if script not in files:
            raise BadInputError(
                f'{origin}: its command names "{script}", which is not among its files. Correct {MANIFEST}.'
            )
        where = f"{origin}: the script's `# /// script` block"
        metadata = read_inline_metadata(decode(files[script]), where)
    return Source(name, files, command, build, manifest.protocol, metadata.dependencies, metadata.requires_python)


def _choose_main_script(files: Files, origin: str) -> str:
    """Choose the script that starts a bot whose bot.toml gives no command. Raise `BadInputError` if that is unclear."""
    scripts = [name for name in files if "/" not in name and name.lower().endswith(SCRIPTS)]
    named = [name for name in scripts if Path(name).stem.lower() in MAIN_NAMES]
    playing = [name for name in scripts if CALLS_PLAY.search(files[name])]
    executable = [name for name, data in files.items() if len(files) == 1 and data.startswith((b"#!", b"\x7fELF"))]
    kaggle = [name for name in scripts if name == "main.py" and not playing]
    script = next((found[0] for found in (named, playing, kaggle, scripts, executable) if len(found) == 1), None)
    if script and (script in executable or may_be_the_bot(script, files)):
        return script
    if advice := manifest_advice(files):
        raise BadInputError(f"{origin}: {advice}")
    if script:
        return script
    raise BadInputError(
        f"{origin}: cannot tell how to run this bot. A bot is one .py, .js, .c, .cpp, .rs, .go or .java file, or a"
        f' directory or zip with bot.py in it, or with a {MANIFEST} such as: command = "python my_bot.py"'
    )


def may_be_the_bot(script: str, files: Files) -> bool:
    """Return whether a script could be the bot itself, and not only a helper in a compiled project.

    It could be if any of the bot's scripts has a word that suggests that it talks to Arena.
    """
    if script.lower().endswith(".c"):  # Only building a C file can show whether it is the bot.
        return True
    return any(
        _BOT_CODE_KEYWORDS_PATTERN.search(data)
        for name, data in files.items()
        if name.lower().endswith(_INTERPRETED_SCRIPT_SUFFIXES)
    )


def usual_commands(script: str) -> tuple[list[str], list[str]]:
    """Return the default start command and build command for a script, going by its suffix."""
    suffix = Path(script).suffix.lower()
    if suffix == ".py":
        return ["python", script], []
    if suffix == ".c":
        return ["./bot"], ["cc", "-O2", "-o", "bot", "-x", "c", f"./{script}", "-lm"]
    return (["node", f"./{script}"] if suffix in SCRIPTS else [f"./{script}"]), []


def checked_name(name: str, how_to_rename: str) -> str:
    """Normalise a bot's name. Raise `BadInputError`, ending in `how_to_rename`, if it is invalid or reserved."""
    name = unicodedata.normalize("NFC", name).strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH or re.search("[\0\ud800-\udfff]", name):
        raise BadInputError(
            f'"{name[:80]}" cannot be a name: a name is 1 to {MAX_NAME_LENGTH} characters. {how_to_rename}'
        )
    if name_key(name) in HOUSE_BOTS:
        raise BadInputError(f'the name "{name}" is reserved for a house bot. {how_to_rename}')
    return name


def default_name(path: Path) -> str:
    """Return the name that a bot gets from its path: the directory's name, or the file's name without its suffix."""
    return path.resolve().name if path.is_dir() else file_stem(path.name)


def file_stem(filename: str) -> str:
    """Return a file name without its suffix. `.tar.gz` counts as one suffix."""
    return Path(re.sub(r"\.tar(?=\.gz$)", "", filename, flags=re.I)).stem


def bots_within(folder: Path, each: bool) -> list[Path]:
    """Return the paths of the bots in a directory of several bots, or only the directory if it is a single bot.

    With `each`, every script, archive and subdirectory counts as a separate bot.
    """
    try:
        entries = [path for path in sorted(folder.iterdir()) if not is_junk_file(path.name)]
    except OSError as error:
        raise unreadable(folder, error) from None
    bots = [path for path in entries if path.is_dir() or path.name.lower().endswith((*SCRIPTS, ".zip", *TAR_SUFFIXES))]
    # A project has only one main function, so several of them suggest several bots.
    programs = [*filter(is_single_file_program, entries)]
    is_project = any(is_build_file(path.name) or path.name.lower() == MANIFEST for path in entries)
    if each or (len(programs) > 1 and not is_project):
        return sorted([*bots, *programs]) or [folder]
    if any(path.name.lower() == MANIFEST for path in entries):
        return [folder]
    scripts = [path for path in bots if path.is_file() and path.suffix.lower() in SCRIPTS]
    main = [path for path in scripts if path.stem.lower() in MAIN_NAMES]
    playing = [path for path in bots if _looks_like_a_bot(path)]
    if main and len(playing) > 1:
        raise BadInputError(
            f"{folder}: this could be one bot or many. For many, add {setting('each', True)}. For one, add a"
            f" {MANIFEST} with: command = {json.dumps(join(['python', main[0].name]), ensure_ascii=False)}"
        )
    # A project's src/ and include/ directories are not bots.
    if not playing and any(is_build_file(path.name) for path in entries):
        return [folder]
    if main or (len(playing) == 1 and playing[0] in scripts) or (len(scripts) == 1 and not playing):
        return [folder]
    return bots or [folder]


def _looks_like_a_bot(path: Path) -> bool:
    """Return whether a path looks like a whole bot: a zip, a script that calls `play`, or a directory with either.

    A directory with a bot.toml counts too.
    """
    try:
        if path.is_dir():
            return any(
                one.name.lower() == MANIFEST or (one.is_file() and _looks_like_a_bot(one)) for one in path.iterdir()
            )
        suffix = path.suffix.lower()
        return suffix == ".zip" or (suffix in SCRIPTS and bool(CALLS_PLAY.search(decode(path.read_bytes()).encode())))
    except OSError:
        return False
