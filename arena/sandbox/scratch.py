"""A bot's scratch folder: measuring it and removing it, whatever the bot has made of it."""

import os
from contextlib import suppress
from itertools import count

SCRATCH_BYTES = 64 * 2**20
SCRATCH_FILES = 1000


def overflows(folder: str, held: int = 0, size_limit: int = SCRATCH_BYTES, file_limit: int = SCRATCH_FILES) -> bool:
    """Whether a folder, with `held` bytes beside it, has reached a limit or hides something from the count."""
    size, files, folders = held, 0, [folder]
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    files += 1
                    with suppress(FileNotFoundError):
                        size += entry.stat(follow_symlinks=False).st_size
                    if size >= size_limit or files > file_limit:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return True
    return size >= size_limit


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
