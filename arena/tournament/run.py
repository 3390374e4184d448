"""Running a tournament, from the request to its standings."""

import time
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

import trio

from arena.contest.contest import Conditions, Contest, Say, check_variables
from arena.games.partners import PartnerSearch
from arena.league.bots import stored_source
from arena.league.contest import contest_table
from arena.league.database import LeagueDatabase, open_if_any
from arena.league.results import ResultStore
from arena.league.tournaments import Entry, StoredTournament, entries, entry_names, find_tournament
from arena.pairing.pairing import Pairing
from arena.pairing.registry import pairing_class
from arena.programs.source import Source
from arena.records import Program
from arena.sandbox.confinement import missing_protections
from arena.sandbox.errors import MachineError
from arena.sandbox.machine import warn_of_temporary_folder
from arena.standings.notes import trust_notes, unlike_conditions
from arena.standings.options import TableOptions
from arena.standings.season import rated_with, standings_after
from arena.standings.table import Standings, with_notes
from arena.text import counted, long_time
from arena.tournament.admission import Admission
from arena.tournament.costs import Costs
from arena.tournament.history import pairing_of
from arena.tournament.progress import Tell, notes_to, progress_of
from arena.tournament.request import check_request
from arena.tournament.rounds import Rounds
from arena.tournament.runner import NoMemoryForBotError, Runner
from arena.tournament.start import start_tournament
from arena.tournament.summary import coverage_warnings, time_report
from arena.workers.pool import WorkerPool

_LEFT_OUT = "{} was left out of this tournament, because it could not run."
_EARLY_SECONDS = 3
_RETRIES = 2  # After failures of the machine, with no game played between them.


@dataclass
class TournamentRun:
    """One call of `arena run`."""

    contest: Contest
    new: bool
    same_rules: bool
    before_start: Callable[[Contest, Say], Awaitable[None]]  # It is awaited before the field is chosen.
    tournament: int | None = None  # The tournament's id, once that is stored.
    _left_out: Collection[str] = ()

    async def play(self, tell: Tell) -> None:
        """Play the tournament. If this is cancelled, the same settings resume it."""
        say, settings = notes_to(tell), self.contest.settings
        await self.before_start(self.contest, say)
        with open_if_any(self.contest.folder) as earlier:
            request = check_request(self.contest, earlier, self.new)
        contest = request.contest
        for note in contest.notes:
            say(note)
        if not settings.cluster:
            warn_of_temporary_folder(say)
        async with contest.pool(say) as pool:
            with (
                LeagueDatabase(contest.folder, create=True) as league,
                league.running(),
                contest.preparer(say) as preparer,
            ):
                table, ruleset = contest_table(league) or request.ruleset, request.ruleset
                is_contest_play = bool(settings.final) or (table.is_like(ruleset) and table.clock == ruleset.clock)
                admission = Admission(preparer, pool, ruleset.game, is_contest_play)
                stored = await start_tournament(league, request, admission, self.same_rules, say)
                self.tournament, self._left_out = stored.id, admission.left_out
                await _Play(league, stored, contest, admission, pool, tell, request.partners).play()

    def standings(self) -> Standings:
        """Return the standings in which the tournament's games count."""
        assert self.tournament
        with LeagueDatabase(self.contest.folder) as league:
            options = TableOptions.of(self.contest.settings)._replace(min_games=0)
            table = standings_after(league, find_tournament(league, self.tournament), options)
        return with_notes(table, map(_LEFT_OUT.format, self._left_out))


@dataclass
class _Play:
    league: LeagueDatabase
    stored: StoredTournament
    contest: Contest
    admission: Admission
    pool: WorkerPool
    tell: Tell
    partners: PartnerSearch
    costs: Costs = field(default_factory=Costs)

    def say(self, text: str) -> None:
        notes_to(self.tell)(text)

    def _now(self) -> StoredTournament:
        return find_tournament(self.league, self.stored.id)

    async def play(self) -> None:
        league, stored = self.league, self.stored
        store = ResultStore(league, stored, stored.rules.load().game.version)
        programs = await self._programs(store)
        self.costs.note_programs(programs)
        store.start(missing_protections() if stored.limits.sandbox else {})
        warnings = [*trust_notes(self._now(), entries(league, stored.id))]
        warnings += unlike_conditions([one for one in rated_with(league, stored) if one.games or one.id == stored.id])
        _announce(stored, len(programs), len(self.pool.slots), warnings, self.say)
        pairing = pairing_of(league, stored, self.contest.settings.rank_by, self.costs.least_deals)
        if pairing.note:
            self.say(pairing.note)
        began = time.monotonic()
        try:
            await self._play_with_retries(store, pairing, programs)
        except trio.Cancelled:
            self._sum_up(time.monotonic() - began)
            raise
        played = counted(self._now().games - stored.games, "more game" if stored.games else "game")
        self.say(f"Finished: {played} in {long_time(time.monotonic() - began)}.")
        if self._now().games_left != 0 and (early := (stored.deadline or 0) - time.time()) > _EARLY_SECONDS:
            self.say(f"That is {long_time(early)} before the deadline, by which the next deal would not have ended.")
        self._sum_up(time.monotonic() - began)
        for note in pairing.closing_notes(
            [bot for bot in store.still_in if bot in programs], store.names, stored.final
        ):
            self.say(note)
        if store.repeats:
            self.say(f"The league already had {counted(store.repeats, 'game')} of this seed. They count only once.")

    async def _programs(self, store: ResultStore) -> dict[int, Program]:
        """Prepare the bots that are still in. Return those that can run, by their places in the field."""

        def source_of(entry: Entry) -> Source:
            return replace(stored_source(self.league, entry.version), grants=frozenset(entry.grants))

        field, programs = entries(self.league, self.stored.id), {}
        for place in store.still_in:
            check_variables(store.names[place], () if self.contest.settings.cluster else field[place].grants)
            if program := await self.admission.admit(store.names[place], partial(source_of, field[place])):
                programs[place] = program
            self.admission.tell_competitor(self.league, store.names[place], field[place].version)
        if self.stored.final or pairing_class(self.stored.pairing.name).needs_every_bot:
            self.admission.require_every_sound_bot()
        if len(programs) < min(len(store.still_in), len(store.sides), 2):
            raise self.admission.too_few()
        return programs

    async def _play_with_retries(self, store: ResultStore, pairing: Pairing, programs: dict[int, Program]) -> None:
        """When the machine fails, prepare the bots again and resume, as after an interruption."""
        stored, retries, games = self.stored, 0, self.stored.games
        conditions, settings = Conditions(stored.rules, stored.limits, self.contest.hidden), self.contest.settings
        while True:
            plan = Rounds(
                store,
                pairing,
                programs,
                self.costs,
                self.say,
                lambda: self.tell(progress_of(self._now())),
                stored.time_gone,
            )
            try:
                runner = Runner(
                    plan, conditions, programs, self.pool, settings.keep, self.costs, self.partners, self.say
                )
                await runner.run(stored.deadline)
                return plan.finish()
            except NoMemoryForBotError as error:
                self.admission.bar(store.names[error.bot], error)
                programs = await self._programs(store)
            except MachineError as error:
                retries, games = retries * (games == self._now().games) + 1, self._now().games
                if retries > _RETRIES or settings.cluster:  # A cluster has dismissed its last worker.
                    raise
                self.say(f"Warning: {error} No bot is charged for it, and Arena tries to go on.")
                warn_of_temporary_folder(self.say)
                programs = await self._programs(store)

    def _sum_up(self, seconds: float) -> None:
        with self.league.reading():
            field = entries(self.league, self.stored.id)
            lines = time_report(self.costs, entry_names(field), seconds, len(self.pool.slots))
            lines += coverage_warnings(self.league, self._now(), field, self.costs, self.admission.left_out)
        for line in lines:
            self.say(line)


def _announce(tournament: StoredTournament, bots: int, workers: int, warnings: list[str], say: Say) -> None:
    verb = f"Resuming, after {counted(tournament.games, 'game')}, tournament" if tournament.games else "Tournament"
    until = f", until {datetime.fromtimestamp(tournament.deadline):%H:%M:%S}" if tournament.deadline else ""
    kind = f" ({tournament.kind})" if tournament.kind else ""
    size = f"{counted(bots, 'bot')} on {counted(workers, 'worker')}"
    say(f"{verb} {tournament.id}{kind}: {tournament.own_ruleset}; {size}{until}.")
    for warning in warnings:
        say(f"Warning: {warning}")
