"""One stretch of the ladder's play: one set of settings, one pool of workers, and at most one tournament."""

import time
from collections.abc import Callable
from math import inf

import trio

from arena.blocking import ungrouped
from arena.config.reading import Given
from arena.config.settings import FOR_RUN, LENGTH, Settings, keywords_in
from arena.contest.contest import Contest, Say, open_contest
from arena.contest.editions import find_edition
from arena.contest.stored import stored_settings
from arena.continuous.field import Field, Member
from arena.continuous.plan import LadderPlan
from arena.continuous.survey import Terms, survey
from arena.games.game_files import read_game_file
from arena.games.partners import check_for_partners
from arena.league.contest import contest_table
from arena.league.continuous import finish_tournament, first_unused_table, unfinished_rounds
from arena.league.database import LeagueDatabase
from arena.league.results import ResultStore
from arena.league.rulesets import StoredRuleset, keep_game_copy, keep_ruleset
from arena.league.tournaments import StoredTournament, all_tournaments, begin_tournament, change_stamp, entries
from arena.pairing.matchmaker import Matchmaker
from arena.programs import cache
from arena.records import CONTINUOUS, PairingPlan
from arena.sandbox.confinement import missing_protections
from arena.text import counted
from arena.tournament.costs import Costs
from arena.tournament.request import check_game
from arena.tournament.runner import NoMemoryForBotError, Runner
from arena.tournament.start import follow_new_edition
from arena.workers.pool import WorkerPool, open_pool

POLL_SECONDS = 0.5
# The settings that a session plays under. Those that choose a tournament's length and pairing do not apply.
_KEYWORDS = {*FOR_RUN, "bots", "rank_by", "share_game"} - keywords_in(LENGTH) - {"top", "pairing"}
_FIRST_PREPARING_SECONDS = 10  # Play waits this long for the whole field, and then begins with those that are ready.
# An unchanged field is surveyed again after this many seconds, or this many times as long as the last survey took.
_SURVEY_SECONDS, _SURVEY_PAUSE_FACTOR = 5, 40
_COMPLETING_SECONDS = 20  # After a change of settings, the deals that have begun get this long under the old ones.
# A tournament ends after a day, after an hour's rest, or when this many of its entries have been replaced.
_LONGEST_SECONDS, _LONGEST_REST_SECONDS, _MOST_REPLACED = 24 * 3600, 3600, 500


async def play_session(league: LeagueDatabase, sandbox: bool, say: Say, tell_resting: Callable[[bool], None]) -> None:
    """Play until the settings change or the tournament ends. `tell_resting` hears whether the ladder rests."""
    settings = stored_settings(league).only(_KEYWORDS)
    contest = open_contest(league.folder, Given(Settings({"sandbox": sandbox})), _KEYWORDS)
    check_game(contest)
    game = contest.settings.game
    with ungrouped(), contest.preparer(say) as preparer, cache.holding(preparer.cache) as holds:
        async with (
            open_pool(contest.jobs, contest.settings.cluster, game, sandbox, False, say) as pool,
            trio.open_nursery() as nursery,
        ):
            field = Field(league, contest, preparer, holds, pool, nursery)
            await _Session(league, contest, settings, field, pool, say, tell_resting).play()
            nursery.cancel_scope.cancel()


def _terms_of(league: LeagueDatabase, contest: Contest) -> Terms:
    settings, file = contest.settings, read_game_file(contest.settings.game)
    wanted = StoredRuleset.unstored(contest.ruleset, settings.openings, settings.limits)
    ruleset = find_edition(league, contest.ruleset, wanted, file.digest if file else None)
    with league.writing():
        game_file, number = keep_game_copy(league, file) if file else None, keep_ruleset(league, ruleset)
        follow_new_edition(league, ruleset._replace(id=number), game_file)
    return Terms(number, game_file, settings.limits, settings.rank_by)


class _Session:
    """`settings` are the stored settings that `contest` was opened with."""

    def __init__(
        self,
        league: LeagueDatabase,
        contest: Contest,
        settings: Settings,
        field: Field,
        pool: WorkerPool,
        say: Say,
        tell_resting: Callable[[bool], None],
    ) -> None:
        self._league, self._contest, self._settings, self._field = league, contest, settings, field
        self._pool, self._say, self._tell_resting = pool, say, tell_resting
        self._terms = _terms_of(league, contest)
        self._stamp: tuple[object, ...] = ()
        self._is_outdated = False  # The settings have changed.
        self._surveyed: tuple[object, ...] = ()  # What the last survey was of.
        self._members: dict[int, Member] = {}  # Those that it was of.

    async def play(self) -> None:
        self._follow_league()
        with trio.move_on_after(_FIRST_PREPARING_SECONDS):
            while self._field.is_preparing:
                await trio.sleep(0.02)
        stored, matchmaker = self._paused_tournament(), await self._survey()
        while not (stored or matchmaker.has_work or self._is_outdated):
            self._tell_resting(True)
            await trio.sleep(POLL_SECONDS)
            self._follow_league()
            self._field.release_all_but(())
            if self._surveyed != self._survey_key():
                matchmaker = await self._survey()
        if not self._is_outdated:
            await self._play_tournament(stored or self._begin(matchmaker), matchmaker)

    def _follow_league(self) -> bool:
        """Take in changes to the bots and the contest. Return whether there were any."""
        self._field.retry_left_out()
        if (stamp := change_stamp(self._league).setup) == self._stamp:
            return False
        self._stamp = stamp
        self._is_outdated |= stored_settings(self._league).only(_KEYWORDS) != self._settings
        self._field.update()
        return True

    def _survey_key(self) -> tuple[object, ...]:
        return self._stamp, self._field.members

    async def _survey(self) -> Matchmaker:
        self._surveyed, self._members = self._survey_key(), self._field.members
        field = [one.version for one in self._members.values()]
        return await trio.to_thread.run_sync(survey, self._league.folder, self._terms, field)

    def _paused_tournament(self) -> StoredTournament | None:
        """Return the ladder's unfinished tournament if it can go on under these terms. Otherwise end it."""
        for one in all_tournaments(self._league):
            if one.is_continuous and not one.finished:
                its_terms = Terms(one.own_ruleset.id, one.game_file, one.limits, self._terms.rank_by)
                if its_terms == self._terms and not one.void and not self._have_grants_changed(one):
                    return one
                finish_tournament(self._league, one.id)
        return None

    def _have_grants_changed(self, stored: StoredTournament) -> bool:
        members = self._field.members
        field = (one for one in entries(self._league, stored.id) if one.version.id in members)
        return any(set(one.grants) != members[one.version.id].grants for one in field)

    def _begin(self, matchmaker: Matchmaker) -> StoredTournament:
        table, terms = contest_table(self._league), self._terms
        return begin_tournament(
            self._league,
            terms.ruleset,
            [(one.version, one.grants) for one in map(self._members.__getitem__, matchmaker.bots)],
            terms.limits,
            PairingPlan(CONTINUOUS, is_uneven=True),
            {"pairing": CONTINUOUS},
            game_file=terms.game_file,
            contest_ruleset=table.id if table else None,
        )

    async def _play_tournament(self, stored: StoredTournament, matchmaker: Matchmaker) -> None:
        league, contest, costs = self._league, self._contest, Costs()
        store = ResultStore(league, stored, contest.ruleset.game.version)
        store.start(missing_protections() if stored.limits.sandbox else {})
        field = entries(league, stored.id)
        places = {entry.version.id: place for place, entry in enumerate(field)}
        plan = LadderPlan(store, costs, places, first_unused_table(league, stored.id), self._say)
        plan.set_field(self._members, matchmaker)
        for begun in unfinished_rounds(league, stored.id, places):
            seated = [field[place] for place in begun.bots]
            members = [self._members.get(one.version.id) or await self._field.prepare_entry(one) for one in seated]
            if all(members):
                plan.resume(begun, filter(None, members))
        self._set_end(plan, stored)
        bots, workers = counted(len(matchmaker.bots), "bot"), counted(len(self._pool.slots), "worker")
        self._say(f"The ladder is tournament {stored.id}: {stored.own_ruleset}; {bots} on {workers}.")
        partners = check_for_partners(contest.ruleset)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._follow, plan, stored, nursery.cancel_scope)
            while not plan.is_over:
                keep = contest.settings.keep
                runner = Runner(plan, contest.conditions, plan.programs, self._pool, keep, costs, partners, self._say)
                try:
                    await runner.run(None, is_endless=True)
                except NoMemoryForBotError as error:
                    self._field.leave_out(plan.version_at(error.bot), error)
                    plan.abandon_rounds_of(error.bot)
            nursery.cancel_scope.cancel()
        if not self._is_outdated:  # Otherwise the next session decides whether it can go on.
            store.finish()

    def _set_end(self, plan: LadderPlan, stored: StoredTournament) -> None:
        """End the tournament at the freeze, which hides only whole tournaments, and when it cannot go on as it is."""
        freeze = stored_settings(self._league).freeze
        frozen_at = freeze.timestamp() if freeze and freeze.timestamp() >= stored.started else inf
        if not plan.is_closed:
            plan.ends_at = min(stored.started + _LONGEST_SECONDS, frozen_at)
        latest = all_tournaments(self._league)[-1]
        replaced = len(entries(self._league, stored.id)) - len(self._members)
        if latest.id != stored.id or latest.void or replaced > _MOST_REPLACED or self._have_grants_changed(stored):
            plan.close()

    async def _follow(self, plan: LadderPlan, stored: StoredTournament, play: trio.CancelScope) -> None:
        """Keep the plan up to date with the league, for as long as the tournament lasts."""
        games, next_survey, last_busy = plan.games, 0.0, time.monotonic()
        while True:
            self._tell_resting(plan.is_resting)
            await trio.sleep(POLL_SECONDS)
            has_changed, now = self._follow_league(), time.monotonic()
            if has_changed or self._surveyed != self._survey_key():
                self._set_end(plan, stored)
            last_busy = last_busy if plan.is_resting else now
            if self._is_outdated:
                play.deadline = min(play.deadline, trio.current_time() + _COMPLETING_SECONDS)
            if self._is_outdated or plan.is_closed or now > last_busy + _LONGEST_REST_SECONDS:
                plan.close()
            elif self._surveyed != self._survey_key() or (plan.games > games and now > next_survey):
                games = plan.games
                matchmaker = await self._survey()
                plan.set_field(self._members, matchmaker)
                next_survey = time.monotonic() + max(_SURVEY_SECONDS, _SURVEY_PAUSE_FACTOR * (time.monotonic() - now))
            self._field.release_all_but(plan.versions_in_play)
