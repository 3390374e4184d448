"""Submit bots to a league. A bot is entered only if it passes its check, unless the submission is forced."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Literal

from arena.config.per_bot import params_for
from arena.contest.contest import Contest, Say
from arena.contest.trust import is_granted, sandbox_refusal, withheld_grants
from arena.errors import BadInputError
from arena.hints import argument, hint, pointer, setting
from arena.league.bot_refs import BotRef, stored_bot
from arena.league.bots import find_submitted, has_files, is_damaged, stored_source
from arena.league.competitors import (
    all_competitors,
    check_name_is_not_reordered,
    competitor_called,
    competitor_name,
    get_or_add_competitor,
    group_or_self,
)
from arena.league.database import LeagueDatabase, open_if_any
from arena.league.entering import (
    check_may_give,
    check_name_is_not_version_label,
    check_not_barred,
    disqualified_copies,
    enter,
    has_bot,
    upload_name,
)
from arena.league.students import pin_bot_for_later_submissions
from arena.league.uploads import drop_earlier_uploads
from arena.programs.errors import UnconfinedError
from arena.programs.files import is_junk_file
from arena.programs.prepare import Preparer
from arena.programs.source import Source, bots_within, checked_name, default_name, read_source
from arena.programs.starters import is_starter
from arena.text import escape_controls, escape_controls_in_lines, listed, name_key
from arena.workbench.bot_check.report import CheckReport, check_source
from arena.workbench.quota import entered_sources, quota_problem
from arena.workers.worker import Worker

Status = Literal["entered", "unchanged", "forced", "failed", "unreadable"]


@dataclass(frozen=True)
class Submission:
    """The result of submitting a bot. This class is public.

    `version` is the version that is now entered. After a failed submission, that is the earlier version, if any.
    """

    bot: str
    status: Status
    version: str | None
    report: str  # The text of the check's report.

    @property
    def passed(self) -> bool:
        return self.status in ("entered", "unchanged")

    @property
    def outcome(self) -> str:
        """A sentence that says whether the bot was entered, and as which version."""
        name, version = escape_controls(self.bot), self.version
        if self.status == "entered":
            return f"{name} is entered, as version {version}."
        if self.status == "forced":
            return f"{name} is entered, as version {version}, although it failed its check."
        if self.status == "unchanged":
            return f"{name} is unchanged: version {version} is already entered."
        return f"{name} was not entered." + (f" Its earlier version {version} stays entered." if version else "")

    def __str__(self) -> str:
        return f"{self.report}\n{self.outcome}"


def bots_in(paths: Sequence[Path], each: bool = False, name: str | None = None) -> list[Path]:
    """Expand each path that is a directory of several bots into those bots, and return all the bots' paths.

    If `name` is given without `each`, a directory is taken to be one bot.
    """
    collects = each or not name
    return [bot for path in paths for bot in (bots_within(path, each) if collects and path.is_dir() else [path])]


def read_bot(path: Path, most_bytes: int, name: str | None = None) -> Source:
    """Read a bot's files from a path, up to `most_bytes`. The bot is named after the path unless `name` is given."""
    advice = f"Choose another with {setting('name')}."
    return read_source(checked_name(default_name(path) if name is None else str(name), advice), path, most_bytes)


def find_source(path: Path, name: str | None, competitor: str | None, contest: Contest) -> Source:
    """Read the bot to submit, from a path or else from a stored version such as me@-1."""
    with open_if_any(contest.folder) as league:
        if league and not path.exists() and (stored := stored_bot(str(path), league)) and stored.version:
            source = stored_source(league, stored.version)
            return source if name is None else replace(source, name=checked_name(name, "Choose another name."))
        source = read_bot(path, contest.settings.bot_size, name)
        # A student's bot gets the name that it would have had if they had uploaded it.
        known = league and competitor and name is None and competitor_called(league, competitor)
        if league and known:
            owner, existing = group_or_self(league, known), find_submitted(league, source.name)
            if not (existing and existing.owner == owner.id):
                source = replace(source, name=upload_name(league, source.name, owner))
        if competitor and name is None:
            _raise_if_file_name_gains_grant(league, source.name, contest)
        return source


def _raise_if_file_name_gains_grant(league: LeagueDatabase | None, name: str, contest: Contest) -> None:
    """Raise an error if a competitor's new bot would get a grant only because of the name of its file.

    A grant that this command gives is allowed.
    """
    is_new = not (league and has_bot(league, name))
    if is_new and is_granted(name, contest.settings.allow) and not is_granted(name, contest.given.flags.allow):
        raise BadInputError(
            f'the contest has a grant for the name "{name}", which this competitor gave their file. Choose another'
            f" {setting('name')} or, if the grant is meant for this bot, give {setting('name', name)}."
        )


def _raise_if_copy_of_disqualified_bot(league: LeagueDatabase, source: Source, competitor: int) -> None:
    """Raise an error if a bot's files are those of a disqualified bot, so that it cannot return under another account.

    An unchanged starter bot is always allowed.
    """
    copies = disqualified_copies(league, source.files_digest, competitor)
    if copies and not is_starter(source.files):
        raise BadInputError(
            "these files are those of a disqualified bot, so they cannot be entered."
            + pointer(f" That bot is {copies[0].name}.", " Upload a bot of your own, or ask the organiser.")
        )


class Submitter:
    """Checks bots, and enters those that pass. With `force` it also enters those that fail."""

    def __init__(self, league: LeagueDatabase, contest: Contest, preparer: Preparer, force: bool) -> None:
        self.league, self._contest, self._preparer, self._force = league, contest, preparer, force

    async def send(
        self,
        source: Source,
        worker: Worker,
        owner: Callable[[], int | None],
        text: str = "",
        named_by_competitor: bool = False,
        uploaded: float | None = None,
    ) -> Submission:
        """Check a bot, enter it if it passes, and return the result. The bot gets the params from the command's flags.

        `text` is how the user named the bot. `owner` returns the owner's id, and raises an error if the bot may not be
        entered. It is called again at the end, since a check takes a while. `named_by_competitor` applies only to a new
        bot. `uploaded` is the time at which an upload arrived.
        """
        league, earlier = self.league, find_submitted(self.league, source.name)
        sent = uploaded or time.time()
        named_by_competitor &= not is_granted(source.name, self._contest.given.flags.allow)
        author = owner() or (earlier and earlier.owner) or source.author
        if author:
            _raise_if_copy_of_disqualified_bot(league, source, author)
        source = replace(source, author=author, saw_game=self._preparer.shows_game_to(author))
        source = source.with_params(params_for((source.name, text), self._contest.given.flags.param))
        try:
            with self._preparer.holding() as preparer:
                report = await self._check_bot_and_quota(
                    source, BotRef(source.name, text=text, plays_as=earlier), preparer, worker
                )
                done = self._enter_if_passed_or_forced(source, report, owner, named_by_competitor)
            if author and (done.status in ("entered", "forced") or (uploaded and done.passed)):
                drop_earlier_uploads(league, author, source.name, sent)
            return done
        finally:
            if source.author:
                self._preparer.keep_only(source.author, entered_sources(league, source.author))
            elif not has_files(league, source):
                self._preparer.discard(source)

    async def _check_bot_and_quota(
        self, source: Source, bot: BotRef, preparer: Preparer, worker: Worker
    ) -> CheckReport:
        contest = self._contest
        if warning := withheld_grants(bot, contest.settings.allow):
            preparer.say(warning)
        if problem := quota_problem(self.league, preparer, source):  # The files alone exceed the quota.
            return CheckReport(source.name, problems=[problem])
        report = await check_source(contest.add_params_and_grants(source, bot), contest.conditions, preparer, worker)
        if report.passed and (problem := quota_problem(self.league, preparer, source)):
            report.problems.append(problem)
        return report

    def _enter_if_passed_or_forced(
        self, source: Source, report: CheckReport, owner: Callable[[], int | None], named_by_competitor: bool
    ) -> Submission:
        league, earlier = self.league, find_submitted(self.league, source.name)
        if not (report.passed or self._force):
            return Submission(source.name, "failed", earlier.short if earlier else None, str(report))
        if earlier and earlier.digest == source.digest and is_damaged(league, earlier):
            self._preparer.say(
                f"The league's copy of {source.name} was damaged, and is restored. Any edits stay in bots/."
            )
        with league.writing():
            version, changed = enter(league, source, owner(), named_by_competitor)
        status: Status = "forced" if not report.passed else "entered" if changed else "unchanged"
        return Submission(source.name, status, version.short, str(report))


@contextmanager
def submitting(contest: Contest, force: bool, say: Say, competitors_bot: str | None = None) -> Iterator[Submitter]:
    """Open the league, and yield a `Submitter` for it.

    When submitting competitors' bots, give `competitors_bot`. An incomplete sandbox then raises an error, which refers
    to the bots by that text.
    """
    # This is checked before any competitor is added.
    if competitors_bot and (refusal := sandbox_refusal(contest.given)):
        raise UnconfinedError(competitors_bot, refusal)
    contest.warn(say)
    with LeagueDatabase(contest.folder, create=True) as league, contest.preparer(say) as preparer:
        yield Submitter(league, contest, preparer, force)


def _find_or_add_owner(league: LeagueDatabase, name: str, competitor: str | None, say: Say) -> int | None:
    """Return the id of the competitor who will own a bot that the organiser submits, adding them if they are new.

    With no `competitor`, return None, so that the bot keeps its current owner.
    """
    if not find_submitted(league, name):
        check_name_is_not_version_label(league, name)
    if competitor is None:
        check_not_barred(league, name)
        return None
    if known := competitor_called(league, competitor):
        known = group_or_self(league, known)
    check_may_give(league, name, known.id if known else None)
    if not known:
        check_name_is_not_reordered(league, competitor)
        new = competitor_name(competitor)
        alike = get_close_matches(new, [one.name for one in all_competitors(league)], n=1, cutoff=0.8)
        undo = hint(f"arena league forget {argument(new)}", f"forget({new!r})")
        say(f"{new} is a new competitor." + (f" If you meant {alike[0]}, undo this with: {undo}" if alike else ""))
    return (known or get_or_add_competitor(league, competitor)).id


async def submit(
    source: Source, text: str, is_named: bool, competitor: str | None, force: bool, contest: Contest, say: Say
) -> Submission:
    """Check one bot, and enter it if it passes or if `force` is true.

    `is_named` is true if the organiser chose the bot's name, and false if the name comes from its file.
    """
    contest = contest.with_bots([BotRef(source.name, text=text)])
    with submitting(contest, force, say, competitor and source.name) as submitter:
        async with Worker() as worker:
            owner = partial(_find_or_add_owner, submitter.league, source.name, competitor, say)
            submission = await submitter.send(source, worker, owner, text, bool(competitor) and not is_named)
        if competitor and is_named:
            pin_bot_for_later_submissions(submitter.league, source.name)
        return submission


async def submit_all(
    paths: Sequence[Path], each: bool, competitor: str | None, force: bool, contest: Contest, say: Say
) -> list[Submission]:
    """Check and enter several bots, and return a result for each. An unreadable bot does not stop the others."""
    most_bytes = contest.settings.bot_size
    if missing := next((path for path in paths if not path.exists()), None):
        read_bot(missing, most_bytes)  # This raises the error, before anything is written.
    bots = bots_in(paths, each)
    names = Counter(name_key(default_name(path)) for path in bots)
    contest = contest.with_bots([BotRef(default_name(path), text=str(path)) for path in bots])
    for directory in (path for path in paths if path not in bots):
        if others := [
            one.name for one in sorted(directory.iterdir()) if one not in bots and not is_junk_file(one.name)
        ]:
            say(f"Warning: these are not scripts, directories or zips, and are left out: {listed(others, most=50)}.")
    submissions = []
    with submitting(contest, force, say, competitor and "each of these") as submitter:
        async with Worker() as worker:
            for number, path in enumerate(bots, 1):
                say(f"Checking {path.name} ({number} of {len(bots)})")
                name = default_name(path)
                try:
                    if names[name_key(name)] > 1:
                        raise BadInputError(f'{path}: another of these bots is called "{name}" too. Rename one.')
                    source = read_bot(path, most_bytes)
                    if competitor:
                        _raise_if_file_name_gains_grant(submitter.league, source.name, contest)
                    owner = partial(_find_or_add_owner, submitter.league, source.name, competitor, say)
                    submissions.append(await submitter.send(source, worker, owner, str(path), bool(competitor)))
                except BadInputError as error:
                    submissions.append(Submission(name, "unreadable", None, escape_controls_in_lines(str(error))))
    return submissions
