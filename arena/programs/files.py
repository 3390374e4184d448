"""Reading a bot's files, from a script, a folder, a zip or a .tar.gz, within limits."""

import gzip
import io
import os
import posixpath
import re
import stat
import tarfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

from arena.config.settings import Settings
from arena.errors import BadInputError
from arena.hints import pointer, setting
from arena.programs.manifest import MANIFEST, MOST_CHARACTERS, Excluded, read_manifest
from arena.text import decode, short_size, unreadable

Files = dict[str, bytes]  # By relative path, with forward slashes.

MOST_BYTES = Settings().bot_size  # Unpacked, unless the organiser allows more.
MOST_FILES = 1000
_MOST_ENTRIES = 20_000  # Of a zip, with folders and litter. A folder is counted no further.
TARS = (".tar.gz", ".tgz")
_TAR_OVERHEAD = 2048 * _MOST_ENTRIES  # For the headers.
_LARGEST_SHOWN = 3
_LEAVE_OUT = f'Leave out what it does not need, with a line such as exclude = ["data"] in its {MANIFEST}.'
_LITTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}
SOURCE_CODE = (".py", ".js", ".mjs", ".cjs", ".c", ".h", ".sh", ".toml", ".java", ".rs", ".go", ".cpp", ".cc", ".hpp")


class FileEntry(NamedTuple):
    """A file that has not been read."""

    name: str
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]

    def read(self, most: int | None = None) -> bytes:
        with self.open() as file:
            return file.read(self.size if most is None else min(most, self.size))


def read_files(path: Path, most_bytes: int = MOST_BYTES) -> Files:
    try:
        if path.is_dir():
            return _gathered(folder_entries(path), str(path), most_bytes)
        if not stat.S_ISREG(path.stat().st_mode):
            raise BadInputError(f"{path}: not a file or a folder. Give a bot's script, folder or zip.")
        with open(path, "rb") as file:
            return files_of(path.name, file, most_bytes)
    except OSError as error:
        raise unreadable(Path(error.filename or path), error) from None


def folder_entries(folder: Path) -> Iterator[FileEntry]:
    top = [file_entry(one, one.name) for one in folder.iterdir() if one.name.lower() == MANIFEST and one.is_file()]
    return islice(_walk(folder, folder, _excluded(top, str(folder))), _MOST_ENTRIES)


def stored_files(folder: Path) -> Files:
    """Read a folder that Arena wrote, byte for byte, so that the bot keeps its version."""
    try:
        return {entry.name: entry.read() for entry in _walk(folder, folder, Excluded())}
    except OSError as error:
        raise unreadable(Path(error.filename or folder), error) from None


def files_of(filename: str, content: bytes | IO[bytes], most_bytes: int = MOST_BYTES) -> Files:
    """Read the files of one script or zip. An open file stays open, and can be read again."""
    file = io.BytesIO(content) if isinstance(content, bytes) else content
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if filename.lower().endswith(".zip"):
        return _unzip(file, filename, most_bytes)
    if filename.lower().endswith(TARS):
        return _untar(file, filename, most_bytes)
    name = "/".join(_parts(re.split(r"[/\\]", filename)[-1], filename))
    return _gathered([FileEntry(name, size, lambda: nullcontext(file))], filename, most_bytes)


def is_litter(name: str) -> bool:
    """Return whether a file is one that editors, version control or operating systems leave behind."""
    return name.startswith(".") or name.lower() in _LITTER


def _holds_litter(parts: list[str]) -> bool:
    """Cargo checks each file of a crate that is vendored, and finds those crates through its config.toml."""
    if ".cargo" in parts and parts[(place := parts.index(".cargo")) + 1 :] in ([], ["config.toml"]):
        parts = parts[:place]
    if "vendor" in parts and not any(part.startswith((".DS_Store", "._")) or part == ".git" for part in parts):
        parts = [*parts[: parts.index("vendor")], *(part for part in parts if part.lower() in _LITTER)]
    return any(map(is_litter, parts))


def file_entry(path: Path, name: str) -> FileEntry:
    return FileEntry(name, path.stat().st_size, lambda: path.open("rb"))


def _excluded(entries: Iterable[FileEntry], origin: str) -> Excluded:
    for entry in entries:
        if entry.name.lower() == MANIFEST:
            text = decode(entry.read(8 * MOST_CHARACTERS + 8))  # Enough to be too long, in any encoding.
            return Excluded(read_manifest(text, where := f"{origin}: {entry.name}").exclude, where)
    return Excluded()


def _walk(root: Path, folder: Path, excluded: Excluded) -> Iterator[FileEntry]:
    for path in sorted(folder.iterdir()):
        name = path.relative_to(root).as_posix()
        if name + "/" * path.is_dir() in excluded or _holds_litter(name.split("/")):
            continue
        if (path / "pyvenv.cfg").exists() or (path / "league.sqlite").exists():
            continue
        # A link could name any file of the organiser's, and hand it to the bot.
        if path.is_symlink() and not (path.is_file() and path.resolve().is_relative_to(root.resolve())):
            if name in excluded or f"{name}/file" in excluded:
                continue
            raise BadInputError(f"{path}: a link, and not to a file of this bot. Put the file itself there.")
        if path.is_dir():
            yield from _walk(root, path, excluded)
        elif path.is_file():
            yield file_entry(path, "/".join(_parts(name, str(root))))


def _unzip(file: IO[bytes], origin: str, most_bytes: int) -> Files:
    with reading_zip(origin):
        return read_entries(entries_of_zip(file, origin), origin, most_bytes)


def _untar(file: IO[bytes], origin: str, most_bytes: int) -> Files:
    """A tar has no list of its files, so it is unpacked into memory, up to a limit, before anything is read."""

    def opened(archive: tarfile.TarFile, member: tarfile.TarInfo) -> IO[bytes]:
        return archive.extractfile(member) or io.BytesIO()

    def entries(archive: tarfile.TarFile) -> Iterator[FileEntry]:
        for count, member in enumerate(archive):
            if count == _MOST_ENTRIES:
                raise _too_many(origin, [])
            if not member.isdir() and not _holds_litter(parts := _parts(member.name, origin)):
                if not member.isfile():
                    raise BadInputError(f'{origin}: "{member.name}" is a link or a device. Pack the file itself.')
                yield FileEntry("/".join(parts), member.size, partial(opened, archive, member))

    try:
        unpacked = io.BytesIO()
        with gzip.open(file) as stream:
            while chunk := stream.read(2**20):
                if unpacked.tell() + unpacked.write(chunk) > most_bytes + _TAR_OVERHEAD:
                    raise BadInputError(
                        f"{origin}: it unpacks to more than {short_size(most_bytes)}, the limit for a bot. Leave out"
                        " what it does not need, or ask the organiser to raise the limit."
                    )
        unpacked.seek(0)
        with tarfile.open(fileobj=unpacked, mode="r:") as archive:
            return read_entries(_unwrapped(list(entries(archive))), origin, most_bytes)
    except BadInputError:
        raise
    except (tarfile.TarError, zlib.error, EOFError, OSError, ValueError, OverflowError, RecursionError) as error:
        raise BadInputError(
            f"{origin}: not a .tar.gz that can be read ({error!s:.100}). Pack it again: tar -czf bot.tar.gz main.py"
        ) from None


def read_entries(entries: list[FileEntry], origin: str, most_bytes: int) -> Files:
    """Without those that their manifest leaves out."""
    excluded = _excluded(entries, origin)
    return _gathered((entry for entry in entries if entry.name not in excluded), origin, most_bytes)


def entries_of_zip(file: IO[bytes], origin: str) -> list[FileEntry]:
    """They can be read for as long as the file is open. Call it, and read them, while `reading_zip`."""
    if count_zipped(file) > _MOST_ENTRIES:
        raise _too_many(origin, [])
    archive = zipfile.ZipFile(file)
    return _unwrapped(list(zip_entries(archive, archive.infolist(), origin)))


def count_zipped(file: IO[bytes]) -> int:
    """About how many entries a zip has, without parsing its directory into memory."""
    return sum(chunk.count(b"PK\x01\x02") for chunk in iter(partial(file.read, 2**20), b""))


@contextmanager
def reading_zip(origin: str) -> Iterator[None]:
    try:
        yield
    except BadInputError:
        raise
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OSError, OverflowError) as error:
        raise BadInputError(
            f"{origin}: not a zip that can be read ({error!s:.100}). Zip it again, with no password."
        ) from None


def zip_entries(archive: zipfile.ZipFile, infos: Iterable[zipfile.ZipInfo], origin: str) -> Iterator[FileEntry]:
    def opened(entry: zipfile.ZipInfo, name: str) -> IO[bytes]:
        if stat.S_ISLNK(entry.external_attr >> 16):
            raise BadInputError(f'{origin}: "{name}" is a link. Put the file itself in the zip.')
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # Others unpack unbounded.
            raise BadInputError(f"{origin}: it uses an unusual compression. Zip it again with the default (deflate).")
        return archive.open(entry)

    for entry in infos:
        name = zip_name(entry).replace("\\", "/")
        parts = [] if name.endswith("/") else _parts(name, origin)
        if parts and not _holds_litter(parts):
            yield FileEntry("/".join(parts), entry.file_size, partial(opened, entry, name))


def zip_name(entry: zipfile.ZipInfo) -> str:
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


def _gathered(found: Iterable[FileEntry], origin: str, most_bytes: int) -> Files:
    """Nothing is read until it is known that all fits."""
    entries = list(islice(found, _MOST_ENTRIES))
    if len(entries) > MOST_FILES:
        raise _too_many(origin, entries)
    if (size := sum(entry.size for entry in entries)) > most_bytes:
        raise BadInputError(
            f"{origin}: {short_size(size)} is more than {short_size(most_bytes)}, the limit for a bot."
            f" {largest_files({entry.name: entry.size for entry in entries})} {_LEAVE_OUT}"
            " The organiser can raise the limit" + pointer(f" with {setting('bot_size')}.", ".")
        )
    files = {entry.name: _as_saved_cleanly(entry.name, entry.read()) for entry in entries}
    if clash := next((name for name in files if any(str(up) in files for up in Path(name).parents)), None):
        raise BadInputError(f'{origin}: "{clash}" lies within something that is also a file. Zip the folder again.')
    return files


def _as_saved_cleanly(name: str, data: bytes) -> bytes:
    """Source code as UTF-8 with plain newlines, so that it runs, and is the same version, however it was saved.

    All else stays byte for byte. So does a script with a NUL in it: that carries binary data, as a zipapp does.
    """
    is_script = data.lstrip(b"\xef\xbb\xbf").startswith(b"#!")
    is_source = b"\0" not in data if is_script else name.lower().endswith(SOURCE_CODE)
    if not is_source or re.match(rb"(?:.*\n)?[ \t]*#.*coding[:=][ \t]*(?!utf-?8)\w", data[:300], re.I):
        return data  # Python reads a file that declares another encoding by itself.
    text = decode(data)
    return data if "\0" in text else text.encode()


def _unwrapped(entries: list[FileEntry]) -> list[FileEntry]:
    """Without the folders that hold all of them."""
    shared = entries and posixpath.commonpath([posixpath.dirname(entry.name) for entry in entries])
    return [entry._replace(name=entry.name[len(shared) + 1 :]) for entry in entries] if shared else entries


def largest_files(sizes: dict[str, int]) -> str:
    largest = Counter(sizes).most_common(_LARGEST_SHOWN)
    return f"Its largest files: {', '.join(f'{name} ({short_size(size)})' for name, size in largest)}."


def _too_many(origin: str, entries: list[FileEntry]) -> BadInputError:
    fullest = Counter(entry.name.partition("/")[0] for entry in entries if "/" in entry.name).most_common(1)
    where = "".join(f" {count:,} of them are in {folder}/." for folder, count in fullest)
    return BadInputError(f"{origin}: more than {MOST_FILES:,} files, the limit for a bot.{where} {_LEAVE_OUT}")


def write_files(files: Files, folder: Path) -> None:
    """Make `folder`. Every file is executable, as zips and Windows do not keep that bit."""
    folder.mkdir(parents=True)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with open(os.open(folder / name, os.O_WRONLY | os.O_CREAT, 0o755), "wb") as file:
            file.write(data)
