"""A worker's cache of idle bot processes. Reusing them from heat to heat saves the time of starting bots again."""

import resource
import signal
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from functools import cache
from math import inf

import trio

from arena.records import Role
from arena.referee.bot_seat import BotSeat
from arena.referee.connection import Connection
from arena.referee.external.play import open_referee
from arena.referee.external.referee import Referee
from arena.referee.heat import Heat, HeatReport, Keep
from arena.referee.heat_setup import HeatSetup, prepare_heat
from arena.sandbox.limits import next_limit_check_time
from arena.sandbox.machine import TABLE_SCRATCH_BYTES, has_room, total_memory
from arena.sandbox.workdir import Workdir

_MAX_IDLE_PROCESSES = 512
_MAX_CONCURRENT_SHUTDOWNS = 8  # The processes share one core while they exit.
_DESCRIPTORS_PER_PROCESS = 4  # Arena holds this many for each process.
_RESERVED_DESCRIPTORS = 256  # These are reserved for the heat that is being played.
# A process may still use this much CPU time between SIGSTOP and actually stopping.
_MAX_CPU_SECONDS_AFTER_SUSPEND = 0.05


@dataclass
class _IdleProcess:
    """A suspended bot process in the cache, with the figures that decide when it is evicted."""

    connection: Connection
    size: int  # The bytes of its memory and of its scratch directory, which may be in memory too.
    scratch: int
    priority: float  # The process with the lowest value is evicted first.
    cpu: float = inf  # Its CPU time when it was stopped.


class KeptProcesses:
    """The cache of one worker's idle bot processes, by role. They are suspended, so they use no CPU time."""

    def __init__(self, workdir: Workdir) -> None:
        self._workdir = workdir
        self._setup: HeatSetup | None = None
        self._referee: Referee | None = None
        self._idle: dict[Role, _IdleProcess] = {}
        self._start_seconds: dict[int, float] = {}  # By bot.
        self._base_priority = 0.0

    def setup_for(self, heat: Heat) -> HeatSetup:
        """Return the loaded rules and sandbox settings for a heat. They are reused between heats that have roles."""
        if not heat.roles:
            return prepare_heat(heat, self._workdir)
        self._setup = self._setup or prepare_heat(heat, self._workdir)
        return self._setup

    @asynccontextmanager
    async def referee_for(self, heat: Heat, setup: HeatSetup) -> AsyncIterator[Referee]:
        """Yield the external referee for a heat. If the heat has roles, the referee is reused for the next heat."""
        referee, self._referee = self._referee or open_referee(setup.ruleset, self._workdir), None
        try:
            yield referee
            self._referee = referee if heat.roles else None
        finally:
            if not self._referee:
                await referee.aclose()

    async def _close_cached_referee(self) -> None:
        referee, self._referee = self._referee, None
        if referee:
            await referee.aclose()

    async def hand_out(self, heat: Heat, seats: Sequence[BotSeat]) -> None:
        """Give each seat the idle process of its role, if there is one.

        A process that was killed while idle, or may have been, is ended so that the seat starts a new one.
        """
        for role, seat in zip(heat.roles, seats, strict=False):
            if idle := self._idle.pop(role, None):
                seat.adopt(idle.connection)
                idle.connection.process.signal(signal.SIGCONT)
                if idle.connection.process.exited or idle.connection.process.lived_through_oom_kill:
                    await seat.aclose()

    async def take_back(self, heat: Heat, seats: Sequence[BotSeat], report: HeatReport) -> None:
        """Suspend and cache the seats' processes after a heat, as far as there is room. Report the ones that were
        ended.
        """
        for seat in seats:
            if not heat.roles or seat.is_near_a_limit:
                await seat.retire()
        for role, seat in zip(heat.roles, seats, strict=False):
            if seat.report.start_seconds:
                self._start_seconds[role.bot] = seat.report.start_seconds
            if connection := seat.detach_process():
                used = connection.process.usage()
                size = used.resident + used.scratch_bytes + 1
                # This is Cao and Irani's GreedyDual-Size. Processes that are slow to start, small and recently used
                # stay longest.
                priority = self._base_priority + self._start_seconds.get(role.bot, 0.0) / size
                self._idle[role] = _IdleProcess(connection, size, used.scratch_bytes, priority)
            else:
                report.ended.append((role, ""))
        if evicted := self._choose_roles_to_evict(heat.keep):
            report.crowded = True
            report.ended += await self._end_idle_processes(evicted)
        for role in self._idle.keys() & heat.roles:
            (idle := self._idle[role]).connection.process.signal(signal.SIGSTOP)
            idle.cpu = idle.connection.clock.cpu()

    def _choose_roles_to_evict(self, keep: Keep) -> list[Role]:
        """Return the roles whose processes do not fit in the memory, disk or open-file limits."""
        room = (total_memory() // 2 if keep.size is None else keep.size) // keep.workers
        size, count, evicted = sum(idle.size for idle in self._idle.values()), len(self._idle), []
        disk_is_tight = not has_room(self._workdir.path, TABLE_SCRATCH_BYTES)
        if size > room or count > _max_idle_processes_for_open_file_limit() or disk_is_tight:
            for role, idle in sorted(self._idle.items(), key=lambda item: item[1].priority):
                if (
                    size > room
                    or count > _max_idle_processes_for_open_file_limit()
                    or (disk_is_tight and idle.scratch > 2**16)
                ):
                    size, count, self._base_priority = size - idle.size, count - 1, idle.priority
                    evicted.append(role)
        return evicted

    async def _end_idle_processes(self, roles: Sequence[Role]) -> list[tuple[Role, str]]:
        ended: list[tuple[Role, str]] = []

        async def end(role: Role) -> None:
            async with limiter:
                connection = self._idle.pop(role).connection
                try:
                    connection.process.signal(signal.SIGCONT)
                    await connection.ask_to_exit()
                finally:
                    ended.append((role, await connection.aclose()))

        limiter = trio.CapacityLimiter(_MAX_CONCURRENT_SHUTDOWNS)
        async with trio.open_nursery() as nursery:
            for role in roles:
                nursery.start_soon(end, role)
        return ended

    async def release(self, bots: Collection[int] | None) -> HeatReport:
        """End the idle processes of these bots.

        If `bots` is None, end them all and drop the cached rules, so that a heat with any rules may follow.
        """
        if bots is not None:
            for bot in bots:
                self._start_seconds.pop(bot, None)
            return HeatReport(ended=await self._end_idle_processes([role for role in self._idle if role.bot in bots]))
        self._setup = None
        self._start_seconds.clear()
        await self._close_cached_referee()
        return HeatReport(ended=await self._end_idle_processes(list(self._idle)))

    async def watch(self) -> None:
        """Check the suspended processes until cancelled, and kill any that uses CPU time.

        A bot can set a timer that wakes it, and its limits are not checked while it is idle.
        """
        while True:
            await trio.sleep_until(next_limit_check_time())
            for idle in self._idle.values():
                if idle.connection.clock.cpu() > idle.cpu + _MAX_CPU_SECONDS_AFTER_SUSPEND:
                    idle.connection.process.signal(signal.SIGKILL)

    async def aclose(self) -> None:
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._close_cached_referee)
            for idle in self._idle.values():
                stack.push_async_callback(idle.connection.aclose)


@asynccontextmanager
async def keeping(workdir: Workdir) -> AsyncIterator[KeptProcesses]:
    """Yield a cache of idle bot processes, and end them all when the block ends."""
    async with aclosing(KeptProcesses(workdir)) as kept, trio.open_nursery() as nursery:
        nursery.start_soon(kept.watch)
        yield kept
        nursery.cancel_scope.cancel()


@cache
def _max_idle_processes_for_open_file_limit() -> int:
    """Raise the low default limit on open files, and return how many idle processes the new limit allows."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _DESCRIPTORS_PER_PROCESS * _MAX_IDLE_PROCESSES + _RESERVED_DESCRIPTORS
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if 0 <= soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return max(allowed - _RESERVED_DESCRIPTORS, 0) // _DESCRIPTORS_PER_PROCESS
