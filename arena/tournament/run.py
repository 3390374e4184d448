"""Run a tournament, from the request to its standings."""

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
from arena.standings.options import TableOptions
from arena.standings.overall import rated_with, standings_after
from arena.standings.table import Standings, with_left_out_bots
from arena.standings.tournament_notes import mixed_condition_warnings_before_run, trust_warnings_before_run
from arena.text import counted, long_time
from arena.tournament.admission import Admission
from arena.tournament.costs import Costs
from arena.tournament.history import load_pairing
from arena.tournament.progress import Tell, notes_to, progress_of
from arena.tournament.request import check_request
from arena.tournament.rounds import Rounds
from arena.tournament.runner import NoMemoryForBotError, Runner
from arena.tournament.start import start_tournament
from arena.tournament.summary import coverage_warnings, time_report
from arena.workers.pool import WorkerPool

_MIN_SECONDS_TO_REPORT_EARLY_FINISH = 3
_MAX_MACHINE_FAILURE_RETRIES = 2  # Consecutive failures of the machine, with no game played between them.


@dataclass
class TournamentRun:
    """One call of `arena run`: it starts or resumes a tournament, plays it, and provides the standings."""

    contest: Contest
    new: bool
    same_rules: bool
    before_start: Callable[[Contest, Say], Awaitable[None]]  # Awaited before the field is chosen.
    tournament: int | None = None  # The tournament's id, once it is stored.
    _left_out_names: Collection[str] = ()

    async def play(self, tell: Tell) -> None:
        """Start or resume the tournament, and play it to the end.

        If this is cancelled, a later run with the same settings resumes the tournament.
        """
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
                self.tournament, self._left_out_names = stored.id, admission.left_out
                await _TournamentPlayer(league, stored, contest, admission, pool, tell, request.partners).play()

    def standings(self) -> Standings:
        """Return the standings that include this tournament's games, with a note for each bot that was left out."""
        assert self.tournament
        with LeagueDatabase(self.contest.folder) as league:
            options = TableOptions.of(self.contest.settings)._replace(min_games=0)
            table = standings_after(league, find_tournament(league, self.tournament), options)
        return with_left_out_bots(table, self._left_out_names)


@dataclass
class _TournamentPlayer:
    """Plays a stored tournament: it prepares the bots, retries after machine failures, and reports at the end."""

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

    def _reload_tournament(self) -> StoredTournament:
        return find_tournament(self.league, self.stored.id)

    async def play(self) -> None:
        """Announce the tournament, play its remaining games, and report the time used and any warnings."""
        league, stored = self.league, self.stored
        store = ResultStore(league, stored, stored.rules.load().game.version)
        programs = await self._prepare_programs(store)
        self.costs.note_programs(programs)
        store.start(missing_protections() if stored.limits.sandbox else {})
        warnings = [*trust_warnings_before_run(self._reload_tournament(), entries(league, stored.id))]
        warnings += mixed_condition_warnings_before_run(
            [one for one in rated_with(league, stored) if one.games or one.id == stored.id]
        )
        _announce_tournament_start(stored, len(programs), len(self.pool.slots), warnings, self.say)
        pairing = load_pairing(league, stored, self.contest.settings.rank_by, self.costs.min_deals_per_heat)
        if pairing.note:
            self.say(pairing.note)
        began = time.monotonic()
        try:
            await self._play_with_retries(store, pairing, programs)
        except trio.Cancelled:
            self._report_time_and_warnings(time.monotonic() - began)
            raise
        played = counted(self._reload_tournament().games - stored.games, "more game" if stored.games else "game")
        self.say(f"Finished: {played} in {long_time(time.monotonic() - began)}.")
        if (
            self._reload_tournament().games_left != 0
            and (early := (stored.deadline or 0) - time.time()) > _MIN_SECONDS_TO_REPORT_EARLY_FINISH
        ):
            self.say(f"Stopped {long_time(early)} before the deadline: another deal would not have ended in time.")
        self._report_time_and_warnings(time.monotonic() - began)
        for note in pairing.closing_notes(
            [bot for bot in store.still_in if bot in programs], store.names, stored.final
        ):
            self.say(note)
        if store.repeats:
            self.say(f"The league already had {counted(store.repeats, 'game')} with this seed. They count only once.")

    async def _prepare_programs(self, store: ResultStore) -> dict[int, Program]:
        """Prepare the bots that have not been withdrawn. Return the programs that can run, by place in the field."""

        def source_of(entry: Entry) -> Source:
            return replace(stored_source(self.league, entry.version), grants=frozenset(entry.grants))

        field, programs = entries(self.league, self.stored.id), {}
        for place in store.still_in:
            check_variables(store.names[place], () if self.contest.settings.cluster else field[place].grants)
            if program := await self.admission.admit(store.names[place], partial(source_of, field[place])):
                programs[place] = program
            self.admission.tell_competitor(self.league, store.names[place], field[place].version)
        if self.stored.final or pairing_class(self.stored.pairing.name).needs_every_bot:
            self.admission.raise_if_working_bot_left_out()
        if len(programs) < min(len(store.still_in), len(store.sides), 2):
            raise self.admission.too_few_bots_error()
        return programs

    async def _play_with_retries(self, store: ResultStore, pairing: Pairing, programs: dict[int, Program]) -> None:
        """Play the tournament to its end. If the machine fails, prepare the bots again and retry a few times."""
        stored, retries, games = self.stored, 0, self.stored.games
        conditions, settings = Conditions(stored.rules, stored.limits, self.contest.hidden), self.contest.settings
        while True:
            plan = Rounds(
                store,
                pairing,
                programs,
                self.costs,
                self.say,
                lambda: self.tell(progress_of(self._reload_tournament())),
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
                programs = await self._prepare_programs(store)
            except MachineError as error:
                retries, games = (
                    retries * (games == self._reload_tournament().games) + 1,
                    self._reload_tournament().games,
                )
                # On a cluster, this error means that no usable worker is left.
                if retries > _MAX_MACHINE_FAILURE_RETRIES or settings.cluster:
                    raise
                self.say(f"Warning: {error} No bot gets a fault for this. Arena is trying again.")
                warn_of_temporary_folder(self.say)
                programs = await self._prepare_programs(store)

    def _report_time_and_warnings(self, seconds: float) -> None:
        with self.league.reading():
            field = entries(self.league, self.stored.id)
            lines = time_report(self.costs, entry_names(field), seconds, len(self.pool.slots), self.contest.ruleset)
            lines += coverage_warnings(
                self.league, self._reload_tournament(), field, self.costs, self.admission.left_out
            )
        for line in lines:
            self.say(line)


def _announce_tournament_start(
    tournament: StoredTournament, bots: int, workers: int, warnings: list[str], say: Say
) -> None:
    verb = "Resuming tournament" if tournament.games else "Tournament"
    played = f" after {counted(tournament.games, 'game')}" if tournament.games else ""
    until = f", until {datetime.fromtimestamp(tournament.deadline):%H:%M:%S}" if tournament.deadline else ""
    kind = f" ({tournament.kind})" if tournament.kind else ""
    size = f"{counted(bots, 'bot')} on {counted(workers, 'worker')}"
    say(f"{verb} {tournament.id}{kind}{played}: {tournament.own_ruleset}; {size}{until}.")
    for warning in warnings:
        say(f"Warning: {warning}")
