"""Checking a game that has its own referee. Each deal is played twice, and both games must go the same way.

Arena does not know the game's protocol, so it uses two probes as bots. One answers "1" to every line, which is enough
for many referees to finish a game. The other never answers. Both log a checksum of each line that they are sent.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs

from arena.config.settings import Settings
from arena.contest.contest import Contest, Say
from arena.errors import HarnessError
from arena.games.luck import deal_from
from arena.games.outside.command import CommandGame
from arena.league.bot_refs import find_bot
from arena.programs.source import source_of
from arena.records import GameRecord, Program, Role
from arena.referee.heat import Release
from arena.sandbox.errors import MachineError
from arena.text import counted
from arena.workers.worker import Worker

_PROBE = """
import os, select, sys, zlib
lines, unfinished = 0, b""
while select.select([0], [], [], {patience} if lines else None)[0] and (data := os.read(0, 65536)):
    *whole, unfinished = (unfinished + data).split(b"\\n")
    sums = [format(zlib.crc32(line), "x") for line in whole[: max(800 - lines, 0)]]
    os.write(2, "".join(one + " " for one in sums).encode())
    os.write(1, {answer!r} * len(whole))
    lines += len(whole)
sys.exit({status})
"""
_ANSWERING, _SILENT = (
    _PROBE.format(patience=None, answer=b"1\n", status=0),
    _PROBE.format(patience=0.3, answer=b"", status=1),
)
_PROBE_DEALS = 6
_DIFFERENCES = 2  # One alone may come from the order in which two bots happened to end.


@dataclass
class RefereeReport:
    games: int = 0
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class _Trial:
    """The games of one bot against itself."""

    pairs: list[Sequence[GameRecord]]
    failure: str = ""

    @property
    def has_results(self) -> bool:
        return bool(self.pairs) and not self.failure


async def check_referee(contest: Contest, bot: str | None, deals: int, say: Say) -> RefereeReport:
    contest.check_game_runs_here()
    probing = replace(contest, settings=contest.settings | Settings({"move_time": 1.0, "bank": 0.0}))
    with contest.preparer(say, temporary=True) as preparer:
        async with Worker() as worker:

            async def probe(code: str) -> _Trial:
                program = await preparer.require(source_of("probe", {"probe.py": code.encode()}, "probe"))
                return await _play(probing, worker, program, min(deals, _PROBE_DEALS))

            probes = [await probe(_ANSWERING)]
            if not probes[0].has_results:
                probes.append(await probe(_SILENT))
            own = None
            if bot is not None:
                program = await preparer.require(contest.source_of(find_bot(bot, None, entering=False), None))
                own = await _play(contest, worker, program, deals)
    return _report(contest, probes, own)


async def _play(contest: Contest, worker: Worker, program: Program, deals: int) -> _Trial:
    players, trial = contest.ruleset.players, _Trial([])
    try:
        for number in range(deals):
            heat = contest.conditions.heat([program] * players, [deal_from("check", number)] * 2)
            roles = tuple(Role(0, seat, 0) for seat in range(players))  # They keep the referee for the next heat.
            trial.pairs.append(records := (await worker.collect(structs.replace(heat, roles=roles))).records)
            if failure := records[0].stats.get("referee_failed"):
                trial.failure = f"the referee gave no result after a bot's fault: {failure}."
        await worker.collect(Release())
    except MachineError:
        raise
    except HarnessError as error:
        trial.failure = str(error)
    return trial


def _report(contest: Contest, probes: Sequence[_Trial], own: _Trial | None) -> RefereeReport:
    trials = [*probes, *filter(None, [own])]
    report = RefereeReport(sum(len(pair) for trial in trials for pair in trial.pairs))
    if own and own.failure:
        report.problems.append(own.failure)
    elif not own and not any(trial.has_results for trial in probes):
        report.problems.append(
            f"{probes[0].failure}\nArena's test bots do not know this game. If the referee only needs valid answers,"
            " give a real bot with --bot."
        )
    differences = [sum(not _same_input(*pair) for pair in trial.pairs) for trial in probes]
    differences.append(sum(not _same_result(*pair) for pair in probes[0].pairs))
    if own:  # It may have luck of its own.
        differences.append(sum(one.moves == other.moves and not _same_result(one, other) for one, other in own.pairs))
    if max(differences) >= min(_DIFFERENCES, max(len(trial.pairs) for trial in trials) or 1):
        report.problems.append(_ignores_seed(contest))
    elif len(probes[-1].pairs) > len(probes) and all(map(_has_only_one_game, probes)):
        report.notes.append(
            "every seed gave the test bots the same game. If the game has luck, check that it uses the seed."
        )
    if own and (faults := [fault for pair in own.pairs for record in pair for fault in record.faults]):
        report.notes.append(
            f"the bot had {counted(len(faults), 'fault')}, so not all of the game was tried. Run `arena check` on it."
        )
    elif not own and not report.problems:
        report.notes.append(
            "Arena's test bots do not know this game, so it may have ended early. To try whole games, give --bot."
        )
    return report


def _has_only_one_game(trial: _Trial) -> bool:
    return len({(*_inputs(pair[0]), *pair[0].scores) for pair in trial.pairs}) <= 1


def _inputs(record: GameRecord) -> list[str]:
    logs = {seat: text for _, seat, text in record.logs}
    return [logs.get(seat, "") for seat in range(len(record.scores))]


def _same_input(one: GameRecord, other: GameRecord) -> bool:
    """A bot may be ended before it has read the last message, so one game's input may be shorter."""
    return all(a.startswith(b) or b.startswith(a) for a, b in zip(_inputs(one), _inputs(other), strict=True))


def _same_result(one: GameRecord, other: GameRecord) -> bool:
    return (one.scores, one.ranks) == (other.scores, other.ranks)


def _ignores_seed(contest: Contest) -> str:
    game = contest.ruleset.game
    lacks_seed = issubclass(game, CommandGame) and "{seed}" not in game.referee.command
    fix = "Pass {seed} to it in the command." if lacks_seed else "Have it take all its luck from the seed."
    return (
        f"the referee ignores its seed: the same seed and the same answers gave different games. {fix} Tournaments work"
        " without that, but luck then does not cancel between the seats, so ratings need more games."
    )
