"""What a bot is charged: the CPU time of all its threads, plus the time in which it chose to sleep.

CPU time counts whenever it is used, so thinking in an opponent's turn or on more threads gains nothing. Sleep is
sampled while an answer is awaited: a slice counts only if no thread of the bot is then running or waiting for a core
or a disk. A slice never counts for more than its length, however late the arena wakes, so neither a busy machine
nor one that was suspended costs a bot anything. Nor does a virtual machine that stalls: see `Stalls`.
"""

import os
import sys
from time import clock_getres, clock_gettime

SLICE = 0.01
MEASURES_CPU = sys.platform == "linux"

_TICK = clock_getres(~os.getpid() << 3) if MEASURES_CPU else 0.0
STALLS_FORGIVEN = 5


class Stalls:
    """Time in which the host held a virtual machine still, and which the kernel booked to the process on the core.

    The kernel has two meters of CPU time. The exact one jumps by the length of a stall; the one that counts timer ticks
    does not. A bot that sleeps through each tick looks the same, so only a few jumps are forgiven to a process.
    """

    __slots__ = ("_left", "_tick", "_ticked", "due", "seconds")

    def __init__(self, tick: float) -> None:
        self.seconds = 0.0
        self.due = tick  # The exact reading from which on the meters are worth comparing again.
        self._tick = tick
        self._ticked = 0.0
        self._left = STALLS_FORGIVEN

    def compare(self, exact: float, ticked: float) -> None:
        jump = exact - (self.due - self._tick) - (ticked - self._ticked)
        if jump > 2.5 * self._tick and self._left:
            self._left -= 1
            self.seconds += jump
        self.due, self._ticked = exact + self._tick, ticked


class Clock:
    """The meter of one process."""

    __slots__ = ("_charged", "_cpu_clock", "_pid", "_sampled", "_slept", "_stalls", "_tick_clock", "waited")

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._tick_clock = ~pid << 3  # The kernel's CPUCLOCK_PROF.
        self._cpu_clock = self._tick_clock | 2  # What clock_getcpuclockid(3) returns on Linux.
        self._stalls = Stalls(_TICK)
        self._charged = self._sampled = self._slept = 0.0
        self.waited = 0.0  # Slices since the last answer, charged or not.

    def _cpu(self) -> float:
        if not MEASURES_CPU:
            return 0.0
        stalls = self._stalls
        try:
            exact = clock_gettime(self._cpu_clock)
            if exact > stalls.due:
                stalls.compare(exact, clock_gettime(self._tick_clock))
        except OSError:  # The process is gone.
            return self._sampled
        return max(exact - stalls.seconds, self._sampled)

    def sample(self) -> tuple[float, bool]:
        """The CPU time so far, and whether the bot is asleep. Take it before seeing that there is no answer yet."""
        return self._cpu(), not MEASURES_CPU or asleep(self._pid)

    def add_slice(self, cpu: float, is_asleep: bool) -> float:
        """Count a slice that passed with no answer. Returns what is owed since the last answer."""
        if is_asleep:
            self._slept += max(0.0, SLICE - (cpu - self._sampled))
        self._sampled = cpu
        self.waited += SLICE
        return cpu - self._charged + self._slept

    def settle(self) -> float:
        """An answer has come. Returns the seconds since the last one."""
        cpu = self._cpu()
        owed = cpu - self._charged + self._slept
        self._charged = self._sampled = cpu
        self._slept = self.waited = 0.0
        return owed


def asleep(pid: int) -> bool:
    try:
        return all(stat_fields(f"{pid}/task/{task}")[0] not in b"RD" for task in os.listdir(f"/proc/{pid}/task"))
    except OSError:  # A thread has just ended.
        return False


def stat_fields(process: int | str) -> list[bytes]:
    """The fields of /proc/PID/stat that follow the name: 0 is the state."""
    with open(f"/proc/{process}/stat", "rb", buffering=0) as file:
        return file.read(2048).rpartition(b")")[2].split()
