"""Check a bot by playing a few games, and write a report of its timings, its faults and how to fix them."""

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

_MAX_FAULTS_SHOWN = 3
_MAX_LEGAL_ACTIONS_SHOWN = 12
_DEFAULT_CHECK_SEED = "check"
_HOUSE_OPPONENT_NAMES = ("random", "greedy")


@dataclass
class CheckReport:
    """The result of a bot's check: facts about its games, problems that fail the check, and notes that do not.

    The text is plain, and may include the bot's own output.
    """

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
    """Check a bot, given as a name or a path, and return the report. Nothing is recorded in the league."""
    with open_if_any(contest.folder) as league:
        ref = find_bot(bot, league, entering=False)
        contest = contest.with_bots([ref])
        source = contest.source_of(ref, league)
    contest.warn(say)
    with contest.preparer(say) as preparer:
        async with Worker() as worker:
            return await check_source(
                source, contest.conditions, preparer, worker, contest.settings.seed or _DEFAULT_CHECK_SEED
            )


async def check_source(
    source: Source, conditions: Conditions, preparer: Preparer, worker: Worker, seed: str = _DEFAULT_CHECK_SEED
) -> CheckReport:
    """Prepare a bot from its source, play the check's games on `worker`, and return the report."""
    ruleset = conditions.rules.load()
    report = CheckReport(source.name, notes=_notes_on_shadowed_standard_modules(source))
    if name_key(source.name) in HOUSE_BOTS and source.digest != house_source(name_key(source.name)).digest:
        report.problems.append(f'The name "{source.name}" is reserved for a house bot.\nTo fix it: rename the script.')
    try:
        program = await preparer.prepare_for_here(source)
    except BuildError as error:
        report.problems.append(f"{source.name}: {error}{remedies.build_advice(str(error), len(source.files))}")
        return report
    if unread := source.unmentioned(source.params):
        report.notes.append(f"the bot's files do not mention the param {', '.join(unread)}. Check the spelling.")
    if packages := undeclared_packages(source, program):
        report.notes.append(remedies.undeclared_packages_note([*source.dependencies, *packages], packages))
    if not (program.sees_game or is_public_game(ruleset.game.name)) and loads_games(source):
        report.notes.append(remedies.HIDDEN_GAME_NOTE)
    opponents = [await preparer.prepare(house_source(name)) for name in house_bots(ruleset.game, _HOUSE_OPPONENT_NAMES)]
    games = CheckGames(conditions, [program, *opponents], ruleset.sides, worker)
    await games.play(seed)
    report.facts = _summarise_games_and_timings(source, ruleset, conditions.limits, games.results)
    if games.results:
        report.problems += _describe_faults(ruleset, source.name, last := games.results[-1])
        if report.passed and last.played.report.seats[last.seat].games > 1:
            await _check_concurrent_games(report, ruleset, games)
    if report.passed and conditions.limits.sandbox:
        report.notes += _notes_on_caught_sandbox_errors(source.name, games.results)
    if report.passed and games.timed_out:
        report.notes.append(f"a check is limited to {long_time(WALL_SECONDS)}, and some of its games did not finish.")
    elif report.passed and len(games.results) < games.planned:
        report.notes.append(
            f"the bot played only {len(games.results)} of the check's {games.planned} games, because all of them would"
            f" have taken it more than {BOT_SECONDS} s."
        )
    return report


async def _check_concurrent_games(report: CheckReport, ruleset: Ruleset, games: CheckGames) -> None:
    """Check that the bot plays the same moves however many games it has at once, and add any problem to the report."""
    alone = [result for result in games.results if result.seat == games.results[-1].seat]
    moves = [one for result in alone for one in result.moves]
    if len(alone) < 2:
        report.notes.append("there was no time to try the bot with several games at once.")
    elif not (together := await games.play_again(alone, len(alone))):
        return
    elif problems := _describe_faults(ruleset, report.name, together):
        report.problems = [*problems, remedies.SHARED_STATE_PROBLEM]
    elif together.moves != moves and (repeated := await games.play_again(alone, 1)):
        if repeated.moves == moves:
            report.problems.append(remedies.SHARED_STATE_PROBLEM)
        else:
            report.notes.append(remedies.UNREPEATABLE_NOTE)


def _notes_on_caught_sandbox_errors(bot: str, results: list[CheckResult]) -> list[str]:
    """Return a note if the bot's log shows that the sandbox blocked something and the bot played on.

    Such a bot probably does not play as its author intended.
    """
    for result in results:
        log, grants = result.played.report.seats[result.seat].log[:4000], result.heat.seats[result.seat].grants
        if remedies.shows_sandbox_error(log) and (refused := remedies.sandbox_advice(log, bot, grants)):
            return [f"the bot kept playing, but its log shows a problem: {refused}"]
    return []


def _notes_on_shadowed_standard_modules(source: Source) -> list[str]:
    if source.digest == house_source("random").digest:
        return []
    scripts = [name for name in source.files if name.endswith(".py") and "/" not in name]
    return [remedies.shadowed_module_note(name) for name in scripts if Path(name).stem in sys.stdlib_module_names]


def _summarise_games_and_timings(
    source: Source, ruleset: Ruleset, limits: Limits, results: list[CheckResult]
) -> list[str]:
    reports, games = [report for result in results for report in result.reports], len(results)
    opponents = " and ".join(house_bots(ruleset.game, _HOUSE_OPPONENT_NAMES)) or "itself"
    against = f", against {opponents}" if len(ruleset.sides) > 1 else ""
    facts = [f"{source.name} played {counted(games, 'game')} of {ruleset}{against}."]
    if starts := [report.start_seconds for report in reports if report.start_seconds]:
        facts.append(f"  Start-up  {short_time(max(starts))} (the limit is {limits.start_time:g} s)")
    if moves := list(chain.from_iterable(report.move_seconds for report in reports)):
        limit = f"the limit is {limits.move_time:g} s" if limits.move_time else "the referee sets each turn's limit"
        bank = f", plus a bank of {limits.bank:g} s for each game" if limits.move_time or limits.bank else ""
        facts.append(
            f"  Moves     median {short_time(median(moves))}, slowest {short_time(max(moves))} ({limit}{bank})"
        )
    return [*facts, f"  Faults    {sum(len(result.faults) for result in results)}"]


def _describe_faults(ruleset: Ruleset, bot: str, result: CheckResult) -> list[str]:
    """Describe each distinct fault of a heat, with the bot's output, the position and advice on how to fix it."""
    heat, played = result.heat, result.played
    different: dict[tuple[str, str], tuple[GameRecord, Fault]] = {}
    for record, fault in result.faults:
        different.setdefault((fault.kind, "" if fault.kind == "illegal" else fault.message), (record, fault))
    accounts = []
    for record, fault in list(different.values())[:_MAX_FAULTS_SHOWN]:
        seat = fault.seat
        lines = [f"Fault: {fault.kind}" + ("" if fault.kind == "start" else f", in turn {fault.turn}, in seat {seat}")]
        lines.append(indent(fault.message, "  "))
        printed = "".join(text for turn, who, text in record.logs if (turn, who) == (fault.turn, seat))
        if log := (printed or played.report.seats[seat].log[-2000:] * ("\n" not in fault.message)).strip():
            lines += ["It printed:", indent(log, "  ")]
        game = (
            _replay_up_to_fault(ruleset, heat.deals[record.index], record, fault) if is_stepped(ruleset.game) else None
        )
        is_free_form = game and seat in game.acting() and game.legal(seat) is None
        if game and fault.kind != "start":
            lines += ["The position:", indent("\n".join(_format_position_and_legal_actions(game, seat)), "  ")]
        program, words = heat.seats[seat], f"{fault.message}\n{printed or played.report.seats[seat].log[-4000:]}"
        refused = remedies.sandbox_advice(words, bot, program.grants) if heat.limits.sandbox else None
        advice = remedies.fault_advice(fault, refused, program, kind := bot_kind(ruleset.game))
        if program.protocol == "jsonl" and "arena_protocol/_bot.py" in words:
            advice = remedies.KIT_WITH_JSONL_ADVICE
        elif kind == "kit" and is_free_form and (fault.kind == "illegal" or "NoneType" in fault.message):
            advice = remedies.free_form_advice()
        accounts.append("\n".join([*lines, f"To fix it: {advice}"]))
    return accounts


def _replay_up_to_fault(ruleset: Ruleset, deal: bytes, record: GameRecord, fault: Fault) -> Game:
    """Replay a record, and return the game as it stood just before a fault."""
    game = ruleset.start(deal)
    turns = 0
    for step in replay_steps(game, record.moves):
        turns += len(step)
        if turns >= fault.turn:
            break
    return game


def _format_position_and_legal_actions(game: Game, seat: int) -> list[str]:
    legal = [game.describe(seat, action) for action in game.legal(seat) or ()] if seat in game.acting() else []
    more = f"; and {len(legal) - _MAX_LEGAL_ACTIONS_SHOWN} more" if len(legal) > _MAX_LEGAL_ACTIONS_SHOWN else ""
    return [
        *game.picture(seat),
        *([f"Legal actions: {'; '.join(legal[:_MAX_LEGAL_ACTIONS_SHOWN])}{more}"] if legal else []),
    ]
