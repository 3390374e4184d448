"""Reading a bot's files, from a script, a folder or a zip, within limits."""

import io
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from arena.errors import BadInputError
from arena.text import decode, unreadable

Files = dict[str, bytes]  # By relative path, with forward slashes.

MOST_BYTES = 100 * 2**20  # Unpacked.
MOST_FILES = 1000
_MOST_ZIP_ENTRIES = 20_000  # With folders and litter.
_LITTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}
_TEXT = (".py", ".js", ".mjs", ".cjs", ".c", ".h", ".sh", ".toml")


def read_files(path: Path, as_stored: bool = False) -> Files:
    """`as_stored` is for a folder that Arena wrote. It is taken byte for byte, so that it keeps its version."""
    try:
        if path.is_dir():
            return dict(_walk(path, path)) if as_stored else _gathered(_walk(path, path), str(path))
        if not stat.S_ISREG(path.stat().st_mode):
            raise BadInputError(f"{path}: not a file or a folder. Give a bot's script, folder or zip.")
        return files_of(path.name, _head(path))
    except OSError as error:
        raise unreadable(Path(error.filename or path), error) from None


def files_of(filename: str, data: bytes) -> Files:
    """The files of one script or zip, as read or uploaded."""
    if filename.lower().endswith(".zip"):
        return _unwrapped(_gathered(_unzip(data, filename), filename))
    return _gathered([("/".join(_parts(re.split(r"[/\\]", filename)[-1], filename)), data)], filename)


def is_litter(name: str) -> bool:
    """What editors, version control and operating systems leave lying about."""
    return name.startswith(".") or name.lower() in _LITTER


def _head(path: Path) -> bytes:
    with open(path, "rb") as file:
        return file.read(MOST_BYTES + 1)


def _walk(root: Path, folder: Path) -> Iterator[tuple[str, bytes]]:
    for path in sorted(folder.iterdir()):
        if is_litter(path.name) or (path / "pyvenv.cfg").exists() or (path / "league.sqlite").exists():
            continue
        # A link could name any file of the organiser's, and hand it to the bot.
        if path.is_symlink() and not (path.is_file() and path.resolve().is_relative_to(root.resolve())):
            raise BadInputError(f"{path}: a link, and not to a file of this bot. Put the file itself there.")
        if path.is_dir():
            yield from _walk(root, path)
        elif path.is_file():
            yield "/".join(_parts(path.relative_to(root).as_posix(), str(root))), _head(path)


def _unzip(data: bytes, origin: str) -> Iterator[tuple[str, bytes]]:
    try:
        if data.count(b"PK\x01\x02") > _MOST_ZIP_ENTRIES:  # Before the directory is parsed into memory.
            raise _too_many(origin)
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES:
                raise _too_large(origin)
            for entry in archive.infolist():
                name = _zip_name(entry).replace("\\", "/")
                parts = [] if name.endswith("/") else _parts(name, origin)
                if not parts or any(map(is_litter, parts)):
                    continue
                if stat.S_ISLNK(entry.external_attr >> 16):
                    raise BadInputError(f'{origin}: "{name}" is a link. Put the file itself in the zip.')
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # Others unpack unbounded.
                    raise BadInputError(
                        f"{origin}: it uses an unusual compression. Zip it again with the default (deflate)."
                    )
                with archive.open(entry) as file:
                    yield "/".join(parts), file.read(entry.file_size + 1)
    except BadInputError:
        raise
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OSError, OverflowError) as error:
        raise BadInputError(
            f"{origin}: not a zip that can be read ({error}). Zip it again, with no password."
        ) from None


def _zip_name(entry: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 names without saying so."""
    try:
        return entry.filename if entry.flag_bits & 0x800 else entry.filename.encode("cp437").decode()
    except UnicodeError:
        return entry.filename


def _parts(name: str, origin: str) -> list[str]:
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if ".." in parts or name.startswith("/") or re.match(r"[A-Za-z]:/", name):
        raise BadInputError(f'{origin}: "{name}" lies outside the bot\'s folder. Zip the folder itself.')
    if not parts or not name.isprintable() or len(name.encode()) > 240:
        raise BadInputError(f'{origin}: "{name[:80]}" is no usable file name. Give it a short and plain one.')
    return parts


def _gathered(found: Iterable[tuple[str, bytes]], origin: str) -> Files:
    files: Files = {}
    size = 0
    for name, data in found:
        size += len(data)
        if size > MOST_BYTES:
            raise _too_large(origin)
        if len(files) == MOST_FILES:
            raise _too_many(origin)
        files[name] = _as_saved_cleanly(name, data)
    if clash := next((name for name in files if any(str(up) in files for up in Path(name).parents)), None):
        raise BadInputError(f'{origin}: "{clash}" lies within something that is also a file. Zip the folder again.')
    return files


def _as_saved_cleanly(name: str, data: bytes) -> bytes:
    """Source code as UTF-8 with plain newlines, so that it runs, and is the same version, however it was saved.

    All else stays byte for byte. So does a script with a NUL in it: that carries binary data, as a zipapp does.
    """
    is_script = data.lstrip(b"\xef\xbb\xbf").startswith(b"#!")
    is_source = b"\0" not in data if is_script else name.lower().endswith(_TEXT)
    if not is_source or re.match(rb"(?:.*\n)?[ \t]*#.*coding[:=][ \t]*(?!utf-?8)\w", data[:300], re.I):
        return data  # Python reads a file that declares another encoding by itself.
    text = decode(data)
    return data if "\0" in text else text.encode()


def _unwrapped(files: Files) -> Files:
    while len({name.partition("/")[0] for name in files}) == 1 and all("/" in name for name in files):
        files = {name.partition("/")[2]: data for name, data in files.items()}
    return files


def _too_large(origin: str) -> BadInputError:
    return BadInputError(
        f"{origin}: more than {MOST_BYTES >> 20} MB, the limit for a bot. Leave out what it does not need."
    )


def _too_many(origin: str) -> BadInputError:
    return BadInputError(
        f"{origin}: more than {MOST_FILES:,} files, the limit for a bot. Leave out what it does not need."
    )


def write_files(files: Files, folder: Path) -> None:
    """Make `folder`. Every file is executable, as zips and Windows do not keep that bit."""
    folder.mkdir(parents=True)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with open(os.open(folder / name, os.O_WRONLY | os.O_CREAT, 0o755), "wb") as file:
            file.write(data)
