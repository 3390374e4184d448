"""Measuring a bot's use of memory, threads and files, and comparing it with the limits.

Arena checks the limits that the kernel cannot enforce ten times a second.
"""

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import trio

from arena.records import Grants
from arena.sandbox import procfs
from arena.sandbox.scratch import SCRATCH_BYTES, SCRATCH_FILES, measure

_LIMIT_CHECK_INTERVAL_SECONDS = 0.1
MAX_THREADS = 128
STACK_BYTES = 8 * 2**20
_MAX_OPEN_FILES, _MAX_OPEN_FILES_WITH_NETWORK = 256, 1024
# A process is replaced before it uses this share of the headroom that it had after its first game.
_MAX_SHARE_OF_HEADROOM_TO_LEAK = 0.75
_MAX_GAMES_BETWEEN_LEAK_CHECKS = 64


class Usage(NamedTuple):
    """The amounts of memory, threads, open files and scratch space that a bot uses, or the limits on them."""

    resident: int  # Bytes in memory, without mapped files such as libraries, which the kernel can drop at any time.
    writable: int  # Bytes of memory that the process has allocated, whether or not it has touched them.
    threads: int
    open_files: int
    scratch_bytes: int
    scratch_files: int


def next_limit_check_time() -> float:
    """Return the time on Trio's clock of the next check of the limits.

    All processes get the same time, because checking them together is much cheaper than checking them separately.
    """
    return (trio.current_time() // _LIMIT_CHECK_INTERVAL_SECONDS + 1.001) * _LIMIT_CHECK_INTERVAL_SECONDS


def allowance(memory: int, grants: Grants) -> Usage:
    """Return the resource limits for a bot with this memory limit and these grants.

    Runtimes allocate far more memory than they touch, so the limit on allocated memory is generous. It only stops
    runaway growth between two checks.
    """
    open_files = _MAX_OPEN_FILES_WITH_NETWORK if grants.network else _MAX_OPEN_FILES
    return Usage(
        memory, 2 * (memory + MAX_THREADS * STACK_BYTES), MAX_THREADS, open_files, SCRATCH_BYTES, SCRATCH_FILES
    )


def measure_usage(pids: Sequence[int], scratch: str, links: int, memory: int) -> Usage:
    """Measure the combined resource usage of a bot's processes.

    `links` is the number of entries that Arena itself put in the scratch directory, which are not counted.
    """
    writable = threads = open_files = 0  # Writable memory and open files are limited for each process separately.
    resident: dict[int, int] = {}
    deleted: dict[int, int] = {}
    for pid in pids if sys.platform == "linux" else ():
        with suppress(OSError, IndexError):
            threads += procfs.thread_count(pid)
            resident[pid], process_writable = procfs.memory(pid)
            process_files, process_deleted = procfs.open_files(pid)
            writable, open_files = max(writable, process_writable), max(open_files, process_files)
            deleted |= process_deleted
    total = sum(resident.values())
    if total > memory and len(resident) > 1:  # Pages that forks share were counted more than once.
        total = sum(map(procfs.memory_share, resident))
    size, files = measure(scratch, file_limit=SCRATCH_FILES + links)
    return Usage(total, writable, threads, open_files, size + sum(deleted.values()), files - links)


def exceeded_limit_message(usage: Usage, memory: int) -> str | None:
    """Return the fault message for the resource limit that this usage exceeds, or None if it is within all limits."""
    if usage.resident > memory:
        return out_of_memory_message(memory)
    if usage.threads > MAX_THREADS:
        return f"started more than {MAX_THREADS} threads or processes"
    if usage.scratch_bytes >= SCRATCH_BYTES or usage.scratch_files > SCRATCH_FILES:
        return f"filled its scratch directory (the limit is {SCRATCH_BYTES >> 20} MB in {SCRATCH_FILES:,} files)"
    return None


def out_of_memory_message(memory: int) -> str:
    """Return the fault message for a bot that exceeded a memory limit of this many bytes."""
    return f"ran out of memory (the limit is {memory >> 20:,} MB)"


class LeakDetector:
    """A tracker of a process's resource usage from game to game, which detects a leak before it reaches a limit.

    It measures from the end of the first game, because data that a bot loads once is not a leak, however large it is.
    """

    def __init__(self, limits: Usage) -> None:
        self.next_check_games = 1  # The number of finished games at which `record` should be called again.
        self.is_near_a_limit = False
        self._limits = limits
        self._baseline: tuple[int, Usage] | None = None

    def record(self, usage: Usage, games: int, running: int, at_once: int) -> None:
        """Record the usage after `games` finished games, and estimate whether the process is close to a limit.

        As many as `at_once` more games may have to finish before the process can be replaced.
        """
        first_begun, first = self._baseline = self._baseline or (games + running, usage)
        games_left = _MAX_GAMES_BETWEEN_LEAK_CHECKS * 2.0  # The number of further games that are safe to play.
        for start, now, limit in zip(first, usage, self._limits, strict=True):
            if now > start:
                # Concurrent games begin in bursts, so a few of them say little about the rate of growth.
                growth_per_game = (now - start) / max(games + running - first_begun, at_once / 4, 1)
                games_left = min(
                    games_left,
                    (start + _MAX_SHARE_OF_HEADROOM_TO_LEAK * (limit - start) - now) / growth_per_game - at_once,
                )
        self.is_near_a_limit = games_left < 1
        self.next_check_games = games + max(1, int(min(games_left / 2, games / 4)))
