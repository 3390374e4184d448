"""The runner's `Plan` for a tournament: play its rounds in order, store its games, and withdraw failing bots."""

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

# The deals that a withdrawn bot had begun are completed, unless it hangs in them and that would take too long. The
# time allowed is the larger of these seconds and this share of the time left before the deadline.
_SECONDS_TO_COMPLETE_WITHDRAWN_DEALS = 10.0
_TIME_SHARE_TO_COMPLETE_WITHDRAWN_DEALS = 0.02


def lap_growth_for(current: Round) -> float:
    """Return the factor by which a round's `Schedule` may grow its batches of deals from one lap to the next.

    The more tables each bot plays at, the larger the factor.
    """
    bots, seats = len(current.bots), len(current.tables[0].circle)
    tables_per_bot = len(current.tables) * seats / bots
    return 3 if bots <= seats else min(max(tables_per_bot / 8, 1), 3)


class Rounds:
    """The `Plan` that plays a tournament round by round, stores its games, and withdraws bots that keep failing.

    `present` lists the bots that can run. `on_stored` is called after each batch of games is stored. `time_gone`
    returns the share of the time to the deadline that has passed, or 0 if there is no deadline.

    With a set number of deals, a bot is withdrawn only between rounds, so that the games never depend on timing. If
    only the deadline decides which games are played, a bot is withdrawn at once.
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
        self._runnable_bots = present
        self._costs = costs
        self._say = say
        self._on_stored = on_stored
        self._time_gone = time_gone
        self._tables_without_games: set[int] = set()  # The round's tables that have not played a game yet.
        self._streaks = LiveStreaks()
        self._games: list[FinishedGame] = []
        self._logs: list[LogPiece] = []
        self._seconds_left = inf
        self._has_shortened_a_round = False  # True once the deadline has shortened a round.
        self._round: Round | None = None
        self._schedule: Schedule | None = None
        if store.round:
            self._start_round(store.round)
        else:
            self._advance_to_next_round()

    @property
    def _active_bots(self) -> list[int]:
        return [bot for bot in self._store.still_in if bot in self._runnable_bots]

    def _start_round(self, current: Round) -> None:
        if not current.tables:
            return
        progress = {table: TableProgress(*begun) for table, begun in self._store.open_latest_round().items()}
        self._round, self._tables_without_games = current, set(range(len(current.tables))) - progress.keys()
        self._schedule = Schedule(current.tables, self._costs, lap_growth_for(current), progress, self._store.sides)
        if self._pairing.is_outdated(current, self._active_bots):
            self._end_round_early(current, self._schedule)

    def _end_round_early(self, current: Round, schedule: Schedule) -> None:
        """Start no more deals in this round, and decide which of the deals in progress to complete."""

        def worth_completing(table: int, seconds: float) -> bool:
            bots = current.tables[table].circle
            if not all(bot in self._runnable_bots for bot in bots):
                return False
            affordable = max(
                _SECONDS_TO_COMPLETE_WITHDRAWN_DEALS, _TIME_SHARE_TO_COMPLETE_WITHDRAWN_DEALS * self._seconds_left
            )
            return seconds < affordable or not any(map(self._store.is_withdrawn, bots))

        schedule.close(worth_completing)

    def _advance_to_next_round(self) -> None:
        """Store the finished round's games, withdraw failing bots, and start the pairing's next round, if any."""
        store, last, unplayed = self._store, self._round, self._schedule.unopened if self._schedule else 0
        self.flush(0)
        store.drop_barred_bots()
        if last and last.deals is not None and not unplayed:
            for bot in failing_after_rounds(store, self._active_bots):
                self._withdraw_bot(bot)
        self._schedule = None
        if following := self._pairing.next_round(self._active_bots, last, unplayed):
            store.add_round(following)
            self._start_round(following)

    def _withdraw_bot(self, bot: int) -> None:
        self._store.withdraw(bot)
        self._say(f"{self._store.names[bot]} had a fault in each of its last {STREAK_LIMIT} games, and is withdrawn.")

    @property
    def is_over(self) -> bool:
        return self._schedule is None

    def take(self, capacity: Capacity) -> Assignment | None:
        """Return the next heat, starting the next round if the current one is done. Return None if no heat is ready."""
        self._seconds_left = capacity.seconds_left
        while self._round and self._schedule:
            may_end = self._schedule.unopened and not (self._tables_without_games or self._schedule.is_closed)
            if may_end and self._pairing.is_due(self._round, self._time_gone()):
                self._schedule.close(lambda *_: True)
                if not self._has_shortened_a_round:
                    self._say("To end by the deadline, some rounds have fewer deals than were asked for.")
                self._has_shortened_a_round = True
            if (heat := self._schedule.take(capacity)) or not self._schedule.is_done:
                return heat
            for bot in set(self._runnable_bots) - set(self._active_bots):
                self._costs.forget(bot)
            self._advance_to_next_round()
        return None

    def deals(self, heat: Assignment) -> list[bytes]:
        assert self._round
        return [self._store.deal(self._round.stage, self._round.tables[heat.table], number) for number in heat.numbers]

    def add(self, games: Sequence[FinishedGame]) -> None:
        assert self._round
        self._games += games
        for game in games:
            self._tables_without_games.discard(game.heat.table)
            self._streaks.add_game(self._round.tables[game.heat.table], game)

    def end_heat(self, heat: Assignment, unplayed: Sequence[int]) -> None:
        """Record that a heat has ended. If the round has no set number of deals, test or withdraw failing bots now."""
        assert self._round and self._schedule
        self._schedule.end(heat, unplayed)
        self._streaks.end_heat(heat)
        if self._round.deals is None and (suspects := self._untried_tables_by_failing_bot(self._round)):
            for bot, tables in suspects.items():
                if not tables:
                    self._withdraw_bot(bot)
                    self._end_round_early(self._round, self._schedule)
            self._schedule.probe({table for tables in suspects.values() for table in tables})

    def _untried_tables_by_failing_bot(self, current: Round) -> dict[int, list[int]]:
        """Map each bot with a long streak of faults to the tables where it must still fail before it is withdrawn."""
        bots = [bot for bot in self._streaks.failing if not self._store.is_withdrawn(bot)]
        return {bot: self._streaks.tables_to_try(bot, current.tables) for bot in bots}

    def log(self, piece: LogPiece) -> None:
        if piece.text:
            self._logs.append(piece)

    def flush(self, in_progress: int) -> None:
        """Store the games and logs that have arrived, with the number of games left to play."""
        games, logs, self._games, self._logs = self._games, self._logs, [], []
        left: float = in_progress
        if self._round and self._schedule:
            later = inf if self._round.later is None else self._round.later * len(self._round.tables[0].circle)
            left += self._schedule.games_left + later
        self._store.store(games, logs, left)
        self._on_stored()

    def finish(self) -> None:
        """Mark the tournament as finished.

        First withdraw each bot that ends on a long streak of faults, even if the deadline came before it was tried at
        all its tables. A bot with untried tables is spared if it has recovered from such a streak before.
        """
        if self._round and self._schedule:
            for bot, tables in self._untried_tables_by_failing_bot(self._round).items():
                if not tables or bot not in self._streaks.recovered:
                    self._withdraw_bot(bot)
        self._store.finish()
