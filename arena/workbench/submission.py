"""Submitting bots: each is entered only if it passes its check."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from arena.config.tournament import TournamentConfig
from arena.errors import BadInputError
from arena.hints import setting
from arena.league.bot_refs import BotRef
from arena.league.bots import find_submitted, has_files, is_damaged
from arena.league.competitors import (
    check_not_reordered,
    competitor_called,
    competitor_name,
    holder_of_hash,
    keep_competitor,
)
from arena.league.database import LeagueDatabase, open_if_any
from arena.league.entering import check_may_give, check_may_upload, check_not_barred, enter, upload_name
from arena.programs.files import is_litter
from arena.programs.prepare import Preparer
from arena.programs.source import Source, bots_within, checked_name, default_name, read_source
from arena.text import escape_controls, escape_controls_in_lines, listed, name_key
from arena.tournament.conditions import Conditions, cache_of, hidden_paths, warn_of_gaps
from arena.tournament.targets import resolve_targets
from arena.workbench.bot_check.report import check_source
from arena.workers.worker import Worker

Status = Literal["entered", "unchanged", "forced", "failed", "unreadable"]


@dataclass(frozen=True)
class Submission:
    """This class is public. `version` is the one that is now entered under the name, which may be an earlier one."""

    bot: str
    status: Status
    version: str | None
    report: str  # What the check found.

    @property
    def passed(self) -> bool:
        return self.status in ("entered", "unchanged")

    @property
    def outcome(self) -> str:
        name, version = escape_controls(self.bot), self.version
        if self.status == "entered":
            return f"{name} is entered, as version {version}."
        if self.status == "forced":
            return f"{name} is entered, as version {version}, although it failed its check."
        if self.status == "unchanged":
            return f"{name} is unchanged: version {version} is already entered."
        return f"{name} was not entered." + (f" Its version {version} stays." if version else "")

    def __str__(self) -> str:
        return f"{self.report}\n{self.outcome}"


def bots_in(paths: Sequence[Path], each: bool = False, name: str | None = None) -> list[Path]:
    """A folder that collects bots stands for all of them, unless it is given a name of its own."""
    collects = each or not name
    return [bot for path in paths for bot in (bots_within(path, each) if collects and path.is_dir() else [path])]


def read_bot(path: Path, most_bytes: int, name: str | None = None) -> Source:
    advice = f"Choose another with {setting('name')}."
    return read_source(checked_name(default_name(path) if name is None else str(name), advice), path, most_bytes)


def for_competitor(source: Source, competitor: str, folder: Path) -> Source:
    """Under the name that it would have as their upload."""
    with open_if_any(folder) as league:
        known = league and competitor_called(league, competitor)
        return replace(source, name=upload_name(league, source.name, known)) if league and known else source


class Submitter:
    """Checks bots, and enters those that pass. With `force` it also enters those that fail."""

    def __init__(
        self, league: LeagueDatabase, cache: Path, config: TournamentConfig, force: bool, say: Callable[[str], None]
    ) -> None:
        self.league = league
        self._config = config
        self._force = force
        self._say = say
        self._conditions = Conditions(config.rules, config.limits, hidden_paths(league.folder, config.file))
        self._preparer = Preparer(cache, config, self._conditions.hidden, say)

    async def send(self, source: Source, worker: Worker, owner: Callable[[], int | None]) -> Submission:
        """`owner` raises if the bot may not be entered. It is asked again at the entry, since a check takes a while."""
        league = self.league
        owner()
        tried = source.with_params(self._config.params_of(source.name))
        report = await check_source(tried, self._conditions, self._preparer, worker)
        earlier = find_submitted(league, source.name)
        try:
            if not (report.passed or self._force):
                return Submission(source.name, "failed", earlier.short if earlier else None, str(report))
            if earlier and earlier.digest == source.digest and is_damaged(league, earlier):
                self._say(f"The league's copy of {source.name} was damaged, and is restored. Any edits stay in bots/.")
            with league.writing():
                version, changed = enter(league, source, owner())
            status: Status = "forced" if not report.passed else "entered" if changed else "unchanged"
            return Submission(source.name, status, version.short, str(report))
        finally:
            if not has_files(league, source):  # Else a run may be using it.
                self._preparer.discard(source)


@contextmanager
def submitting(folder: Path, config: TournamentConfig, force: bool, say: Callable[[str], None]) -> Iterator[Submitter]:
    """`config` is from `resolve_targets`."""
    config.rules.load()
    warn_of_gaps(config.sandbox, say)
    with LeagueDatabase(folder, create=True) as league, cache_of(folder, say) as cache:
        yield Submitter(league, cache, config, force, say)


def _owner(league: LeagueDatabase, name: str, competitor: str | None, say: Callable[[str], None]) -> int | None:
    """For the organiser's submissions. With no `competitor`, a bot keeps the one that it has."""
    if competitor is None:
        check_not_barred(league, name)
        return None
    known = competitor_called(league, competitor)
    check_may_give(league, name, known.id if known else None)
    if not known:
        check_not_reordered(league, competitor)
        say(f"{competitor_name(competitor)} is a new competitor.")
    return (known or keep_competitor(league, competitor)).id


async def submit(
    source: Source,
    competitor: str | None,
    force: bool,
    config: TournamentConfig,
    folder: Path,
    say: Callable[[str], None],
) -> Submission:
    with submitting(folder, resolve_targets(config, [BotRef(source.name)]), force, say) as submitter:
        async with Worker() as worker:
            return await submitter.send(source, worker, partial(_owner, submitter.league, source.name, competitor, say))


async def submit_upload(
    source: Source, token_hash: bytes, config: TournamentConfig, folder: Path, say: Callable[[str], None]
) -> Submission:
    def uploader() -> int:
        if not (competitor := holder_of_hash(submitter.league, token_hash)):
            raise BadInputError("your token was revoked before the bot could be entered. Ask the organiser.")
        check_may_upload(submitter.league, source.name, competitor, source.digest)
        return competitor.id

    with submitting(folder, resolve_targets(config, [BotRef(source.name)]), False, say) as submitter:
        async with Worker() as worker:
            return await submitter.send(source, worker, uploader)


async def submit_all(
    paths: Sequence[Path],
    each: bool,
    competitor: str | None,
    force: bool,
    config: TournamentConfig,
    folder: Path,
    say: Callable[[str], None],
) -> list[Submission]:
    """A bot that cannot be read stops no other."""
    if missing := next((path for path in paths if not path.exists()), None):
        read_bot(missing, config.bot_size)  # Which says what is wrong, before anything is written.
    bots = bots_in(paths, each)
    names = Counter(name_key(default_name(path)) for path in bots)
    config = resolve_targets(config, [BotRef(default_name(path), path) for path in bots], [*map(str, bots)])
    for folder_of_bots in (path for path in paths if path not in bots):
        if others := [
            one.name for one in sorted(folder_of_bots.iterdir()) if one not in bots and not is_litter(one.name)
        ]:
            say(f"Warning: these are not scripts, folders or zips, and are left out: {listed(others, most=50)}.")
    submissions = []
    with submitting(folder, config, force, say) as submitter:
        async with Worker() as worker:
            for number, path in enumerate(bots, 1):
                say(f"Checking {path.name} ({number} of {len(bots)})")
                name = default_name(path)
                try:
                    if names[name_key(name)] > 1:
                        raise BadInputError(f'{path}: another of these bots is called "{name}" too. Rename one.')
                    source = read_bot(path, config.bot_size)
                    owner = partial(_owner, submitter.league, source.name, competitor, say)
                    submissions.append(await submitter.send(source, worker, owner))
                except BadInputError as error:
                    submissions.append(Submission(name, "unreadable", None, escape_controls_in_lines(str(error))))
    return submissions
