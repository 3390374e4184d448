"""Which turn a bot has come to, in a file that outlasts its process.

The kit holds quick answers back. If the process then dies, this tells the arena which game is to blame. A write to
the pipe for each answer would do the same, at many times the cost.
"""

from __future__ import annotations

import os

_PATH = os.environ.get("ARENA_TURN_FILE") and os.path.abspath(os.environ["ARENA_TURN_FILE"])  # The bot may chdir.


def open_progress() -> memoryview | list[int]:
    """Its one item is the `n` of a turn."""
    if not _PATH:
        return [0]
    import mmap

    with open(_PATH, "w+b", buffering=0) as file:
        file.write(bytes(8))
        return memoryview(mmap.mmap(file.fileno(), 8)).cast("Q")
