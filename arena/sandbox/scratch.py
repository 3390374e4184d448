"""The limits on a bot's scratch directory, and measuring a directory whose contents a bot controls.

The scratch directory is the bot's private working directory. It is deleted when the bot's process ends.
"""

import os
from contextlib import suppress

SCRATCH_BYTES = 64 * 2**20
SCRATCH_FILES = 1000


def measure(directory: str, size_limit: int = SCRATCH_BYTES, file_limit: int = SCRATCH_FILES) -> tuple[int, int]:
    """Return the total bytes and the number of files in a directory, and stop counting at either limit.

    A directory with an unreadable part counts as full.
    """
    size, files, directories = 0, 0, [directory]
    while directories:
        try:
            with os.scandir(directories.pop()) as entries:
                for entry in entries:
                    files += 1
                    with suppress(FileNotFoundError):
                        size += entry.stat(follow_symlinks=False).st_size
                    if size >= size_limit or files > file_limit:
                        return size, files
                    if entry.is_dir(follow_symlinks=False):
                        directories.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return size_limit, files
    return size, files


def overflows(directory: str, size_limit: int, file_limit: int) -> bool:
    """Return True if a directory has reached the size limit or exceeded the file limit."""
    size, files = measure(directory, size_limit, file_limit)
    return size >= size_limit or files > file_limit
