"""The ladder's field: every submitted bot and those that the contest names, each prepared once as it arrives."""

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
from arena.league.bots import Version, keep_version, stored_source, submitted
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

_PREPARED_AT_ONCE = 4
_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 60, 6 * 3600  # For a bot that was left out. The wait doubles.


class Member(NamedTuple):
    version: Version
    grants: frozenset[str]
    program: Program


@dataclass
class _Candidate:
    bot: BotRef
    member: Member | None = None  # None while it is being prepared, and if it was left out.
    retry_at: float | None = None  # Set while it is left out.
    wait: float = _FIRST_RETRY_SECONDS


class Field:
    """Bots are prepared in `nursery`, so that a slow build holds up no game. `holds` keep their files in the cache."""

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
        self._candidates: dict[tuple[object, ...], _Candidate] = {}
        self._held: dict[int, Member] = {}  # By version, also those that have left the field.
        self._turns = trio.CapacityLimiter(_PREPARED_AT_ONCE)
        self._warned: set[str] = set()

    @property
    def members(self) -> dict[int, Member]:
        """The bots that are ready to play, by version."""
        return {one.member.version.id: one.member for one in self._candidates.values() if one.member}

    @property
    def is_preparing(self) -> bool:
        return any(not (one.member or one.retry_at) for one in self._candidates.values())

    def update(self) -> None:
        """Read the league's bots again, and begin to prepare the new ones."""
        earlier, self._candidates = self._candidates, {}
        for bot in self._bots():
            version = bot.version
            key = bot.name, version and (version.id, version.owner), self._contest.grants_of(bot)
            self._candidates[key] = earlier.get(key) or _Candidate(bot)
            if key not in earlier:
                self._nursery.start_soon(self._admit, self._candidates[key])

    def retry_left_out(self) -> None:
        for candidate in self._candidates.values():
            if candidate.retry_at and candidate.retry_at < time.monotonic():
                candidate.retry_at = None
                self._nursery.start_soon(self._admit, candidate)

    def leave_out(self, version: int, reason: MachineError) -> None:
        """Take out, for a while, a bot that the machine has failed again and again."""
        for candidate in self._candidates.values():
            if candidate.member and candidate.member.version.id == version:
                admission = Admission(self._preparer, self._pool, self._contest.ruleset.game.name)
                admission.bar(candidate.bot.name, reason)
                self._postpone(candidate, admission)

    async def prepare_entry(self, entry: Entry) -> Member | None:
        """Prepare a version that has been replaced, so that it can complete its deals."""
        version, grants = entry.version, frozenset(entry.grants)
        bot = BotRef(version.name, None, version)
        if version.retired or version.is_barred or grants != self._contest.grants_of(bot) - {NO_GRANTS}:
            return None
        with self._preparer.holding() as preparer:
            admission = Admission(preparer, self._pool, self._contest.ruleset.game.name)
            program = await admission.admit(
                version.label, lambda: replace(stored_source(self._league, version), grants=grants)
            )
            return self._hold(Member(version, grants, program)) if program else None

    def release_all_but(self, in_play: Collection[int]) -> None:
        """Remove from the cache the competitors' versions that have left the field and are not in play."""
        for version in self._held.keys() - self.members.keys() - set(in_play):
            gone = self._held.pop(version)
            if all(one.program.folder != gone.program.folder for one in self._held.values()):
                self._holds.discard(folder := Path(gone.program.folder).parent)
                if gone.version.author:
                    cache.remove_bots(self._holds.cache, [folder])
                    cache.remove_unused_packages(self._holds.cache)

    def _bots(self) -> Iterator[BotRef]:
        bots = [BotRef(one.name, None, one) for one in submitted(self._league)]
        yield from bots
        names, settings = {name_key(bot.name) for bot in bots}, self._contest.settings
        for text, folder in (*settings.bots, *settings.also):
            try:
                bot = find_bot(text, self._league, folder)
            except BadInputError as error:
                if text not in self._warned:
                    self._preparer.say(f"Warning: the ladder leaves out a bot that the contest names: {error}")
                self._warned.add(text)
                continue
            is_out = ruling_on(self._league, bot.name) or ruling_on(self._league, (bot.version or bot).name)
            if not is_out and name_key(bot.name) not in names:
                names.add(name_key(bot.name))
                yield bot

    async def _admit(self, candidate: _Candidate) -> None:
        league, contest, bot = self._league, self._contest, candidate.bot
        grants = contest.grants_of(bot) - {NO_GRANTS}

        @cached
        def source() -> Source:
            check_variables(bot.name, () if contest.settings.cluster else grants)
            return contest.source_of(bot, league)

        async with self._turns:
            with self._preparer.holding() as preparer:
                admission = Admission(preparer, self._pool, contest.ruleset.game.name)
                program = await admission.admit(bot.name, source)
                if program and admission.has_its_grants(league, bot.bot_name, source()):
                    version = keep_version(league, replace(source(), name=bot.bot_name))
                    candidate.member = self._hold(Member(version, grants, program))
                    admission.tell_competitor(league, bot.name, bot.version)
                else:
                    self._postpone(candidate, admission)

    def _hold(self, member: Member) -> Member:
        self._holds.add(Path(member.program.folder).parent)
        self._held[member.version.id] = member
        return member

    def _postpone(self, candidate: _Candidate, admission: Admission) -> None:
        admission.tell_competitor(self._league, candidate.bot.name, candidate.bot.version)
        candidate.member, candidate.retry_at = None, time.monotonic() + candidate.wait
        candidate.wait = min(2 * candidate.wait, _LAST_RETRY_SECONDS)
