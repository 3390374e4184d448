"""Tuning a bot, from the request to the comparison that measures the gain. The fields of `Tuning` are public."""

import json
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

from msgspec import structs

from arena.contest.contest import Contest, Say
from arena.games.game_files import read_game_file
from arena.games.partners import PartnerSearch, check_for_partners
from arena.hints import argument, hint, setting
from arena.league.bot_refs import BotRef, find_bot
from arena.league.database import LeagueDatabase, open_if_any
from arena.league.tunings import StoredSearch, read_search, write_search
from arena.programs.source import Source, default_name
from arena.records import Program
from arena.sandbox.errors import MachineError
from arena.shipped import HOUSE_BOTS
from arena.text import counted, listed, long_time
from arena.tournament.compare import ComparisonOptions, opponents_for, read_bots, seating_words, warn_of_weak_evidence
from arena.tournament.costs import Costs
from arena.tournament.judge import Judge
from arena.tournament.paired_test import PairedTest
from arena.tournament.progress import Progress, Tell, notes_to
from arena.tournament.recording import terms_key
from arena.tournament.request import check_openings
from arena.tournament.runner import Runner
from arena.tournament.verdict import Comparison
from arena.tuning.ranges import Range
from arena.tuning.search import Search, params_at
from arena.tuning.spsa import Outcome, Spsa
from arena.workers.pool import WorkerPool

ALPHA = ComparisonOptions().alpha
_DEFAULT_SEARCH_DEALS_PER_PARAM, _MIN_DEFAULT_SEARCH_DEALS = 400, 1000  # These set the default length of a search.
_SEARCH_SHARE_OF_TIME_LIMIT = 0.75  # The comparison gets the rest of a time limit.
# The comparison plays at most as many deals as the search did, or this many if that is more.
_MIN_COMPARISON_DEAL_LIMIT = 200


@dataclass(frozen=True)
class Tuning:
    """The result of tuning a bot: the best values that were found for its params, and how much they gain.

    `games` is the number of games in the search. `comparison` compares the tuned bot with the untuned one, on new
    deals.
    """

    bot: str
    params: dict[str, Any]  # The best values of the tuned params.
    games: int
    comparison: Comparison
    command: str | None  # The command that submits the tuned bot, or None for a house bot.


async def tune(
    text: str, ranges: Sequence[Range], against: Sequence[str], new: bool, contest: Contest, tell: Tell
) -> Tuning:
    """Search the ranges for a bot's best params, and then compare the tuned bot with the untuned one.

    `text` is the bot's name or path. `new` starts the search again instead of continuing a stored one.
    """
    say, ruleset, (contest, own_params) = notes_to(tell), contest.ruleset, contest.split_unnamed_params()
    check_openings(contest)
    partners = check_for_partners(ruleset)
    with open_if_any(contest.folder) as league:
        bots = [find_bot(one, league) for one in (text, text, *opponents_for(ruleset, against, text))]
        contest, sources = read_bots(bots, contest, league)
    sources[0] = sources[1] = sources[0].with_params(own_params)
    names = [f"tuned {bots[0].name}", *(bot.name for bot in bots[1:])]
    with contest.preparer(say) as preparer:
        here = not contest.settings.cluster
        programs = {place: await preparer.require(source, here) for place, source in enumerate(sources)}
        contest.warn(say)
        say(f"Tuning {names[1]}: {ruleset}. Candidates play in pairs, {seating_words(ruleset, names[2:])}.")
        _announce_ranges_and_warn_of_mistakes(ranges, sources[0], say)
        warn_of_weak_evidence(ruleset, names[2:], say)
        async with contest.pool(say) as pool:
            for place, program in programs.items():
                if reason := await pool.obstacle(program):
                    raise MachineError(f"{bots[place].name}: {reason}")
            with LeagueDatabase(contest.folder, create=True) as league:
                key = terms_key(contest, read_game_file(contest.settings.game), sources, ranges)
                session = _TuningSession(league, key, ranges, programs, contest, partners, pool, tell)
                params = await session.search(new)
                comparison = await session.compare(params, names)
    command = _format_submit_command(bots[0], sources[0].params | params)
    return Tuning(names[1], params, 2 * session.deals, comparison, command)


class _TuningSession:
    """One run of `arena tune`: it starts or continues a search, and then measures the gain in a comparison."""

    def __init__(
        self,
        league: LeagueDatabase,
        key: str,
        ranges: Sequence[Range],
        programs: Mapping[int, Program],
        contest: Contest,
        partners: PartnerSearch,
        pool: WorkerPool,
        tell: Tell,
    ) -> None:
        self._league, self._key, self._ranges, self._programs = league, key, ranges, programs
        self._contest, self._partners, self._pool = contest, partners, pool
        self._tell, self._say = tell, notes_to(tell)
        settings = contest.settings
        default = max(_DEFAULT_SEARCH_DEALS_PER_PARAM * len(ranges), _MIN_DEFAULT_SEARCH_DEALS)
        self._max_search_deals = settings.deals or (2**62 if settings.duration else default)
        self._began, self._time_limit_seconds = time.time(), settings.duration or inf

    @property
    def deals(self) -> int:
        """The number of deals that the search has played, including those of earlier runs."""
        return self._spsa.deals

    def _create_judge(self) -> Judge:
        return Judge(self._contest.ruleset, len(self._programs) == 2, None, ALPHA)

    async def _play_plan(
        self, plan: Search | PairedTest, programs: Mapping[int, Program], costs: Costs, share: float
    ) -> None:
        """Play a plan to its end, or until the given share of the time limit has passed."""
        conditions, keep = self._contest.conditions, self._contest.settings.keep
        costs.note_programs(programs)
        runner = Runner(plan, conditions, programs, self._pool, keep, costs, self._partners, self._say)
        await runner.run(self._began + share * self._time_limit_seconds, is_endless=isinstance(plan, Search))

    async def search(self, new: bool) -> dict[str, Any]:
        """Continue the stored search or begin a new one, and return the best values of the params."""
        stored = None if new else read_search(self._league, self._key)
        self._stored = stored or StoredSearch(self._contest.settings.seed or secrets.token_hex(16))
        start = [one.share_of(self._programs[0].params.get(one.key)) for one in self._ranges]
        self._spsa = spsa = Spsa(start, [one.grain for one in self._ranges], self._stored.seed)
        for outcome in self._stored.outcomes:
            spsa.add(Outcome(*outcome))
        self._deals_before = spsa.deals
        if spsa.deals:
            games, again = counted(2 * spsa.deals, "game"), f"To begin again, add {setting('new', True)}."
            if spsa.deals < self._max_search_deals:
                self._say(f"The search goes on after {games}. {again}")
            else:
                self._say(f"The search already has {games}. To extend it, raise {setting('deals')}. {again}")
        if self._league.is_read_only:
            self._say("Warning: the league is read-only, so this search cannot be continued later.")
        seed, costs = self._stored.seed, Costs()
        search = Search(
            spsa,
            self._ranges,
            self._programs,
            self._create_judge(),
            seed,
            self._max_search_deals,
            costs,
            self._save_and_report_progress,
        )
        await self._play_plan(search, search.programs, costs, _SEARCH_SHARE_OF_TIME_LIMIT)
        if search.faults:
            share = f"{search.faults:,} of {counted(search.games, 'game')}"
            for line in f"Warning: the bot had a fault in {share}. {search.first_fault}".split("\n"):
                self._say(line)
        if spsa.outcomes and not any(outcome.squares for outcome in spsa.outcomes):
            self._say(
                "Warning: no values changed the result of any deal. Check that the bot reads them in turn.params."
            )
        return params_at(self._ranges, spsa.best)

    def _save_and_report_progress(self) -> None:
        """Store the outcomes of new trials in the league, and report the search's progress."""
        if len(self._spsa.outcomes) > len(self._stored.outcomes) and not self._league.is_read_only:
            self._stored = StoredSearch(self._stored.seed, [*self._spsa.outcomes])
            write_search(self._league, self._key, self._stored)
        spent, played = time.time() - self._began, self.deals - self._deals_before
        left = min(
            _SEARCH_SHARE_OF_TIME_LIMIT * self._time_limit_seconds - spent,
            (self._max_search_deals - self.deals) * spent / played if played else inf,
        )
        share = max(
            spent / (_SEARCH_SHARE_OF_TIME_LIMIT * self._time_limit_seconds), self.deals / self._max_search_deals
        )
        text = counted(2 * self.deals, "game") + (f", about {long_time(left)} left" if 0 < left < inf else "")
        values = listed([f"{key}={value}" for key, value in params_at(self._ranges, self._spsa.best).items()], most=5)
        self._tell(Progress("games", f"{text}; so far {values}", 2 * self.deals, min(share, 1.0)))

    async def compare(self, params: Mapping[str, Any], names: Sequence[str]) -> Comparison:
        """Compare the tuned bot with the untuned one, on deals that the search has not seen."""
        values = ", ".join(f"{key}={value}" for key, value in params.items())
        self._say(f"The search found {values}. Now comparing that with the untuned bot, on new deals.")
        programs = {
            **self._programs,
            0: structs.replace(self._programs[0], params={**self._programs[0].params, **params}),
        }
        seed, costs = f"{self._stored.seed} after {self.deals}", Costs()
        # A test that stops at the first sign of a winner overstates the gain, so half of the deals are always played.
        most = max(self.deals, _MIN_COMPARISON_DEAL_LIMIT)
        plan = PairedTest(names, self._create_judge(), None, seed, most, costs, self._tell, fewest=most // 2)
        await self._play_plan(plan, programs, costs, 1.0)
        return plan.result_with_ending


def _announce_ranges_and_warn_of_mistakes(ranges: Sequence[Range], source: Source, say: Say) -> None:
    """Tell the user which ranges are searched, and warn about likely mistakes in them."""
    say(f"Searching {', '.join(map(str, ranges))}.")
    for one in [one for one in ranges if one.is_whole and one.high - one.low < 10][:1]:
        fractions = hint(f"{one.key}={one.low}.0:{one.high}.0", f"({one.low}.0, {one.high}.0)")
        say(f"To search fractions too, write a range with decimal points: {fractions}")
    if unread := source.unmentioned(one.key for one in ranges):
        say(f"Warning: the files of {source.name} do not mention {listed(unread)}. Check the spelling.")


def _format_submit_command(bot: BotRef, params: Mapping[str, Any]) -> str | None:
    """Return the command that submits the bot with these params, or None for a house bot."""
    if not (bot.path or bot.version) or bot.text.partition("=")[2] in HOUSE_BOTS:
        return None
    target = argument(bot.path or (bot.version and (bot.version.name if bot.version.entered else bot.version.label)))
    has_own_name = bot.bot_name != (default_name(bot.path) if bot.path else bot.version and bot.version.name)
    words = [target, *[setting("name", bot.name)] * has_own_name]
    flags = [setting("param", f"{key}={json.dumps(value, ensure_ascii=False)}") for key, value in params.items()]
    return hint(f"arena submit {' '.join([*words, *flags])}", f"submit({', '.join(words)}, param={dict(params)!r})")
