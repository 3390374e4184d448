"""Check a game that has its own referee. Each deal is played twice, and both games must be the same.

Arena does not know the game's protocol, so it plays with two simple test bots, called probes. One answers "1" to every
line, which is enough for many referees to finish a game. The other never answers. Both log a checksum of each line that
they receive.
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

_PROBE_BOT_TEMPLATE = """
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
_ANSWERING_BOT_SOURCE, _SILENT_BOT_SOURCE = (
    _PROBE_BOT_TEMPLATE.format(patience=None, answer=b"1\n", status=0),
    _PROBE_BOT_TEMPLATE.format(patience=0.3, answer=b"", status=1),
)
_MAX_DEALS_PER_PROBE_BOT = 6
_MIN_UNREPEATABLE_GAMES_TO_REPORT = 2  # A single difference may come from the order in which two bots happened to end.


@dataclass
class RefereeReport:
    """The result of checking a game with its own referee: the games played, the problems found, and notes."""

    games: int = 0
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class _SelfPlayResults:
    """The games of one bot against itself, with two games for each deal, and any failure of the referee."""

    pairs: list[Sequence[GameRecord]]
    failure: str = ""

    @property
    def has_results(self) -> bool:
        return bool(self.pairs) and not self.failure


async def check_referee(contest: Contest, bot: str | None, deals: int, say: Say) -> RefereeReport:
    """Check that a game's own referee gives results and follows its seed, and return the report.

    The games are played with Arena's test bots, and also with `bot` if it is given.
    """
    contest.check_game_runs_here()
    probing = replace(contest, settings=contest.settings | Settings({"move_time": 1.0, "bank": 0.0}))
    with contest.preparer(say, temporary=True) as preparer:
        async with Worker() as worker:

            async def probe(code: str) -> _SelfPlayResults:
                program = await preparer.require(source_of("probe", {"probe.py": code.encode()}, "probe"))
                return await _play_each_deal_twice(probing, worker, program, min(deals, _MAX_DEALS_PER_PROBE_BOT))

            probes = [await probe(_ANSWERING_BOT_SOURCE)]
            if not probes[0].has_results:
                probes.append(await probe(_SILENT_BOT_SOURCE))
            own = None
            if bot is not None:
                program = await preparer.require(contest.source_of(find_bot(bot, None, entering=False), None))
                own = await _play_each_deal_twice(contest, worker, program, deals)
    return _build_referee_report(contest, probes, own)


async def _play_each_deal_twice(contest: Contest, worker: Worker, program: Program, deals: int) -> _SelfPlayResults:
    players, run = contest.ruleset.players, _SelfPlayResults([])
    try:
        for number in range(deals):
            heat = contest.conditions.heat([program] * players, [deal_from("check", number)] * 2)
            # With roles, the referee's process is reused for the next heat.
            roles = tuple(Role(0, seat, 0) for seat in range(players))
            run.pairs.append(records := (await worker.collect(structs.replace(heat, roles=roles))).records)
            if failure := records[0].stats.get("referee_failed"):
                run.failure = f"the referee gave no result after a bot's fault: {failure}."
        await worker.collect(Release())
    except MachineError:
        raise
    except HarnessError as error:
        run.failure = str(error)
    return run


def _build_referee_report(
    contest: Contest, probes: Sequence[_SelfPlayResults], own: _SelfPlayResults | None
) -> RefereeReport:
    runs = [*probes, *filter(None, [own])]
    report = RefereeReport(sum(len(pair) for run in runs for pair in run.pairs))
    if own and own.failure:
        report.problems.append(own.failure)
    elif not own and not any(run.has_results for run in probes):
        report.problems.append(
            f"{probes[0].failure}\nArena's test bots do not know this game. If the referee only needs valid answers,"
            " give a real bot with --bot."
        )
    differences = [sum(not _have_same_input(*pair) for pair in run.pairs) for run in probes]
    differences.append(sum(not _have_same_scores_and_ranks(*pair) for pair in probes[0].pairs))
    if own:  # The user's bot may be random, so compare only the games in which its moves were the same.
        differences.append(
            sum(one.moves == other.moves and not _have_same_scores_and_ranks(one, other) for one, other in own.pairs)
        )
    if max(differences) >= min(_MIN_UNREPEATABLE_GAMES_TO_REPORT, max(len(run.pairs) for run in runs) or 1):
        report.problems.append(_seed_ignored_message(contest))
    elif len(probes[-1].pairs) > len(probes) and all(map(_all_deals_gave_same_game, probes)):
        report.notes.append(
            "every seed gave the test bots the same game. If the game is random, check that it uses the seed."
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


def _all_deals_gave_same_game(run: _SelfPlayResults) -> bool:
    return len({(*_input_checksums_by_seat(pair[0]), *pair[0].scores) for pair in run.pairs}) <= 1


def _input_checksums_by_seat(record: GameRecord) -> list[str]:
    logs = {seat: text for _, seat, text in record.logs}
    return [logs.get(seat, "") for seat in range(len(record.scores))]


def _have_same_input(one: GameRecord, other: GameRecord) -> bool:
    """Return whether the test bots received the same input in two games.

    A bot may be ended before it reads the last message, so one game's input may be shorter.
    """
    return all(
        a.startswith(b) or b.startswith(a)
        for a, b in zip(_input_checksums_by_seat(one), _input_checksums_by_seat(other), strict=True)
    )


def _have_same_scores_and_ranks(one: GameRecord, other: GameRecord) -> bool:
    return (one.scores, one.ranks) == (other.scores, other.ranks)


def _seed_ignored_message(contest: Contest) -> str:
    game = contest.ruleset.game
    lacks_seed = issubclass(game, CommandGame) and "{seed}" not in game.referee.command
    fix = "If it accepts a seed, pass {seed} in the command." if lacks_seed else "Use only the seed for randomness."
    return (
        f"the referee ignores its seed: the same seed and the same answers gave different games. {fix} You can still"
        " run tournaments, and the ratings will be right. They only need more games, because luck does not cancel out."
    )
