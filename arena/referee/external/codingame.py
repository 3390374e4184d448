"""Playing a CodinGame game. Arena replaces the SDK's runner: it steps the referee, and asks the bots for moves."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec import json

from arena.disk import remove_tree
from arena.errors import HarnessError
from arena.games.outside.base import RefereeGame
from arena.games.outside.package import unpack
from arena.games.ruleset import Ruleset
from arena.referee.connection import Pipes, timeout_fault
from arena.referee.external.java_host import JavaHost, Step, message
from arena.referee.external.referee import Outcome, RuledOutSeats, replay_file
from arena.referee.external.text_seat import TextSeat
from arena.referee.formats import Format
from arena.sandbox.errors import BotProcessError, MachineError
from arena.sandbox.toolchains import missing_java
from arena.sandbox.workdir import Workdir

_MAX_ANSWER_BYTES = 64 * 1024
# The referee treats most of these characters as line ends, so a bot could use them to forge Arena's next messages.
_HIDDEN_LINE_BREAK_PATTERN = re.compile("[\0\r\x85\u2028\u2029]")

_MAX_GAMES_PER_JAVA_PROCESS = 1000  # A referee may leak memory, because it expects to play only one game.
_MAX_STEPS_PER_GAME = 100_000
_NODE_PRELOAD_SCRIPT_PATH = str(Path(__file__).resolve().with_name("codingame.cjs"))
# The SDK's protocol has no message for an invalid move. A referee drops the player, and gives the reason as free text.
_INVALID_MOVE_REMARK_PATTERN = re.compile(
    r"invalid|illegal|wrong|unrecogni|unknown|expected|\bbad\b|disqualif|not allowed|already|malform|error|can(no|')t",
    re.I,
)
_TIMEOUT_REMARK_PATTERN = re.compile(r"time ?d? ?out", re.I)


class LinesFormat(Format):
    """The output format of a CodinGame bot, in which an answer is `wanted` lines of text.

    Extra lines are saved for later turns, as in the SDK's runner.
    """

    __slots__ = ("_buffer", "wanted")

    def __init__(self) -> None:
        super().__init__()
        self._buffer = b""
        self.wanted = 1

    @staticmethod
    def encode_into(message: Any, buffer: bytearray, offset: int, /) -> None:
        buffer += f"{message}\n".encode()

    def feed(self, data: bytes) -> Sequence[list[str]]:
        self._buffer += data
        *lines, rest = self._buffer.split(b"\n", self.wanted)
        is_whole = len(lines) == self.wanted
        if len(self._buffer) - len(rest) * is_whole > _MAX_ANSWER_BYTES:
            self._error_message = f"wrote an answer of more than {_MAX_ANSWER_BYTES // 1024} KiB"
        if self._error_message or not is_whole:
            return ()
        self._buffer = rest
        return [
            [_HIDDEN_LINE_BREAK_PATTERN.sub(" ", line.decode(errors="replace").removesuffix("\r")) for line in lines]
        ]

    @property
    def unfinished(self) -> bool:
        return False

    @property
    def stray(self) -> bytes:
        return b""


@dataclass
class _CodinGamePlayer:
    """One bot in one CodinGame game, with its pipes and its latest answer."""

    seat: TextSeat
    format: LinesFormat = field(default_factory=LinesFormat)
    outbox: bytearray = field(default_factory=bytearray)
    pipes: Pipes | None = None
    last_answer: Sequence[str] = ()
    remarks: list[str] = field(default_factory=list)  # The referee's comments on this bot since its latest answer.

    async def ask(self, lines: Sequence[str], wanted: int, limit: float) -> tuple[Sequence[str], float] | None:
        """Send the bot its input, and return its `wanted` lines of answer and their seconds, or None after a fault.

        `limit` is the time in seconds that the referee allows for this turn.
        """
        seat, text = self.seat, "".join(f"{line}\n" for line in lines).encode()
        if not seat.fault:
            self.outbox += text
        if not wanted or seat.fault:
            return None if wanted else ((), 0.0)
        # The organiser's move time applies, but the first turn keeps the referee's limit if that is longer.
        if seat.limits.move_time:
            limit = seat.limits.move_time if self.pipes else max(limit, seat.limits.move_time)
        try:
            # A bot starts at its first turn, so that its start-up is charged to it and competes with no other process.
            self.pipes = self.pipes or Pipes(
                await seat.start(node_preload=_NODE_PRELOAD_SCRIPT_PATH), self.outbox, self.format
            )
            self.last_answer, seconds = await self._read_answer_lines(self.pipes, wanted, limit, limit + seat.bank)
        except BotProcessError as error:
            fault = (await seat.end(self.pipes.process, error) if self.pipes else None) or error
            seat.blame(fault.kind, fault.message)
            return None
        seat.add_move(seconds, limit)
        seat.answers_hash.update("\n".join([*self.last_answer, ""]).encode())
        self.remarks = []
        return self.last_answer, seconds

    async def _read_answer_lines(
        self, pipes: Pipes, wanted: int, move_time: float, allowed: float
    ) -> tuple[Sequence[str], float]:
        self.format.wanted = wanted
        if early := self.format.feed(b""):
            pipes.send()
            answers, seconds = early, pipes.clock.settle()
        else:
            answers, seconds = pipes.receive_quickly() or await pipes.receive(move_time, allowed)
        if seconds > allowed:
            raise timeout_fault(move_time, allowed)
        return [pipes.process.redact(line) for line in answers[0]], seconds

    def note_remarks(self, step: Step) -> None:
        """Collect the tooltips and summary lines of a referee's step that are about this bot."""
        tooltips, number = step.get("TOOLTIP", ()), str(self.seat.number)
        self.remarks += [text for text, who in zip(tooltips[::2], tooltips[1::2], strict=False) if who == number]
        self.remarks += [line for line in step.get("SUMMARY", ()) if f"${number}" in line]

    def blame_if_dropped(self, scores: Sequence[int]) -> None:
        """Record a fault if the referee's scores and comments show that it dropped the bot for its last answer."""
        seat, score, remarks = self.seat, scores[self.seat.number], self.remarks[:6]
        answers, words = len(seat.report.move_seconds), re.sub(r"[¤§]\w+[¤§]", "", " ".join(remarks))[:500]
        if answers and (score < 0 or min(scores) == score < max(scores)):
            # From version 4.7 on, the SDK counts the turns that are slightly late.
            if _TIMEOUT_REMARK_PATTERN.search(words):
                seat.blame("timeout", f"the referee says: {words}", answers)
            elif score < 0 and (answers == 1 or _INVALID_MOVE_REMARK_PATTERN.search(words)):
                played, reason = "\n".join(self.last_answer)[:200], f" The referee says: {words}" * bool(words)
                seat.blame(
                    "illegal", f"answered {played!r}, and the referee removed it from the game.{reason}", answers
                )


class CodinGameReferee:
    """A referee that plays games with a CodinGame jar, and reuses one Java process for many games."""

    def __init__(self, ruleset: Ruleset, workdir: Workdir) -> None:
        assert issubclass(ruleset.game, RefereeGame)
        if reason := missing_java():
            raise MachineError(f"{ruleset.game.name} {reason}")
        self._directory = Path(tempfile.mkdtemp(dir=workdir.path))
        (self._jar,) = unpack(ruleset.game.path, self._directory).iterdir()
        self._name, self._options = ruleset.game.name, ruleset.options
        self._host: JavaHost | None = None
        self._games_started = 0

    async def aclose(self) -> None:
        await self._stop_java_host()
        remove_tree(self._directory)

    async def _stop_java_host(self) -> None:
        host, self._host = self._host, None
        if host:
            await host.aclose()

    async def play(self, seed: int, seats: Sequence[TextSeat], ruled_out: RuledOutSeats) -> Outcome:
        self._games_started += 1
        if self._games_started % _MAX_GAMES_PER_JAVA_PROCESS == 0:
            await self._stop_java_host()
        if not self._host:
            self._host = JavaHost(self._name, self._jar, self._options["league"])
            await self._host.start()
        try:
            return await self._run_game_loop(self._host, seed, [_CodinGamePlayer(seat) for seat in seats])
        except HarnessError as error:
            if isinstance(error, MachineError) or any(seat.report.starts for seat in seats):
                raise
            league = "--set league=2"
            raise HarnessError(
                f"{error}\nThe game may not have league {self._options['league']}. Choose another, as in {league}"
            ) from None
        except (LookupError, ValueError) as error:
            raise self._host.failure(f"it sent a message that Arena cannot read ({error!r}).") from None

    async def _run_game_loop(self, host: JavaHost, seed: int, players: list[_CodinGamePlayer]) -> Outcome:
        parameters = [*self._options["parameters"].split(), f"seed={seed}"]
        request, replay = b"\0" + message("INIT", [str(len(players)), *parameters]), _ReplayBuilder(len(players))
        wants_times = False
        for _ in range(_MAX_STEPS_PER_GAME):
            replay.add_step(step := await host.step(request))
            wants_times |= "MONITORING" in step
            for player in players:
                player.note_remarks(step)
            if "SCORES" in step:
                return _outcome_from_final_step(host, step, players, replay)
            seat, wanted, milliseconds = map(_parse_java_int, step["NEXT_PLAYER_INFO"])
            answer = await players[seat].ask(step.get("NEXT_PLAYER_INPUT", ()), wanted, milliseconds / 1000)
            replay.add_answer(seat, answer and answer[0])
            if answer:
                times = [str(int(1000 * answer[1]))] if wants_times else []
                request = message("SET_PLAYER_OUTPUT", [*times, *answer[0]])
            else:
                request = message("SET_PLAYER_TIMEOUT")
        raise host.failure(f"a game had not ended after {_MAX_STEPS_PER_GAME:,} turns.")


def _parse_java_int(text: str) -> int:
    """Parse a number from the referee. Raise `ValueError` unless it fits in the 32 bits that the SDK uses."""
    if not -(2**31) <= (number := int(text)) < 2**31:
        raise ValueError(f"{text:.40} is out of range")
    return number


def _outcome_from_final_step(
    host: JavaHost, step: Step, players: Sequence[_CodinGamePlayer], replay: "_ReplayBuilder"
) -> Outcome:
    by_seat = {int(line.split()[0]): _parse_java_int(line.split()[1]) for line in step["SCORES"]}
    scores = [by_seat[player.seat.number] for player in players]
    if not any(player.seat.report.starts for player in players):
        raise host.failure("it ended the game before any bot had a turn. Check the options and the number of players.")
    for player in players:
        player.blame_if_dropped(scores)
    return Outcome([*scores], scores, {}, replay_file(".json", json.encode(replay.finish(step, by_seat))))


class _ReplayBuilder:
    """A builder of the game.json file that the SDK's viewer reads. It leaves out the bots' stderr, which is private."""

    def __init__(self, players: int) -> None:
        self._outputs: dict[str, list[str | None]] = {str(seat): [None] for seat in range(players)}
        self._views: list[str] = []
        self._summaries: list[str] = []
        self._tooltips: list[dict[str, Any]] = []

    def add_step(self, step: Step) -> None:
        """Add the view, summary and tooltips of a referee's step to the replay."""
        tooltips = step.get("TOOLTIP", ())
        for text, seat in zip(tooltips[::2], tooltips[1::2], strict=False):
            if seat.isdecimal():
                self._tooltips.append({"text": text, "event": int(seat), "turn": len(self._views)})
        self._views.append(_join_lines(step.get("VIEW", ())))
        self._summaries.append(_join_lines(step.get("SUMMARY", ())))

    def add_answer(self, seat: int, answer: Sequence[str] | None) -> None:
        """Add a seat's answer to the replay. The answer is None if the bot failed."""
        for number, outputs in self._outputs.items():
            outputs.append(_join_lines(answer) if answer is not None and number == str(seat) else None)

    def finish(self, last: Step, scores: dict[int, int]) -> dict[str, Any]:
        """Return the complete replay as JSON data, given the referee's last step and the scores by seat."""
        return {
            "outputs": self._outputs | {"referee": [""] * len(self._views)},
            "errors": {name: [None] * len(self._views) for name in (*self._outputs, "referee")},
            "summaries": self._summaries,
            "views": self._views,
            "scores": scores,
            "uinput": [_join_lines(last.get("UINPUT", ()))],
            "metadata": _join_lines(last.get("METADATA", ())),
            "tooltips": self._tooltips,
            "ids": {seat: seat for seat in scores},
            "agents": [{"index": seat, "agentId": seat, "name": f"Player {seat}"} for seat in scores],
        }


def _join_lines(lines: Sequence[str]) -> str:
    return "\n".join([*lines, ""])
