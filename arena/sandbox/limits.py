"""What a process uses, against its limits. Those that the kernel cannot hold are looked at ten times a second."""

import os
import sys
from contextlib import suppress
from typing import NamedTuple

import trio

from arena.sandbox.clock import stat_fields
from arena.sandbox.scratch import SCRATCH_BYTES, SCRATCH_FILES, measure

_CHECK_SECONDS = 0.1
THREADS = 128
OPEN_FILES = 256
_PAGE = os.sysconf("SC_PAGE_SIZE")
_SAFE_SHARE = 0.75  # Of the room that a process had left after its first game.
_MOST_GAMES_UNSEEN = 64


class Usage(NamedTuple):
    resident: int
    writable: int  # Memory that it has asked for, touched or not.
    threads: int
    open_files: int
    scratch_bytes: int
    scratch_files: int


def next_check() -> float:
    """On Trio's clock. All processes are looked at in one go, which takes far less than at separate moments."""
    return (trio.current_time() // _CHECK_SECONDS + 1.001) * _CHECK_SECONDS


def allowance(memory: int) -> Usage:
    return Usage(memory, memory, THREADS, OPEN_FILES, SCRATCH_BYTES, SCRATCH_FILES)


def usage_of(pid: int, scratch: str, links: int) -> Usage:
    """`links` entries of the scratch folder are the arena's own."""
    resident = writable = threads = open_files = deleted = 0
    if sys.platform == "linux":
        with suppress(OSError, IndexError), open(f"/proc/{pid}/statm", "rb", buffering=0) as statm:
            pages = statm.read(256).split()
            resident, writable, threads = int(pages[1]) * _PAGE, int(pages[5]) * _PAGE, int(stat_fields(pid)[17])
            open_files, deleted = _open_files(pid)
    size, files = measure(scratch, file_limit=SCRATCH_FILES + links)
    return Usage(resident, writable, threads, open_files, size + deleted, files - links)


def _open_files(pid: int) -> tuple[int, int]:
    """Their number, and the bytes of those that are deleted."""
    descriptors, sizes = os.listdir(f"/proc/{pid}/fd"), {}
    for descriptor in descriptors:
        with suppress(OSError):
            status = os.stat(f"/proc/{pid}/fd/{descriptor}")
            if status.st_nlink == 0:
                sizes[status.st_ino] = status.st_size
    return len(descriptors), sum(sizes.values())


def excess(usage: Usage, memory: int) -> str | None:
    """What a process has too much of, if anything."""
    if usage.resident > memory:
        return over_memory(memory)
    if usage.threads > THREADS:
        return f"started more than {THREADS} threads"
    if usage.scratch_bytes >= SCRATCH_BYTES or usage.scratch_files > SCRATCH_FILES:
        return f"filled its scratch folder (the limit is {SCRATCH_BYTES >> 20} MB in {SCRATCH_FILES:,} files)"
    return None


def over_memory(memory: int) -> str:
    return f"ran out of memory (the limit is {memory >> 20:,} MB)"


class Growth:
    """How a process grows from game to game, so that one with a leak can be replaced before it reaches a limit.

    It counts from the end of the first game: what a bot loads once is no leak, however large it is.
    """

    def __init__(self, limits: Usage) -> None:
        self.due = 1  # The number of finished games at which it should be shown the usage again.
        self.is_near_a_limit = False
        self._limits = limits
        self._first: tuple[int, Usage] | None = None

    def note(self, usage: Usage, games: int, running: int, at_once: int) -> None:
        """`games` are finished. As many as `at_once` more may have to be, before the process can be replaced."""
        first_begun, first = self._first = self._first or (games + running, usage)
        room = _MOST_GAMES_UNSEEN * 2.0  # In games.
        for start, now, limit in zip(first, usage, self._limits, strict=True):
            if now > start:
                # Games that are played at once begin in bursts, so a few of them say little about the rate.
                for_a_game = (now - start) / max(games + running - first_begun, at_once / 4, 1)
                room = min(room, (start + _SAFE_SHARE * (limit - start) - now) / for_a_game - at_once)
        self.is_near_a_limit = room < 1
        self.due = games + max(1, int(min(room / 2, games / 4)))
