"""Writing to disk atomically, so that a crash or a power cut leaves nothing half written.

A draft is a file or directory that is built in a temporary directory, and renamed into place when it is complete.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import mkdtemp

_DRAFT_DIRECTORY_PREFIX, _LOCK_FILE_NAME, _WORK_DIRECTORY_NAME = "arena-draft-", "lock", "work"


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path at which to create a file or directory, and then move the result to `path` atomically."""
    with draft_folder(path.parent) as folder:
        yield (draft := folder / path.name)
        move_into_place(draft, path)


def move_into_place(draft: Path, path: Path) -> None:
    """Flush a finished draft to disk, and rename it from its temporary directory to `path`.

    If two processes create the same directory at once, the first one's stays.
    """
    make_durable(draft.parent)
    try:
        draft.rename(path)
    except OSError:
        if not path.exists():
            raise


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Yield an empty temporary directory within `parent`, and delete it afterwards.

    If this process is killed, the next call with the same parent deletes the directory.
    """
    parent.mkdir(parents=True, exist_ok=True)
    remove_abandoned_drafts(parent)
    outer = Path(mkdtemp(prefix=_DRAFT_DIRECTORY_PREFIX, dir=parent))
    try:
        with open(unlocked := outer / "unlocked", "w") as lock:
            with suppress(OSError):  # Some network file systems do not support locks.
                fcntl.flock(lock, fcntl.LOCK_EX)
                unlocked.rename(outer / _LOCK_FILE_NAME)
            (outer / _WORK_DIRECTORY_NAME).mkdir()
            try:
                yield outer / _WORK_DIRECTORY_NAME
            finally:
                remove_tree(outer / _WORK_DIRECTORY_NAME)
    finally:
        remove_tree(outer)


def remove_abandoned_drafts(parent: Path) -> None:
    """Delete this user's temporary draft directories in `parent` whose process has ended."""
    for outer in parent.glob(f"{_DRAFT_DIRECTORY_PREFIX}*"):
        with suppress(OSError):
            if not outer.is_symlink() and outer.stat().st_uid == os.geteuid():
                with open(outer / _LOCK_FILE_NAME, "r+") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    remove_tree(outer / _WORK_DIRECTORY_NAME)
                    remove_tree(outer)


def drafts_in(parent: Path) -> list[Path]:
    """Return the temporary directories that `draft_folder` has created within `parent` and that still exist."""
    return [outer / _WORK_DIRECTORY_NAME for outer in parent.glob(f"{_DRAFT_DIRECTORY_PREFIX}*")]


def make_durable(folder: Path) -> None:
    """Flush a directory and everything in it to disk, so that a power cut cannot leave its files empty."""
    for parent, _, names in os.walk(folder):
        for path in (parent, *(os.path.join(parent, name) for name in names)):
            if not os.path.islink(path) and (os.path.isfile(path) or os.path.isdir(path)):
                descriptor = os.open(path, os.O_RDONLY)
                os.fsync(descriptor)
                os.close(descriptor)


def remove_tree(folder: str | Path) -> None:
    """Delete a directory and everything in it.

    `shutil.rmtree` fails on a tree that is very deep or has unreadable directories. This function resets each
    subdirectory's permissions and moves it to the top before emptying it.
    """
    moved = (os.path.join(folder, f".{os.urandom(8).hex()}-{number}") for number in count())
    folders = [folder]
    with suppress(FileNotFoundError):
        while folders:
            current = folders.pop()
            with os.scandir(current) as listing:
                entries = list(listing)
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    os.chmod(entry.path, 0o700)
                    folders.append(next(moved))
                    os.rename(entry.path, folders[-1])
                else:
                    os.unlink(entry.path)
            if current != folder:
                os.rmdir(current)
        os.rmdir(folder)
