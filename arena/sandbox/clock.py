"""Measuring the time that a bot is charged: the CPU time of all its threads, plus the time that it chose to sleep.

CPU time counts whenever it is used, so a bot gains nothing by thinking in an opponent's turn or on more threads.

Sleep is sampled while Arena waits for an answer. The interval between two samples is called a slice. If a sample finds
every thread asleep, the time around it is charged, less the time that the bot spent running or waiting for a core.

If Arena wakes late, a slice is extended only by Arena's own wait for a core. So a bot is not charged while the machine
is suspended. Nor is it charged while a virtual machine stalls: see `Stalls`.
"""

import os
import sys
from contextlib import suppress
from time import clock_getres, clock_gettime, monotonic
from typing import NamedTuple

from arena.sandbox import procfs

SLICE_SECONDS = 0.01
# Taking a sample costs a twentieth of the shortest slice, so slices get longer during a long wait.
_MAX_SLICE_SECONDS, _WAIT_TO_SLICE_RATIO = 0.1, 4
_TIMER_LATENESS_SECONDS = 0.002  # Timers count whole milliseconds, and fire a little late.
MEASURES_CPU = sys.platform == "linux"

_KERNEL_TICK_SECONDS = clock_getres(~os.getpid() << 3) if MEASURES_CPU else 0.0
MAX_STALLS_FORGIVEN = 5


class Stalls:
    """A detector of time that the kernel charged to a process while the host had paused the virtual machine.

    The kernel measures CPU time in two ways. Its exact clock jumps by the length of such a stall, but its clock that
    counts timer ticks does not. A bot that sleeps through every tick looks the same, so only a few jumps are forgiven
    in each heat.
    """

    __slots__ = ("_forgivable_stalls", "_last_tick_reading", "_tick_seconds", "next_comparison", "seconds")

    def __init__(self, tick: float) -> None:
        self.seconds = 0.0
        self.next_comparison = tick  # The reading of the exact clock at which to compare the two clocks again.
        self._tick_seconds = tick
        self._last_tick_reading = 0.0
        self.renew()

    def renew(self) -> None:
        """Reset the number of stalls that may be forgiven, at the start of a heat."""
        self._forgivable_stalls = MAX_STALLS_FORGIVEN

    def compare(self, exact: float, ticked: float) -> None:
        """Compare the readings of the two CPU clocks, and count a jump of the exact clock as a stall."""
        jump = exact - (self.next_comparison - self._tick_seconds) - (ticked - self._last_tick_reading)
        if jump > 2.5 * self._tick_seconds and self._forgivable_stalls:
            self._forgivable_stalls -= 1
            self.seconds += jump
        self.next_comparison, self._last_tick_reading = exact + self._tick_seconds, ticked


class Sample(NamedTuple):
    """A snapshot of a process's clocks. All the fields but `asleep` are running totals, in seconds."""

    wall: float
    cpu: float
    queued: float  # The time that the bot's threads waited for a core. The kernel adds a wait only when it ends.
    arena_queued: float
    asleep: bool

    def busy_since(self, earlier: "Sample") -> float:
        """Return the seconds that the process has spent running or waiting for a core since an earlier sample."""
        # The total of `queued` falls when a thread ends.
        return self.cpu - earlier.cpu + max(self.queued - earlier.queued, 0)


class Clock:
    """The clock that measures how much time one bot process is charged."""

    __slots__ = (
        "_charged_cpu",
        "_cpu_clock",
        "_last_sample",
        "_pending_idle",
        "_pid",
        "_reported_core_wait",
        "_sleep_seconds",
        "_tick_clock",
        "stalls",
        "waited",
    )

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._tick_clock = ~pid << 3  # The kernel's CPUCLOCK_PROF.
        self._cpu_clock = procfs.cpu_clock(pid)
        self.stalls = Stalls(_KERNEL_TICK_SECONDS)
        self._last_sample = Sample(0.0, 0.0, 0.0, 0.0, False)
        self._charged_cpu = self._sleep_seconds = self._reported_core_wait = 0.0
        # The idle part of the slice in which the bot woke up. It is charged once the bot's wait for a core is known.
        self._pending_idle = 0.0
        self.waited = 0.0  # The total length of the slices since the last answer, whether charged or not.

    def cpu(self) -> float:
        """Return the total CPU seconds that the process has used, or 0 on a system where Arena cannot measure them."""
        if not MEASURES_CPU:
            return 0.0
        try:
            return max(self._read_cpu_seconds(), self._charged_cpu)
        except OSError:  # The process is gone.
            return self._charged_cpu

    def _read_cpu_seconds(self) -> float:
        stalls, exact = self.stalls, clock_gettime(self._cpu_clock)
        if exact > stalls.next_comparison:
            stalls.compare(exact, clock_gettime(self._tick_clock))
        return exact - stalls.seconds

    @property
    def was_asleep(self) -> bool:
        """True if the latest sample found all the threads of the process asleep."""
        return self._last_sample.asleep

    @property
    def slice(self) -> float:
        """The number of seconds to wait before taking the next sample."""
        return min(max(self.waited / _WAIT_TO_SLICE_RATIO, SLICE_SECONDS), _MAX_SLICE_SECONDS)

    def sample(self) -> Sample:
        """Take a snapshot of the process's clocks. Call this before checking that there is still no answer."""
        if not MEASURES_CPU:
            return Sample(monotonic(), 0.0, 0.0, 0.0, True)
        wall, threads = monotonic(), self._list_threads()
        is_asleep, queued = _are_all_threads_asleep(threads), procfs.queued_seconds
        return Sample(wall, self.cpu(), sum(map(queued, threads)), queued("thread-self"), is_asleep)

    def take_core_wait_seconds(self) -> float:
        """Return the seconds that the process's threads have waited for a core since the last call."""
        before, self._reported_core_wait = (
            self._reported_core_wait,
            sum(map(procfs.queued_seconds, self._list_threads())),
        )
        return max(self._reported_core_wait - before, 0.0)

    def _list_process_ids(self) -> list[int]:
        return [self._pid]

    def _list_threads(self) -> list[str]:
        try:
            return [thread for pid in self._list_process_ids() for thread in procfs.threads(pid)]
        except OSError:
            return []

    def add_slice(self, began: float, now: Sample) -> float:
        """Account for a wait without an answer, from `began` until the sample `now`.

        Return the seconds that the bot would be charged so far for its next answer.
        """
        last = self._last_sample
        if not self.waited:  # The last sample belongs to an earlier move, and Arena has waited for a core since then.
            recent = max(last.arena_queued, now.arena_queued - 2 * SLICE_SECONDS)
            last = last._replace(cpu=self._charged_cpu, arena_queued=recent, asleep=False)
        seconds = min(now.wall - began, self.slice + _TIMER_LATENESS_SECONDS + now.arena_queued - last.arena_queued)
        idle = seconds - now.busy_since(last)
        if now.asleep:
            self._sleep_seconds += max(self._pending_idle + idle, 0)
            self._pending_idle = 0.0
        elif last.asleep:
            self._pending_idle = idle
        else:
            self._pending_idle = max(self._pending_idle + min(idle, 0), 0)
        self._last_sample = now
        self.waited += self.slice
        return now.cpu - self._charged_cpu + self._sleep_seconds

    def unsettled_cpu(self) -> float:
        """Return the CPU seconds that the bot has used since its last answer."""
        return self.cpu() - self._charged_cpu

    def forgive_sleep(self) -> None:
        """Discard the sleep that was counted since the last answer, because the bot was waiting for input."""
        self._sleep_seconds = self._pending_idle = self.waited = 0.0

    def settle(self) -> float:
        """Return the seconds to charge for an answer that has just arrived, and start counting for the next answer."""
        cpu = self.cpu()
        owed, self._charged_cpu = cpu - self._charged_cpu, cpu
        return owed + self._take_sleep_seconds() if self.waited else owed

    def _take_sleep_seconds(self) -> float:
        """Return the seconds of sleep to charge for the answer that has just arrived, and reset the count."""
        slept, last = self._sleep_seconds, self._last_sample
        if last.asleep or self._pending_idle > 0:
            now = self._last_sample = self.sample()
            # The answer arrived no earlier than the moment at which Arena began to wait for a core.
            seconds = min(
                now.wall - last.wall - (now.arena_queued - last.arena_queued), self.slice + _TIMER_LATENESS_SECONDS
            )
            idle = seconds - now.busy_since(last)
            slept += max(idle if last.asleep else self._pending_idle + min(idle, 0), 0)
        self._sleep_seconds = self._pending_idle = self.waited = 0.0
        return slept


class TreeClock(Clock):
    """A clock that charges a bot for the time of its descendant processes too."""

    __slots__ = ("_descendants_cpu", "_ended_cpu", "_living_cpu")

    def __init__(self, pid: int) -> None:
        super().__init__(pid)
        self._living_cpu: dict[int, float] = {}  # The CPU time of each living descendant, when it was last read.
        self._ended_cpu = self._descendants_cpu = 0.0

    def _list_process_ids(self) -> list[int]:
        return procfs.tree(self._pid)

    def _read_cpu_seconds(self) -> float:
        """Return the total CPU seconds of the process and its descendants, including those that have ended.

        The kernel adds an ended child's time to its parent's, unless the parent ignores SIGCHLD. In that case the last
        reading of the child is used. Parents are read first, so that no child is counted twice.
        """
        reaped, tree = 0.0, self._list_process_ids()
        for pid in tree:
            with suppress(OSError, IndexError):
                reaped += procfs.reaped_seconds(pid)
        for pid in {*tree[1:], *self._living_cpu}:
            try:
                self._living_cpu[pid] = procfs.cpu_seconds(pid)
            except OSError:
                self._ended_cpu += self._living_cpu.pop(pid, 0.0)
        self._descendants_cpu = max(
            self._descendants_cpu, sum(self._living_cpu.values()) + max(reaped, self._ended_cpu)
        )
        return super()._read_cpu_seconds() + self._descendants_cpu


def _are_all_threads_asleep(threads: list[str]) -> bool:
    try:
        return bool(threads) and all(procfs.stat_fields(thread)[0] not in b"RD" for thread in threads)
    except (OSError, IndexError):  # A thread has just ended.
        return False
