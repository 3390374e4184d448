"""The continuous ladder as the runner's `Plan`. Many small rounds are open at once, so no worker waits for another.

A round is one table, chosen for one bot that needs games. In a game for one player it is a few bots on the same deals.
The store, the runner and the costs know a bot by its place in the tournament, and the matchmaker by its version.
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

_NEWCOMERS_SHARE = 0.8  # Of the time, while other bots need games too. So a flood of uploads cannot starve those.
_HEAT_SECONDS = 0.25  # A table gets the deals that make a heat this long,
_USUAL_GAMES = 20  # but no more games than this, so that a bot meets many tables.
_MOST_GAMES = 100  # A table may have up to this many where its processes are slow to start.
_QUICK_HEAT_SECONDS = 2  # A begun round with such heats is completed before any other.


@dataclass(eq=False)
class _OpenRound:
    round: Round
    for_newcomer: bool
    waiting: list[Assignment]
    need: Need | None = None  # None for a round that was resumed after an interruption.
    playing: list[Assignment] = field(default_factory=list)
    deals_begun: int = 0  # One more than the number of its last deal that has a game.
    is_cut_short: bool = False  # It only completes the deals that it has begun.


class LadderPlan:
    """`places` are those of the tournament's entries, by version. `first_table` is a number that no table has had."""

    def __init__(
        self, store: ResultStore, costs: Costs, places: Mapping[int, int], first_table: int, say: Callable[[str], None]
    ) -> None:
        self.programs: dict[int, Program] = {}  # Of the field, and of bots that have left it and still owe games.
        self.games = 0  # Stored so far.
        self.ends_at = inf  # No round is opened after this time.
        self._store, self._costs, self._say, self._next_table = store, costs, say, first_table
        self._places, self._versions = dict(places), {place: version for version, place in places.items()}
        self._matchmaker: Matchmaker | None = None
        self._field: set[int] = set()
        self._withdrawn: set[int] = set()  # Versions.
        self._rounds: list[_OpenRound] = []
        self._tables: dict[int, tuple[_OpenRound, Table]] = {}
        self._ended: list[int] = []  # Tables whose last games are still to be stored.
        self._owed_to_others = 0.0  # The seconds by which newcomers have exceeded their share.
        self._streaks = LiveStreaks()
        self._games: list[FinishedGame] = []
        self._logs: list[LogPiece] = []
        self._was_resting: bool | None = None

    @property
    def is_closed(self) -> bool:
        return time.time() >= self.ends_at

    @property
    def is_over(self) -> bool:
        return self.is_closed and not self._rounds

    @property
    def is_resting(self) -> bool:
        """Whether no bot needs games, and all games are stored."""
        return not (self._rounds or self._games or (self._matchmaker and self._matchmaker.has_work))

    @property
    def versions_in_play(self) -> set[int]:
        return {self._versions[place] for place in self.programs}

    def version_at(self, place: int) -> int:
        return self._versions[place]

    def set_field(self, members: Mapping[int, Member], matchmaker: Matchmaker) -> None:
        """Play the matchmaker's bots from now on. It knows only the stored games, so the open rounds are added."""
        matchmaker = matchmaker.without(self._withdrawn)  # One may have been withdrawn while it was being made.
        for version in matchmaker.bots:
            if version not in self._places:
                place = self._store.enter(members[version].version, members[version].grants)
                self._places[version], self._versions[place] = place, version
            self.programs[self._places[version]] = members[version].program
        self._field = {self._places[version] for version in matchmaker.bots}
        for one in self._rounds:
            circles = [tuple(map(self.version_at, table.circle)) for table in one.round.tables]
            matchmaker.count(circles, len(one.round.tables[0].deals))
        if self._matchmaker:
            known = set(matchmaker.bots)
            matchmaker.follows.update({two: n for two, n in self._matchmaker.follows.items() if known >= set(two)})
        self._matchmaker = matchmaker
        self._costs.note_programs(self.programs)
        self._cut_short(one for one in self._rounds if not self._may_continue(one, matchmaker))

    def _may_continue(self, one: _OpenRound, matchmaker: Matchmaker) -> bool:
        return self._field >= set(one.round.bots) and matchmaker.may_meet(map(self.version_at, one.round.bots))

    def resume(self, current: Round, members: Iterable[Member]) -> None:
        """Complete the deals that a round had begun before an interruption."""
        self.programs |= {self._places[one.version.id]: one.program for one in members}
        progress, heats = self._store.resume_round(current, [one.number for one in current.tables]), []
        for place, table in enumerate(current.tables):
            begun, missing = progress.get(place, (0, {}))
            for turn in range(len(table.circle)):
                owed = [number for number in table.deals if number >= begun or turn in missing.get(number, ())]
                if owed:
                    heats.append(self._heat(table, turn, owed))
        self._add(_OpenRound(current, for_newcomer=True, waiting=heats, deals_begun=len(current.tables[0].deals)))

    def close(self) -> None:
        """Open no more rounds, and only complete the deals that have begun."""
        self.ends_at = min(self.ends_at, time.time())
        self._cut_short(self._rounds)

    def abandon_rounds_of(self, place: int) -> None:
        """Drop every open round of a bot that cannot be played. Call this while no heat is in progress."""
        if self._matchmaker:
            self._matchmaker = self._matchmaker.without([self._versions[place]])
        self._field.discard(place)
        for one in [one for one in self._rounds if place in one.round.bots]:
            one.waiting.clear()
            self._retire_if_done(one)

    def take(self, capacity: Capacity) -> Assignment | None:
        assert self._matchmaker
        self._matchmaker.note_speeds(lambda version: self._costs.game_of(self._places[version]))
        newcomers_first = self._owed_to_others <= 0
        for for_newcomer in newcomers_first, not newcomers_first:
            if chosen := self._next_round(self._matchmaker, for_newcomer, capacity):
                heat = max(chosen.waiting, key=lambda one: len(capacity.kept & set(one.seating)))
                chosen.waiting.remove(heat)
                chosen.playing.append(heat)
                # The estimate is made now, since the heat may have waited while its bots were measured.
                heat = heat._replace(seconds=self._costs.play(heat.seating, len(heat.numbers)))
                cost = heat.seconds * ((1 - _NEWCOMERS_SHARE) / _NEWCOMERS_SHARE if for_newcomer else -1)
                self._owed_to_others = self._owed_to_others + cost if for_newcomer == newcomers_first else 0
                return heat
        return None

    def _next_round(self, matchmaker: Matchmaker, for_newcomer: bool, capacity: Capacity) -> _OpenRound | None:
        """Return the most urgent round of one kind that has a heat waiting. That may be a new round."""
        ready = [one for one in self._rounds if one.waiting and one.for_newcomer == for_newcomer]
        first = min(ready, key=lambda one: matchmaker.time_for(one.need), default=None)
        if self.is_closed:
            return first
        if quick := next((one for one in ready if self._is_quick(one.waiting[0])), None):
            return quick
        need = matchmaker.neediest(for_newcomer)
        if not need or (first and matchmaker.time_for(first.need) <= matchmaker.time_for(need)):
            return first
        circles = matchmaker.circles_for(need.bot)
        tables = [
            Table(self._next_table + index, tuple(map(self._places.__getitem__, circle)), 0, 1, 1)
            for index, circle in enumerate(circles)
        ]
        deals = min(self._deals_for(table, capacity) for table in tables)
        tables = [Table(one.number, one.circle, 0, deals, 1) for one in tables]
        matchmaker.count(circles, deals)
        self._store.open_round(new := Round.single(self._next_table, tables), [one.number for one in tables])
        self._next_table += len(tables)
        heats = [self._heat(one, turn, [*one.deals]) for one in tables for turn in range(len(one.circle))]
        return self._add(_OpenRound(new, for_newcomer, heats, need))

    def _is_quick(self, heat: Assignment) -> bool:
        return self._costs.play(heat.seating, len(heat.numbers)) < _QUICK_HEAT_SECONDS

    def _deals_for(self, table: Table, capacity: Capacity) -> int:
        costs, seating = self._costs, self._heat(table, 0, [0]).seating
        if not costs.is_measured(seating) or any(map(self._streaks.length, table.circle)):
            return 1  # A bot that has just had a fault must be tried at many tables.
        game, games_a_deal = max(costs.play(seating, 1), 1e-6), len(table.circle)
        starts = sum(costs.start[role.bot] for role in seating if role not in capacity.kept)
        usual, for_starts = min(_HEAT_SECONDS / game, _USUAL_GAMES / games_a_deal), starts / game
        return max(ceil(usual), int(min(for_starts, _MOST_GAMES / games_a_deal)), costs.least_deals)

    def _heat(self, table: Table, turn: int, numbers: list[int]) -> Assignment:
        return Assignment(table.number, turn, for_each_seat(table.seatings[turn], self._store.sides), numbers)

    def _add(self, new: _OpenRound) -> _OpenRound:
        self._rounds.append(new)
        self._tables |= {table.number: (new, table) for table in new.round.tables}
        self._retire_if_done(new)
        return new

    def _cut_short(self, rounds: Iterable[_OpenRound]) -> None:
        for one in list(rounds):
            one.is_cut_short = True
            self._retire_if_done(one)
        self._forget_the_departed()

    def _retire_if_done(self, one: _OpenRound) -> None:
        if one.is_cut_short:
            # A heat in play may still begin any of its deals. Until it ends, the other heats keep those deals too.
            stop = max([one.deals_begun, *(heat.numbers[-1] + 1 for heat in one.playing)])
            heats = (heat._replace(numbers=[n for n in heat.numbers if n < stop]) for heat in one.waiting)
            one.waiting = [heat for heat in heats if heat.numbers]
        if not (one.waiting or one.playing):
            self._rounds.remove(one)
            self._ended += [table.number for table in one.round.tables]
            self._forget_the_departed()

    def _forget_the_departed(self) -> None:
        if departed := self.programs.keys() - self._field:
            for place in departed.difference(*(one.round.bots for one in self._rounds)):
                del self.programs[place]
                self._costs.forget(place)

    def deals(self, heat: Assignment) -> list[bytes]:
        one, table = self._tables[heat.table]
        return [self._store.deal(one.round.stage, table, number) for number in heat.numbers]

    def add(self, games: Sequence[FinishedGame]) -> None:
        self._games += games
        for game in games:
            one, table = self._tables[game.heat.table]
            one.deals_begun = max(one.deals_begun, game.heat.numbers[game.record.index] + 1)
            self._streaks.add_game(table, game)

    def end_heat(self, heat: Assignment, unplayed: Sequence[int]) -> None:
        one, table = self._tables[heat.table]
        one.playing = [other for other in one.playing if other.name != heat.name]
        if unplayed:
            one.waiting.append(heat._replace(numbers=sorted(unplayed)))
        self._streaks.end_heat(heat)
        self._retire_if_done(one)
        for bot in self._field.intersection(table.circle):
            if len(self._streaks.seatings(bot)) >= STREAK_LIMIT:
                self._withdraw(bot)

    def _withdraw(self, bot: int) -> None:
        assert self._matchmaker
        self._store.withdraw(bot)
        self._say(f"{self._store.names[bot]} had a fault in each of its last {STREAK_LIMIT} games, and is withdrawn.")
        self._field.remove(bot)
        self._withdrawn.add(self._versions[bot])
        self._matchmaker = self._matchmaker.without(self._withdrawn)
        self._cut_short(one for one in self._rounds if bot in one.round.bots)

    def log(self, piece: LogPiece) -> None:
        if piece.text:
            self._logs.append(piece)

    def flush(self, in_progress: int) -> None:
        """Store what has come in. A ladder that rests writes nothing."""
        games, logs, self._games, self._logs = self._games, self._logs, [], []
        if games or logs or self.is_resting != self._was_resting:
            self._store.store(games, logs, 0 if self.is_resting else inf)
        self.games, self._was_resting = self.games + len(games), self.is_resting
        self._store.close_tables(self._ended)
        while self._ended:
            del self._tables[self._ended.pop()]
