"""Comparing two bots, from the request to the verdict."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from time import monotonic

from arena.contest.contest import Contest
from arena.errors import BadInputError
from arena.games.outside.base import house_bots
from arena.games.partners import check_for_partners
from arena.hints import argument, hint, setting
from arena.league.bot_refs import BotRef, check_names_differ, find_bot
from arena.league.database import LeagueDatabase, open_if_any
from arena.text import name_key
from arena.tournament.costs import Costs
from arena.tournament.judge import Judge
from arena.tournament.paired_test import PairedTest
from arena.tournament.progress import Tell, notes_to
from arena.tournament.request import check_openings
from arena.tournament.runner import Runner
from arena.tournament.summary import time_report
from arena.tournament.verdict import Comparison, Requirement
from arena.workers.pool import local_pool

OPPONENTS = (
    "tactician",
    "greedy",
)  # At a table of more than two, unless the user names others. Where they cannot play, B fills those seats.


async def compare_bots(
    pair: Sequence[str],
    against: Sequence[str],
    alpha: float,
    margin: float | None,
    require: Requirement | None,
    contest: Contest,
    tell: Tell,
) -> Comparison:
    say, ruleset, settings = notes_to(tell), contest.ruleset, contest.settings
    check_openings(contest)
    partners = check_for_partners(ruleset)
    if (sides := len(ruleset.sides)) == 1 and against:
        raise BadInputError(f"in {ruleset.game.name} each bot plays alone. Leave out {setting('against')}.")
    if not against and sides > 2:
        against = house_bots(ruleset.game, OPPONENTS) or pair[1:]
    judge = Judge(ruleset, not against, margin, alpha)
    with open_if_any(contest.folder) as league:
        bots = [*_contenders(pair[0], pair[1], league), *(find_bot(text, league) for text in against)]
        check_names_differ({bot._replace(text=""): bot for bot in bots}.values())  # One bot may be named again.
        contest = contest.with_bots(bots)
        sources, names = [contest.source_of(bot, league) for bot in bots], [bot.name for bot in bots]
    with contest.preparer(say) as preparer:
        programs = [await preparer.require(source) for source in sources]
        contest.warn(say)
        among = f"each in the same seat among {', '.join(names[2:])}" if against else "against each other"
        say(f"Comparing {names[0]} and {names[1]}, {among if sides > 1 else 'on the same deals'}: {ruleset}.")
        if judge.by_score and sides == 2 and not against:
            say(
                "Playing each other shows only which gets more out of the other. To learn which scores more in a"
                f" tournament, name its other bots with {setting('against')}."
            )
        if ruleset.pure_luck:
            say("This game is pure luck, so only faults can make a difference.")
        seed, costs = settings.seed or secrets.token_hex(16), Costs()
        costs.note_programs(dict(enumerate(programs)))
        plan = PairedTest(names, judge, require, seed, settings.deals, costs, tell)
        async with local_pool(contest.jobs) as pool:
            runner, began = (
                Runner(plan, contest.conditions, dict(enumerate(programs)), pool, settings.keep, costs, partners, say),
                monotonic(),
            )
            await runner.run(settings.deadline(datetime.now()))
        for line in time_report(costs, names, monotonic() - began, len(pool.slots)):
            say(line)
        if plan.played_alike and not ruleset.pure_luck:
            say("Warning: both made the same moves in every deal. If only a param differs, check that they read it.")
    return plan.result if plan.is_over else replace(plan.result, ended_by="duration")


def _contenders(a: str, b: str, league: LeagueDatabase | None) -> list[BotRef]:
    first, second = find_bot(a, league), find_bot(b, league)
    if name_key(first.name) != name_key(second.name):
        return [first, second]
    if first.path and second.path:
        folders = first.path.parent.name, second.path.parent.name
        labels = folders if all(folders) and folders[0] != folders[1] else ("a", "b")
        mended = [f"{labels[0]}={first.path}", f"{labels[1]}={second.path}"]
    elif first.path or second.path:
        mended = [f"new={bot.path}" if bot.path else bot.name for bot in (first, second)]
    else:
        mended = [f"a={a}", f"b={b}"]
    one, other = map(argument, mended)
    call = hint(f"arena compare {one} {other}", f"compare({one}, {other})")
    raise BadInputError(f'two bots are called "{first.name}". Tell them apart with NAME=PATH: {call}')
