"""Reading and writing a bot's files. They come from a script, a directory, a zip or a .tar.gz, within size limits.

A parameter called `origin` is the name by which error messages refer to the files.
"""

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
from itertools import chain, islice
from pathlib import Path
from typing import IO, NamedTuple, Self

from arena.config.settings import Settings
from arena.errors import BadInputError
from arena.hints import pointer, setting
from arena.programs.manifest import MANIFEST, MAX_CONFIG_CHARACTERS, Excluded, read_manifest
from arena.text import decode, short_size, unreadable

Files = dict[str, bytes]  # The contents by relative path, with forward slashes.

DEFAULT_MAX_BOT_BYTES = Settings().bot_size  # The default limit on a bot's unpacked size. The organiser can raise it.
MAX_BOT_FILES = 1000
# This count includes an archive's directories and ignored files. Listing a directory also stops here.
_MAX_LISTED_ENTRIES = 20_000
TAR_SUFFIXES = (".tar.gz", ".tgz")
_MAX_TAR_HEADER_BYTES = 2048 * _MAX_LISTED_ENTRIES  # Room for the headers of the entries.
# Before Python 3.11.10 and 3.12.6, `tarfile` takes quadratic time to parse a pax header. So the squares of those
# headers' sizes have a limit. It allows one header of 46 KB, or 20,000 of the usual size.
_MAX_SUM_OF_SQUARED_PAX_HEADER_SIZES = 2**31
_MAX_GLOBAL_PAX_HEADER_CHARACTERS = 256  # `tarfile` copies a global header into every member. Git writes 47.
_PAX_HEADER_TYPES = (tarfile.XHDTYPE, tarfile.XGLTYPE, tarfile.SOLARIS_XHDTYPE)
_NUMBER_OF_LARGEST_FILES_SHOWN = 3
_EXCLUDE_FILES_ADVICE = f'Leave out what it does not need, with a line such as exclude = ["data"] in its {MANIFEST}.'
_JUNK_FILE_NAMES = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}
SOURCE_CODE = (".py", ".js", ".mjs", ".cjs", ".c", ".h", ".sh", ".toml", ".java", ".rs", ".go", ".cpp", ".cc", ".hpp")


class FileEntry(NamedTuple):
    """A file in a directory or an archive whose name and size are known, but whose contents are not read yet."""

    name: str
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]

    def read(self, max_bytes: int | None = None) -> bytes:
        """Read the file, up to its declared size and at most `max_bytes`."""
        with self.open() as file:
            return file.read(self.size if max_bytes is None else min(max_bytes, self.size))


def read_files(path: Path, max_bytes: int = DEFAULT_MAX_BOT_BYTES) -> Files:
    """Read a bot's files from a script, a directory or an archive. Raise `BadInputError` if they exceed a limit."""
    try:
        if path.is_dir():
            return _read_entries_within_limits(folder_entries(path), str(path), max_bytes)
        if not stat.S_ISREG(path.stat().st_mode):
            raise BadInputError(f"{path}: not a file or a directory. Give a bot's script, directory or zip.")
        with open(path, "rb") as file:
            return files_of(path.name, file, max_bytes)
    except OSError as error:
        raise unreadable(Path(error.filename or path), error) from None


def folder_entries(folder: Path) -> Iterator[FileEntry]:
    """List the files of a bot's directory without reading them. Skip junk files, and those that bot.toml excludes."""
    top = [file_entry(one, one.name) for one in folder.iterdir() if one.name.lower() == MANIFEST and one.is_file()]
    return islice(_walk_bot_directory(folder, folder, _read_exclude_patterns(top, str(folder))), _MAX_LISTED_ENTRIES)


def stored_files(folder: Path) -> Files:
    """Read a bot's directory that Arena wrote. The bytes are not normalised, so the version's hash stays the same."""
    try:
        return {entry.name: entry.read() for entry in _walk_bot_directory(folder, folder, Excluded())}
    except OSError as error:
        raise unreadable(Path(error.filename or folder), error) from None


def files_of(filename: str, content: bytes | IO[bytes], max_bytes: int = DEFAULT_MAX_BOT_BYTES) -> Files:
    """Read a bot's files from the contents of one script, zip or .tar.gz.

    If `content` is an open file, it stays open and can be read again.
    """
    file = io.BytesIO(content) if isinstance(content, bytes) else content
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if filename.lower().endswith(".zip"):
        return _read_files_from_zip(file, filename, max_bytes)
    if filename.lower().endswith(TAR_SUFFIXES):
        return _read_files_from_tar(file, filename, max_bytes)
    name = "/".join(_split_and_validate_path(re.split(r"[/\\]", filename)[-1], filename))
    return _read_entries_within_limits([FileEntry(name, size, lambda: nullcontext(file))], filename, max_bytes)


def is_junk_file(name: str) -> bool:
    """Return whether a name is that of a junk file from an editor, version control or an operating system."""
    return name.startswith(".") or name.lower() in _JUNK_FILE_NAMES


def _is_junk_path(parts: list[str]) -> bool:
    """Return whether a path, given as its components, is a junk file or lies in a junk directory.

    The hidden files that Cargo needs are not junk. Cargo checks every file of a vendored crate, and finds those crates
    through .cargo/config.toml.
    """
    if ".cargo" in parts and parts[(place := parts.index(".cargo")) + 1 :] in ([], ["config.toml"]):
        parts = parts[:place]
    if "vendor" in parts and not any(part.startswith((".DS_Store", "._")) or part == ".git" for part in parts):
        parts = [*parts[: parts.index("vendor")], *(part for part in parts if part.lower() in _JUNK_FILE_NAMES)]
    return any(map(is_junk_file, parts))


def file_entry(path: Path, name: str) -> FileEntry:
    return FileEntry(name, path.stat().st_size, lambda: path.open("rb"))


def _read_exclude_patterns(entries: Iterable[FileEntry], origin: str) -> Excluded:
    """Return the `exclude` patterns of the bot.toml among these entries. Without a bot.toml, nothing is excluded."""
    for entry in entries:
        if entry.name.lower() == MANIFEST:
            # In any encoding, this is enough bytes to detect a file that is too long.
            text = decode(entry.read(8 * MAX_CONFIG_CHARACTERS + 8))
            return Excluded(read_manifest(text, where := f"{origin}: {entry.name}").exclude, where)
    return Excluded()


def _walk_bot_directory(root: Path, folder: Path, excluded: Excluded) -> Iterator[FileEntry]:
    for path in sorted(folder.iterdir()):
        name = path.relative_to(root).as_posix()
        if name + "/" * path.is_dir() in excluded or _is_junk_path(name.split("/")):
            continue
        if (path / "pyvenv.cfg").exists() or (path / "league.sqlite").exists():
            continue
        # A link could point to any of the organiser's files, and so give that file to the bot.
        if path.is_symlink() and not (path.is_file() and path.resolve().is_relative_to(root.resolve())):
            if name in excluded or f"{name}/file" in excluded:
                continue
            raise BadInputError(f"{path} is a link that does not point to a file of this bot. Replace it with a copy.")
        if path.is_dir():
            yield from _walk_bot_directory(root, path, excluded)
        elif path.is_file():
            yield file_entry(path, "/".join(_split_and_validate_path(name, str(root))))


def _read_files_from_zip(file: IO[bytes], origin: str, max_bytes: int) -> Files:
    with reading_zip(origin):
        return read_entries(entries_of_zip(file, origin), origin, max_bytes)


def _read_files_from_tar(file: IO[bytes], origin: str, max_bytes: int) -> Files:
    """Read a bot's files from a .tar.gz.

    A tar has no index of its files, so it is first decompressed into memory, up to a limit.
    """
    squared_header_sizes = 0

    class MemberWithLimitedHeaders(tarfile.TarInfo):
        @classmethod
        def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
            nonlocal squared_header_sizes
            header = super().frombuf(buf, encoding, errors)
            squared_header_sizes += header.size**2 if header.type in _PAX_HEADER_TYPES else 0
            if squared_header_sizes > _MAX_SUM_OF_SQUARED_PAX_HEADER_SIZES:
                raise ValueError("its file names or attributes are too long")
            return header

    def opened(archive: tarfile.TarFile, member: tarfile.TarInfo) -> IO[bytes]:
        return archive.extractfile(member) or io.BytesIO()

    def entries(archive: tarfile.TarFile) -> Iterator[FileEntry]:
        for count, member in enumerate(archive):
            if count == _MAX_LISTED_ENTRIES:
                raise _too_many_files_error(origin, [])
            if sum(map(len, chain(*archive.pax_headers.items()))) > _MAX_GLOBAL_PAX_HEADER_CHARACTERS:
                raise ValueError("its global attributes are too long")
            if not member.isdir() and not _is_junk_path(parts := _split_and_validate_path(member.name, origin)):
                if not member.isfile():
                    raise BadInputError(f'{origin}: "{member.name}" is a link or a device. Pack the file itself.')
                yield FileEntry("/".join(parts), member.size, partial(opened, archive, member))

    try:
        unpacked = io.BytesIO()
        with gzip.open(file) as stream:
            while chunk := stream.read(2**20):
                if unpacked.tell() + unpacked.write(chunk) > max_bytes + _MAX_TAR_HEADER_BYTES:
                    raise BadInputError(
                        f"{origin}: it unpacks to more than {short_size(max_bytes)}, the limit for a bot. Leave out"
                        " what it does not need, or ask the organiser to raise the limit."
                    )
        unpacked.seek(0)
        with tarfile.open(fileobj=unpacked, mode="r:", tarinfo=MemberWithLimitedHeaders) as archive:
            return read_entries(_strip_common_directory(list(entries(archive))), origin, max_bytes)
    except BadInputError:
        raise
    except (tarfile.TarError, zlib.error, EOFError, OSError, ValueError, OverflowError, RecursionError) as error:
        raise BadInputError(
            f"{origin}: not a readable .tar.gz ({error!s:.100}). Pack it again: tar -czf bot.tar.gz main.py"
        ) from None


def read_entries(entries: list[FileEntry], origin: str, max_bytes: int) -> Files:
    """Read the contents of these entries within the limits for a bot. Skip the files that their bot.toml excludes."""
    excluded = _read_exclude_patterns(entries, origin)
    return _read_entries_within_limits((entry for entry in entries if entry.name not in excluded), origin, max_bytes)


def entries_of_zip(file: IO[bytes], origin: str) -> list[FileEntry]:
    """List the files in a zip without reading them, and strip any directories that enclose all of them.

    The entries can be read for as long as `file` is open. Call this and read them within `reading_zip`.
    """
    if estimate_zip_entry_count(file) > _MAX_LISTED_ENTRIES:
        raise _too_many_files_error(origin, [])
    archive = zipfile.ZipFile(file)
    return _strip_common_directory(list(zip_entries(archive, archive.infolist(), origin)))


def estimate_zip_entry_count(file: IO[bytes]) -> int:
    """Estimate the number of entries in a zip, without parsing its central directory into memory."""
    return sum(chunk.count(b"PK\x01\x02") for chunk in iter(partial(file.read, 2**20), b""))


@contextmanager
def reading_zip(origin: str) -> Iterator[None]:
    """Convert the errors from reading a damaged or encrypted zip within the block to `BadInputError`."""
    try:
        yield
    except BadInputError:
        raise
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OSError, OverflowError) as error:
        raise BadInputError(
            f"{origin}: not a zip that Arena can read ({error!s:.100}). Zip it again, with no password."
        ) from None


def zip_entries(archive: zipfile.ZipFile, infos: Iterable[zipfile.ZipInfo], origin: str) -> Iterator[FileEntry]:
    """Yield a `FileEntry` for each of these members of a zip, skipping directories and junk files."""

    def opened(entry: zipfile.ZipInfo, name: str) -> IO[bytes]:
        if stat.S_ISLNK(entry.external_attr >> 16):
            raise BadInputError(f'{origin}: "{name}" is a link. Put the file itself in the zip.')
        # Other methods decompress without a size limit.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadInputError(f"{origin}: it uses an unusual compression. Zip it again with the default (deflate).")
        return archive.open(entry)

    for entry in infos:
        name = zip_name(entry).replace("\\", "/")
        parts = [] if name.endswith("/") else _split_and_validate_path(name, origin)
        if parts and not _is_junk_path(parts):
            yield FileEntry("/".join(parts), entry.file_size, partial(opened, entry, name))


def zip_name(entry: zipfile.ZipInfo) -> str:
    """Return a zip entry's file name, decoded as UTF-8 if possible. macOS writes UTF-8 names without marking them."""
    try:
        return entry.filename if entry.flag_bits & 0x800 else entry.filename.encode("cp437").decode()
    except UnicodeError:
        return entry.filename


def _split_and_validate_path(name: str, origin: str) -> list[str]:
    """Split a relative path into components. Raise `BadInputError` if it leaves the bot's directory or is unusable."""
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if ".." in parts or name.startswith("/") or re.match(r"[A-Za-z]:/", name):
        raise BadInputError(f'{origin}: "{name}" is outside the bot\'s directory. Zip the directory itself.')
    if not parts or not name.isprintable() or len(name.encode()) > 240:
        raise BadInputError(f'{origin}: "{name[:80]}" is not a usable file name. Use a short, plain name.')
    return parts


def _read_entries_within_limits(found: Iterable[FileEntry], origin: str, max_bytes: int) -> Files:
    """Read the entries' contents, after checking that their number and total size are within the limits."""
    entries = list(islice(found, _MAX_LISTED_ENTRIES))
    if len(entries) > MAX_BOT_FILES:
        raise _too_many_files_error(origin, entries)
    if (size := sum(entry.size for entry in entries)) > max_bytes:
        raise BadInputError(
            f"{origin}: {short_size(size)} is more than {short_size(max_bytes)}, the limit for a bot."
            f" {largest_files({entry.name: entry.size for entry in entries})} {_EXCLUDE_FILES_ADVICE}"
            " The organiser can raise the limit" + pointer(f" with {setting('bot_size')}.", ".")
        )
    files = {entry.name: _normalise_source_encoding(entry.name, entry.read()) for entry in entries}
    if clash := next((name for name in files if any(str(up) in files for up in Path(name).parents)), None):
        raise BadInputError(f'{origin}: a directory in the path "{clash}" is also a file. Zip the bot again.')
    return files


def _normalise_source_encoding(name: str, data: bytes) -> bytes:
    """Convert source code to UTF-8 with Unix newlines, so that it runs and has the same hash however it was saved.

    All other files are returned unchanged. So is a script that contains a NUL, because it carries binary data, as a
    zipapp does.
    """
    is_script = data.lstrip(b"\xef\xbb\xbf").startswith(b"#!")
    is_source = b"\0" not in data if is_script else name.lower().endswith(SOURCE_CODE)
    if not is_source or re.match(rb"(?:.*\n)?[ \t]*#.*coding[:=][ \t]*(?!utf-?8)\w", data[:300], re.I):
        return data  # This file declares another encoding, which Python handles by itself.
    text = decode(data)
    return data if "\0" in text else text.encode()


def _strip_common_directory(entries: list[FileEntry]) -> list[FileEntry]:
    """Remove the leading directories that all the entries' paths have in common."""
    shared = entries and posixpath.commonpath([posixpath.dirname(entry.name) for entry in entries])
    return [entry._replace(name=entry.name[len(shared) + 1 :]) for entry in entries] if shared else entries


def largest_files(sizes: dict[str, int]) -> str:
    """Return a sentence that names a bot's largest files and their sizes, for an error message."""
    largest = Counter(sizes).most_common(_NUMBER_OF_LARGEST_FILES_SHOWN)
    return f"Its largest files: {', '.join(f'{name} ({short_size(size)})' for name, size in largest)}."


def _too_many_files_error(origin: str, entries: list[FileEntry]) -> BadInputError:
    fullest = Counter(entry.name.partition("/")[0] for entry in entries if "/" in entry.name).most_common(1)
    where = "".join(f" {count:,} of them are in {folder}/." for folder, count in fullest)
    return BadInputError(
        f"{origin}: more than {MAX_BOT_FILES:,} files, the limit for a bot.{where} {_EXCLUDE_FILES_ADVICE}"
    )


def write_files(files: Files, folder: Path) -> None:
    """Create the directory `folder`, and write a bot's files into it.

    Every file is made executable, because zips and Windows do not preserve that permission.
    """
    folder.mkdir(parents=True)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with open(os.open(folder / name, os.O_WRONLY | os.O_CREAT, 0o755), "wb") as file:
            file.write(data)
