"""Feeding a schedule's heats to a crew, and its records to a ledger."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple, Protocol

import trio

from arena.errors import HarnessError
from arena.games.luck import deal_from
from arena.referee.heat import FaultTally, GameRecord, Heat, HeatReport, Limits, Program, RulesetSpec
from arena.tournament.schedule import Assignment, Schedule, Stage
from arena.workers.pool import WorkerPool
from arena.workers.worker import WorkerDiedError

_TRIES = 3  # More, after the first, for a heat whose worker dies.
_STORE_SECONDS = 0.5


class FinishedGame(NamedTuple):
    """A record, with its place in the tournament."""

    heat: Assignment
    deal: bytes
    record: GameRecord


class Ledger(Protocol):
    """Where a tournament's results go. Bots are named by their place in its field."""

    def stage(self) -> Stage: ...

    def tallies(self) -> list[FaultTally]: ...

    def store(self, games: Sequence[FinishedGame], logs: Sequence[tuple[int, str]], games_left: float) -> None:
        """Make these durable, all or none. `games_left` is infinite if only the deadline ends the tournament."""

    def withdraw(self, bot: int) -> None:
        """Take a bot out, and begin the next stage."""


@dataclass(frozen=True)
class Tournament:
    rules: RulesetSpec
    limits: Limits
    programs: Sequence[Program]
    seed: str
    deadline: float | None
    hidden: list[str]


class Runner:
    """`on_progress` is called after each time that games are stored."""

    def __init__(
        self, tournament: Tournament, ledger: Ledger, pool: WorkerPool, on_progress: Callable[[], None]
    ) -> None:
        self._tournament = tournament
        self._ledger = ledger
        self._crew = pool
        self._on_progress = on_progress
        self._conduct = ledger.tallies()
        self._schedule = self._new_schedule()
        self._leftovers: deque[Assignment] = deque()  # From earlier stages: they complete deals that were begun.
        self._playing: dict[trio.CancelScope, Assignment] = {}
        self._changed = trio.Event()
        self._games: list[FinishedGame] = []
        self._logs: list[tuple[int, str]] = []
        self._unplayed = 0  # Games of the heats in progress.

    def _new_schedule(self) -> Schedule | None:
        stage = self._ledger.stage()
        return Schedule(stage, self._tournament.rules.load().players) if len(stage.bots) > 1 else None

    def _seconds_left(self) -> float:
        # The calendar's time, not Trio's: 07:00 is 07:00 also after the machine has slept.
        return inf if self._tournament.deadline is None else self._tournament.deadline - time.time()

    async def run(self) -> None:
        """Play to the last deal or to the deadline. Whatever stops it, the games that have come in are stored."""
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._store_regularly)
                while self._schedule and self._seconds_left() > 0:
                    while len(self._playing) < self._crew.size and (heat := self._next(self._schedule)):
                        scope = trio.CancelScope()
                        self._playing[scope] = heat
                        nursery.start_soon(self._play, heat, scope, self._schedule)
                    if self._crew.size and not self._playing:
                        break
                    with trio.move_on_after(min(max(self._seconds_left(), 0), _STORE_SECONDS)):
                        await self._changed.wait()
                    self._changed = trio.Event()
                nursery.cancel_scope.cancel()
        finally:
            self._store()

    def _next(self, schedule: Schedule) -> Assignment | None:
        return self._leftovers.popleft() if self._leftovers else schedule.take(self._crew.size, self._seconds_left())

    async def _store_regularly(self) -> None:
        while True:
            await trio.sleep(_STORE_SECONDS)
            self._store()

    def _store(self) -> None:
        games, logs, self._games, self._logs = self._games, self._logs, [], []
        left = self._unplayed + (self._schedule.games_left if self._schedule else 0)
        self._ledger.store(games, logs, left)
        self._on_progress()

    async def _play(self, heat: Assignment, scope: trio.CancelScope, schedule: Schedule) -> None:
        deals = [deal_from(self._tournament.seed, heat.stage, heat.table, number) for number in heat.numbers]
        unplayed = dict(enumerate(deals))
        faults = [0] * len(heat.circle)
        self._unplayed += len(deals)
        try:
            with scope:
                for _ in range(1 + _TRIES):
                    try:
                        report = await self._attempt(heat, unplayed, faults)
                    except WorkerDiedError:
                        continue
                    self._take_stock(heat, report, len(deals) - len(unplayed), faults, schedule)
                    return
                raise HarnessError(
                    f"a worker died {1 + _TRIES} times on one heat. Check the machine's memory and its system log;"
                    " the same command then resumes."
                )
        finally:
            self._unplayed -= len(unplayed)
            del self._playing[scope]
            self._changed.set()

    async def _attempt(self, heat: Assignment, unplayed: dict[int, bytes], faults: list[int]) -> HeatReport:
        indexes = list(unplayed)

        async def deliver(records: list[GameRecord]) -> None:
            for record in records:
                record.index = indexes[record.index]
                self._games.append(FinishedGame(heat, unplayed.pop(record.index), record))
                for fault in record.faults:
                    faults[fault.seat] += 1
            self._unplayed -= len(records)

        tournament = self._tournament
        seats = [tournament.programs[bot] for bot in heat.seating]
        tallies = [self._conduct[bot] for bot in heat.seating]
        deals = list(unplayed.values())
        return await self._crew.play(
            Heat(tournament.rules, tournament.limits, seats, deals, tournament.hidden, tallies), deliver
        )

    def _take_stock(
        self, heat: Assignment, report: HeatReport, games: int, faults: list[int], schedule: Schedule
    ) -> None:
        pace = schedule.pace
        pace.heats += 1
        pace.games += games
        pace.starting += report.start_seconds
        pace.playing += report.play_seconds
        for bot, seat, count in zip(heat.seating, report.seats, faults, strict=True):
            self._conduct[bot].games += games
            self._conduct[bot].faults += count
            if seat.log:
                self._logs.append((bot, seat.log))
        for bot, seat in zip(heat.seating, report.seats, strict=True):
            if seat.keeps_failing and self._schedule and bot in self._schedule.stage.bots:
                self._withdraw(bot, self._schedule)

    def _withdraw(self, bot: int, schedule: Schedule) -> None:
        self._store()
        self._ledger.withdraw(bot)
        self._leftovers = deque(heat for heat in (*self._leftovers, *schedule.queue) if bot not in heat.circle)
        self._schedule = self._new_schedule()
        for scope, heat in self._playing.items():
            if bot in heat.circle:
                scope.cancel()
