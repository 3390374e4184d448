"""An export as a tree of files, whether it is a zip or a folder."""

import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from arena.errors import BadInputError
from arena.programs.files import (
    FileEntry,
    count_zipped,
    file_entry,
    folder_entries,
    is_litter,
    reading_zip,
    zip_entries,
    zip_name,
)
from arena.text import unreadable

MOST_ZIPPED = 300_000  # Repositories that are zipped with their history have many files.


class Item(NamedTuple):
    """A file or a folder. Its contents are read on demand, so one student's bad files cannot stop the others."""

    name: str
    is_folder: bool
    children: Callable[[], list["Item"]]
    entries: Callable[[], Iterable[FileEntry]]  # A folder's files, by relative path, or else the file itself.


@contextmanager
def open_tree(path: Path) -> Iterator[Item]:
    if path.is_dir():
        yield _disk_item(path.resolve())
        return
    if path.exists() and not (path.is_file() and path.suffix.lower() == ".zip"):
        raise BadInputError(f"{path}: an export is a zip or a folder. Give it as it was downloaded, or unzipped.")
    try:
        file = open(path, "rb")  # noqa: SIM115 (Only its own failure is to be caught.)
    except OSError as error:
        raise unreadable(path, error) from None
    with file:
        with reading_zip(str(path)):
            if count_zipped(file) > MOST_ZIPPED:
                raise BadInputError(f"{path}: more than {MOST_ZIPPED:,} files, the limit for a zip. Unzip it first.")
            archive = zipfile.ZipFile(file)
        yield _zip_item(archive, path.stem, 0, archive.infolist())


def _disk_item(path: Path) -> Item:
    def children() -> list[Item]:
        try:
            return (
                [_disk_item(one) for one in sorted(path.iterdir()) if not is_litter(one.name)] if path.is_dir() else []
            )
        except OSError as error:
            raise unreadable(path, error) from None

    def entries() -> list[FileEntry]:
        try:
            if not (path.is_dir() or path.is_file()):
                raise BadInputError(f"{path}: not a file or a folder. Put the file itself there.")
            return list(folder_entries(path)) if path.is_dir() else [file_entry(path, path.name)]
        except OSError as error:
            raise unreadable(Path(error.filename or path), error) from None

    return Item(path.name, path.is_dir(), children, entries)


def _path_parts(info: zipfile.ZipInfo) -> list[str]:
    return [part for part in zip_name(info).replace("\\", "/").split("/") if part not in ("", ".")]


def _zip_item(archive: zipfile.ZipFile, name: str, depth: int, infos: list[zipfile.ZipInfo]) -> Item:
    """Return the file or folder made of these zip members. `depth` is the number of parts in its path."""
    is_folder = not depth or any(info.is_dir() or len(_path_parts(info)) > depth for info in infos)

    def children() -> list[Item]:
        groups: dict[str, list[zipfile.ZipInfo]] = {}
        for info in infos:
            if (parts := _path_parts(info))[depth:] and not is_litter(parts[depth]):
                groups.setdefault(parts[depth], []).append(info)
        return [_zip_item(archive, child, depth + 1, groups[child]) for child in sorted(groups)]

    def entries() -> list[FileEntry]:
        parents = depth if is_folder else depth - 1
        return [entry._replace(name=entry.name.split("/", parents)[-1]) for entry in zip_entries(archive, infos, name)]

    return Item(name, is_folder, children, entries)
