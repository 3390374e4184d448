"""Feeding a plan's heats to a pool of workers, and their games back to the plan."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from math import inf
from typing import Protocol

import trio
from msgspec.structs import replace

from arena.blocking import ungrouped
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

_TRIES = 4  # For a game whose worker dies, or in which the kernel kills a bot.
_FLUSH_SECONDS = 0.5


class NoMemoryForBotError(MachineError):
    """The kernel killed the same bot at every try of a game. Play can go on without that bot."""

    def __init__(self, bot: int) -> None:
        super().__init__(
            f"the kernel killed a bot {_TRIES} times in one game, because the machine ran out of memory. The bot was"
            f" within its limit. {_memory_advice()}"
        )
        self.bot = bot


def _memory_advice() -> str:
    return f"Free some memory, or lower {setting('jobs')}, {setting('keep')} or {setting('memory')}."


class Plan(Protocol):
    """What is played, and what becomes of the games: such as a tournament or a comparison. Bots go by number."""

    @property
    def is_over(self) -> bool:
        """Whether the heats in progress are of no more use."""

    def take(self, capacity: Capacity) -> Assignment | None:
        """The next heat, or None if there is none just now. Play ends when there is none, and none in progress."""

    def deals(self, heat: Assignment) -> list[bytes]: ...

    def add(self, games: Sequence[FinishedGame]) -> None:
        """Games as they come in, each once."""

    def end_heat(self, heat: Assignment, unplayed: Sequence[int]) -> None:
        """`unplayed` are numbers of its deals, which must be handed out again."""

    def log(self, piece: LogPiece) -> None: ...

    def flush(self, in_progress: int) -> None:
        """Store and report what has come in. `in_progress` counts the games that were handed out and have not."""


def time_allowed(heat: Assignment) -> float:
    """A heat that takes far longer than was expected begins no more deals, and the rest is cut again."""
    return 3 * heat.seconds + 0.5


class Runner:
    """`keep` is the memory for idle processes on each machine, and `costs` learns what each heat took.

    `partners` is shown each result, and stops play if the game turns out to have undeclared teams.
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
        self._keep = keep
        self._costs = costs
        self._partners = partners
        self._say = say
        self._busy: set[Slot] = set()
        self._changed = trio.Event()
        self._in_progress = 0
        self._deaths: Counter[tuple[bytes, int]] = Counter()  # By a heat's first unplayed deal, and its rotation.
        self._kills: Counter[tuple[bytes, int, int]] = Counter()  # Likewise, and by the bot that was killed.
        self._starved: int | None = None  # A bot that has used up its tries. Only the heats in progress go on.

    async def run(self, deadline: float | None, is_endless: bool = False) -> None:
        """Play to the plan's end or to the deadline. Whatever stops it, the games that have come in are flushed.

        If the plan `is_endless`, wait when it has no heat, and end the processes of bots that have left `programs`.
        """
        try:
            with ungrouped():
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._flush_regularly)
                    await self._hand_out(nursery, deadline or inf, is_endless)
                    nursery.cancel_scope.cancel()
            if self._starved is not None:
                raise NoMemoryForBotError(self._starved)
        except MachineError:  # The pool may be used again.
            await self._release_all()
            raise
        else:
            await self._release_all()
        finally:
            self._plan.flush(self._in_progress)

    async def _hand_out(self, nursery: trio.Nursery, deadline: float, is_endless: bool) -> None:
        # The calendar's time, not Trio's: 07:00 is 07:00 also after the machine has slept.
        while not self._plan.is_over and (left := deadline - time.time()) > 0:
            slots = self._pool.slots
            all_kept = [slot.kept for slot in slots]
            # The fullest first, so that while there are few heats the others start nothing.
            for slot in sorted((slot for slot in slots if slot not in self._busy), key=lambda slot: -len(slot.kept)):
                if is_endless and (gone := {role.bot for role in slot.kept} - self._programs.keys()):
                    self._busy.add(slot)
                    nursery.start_soon(self._release_some, slot, [*gone])
                elif self._starved is None and (heat := self._plan.take(Capacity(slot.kept, all_kept, left))):
                    self._busy.add(slot)
                    self._in_progress += len(heat.numbers)  # At once: a flush may come before the task starts.
                    nursery.start_soon(self._play, heat, slot)
            if slots and not self._busy and not (is_endless and self._starved is None):
                return
            with trio.move_on_after(min(left, _FLUSH_SECONDS)):
                await self._changed.wait()
            self._changed = trio.Event()

    async def _flush_regularly(self) -> None:
        while True:
            await trio.sleep(_FLUSH_SECONDS)
            self._plan.flush(self._in_progress)

    async def _play(self, heat: Assignment, slot: Slot) -> None:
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
            self._in_progress -= len(records)
            self._plan.add([FinishedGame(heat, deals[record.index], record) for record in records])
            if self._plan.is_over:
                self._changed.set()

        work = replace(
            self._conditions.heat([self._programs[bot] for bot in bots], deals),
            roles=heat.seating,
            keep=Keep(self._keep, slot.workers_on_its_machine),
            seconds=time_allowed(heat),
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
                self._count_kill(deals[min(unplayed)], heat.rotation, bots[error.seat])
            elif unplayed and not isinstance(error, WorkerUnfitError):
                self._count_death(deals[min(unplayed)], heat.rotation)
        else:
            self._costs.add(heat.seating, len(deals) - len(unplayed), report, time.monotonic() - began)
            for role, seat in zip(heat.seating, report.seats, strict=True):
                self._plan.log(LogPiece(id(slot), role, seat.log))
            self._note_ended(slot, report)
        self._in_progress -= len(unplayed)
        self._plan.end_heat(heat, list(unplayed.values()))
        self._busy.remove(slot)
        self._changed.set()

    def _count_death(self, deal: bytes, rotation: int) -> None:
        self._deaths[deal, rotation] += 1
        if self._deaths[deal, rotation] == _TRIES:
            raise HarnessError(
                f"a worker died {_TRIES} times on one heat. Check the machine's memory and its system log."
                " A tournament then resumes where it stopped."
            )

    def _count_kill(self, deal: bytes, rotation: int, bot: int) -> None:
        if not self._kills:
            self._say(
                "Warning: the machine ran out of memory, and the kernel killed a bot. No bot is charged for it, and the"
                f" games are played again. {_memory_advice()}"
            )
        self._kills[deal, rotation, bot] += 1
        if self._kills[deal, rotation, bot] >= _TRIES:
            self._starved = bot

    async def _release_some(self, slot: Slot, bots: list[int]) -> None:
        try:
            self._note_ended(slot, await slot.play(Release(bots), lambda _: None))
        except HarnessError:  # All its processes have ended with the worker.
            slot.kept.clear()
        slot.kept.difference_update([role for role in slot.kept if role.bot in bots])
        self._busy.remove(slot)
        self._changed.set()

    async def _release_all(self) -> None:
        """Let the kept processes read their last messages, and write their last words."""

        async def release(slot: Slot) -> None:
            with suppress(HarnessError):  # They have ended with their worker.
                self._note_ended(slot, await slot.play(Release(), lambda _: None))
            slot.kept.clear()

        async with trio.open_nursery() as nursery:
            for slot in self._pool.slots:
                if slot.kept:
                    nursery.start_soon(release, slot)

    def _note_ended(self, slot: Slot, report: HeatReport) -> None:
        for role, log in report.ended:
            slot.kept.discard(role)
            self._plan.log(LogPiece(id(slot), role, log))
