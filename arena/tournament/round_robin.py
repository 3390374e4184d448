"""A round-robin as the runner's `Plan`: its schedule, its withdrawals, and the storing of its games."""

from collections import deque
from collections.abc import Callable, Sequence
from math import ceil

from arena.games.luck import deal_from
from arena.league.results import ResultStore
from arena.pairing.round_robin import tables_for
from arena.records import Assignment, FaultTally, FinishedGame
from arena.referee.heat import HeatReport
from arena.tournament.schedule import Schedule, Stage


class RoundRobin:
    """`on_stored` is called after each time that games are stored."""

    def __init__(
        self, store: ResultStore, seats: int, say: Callable[[str], None], on_stored: Callable[[], object]
    ) -> None:
        self._store = store
        self._seats = seats
        self._say = say
        self._on_stored = on_stored
        self._tallies = store.tallies()
        self._schedule = self._new_schedule()
        self._leftovers: deque[Assignment] = deque()  # From earlier stages: they complete deals that were begun.
        self._games: list[FinishedGame] = []
        self._logs: list[tuple[int, str]] = []
        self._in_progress = 0

    def _new_schedule(self) -> Schedule | None:
        """For what the current stage has yet to play."""
        store, bots, seats = self._store, self._store.still_in, self._seats
        if len(bots) < 2:
            return None
        stage, tables = store.stage(), tables_for(len(bots), seats)
        reached: dict[int, int] = {}
        missing: list[tuple[int, int, int]] = []
        for table, deal, played in store.begun_deals(stage.number):
            missing += ((table, lost, turn) for lost in range(reached.get(table, 0), deal) for turn in range(seats))
            reached[table] = deal + 1
            if not store.is_complete(played):
                circle = tuple(bots[bot] for bot in tables.circle(table, deal))
                missing += ((table, deal, turn) for turn in store.unplayed_rotations(circle, played))
        return Schedule(Stage(stage.number, bots, stage.deals, reached, missing, [*map(store.owner, bots)]), seats)

    @property
    def is_over(self) -> bool:
        return self._schedule is None

    def take(self, workers: int, seconds_left: float) -> Assignment | None:
        if self._leftovers:
            return self._leftovers.popleft()
        return self._schedule.take(workers, seconds_left) if self._schedule else None

    def deals(self, heat: Assignment) -> list[bytes]:
        return [deal_from(self._store.seed, heat.stage, heat.table, number) for number in heat.numbers]

    def tallies(self, heat: Assignment) -> list[FaultTally]:
        return [self._tallies[bot] for bot in heat.seating]

    def add(self, games: Sequence[FinishedGame]) -> None:
        self._games += games

    def end_heat(self, heat: Assignment, report: HeatReport, tallies: Sequence[FaultTally]) -> None:
        if self._schedule:
            self._schedule.pace.add(tallies[0].games, report.start_seconds, report.play_seconds)
        for bot, seat, tally in zip(heat.seating, report.seats, tallies, strict=True):
            self._tallies[bot].games += tally.games
            self._tallies[bot].faults += tally.faults
            if seat.log:
                self._logs.append((bot, seat.log))
        for bot, seat in zip(heat.seating, report.seats, strict=True):
            if seat.keeps_failing and self._schedule and bot in self._schedule.stage.bots:
                self._withdraw(bot, self._schedule)

    def still_wants(self, heat: Assignment) -> bool:
        return not any(map(self._store.is_withdrawn, heat.circle))

    def flush(self, in_progress: int) -> None:
        games, logs, self._games, self._logs, self._in_progress = self._games, self._logs, [], [], in_progress
        self._store.store(games, logs, in_progress + (self._schedule.games_left if self._schedule else 0))
        self._on_stored()

    def _withdraw(self, bot: int, schedule: Schedule) -> None:
        """The next stage is shortened by the deals that the others have already played among themselves."""
        stage, others = self._store.stage(), len(schedule.stage.bots) - 1

        def next_deals(kept: int) -> int | None:
            if stage.deals is None or others < 2:
                return stage.deals
            tables = tables_for(others, self._seats)
            return max(1, ceil((stage.deals_asked or tables.default_deals) - kept / len(tables)))

        self.flush(self._in_progress)
        self._store.withdraw(bot, next_deals)
        self._say(f"{self._store.name(bot)} keeps failing, and is withdrawn.")
        self._leftovers = deque(filter(self.still_wants, (*self._leftovers, *schedule.queue)))
        self._schedule = self._new_schedule()
