"""A worker's idle bot processes, which are kept from heat to heat so that a bot that starts slowly seldom starts."""

import resource
import signal
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from functools import cache
from math import inf

import trio

from arena.records import Role
from arena.referee.bot_seat import BotSeat, HeatSetup
from arena.referee.connection import Connection
from arena.referee.external.play import open_referee
from arena.referee.external.referee import Referee
from arena.referee.heat import Heat, HeatReport, Keep
from arena.referee.seating import set_up
from arena.sandbox.limits import next_check
from arena.sandbox.machine import AMPLE_BYTES, has_room, total_memory
from arena.sandbox.workdir import Workdir

_MOST_PROCESSES = 512
_GOODBYES_AT_ONCE = 8  # They share one core for their moment.
_DESCRIPTORS = 4  # For one process.
_SPARE_DESCRIPTORS = 256  # For the heat in play.
_STOPPING_SECONDS = 0.05  # Of CPU time, which a process may still use between the signal and its stop.


@dataclass
class _Idle:
    connection: Connection
    size: int  # Its memory and its scratch folder, which may be in memory too.
    scratch: int
    worth: float  # The least goes first.
    cpu: float = inf  # Its CPU time when it was stopped.


class KeptProcesses:
    """The idle processes of one worker. They are stopped, so they use no core."""

    def __init__(self, workdir: Workdir) -> None:
        self._workdir = workdir
        self._setup: HeatSetup | None = None
        self._referee: Referee | None = None
        self._idle: dict[Role, _Idle] = {}
        self._start_seconds: dict[int, float] = {}  # By bot.
        self._floor = 0.0

    def setup_for(self, heat: Heat) -> HeatSetup:
        if not heat.roles:
            return set_up(heat, self._workdir)
        self._setup = self._setup or set_up(heat, self._workdir)
        return self._setup

    @asynccontextmanager
    async def referee_for(self, heat: Heat, setup: HeatSetup) -> AsyncIterator[Referee]:
        """Yield the referee of a game that has its own. It is kept for the next heat if this one has roles."""
        referee, self._referee = self._referee or open_referee(setup.ruleset, self._workdir), None
        try:
            yield referee
            self._referee = referee if heat.roles else None
        finally:
            if not self._referee:
                await referee.aclose()

    async def _end_referee(self) -> None:
        referee, self._referee = self._referee, None
        if referee:
            await referee.aclose()

    async def hand_out(self, heat: Heat, seats: Sequence[BotSeat]) -> None:
        """Give each seat its role's idle process. Replace a process that was killed while idle, or may have been."""
        for role, seat in zip(heat.roles, seats, strict=False):
            if idle := self._idle.pop(role, None):
                seat.adopt(idle.connection)
                idle.connection.process.signal(signal.SIGCONT)
                if idle.connection.process.exited or idle.connection.process.lived_through_oom_kill:
                    await seat.aclose()

    async def take_back(self, heat: Heat, seats: Sequence[BotSeat], report: HeatReport) -> None:
        """Keep the seats' processes, as far as there is room. Add the ended ones to the report."""
        for seat in seats:
            if not heat.roles or seat.is_near_a_limit:
                await seat.retire()
        for role, seat in zip(heat.roles, seats, strict=False):
            if seat.report.start_seconds:
                self._start_seconds[role.bot] = seat.report.start_seconds
            if connection := seat.give_up():
                used = connection.process.usage()
                size = used.resident + used.scratch_bytes + 1
                # Cao and Irani's GreedyDual-Size: what is slow to start, small and lately used stays longest.
                worth = self._floor + self._start_seconds.get(role.bot, 0.0) / size
                self._idle[role] = _Idle(connection, size, used.scratch_bytes, worth)
            else:
                report.ended.append((role, ""))
        if leaving := self._choose_evictions(heat.keep):
            report.crowded = True
            report.ended += await self._end(leaving)
        for role in self._idle.keys() & heat.roles:
            (idle := self._idle[role]).connection.process.signal(signal.SIGSTOP)
            idle.cpu = idle.connection.clock.cpu()

    def _choose_evictions(self, keep: Keep) -> list[Role]:
        """Return the roles whose processes do not fit in the memory, disk or open-file limits."""
        room = (total_memory() // 2 if keep.size is None else keep.size) // keep.workers
        size, count, leaving = sum(idle.size for idle in self._idle.values()), len(self._idle), []
        disk_is_tight = not has_room(self._workdir.path, AMPLE_BYTES)
        if size > room or count > _most_processes() or disk_is_tight:
            for role, idle in sorted(self._idle.items(), key=lambda item: item[1].worth):
                if size > room or count > _most_processes() or (disk_is_tight and idle.scratch > 2**16):
                    size, count, self._floor = size - idle.size, count - 1, idle.worth
                    leaving.append(role)
        return leaving

    async def _end(self, roles: Sequence[Role]) -> list[tuple[Role, str]]:
        ended: list[tuple[Role, str]] = []

        async def end(role: Role) -> None:
            async with turns:
                connection = self._idle.pop(role).connection
                try:
                    connection.process.signal(signal.SIGCONT)
                    await connection.say_goodbye()
                finally:
                    ended.append((role, await connection.aclose()))

        turns = trio.CapacityLimiter(_GOODBYES_AT_ONCE)
        async with trio.open_nursery() as nursery:
            for role in roles:
                nursery.start_soon(end, role)
        return ended

    async def release(self, bots: Collection[int] | None) -> HeatReport:
        """End the processes of these bots. With None, end all and forget the rules, so that any heat may follow."""
        if bots is not None:
            for bot in bots:
                self._start_seconds.pop(bot, None)
            return HeatReport(ended=await self._end([role for role in self._idle if role.bot in bots]))
        self._setup = None
        self._start_seconds.clear()
        await self._end_referee()
        return HeatReport(ended=await self._end(list(self._idle)))

    async def watch(self) -> None:
        """Kill any stopped process that runs. A bot can set a timer that wakes it, and no limits are checked then."""
        while True:
            await trio.sleep_until(next_check())
            for idle in self._idle.values():
                if idle.connection.clock.cpu() > idle.cpu + _STOPPING_SECONDS:
                    idle.connection.process.signal(signal.SIGKILL)

    async def aclose(self) -> None:
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._end_referee)
            for idle in self._idle.values():
                stack.push_async_callback(idle.connection.aclose)


@asynccontextmanager
async def keeping(workdir: Workdir) -> AsyncIterator[KeptProcesses]:
    """Yield a store of idle processes, and end them all when the block ends."""
    async with aclosing(KeptProcesses(workdir)) as kept, trio.open_nursery() as nursery:
        nursery.start_soon(kept.watch)
        yield kept
        nursery.cancel_scope.cancel()


@cache
def _most_processes() -> int:
    """Raise the low default limit on open files, and return how many processes it allows."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _DESCRIPTORS * _MOST_PROCESSES + _SPARE_DESCRIPTORS
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if 0 <= soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return max(allowed - _SPARE_DESCRIPTORS, 0) // _DESCRIPTORS
