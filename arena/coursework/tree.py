"""A class's export as a tree of files, with the same interface for a zip and for a directory."""

import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from arena.errors import BadInputError
from arena.programs.files import (
    FileEntry,
    estimate_zip_entry_count,
    file_entry,
    folder_entries,
    is_junk_file,
    reading_zip,
    zip_entries,
    zip_name,
)
from arena.text import unreadable

_MAX_FILES_IN_EXPORT_ZIP = 300_000  # Repositories that are zipped with their history have many files.


class Item(NamedTuple):
    """A file or a directory in a class's export.

    Its contents are read on demand, so that one student's bad files cannot stop the other students' from being read.
    """

    name: str
    is_folder: bool
    children: Callable[[], list["Item"]]
    # Returns a directory's files with relative paths, or else the file itself.
    entries: Callable[[], Iterable[FileEntry]]


@contextmanager
def open_tree(path: Path) -> Iterator[Item]:
    """Open a class's export, which is a zip or a directory, and yield its root item."""
    if path.is_dir():
        yield _export_item_from_disk_path(path.resolve())
        return
    if path.exists() and not (path.is_file() and path.suffix.lower() == ".zip"):
        raise BadInputError(f"{path}: an export is a zip or a directory. Give it as it was downloaded, or unzipped.")
    try:
        file = open(path, "rb")  # noqa: SIM115 (Only a failure to open the file is caught here.)
    except OSError as error:
        raise unreadable(path, error) from None
    with file:
        with reading_zip(str(path)):
            if estimate_zip_entry_count(file) > _MAX_FILES_IN_EXPORT_ZIP:
                raise BadInputError(
                    f"{path}: more than {_MAX_FILES_IN_EXPORT_ZIP:,} files, the limit for a zip. Unzip it first."
                )
            archive = zipfile.ZipFile(file)
        yield _export_item_from_zip_members(archive, path.stem, 0, archive.infolist())


def _export_item_from_disk_path(path: Path) -> Item:
    def children() -> list[Item]:
        try:
            return (
                [_export_item_from_disk_path(one) for one in sorted(path.iterdir()) if not is_junk_file(one.name)]
                if path.is_dir()
                else []
            )
        except OSError as error:
            raise unreadable(path, error) from None

    def entries() -> list[FileEntry]:
        try:
            if not (path.is_dir() or path.is_file()):
                raise BadInputError(f"{path}: not a file or a directory. Put the file itself there.")
            return list(folder_entries(path)) if path.is_dir() else [file_entry(path, path.name)]
        except OSError as error:
            raise unreadable(Path(error.filename or path), error) from None

    return Item(path.name, path.is_dir(), children, entries)


def _split_zip_member_path(info: zipfile.ZipInfo) -> list[str]:
    return [part for part in zip_name(info).replace("\\", "/").split("/") if part not in ("", ".")]


def _export_item_from_zip_members(
    archive: zipfile.ZipFile, name: str, depth: int, infos: list[zipfile.ZipInfo]
) -> Item:
    """Return the file or directory that consists of these zip members. `depth` is the number of parts in its path."""
    is_folder = not depth or any(info.is_dir() or len(_split_zip_member_path(info)) > depth for info in infos)

    def children() -> list[Item]:
        groups: dict[str, list[zipfile.ZipInfo]] = {}
        for info in infos:
            if (parts := _split_zip_member_path(info))[depth:] and not is_junk_file(parts[depth]):
                groups.setdefault(parts[depth], []).append(info)
        return [_export_item_from_zip_members(archive, child, depth + 1, groups[child]) for child in sorted(groups)]

    def entries() -> list[FileEntry]:
        parents = depth if is_folder else depth - 1
        return [entry._replace(name=entry.name.split("/", parents)[-1]) for entry in zip_entries(archive, infos, name)]

    return Item(name, is_folder, children, entries)
