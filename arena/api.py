"""The public Python interface: `League`, `compare` and `rate`.

docs/reference/python.md describes it, and the `arena` command calls it. Each function imports what it needs when it is
called, so that a short command does not wait for Trio, NumPy or Jinja to load.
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
    """A league: the directory that stores a competition's settings, bots and results.

    `folder` is the path of that directory. The first call that stores something creates it. The object holds no open
    files, so any thread may use it.

    Several methods share these parameters:

    - `**settings` are the settings of the matching `arena` command, with `_` in place of `-`, as in `move_time=0.1`.
      The flag `--for` is `duration`, and `--set` is `options`. A value is either the text that the flag takes or a
      Python value.
    - `file` is the path of a tournament file with more settings. Keywords override the file.
    - `progress` is a function, such as `print`, that is called with each note, warning and progress report.

    A bot is given as a path, as "NAME=PATH", as a submitted bot's name, as "NAME@VERSION", or as the name of a house
    bot (one that comes with Arena).

    Bad input raises `ValueError`. A failure of Arena, the machine or a game's code raises `RuntimeError`. A bot's fault
    raises nothing, because it is part of the game's record.
    """

    def __init__(self, folder: AnyPath = "league") -> None:
        self._folder = path_of(folder, "a league").absolute()

    def __repr__(self) -> str:
        return f"League({str(self.folder)!r})"

    @property
    def folder(self) -> Path:
        """The absolute path of the league's directory."""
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
        """Change the contest's stored settings, or only read them if no arguments are given.

        The settings in `file` are applied first, and then the keywords. `unset` names settings to reset to their
        defaults. A change to the move time, the bank or the game's code starts a new standings table, unless
        `same_rules` is true.

        Return a report with all the `settings` and a sentence for each of the `changes`.
        """
        given, say = read_given(settings, keywords.FOR_CONTEST, file), notes_to(_validate_progress_callback(progress))
        unset, changes = [*map(keyword_of, one_or_many(unset))], []
        if given.settings.anchor:
            from arena.site.publish import check_anchors

            check_anchors(self.folder, given.settings)
        if given != Given() or unset or same_rules:
            changes = apply_to_contest(self.folder, given, say, unset, same_rules=same_rules)
        for keyword in sorted(given.file.given.keys() - keywords.FOR_CONTEST):
            say(f"The contest does not store {keyword}. Give it to each command that needs it.")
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
        """Check one bot in a few games and, if it passes, store it and enter it in future tournaments.

        `bot` is the path of a script, a directory or a zip file, or an earlier version such as "me@-1". `name` is the
        name to enter it under, by default that of its file. `competitor` is its owner, who is added to the league if
        they are new. `force` enters the bot even if it fails.

        Return a submission, which says whether the bot `passed`, and has the check's `report` and the `outcome`.
        """
        from arena.coursework.recognition import own_bots_in
        from arena.workbench.submission import find_source, submit

        contest = self._open_contest_for_submission(settings, file)
        owner = _validate_optional_name("competitor", competitor)
        if len(paths := own_bots_in([path_of(bot, "a bot to submit")], self.folder, name=name, competitor=owner)) > 1:
            raise BadInputError(f"{bot} holds {len(paths)} bots. Give it to `submit_all`.")
        source = find_source(paths[0], name, owner, contest)
        work = partial(submit, source, str(bot), name is not None, owner, force, contest)
        return _run_blocking_with_progress(lambda tell: work(notes_to(tell)), progress)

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
        """Check and enter several bots, as `submit` does for one.

        `bots` is a list of paths, or a directory of bots. `each` treats every item in that directory as a separate bot,
        for cases where Arena cannot tell from the files. `competitor` and `force` apply to every bot. A bot that fails
        or cannot be read does not stop the others.

        Return a list with a submission for each bot.
        """
        from arena.coursework.recognition import own_bots_in
        from arena.workbench.submission import submit_all

        paths = [path_of(bot, "a bot to submit") for bot in one_or_many(bots)]
        own_bots_in(paths, self.folder, each)
        work = partial(
            submit_all,
            paths,
            each,
            _validate_optional_name("competitor", competitor),
            force,
            self._open_contest_for_submission(settings, file),
        )
        return _run_blocking_with_progress(lambda tell: work(notes_to(tell)), progress)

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
        """Check and enter one bot for each student or group in a class's exported submissions.

        `export` is the exported zip file or directory, and `system` is "canvas", "moodle" or "classroom". `roster` is a
        CSV file that lists the students, and optionally their bots' names. `force` enters bots even if they fail.

        Return a report with a result for each of the `students`.
        """
        from arena.coursework.submit import submit_class

        names = None if roster is None else path_of(roster, "a roster")
        work = partial(
            submit_class,
            path_of(export, "an export"),
            system,
            names,
            force,
            self._open_contest_for_submission(settings, file),
        )
        return _run_blocking_with_progress(lambda tell: work(notes_to(tell)), progress)

    def _open_contest_for_submission(self, settings: Mapping[str, Any], file: AnyPath | None) -> Contest:
        """Open the contest with the settings under which submitted bots are checked."""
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
        """Play a tournament, and return the standings that include it.

        `bots` are the bots that play. By default they are those in the tournament file or the contest, or else all
        submitted bots. `file` and the settings override the contest for this tournament.

        If the tournament is interrupted, the same call resumes it, unless `new` is true. `same_rules` rates it together
        with earlier games although its move time, its bank or the game's code differs.

        The standings also cover earlier tournaments with the same rules, except that a final has its own.
        """
        run = prepare_run(self.folder, read_given(settings, keywords.FOR_RUN, file, bots), new, same_rules, progress)
        _run_blocking_with_progress(run.play, progress)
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
        """Play a tournament from Trio code, and return the standings that include it.

        The parameters are those of `run`. Cancelling the call interrupts the tournament. Under asyncio, use `await
        asyncio.to_thread(league.run, ...)` instead.
        """
        import trio

        from arena.blocking import unwrapping_exception_groups

        if not trio.lowlevel.in_trio_task():
            raise RuntimeError("`run_async` is for Trio. Under asyncio, use: await asyncio.to_thread(league.run, ...)")
        run = prepare_run(self.folder, read_given(settings, keywords.FOR_RUN, file, bots), new, same_rules, progress)
        with unwrapping_exception_groups():
            await run.play(_validate_progress_callback(progress))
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
        """Compute and return the standings, whose `rows` have each bot's rank and rating.

        By default they cover all the contest's tournaments. Settings such as `players` or `move_time` choose another
        standings table. The call also works while a tournament is running.

        - `tournament` uses only the tournament with that number.
        - `since` and `through` use only the tournaments that began between those dates, inclusive.
        - `all_versions` also lists each bot's older versions.
        - `where`, such as `{"map": "small"}`, uses only the deals in which every game has those statistics.
        - `by="competitor"` makes a grade sheet, with a row for each competitor.
        - `beats` names a bot, and makes each row say whether it is better than that bot.
        - `points`, a maximum such as 10 or a range such as (4, 10), makes a grade sheet with points. They are for
          beating the bot in `beats`, or else for the rank.
        """
        from arena.standings.grade_sheet import grade_sheet, read_points, with_points
        from arena.standings.options import TableOptions, is_by_competitor
        from arena.standings.overall import overall_standings, tournament_standings
        from arena.standings.where import read_where

        flags = read_given(settings, keywords.FOR_STANDINGS).flags
        scale = None if points is None else read_points(points)
        wanted = read_selection(tournament, since, through, flags)
        by_competitor = is_by_competitor("competitor" if scale and by is None else by, all_versions)
        if scale and not by_competitor:
            raise BadInputError(f"points are for competitors, not bots. Leave out {setting('by')}.")
        with LeagueDatabase(self.folder) as league, league.reading():
            options = TableOptions.of(stored_settings(league) | flags)._replace(
                all_versions=all_versions,
                where=read_where(where),
                by_competitor=by_competitor,
                latest_only=tournament is None and through is None,
                beats=_validate_optional_name("beats", beats),
                lenient_anchors=not flags.anchor,
            )
            chosen = select(league, wanted)
            if tournament is None:
                table = overall_standings(league, chosen, options)
            else:
                table = tournament_standings(league, chosen[0], options)
            table = grade_sheet(league, table, options) if by_competitor else table
        return with_points(table, scale, beats, options.latest_only) if scale else table

    def gradebook(
        self, system: str, *, points: float | str | tuple[float, float], assignment: str | None = None, **options: Any
    ) -> Gradebook:
        """Make a CSV file of students' points for Canvas or Moodle to import.

        `system` is "canvas" or "moodle". `points` is a maximum such as 10, or a range such as (4, 10). `assignment` is
        the heading of the column of points. `options` are the other keywords of `standings`.

        Return an object with the file's text in `csv`, the students who are `left_out`, and any `warnings`.
        """
        from arena.league.students import canvas_ids
        from arena.reports.gradebooks import GRADEBOOKS, make_gradebook

        system = match_name("system", system, GRADEBOOKS)
        if points is None:
            raise BadInputError(f"a file for {system.title()} needs points. Add {setting('points', 10)}, for example.")
        sheet = self.standings(points=points, **options)
        with LeagueDatabase(self.folder) as league:
            return make_gradebook(sheet, system, _validate_optional_name("assignment", assignment), canvas_ids(league))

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
        """Return an iterator over the recorded games, each with its `id`, `bots`, `scores`, `ranks` and `faults`.

        It covers all games, rated or not, of recorded comparisons and of the tournaments that `standings` would use.
        `tournament`, `since`, `through` and the settings choose tournaments as they do there.

        `bot` selects only that bot's games, and `faults` only the games with a fault. With `bot`, `losses` selects the
        games in which it was not first, and `opponent` those in which it met that opponent.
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
        """Return an iterator over the decisions in recorded games, each with what the bot saw and what it chose.

        If `game` is a game's id, only that game is used, and no filter may be given. Otherwise the arguments select
        games as they do for `games`, and `game` is the name or file of the game that was played. `progress` gets a note
        about any games that are left out.
        """
        from arena.league.games import is_game_id
        from arena.standings.games import GameFilter
        from arena.workbench.turns import as_decisions, list_turns, turns_of_game

        only = GameFilter(bot, faults, losses, opponent)
        if game is None or not is_game_id(game):
            flags = read_given({**settings, "game": game}, keywords.FOR_GAMES).flags
            wanted = read_selection(tournament, since, through, flags)
            return as_decisions(list_turns(self.folder, wanted, only, notes_to(_validate_progress_callback(progress))))
        if any(only) or any(value is not None for value in (tournament, since, through, *settings.values())):
            raise BadInputError("a game's id chooses one game. Leave out the other arguments, or the id.")
        return turns_of_game(self.folder, str(game))

    def position(self, game: int, turn: int | None = None) -> Game:
        """Return the state of a recorded game just before a turn, as a `Game` with nothing hidden.

        `game` is the game's id. Turns are numbered from 1, over the decisions of all seats. With no `turn`, return the
        state at the end of the game.
        """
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
        """Find the habits that cost a bot most in its recorded games.

        Another bot, the adviser, is asked what it would have done in each turn. Where the two differ, the game is
        played to its end after each move, up to `playouts` times. `by` is the adviser, by default the strongest house
        bot for the game. Nothing is recorded.

        `losses` selects the games in which the bot was not first, and `opponent` those in which it met that opponent.
        `game` selects one game by its id, and `tournament` one tournament by its number.

        Return a review, whose `findings` are the habits that are shown to cost something, the costliest first.
        """
        from arena.review.review import review
        from arena.review.subject import Scope, find_subject

        given = read_given(settings, keywords.FOR_REVIEW)
        scope = Scope(bool(losses), _validate_optional_name("opponent", opponent), game, tournament)
        subject = find_subject(self.folder, bot_texts([bot])[0], scope, given)
        adviser = None if by is None else bot_texts([by])[0]
        max_playouts = None if playouts is None else parse_setting("deals", playouts, setting("playouts"))
        return _run_blocking_with_progress(partial(review, subject, adviser, max_playouts), progress)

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
        """Search for the values of a bot's params that play best, and then measure the gain on new deals.

        `ranges` maps each param to its lowest and highest value, as in `{"depth": (1, 5)}`. If both are integers, only
        integers are tried. `against` are the opponents, with the same default as in `compare`. The same call continues
        an interrupted search, unless `new` is true.

        Return the best `params`, with a `comparison` of the tuned bot against the untuned one.
        """
        from arena.tuning.ranges import read_ranges
        from arena.tuning.tune import tune

        contest = _open_contest_for_comparison(
            self.folder, read_given(settings, keywords.FOR_TUNE, file), keywords.FOR_TUNE
        )
        work = partial(tune, bot_texts([bot])[0], read_ranges(ranges), bot_texts(against), bool(new), contest)
        return _run_blocking_with_progress(work, progress)

    def publish(
        self,
        folder: AnyPath,
        *,
        file: AnyPath | None = None,
        no_freeze: bool = False,
        progress: OnProgress = None,
        **settings: Any,
    ) -> PublishedSite:
        """Write the results as a static web site into the directory `folder`.

        The settings in `file` and in the keywords are stored in the contest. `no_freeze` writes a private preview that
        includes the tournaments which the freeze hides.

        Return an object with the path of the site's `index` page, its number of `files` and its `size` in bytes.
        """
        from arena.site.publish import check_anchors, check_target, publish

        given, say = read_given(settings, keywords.FOR_PUBLISH, file), notes_to(_validate_progress_callback(progress))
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
        """Rate a tournament together with the contest's games, although its time limits or its game's code differ.

        This joins the whole standings table of the tournament with that number to the contest's. `undo` separates them
        again. Return whether anything changed.
        """
        with LeagueDatabase(self.folder) as league:
            return rulings.same_rules(league, tournament, bool(undo))

    def void(self, tournament: int, *, undo: bool = False) -> bool:
        """Leave the tournament with this number out of the standings. Its games stay stored.

        `undo` makes it count again. Return whether anything changed.
        """
        with LeagueDatabase(self.folder) as league:
            return rulings.void(league, tournament, bool(undo))

    def disqualify(self, bot: str, *, undo: bool = False) -> bool:
        """Remove the named bot from future play, and leave every deal in which it played out of the standings.

        `undo` reverses the ruling. Return whether anything changed.
        """
        with LeagueDatabase(self.folder) as league:
            return rulings.disqualify(league, str(bot), bool(undo))

    def audit(self, *, tournament: int | None = None) -> Audit:
        """Look for pairs of bots that collude, and for competitors who entered identical files.

        The audit examines the contest's games, or only the tournament with the given number. Return its result, with
        the open `findings` and the `dismissed` ones.
        """
        from arena.standings.audit import audit

        with LeagueDatabase(self.folder) as league:
            return audit(league, tournament)

    def separate(self, one: str, other: str, *, undo: bool = False) -> bool:
        """Stop two named bots from sharing a table, and leave the deals that they have shared out of the standings.

        `undo` reverses the ruling. Return whether anything changed.
        """
        with LeagueDatabase(self.folder) as league:
            return rulings.separate(league, str(one), str(other), bool(undo))

    def dismiss(self, one: str, other: str) -> bool:
        """Close the audit's findings about two named bots, and change nothing else. Return False if none was open."""
        from arena.standings.audit import dismiss

        with LeagueDatabase(self.folder) as league:
            return dismiss(league, str(one), str(other))

    def invite(self, *, uses: int | None = None) -> str:
        """Create an invitation and return its code, with which competitors sign up on the live site.

        `uses` is the maximum number of competitors who may join with it. By default there is no limit.
        """
        with LeagueDatabase(self.folder, create=True) as league:
            return invitations.create_invitation(league, uses)[1]

    def revoke_invitation(self, invitation: int | str) -> None:
        """Revoke the invitation with this code or number. Competitors who have joined with it keep their tokens."""
        with LeagueDatabase(self.folder) as league:
            invitations.revoke_invitation(league, invitation)

    def admin_token(self) -> str:
        """Create and return a new token for the organiser's page of the live site. Any earlier one stops working."""
        with LeagueDatabase(self.folder, create=True) as league:
            return organiser.issue_admin_token(league)

    def revoke_admin_token(self) -> None:
        """Revoke the organiser's token, so that nobody can use the organiser's page until a new token is issued."""
        with LeagueDatabase(self.folder) as league:
            organiser.revoke_admin_token(league)

    def rename(self, old: str, new: str) -> None:
        """Change a bot's name from `old` to `new`, in the league and in the contest's settings.

        The bot keeps its versions, its games and its competitor.
        """
        with LeagueDatabase(self.folder) as league, league.writing():
            rename_in_contest(league, str(old), str(new).strip())
            rulings.rename(league, str(old), str(new))

    def forget(self, competitor: str) -> None:
        """Permanently erase the named competitor's name, token, files and logs.

        Their games stay under an anonymous name. The call does not ask for confirmation, and cannot be undone.
        """
        from arena.league.competitors import forgotten_with
        from arena.league.forgetting import forget, traces_of

        with LeagueDatabase(self.folder) as league:
            for name in forgotten_with(league, str(competitor)):
                for bot in traces_of(league, name).bots.values():
                    rename_in_contest(league, bot, None)
                forget(league, name)

    def backup(self, folder: AnyPath) -> None:
        """Copy the league into the new directory `folder`. This is safe while a tournament is running."""
        from arena.league.backup import back_up

        with LeagueDatabase(self.folder) as league:
            back_up(league, path_of(folder, "a backup"))

    def create_cluster_key(self) -> Path:
        """Create the secret key that a cluster's machines share, and return the path of its file.

        An existing key is never replaced.
        """
        from arena.workers.key import create_key

        return create_key()

    def run_scheduler(self, address: str, *, progress: OnProgress = None) -> None:
        """Run a cluster's scheduler, which hands out games to the workers, until it is interrupted.

        `address` is the "HOST:PORT" on this machine at which it listens.
        """
        from arena.workers.nodes import run_scheduler

        run_scheduler(str(address), notes_to(_validate_progress_callback(progress)))

    def run_worker(
        self, address: str, *, jobs: int | None = None, listen: str | None = None, progress: OnProgress = None
    ) -> None:
        """Run a cluster's worker, which plays games on this machine, until it is interrupted.

        `address` is the scheduler's "HOST:PORT". `jobs` is the number of worker processes, by default one for each
        core. `listen` is the "HOST:PORT" at which the scheduler connects to this worker, by default a free port.
        """
        from arena.workers.nodes import run_worker

        jobs = read_given({"jobs": jobs}, ["jobs"]).flags.jobs
        run_worker(
            str(address),
            jobs,
            _validate_optional_name("listen", listen),
            notes_to(_validate_progress_callback(progress)),
        )


def prepare_run(folder: Path, given: Given, new: bool, same_rules: bool, progress: OnProgress) -> TournamentRun:
    """Open the contest and return a tournament run that is ready to play.

    If the run was given the file from which the contest was set, that file is first applied to the contest again.
    """
    from arena.contest.contest import open_contest
    from arena.coursework.recognition import refuse_exports_in_field
    from arena.tournament.run import TournamentRun
    from arena.workbench.pending import finish_pending_uploads

    say = notes_to(_validate_progress_callback(progress))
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
    """Play until it is clear that bot `a` or bot `b` is stronger, or that the difference is too small to matter.

    Both bots play the same deals. Bots, `file`, `progress` and the settings are given as for `League`. The settings
    `deals` and `duration` stop the comparison early.

    - `against` are the opponents. The default is the house bots tactician and greedy or, in a game of two sides, each
      other.
    - `alpha` is the maximum probability of a wrong verdict.
    - `margin` is the difference that is too small to matter. The default is 10 Elo or, in a game that is ranked by
      score, 1% of the range of the scores.
    - `require` is "stronger" or "not-weaker". The result's `passed` then says whether the games show that of `a`.
    - `record` stores the games in the league, unrated. The same call then continues the comparison, unless `new` is
      true.
    - `league` supplies the contest's settings and the submitted bots. It need not exist.

    Return a comparison. Its `verdict` about `a` is "stronger", "weaker", "equal" or "undecided". Its `elo` is the lead
    of `a`, with the interval from `low` to `high`.
    """
    from arena.tournament.compare import ComparisonOptions, compare_bots
    from arena.tournament.verdict import Requirement

    given = read_given(settings, keywords.FOR_COMPARE, file)
    folder = (league if isinstance(league, League) else League(league)).folder
    pair, opponents = bot_texts([a, b]), bot_texts(against)
    alpha, margin = read_number("alpha", alpha), None if margin is None else read_number("margin", margin)
    goal = None if require is None else cast(Requirement, match_name("requirement", require, get_args(Requirement)))
    options = ComparisonOptions(alpha, margin, goal, bool(record), bool(new))
    contest = _open_contest_for_comparison(folder, given, keywords.FOR_COMPARE)
    return _run_blocking_with_progress(partial(compare_bots, pair, opponents, options, contest), progress)


def _open_contest_for_comparison(folder: Path, given: Given, allowed: set[str]) -> Contest:
    """Open the contest for a comparison or for tuning. Only the command's flags set its length and its seed."""
    from arena.contest.contest import open_contest

    return open_contest(folder, given, allowed - keywords.keywords_in(keywords.LENGTH) - {"seed"})


def rate(
    results: AnyPath,
    *,
    prior: float = 1.0,
    columns: Mapping[str, str] | Iterable[str] | str | None = None,
    **settings: Any,
) -> Standings:
    """Rate players from a file of results from outside Arena, and return the standings.

    `results` is the path of a CSV, JSON or PGN file. `prior` is the number of drawn games that are added for each
    player, which keeps the ratings finite. 0 gives the plain maximum-likelihood fit.

    `columns` maps each column's role to its name in the file, as in `{"a": "p1", "b": "p2", "result": "outcome"}`. It
    is needed only if Arena does not recognise the names. The settings are `anchor` and `min_games`.
    """
    from arena.results_files.layouts import read_columns
    from arena.results_files.reading import read_results
    from arena.standings.results_file import results_file_standings

    flags = read_given(settings, keywords.FOR_RATE).flags
    options = read_number("prior", prior), flags.anchor, flags.min_games
    return results_file_standings(read_results(path_of(results, "a file of results"), read_columns(columns)), *options)


def _validate_optional_name(keyword: str, given: object) -> str | None:
    """Return an argument that must be a string or None. Raise `BadInputError` for any other value."""
    if given is not None and not isinstance(given, str):
        raise BadInputError(f"{setting(keyword)} takes a name, not {given!r:.80}.")
    return given


def _validate_progress_callback(progress: OnProgress) -> Tell:
    """Validate a `progress` argument and return it, or return a function that does nothing if it is None."""
    if progress is not None and (not callable(progress) or iscoroutinefunction(progress)):
        raise BadInputError(f"`progress` takes a plain function, such as print, not {progress!r:.80}.")
    return progress or (lambda _: None)


def _run_blocking_with_progress(work: Callable[[Tell], Awaitable[T]], progress: OnProgress) -> T:
    from arena.blocking import run_blocking

    return run_blocking(work, _validate_progress_callback(progress))
