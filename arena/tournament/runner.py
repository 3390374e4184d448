"""Feeding a plan's heats to a pool of workers, and their games back to the plan."""

import time
from collections.abc import Sequence
from math import inf
from typing import Protocol

import trio
from msgspec.structs import replace

from arena.blocking import ungrouped
from arena.errors import HarnessError
from arena.records import Assignment, FaultTally, FinishedGame, GameRecord, Program
from arena.referee.heat import HeatReport
from arena.tournament.conditions import Conditions
from arena.workers.pool import WorkerPool
from arena.workers.worker import WorkerDiedError

_TRIES = 4  # For a heat whose worker dies.
_FLUSH_SECONDS = 0.5


class Plan(Protocol):
    """What is played, and what becomes of the games: a tournament's, or a comparison's. Bots go by number."""

    @property
    def is_over(self) -> bool:
        """Whether the heats in progress are of no more use."""

    def take(self, workers: int, seconds_left: float) -> Assignment | None:
        """The next heat, or None if all have been handed out."""

    def deals(self, heat: Assignment) -> list[bytes]: ...

    def tallies(self, heat: Assignment) -> list[FaultTally]:
        """As for `Heat.tallies`."""

    def add(self, games: Sequence[FinishedGame]) -> None:
        """Games as they come in, each once."""

    def end_heat(self, heat: Assignment, report: HeatReport, tallies: Sequence[FaultTally]) -> None:
        """`tallies` are of this heat alone, by seat."""

    def still_wants(self, heat: Assignment) -> bool: ...

    def flush(self, in_progress: int) -> None:
        """Store and report what has come in. `in_progress` counts the games that were handed out and have not."""


class Runner:
    def __init__(
        self, plan: Plan, conditions: Conditions, programs: Sequence[Program], deadline: float | None, pool: WorkerPool
    ) -> None:
        self._plan = plan
        self._conditions = conditions
        self._programs = programs
        self._deadline = deadline
        self._pool = pool
        self._playing: dict[trio.CancelScope, Assignment] = {}
        self._changed = trio.Event()
        self._in_progress = 0

    def _seconds_left(self) -> float:
        # The calendar's time, not Trio's: 07:00 is 07:00 also after the machine has slept.
        return inf if self._deadline is None else self._deadline - time.time()

    async def run(self) -> None:
        """Play to the plan's end or to the deadline. Whatever stops it, the games that have come in are flushed."""
        try:
            with ungrouped():
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._flush_regularly)
                    await self._hand_out(nursery)
                    nursery.cancel_scope.cancel()
        finally:
            self._plan.flush(self._in_progress)

    async def _hand_out(self, nursery: trio.Nursery) -> None:
        plan, pool = self._plan, self._pool
        while not plan.is_over and self._seconds_left() > 0:
            while len(self._playing) < pool.size and (heat := plan.take(pool.size, self._seconds_left())):
                scope = trio.CancelScope()
                self._playing[scope] = heat
                nursery.start_soon(self._play, heat, scope)
            if pool.size and not self._playing:
                return
            with trio.move_on_after(min(max(self._seconds_left(), 0), _FLUSH_SECONDS)):
                await self._changed.wait()
            self._changed = trio.Event()

    async def _flush_regularly(self) -> None:
        while True:
            await trio.sleep(_FLUSH_SECONDS)
            self._plan.flush(self._in_progress)

    async def _play(self, heat: Assignment, scope: trio.CancelScope) -> None:
        unplayed = dict(enumerate(self._plan.deals(heat)))
        tallies = [FaultTally() for _ in heat.circle]
        self._in_progress += len(unplayed)
        try:
            with scope:
                for _ in range(_TRIES):
                    try:
                        report = await self._attempt(heat, unplayed, tallies)
                    except WorkerDiedError:
                        continue
                    self._plan.end_heat(heat, report, tallies)
                    self._cancel_unwanted()
                    return
                raise HarnessError(
                    f"a worker died {_TRIES} times on one heat. Check the machine's memory and its system log."
                    " A tournament then resumes where it stopped."
                )
        finally:
            self._in_progress -= len(unplayed)
            del self._playing[scope]
            self._changed.set()

    async def _attempt(self, heat: Assignment, unplayed: dict[int, bytes], tallies: list[FaultTally]) -> HeatReport:
        indexes = list(unplayed)

        def deliver(records: list[GameRecord]) -> None:
            for record in records:
                record.index = indexes[record.index]
                for fault in record.faults:
                    tallies[fault.seat].faults += 1
            for tally in tallies:
                tally.games += len(records)
            self._in_progress -= len(records)
            self._plan.add([FinishedGame(heat, unplayed.pop(record.index), record) for record in records])
            if self._plan.is_over:
                self._changed.set()

        work = self._conditions.heat([self._programs[bot] for bot in heat.seating], list(unplayed.values()))
        return await self._pool.play(replace(work, tallies=self._plan.tallies(heat)), deliver)

    def _cancel_unwanted(self) -> None:
        for scope, heat in self._playing.items():
            if not self._plan.still_wants(heat):
                scope.cancel()
