"""A bot's source: its files, and how they say that it is built and run."""

import json
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from shlex import join
from typing import Any

from arena.errors import BadInputError
from arena.hints import setting
from arena.programs.build_systems import is_build_file, manifest_advice
from arena.programs.files import MOST_BYTES, TARS, Files, is_litter, read_files
from arena.programs.lone_files import is_lone_program, lone_commands
from arena.programs.manifest import MANIFEST, InlineMetadata, Manifest, read_inline_metadata, read_manifest
from arena.records import WireFormat
from arena.shipped import HOUSE_BOTS, shipped
from arena.text import decode, name_key, unreadable

LONGEST_NAME = 64
SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".c")
MAIN_NAMES = ("bot", "main")  # Of several scripts, the one with such a name is run.
CALLS_PLAY = re.compile(rb"^(?![ \t]*+(?:def|function)\b)[^#\n]*\bplay\(", re.M)
_INTERPRETED = tuple(suffix for suffix in SCRIPTS if suffix != ".c")
_SIGNS_OF_A_BOT = re.compile(rb"arena|play|ready|stdin|exec|spawn|input|agent|system|subprocess|ctypes|cffi")


@dataclass(frozen=True)
class Source:
    name: str
    files: Files
    command: list[str]
    build: list[str]  # Empty if there is nothing to build.
    protocol: WireFormat
    dependencies: list[str]
    requires_python: str
    params: dict[str, Any] = field(default_factory=dict)
    grants: frozenset[str] = frozenset()  # As --allow spells them. They are no part of the version.
    author: int | None = None  # The competitor whose code this is. None for the organiser's own.
    saw_game: bool = False  # At its check, it could load the game's code.

    @cached_property
    def files_digest(self) -> str:
        """A hash of the files. The name of a lone script is left out."""
        lone = len(self.files) == 1
        total = sha256()
        for name, data in sorted(self.files.items()):
            total.update((Path(name).suffix.lower() if lone else name).encode() + b"\0" + sha256(data).digest())
        return total.hexdigest()

    @property
    def digest(self) -> str:
        """The hash that identifies the version."""
        return self.digest_with(self.params)

    def digest_with(self, params: Mapping[str, Any]) -> str:
        """Return the version's hash as it would be with these params in place of its own."""
        if not params:
            return self.files_digest
        return sha256(json.dumps([self.files_digest, params], sort_keys=True).encode()).hexdigest()

    @property
    def compiles_one_file(self) -> str | None:
        """The C file that is compiled by itself, if the bot has the build that Arena gives a .c script."""
        script = self.build[-2].removeprefix("./") if self.build[1:] else ""
        return script if self.build and self.build == usual_commands(script)[1] else None

    def with_params(self, params: Mapping[str, Any]) -> "Source":
        """Return the source with these params added. They replace any with the same keys."""
        return replace(self, params={**self.params, **params}) if params else self


def read_source(name: str, path: Path, most_bytes: int = MOST_BYTES) -> Source:
    return source_of(name, read_files(path, most_bytes), str(path))


def house_source(name: str) -> Source:
    return read_source(name, shipped(f"bots/{name}.py"))


def source_of(name: str, files: Files, origin: str) -> Source:
    """Work out from a bot's files how to build and run it. Error messages call the files `origin`."""
    manifest = Manifest([], [])
    if found := next((one for one in files if one.lower() == MANIFEST), None):
        manifest = read_manifest(decode(files[found]), f"{origin}: {found}")
    command, build = manifest.command, manifest.build
    if not command:
        command, build = lone_commands(files, origin) or usual_commands(_main_script(files, origin))
    metadata = InlineMetadata()
    if command[0] in ("python", "python3") and command[1:] and command[1].lower().endswith(".py"):
        script = command[1].removeprefix("./")
        if script not in files:
            raise BadInputError(
                f'{origin}: its command names "{script}", which is not among its files. Mend {MANIFEST}.'
            )
        where = f"{origin}: the script's `# /// script` block"
        metadata = read_inline_metadata(decode(files[script]), where)
    return Source(name, files, command, build, manifest.protocol, metadata.dependencies, metadata.requires_python)


def _main_script(files: Files, origin: str) -> str:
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
        f' folder or zip with bot.py in it, or with a {MANIFEST} such as: command = "python my_bot.py"'
    )


def may_be_the_bot(script: str, files: Files) -> bool:
    """Return False for a script that is at most a helper, because no script has any sign of speaking to Arena."""
    if script.lower().endswith(".c"):  # Only its build can tell.
        return True
    return any(_SIGNS_OF_A_BOT.search(data) for name, data in files.items() if name.lower().endswith(_INTERPRETED))


def usual_commands(script: str) -> tuple[list[str], list[str]]:
    suffix = Path(script).suffix.lower()
    if suffix == ".py":
        return ["python", script], []
    if suffix == ".c":
        return ["./bot"], ["cc", "-O2", "-o", "bot", "-x", "c", f"./{script}", "-lm"]
    return (["node", f"./{script}"] if suffix in SCRIPTS else [f"./{script}"]), []


def checked_name(name: str, how_to_rename: str) -> str:
    name = unicodedata.normalize("NFC", name).strip()
    if not 0 < len(name) <= LONGEST_NAME or re.search("[\0\ud800-\udfff]", name):
        raise BadInputError(
            f'"{name[:80]}" cannot be a name: a name is 1 to {LONGEST_NAME} characters. {how_to_rename}'
        )
    if name_key(name) in HOUSE_BOTS:
        raise BadInputError(f'the name "{name}" is reserved for a house bot. {how_to_rename}')
    return name


def default_name(path: Path) -> str:
    return path.resolve().name if path.is_dir() else file_stem(path.name)


def file_stem(filename: str) -> str:
    return Path(re.sub(r"\.tar(?=\.gz$)", "", filename, flags=re.I)).stem


def bots_within(folder: Path, each: bool) -> list[Path]:
    """Return the bots that a folder collects, or the folder itself if it is one bot."""
    try:
        entries = [path for path in sorted(folder.iterdir()) if not is_litter(path.name)]
    except OSError as error:
        raise unreadable(folder, error) from None
    bots = [path for path in entries if path.is_dir() or path.name.lower().endswith((*SCRIPTS, ".zip", *TARS))]
    # The source files of one project have only one main function.
    programs = [*filter(is_lone_program, entries)]
    is_project = any(is_build_file(path.name) or path.name.lower() == MANIFEST for path in entries)
    if each or (len(programs) > 1 and not is_project):
        return sorted([*bots, *programs]) or [folder]
    if any(path.name.lower() == MANIFEST for path in entries):
        return [folder]
    scripts = [path for path in bots if path.is_file() and path.suffix.lower() in SCRIPTS]
    main = [path for path in scripts if path.stem.lower() in MAIN_NAMES]
    playing = [path for path in bots if _plays(path)]
    if main and len(playing) > 1:
        raise BadInputError(
            f"{folder}: is this one bot, or many? For many, add {setting('each', True)}. For one, add a"
            f" {MANIFEST} with: command = {json.dumps(join(['python', main[0].name]), ensure_ascii=False)}"
        )
    if not playing and any(is_build_file(path.name) for path in entries):  # Its src/ and include/ are no bots.
        return [folder]
    if main or (len(playing) == 1 and playing[0] in scripts) or (len(scripts) == 1 and not playing):
        return [folder]
    return bots or [folder]


def _plays(path: Path) -> bool:
    try:
        if path.is_dir():
            return any(one.name.lower() == MANIFEST or (one.is_file() and _plays(one)) for one in path.iterdir())
        suffix = path.suffix.lower()
        return suffix == ".zip" or (suffix in SCRIPTS and bool(CALLS_PLAY.search(decode(path.read_bytes()).encode())))
    except OSError:
        return False
