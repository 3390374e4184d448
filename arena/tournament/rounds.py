"""A tournament as the runner's `Plan`: its rounds one after another, its withdrawals, and the storing of its games."""

from collections.abc import Callable, Collection, Sequence
from math import inf

from arena.league.results import ResultStore
from arena.pairing.pairing import Pairing
from arena.records import Assignment, FinishedGame, LogPiece, Round
from arena.tournament.costs import Costs
from arena.tournament.heat_queue import Capacity
from arena.tournament.schedule import Schedule, TableProgress
from arena.tournament.streaks import LiveStreaks, failing_after_rounds
from arena.withdrawal import STREAK_LIMIT

# The deals that a withdrawn bot had begun are completed, unless it hangs in them and that would take longer than both.
_COMPLETING_SECONDS, _COMPLETING_SHARE = 10.0, 0.02


def growth_for(current: Round) -> float:
    """Return the `growth` for a round's schedule. The more tables a bot has, the faster laps may grow."""
    bots, seats = len(current.bots), len(current.tables[0].circle)
    its_tables = len(current.tables) * seats / bots
    return 3 if bots <= seats else min(max(its_tables / 8, 1), 3)


class Rounds:
    """`present` are the bots that can run. `on_stored` is called after each time that games are stored.
    `time_gone` is the share of the time to the deadline, or 0.

    With a set number of deals a bot is withdrawn only between rounds, so that the games never depend on timing. Where
    the deadline alone decides which games there are, it is withdrawn at once.
    """

    def __init__(
        self,
        store: ResultStore,
        pairing: Pairing,
        present: Collection[int],
        costs: Costs,
        say: Callable[[str], None],
        on_stored: Callable[[], object],
        time_gone: Callable[[], float],
    ) -> None:
        self._store = store
        self._pairing = pairing
        self._present = present
        self._costs = costs
        self._say = say
        self._on_stored = on_stored
        self._time_gone = time_gone
        self._waiting: set[int] = set()  # The round's tables that have played no game.
        self._streaks = LiveStreaks()
        self._games: list[FinishedGame] = []
        self._logs: list[LogPiece] = []
        self._seconds_left = inf
        self._was_hurried = False  # Whether the deadline has shortened a round.
        self._round: Round | None = None
        self._schedule: Schedule | None = None
        if store.round:
            self._begin(store.round)
        else:
            self._next_round()

    @property
    def _field(self) -> list[int]:
        return [bot for bot in self._store.still_in if bot in self._present]

    def _begin(self, current: Round) -> None:
        if not current.tables:
            return
        progress = {table: TableProgress(*begun) for table, begun in self._store.take_up_round().items()}
        self._round, self._waiting = current, set(range(len(current.tables))) - progress.keys()
        self._schedule = Schedule(current.tables, self._costs, growth_for(current), progress, self._store.sides)
        if self._pairing.is_outdated(current, self._field):
            self._cut_short(current, self._schedule)

    def _cut_short(self, current: Round, schedule: Schedule) -> None:
        def worth_completing(table: int, seconds: float) -> bool:
            bots = current.tables[table].circle
            if not all(bot in self._present for bot in bots):
                return False
            affordable = max(_COMPLETING_SECONDS, _COMPLETING_SHARE * self._seconds_left)
            return seconds < affordable or not any(map(self._store.is_withdrawn, bots))

        schedule.close(worth_completing)

    def _next_round(self) -> None:
        store, last, unplayed = self._store, self._round, self._schedule.unopened if self._schedule else 0
        self.flush(0)
        store.drop_the_barred()
        if last and last.deals is not None and not unplayed:
            for bot in failing_after_rounds(store, self._field):
                self._withdraw(bot)
        self._schedule = None
        if following := self._pairing.next_round(self._field, last, unplayed):
            store.add_round(following)
            self._begin(following)

    def _withdraw(self, bot: int) -> None:
        self._store.withdraw(bot)
        self._say(f"{self._store.names[bot]} had a fault in each of its last {STREAK_LIMIT} games, and is withdrawn.")

    @property
    def is_over(self) -> bool:
        return self._schedule is None

    def take(self, capacity: Capacity) -> Assignment | None:
        self._seconds_left = capacity.seconds_left
        while self._round and self._schedule:
            may_end = self._schedule.unopened and not (self._waiting or self._schedule.is_closed)
            if may_end and self._pairing.is_due(self._round, self._time_gone()):
                self._schedule.close(lambda *_: True)
                if not self._was_hurried:
                    self._say("To end by the deadline, some rounds have fewer deals than were asked for.")
                self._was_hurried = True
            if (heat := self._schedule.take(capacity)) or not self._schedule.is_done:
                return heat
            for bot in set(self._present) - set(self._field):
                self._costs.forget(bot)
            self._next_round()
        return None

    def deals(self, heat: Assignment) -> list[bytes]:
        assert self._round
        return [self._store.deal(self._round.stage, self._round.tables[heat.table], number) for number in heat.numbers]

    def add(self, games: Sequence[FinishedGame]) -> None:
        assert self._round
        self._games += games
        for game in games:
            self._waiting.discard(game.heat.table)
            self._streaks.add_game(self._round.tables[game.heat.table], game)

    def end_heat(self, heat: Assignment, unplayed: Sequence[int]) -> None:
        assert self._round and self._schedule
        self._schedule.end(heat, unplayed)
        self._streaks.end_heat(heat)
        if self._round.deals is None and (suspects := self._suspects(self._round)):
            for bot, tables in suspects.items():
                if not tables:
                    self._withdraw(bot)
                    self._cut_short(self._round, self._schedule)
            self._schedule.probe({table for tables in suspects.values() for table in tables})

    def _suspects(self, current: Round) -> dict[int, list[int]]:
        """Map each suspect to the tables at which it must still fail before it is withdrawn."""
        bots = [bot for bot in self._streaks.failing if not self._store.is_withdrawn(bot)]
        return {bot: self._streaks.tables_to_try(bot, current.tables) for bot in bots}

    def log(self, piece: LogPiece) -> None:
        if piece.text:
            self._logs.append(piece)

    def flush(self, in_progress: int) -> None:
        games, logs, self._games, self._logs = self._games, self._logs, [], []
        left: float = in_progress
        if self._round and self._schedule:
            later = inf if self._round.later is None else self._round.later * len(self._round.tables[0].circle)
            left += self._schedule.games_left + later
        self._store.store(games, logs, left)
        self._on_stored()

    def finish(self) -> None:
        """End the tournament. Withdraw a suspect that the deadline left untested, unless it was cleared before."""
        if self._round and self._schedule:
            for bot, tables in self._suspects(self._round).items():
                if not tables or bot not in self._streaks.cleared:
                    self._withdraw(bot)
        self._store.finish()
