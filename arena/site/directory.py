"""Writing a site into a directory that may hold other files, and that people may be reading.

Every page is written to a draft directory before the first is moved into place. New files are moved first, then changed
files, and only then are old files deleted. So at any moment each file is complete and each link works.
"""

import fcntl
import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import msgspec

from arena.disk import make_durable
from arena.errors import BadInputError

MANIFEST = ".arena-site.json"  # This file maps each path to the digests that it can have if Arena wrote it.
_DRAFT_DIRECTORY_NAME = ".arena-site.draft"
_NO_JEKYLL_FILE_NAME = ".nojekyll"  # Without this file, GitHub Pages turns the Markdown downloads into pages.
_VALID_SITE_PATH_PATTERN = re.compile(rf"(?:[a-z0-9]+/)*[a-z0-9][a-z0-9.-]*|{re.escape(_NO_JEKYLL_FILE_NAME)}")

Files = Iterable[tuple[str, bytes]]


class Written(NamedTuple):
    """The number of files in a written site, and their total size in bytes."""

    files: int
    size: int


def write_site(directory: Path, files: Files, kept: Callable[[Iterable[str]], Files] = lambda _: ()) -> Written:
    """Write a site's files into a directory, and delete those of the previous site that are no longer wanted.

    A file that Arena did not write is never changed. `kept` receives the paths of the previous site that are still as
    Arena wrote them, and returns more files to write.
    """
    with _locked_draft_directory(directory) as draft:
        ours = _read_manifest(directory)
        wanted: dict[str, list[str]] = {}
        added: list[str] = []
        changed: list[str] = []
        count = size = 0
        marker = (
            []
            if os.path.lexists(directory / _NO_JEKYLL_FILE_NAME) and _NO_JEKYLL_FILE_NAME not in ours
            else [(_NO_JEKYLL_FILE_NAME, b"")]
        )
        for path, data in chain(
            marker, files, kept(path for path in ours if _digest_of_existing_file(directory, path) in ours[path])
        ):
            count, size = count + 1, size + len(data)
            digest, found = sha256(data).hexdigest(), _digest_of_existing_file(directory, path)
            if found != digest:
                if found is not None and found not in ours.get(path, ()):
                    raise BadInputError(
                        f"{directory / path} is in the way: Arena did not write it, or it has been changed since."
                        " Move it, or publish to another directory. Nothing was changed."
                    )
                (draft / path).parent.mkdir(parents=True, exist_ok=True)
                (draft / path).write_bytes(data)
                (changed if found else added).append(path)
            if found != digest or path in ours:
                wanted[path] = [digest]
        make_durable(draft)

        # Until the end, the manifest accepts both the old and the new content, so that a run after a crash can
        # continue.
        _write_manifest(directory, {path: ours.get(path, []) + wanted.get(path, []) for path in ours | wanted})
        for path in added + changed:
            (directory / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / path).replace(directory / path)
        for path in ours.keys() - wanted.keys():
            if _digest_of_existing_file(directory, path) in ours[path]:
                (directory / path).unlink()
                for parent in Path(path).parents[:-1]:
                    with suppress(OSError):  # The directory may not be empty.
                        (directory / parent).rmdir()
        _write_manifest(directory, wanted)
        return Written(count, size)


@contextmanager
def _locked_draft_directory(directory: Path) -> Iterator[Path]:
    """Lock the site's directory, and yield an empty draft directory inside it. A second publisher has to wait."""
    draft = directory / _DRAFT_DIRECTORY_NAME
    try:
        directory.mkdir(parents=True, exist_ok=True)
        lock = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else str(error.strerror).lower()
        raise BadInputError(f"cannot write a site in {directory}: {cause}. Choose another directory.") from None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(draft, ignore_errors=True)
        try:
            draft.mkdir()
        except PermissionError:
            raise BadInputError(
                f"cannot write a site in {directory}: permission denied. Choose another directory."
            ) from None
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        os.close(lock)


def _digest_of_existing_file(directory: Path, path: str) -> str | None:
    """Return the SHA-256 digest of the file at a path of the site, or None if nothing is there.

    Return "blocked", which matches no digest, for anything but a regular file in regular directories.
    """
    file = directory / path
    for parent in (directory / one for one in Path(path).parents[:-1]):
        if parent.is_symlink() or (parent.exists() and not parent.is_dir()):
            return "blocked"
    if not os.path.lexists(file):
        return None
    return sha256(file.read_bytes()).hexdigest() if file.is_file() and not file.is_symlink() else "blocked"


def _read_manifest(directory: Path) -> dict[str, list[str]]:
    """Return the digests of the files that Arena wrote earlier, by path. Paths that Arena never writes are ignored."""
    try:
        listed = msgspec.json.decode((directory / MANIFEST).read_bytes(), type=dict[str, list[str]])
    except FileNotFoundError:
        return {}
    except msgspec.DecodeError:
        raise BadInputError(
            f"{directory / MANIFEST} is damaged, so Arena cannot tell which files are its own."
            " Publish to a new directory."
        ) from None
    return {path: digests for path, digests in listed.items() if _VALID_SITE_PATH_PATTERN.fullmatch(path)}


def _write_manifest(directory: Path, digests: dict[str, list[str]]) -> None:
    with open(draft := directory / _DRAFT_DIRECTORY_NAME / MANIFEST, "w") as file:
        json.dump(digests, file, indent=0, sort_keys=True)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(directory / MANIFEST)
