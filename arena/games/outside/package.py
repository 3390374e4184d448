"""The files of a game that has its own referee: a .jar, or a .toml file with the files that it names.

A league and a cluster keep them as one zip, called a package. The same files always give the same package.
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

MOST_BYTES, MOST_FILES = 500 * 2**20, 20_000
_MOST_TOML_BYTES = 2**16
_FILES = "files/"  # In a package. Beside that folder lies the .toml file, if there is one.
_WORD = re.compile(r"""[^\s"'<>|&;()=]+""")


def load_referee(path: str) -> type[RefereeGame]:
    """Load a .jar, a .toml file or a package."""
    try:
        status = os.stat(path)
        return _load(os.path.abspath(path), status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise unreadable(Path(path), error) from None


@lru_cache(maxsize=32)
def _load(path: str, *_: int) -> type[RefereeGame]:
    """The other arguments change when the file does."""
    file = Path(path)
    if file.suffix.lower() == ".jar":
        check_jar(file)
        return codingame_class(path, file.name)
    if file.suffix.lower() == ".toml":
        game = command_class(path, read_referee_file(_toml_text(file), path), file.stem)
        _named_files(game.referee, file)
        return game
    try:
        with zipfile.ZipFile(file) as package:
            first = package.namelist()[0]
            if first.startswith(_FILES):
                return codingame_class(path, first)
            if first.lower().endswith(".toml") and package.getinfo(first).file_size <= 4 * _MOST_TOML_BYTES:
                return command_class(path, read_referee_file(package.read(first).decode(), path), Path(first).stem)
    except (zipfile.BadZipFile, IndexError, UnicodeError):
        pass
    raise BadInputError(f"{path} is not a game that Arena has packed. Give the game's .toml file or its .jar.")


def _toml_text(file: Path) -> str:
    return read_limited(file, _MOST_TOML_BYTES, "a game's .toml file", "Shorten it.")


def _named_files(referee: RefereeFile, file: Path) -> dict[str, Path]:
    """Return the files that `files` names, and those beside the .toml file that the command names."""
    folder, found, size = file.parent, dict[str, Path](), 0
    words = (folder / word for word in _WORD.findall(referee.command) if _is_within(word))
    for path in (*_listed_files(referee, file), *filter(os.path.isfile, words)):
        if (name := path.relative_to(folder).as_posix()) not in found:
            found[name], size = path, size + path.stat().st_size
        if size > MOST_BYTES or len(found) > MOST_FILES:
            limit = f"{short_size(MOST_BYTES)} and {MOST_FILES:,} files"
            raise BadInputError(f"{file}: its files are over the limit of {limit}. List only what the referee needs.")
    return dict(sorted(found.items()))


def _is_within(path: str) -> bool:
    return not os.path.isabs(path) and ".." not in Path(path).parts


def _listed_files(referee: RefereeFile, file: Path) -> Iterator[Path]:
    for pattern in [referee.files] if isinstance(referee.files, str) else referee.files:
        if not _is_within(pattern):
            raise BadInputError(f'{file}: "{pattern}" is outside its folder. Copy it there, and list it by that name.')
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
            yield from _files_in(match)


def _files_in(path: Path) -> Iterator[Path]:
    """Yield a file, or those of a folder. Leagues and caches are left out, since they change from run to run."""
    if path.is_file():
        yield path
    for parent, folders, names in os.walk(path):
        if "league.sqlite" in names or os.path.basename(parent) in ("__pycache__", ".git", ".venv"):
            folders.clear()
        else:
            yield from filter(Path.is_file, (Path(parent, name) for name in names))


def package_of(path: str) -> bytes:
    game, file = load_referee(path), Path(path)
    try:
        if file.suffix.lower() == ".zip":
            return file.read_bytes()
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as package:
            if issubclass(game, CommandGame):
                package.writestr(zipfile.ZipInfo(file.name), _toml_text(file))
            files = _named_files(game.referee, file) if issubclass(game, CommandGame) else {file.name: file}
            for name, source in files.items():
                package.writestr(zipfile.ZipInfo(_FILES + name), source.read_bytes())
    except OSError as error:
        raise unreadable(Path(error.filename or path), error) from None
    return packed.getvalue()


def unpack(path: str, folder: Path) -> Path:
    """Write the referee's files into a new folder, each one executable. Return the folder that holds them."""
    with zipfile.ZipFile(io.BytesIO(package_of(path))) as package:
        package.extractall(folder)
    (files := folder / _FILES).mkdir(exist_ok=True)
    for file in files.rglob("*"):
        file.chmod(0o700)
    return files


def has_same_rules(path: str, other: str) -> bool:
    """Return whether two referees have the same files, and the same keys for all that decides a game's scores."""

    def rules(of: str) -> object:
        game = load_referee(of)
        with zipfile.ZipFile(io.BytesIO(package_of(of))) as package:
            files = {name: package.read(name) for name in package.namelist() if name.startswith(_FILES)}
        if not issubclass(game, CommandGame):
            return files
        return files, game.referee.command, game.referee.result, game.referee.minimize, game.referee.error_score

    return rules(path) == rules(other)
