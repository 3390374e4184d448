"""Compare two bots, from the request to the verdict."""

import secrets
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from time import monotonic
from typing import NamedTuple

from arena.contest.contest import Contest, Say
from arena.errors import BadInputError
from arena.games.outside.base import house_bots
from arena.games.partners import check_for_partners
from arena.games.ruleset import Ruleset
from arena.hints import argument, hint, setting
from arena.league.bot_refs import BotRef, check_names_differ, find_bot
from arena.league.database import LeagueDatabase, open_if_any
from arena.programs.source import Source
from arena.text import counted, name_key
from arena.tournament.costs import Costs
from arena.tournament.judge import Judge
from arena.tournament.paired_test import PairedTest
from arena.tournament.progress import Tell, notes_to
from arena.tournament.recording import open_store, parted_deals
from arena.tournament.request import check_game, check_openings
from arena.tournament.runner import Runner
from arena.tournament.summary import time_report
from arena.tournament.verdict import Comparison, Requirement

# The default opponents when a game has more than two sides. If these house bots cannot play the game, the second of the
# compared bots fills the other seats.
OPPONENTS = "tactician", "greedy"


class ComparisonOptions(NamedTuple):
    """The options of a comparison: its error rate and margin, what it must show, and whether its games are stored."""

    alpha: float = 0.05
    margin: float | None = None
    require: Requirement | None = None
    record: bool = False
    new: bool = False  # Start a recorded comparison again, instead of continuing it.


async def compare_bots(
    pair: Sequence[str], against: Sequence[str], options: ComparisonOptions, contest: Contest, tell: Tell
) -> Comparison:
    """Play the two bots in `pair` on the same deals until the test ends, and return the result.

    `against` names the opponents for the other seats.
    """
    say, ruleset, settings = notes_to(tell), contest.ruleset, contest.settings
    if options.new and not options.record:
        raise BadInputError(f"only a recorded comparison is continued. Leave out {setting('new', True)}.")
    (check_game if options.record else check_openings)(contest)
    partners, against = check_for_partners(ruleset), opponents_for(ruleset, against, pair[1])
    judge = Judge(ruleset, not against, options.margin, options.alpha)
    with open_if_any(contest.folder) as league:
        bots = [*_find_bots_to_compare(pair[0], pair[1], league), *(find_bot(text, league) for text in against)]
        contest, sources = read_bots(bots, contest, league)
    names = [bot.name for bot in bots]
    with contest.preparer(say) as preparer, ExitStack() as stack:
        programs = {place: await preparer.require(source) for place, source in enumerate(sources)}
        contest.warn(say)
        say(f"Comparing {names[0]} and {names[1]}, {seating_words(ruleset, names[2:])}: {ruleset}.")
        warn_of_weak_evidence(ruleset, against, say)
        league = stack.enter_context(LeagueDatabase(contest.folder, create=True)) if options.record else None
        store = open_store(league, contest, bots, sources, options.new) if league else None
        seed, costs = store.seed if store else settings.seed or secrets.token_hex(16), Costs()
        costs.note_programs(programs)
        plan = PairedTest(names, judge, options.require, seed, settings.deals, costs, tell, store)
        if store and (done := plan.result.games):
            again = f"To begin again, add {setting('new', True)}."
            state = "is already decided" if plan.is_over else "continues"
            say(f"Comparison {store.id} {state} after {counted(done, 'game')}. {again}")
        async with contest.pool(say) as pool:
            runner = Runner(plan, contest.conditions, programs, pool, settings.keep, costs, partners, say)
            began = monotonic()
            await runner.run(settings.deadline(datetime.now()))
        for line in time_report(costs, names, monotonic() - began, len(pool.slots), contest.ruleset):
            say(line)
        if plan.made_same_moves and not ruleset.pure_luck:
            say(
                "Warning: both bots made the same moves in every deal. If they differ only in a param, check that the"
                " code reads that param."
            )
        result = plan.result_with_ending
        if league and store:
            parted = parted_deals(league, store, ruleset, plan.partings, not against)
            return replace(result, by_opponent=plan.by_opponent(), parted=parted)
    return result


def read_bots(bots: Sequence[BotRef], contest: Contest, league: LeagueDatabase | None) -> tuple[Contest, list[Source]]:
    """Read the sources of some bots. Return a contest that includes those bots, and the sources in the same order.

    The same bot may be named more than once.
    """
    check_names_differ({bot._replace(text=""): bot for bot in bots}.values())
    contest = contest.with_bots(bots)
    return contest, [contest.source_of(bot, league) for bot in bots]


def opponents_for(ruleset: Ruleset, named: Sequence[str], otherwise: str) -> Sequence[str]:
    """Return the opponents for a comparison: those in `named`, or else the default house bots.

    A game of one or two sides has no default opponents. If the house bots cannot play the game, the opponent is the bot
    named by `otherwise`.
    """
    if (sides := len(ruleset.sides)) == 1 and named:
        raise BadInputError(f"in {ruleset.game.name} each bot plays alone. Leave out {setting('against')}.")
    return named if named or sides <= 2 else house_bots(ruleset.game, OPPONENTS) or [otherwise]


def seating_words(ruleset: Ruleset, opponents: Sequence[str]) -> str:
    """Return a phrase that says how the two compared bots are seated, such as "against each other"."""
    if opponents:
        return f"each in the same seat against {', '.join(opponents)}"
    return "against each other" if len(ruleset.sides) > 1 else "on the same deals"


def warn_of_weak_evidence(ruleset: Ruleset, opponents: Sequence[str], say: Say) -> None:
    """Warn the user if this comparison cannot show which bot would do better in a tournament."""
    if ruleset.rank_by == "score" and len(ruleset.sides) == 2 and not opponents:
        say(
            "Playing each other shows only which bot scores more against the other. To learn which would score more in"
            f" a tournament, name that tournament's other bots with {setting('against')}."
        )
    if ruleset.pure_luck:
        say("This game is pure luck, so only faults can make a difference.")


def _find_bots_to_compare(a: str, b: str, league: LeagueDatabase | None) -> list[BotRef]:
    """Look up the two bots to compare. If they have the same name, raise an error that shows how to rename them."""
    first, second = find_bot(a, league), find_bot(b, league)
    if name_key(first.name) != name_key(second.name):
        return [first, second]
    if first.path and second.path:
        folders = first.path.parent.name, second.path.parent.name
        labels = folders if all(folders) and folders[0] != folders[1] else ("a", "b")
        renamed = [f"{labels[0]}={first.path}", f"{labels[1]}={second.path}"]
    elif first.path or second.path:
        renamed = [f"new={bot.path}" if bot.path else bot.name for bot in (first, second)]
    else:
        renamed = [f"a={a}", f"b={b}"]
    one, other = map(argument, renamed)
    call = hint(f"arena compare {one} {other}", f"compare({one}, {other})")
    raise BadInputError(f'two bots are called "{first.name}". Tell them apart with NAME=PATH: {call}')
