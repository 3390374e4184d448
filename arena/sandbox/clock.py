"""What a bot is charged: the CPU time of all its threads, plus the time in which it chose to sleep.

CPU time counts whenever it is used, so thinking in an opponent's turn or on more threads gains nothing. Sleep is
sampled while an answer is awaited. The time around a sample that finds every thread asleep counts, less what the
kernel says that the bot spent on a core or waiting for one. If the arena wakes late, only its own wait for a core is
counted too, so a machine that was suspended costs a bot nothing. Nor does a virtual machine that stalls: see `Stalls`.
"""

import os
import sys
from contextlib import suppress
from time import clock_getres, clock_gettime, monotonic
from typing import NamedTuple

from arena.sandbox import procfs

SLICE = 0.01
# A sample costs a twentieth of a short slice, so a long wait has longer ones.
_LONGEST_SLICE, _SLICES_IN_A_WAIT = 0.1, 4
_LATE = 0.002  # Timers go by whole milliseconds, and run a little late.
MEASURES_CPU = sys.platform == "linux"

_TICK = clock_getres(~os.getpid() << 3) if MEASURES_CPU else 0.0
STALLS_FORGIVEN = 5


class Stalls:
    """Time in which the host held a virtual machine still, and which the kernel booked to the process on the core.

    The kernel has two meters of CPU time. The exact one jumps by the length of a stall; the one that counts timer ticks
    does not. A bot that sleeps through each tick looks the same, so only a few jumps are forgiven in a heat.
    """

    __slots__ = ("_left", "_tick", "_ticked", "due", "seconds")

    def __init__(self, tick: float) -> None:
        self.seconds = 0.0
        self.due = tick  # The exact reading from which on the meters are worth comparing again.
        self._tick = tick
        self._ticked = 0.0
        self.renew()

    def renew(self) -> None:
        self._left = STALLS_FORGIVEN

    def compare(self, exact: float, ticked: float) -> None:
        jump = exact - (self.due - self._tick) - (ticked - self._ticked)
        if jump > 2.5 * self._tick and self._left:
            self._left -= 1
            self.seconds += jump
        self.due, self._ticked = exact + self._tick, ticked


class Sample(NamedTuple):
    """All but `asleep` are running totals, in seconds."""

    wall: float
    cpu: float
    queued: float  # In which the bot's threads waited for a core. A wait is added only when it ends.
    arena_queued: float
    asleep: bool

    def busy_since(self, earlier: "Sample") -> float:
        return self.cpu - earlier.cpu + max(self.queued - earlier.queued, 0)  # A thread that ends takes its share away.


class Clock:
    """The meter of one process."""

    __slots__ = (
        "_charged",
        "_cpu_clock",
        "_last",
        "_owed",
        "_pid",
        "_queued",
        "_slept",
        "_tick_clock",
        "stalls",
        "waited",
    )

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._tick_clock = ~pid << 3  # The kernel's CPUCLOCK_PROF.
        self._cpu_clock = procfs.cpu_clock(pid)
        self.stalls = Stalls(_TICK)
        self._last = Sample(0.0, 0.0, 0.0, 0.0, False)
        self._charged = self._slept = self._queued = 0.0
        self._owed = 0.0  # Of the slice in which the bot woke up. It is reckoned when its wait for a core is known.
        self.waited = 0.0  # Slices since the last answer, charged or not.

    def cpu(self) -> float:
        if not MEASURES_CPU:
            return 0.0
        try:
            return max(self._used(), self._charged)
        except OSError:  # The process is gone.
            return self._charged

    def _used(self) -> float:
        stalls, exact = self.stalls, clock_gettime(self._cpu_clock)
        if exact > stalls.due:
            stalls.compare(exact, clock_gettime(self._tick_clock))
        return exact - stalls.seconds

    @property
    def was_asleep(self) -> bool:
        return self._last.asleep

    @property
    def slice(self) -> float:
        """How long to wait for the next sample."""
        return min(max(self.waited / _SLICES_IN_A_WAIT, SLICE), _LONGEST_SLICE)

    def sample(self) -> Sample:
        """Take it before seeing that there is no answer yet."""
        if not MEASURES_CPU:
            return Sample(monotonic(), 0.0, 0.0, 0.0, True)
        wall, threads = monotonic(), self._threads()
        is_asleep, queued = _are_asleep(threads), procfs.queued_seconds
        return Sample(wall, self.cpu(), sum(map(queued, threads)), queued("thread-self"), is_asleep)

    def take_queued(self) -> float:
        """Return how long the process's threads have waited for a core since the last call."""
        before, self._queued = self._queued, sum(map(procfs.queued_seconds, self._threads()))
        return max(self._queued - before, 0.0)

    def _processes(self) -> list[int]:
        return [self._pid]

    def _threads(self) -> list[str]:
        try:
            return [thread for pid in self._processes() for thread in procfs.threads(pid)]
        except OSError:
            return []

    def add_slice(self, began: float, now: Sample) -> float:
        """Count the time from `began` to a sample, which passed with no answer. Returns what is owed since the last."""
        last = self._last
        if not self.waited:  # That sample is of an earlier move, and the arena has had other waits since.
            recent = max(last.arena_queued, now.arena_queued - 2 * SLICE)
            last = last._replace(cpu=self._charged, arena_queued=recent, asleep=False)
        seconds = min(now.wall - began, self.slice + _LATE + now.arena_queued - last.arena_queued)
        idle = seconds - now.busy_since(last)
        if now.asleep:
            self._slept += max(self._owed + idle, 0)
            self._owed = 0.0
        elif last.asleep:
            self._owed = idle
        else:
            self._owed = max(self._owed + min(idle, 0), 0)
        self._last = now
        self.waited += self.slice
        return now.cpu - self._charged + self._slept

    def unsettled_cpu(self) -> float:
        """Return the CPU time since the last answer."""
        return self.cpu() - self._charged

    def forgive_sleep(self) -> None:
        """Drop the sleep since the last answer, because the bot was waiting for input."""
        self._slept = self._owed = self.waited = 0.0

    def settle(self) -> float:
        """An answer has come. Returns the seconds since the last one."""
        cpu = self.cpu()
        owed, self._charged = cpu - self._charged, cpu
        return owed + self._sleep_until_the_answer() if self.waited else owed

    def _sleep_until_the_answer(self) -> float:
        slept, last = self._slept, self._last
        if last.asleep or self._owed > 0:
            now = self._last = self.sample()
            # The answer came no sooner than the moment at which the arena began to wait for a core.
            seconds = min(now.wall - last.wall - (now.arena_queued - last.arena_queued), self.slice + _LATE)
            idle = seconds - now.busy_since(last)
            slept += max(idle if last.asleep else self._owed + min(idle, 0), 0)
        self._slept = self._owed = self.waited = 0.0
        return slept


class TreeClock(Clock):
    """The meter of a process and its descendants."""

    __slots__ = ("_ended", "_living", "_most")

    def __init__(self, pid: int) -> None:
        super().__init__(pid)
        self._living: dict[int, float] = {}  # The descendants' CPU time, as last seen.
        self._ended = self._most = 0.0

    def _processes(self) -> list[int]:
        return procfs.tree(self._pid)

    def _used(self) -> float:
        """The kernel adds an ended child's time to its parent's, unless the parent ignores SIGCHLD. Then what was
        last seen of the child has to do. Parents are read first, so that no child counts twice."""
        reaped, tree = 0.0, self._processes()
        for pid in tree:
            with suppress(OSError, IndexError):
                reaped += procfs.reaped_seconds(pid)
        for pid in {*tree[1:], *self._living}:
            try:
                self._living[pid] = procfs.cpu_seconds(pid)
            except OSError:
                self._ended += self._living.pop(pid, 0.0)
        self._most = max(self._most, sum(self._living.values()) + max(reaped, self._ended))
        return super()._used() + self._most


def _are_asleep(threads: list[str]) -> bool:
    try:
        return bool(threads) and all(procfs.stat_fields(thread)[0] not in b"RD" for thread in threads)
    except (OSError, IndexError):  # One has just ended.
        return False
