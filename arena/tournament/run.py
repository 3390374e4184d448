"""Running a tournament, from the request to its standings."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path

import trio

from arena.config.tournament import TournamentConfig
from arena.league.bots import stored_source
from arena.league.database import LeagueDatabase
from arena.league.results import ResultStore
from arena.league.rulesets import check_game_copy
from arena.league.tournaments import StoredTournament, entries, find_tournament
from arena.programs.prepare import Preparer
from arena.records import Program
from arena.sandbox.confinement import gaps
from arena.sandbox.errors import MachineError
from arena.standings.notes import unlike_limits
from arena.standings.season import rated_with, standings_after
from arena.standings.table import Standings
from arena.text import counted, long_time
from arena.tournament.admission import Admission
from arena.tournament.conditions import Conditions, cache_of, hidden_paths, warn_of_temporary_folder
from arena.tournament.costs import Costs
from arena.tournament.pairings import pairing_of, podium_report
from arena.tournament.progress import Tell, notes_to, progress_of
from arena.tournament.request import check_request, open_tournament
from arena.tournament.rounds import Rounds
from arena.tournament.runner import Runner
from arena.tournament.summary import coverage_warnings, time_report
from arena.tournament.targets import grant_notes
from arena.workers.pool import WorkerPool, open_pool

_GUESSABLE = "The seed was given, so a bot could have known the cards. That is for testing only."
_LEFT_OUT = "{} was left out of this tournament, as it could not be made ready to run."
_EARLY_SECONDS = 3
_MENDS = 2  # Tries to go on after the machine has failed, with no game played between them.


async def run_tournament(folder: Path, config: TournamentConfig, new: bool, same_rules: bool, tell: Tell) -> Standings:
    """Returns the standings in which its games count. If it is cancelled, the same request resumes it."""
    say = notes_to(tell)
    wanted = check_request(config, folder, new, same_rules)
    config = wanted.config
    hidden = hidden_paths(folder, config.file, *(bot.path for bot in wanted.named_bots))
    if not config.cluster:
        warn_of_temporary_folder(say)
    async with open_pool(config.jobs, config.cluster, config.game, config.sandbox, say) as pool:
        with LeagueDatabase(folder, create=True) as league, league.running(), cache_of(folder, say) as cache:
            admission = Admission(Preparer(cache, config, hidden, say), pool, say)
            stored = await open_tournament(league, wanted, admission, say)
            check_game_copy(league, stored.rules.game, config.game)
            await _Run(league, stored, config, hidden, admission, pool, tell).play()
    standings = await trio.to_thread.run_sync(standings_of_run, folder, stored.id)
    return replace(standings, notes=[*standings.notes, *map(_LEFT_OUT.format, admission.left_out)])


@dataclass
class _Run:
    league: LeagueDatabase
    stored: StoredTournament
    config: TournamentConfig
    hidden: list[str]
    admission: Admission
    pool: WorkerPool
    tell: Tell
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
        warnings = [
            *gaps(stored.limits.sandbox),
            *([_GUESSABLE] if self.config.seed else []),
            *grant_notes(self.config),
        ]
        store.warn(warnings)
        warnings += unlike_limits([one for one in rated_with(league, stored) if one.games or one.id == stored.id])
        _announce(stored, len(programs), len(self.pool.slots), warnings, self.say)
        began = time.monotonic()
        try:
            await self._play_and_mend(store, programs)
        except trio.Cancelled:
            self._sum_up(time.monotonic() - began)
            raise
        played = counted(self._now().games - stored.games, "more game" if stored.games else "game")
        self.say(f"Finished: {played} in {long_time(time.monotonic() - began)}.")
        if self._now().games_left != 0 and (early := (stored.deadline or 0) - time.time()) > _EARLY_SECONDS:
            self.say(f"That is {long_time(early)} before the deadline, by which the next deal would not have ended.")
        self._sum_up(time.monotonic() - began)
        if stored.pairing.name == "knockout" and store.round and store.round.tables:
            self.say("Warning: the deadline came first, so this knockout has no winner. Play another, with more time.")
        if stored.pairing.podium:
            self.say(podium_report(league, stored, store, [bot for bot in store.still_in if bot in programs]))
        if store.repeats:
            self.say(f"The league already had {counted(store.repeats, 'game')} of this seed, and kept them once.")

    async def _programs(self, store: ResultStore) -> dict[int, Program]:
        """By place in the field, of the bots that are still in and can run."""
        field, programs = entries(self.league, self.stored.id), {}
        for place in store.still_in:
            version = field[place].version
            if program := await self.admission.admit(version.name, partial(stored_source, self.league, version)):
                programs[place] = program
        if self.stored.final or self.stored.pairing.name == "knockout":
            self.admission.check_the_machine_has_all()
        if len(programs) < min(len(store.still_in), len(store.sides), 2):
            raise self.admission.too_few()
        return programs

    async def _play_and_mend(self, store: ResultStore, programs: dict[int, Program]) -> None:
        """When the machine fails, play resumes as after an interruption: with the cache made whole, in a temporary
        folder that has room, and without the bots that can no longer run."""
        stored, mends, games = self.stored, 0, self.stored.games
        pairing = pairing_of(self.league, stored, store, self.costs.least_deals, self.say)
        conditions = Conditions(stored.rules, stored.limits, self.hidden)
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
                await Runner(plan, conditions, programs, self.pool, self.config.keep, self.costs).run(stored.deadline)
                return plan.finish()
            except MachineError as error:
                mends, games = mends * (games == self._now().games) + 1, self._now().games
                if mends > _MENDS or self.config.cluster:  # A cluster has dismissed its last worker.
                    raise
                self.say(f"Warning: {error} No bot is charged for it, and Arena tries to go on.")
                warn_of_temporary_folder(self.say)
                programs = await self._programs(store)

    def _sum_up(self, seconds: float) -> None:
        with self.league.reading():
            field = entries(self.league, self.stored.id)
            names = [entry.version.name for entry in field]
            lines = time_report(self.costs, names, seconds, len(self.pool.slots))
            lines += coverage_warnings(self.league, self._now(), field, self.costs, self.admission.left_out)
        for line in lines:
            self.say(line)


def standings_of_run(folder: Path, tournament: int) -> Standings:
    with LeagueDatabase(folder) as league:
        return standings_after(league, find_tournament(league, tournament))


def _announce(
    tournament: StoredTournament, bots: int, workers: int, warnings: list[str], say: Callable[[str], None]
) -> None:
    verb = f"Resuming, after {counted(tournament.games, 'game')}, tournament" if tournament.games else "Tournament"
    until = f", until {datetime.fromtimestamp(tournament.deadline):%H:%M:%S}" if tournament.deadline else ""
    kind = f" ({tournament.kind})" if tournament.kind else ""
    size = f"{counted(bots, 'bot')} on {counted(workers, 'worker')}"
    say(f"{verb} {tournament.id}{kind}: {tournament.ruleset}; {size}{until}.")
    for warning in warnings:
        say(f"Warning: {warning}")
