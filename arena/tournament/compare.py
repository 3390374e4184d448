"""Comparing two bots, from the request to the verdict."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from time import monotonic

from arena.config.tournament import TournamentConfig
from arena.errors import BadInputError
from arena.hints import argument, hint, setting
from arena.league.bot_refs import BotRef, find_bot, find_bots
from arena.league.database import LeagueDatabase
from arena.programs.prepare import Preparer
from arena.text import name_key
from arena.tournament.conditions import (
    Conditions,
    check_openings,
    hidden_paths,
    league_if_any,
    warn_of_default_rules,
    warn_of_gaps,
)
from arena.tournament.costs import Costs
from arena.tournament.judge import Judge
from arena.tournament.paired_test import PairedTest
from arena.tournament.progress import Tell, notes_to
from arena.tournament.runner import Runner
from arena.tournament.summary import time_report
from arena.tournament.targets import resolve_targets, source_for
from arena.tournament.verdict import Comparison, Requirement
from arena.workers.pool import local_pool

OPPONENTS = ("tactician", "greedy")  # At a table of more than two, unless the user names others.


async def compare_bots(
    pair: Sequence[str],
    against: Sequence[str],
    alpha: float,
    margin: float | None,
    require: Requirement | None,
    config: TournamentConfig,
    folder: Path,
    tell: Tell,
) -> Comparison:
    say, ruleset = notes_to(tell), config.rules.load()
    check_openings(config.rules)
    if (sides := len(ruleset.sides)) == 1 and against:
        raise BadInputError(f"in {ruleset.game.name} each bot plays alone. Leave out {setting('against')}.")
    against = against or OPPONENTS * (sides > 2)
    judge = Judge(ruleset, not against, margin, alpha)
    with league_if_any(folder, say) as (league, cache):
        bots = _contenders(pair[0], pair[1], league)
        bots += _opponents(bots, pair, against, league)
        config = resolve_targets(config, bots, [*pair, *against])
        hidden = hidden_paths(folder, config.file, *(bot.path for bot in bots))
        preparer = Preparer(cache, config, hidden, say)
        programs = [await preparer.require(source_for(bot, league, config)) for bot in bots]
        names = [bot.name for bot in bots]
        warn_of_gaps(config.sandbox, say)
        warn_of_default_rules(league, config, say)
        among = f"each in the same seat among {', '.join(names[2:])}" if against else "against each other"
        say(f"Comparing {names[0]} and {names[1]}, {among if sides > 1 else 'on the same deals'}: {ruleset}.")
        if judge.by_score and sides == 2 and not against:
            say(
                "Playing each other shows only which gets more out of the other. To learn which scores more in a"
                f" tournament, name its other bots with {setting('against')}."
            )
        if ruleset.pure_luck:
            say("This game is pure luck, so only faults can make a difference.")
        seed, costs = config.seed or secrets.token_hex(16), Costs()
        costs.note_programs(dict(enumerate(programs)))
        plan = PairedTest(names, judge, require, seed, config.deals, costs, tell)
        conditions = Conditions(config.rules, config.limits, hidden)
        async with local_pool(config.jobs) as pool:
            runner, began = Runner(plan, conditions, dict(enumerate(programs)), pool, config.keep, costs), monotonic()
            await runner.run(config.deadline(datetime.now()))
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


def _opponents(
    pair: list[BotRef], given: Sequence[str], texts: Sequence[str], league: LeagueDatabase | None
) -> list[BotRef]:
    """One bot may be named again, also A or B. Two bots may not share a name."""
    opponents = [find_bot(text, league) for text in texts]
    different = dict(zip([*pair, *opponents], [*given, *texts], strict=True))
    find_bots(different.values(), league)
    return opponents
