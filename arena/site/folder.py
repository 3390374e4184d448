"""Writing a site into a folder that may hold other files, and that people may be reading.

Every page is made, and on disk, before the first is put in place. Then come the new files, then the changed ones, and
only then do old ones go. So at any moment each file is whole and each link leads somewhere.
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

MANIFEST = ".arena-site.json"  # By path: the digests that a file can have if Arena wrote it.
_DRAFT = ".arena-site.draft"
_NO_JEKYLL = ".nojekyll"  # Without it, GitHub Pages turns the Markdown downloads into pages.
_OUR_PATH = re.compile(rf"(?:[a-z0-9]+/)*[a-z0-9][a-z0-9.-]*|{re.escape(_NO_JEKYLL)}")

Files = Iterable[tuple[str, bytes]]


class Written(NamedTuple):
    files: int
    size: int


def write_site(folder: Path, files: Files, kept: Callable[[Iterable[str]], Files] = lambda _: ()) -> Written:
    """`kept` is given the paths of the earlier site that are still as Arena wrote them, and adds to the files."""
    with _draft_in(folder) as draft:
        ours = _read_manifest(folder)
        wanted: dict[str, list[str]] = {}
        added: list[str] = []
        changed: list[str] = []
        count = size = 0
        marker = [] if os.path.lexists(folder / _NO_JEKYLL) and _NO_JEKYLL not in ours else [(_NO_JEKYLL, b"")]
        for path, data in chain(marker, files, kept(path for path in ours if _digest_at(folder, path) in ours[path])):
            count, size = count + 1, size + len(data)
            digest, found = sha256(data).hexdigest(), _digest_at(folder, path)
            if found != digest:
                if found is not None and found not in ours.get(path, ()):
                    raise BadInputError(
                        f"{folder / path} is in the way: Arena did not write it, or it has been changed since."
                        " Move it, or publish to another folder. Nothing was changed."
                    )
                (draft / path).parent.mkdir(parents=True, exist_ok=True)
                (draft / path).write_bytes(data)
                (changed if found else added).append(path)
            if found != digest or path in ours:
                wanted[path] = [digest]
        make_durable(draft)

        # Until the end, both the old and the new content are ours, so that a run after a crash can go on.
        _write_manifest(folder, {path: ours.get(path, []) + wanted.get(path, []) for path in ours | wanted})
        for path in added + changed:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / path).replace(folder / path)
        for path in ours.keys() - wanted.keys():
            if _digest_at(folder, path) in ours[path]:
                (folder / path).unlink()
                for parent in Path(path).parents[:-1]:
                    with suppress(OSError):  # It is not empty.
                        (folder / parent).rmdir()
        _write_manifest(folder, wanted)
        return Written(count, size)


@contextmanager
def _draft_in(folder: Path) -> Iterator[Path]:
    """An empty folder on the same disk. A second publisher waits its turn."""
    draft = folder / _DRAFT
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else str(error.strerror).lower()
        raise BadInputError(f"cannot write a site in {folder}: {cause}. Choose another folder.") from None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(draft, ignore_errors=True)
        try:
            draft.mkdir()
        except PermissionError:
            raise BadInputError(f"cannot write a site in {folder}: permission denied. Choose another folder.") from None
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        os.close(lock)


def _digest_at(folder: Path, path: str) -> str | None:
    """None if the path is free. Anything but a plain file in plain folders has a digest that matches nothing."""
    file = folder / path
    for parent in (folder / one for one in Path(path).parents[:-1]):
        if parent.is_symlink() or (parent.exists() and not parent.is_dir()):
            return "blocked"
    if not os.path.lexists(file):
        return None
    return sha256(file.read_bytes()).hexdigest() if file.is_file() and not file.is_symlink() else "blocked"


def _read_manifest(folder: Path) -> dict[str, list[str]]:
    try:
        listed = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=dict[str, list[str]])
    except FileNotFoundError:
        return {}
    except msgspec.DecodeError:
        raise BadInputError(
            f"{folder / MANIFEST} is damaged, so Arena cannot tell which files are its own. Publish to a new folder."
        ) from None
    return {path: digests for path, digests in listed.items() if _OUR_PATH.fullmatch(path)}


def _write_manifest(folder: Path, digests: dict[str, list[str]]) -> None:
    with open(draft := folder / _DRAFT / MANIFEST, "w") as file:
        json.dump(digests, file, indent=0, sort_keys=True)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(folder / MANIFEST)
