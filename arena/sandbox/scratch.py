"""A bot's scratch folder: measuring it and removing it, whatever the bot has made of it."""

import os
from contextlib import suppress
from itertools import count

SCRATCH_BYTES = 64 * 2**20
SCRATCH_FILES = 1000


def measure(folder: str, size_limit: int = SCRATCH_BYTES, file_limit: int = SCRATCH_FILES) -> tuple[int, int]:
    """A folder's bytes and files, counted no further than the limits. One that hides something counts as full."""
    size, files, folders = 0, 0, [folder]
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    files += 1
                    with suppress(FileNotFoundError):
                        size += entry.stat(follow_symlinks=False).st_size
                    if size >= size_limit or files > file_limit:
                        return size, files
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return size_limit, files
    return size, files


def overflows(folder: str, size_limit: int, file_limit: int) -> bool:
    size, files = measure(folder, size_limit, file_limit)
    return size >= size_limit or files > file_limit


def remove(folder: str) -> None:
    """Remove a tree. `shutil.rmtree` fails on one that is very deep or has unreadable folders; this flattens it."""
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
