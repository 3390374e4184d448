"""What a process uses, against its limits. Those that the kernel cannot hold are looked at ten times a second."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import trio

from arena.records import Grants
from arena.sandbox import procfs
from arena.sandbox.scratch import SCRATCH_BYTES, SCRATCH_FILES, measure

_CHECK_SECONDS = 0.1
THREADS = 128
STACK_BYTES = 8 * 2**20
_OPEN_FILES, _OPEN_FILES_WITH_NETWORK = 256, 1024
_SAFE_SHARE = 0.75  # Of the room that a process had left after its first game.
_MOST_GAMES_UNSEEN = 64


class Usage(NamedTuple):
    resident: int  # Without the files that it maps, such as its libraries: the kernel can drop those at any time.
    writable: int  # Memory that it has asked for, touched or not.
    threads: int
    open_files: int
    scratch_bytes: int
    scratch_files: int


def next_check() -> float:
    """On Trio's clock. All processes are looked at in one go, which takes far less than at separate moments."""
    return (trio.current_time() // _CHECK_SECONDS + 1.001) * _CHECK_SECONDS


def allowance(memory: int, grants: Grants) -> Usage:
    """Runtimes ask for far more memory than they touch, so that limit is only a backstop between two checks."""
    open_files = _OPEN_FILES_WITH_NETWORK if grants.network else _OPEN_FILES
    return Usage(memory, 2 * (memory + THREADS * STACK_BYTES), THREADS, open_files, SCRATCH_BYTES, SCRATCH_FILES)


def usage_of(pids: Sequence[int], scratch: str, links: int, memory: int) -> Usage:
    """Of a bot's processes together. `links` entries of the scratch folder are the arena's own."""
    writable = threads = open_files = 0  # The first and the last are limits for each process.
    resident: dict[int, int] = {}
    deleted: dict[int, int] = {}
    for pid in pids if sys.platform == "linux" else ():
        with suppress(OSError, IndexError):
            threads += procfs.thread_count(pid)
            resident[pid], its_writable = procfs.memory(pid)
            its_files, its_deleted = procfs.open_files(pid)
            writable, open_files = max(writable, its_writable), max(open_files, its_files)
            deleted |= its_deleted
    total = sum(resident.values())
    if total > memory and len(resident) > 1:  # A page that a fork has not copied was counted twice.
        total = sum(map(procfs.memory_share, resident))
    size, files = measure(scratch, file_limit=SCRATCH_FILES + links)
    return Usage(total, writable, threads, open_files, size + sum(deleted.values()), files - links)


def excess(usage: Usage, memory: int) -> str | None:
    """What a process has too much of, if anything."""
    if usage.resident > memory:
        return over_memory(memory)
    if usage.threads > THREADS:
        return f"started more than {THREADS} threads or processes"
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
