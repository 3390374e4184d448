"""Trying a bot in a few games, to say what is wrong with it."""

import sys
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from statistics import median
from textwrap import indent

from arena.contest.contest import Conditions, Contest, Say
from arena.games import Game, Ruleset
from arena.games.outside.base import bot_kind, house_bots, is_stepped
from arena.games.registry import is_public_game
from arena.games.stepper import replay_steps
from arena.league.bot_refs import find_bot
from arena.league.database import open_if_any
from arena.programs.errors import BuildError
from arena.programs.imports import loads_games, undeclared_packages
from arena.programs.prepare import Preparer
from arena.programs.source import Source, house_source
from arena.records import Fault, GameRecord, Limits
from arena.shipped import HOUSE_BOTS
from arena.text import counted, escape_controls, escape_controls_in_lines, long_time, name_key, short_time
from arena.workbench.bot_check import remedies
from arena.workbench.bot_check.games import BOT_SECONDS, WALL_SECONDS, CheckGames, CheckResult
from arena.workers.worker import Worker

_FAULTS_SHOWN = 3
_LEGAL_SHOWN = 12
_SEED = "check"
_OPPONENTS = ("random", "greedy")


@dataclass
class CheckReport:
    """Plain text, some of it the bot's own."""

    name: str
    facts: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not self.problems

    def __str__(self) -> str:
        verdict = f"{escape_controls(self.name)} {'passed' if self.passed else 'failed'} the check."
        parts = ["\n".join(self.facts), *self.problems, *(f"Note: {note}" for note in self.notes), verdict]
        return escape_controls_in_lines("\n\n".join(filter(None, parts)))


async def check(bot: str, contest: Contest, say: Say) -> CheckReport:
    """Check a bot as the user names it, and record nothing."""
    with open_if_any(contest.folder) as league:
        ref = find_bot(bot, league, entering=False)
        contest = contest.with_bots([ref])
        source = contest.source_of(ref, league)
    contest.warn(say)
    with contest.preparer(say) as preparer:
        async with Worker() as worker:
            return await check_source(source, contest.conditions, preparer, worker, contest.settings.seed or _SEED)


async def check_source(
    source: Source, conditions: Conditions, preparer: Preparer, worker: Worker, seed: str = _SEED
) -> CheckReport:
    ruleset = conditions.rules.load()
    report = CheckReport(source.name, notes=_naming_notes(source))
    if name_key(source.name) in HOUSE_BOTS and source.digest != house_source(name_key(source.name)).digest:
        report.problems.append(f'The name "{source.name}" is reserved for a house bot.\nTo mend it: rename the script.')
    try:
        program = await preparer.prepare_for_here(source)
    except BuildError as error:
        report.problems.append(f"{source.name}: {error}{remedies.for_a_build(str(error), len(source.files))}")
        return report
    if packages := undeclared_packages(source, program):
        report.notes.append(remedies.undeclared([*source.dependencies, *packages], packages))
    if not (program.sees_game or is_public_game(ruleset.game.name)) and loads_games(source):
        report.notes.append(remedies.HIDDEN_GAME)
    opponents = [await preparer.prepare(house_source(name)) for name in house_bots(ruleset.game, _OPPONENTS)]
    games = CheckGames(conditions, [program, *opponents], ruleset.sides, worker)
    await games.play(seed)
    report.facts = _facts(source, ruleset, conditions.limits, games.results)
    if games.results:
        report.problems += _explained(ruleset, source.name, last := games.results[-1])
        if report.passed and last.played.report.seats[last.seat].games > 1:
            await _try_many_at_once(report, ruleset, games)
    if report.passed and conditions.limits.sandbox:
        report.notes += _survived_refusals(source.name, games.results)
    if report.passed and games.was_cut:
        report.notes.append(f"a check ends after {long_time(WALL_SECONDS)}, and some of its games did not.")
    elif report.passed and len(games.results) < games.planned:
        report.notes.append(
            f"it played {len(games.results)} of the check's {games.planned} games, since all would have taken it more"
            f" than {BOT_SECONDS} s."
        )
    return report


async def _try_many_at_once(report: CheckReport, ruleset: Ruleset, games: CheckGames) -> None:
    """Check that the bot plays the same moves, however many games it has at once."""
    alone = [result for result in games.results if result.seat == games.results[-1].seat]
    moves = [one for result in alone for one in result.moves]
    if len(alone) < 2:
        report.notes.append("there was no time to try it with several games at once.")
    elif not (together := await games.again(alone, len(alone))):
        return
    elif problems := _explained(ruleset, report.name, together):
        report.problems = [*problems, remedies.SHARED_STATE]
    elif together.moves != moves and (repeated := await games.again(alone, 1)):
        if repeated.moves == moves:
            report.problems.append(remedies.SHARED_STATE)
        else:
            report.notes.append(remedies.UNREPEATABLE)


def _survived_refusals(bot: str, results: list[CheckResult]) -> list[str]:
    """Warn of a bot that caught an error from the sandbox and played on, probably not as its author meant."""
    for result in results:
        log, grants = result.played.report.seats[result.seat].log[:4000], result.heat.seats[result.seat].grants
        if remedies.shows_a_refusal(log) and (refused := remedies.refusal(log, bot, grants)):
            return [f"it played on, but by its log {refused}"]
    return []


def _naming_notes(source: Source) -> list[str]:
    if source.digest == house_source("random").digest:
        return []
    scripts = [name for name in source.files if name.endswith(".py") and "/" not in name]
    return [remedies.standard_name(name) for name in scripts if Path(name).stem in sys.stdlib_module_names]


def _facts(source: Source, ruleset: Ruleset, limits: Limits, results: list[CheckResult]) -> list[str]:
    reports, games = [report for result in results for report in result.reports], len(results)
    opponents = " and ".join(house_bots(ruleset.game, _OPPONENTS)) or "itself"
    against = f", against {opponents}" if len(ruleset.sides) > 1 else ""
    facts = [f"{source.name} played {counted(games, 'game')} of {ruleset}{against}."]
    if starts := [report.start_seconds for report in reports if report.start_seconds]:
        facts.append(f"  Start-up  {short_time(max(starts))} (the limit is {limits.start_time:g} s)")
    if moves := list(chain.from_iterable(report.move_seconds for report in reports)):
        limit = f"the limit is {limits.move_time:g} s" if limits.move_time else "the referee sets each turn's limit"
        bank = f", with a bank of {limits.bank:g} s for each game" if limits.move_time or limits.bank else ""
        facts.append(
            f"  Moves     median {short_time(median(moves))}, slowest {short_time(max(moves))} ({limit}{bank})"
        )
    return [*facts, f"  Faults    {sum(len(result.faults) for result in results)}"]


def _explained(ruleset: Ruleset, bot: str, result: CheckResult) -> list[str]:
    """Describe each different fault."""
    heat, played = result.heat, result.played
    different: dict[tuple[str, str], tuple[GameRecord, Fault]] = {}
    for record, fault in result.faults:
        different.setdefault((fault.kind, "" if fault.kind == "illegal" else fault.message), (record, fault))
    accounts = []
    for record, fault in list(different.values())[:_FAULTS_SHOWN]:
        seat = fault.seat
        lines = [f"Fault: {fault.kind}" + ("" if fault.kind == "start" else f", in turn {fault.turn}, in seat {seat}")]
        lines.append(indent(fault.message, "  "))
        printed = "".join(text for turn, who, text in record.logs if (turn, who) == (fault.turn, seat))
        if log := (printed or played.report.seats[seat].log[-2000:] * ("\n" not in fault.message)).strip():
            lines += ["It printed:", indent(log, "  ")]
        game = _game_at(ruleset, heat.deals[record.index], record, fault) if is_stepped(ruleset.game) else None
        is_free_form = game and seat in game.acting() and game.legal(seat) is None
        if game and fault.kind != "start":
            lines += ["The position:", indent("\n".join(_position(game, seat)), "  ")]
        program, words = heat.seats[seat], f"{fault.message}\n{printed or played.report.seats[seat].log[-4000:]}"
        refused = remedies.refusal(words, bot, program.grants) if heat.limits.sandbox else None
        advice = remedies.remedy(fault, refused, program, kind := bot_kind(ruleset.game))
        if program.protocol == "jsonl" and "arena_protocol/_bot.py" in words:
            advice = remedies.KIT_WITH_JSONL
        elif kind == "kit" and is_free_form and (fault.kind == "illegal" or "NoneType" in fault.message):
            advice = remedies.free_form()
        accounts.append("\n".join([*lines, f"To mend it: {advice}"]))
    return accounts


def _game_at(ruleset: Ruleset, deal: bytes, record: GameRecord, fault: Fault) -> Game:
    game = ruleset.start(deal)
    turns = 0
    for step in replay_steps(game, record.moves):
        turns += len(step)
        if turns >= fault.turn:
            break
    return game


def _position(game: Game, seat: int) -> list[str]:
    legal = [game.describe(seat, action) for action in game.legal(seat) or ()] if seat in game.acting() else []
    more = f"; and {len(legal) - _LEGAL_SHOWN} more" if len(legal) > _LEGAL_SHOWN else ""
    return [*game.picture(seat), *([f"Legal: {'; '.join(legal[:_LEGAL_SHOWN])}{more}"] if legal else [])]
