"""The ladder's field: all submitted bots and those that the contest names. Each is prepared once, on arrival."""

import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache as cached
from pathlib import Path
from typing import NamedTuple

import trio

from arena.config.per_bot import NO_GRANTS
from arena.contest.contest import Contest, check_variables
from arena.errors import BadInputError
from arena.league.bot_refs import BotRef, find_bot
from arena.league.bots import Version, store_version, stored_source, submitted
from arena.league.database import LeagueDatabase
from arena.league.entering import ruling_on
from arena.league.tournaments import Entry
from arena.programs import cache
from arena.programs.prepare import Preparer
from arena.programs.source import Source
from arena.records import Program
from arena.sandbox.errors import MachineError
from arena.text import name_key
from arena.tournament.admission import Admission
from arena.workers.pool import WorkerPool

_MAX_CONCURRENT_PREPARATIONS = 4
# A bot that was left out is retried after a delay, which doubles each time.
_MIN_RETRY_DELAY_SECONDS, _MAX_RETRY_DELAY_SECONDS = 60, 6 * 3600


class Member(NamedTuple):
    """A bot that is ready to play in the ladder: its version, its grants and its prepared program."""

    version: Version
    grants: frozenset[str]
    program: Program


@dataclass
class _TrackedBot:
    """A bot that should play in the ladder, with the state of its preparation."""

    bot: BotRef
    member: Member | None = None  # None while the bot is being prepared or is left out.
    retry_at: float | None = None  # The time of the next attempt, while the bot is left out.
    retry_delay: float = _MIN_RETRY_DELAY_SECONDS


class Field:
    """The set of bots that play in the ladder, which follows the changes in the league.

    Bots are prepared in `nursery`, so that a slow build holds up no game. `holds` keeps their files in the cache.
    """

    def __init__(
        self,
        league: LeagueDatabase,
        contest: Contest,
        preparer: Preparer,
        holds: cache.Holds,
        pool: WorkerPool,
        nursery: trio.Nursery,
    ) -> None:
        self._league, self._contest, self._preparer, self._holds = league, contest, preparer, holds
        self._pool, self._nursery = pool, nursery
        self._tracked_bots: dict[tuple[object, ...], _TrackedBot] = {}
        # The bots whose files are held in the cache, by version id. Some may have left the field.
        self._held_members: dict[int, Member] = {}
        self._preparation_slots = trio.CapacityLimiter(_MAX_CONCURRENT_PREPARATIONS)
        self._bots_warned_about: set[str] = set()

    @property
    def members(self) -> dict[int, Member]:
        """The bots that are ready to play, by version id."""
        return {bot.member.version.id: bot.member for bot in self._tracked_bots.values() if bot.member}

    @property
    def is_preparing(self) -> bool:
        """True while any bot is still being prepared."""
        return any(not (bot.member or bot.retry_at) for bot in self._tracked_bots.values())

    def update(self) -> None:
        """Reload the list of bots from the league, and start to prepare the new ones."""
        earlier, self._tracked_bots = self._tracked_bots, {}
        for bot in self._eligible_bots():
            version = bot.version
            key = bot.name, version and (version.id, version.owner), self._contest.grants_of(bot)
            self._tracked_bots[key] = earlier.get(key) or _TrackedBot(bot)
            if key not in earlier:
                self._nursery.start_soon(self._prepare_and_admit_bot, self._tracked_bots[key])

    def retry_left_out(self) -> None:
        """Start to prepare again each left-out bot whose retry delay has passed."""
        for tracked in self._tracked_bots.values():
            if tracked.retry_at and tracked.retry_at < time.monotonic():
                tracked.retry_at = None
                self._nursery.start_soon(self._prepare_and_admit_bot, tracked)

    def leave_out(self, version: int, reason: MachineError) -> None:
        """Remove a bot from the field until its next retry, because the machine has repeatedly failed to run it."""
        for tracked in self._tracked_bots.values():
            if tracked.member and tracked.member.version.id == version:
                admission = Admission(self._preparer, self._pool, self._contest.ruleset.game.name)
                admission.bar(tracked.bot.name, reason)
                self._leave_out_and_schedule_retry(tracked, admission)

    async def prepare_entry(self, entry: Entry) -> Member | None:
        """Prepare a version that has left the field, so that it can complete its unfinished deals.

        Return None if the version may no longer play, or cannot be prepared.
        """
        version, grants = entry.version, frozenset(entry.grants)
        bot = BotRef(version.name, None, version)
        if version.retired or version.is_barred or grants != self._contest.grants_of(bot) - {NO_GRANTS}:
            return None
        with self._preparer.holding() as preparer:
            admission = Admission(preparer, self._pool, self._contest.ruleset.game.name)
            program = await admission.admit(
                version.label, lambda: replace(stored_source(self._league, version), grants=grants)
            )
            return self._hold_files_in_cache(Member(version, grants, program)) if program else None

    def release_all_but(self, in_play: Collection[int]) -> None:
        """Release the cached files of the versions that have left the field, except those whose ids are in `in_play`.

        The files of competitors' versions are also deleted from the cache.
        """
        for version in self._held_members.keys() - self.members.keys() - set(in_play):
            gone = self._held_members.pop(version)
            if all(one.program.folder != gone.program.folder for one in self._held_members.values()):
                self._holds.discard(folder := Path(gone.program.folder).parent)
                if gone.version.author:
                    cache.remove_bots(self._holds.cache, [folder])
                    cache.remove_unused_packages(self._holds.cache)

    def _eligible_bots(self) -> Iterator[BotRef]:
        """Yield the submitted bots, and then the contest's other bots that are not retired or disqualified."""
        bots = [BotRef(one.name, None, one) for one in submitted(self._league)]
        yield from bots
        names, settings = {name_key(bot.name) for bot in bots}, self._contest.settings
        for text, folder in (*settings.bots, *settings.also):
            try:
                bot = find_bot(text, self._league, folder)
            except BadInputError as error:
                if text not in self._bots_warned_about:
                    self._preparer.say(f"Warning: the ladder leaves out a bot that the contest names: {error}")
                self._bots_warned_about.add(text)
                continue
            is_out = ruling_on(self._league, bot.name) or ruling_on(self._league, (bot.version or bot).name)
            if not is_out and name_key(bot.name) not in names:
                names.add(name_key(bot.name))
                yield bot

    async def _prepare_and_admit_bot(self, tracked: _TrackedBot) -> None:
        """Prepare a bot and add it to the field. If that fails, schedule a retry."""
        league, contest, bot = self._league, self._contest, tracked.bot
        grants = contest.grants_of(bot) - {NO_GRANTS}

        @cached
        def source() -> Source:
            check_variables(bot.name, () if contest.settings.cluster else grants)
            return contest.source_of(bot, league)

        async with self._preparation_slots:
            with self._preparer.holding() as preparer:
                admission = Admission(preparer, self._pool, contest.ruleset.game.name)
                program = await admission.admit(bot.name, source)
                if program and admission.has_its_grants(league, bot.bot_name, source()):
                    version = store_version(league, replace(source(), name=bot.bot_name))
                    tracked.member = self._hold_files_in_cache(Member(version, grants, program))
                    admission.tell_competitor(league, bot.name, bot.version)
                else:
                    self._leave_out_and_schedule_retry(tracked, admission)

    def _hold_files_in_cache(self, member: Member) -> Member:
        self._holds.add(Path(member.program.folder).parent)
        self._held_members[member.version.id] = member
        return member

    def _leave_out_and_schedule_retry(self, tracked: _TrackedBot, admission: Admission) -> None:
        admission.tell_competitor(self._league, tracked.bot.name, tracked.bot.version)
        tracked.member, tracked.retry_at = None, time.monotonic() + tracked.retry_delay
        tracked.retry_delay = min(2 * tracked.retry_delay, _MAX_RETRY_DELAY_SECONDS)
