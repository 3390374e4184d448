"""A session of the ladder: a period of play with one set of settings, one worker pool and at most one tournament."""

import time
from collections.abc import Callable
from math import inf

import trio

from arena.blocking import unwrapping_exception_groups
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
from arena.league.database import LeagueDatabase
from arena.league.results import ResultStore
from arena.league.rounds import finish_tournament, first_unused_table, unfinished_rounds
from arena.league.rulesets import StoredRuleset, store_game_copy, store_ruleset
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

LEAGUE_POLL_SECONDS = 0.5
# The settings that a session uses. Those that choose a tournament's length and pairing do not apply.
_SESSION_SETTING_NAMES = {*FOR_RUN, "bots", "rank_by", "share_game"} - keywords_in(LENGTH) - {"top", "pairing"}
# Play waits this long for all bots to be prepared, and then begins with those that are ready.
_INITIAL_PREPARATION_WAIT_SECONDS = 10
# An unchanged field is surveyed again after a pause: this many seconds, or this multiple of the last survey's duration
# if that is longer.
_MIN_SURVEY_PAUSE_SECONDS, _PAUSE_TO_SURVEY_TIME_RATIO = 5, 40
# After a change of settings, the deals that have begun get this long to finish under the old settings.
_SETTINGS_CHANGE_GRACE_SECONDS = 20
# The ladder's tournament ends when it reaches any of these limits.
_MAX_TOURNAMENT_SECONDS = 24 * 3600
_MAX_IDLE_SECONDS = 3600
_MAX_REPLACED_ENTRIES = 500


async def play_session(league: LeagueDatabase, sandbox: bool, say: Say, tell_resting: Callable[[bool], None]) -> None:
    """Play the ladder's games until the settings change or its tournament ends.

    `tell_resting` is called repeatedly, with True while no bot needs games and with False otherwise.
    """
    settings = stored_settings(league).only(_SESSION_SETTING_NAMES)
    contest = open_contest(league.folder, Given(Settings({"sandbox": sandbox})), _SESSION_SETTING_NAMES)
    check_game(contest)
    game = contest.settings.game
    with unwrapping_exception_groups(), contest.preparer(say) as preparer, cache.holding(preparer.cache) as holds:
        async with (
            open_pool(contest.jobs, contest.settings.cluster, game, sandbox, False, say) as pool,
            trio.open_nursery() as nursery,
        ):
            field = Field(league, contest, preparer, holds, pool, nursery)
            await _LadderSession(league, contest, settings, field, pool, say, tell_resting).play()
            nursery.cancel_scope.cancel()


def _store_ruleset_and_get_terms(league: LeagueDatabase, contest: Contest) -> Terms:
    """Store the contest's ruleset and game file in the league, and return the conditions for the session's games."""
    settings, file = contest.settings, read_game_file(contest.settings.game)
    wanted = StoredRuleset.unstored(contest.ruleset, settings.openings, settings.limits)
    ruleset = find_edition(league, contest.ruleset, wanted, file.digest if file else None)
    with league.writing():
        game_file, number = store_game_copy(league, file) if file else None, store_ruleset(league, ruleset)
        follow_new_edition(league, ruleset._replace(id=number), game_file)
    return Terms(number, game_file, settings.limits, settings.rank_by)


class _LadderSession:
    """A period of the ladder's play under one set of settings, with at most one tournament.

    `settings` are the stored settings that `contest` was opened with.
    """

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
        self._terms = _store_ruleset_and_get_terms(league, contest)
        self._stamp: tuple[object, ...] = ()
        self._have_settings_changed = False  # True once the stored settings have changed.
        self._last_survey_inputs: tuple[object, ...] = ()  # The league's change stamp and the field at the last survey.
        self._surveyed_members: dict[int, Member] = {}  # The bots that the last survey covered, by version id.

    async def play(self) -> None:
        """Wait until a bot needs games, and then play one tournament. Return early if the settings change."""
        self._apply_league_changes()
        with trio.move_on_after(_INITIAL_PREPARATION_WAIT_SECONDS):
            while self._field.is_preparing:
                await trio.sleep(0.02)
        stored, matchmaker = self._find_resumable_tournament(), await self._build_matchmaker_for_field()
        while not (stored or matchmaker.has_work or self._have_settings_changed):
            self._tell_resting(True)
            await trio.sleep(LEAGUE_POLL_SECONDS)
            self._apply_league_changes()
            self._field.release_all_but(())
            if self._last_survey_inputs != self._current_survey_inputs():
                matchmaker = await self._build_matchmaker_for_field()
        if not self._have_settings_changed:
            await self._play_tournament(stored or self._begin_tournament(matchmaker), matchmaker)

    def _apply_league_changes(self) -> bool:
        """Apply any changes to the league's bots and settings to this session. Return whether there were any."""
        self._field.retry_left_out()
        if (stamp := change_stamp(self._league).setup) == self._stamp:
            return False
        self._stamp = stamp
        self._have_settings_changed |= stored_settings(self._league).only(_SESSION_SETTING_NAMES) != self._settings
        self._field.update()
        return True

    def _current_survey_inputs(self) -> tuple[object, ...]:
        """Return the league's change stamp and the field. A new survey is needed when they change."""
        return self._stamp, self._field.members

    async def _build_matchmaker_for_field(self) -> Matchmaker:
        self._last_survey_inputs, self._surveyed_members = self._current_survey_inputs(), self._field.members
        field = [one.version for one in self._surveyed_members.values()]
        return await trio.to_thread.run_sync(survey, self._league.folder, self._terms, field)

    def _find_resumable_tournament(self) -> StoredTournament | None:
        """Return the ladder's unfinished tournament if the current settings let it continue. Otherwise finish it."""
        for one in all_tournaments(self._league):
            if one.is_continuous and not one.finished:
                stored_terms = Terms(one.own_ruleset.id, one.game_file, one.limits, self._terms.rank_by)
                if stored_terms == self._terms and not one.void and not self._have_grants_changed(one):
                    return one
                finish_tournament(self._league, one.id)
        return None

    def _have_grants_changed(self, stored: StoredTournament) -> bool:
        members = self._field.members
        field = (one for one in entries(self._league, stored.id) if one.version.id in members)
        return any(set(one.grants) != members[one.version.id].grants for one in field)

    def _begin_tournament(self, matchmaker: Matchmaker) -> StoredTournament:
        table, terms = contest_table(self._league), self._terms
        return begin_tournament(
            self._league,
            terms.ruleset,
            [(one.version, one.grants) for one in map(self._surveyed_members.__getitem__, matchmaker.bots)],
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
        plan.set_field(self._surveyed_members, matchmaker)
        for begun in unfinished_rounds(league, stored.id, places):
            seated = [field[place] for place in begun.bots]
            members = [
                self._surveyed_members.get(one.version.id) or await self._field.prepare_entry(one) for one in seated
            ]
            if all(members):
                plan.resume(begun, filter(None, members))
        self._update_tournament_end_time(plan, stored)
        bots, workers = counted(len(matchmaker.bots), "bot"), counted(len(self._pool.slots), "worker")
        self._say(f"The ladder is tournament {stored.id}: {stored.own_ruleset}; {bots} on {workers}.")
        partners = check_for_partners(contest.ruleset)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._keep_plan_in_sync_with_league, plan, stored, nursery.cancel_scope)
            while not plan.is_over:
                keep = contest.settings.keep
                runner = Runner(plan, contest.conditions, plan.programs, self._pool, keep, costs, partners, self._say)
                try:
                    await runner.run(None, is_endless=True)
                except NoMemoryForBotError as error:
                    self._field.leave_out(plan.version_at(error.bot), error)
                    plan.abandon_rounds_of(error.bot)
            nursery.cancel_scope.cancel()
        # After a change of settings, the next session decides whether it can continue.
        if not self._have_settings_changed:
            store.finish()

    def _update_tournament_end_time(self, plan: LadderPlan, stored: StoredTournament) -> None:
        """Set the time at which the tournament ends, and end it now if it cannot continue unchanged.

        The tournament ends at the freeze at the latest, because a freeze hides only whole tournaments.
        """
        freeze = stored_settings(self._league).freeze
        frozen_at = freeze.timestamp() if freeze and freeze.timestamp() >= stored.started else inf
        if not plan.is_closed:
            plan.ends_at = min(stored.started + _MAX_TOURNAMENT_SECONDS, frozen_at)
        latest = all_tournaments(self._league)[-1]
        replaced = len(entries(self._league, stored.id)) - len(self._surveyed_members)
        if (
            latest.id != stored.id
            or latest.void
            or replaced > _MAX_REPLACED_ENTRIES
            or self._have_grants_changed(stored)
        ):
            plan.close()

    async def _keep_plan_in_sync_with_league(
        self, plan: LadderPlan, stored: StoredTournament, play: trio.CancelScope
    ) -> None:
        """Poll the league while the tournament lasts, and update the plan's field and end time when it changes."""
        games, next_survey, last_busy = plan.games, 0.0, time.monotonic()
        while True:
            self._tell_resting(plan.is_resting)
            await trio.sleep(LEAGUE_POLL_SECONDS)
            has_changed, now = self._apply_league_changes(), time.monotonic()
            if has_changed or self._last_survey_inputs != self._current_survey_inputs():
                self._update_tournament_end_time(plan, stored)
            last_busy = last_busy if plan.is_resting else now
            if self._have_settings_changed:
                play.deadline = min(play.deadline, trio.current_time() + _SETTINGS_CHANGE_GRACE_SECONDS)
            if self._have_settings_changed or plan.is_closed or now > last_busy + _MAX_IDLE_SECONDS:
                plan.close()
            elif self._last_survey_inputs != self._current_survey_inputs() or (
                plan.games > games and now > next_survey
            ):
                games = plan.games
                matchmaker = await self._build_matchmaker_for_field()
                plan.set_field(self._surveyed_members, matchmaker)
                next_survey = time.monotonic() + max(
                    _MIN_SURVEY_PAUSE_SECONDS, _PAUSE_TO_SURVEY_TIME_RATIO * (time.monotonic() - now)
                )
            self._field.release_all_but(plan.versions_in_play)
