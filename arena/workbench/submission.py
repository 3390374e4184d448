"""Submitting bots: each is entered only if it passes its check."""

from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from arena.config.tournament import TournamentConfig
from arena.errors import BadInputError
from arena.hints import setting
from arena.league.bot_refs import BotRef
from arena.league.bots import check_may_enter, enter, find_submitted, has_files, is_damaged
from arena.league.competitors import find_competitor
from arena.league.database import LeagueDatabase, league_exists
from arena.league.tournaments import latest_tournament
from arena.programs.prepare import Preparer
from arena.programs.source import Source, bots_within, checked_name, default_name, read_source
from arena.text import escape_controls, escape_controls_in_lines, name_key
from arena.tournament.conditions import Conditions, cache_of, hidden_paths, warn_of_gaps
from arena.tournament.targets import resolve_targets
from arena.workbench.bot_check import check_source
from arena.workers.worker import Worker

Status = Literal["entered", "unchanged", "failed", "unreadable"]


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


def submission_config(folder: Path, config: TournamentConfig) -> TournamentConfig:
    """A bot is tried as it will play: as the file or the settings say, else as the league's latest tournament did."""
    if not config.file and league_exists(folder):
        with LeagueDatabase(folder) as league:
            if latest := latest_tournament(league):
                return config.inheriting(latest.rules, latest.limits)
    return config


async def submit(
    source: Source, competitor: str | None, config: TournamentConfig, folder: Path, say: Callable[[str], None]
) -> Submission:
    """With no `competitor`, the bot is the organiser's."""
    async with _submitting(competitor, resolve_targets(config, [BotRef(source.name)]), folder, say) as send:
        return await send(source)


async def submit_all(
    paths: Sequence[Path], each: bool, config: TournamentConfig, folder: Path, say: Callable[[str], None]
) -> list[Submission]:
    """A bot that cannot be read stops no other."""
    if missing := next((path for path in paths if not path.exists()), None):
        read_bot(missing, config.bot_size)  # Which says what is wrong, before anything is written.
    bots = bots_in(paths, each)
    names = Counter(name_key(default_name(path)) for path in bots)
    config = resolve_targets(config, [BotRef(default_name(path), path) for path in bots], [*map(str, bots)])
    submissions = []
    async with _submitting(None, config, folder, say) as send:
        for number, path in enumerate(bots, 1):
            say(f"Checking {path.name} ({number} of {len(bots)})")
            name = default_name(path)
            try:
                if names[name_key(name)] > 1:
                    raise BadInputError(f'{path}: another of these bots is called "{name}" too. Rename one.')
                submissions.append(await send(read_bot(path, config.bot_size)))
            except BadInputError as error:
                submissions.append(Submission(name, "unreadable", None, escape_controls_in_lines(str(error))))
    return submissions


@asynccontextmanager
async def _submitting(
    competitor: str | None, config: TournamentConfig, folder: Path, say: Callable[[str], None]
) -> AsyncIterator[Callable[[Source], Awaitable[Submission]]]:
    async def send(source: Source) -> Submission:
        check_may_enter(league, source.name, owner)
        report = await check_source(
            source.with_params(config.params_of(source.name)),
            Conditions(config.rules, config.limits, hidden),
            preparer,
            worker,
        )
        earlier = find_submitted(league, source.name)
        if report.passed:
            if earlier and earlier.digest == source.digest and is_damaged(league, earlier):
                say(f"The league's copy of {source.name} was damaged, and is restored. Any edits stay in bots/.")
            version, changed = enter(league, source, owner)
            return Submission(source.name, "entered" if changed else "unchanged", version.short, str(report))
        if not has_files(league, source):  # Else a run may be using it.
            preparer.discard(source)
        return Submission(source.name, "failed", earlier.short if earlier else None, str(report))

    config.rules.load()
    warn_of_gaps(config.sandbox, say)
    with LeagueDatabase(folder, create=competitor is None) as league, cache_of(folder, say) as cache:
        owner = None if competitor is None else find_competitor(league, str(competitor)).id
        hidden = hidden_paths(folder, config.file)
        preparer = Preparer(cache, config, hidden, say)
        async with Worker() as worker:
            yield send
