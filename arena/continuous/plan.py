"""The ladder's schedule, which is a `Plan` for the runner. Many small rounds are open at once, so no worker waits.

A round is one table, chosen for one bot that needs games. In a one-player game, it is a few bots on the same deals. A
newcomer is a bot that has played few games so far, and its rounds get most of the time.

The result store, the runner and the costs identify a bot by its place, which is its index among the tournament's
entries. The matchmaker identifies a bot by its version's id.
"""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil, inf

from arena.continuous.field import Member
from arena.league.results import ResultStore
from arena.pairing.matchmaker import Matchmaker, Need
from arena.records import Assignment, FinishedGame, LogPiece, Program, Round, Table, for_each_seat
from arena.tournament.costs import Costs
from arena.tournament.heat_queue import Capacity
from arena.tournament.streaks import LiveStreaks
from arena.withdrawal import STREAK_LIMIT

# The newcomers' share of the time while other bots need games too. A flood of uploads cannot then starve the others.
_NEWCOMER_TIME_SHARE = 0.8
_TARGET_HEAT_SECONDS = 0.25  # A table gets enough deals to make a heat this long.
_USUAL_MAX_GAMES_PER_TABLE = 20  # This limit is low so that a bot plays at many different tables.
_MAX_GAMES_PER_SLOW_STARTING_TABLE = 100  # This limit applies where the bots' processes are slow to start.
_MAX_QUICK_HEAT_SECONDS = 2  # An open round with shorter heats is completed before any other.


@dataclass(eq=False)
class _OpenRound:
    """A round of the ladder that still has heats waiting or being played."""

    round: Round
    for_newcomer: bool
    waiting: list[Assignment]
    need: Need | None = None  # None for a round that was resumed after an interruption.
    playing: list[Assignment] = field(default_factory=list)
    deals_begun: int = 0  # One more than the number of the last deal that has a finished game.
    is_cut_short: bool = False  # If true, the round only completes the deals that it has begun.


class LadderPlan:
    """The ladder's schedule, which opens rounds as bots need games, hands heats to the runner and stores the results.

    `places` maps each version's id to its index among the tournament's entries. `first_table` is the first unused table
    number.
    """

    def __init__(
        self, store: ResultStore, costs: Costs, places: Mapping[int, int], first_table: int, say: Callable[[str], None]
    ) -> None:
        # The programs by place, for the field and for bots that have left it with unfinished games.
        self.programs: dict[int, Program] = {}
        self.games = 0  # The number of games stored so far.
        self.ends_at = inf  # No round is opened after this time.
        self._store, self._costs, self._say, self._next_table = store, costs, say, first_table
        self._place_by_version, self._version_by_place = (
            dict(places),
            {place: version for version, place in places.items()},
        )
        self._matchmaker: Matchmaker | None = None
        self._field_places: set[int] = set()
        self._withdrawn_versions: set[int] = set()  # The ids of the withdrawn versions.
        self._open_rounds: list[_OpenRound] = []
        self._open_tables: dict[int, tuple[_OpenRound, Table]] = {}
        self._tables_to_close: list[int] = []  # Finished tables whose last games are not stored yet.
        self._newcomer_excess_seconds = 0.0  # The time by which newcomers have exceeded their share.
        self._streaks = LiveStreaks()
        self._unstored_games: list[FinishedGame] = []
        self._unstored_logs: list[LogPiece] = []
        self._was_resting: bool | None = None

    @property
    def is_closed(self) -> bool:
        """True once no new rounds may be opened."""
        return time.time() >= self.ends_at

    @property
    def is_over(self) -> bool:
        """True once no new rounds may be opened and all open rounds have ended."""
        return self.is_closed and not self._open_rounds

    @property
    def is_resting(self) -> bool:
        """True if no bot needs games and all finished games are stored."""
        return not (self._open_rounds or self._unstored_games or (self._matchmaker and self._matchmaker.has_work))

    @property
    def versions_in_play(self) -> set[int]:
        """The ids of the versions that are in the field or still have games to finish."""
        return {self._version_by_place[place] for place in self.programs}

    def version_at(self, place: int) -> int:
        """Return the id of the version at this index among the tournament's entries."""
        return self._version_by_place[place]

    def set_field(self, members: Mapping[int, Member], matchmaker: Matchmaker) -> None:
        """Switch to a new matchmaker and its bots, and cut short the open rounds that it would not allow.

        The matchmaker knows only the stored games, so the open rounds are added to its counts.
        """
        # A bot may have been withdrawn while the matchmaker was being built.
        matchmaker = matchmaker.without(self._withdrawn_versions)
        for version in matchmaker.bots:
            if version not in self._place_by_version:
                place = self._store.enter(members[version].version, members[version].grants)
                self._place_by_version[version], self._version_by_place[place] = place, version
            self.programs[self._place_by_version[version]] = members[version].program
        self._field_places = {self._place_by_version[version] for version in matchmaker.bots}
        for open_round in self._open_rounds:
            circles = [tuple(map(self.version_at, table.circle)) for table in open_round.round.tables]
            matchmaker.count(circles, len(open_round.round.tables[0].deals))
        if self._matchmaker:
            known = set(matchmaker.bots)
            matchmaker.follows.update({two: n for two, n in self._matchmaker.follows.items() if known >= set(two)})
        self._matchmaker = matchmaker
        self._costs.note_programs(self.programs)
        self._limit_rounds_to_begun_deals(
            open_round for open_round in self._open_rounds if not self._may_round_continue(open_round, matchmaker)
        )

    def _may_round_continue(self, open_round: _OpenRound, matchmaker: Matchmaker) -> bool:
        return self._field_places >= set(open_round.round.bots) and matchmaker.may_meet(
            map(self.version_at, open_round.round.bots)
        )

    def resume(self, current: Round, members: Iterable[Member]) -> None:
        """Reopen a round that was interrupted, to complete the deals that it had begun."""
        self.programs |= {self._place_by_version[member.version.id]: member.program for member in members}
        progress, heats = self._store.resume_round(current, [table.number for table in current.tables]), []
        for place, table in enumerate(current.tables):
            begun, missing = progress.get(place, (0, {}))
            for turn in range(len(table.circle)):
                owed = [number for number in table.deals if number >= begun or turn in missing.get(number, ())]
                if owed:
                    heats.append(self._make_heat(table, turn, owed))
        self._register_open_round(
            _OpenRound(current, for_newcomer=True, waiting=heats, deals_begun=len(current.tables[0].deals))
        )

    def close(self) -> None:
        """Stop opening rounds, and cut the open rounds down to the deals that have begun."""
        self.ends_at = min(self.ends_at, time.time())
        self._limit_rounds_to_begun_deals(self._open_rounds)

    def abandon_rounds_of(self, place: int) -> None:
        """Drop every open round of a bot that cannot be run. Call this only while no heat is in progress."""
        if self._matchmaker:
            self._matchmaker = self._matchmaker.without([self._version_by_place[place]])
        self._field_places.discard(place)
        for open_round in [open_round for open_round in self._open_rounds if place in open_round.round.bots]:
            open_round.waiting.clear()
            self._close_round_if_finished(open_round)

    def take(self, capacity: Capacity) -> Assignment | None:
        """Return the next heat for a worker, or None if no bot needs games. Newcomers get a fixed share of the time."""
        assert self._matchmaker
        self._matchmaker.update_speeds(lambda version: self._costs.seconds_per_game(self._place_by_version[version]))
        newcomers_first = self._newcomer_excess_seconds <= 0
        for for_newcomer in newcomers_first, not newcomers_first:
            if chosen := self._choose_or_open_round(self._matchmaker, for_newcomer, capacity):
                heat = max(chosen.waiting, key=lambda heat: len(capacity.kept & set(heat.seating)))
                chosen.waiting.remove(heat)
                chosen.playing.append(heat)
                # Estimate the time again, because the bots' speeds may have been measured while the heat waited.
                heat = heat._replace(seconds=self._costs.estimate_play_seconds(heat.seating, len(heat.numbers)))
                cost = heat.seconds * ((1 - _NEWCOMER_TIME_SHARE) / _NEWCOMER_TIME_SHARE if for_newcomer else -1)
                self._newcomer_excess_seconds = (
                    self._newcomer_excess_seconds + cost if for_newcomer == newcomers_first else 0
                )
                return heat
        return None

    def _choose_or_open_round(
        self, matchmaker: Matchmaker, for_newcomer: bool, capacity: Capacity
    ) -> _OpenRound | None:
        """Return the most urgent round with a waiting heat, opening a new round if necessary.

        `for_newcomer` selects either the newcomers' rounds or the other bots' rounds.
        """
        ready = [
            open_round
            for open_round in self._open_rounds
            if open_round.waiting and open_round.for_newcomer == for_newcomer
        ]
        first = min(ready, key=lambda open_round: matchmaker.time_for(open_round.need), default=None)
        if self.is_closed:
            return first
        if quick := next((open_round for open_round in ready if self._is_quick_heat(open_round.waiting[0])), None):
            return quick
        need = matchmaker.choose_bot_needing_games(for_newcomer)
        if not need or (first and matchmaker.time_for(first.need) <= matchmaker.time_for(need)):
            return first
        circles = matchmaker.circles_for(need.bot)
        tables = [
            Table(self._next_table + index, tuple(map(self._place_by_version.__getitem__, circle)), 0, 1, 1)
            for index, circle in enumerate(circles)
        ]
        deals = min(self._deal_count_for_table(table, capacity) for table in tables)
        tables = [Table(table.number, table.circle, 0, deals, 1) for table in tables]
        matchmaker.count(circles, deals)
        self._store.open_round(new := Round.single(self._next_table, tables), [table.number for table in tables])
        self._next_table += len(tables)
        heats = [self._make_heat(table, turn, [*table.deals]) for table in tables for turn in range(len(table.circle))]
        return self._register_open_round(_OpenRound(new, for_newcomer, heats, need))

    def _is_quick_heat(self, heat: Assignment) -> bool:
        return self._costs.estimate_play_seconds(heat.seating, len(heat.numbers)) < _MAX_QUICK_HEAT_SECONDS

    def _deal_count_for_table(self, table: Table, capacity: Capacity) -> int:
        """Return the number of deals that a new table should play, from its bots' speeds and start-up times."""
        costs, seating = self._costs, self._make_heat(table, 0, [0]).seating
        if not costs.is_measured(seating) or any(map(self._streaks.length, table.circle)):
            return 1  # A bot that has just had a fault must be tried at many tables.
        game, games_a_deal = max(costs.estimate_play_seconds(seating, 1), 1e-6), len(table.circle)
        starts = sum(costs.start[role.bot] for role in seating if role not in capacity.kept)
        usual, for_starts = min(_TARGET_HEAT_SECONDS / game, _USUAL_MAX_GAMES_PER_TABLE / games_a_deal), starts / game
        return max(
            ceil(usual),
            int(min(for_starts, _MAX_GAMES_PER_SLOW_STARTING_TABLE / games_a_deal)),
            costs.min_deals_per_heat,
        )

    def _make_heat(self, table: Table, turn: int, numbers: list[int]) -> Assignment:
        return Assignment(table.number, turn, for_each_seat(table.seatings[turn], self._store.sides), numbers)

    def _register_open_round(self, new: _OpenRound) -> _OpenRound:
        self._open_rounds.append(new)
        self._open_tables |= {table.number: (new, table) for table in new.round.tables}
        self._close_round_if_finished(new)
        return new

    def _limit_rounds_to_begun_deals(self, rounds: Iterable[_OpenRound]) -> None:
        for open_round in list(rounds):
            open_round.is_cut_short = True
            self._close_round_if_finished(open_round)
        self._drop_programs_of_departed_bots()

    def _close_round_if_finished(self, open_round: _OpenRound) -> None:
        """Close a round if it has no heats left. If it was cut short, first drop the deals that have not begun."""
        if open_round.is_cut_short:
            # A running heat may still begin any of its deals, so the waiting heats keep those deals until it ends.
            stop = max([open_round.deals_begun, *(heat.numbers[-1] + 1 for heat in open_round.playing)])
            heats = (heat._replace(numbers=[n for n in heat.numbers if n < stop]) for heat in open_round.waiting)
            open_round.waiting = [heat for heat in heats if heat.numbers]
        if not (open_round.waiting or open_round.playing):
            self._open_rounds.remove(open_round)
            self._tables_to_close += [table.number for table in open_round.round.tables]
            self._drop_programs_of_departed_bots()

    def _drop_programs_of_departed_bots(self) -> None:
        if departed := self.programs.keys() - self._field_places:
            for place in departed.difference(*(open_round.round.bots for open_round in self._open_rounds)):
                del self.programs[place]
                self._costs.forget(place)

    def deals(self, heat: Assignment) -> list[bytes]:
        """Return the deals that a heat plays."""
        open_round, table = self._open_tables[heat.table]
        return [self._store.deal(open_round.round.stage, table, number) for number in heat.numbers]

    def add(self, games: Sequence[FinishedGame]) -> None:
        """Buffer finished games until the next flush, and update their bots' streaks of faults."""
        self._unstored_games += games
        for game in games:
            open_round, table = self._open_tables[game.heat.table]
            open_round.deals_begun = max(open_round.deals_begun, game.heat.numbers[game.record.index] + 1)
            self._streaks.add_game(table, game)

    def end_heat(self, heat: Assignment, unplayed: Sequence[int]) -> None:
        """Record that a heat has ended, queue its unplayed deals again, and withdraw any bot that keeps failing."""
        open_round, table = self._open_tables[heat.table]
        open_round.playing = [other for other in open_round.playing if other.name != heat.name]
        if unplayed:
            open_round.waiting.append(heat._replace(numbers=sorted(unplayed)))
        self._streaks.end_heat(heat)
        self._close_round_if_finished(open_round)
        for bot in self._field_places.intersection(table.circle):
            if len(self._streaks.seatings(bot)) >= STREAK_LIMIT:
                self._withdraw_failing_bot(bot)

    def _withdraw_failing_bot(self, bot: int) -> None:
        assert self._matchmaker
        self._store.withdraw(bot)
        self._say(f"{self._store.names[bot]} had a fault in each of its last {STREAK_LIMIT} games, and is withdrawn.")
        self._field_places.remove(bot)
        self._withdrawn_versions.add(self._version_by_place[bot])
        self._matchmaker = self._matchmaker.without(self._withdrawn_versions)
        self._limit_rounds_to_begun_deals(
            open_round for open_round in self._open_rounds if bot in open_round.round.bots
        )

    def log(self, piece: LogPiece) -> None:
        """Buffer a piece of a bot's log until the next flush."""
        if piece.text:
            self._unstored_logs.append(piece)

    def flush(self, in_progress: int) -> None:
        """Write the buffered games and logs to the league. Nothing is written while the ladder stays idle."""
        games, logs, self._unstored_games, self._unstored_logs = self._unstored_games, self._unstored_logs, [], []
        if games or logs or self.is_resting != self._was_resting:
            self._store.store(games, logs, 0 if self.is_resting else inf)
        self.games, self._was_resting = self.games + len(games), self.is_resting
        self._store.close_tables(self._tables_to_close)
        while self._tables_to_close:
            del self._open_tables[self._tables_to_close.pop()]
