"""The public Python interface. docs/python.md describes it, and the commands call it.

Each call imports what it needs, so that a short command does not wait for Trio, NumPy or Jinja.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date
from functools import partial
from inspect import iscoroutinefunction
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast, get_args

from arena.config import settings as keywords
from arena.config.reading import AnyPath, Given, bot_texts, keyword_of, parse_setting, path_of, read_given, read_number
from arena.config.values import one_or_many
from arena.contest.changing import ContestReport, apply_to_contest, describe_contest, rename_in_contest
from arena.contest.stored import stored_settings
from arena.errors import BadInputError
from arena.hints import match_name, setting
from arena.league import invitations, organiser, rulings
from arena.league.contest import is_contest_file
from arena.league.database import LeagueDatabase, open_if_any
from arena.standings.selection import read_selection, select
from arena.tournament.progress import Progress, Tell, notes_to

if TYPE_CHECKING:
    from arena.contest.contest import Contest
    from arena.coursework.results import ClassReport
    from arena.games import Game
    from arena.reports.gradebooks import Gradebook
    from arena.review.review import Review
    from arena.site.publish import PublishedSite
    from arena.standings.audit import Audit
    from arena.standings.games import ListedGame
    from arena.standings.table import Standings
    from arena.tournament.run import TournamentRun
    from arena.tournament.verdict import Comparison
    from arena.tuning.tune import Tuning
    from arena.workbench.submission import Submission
    from arena.workbench.turns import Decision

T = TypeVar("T")
Bots = AnyPath | Iterable[AnyPath]
OnProgress = Callable[[Progress], object] | None


class League:
    """A folder with a competition's bots and results. The first submission or tournament makes it.

    The object holds nothing open, so any thread may use it.
    """

    def __init__(self, folder: AnyPath = "league") -> None:
        self._folder = path_of(folder, "a league").absolute()

    def __repr__(self) -> str:
        return f"League({str(self.folder)!r})"

    @property
    def folder(self) -> Path:
        return self._folder

    def contest(
        self,
        file: AnyPath | None = None,
        *,
        unset: str | Iterable[str] = (),
        same_rules: bool = False,
        progress: OnProgress = None,
        **settings: Any,
    ) -> ContestReport:
        """Change the contest, first from a file and then from the keywords. Return its settings, and what changed."""
        given, say = read_given(settings, keywords.FOR_CONTEST, file), notes_to(_listener(progress))
        unset, changes = [*map(keyword_of, one_or_many(unset))], []
        if given.settings.anchor:
            from arena.site.publish import check_anchors

            check_anchors(self.folder, given.settings)
        if given != Given() or unset or same_rules:
            changes = apply_to_contest(self.folder, given, say, unset, same_rules=same_rules)
        for keyword in sorted(given.file.given.keys() - keywords.FOR_CONTEST):
            say(f"The contest does not store {keyword}. It holds only for a command that is given it.")
        with open_if_any(self.folder) as league:
            return replace(describe_contest(league), changes=changes)

    def submit(
        self,
        bot: AnyPath,
        *,
        name: str | None = None,
        competitor: str | None = None,
        force: bool = False,
        file: AnyPath | None = None,
        progress: OnProgress = None,
        **settings: Any,
    ) -> Submission:
        """Check a script, a folder, a zip or an earlier version, and enter it if it passes or with `force`."""
        from arena.coursework.recognition import own_bots_in
        from arena.workbench.submission import find_source, submit

        contest, owner = self._for_checks(settings, file), _name("competitor", competitor)
        if len(paths := own_bots_in([path_of(bot, "a bot to submit")], self.folder, name=name, competitor=owner)) > 1:
            raise BadInputError(f"{bot} holds {len(paths)} bots. Give it to `submit_all`.")
        source = find_source(paths[0], name, owner, contest)
        work = partial(submit, source, str(bot), name is not None, owner, force, contest)
        return _wait_for(lambda tell: work(notes_to(tell)), progress)

    def submit_all(
        self,
        bots: Bots,
        *,
        each: bool = False,
        competitor: str | None = None,
        force: bool = False,
        file: AnyPath | None = None,
        progress: OnProgress = None,
        **settings: Any,
    ) -> list[Submission]:
        """Submit several bots, or a folder of them. A bot that fails or cannot be read does not stop the others."""
        from arena.coursework.recognition import own_bots_in
        from arena.workbench.submission import submit_all

        paths = [path_of(bot, "a bot to submit") for bot in one_or_many(bots)]
        own_bots_in(paths, self.folder, each)
        work = partial(
            submit_all, paths, each, _name("competitor", competitor), force, self._for_checks(settings, file)
        )
        return _wait_for(lambda tell: work(notes_to(tell)), progress)

    def submit_class(
        self,
        export: AnyPath,
        system: str,
        *,
        roster: AnyPath | None = None,
        force: bool = False,
        file: AnyPath | None = None,
        progress: OnProgress = None,
        **settings: Any,
    ) -> ClassReport:
        """Submit one bot for each student of an export from "canvas", "moodle" or "classroom", zipped or not."""
        from arena.coursework.submit import submit_class

        names = None if roster is None else path_of(roster, "a roster")
        work = partial(
            submit_class, path_of(export, "an export"), system, names, force, self._for_checks(settings, file)
        )
        return _wait_for(lambda tell: work(notes_to(tell)), progress)

    def _for_checks(self, settings: Mapping[str, Any], file: AnyPath | None) -> Contest:
        from arena.contest.contest import open_contest

        return open_contest(
            self.folder, read_given(settings, keywords.FOR_SUBMIT, file), keywords.FOR_SUBMIT, follow=True
        )

    def run(
        self,
        bots: Bots = (),
        *,
        file: AnyPath | None = None,
        new: bool = False,
        same_rules: bool = False,
        progress: OnProgress = None,
        **settings: Any,
    ) -> Standings:
        """Play a tournament, and return the standings in which it counts. If interrupted, the same call resumes."""
        run = prepare_run(self.folder, read_given(settings, keywords.FOR_RUN, file, bots), new, same_rules, progress)
        _wait_for(run.play, progress)
        return run.standings()

    async def run_async(
        self,
        bots: Bots = (),
        *,
        file: AnyPath | None = None,
        new: bool = False,
        same_rules: bool = False,
        progress: OnProgress = None,
        **settings: Any,
    ) -> Standings:
        """Like `run`, for Trio. Cancelling the call interrupts the tournament."""
        import trio

        from arena.blocking import ungrouped

        if not trio.lowlevel.in_trio_task():
            raise RuntimeError("`run_async` is for Trio. Under asyncio, use: await asyncio.to_thread(league.run, ...)")
        run = prepare_run(self.folder, read_given(settings, keywords.FOR_RUN, file, bots), new, same_rules, progress)
        with ungrouped():
            await run.play(_listener(progress))
        return await trio.to_thread.run_sync(run.standings)

    def standings(
        self,
        *,
        tournament: int | None = None,
        since: date | str | None = None,
        through: date | str | None = None,
        all_versions: bool = False,
        where: Mapping[str, object] | Iterable[str] | None = None,
        by: str | None = None,
        beats: str | None = None,
        points: float | str | tuple[float, float] | None = None,
        **settings: Any,
    ) -> Standings:
        """Return the ratings, by default of the contest's table. This works during a run too.

        `where` keeps the deals in all of whose games these stats have these values. `by="competitor"` makes a grade
        sheet, and `beats` names a bot with which each row is compared. `points`, such as 10 or (4, 10), makes a grade
        sheet with points for beating that bot, or else for the rank.
        """
        from arena.standings.grade_sheet import grade_sheet
        from arena.standings.options import TableOptions, read_by
        from arena.standings.points import read_points, with_points
        from arena.standings.season import season_standings, tournament_standings
        from arena.standings.where import read_where

        flags = read_given(settings, keywords.FOR_STANDINGS).flags
        scale = None if points is None else read_points(points)
        wanted = read_selection(tournament, since, through, flags)
        by_competitor = read_by("competitor" if scale and by is None else by, all_versions)
        if scale and not by_competitor:
            raise BadInputError(f"points are for competitors, not bots. Leave out {setting('by')}.")
        with LeagueDatabase(self.folder) as league, league.reading():
            options = TableOptions.of(stored_settings(league) | flags)._replace(
                all_versions=all_versions,
                where=read_where(where),
                by_competitor=by_competitor,
                latest_only=tournament is None and through is None,
                beats=_name("beats", beats),
                lenient_anchors=not flags.anchor,
            )
            chosen = select(league, wanted)
            if tournament is None:
                table = season_standings(league, chosen, options)
            else:
                table = tournament_standings(league, chosen[0], options)
            table = grade_sheet(league, table, options) if by_competitor else table
        return with_points(table, scale, beats, options.latest_only) if scale else table

    def gradebook(
        self, system: str, *, points: float | str | tuple[float, float], assignment: str | None = None, **options: Any
    ) -> Gradebook:
        """Return a CSV file of points for "canvas" or "moodle" to import. `options` are those of `standings`."""
        from arena.league.students import canvas_ids
        from arena.reports.gradebooks import GRADEBOOKS, make_gradebook

        system = match_name("system", system, GRADEBOOKS)
        if points is None:
            raise BadInputError(f"a file for {system.title()} needs points. Add {setting('points', 10)}, for example.")
        sheet = self.standings(points=points, **options)
        with LeagueDatabase(self.folder) as league:
            return make_gradebook(sheet, system, _name("assignment", assignment), canvas_ids(league))

    def games(
        self,
        *,
        tournament: int | None = None,
        since: date | str | None = None,
        through: date | str | None = None,
        bot: str | None = None,
        faults: bool = False,
        losses: bool = False,
        opponent: str | None = None,
        **settings: Any,
    ) -> Iterator[ListedGame]:
        """Yield the games, rated or not, of the tournaments that `standings` would rate and of recorded comparisons.

        `losses` and `opponent` keep some of the games of `bot`.
        """
        from arena.standings.games import GameFilter, list_games

        wanted = read_selection(tournament, since, through, read_given(settings, keywords.FOR_GAMES).flags)
        return list_games(self.folder, wanted, GameFilter(bot, faults, losses, opponent))

    def turns(
        self,
        game: int | AnyPath | None = None,
        *,
        tournament: int | None = None,
        since: date | str | None = None,
        through: date | str | None = None,
        bot: str | None = None,
        faults: bool = False,
        losses: bool = False,
        opponent: str | None = None,
        progress: OnProgress = None,
        **settings: Any,
    ) -> Iterator[Decision]:
        """Yield each decision with what its seat saw: of the game with this id, or of all that `games` would list.

        `progress` is told of games that are left out.
        """
        from arena.league.games import is_game_id
        from arena.standings.games import GameFilter
        from arena.workbench.turns import as_decisions, list_turns, turns_of_game

        only = GameFilter(bot, faults, losses, opponent)
        if game is None or not is_game_id(game):
            flags = read_given({**settings, "game": game}, keywords.FOR_GAMES).flags
            wanted = read_selection(tournament, since, through, flags)
            return as_decisions(list_turns(self.folder, wanted, only, notes_to(_listener(progress))))
        if any(only) or any(value is not None for value in (tournament, since, through, *settings.values())):
            raise BadInputError("a game's id chooses one game. Leave out the other arguments, or the id.")
        return turns_of_game(self.folder, str(game))

    def position(self, game: int, turn: int | None = None) -> Game:
        """Return a recorded game as it stood just before a turn, with nothing hidden. With no turn, return its end."""
        from arena.workbench.turns import position_in

        return position_in(self.folder, str(game), turn)

    def review(
        self,
        bot: AnyPath,
        *,
        by: AnyPath | None = None,
        losses: bool = False,
        opponent: str | None = None,
        game: int | None = None,
        tournament: int | None = None,
        playouts: int | None = None,
        progress: OnProgress = None,
        **settings: Any,
    ) -> Review:
        """Find the habits that cost a bot most in its recorded games, by playing out the moves of an advising bot."""
        from arena.review.review import review
        from arena.review.subject import Scope, find_subject

        given = read_given(settings, keywords.FOR_REVIEW)
        scope = Scope(bool(losses), _name("opponent", opponent), game, tournament)
        subject = find_subject(self.folder, bot_texts([bot])[0], scope, given)
        adviser = None if by is None else bot_texts([by])[0]
        most = None if playouts is None else parse_setting("deals", playouts, setting("playouts"))
        return _wait_for(partial(review, subject, adviser, most), progress)

    def tune(
        self,
        bot: AnyPath,
        ranges: Mapping[str, tuple[float, float] | str] | Iterable[str] | str,
        *,
        against: Bots = (),
        new: bool = False,
        file: AnyPath | None = None,
        progress: OnProgress = None,
        **settings: Any,
    ) -> Tuning:
        """Search ranges such as {"depth": (1, 5)} for a bot's best params, and measure the gain on fresh deals.

        The same call continues an interrupted search, unless `new` is set.
        """
        from arena.tuning.ranges import read_ranges
        from arena.tuning.tune import tune

        contest = _open_for_trials(self.folder, read_given(settings, keywords.FOR_TUNE, file), keywords.FOR_TUNE)
        work = partial(tune, bot_texts([bot])[0], read_ranges(ranges), bot_texts(against), bool(new), contest)
        return _wait_for(work, progress)

    def publish(
        self,
        folder: AnyPath,
        *,
        file: AnyPath | None = None,
        no_freeze: bool = False,
        progress: OnProgress = None,
        **settings: Any,
    ) -> PublishedSite:
        """Write the static site. The file and the keywords change the contest. `no_freeze` writes a preview."""
        from arena.site.publish import check_anchors, check_target, publish

        given, say = read_given(settings, keywords.FOR_PUBLISH, file), notes_to(_listener(progress))
        check_target(self.folder, target := path_of(folder, "a site"))
        with LeagueDatabase(self.folder) as league:
            unsaved = given.settings.only(keywords.FOR_PUBLISH if league.is_read_only else ())
        check_anchors(self.folder, given.settings, must_have_played=bool(given.flags.anchor))
        if unsaved.given:
            say("Warning: the league is read-only, so these settings hold only for this site.")
        elif given != Given():
            for change in apply_to_contest(self.folder, given, say):
                say(change)
        return publish(self.folder, target, unsaved, no_freeze)

    def same_rules(self, tournament: int, *, undo: bool = False) -> bool:
        """Rate a tournament's table together with the contest's. Return whether that changed anything."""
        with LeagueDatabase(self.folder) as league:
            return rulings.same_rules(league, tournament, bool(undo))

    def void(self, tournament: int, *, undo: bool = False) -> bool:
        """Leave a tournament out of the standings. Return whether that changed anything."""
        with LeagueDatabase(self.folder) as league:
            return rulings.void(league, tournament, bool(undo))

    def disqualify(self, bot: str, *, undo: bool = False) -> bool:
        """Leave out a bot, and every deal in which it sat. Return whether that changed anything."""
        with LeagueDatabase(self.folder) as league:
            return rulings.disqualify(league, str(bot), bool(undo))

    def audit(self, *, tournament: int | None = None) -> Audit:
        """Look for collusion in the contest's games, or in one tournament, and for competitors with the same files."""
        from arena.standings.audit import audit

        with LeagueDatabase(self.folder) as league:
            return audit(league, tournament)

    def separate(self, one: str, other: str, *, undo: bool = False) -> bool:
        """Keep two bots from sharing a table, and leave out the deals that they shared. Return whether that is new."""
        with LeagueDatabase(self.folder) as league:
            return rulings.separate(league, str(one), str(other), bool(undo))

    def dismiss(self, one: str, other: str) -> bool:
        """Close the audit's findings about two bots. Return False if none was open."""
        from arena.standings.audit import dismiss

        with LeagueDatabase(self.folder) as league:
            return dismiss(league, str(one), str(other))

    def invite(self, *, uses: int | None = None) -> str:
        """Return the code of a new invitation, with which `uses` competitors can join, or any number."""
        with LeagueDatabase(self.folder, create=True) as league:
            return invitations.create_invitation(league, uses)[1]

    def revoke_invitation(self, invitation: int | str) -> None:
        """Revoke the invitation with this code or number. Those who have joined with it keep their tokens."""
        with LeagueDatabase(self.folder) as league:
            invitations.revoke_invitation(league, invitation)

    def admin_token(self) -> str:
        """Return a new token for the organiser's page. The earlier one stops working."""
        with LeagueDatabase(self.folder, create=True) as league:
            return organiser.issue_admin_token(league)

    def revoke_admin_token(self) -> None:
        """Close the organiser's page until a new token is issued."""
        with LeagueDatabase(self.folder) as league:
            organiser.revoke_admin_token(league)

    def rename(self, old: str, new: str) -> None:
        """Give a bot another name."""
        with LeagueDatabase(self.folder) as league, league.writing():
            rename_in_contest(league, str(old), str(new).strip())
            rulings.rename(league, str(old), str(new))

    def forget(self, competitor: str) -> None:
        """Erase a competitor's name, files and logs. It does not ask, and cannot be undone."""
        from arena.league.competitors import forgotten_with
        from arena.league.forgetting import forget, traces_of

        with LeagueDatabase(self.folder) as league:
            for name in forgotten_with(league, str(competitor)):
                for bot in traces_of(league, name).bots.values():
                    rename_in_contest(league, bot, None)
                forget(league, name)

    def backup(self, folder: AnyPath) -> None:
        """Copy the league into a new folder. It works during a run too."""
        from arena.league.backup import back_up

        with LeagueDatabase(self.folder) as league:
            back_up(league, path_of(folder, "a backup"))

    def create_cluster_key(self) -> Path:
        """Create the key for a cluster's machines, and return its path. An existing key is never replaced."""
        from arena.workers.key import create_key

        return create_key()

    def run_scheduler(self, address: str, *, progress: OnProgress = None) -> None:
        """Run a cluster's scheduler at HOST:PORT, until it is interrupted."""
        from arena.workers.nodes import run_scheduler

        run_scheduler(str(address), notes_to(_listener(progress)))

    def run_worker(
        self, address: str, *, jobs: int | None = None, listen: str | None = None, progress: OnProgress = None
    ) -> None:
        """Play games for the scheduler at HOST:PORT, until interrupted."""
        from arena.workers.nodes import run_worker

        jobs = read_given({"jobs": jobs}, ["jobs"]).flags.jobs
        run_worker(str(address), jobs, _name("listen", listen), notes_to(_listener(progress)))


def prepare_run(folder: Path, given: Given, new: bool, same_rules: bool, progress: OnProgress) -> TournamentRun:
    """Open the contest for a run. If the run was given the contest's own file, apply that file again first."""
    from arena.contest.contest import open_contest
    from arena.coursework.recognition import refuse_exports_in_field
    from arena.tournament.run import TournamentRun
    from arena.workbench.pending import finish_pending_uploads

    say = notes_to(_listener(progress))
    with open_if_any(folder) as league:
        is_own_file = is_contest_file(league, given.path)
    if is_own_file:
        for change in apply_to_contest(folder, given._replace(flags=keywords.Settings()), say):
            say(change)
    contest = open_contest(folder, given, {*keywords.FOR_RUN, "bots", "anchor", "rank_by"})
    refuse_exports_in_field(contest.settings)
    return TournamentRun(contest, new, same_rules, finish_pending_uploads)


def compare(
    a: AnyPath,
    b: AnyPath,
    *,
    against: Bots = (),
    alpha: float = 0.05,
    margin: float | None = None,
    require: str | None = None,
    record: bool = False,
    new: bool = False,
    league: League | AnyPath = "league",
    file: AnyPath | None = None,
    progress: OnProgress = None,
    **settings: Any,
) -> Comparison:
    """Play paired deals until it is clear whether A or B is the better, as the game ranks.

    `league` is where submitted names are looked up, and need not exist. With `record` it keeps the games, unrated, and
    the same call continues the test, unless `new` is set.
    """
    from arena.tournament.compare import ComparisonOptions, compare_bots
    from arena.tournament.verdict import Requirement

    given = read_given(settings, keywords.FOR_COMPARE, file)
    folder = (league if isinstance(league, League) else League(league)).folder
    pair, opponents = bot_texts([a, b]), bot_texts(against)
    alpha, margin = read_number("alpha", alpha), None if margin is None else read_number("margin", margin)
    goal = None if require is None else cast(Requirement, match_name("requirement", require, get_args(Requirement)))
    options = ComparisonOptions(alpha, margin, goal, bool(record), bool(new))
    contest = _open_for_trials(folder, given, keywords.FOR_COMPARE)
    return _wait_for(partial(compare_bots, pair, opponents, options, contest), progress)


def _open_for_trials(folder: Path, given: Given, allowed: set[str]) -> Contest:
    """Open the contest for a command that tries out bots. Only its flags set its length and its seed."""
    from arena.contest.contest import open_contest

    return open_contest(folder, given, allowed - keywords.keywords_in(keywords.LENGTH) - {"seed"})


def rate(
    results: AnyPath,
    *,
    prior: float = 1.0,
    columns: Mapping[str, str] | Iterable[str] | str | None = None,
    **settings: Any,
) -> Standings:
    """Rate a CSV, JSON or PGN file of results from elsewhere. `prior` is a number of drawn games for each player.

    `columns` has the name of each role's column, where the layout is not a known one.
    """
    from arena.results_files.layouts import read_columns
    from arena.results_files.reading import read_results
    from arena.standings.outside import outside_standings

    flags = read_given(settings, keywords.FOR_RATE).flags
    options = read_number("prior", prior), flags.anchor, flags.min_games
    return outside_standings(read_results(path_of(results, "a file of results"), read_columns(columns)), *options)


def _name(keyword: str, given: object) -> str | None:
    if given is not None and not isinstance(given, str):
        raise BadInputError(f"{setting(keyword)} takes a name, not {given!r:.80}.")
    return given


def _listener(progress: OnProgress) -> Tell:
    if progress is not None and (not callable(progress) or iscoroutinefunction(progress)):
        raise BadInputError(f"`progress` takes a plain function, such as print, not {progress!r:.80}.")
    return progress or (lambda _: None)


def _wait_for(work: Callable[[Tell], Awaitable[T]], progress: OnProgress) -> T:
    from arena.blocking import run_blocking

    return run_blocking(work, _listener(progress))
