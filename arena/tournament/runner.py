"""Send a plan's heats to a pool of workers, and pass the finished games back to the plan."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from math import inf
from typing import Protocol

import trio
from msgspec.structs import replace

from arena.blocking import unwrapping_exception_groups
from arena.contest.contest import Conditions
from arena.errors import HarnessError
from arena.games.partners import PartnerSearch
from arena.hints import setting
from arena.records import Assignment, FinishedGame, GameRecord, LogPiece, Program
from arena.referee.heat import HeatReport, Keep, Release
from arena.sandbox.errors import MachineError, OutOfMemoryError
from arena.tournament.costs import Costs
from arena.tournament.heat_queue import Capacity
from arena.workers.pool import Slot, WorkerPool
from arena.workers.worker import WorkerDiedError, WorkerUnfitError

_MAX_ATTEMPTS_PER_GAME = 4  # A game is tried again if its worker dies, or if the kernel kills one of its bots.
_FLUSH_INTERVAL_SECONDS = 0.5


class NoMemoryForBotError(MachineError):
    """The error raised when the machine runs out of memory and kills the same bot on every attempt at a game.

    The tournament can continue without that bot.
    """

    def __init__(self, bot: int) -> None:
        super().__init__(
            f"the kernel killed a bot {_MAX_ATTEMPTS_PER_GAME} times in one game, because the machine ran out of"
            f" memory. The bot was within its limit. {_out_of_memory_advice()}"
        )
        self.bot = bot


def _out_of_memory_advice() -> str:
    return f"Free some memory, or lower {setting('jobs')}, {setting('keep')} or {setting('memory')}."


class Plan(Protocol):
    """The interface through which a `Runner` gets heats to play and returns their games.

    A tournament and a comparison each implement it. Bots are identified by number.
    """

    @property
    def is_over(self) -> bool:
        """True once the plan needs no more games, not even those in progress."""

    def take(self, capacity: Capacity) -> Assignment | None:
        """Return the next heat for a free worker, or None if there is none right now.

        Play ends when this returns None and no heat is in progress.
        """

    def deals(self, heat: Assignment) -> list[bytes]:
        """Return the deal for each of a heat's deal numbers."""

    def add(self, games: Sequence[FinishedGame]) -> None:
        """Accept some finished games. Each game is passed once, as soon as it arrives."""

    def end_heat(self, heat: Assignment, unplayed: Sequence[int]) -> None:
        """Record that a heat has ended. `unplayed` has the numbers of its deals that must be handed out again."""

    def log(self, piece: LogPiece) -> None:
        """Accept the output that a bot's process wrote during a heat, or when it ended."""

    def flush(self, in_progress: int) -> None:
        """Store the games that have arrived, and report progress.

        `in_progress` is the number of games that workers have been given and have not yet finished.
        """


def heat_time_limit(heat: Assignment) -> float:
    """Return the seconds after which a heat starts no more deals, which is about three times its estimated length.

    The unplayed deals are then divided into new heats.
    """
    return 3 * heat.seconds + 0.5


class Runner:
    """Plays a `Plan` on a pool of workers, and hands a heat out again if its worker dies.

    `keep` is the memory limit for idle bot processes on each machine. `costs` is updated with the time of each heat.
    `partners` is given each result, and stops play if the game turns out to have undeclared teams.
    """

    def __init__(
        self,
        plan: Plan,
        conditions: Conditions,
        programs: Mapping[int, Program],
        pool: WorkerPool,
        keep: int | None,
        costs: Costs,
        partners: PartnerSearch | None,
        say: Callable[[str], None],
    ) -> None:
        self._plan = plan
        self._conditions = conditions
        self._programs = programs
        self._pool = pool
        self._max_idle_bytes = keep
        self._costs = costs
        self._partners = partners
        self._say = say
        self._busy_slots: set[Slot] = set()
        self._state_changed = trio.Event()
        self._games_in_progress = 0
        # Keyed by a heat's first unplayed deal and its rotation.
        self._worker_deaths: Counter[tuple[bytes, int]] = Counter()
        # Keyed by deal, rotation and the bot that was killed.
        self._out_of_memory_kills: Counter[tuple[bytes, int, int]] = Counter()
        # A bot that was killed on every attempt at a game. Once this is set, no new heats are started.
        self._bot_without_memory: int | None = None

    async def run(self, deadline: float | None, is_endless: bool = False) -> None:
        """Play until the plan is over or the deadline passes. Always flush the finished games, even after an error.

        With `is_endless`, wait when the plan has no heat, and end the processes of bots that were removed from
        `programs`.
        """
        try:
            with unwrapping_exception_groups():
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._flush_plan_periodically)
                    await self._dispatch_heats(nursery, deadline or inf, is_endless)
                    nursery.cancel_scope.cancel()
            if self._bot_without_memory is not None:
                raise NoMemoryForBotError(self._bot_without_memory)
        except MachineError:  # The caller may use the pool again.
            await self._end_all_bot_processes()
            raise
        else:
            await self._end_all_bot_processes()
        finally:
            self._plan.flush(self._games_in_progress)

    async def _dispatch_heats(self, nursery: trio.Nursery, deadline: float, is_endless: bool) -> None:
        """Give a heat to each free worker, until the plan is over or the deadline passes."""
        # Use wall-clock time, not Trio's clock, so that a deadline of 07:00 holds even if the machine has slept.
        while not self._plan.is_over and (left := deadline - time.time()) > 0:
            slots = self._pool.slots
            all_kept = [slot.kept for slot in slots]
            # Workers with the most running bots go first, so that the others start no processes while there are few
            # heats.
            for slot in sorted(
                (slot for slot in slots if slot not in self._busy_slots), key=lambda slot: -len(slot.kept)
            ):
                if is_endless and (gone := {role.bot for role in slot.kept} - self._programs.keys()):
                    self._busy_slots.add(slot)
                    nursery.start_soon(self._end_processes_of_bots, slot, [*gone])
                elif self._bot_without_memory is None and (
                    heat := self._plan.take(Capacity(slot.kept, all_kept, left))
                ):
                    self._busy_slots.add(slot)
                    # Count them now, because a flush may happen before the task starts.
                    self._games_in_progress += len(heat.numbers)
                    nursery.start_soon(self._play_heat, heat, slot)
            if slots and not self._busy_slots and not (is_endless and self._bot_without_memory is None):
                return
            with trio.move_on_after(min(left, _FLUSH_INTERVAL_SECONDS)):
                await self._state_changed.wait()
            self._state_changed = trio.Event()

    async def _flush_plan_periodically(self) -> None:
        while True:
            await trio.sleep(_FLUSH_INTERVAL_SECONDS)
            self._plan.flush(self._games_in_progress)

    async def _play_heat(self, heat: Assignment, slot: Slot) -> None:
        """Play one heat on a worker, pass its games to the plan, and give back any deals that were not played."""
        deals = self._plan.deals(heat)
        unplayed = dict(enumerate(heat.numbers))
        bots = [role.bot for role in heat.seating]

        def deliver(records: list[GameRecord]) -> None:
            for record in records:
                del unplayed[record.index]
                if self._partners and not record.faults:
                    self._partners.add(record.scores, record.ranks, record.decisions, bots)
            if self._partners:
                self._partners.refuse_undeclared_teams()
            self._games_in_progress -= len(records)
            self._plan.add([FinishedGame(heat, deals[record.index], record) for record in records])
            if self._plan.is_over:
                self._state_changed.set()

        work = replace(
            self._conditions.heat([self._programs[bot] for bot in bots], deals),
            roles=heat.seating,
            keep=Keep(self._max_idle_bytes, slot.workers_on_its_machine),
            seconds=heat_time_limit(heat),
            scripts=[*heat.scripts],
        )
        began, kept = time.monotonic(), slot.kept
        kept.update(heat.seating)
        try:
            report = await slot.play(work, deliver)
        except BaseException as error:
            kept.clear()
            if not isinstance(error, WorkerDiedError | OutOfMemoryError):
                raise
            if unplayed and isinstance(error, OutOfMemoryError):
                self._count_out_of_memory_kill(deals[min(unplayed)], heat.rotation, bots[error.seat])
            elif unplayed and not isinstance(error, WorkerUnfitError):
                self._count_worker_death(deals[min(unplayed)], heat.rotation)
        else:
            self._costs.add(heat.seating, len(deals) - len(unplayed), report, time.monotonic() - began)
            for role, seat in zip(heat.seating, report.seats, strict=True):
                self._plan.log(LogPiece(id(slot), role, seat.log))
            self._record_ended_processes(slot, report)
        self._games_in_progress -= len(unplayed)
        self._plan.end_heat(heat, list(unplayed.values()))
        self._busy_slots.remove(slot)
        self._state_changed.set()

    def _count_worker_death(self, deal: bytes, rotation: int) -> None:
        self._worker_deaths[deal, rotation] += 1
        if self._worker_deaths[deal, rotation] == _MAX_ATTEMPTS_PER_GAME:
            raise HarnessError(
                f"a worker died {_MAX_ATTEMPTS_PER_GAME} times on one heat. Check the machine's memory and its system"
                " log. To resume a tournament, run the same command again."
            )

    def _count_out_of_memory_kill(self, deal: bytes, rotation: int, bot: int) -> None:
        if not self._out_of_memory_kills:
            self._say(
                "Warning: the machine ran out of memory, and the kernel killed a bot. No bot gets a fault for this,"
                f" and the games are played again. {_out_of_memory_advice()}"
            )
        self._out_of_memory_kills[deal, rotation, bot] += 1
        if self._out_of_memory_kills[deal, rotation, bot] >= _MAX_ATTEMPTS_PER_GAME:
            self._bot_without_memory = bot

    async def _end_processes_of_bots(self, slot: Slot, bots: list[int]) -> None:
        try:
            self._record_ended_processes(slot, await slot.play(Release(bots), lambda _: None))
        except HarnessError:  # The worker has died, and all its processes with it.
            slot.kept.clear()
        slot.kept.difference_update([role for role in slot.kept if role.bot in bots])
        self._busy_slots.remove(slot)
        self._state_changed.set()

    async def _end_all_bot_processes(self) -> None:
        """End the bot processes on every worker, letting each read its last messages and finish its log."""

        async def release(slot: Slot) -> None:
            with suppress(HarnessError):  # The processes have already ended with their worker.
                self._record_ended_processes(slot, await slot.play(Release(), lambda _: None))
            slot.kept.clear()

        async with trio.open_nursery() as nursery:
            for slot in self._pool.slots:
                if slot.kept:
                    nursery.start_soon(release, slot)

    def _record_ended_processes(self, slot: Slot, report: HeatReport) -> None:
        for role, log in report.ended:
            slot.kept.discard(role)
            self._plan.log(LogPiece(id(slot), role, log))
