"""Load and pack the files of a game that has its own referee: a .jar, or a .toml file and the files that it names.

A league and a cluster store these files as one zip, called a package. The same files always give the same bytes.
"""

import io
import os
import re
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from arena.errors import BadInputError
from arena.games.outside.base import RefereeGame
from arena.games.outside.codingame import check_jar, codingame_class
from arena.games.outside.command import CommandGame, RefereeFile, command_class, read_referee_file
from arena.text import read_limited, short_size, unreadable

_MAX_PACKAGE_BYTES, _MAX_PACKAGE_FILES = 500 * 2**20, 20_000
_MAX_TOML_BYTES = 2**16
_FILES_DIRECTORY_IN_ZIP = "files/"  # The .toml file, if there is one, is outside this directory of the zip.
_SHELL_WORD_PATTERN = re.compile(r"""[^\s"'<>|&;()=]+""")


def load_referee(path: str) -> type[RefereeGame]:
    """Return the game class for a referee's .jar, .toml file or package. Raise `BadInputError` if it is invalid."""
    try:
        status = os.stat(path)
        return _load_referee_cached(os.path.abspath(path), status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise unreadable(Path(path), error) from None


@lru_cache(maxsize=32)
def _load_referee_cached(path: str, *_: int) -> type[RefereeGame]:
    """Load and cache the game class for a referee's file.

    The extra arguments are the file's modification time and size, so that a changed file is loaded again.
    """
    file = Path(path)
    if file.suffix.lower() == ".jar":
        check_jar(file)
        return codingame_class(path, file.name)
    if file.suffix.lower() == ".toml":
        game = command_class(path, read_referee_file(_read_toml_text(file), path), file.stem)
        _collect_referee_files(game.referee, file)
        return game
    try:
        with zipfile.ZipFile(file) as package:
            first = package.namelist()[0]
            if first.startswith(_FILES_DIRECTORY_IN_ZIP):
                return codingame_class(path, first)
            if first.lower().endswith(".toml") and package.getinfo(first).file_size <= 4 * _MAX_TOML_BYTES:
                return command_class(path, read_referee_file(package.read(first).decode(), path), Path(first).stem)
    except (zipfile.BadZipFile, IndexError, UnicodeError):
        pass
    raise BadInputError(f"{path} is not a zip of a referee that Arena made. Give the game's .toml file or its .jar.")


def _read_toml_text(file: Path) -> str:
    return read_limited(file, _MAX_TOML_BYTES, "a game's .toml file", "Shorten it.")


def _collect_referee_files(referee: RefereeFile, file: Path) -> dict[str, Path]:
    """Return a referee's files by relative path: those that `files` lists, and the local files named in its command.

    Raise `BadInputError` if they exceed the limit on size or on count.
    """
    directory, found, size = file.parent, dict[str, Path](), 0
    words = (directory / word for word in _SHELL_WORD_PATTERN.findall(referee.command) if _stays_inside_directory(word))
    for path in (*_expand_file_patterns(referee, file), *filter(os.path.isfile, words)):
        if (name := path.relative_to(directory).as_posix()) not in found:
            found[name], size = path, size + path.stat().st_size
        if size > _MAX_PACKAGE_BYTES or len(found) > _MAX_PACKAGE_FILES:
            limit = f"{short_size(_MAX_PACKAGE_BYTES)} and {_MAX_PACKAGE_FILES:,} files"
            raise BadInputError(f"{file}: its files are over the limit of {limit}. List only what the referee needs.")
    return dict(sorted(found.items()))


def _stays_inside_directory(path: str) -> bool:
    return not os.path.isabs(path) and ".." not in Path(path).parts


def _expand_file_patterns(referee: RefereeFile, file: Path) -> Iterator[Path]:
    for pattern in [referee.files] if isinstance(referee.files, str) else referee.files:
        if not _stays_inside_directory(pattern):
            raise BadInputError(
                f'{file}: "{pattern}" is outside its directory. Copy it there, and list it by that name.'
            )
        exact = file.parent / pattern
        try:
            matches = [exact] if exact.exists() else sorted(file.parent.glob(pattern))
        except ValueError:
            matches = []
        if not matches:
            raise BadInputError(
                f'{file}: its file "{pattern}" is missing. Put it in {file.parent}, or correct `files`.'
            )
        for match in matches:
            yield from _walk_files(match)


def _walk_files(path: Path) -> Iterator[Path]:
    """Yield the file itself, or every file under a directory. Skip leagues and caches, which change from run to run."""
    if path.is_file():
        yield path
    for parent, subdirectories, names in os.walk(path):
        if "league.sqlite" in names or os.path.basename(parent) in ("__pycache__", ".git", ".venv"):
            subdirectories.clear()
        else:
            yield from filter(Path.is_file, (Path(parent, name) for name in names))


def package_of(path: str) -> bytes:
    """Pack a referee's files into a zip, and return its bytes. If `path` is already a package, return its bytes."""
    game, file = load_referee(path), Path(path)
    try:
        if file.suffix.lower() == ".zip":
            return file.read_bytes()
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as package:
            if issubclass(game, CommandGame):
                package.writestr(zipfile.ZipInfo(file.name), _read_toml_text(file))
            files = _collect_referee_files(game.referee, file) if issubclass(game, CommandGame) else {file.name: file}
            for name, source in files.items():
                package.writestr(zipfile.ZipInfo(_FILES_DIRECTORY_IN_ZIP + name), source.read_bytes())
    except OSError as error:
        raise unreadable(Path(error.filename or path), error) from None
    return packed.getvalue()


def unpack(path: str, directory: Path) -> Path:
    """Extract a referee's files under `directory`, and make each executable. Return their subdirectory."""
    with zipfile.ZipFile(io.BytesIO(package_of(path))) as package:
        package.extractall(directory)
    (files := directory / _FILES_DIRECTORY_IN_ZIP).mkdir(exist_ok=True)
    for file in files.rglob("*"):
        file.chmod(0o700)
    return files


def has_same_rules(path: str, other: str) -> bool:
    """Return whether two referees have the same files, and the same values for all the settings that affect scores."""

    def rules(of: str) -> object:
        game = load_referee(of)
        with zipfile.ZipFile(io.BytesIO(package_of(of))) as package:
            files = {
                name: package.read(name) for name in package.namelist() if name.startswith(_FILES_DIRECTORY_IN_ZIP)
            }
        if not issubclass(game, CommandGame):
            return files
        return files, game.referee.command, game.referee.result, game.referee.minimize, game.referee.error_score

    return rules(path) == rules(other)
