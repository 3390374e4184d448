"""Trying a bot in a few games, to say what is wrong with it."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from statistics import median
from textwrap import indent

from msgspec.structs import replace

from arena.config.tournament import TournamentConfig
from arena.games import Ruleset
from arena.games.luck import deal_from
from arena.games.stepper import replay_steps
from arena.league.bot_refs import find_bot
from arena.programs.errors import BuildError
from arena.programs.prepare import Preparer
from arena.programs.source import Source, house_source
from arena.records import Fault, GameRecord, Limits
from arena.referee.heat import Heat, HeatResult
from arena.shipped import HOUSE_BOTS
from arena.text import counted, escape_controls, escape_controls_in_lines, name_key, short_time
from arena.tournament.conditions import Conditions, hidden_paths, league_if_any, warn_of_gaps
from arena.workbench import remedies
from arena.workers.worker import Worker

_DEALS_IN_A_SEAT = 12
_SLOW_GAME = 0.2  # Seconds. A slower bot plays two games in the last seat only.
_FAULTS_SHOWN = 3
_LEGAL_SHOWN = 12
_SEED = "check"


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


async def check(bot: str, config: TournamentConfig, folder: Path, say: Callable[[str], None]) -> CheckReport:
    """Check a bot as the user names it, and record nothing."""
    hidden = hidden_paths(folder, config.file)
    with league_if_any(folder) as (league, cache):
        source = find_bot(bot, league, entering=False).source(league)
        warn_of_gaps(config.sandbox, say)
        conditions, preparer = Conditions(config.rules, config.limits, hidden), Preparer(cache, config, hidden, say)
        async with Worker() as worker:
            return await check_source(source, conditions, preparer, worker, config.seed or _SEED)


async def check_source(
    source: Source, conditions: Conditions, preparer: Preparer, worker: Worker, seed: str = _SEED
) -> CheckReport:
    ruleset = conditions.rules.load()
    report = CheckReport(source.name, notes=_naming_notes(source))
    if name_key(source.name) in HOUSE_BOTS and source.digest != house_source(name_key(source.name)).digest:
        report.problems.append(f'The name "{source.name}" is reserved for a house bot.\nTo mend it: rename the script.')
    try:
        program = await preparer.prepare(source)
    except BuildError as error:
        report.problems.append(f"{source.name}: {error}")
        return report
    opponents = [await preparer.prepare(house_source(name)) for name in ("random", "greedy")]

    def heat(seat: int, deals: int) -> Heat:
        seats = [program if one == seat else opponents[one % 2] for one in range(ruleset.players)]
        luck = [deal_from(seed, seat, deals, number) for number in range(deals)]
        return replace(conditions.heat(seats, luck), games_at_once=1, time_moves=True)

    tried = [(0, first := heat(0, 1), await worker.collect(first))]
    last = ruleset.players - 1
    slow = tried[0][2].report.play_seconds > _SLOW_GAME
    for seat in [last] if slow else dict.fromkeys([0, last // 2, last]):
        if not any(_faults(played, its_seat) for its_seat, _, played in tried):
            tried.append((seat, more := heat(seat, 2 if slow else _DEALS_IN_A_SEAT), await worker.collect(more)))

    report.facts = _facts(source, ruleset, conditions.limits, [(seat, played) for seat, _, played in tried])
    seat, final, played = tried[-1]
    report.problems += _explained(ruleset, final, played, seat)
    if report.passed and played.report.seats[seat].games > 1:
        await _try_many_at_once(report, ruleset, final, played, seat, worker)
    return report


async def _try_many_at_once(
    report: CheckReport, ruleset: Ruleset, heat: Heat, alone: HeatResult, seat: int, worker: Worker
) -> None:
    """A bot that keeps each game to itself plays the same moves, however many games it has at once."""

    def moves(played: HeatResult) -> list[bytes]:
        return [record.moves for record in played.records]

    together = await worker.collect(replace(heat, games_at_once=len(heat.deals)))
    if problems := _explained(ruleset, heat, together, seat):
        report.problems = [*problems, remedies.SHARED_STATE]
    elif moves(together) != moves(alone):
        if moves(await worker.collect(heat)) == moves(alone):
            report.problems.append(remedies.SHARED_STATE)
        else:
            report.notes.append(remedies.UNREPEATABLE)


def _naming_notes(source: Source) -> list[str]:
    if source.digest == house_source("random").digest:
        return []
    scripts = [name for name in source.files if name.endswith(".py") and "/" not in name]
    return [remedies.standard_name(name) for name in scripts if Path(name).stem in sys.stdlib_module_names]


def _faults(played: HeatResult, seat: int) -> list[tuple[GameRecord, Fault]]:
    return [(record, fault) for record in played.records for fault in record.faults if fault.seat == seat]


def _facts(source: Source, ruleset: Ruleset, limits: Limits, tried: list[tuple[int, HeatResult]]) -> list[str]:
    reports = [played.report.seats[seat] for seat, played in tried]
    games = sum(len(played.records) for _, played in tried)
    facts = [f"{source.name} played {counted(games, 'game')} of {ruleset}, against random and greedy."]
    if starts := [report.start_seconds for report in reports if report.games]:
        facts.append(f"  Start-up  {short_time(max(starts))} (the limit is {limits.start_time:g} s)")
    if moves := list(chain.from_iterable(report.move_seconds for report in reports)):
        facts.append(
            f"  Moves     median {short_time(median(moves))}, slowest {short_time(max(moves))}"
            f" (the limit is {limits.move_time:g} s, with a bank of {limits.bank:g} s for each game)"
        )
    return [*facts, f"  Faults    {sum(len(_faults(played, seat)) for seat, played in tried)}"]


def _explained(ruleset: Ruleset, heat: Heat, played: HeatResult, seat: int) -> list[str]:
    """One account for each different fault."""
    different: dict[tuple[str, str], tuple[GameRecord, Fault]] = {}
    for record, fault in _faults(played, seat):
        different.setdefault((fault.kind, "" if fault.kind == "illegal" else fault.message), (record, fault))
    accounts = []
    for record, fault in list(different.values())[:_FAULTS_SHOWN]:
        lines = [f"Fault: {fault.kind}" + ("" if fault.kind == "start" else f", in turn {fault.turn}, in seat {seat}")]
        lines.append(indent(fault.message, "  "))
        printed = "".join(text for turn, who, text in record.logs if (turn, who) == (fault.turn, seat))
        if log := (printed or played.report.seats[seat].log[-2000:] * ("\n" not in fault.message)).strip():
            lines += ["It printed:", indent(log, "  ")]
        if fault.kind != "start":
            lines += [
                "The position:",
                indent("\n".join(_position(ruleset, heat.deals[record.index], record, fault)), "  "),
            ]
        accounts.append("\n".join([*lines, f"To mend it: {remedies.remedy(fault)}"]))
    return accounts


def _position(ruleset: Ruleset, deal: bytes, record: GameRecord, fault: Fault) -> list[str]:
    game = ruleset.start(deal)
    turns = 0
    for step in replay_steps(game, record.moves):
        turns += len(step)
        if turns >= fault.turn:
            break
    legal = (
        [game.describe(fault.seat, action) for action in game.legal(fault.seat)] if fault.seat in game.acting() else []
    )
    more = f"; and {len(legal) - _LEGAL_SHOWN} more" * (len(legal) > _LEGAL_SHOWN)
    return [*game.picture(fault.seat), *([f"Legal: {'; '.join(legal[:_LEGAL_SHOWN])}{more}"] if legal else [])]
