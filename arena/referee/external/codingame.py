"""Playing a CodinGame game. Arena takes the place of the SDK's runner: it steps the referee, and asks the bots."""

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
from arena.referee.connection import Pipes, late
from arena.referee.external.java_host import JavaHost, Step, message
from arena.referee.external.lines_format import LinesFormat
from arena.referee.external.referee import Outcome, Tried, replay_file
from arena.referee.external.text_seat import TextSeat
from arena.sandbox.errors import BotProcessError, MachineError
from arena.sandbox.toolchains import missing_java
from arena.sandbox.workdir import Workdir

_GAMES_A_PROCESS = 1000  # A referee may leak memory, since it expects to play only one game.
_MOST_STEPS = 100_000
_NODE_GLOBALS = str(Path(__file__).resolve().with_name("codingame.cjs"))
# The protocol has no message for an invalid move. A referee drops the player, and says why in its own words.
_SAYS_INVALID = re.compile(
    r"invalid|illegal|wrong|unrecogni|unknown|expected|\bbad\b|disqualif|not allowed|already|malform|error|can(no|')t",
    re.I,
)
_SAYS_TIMEOUT = re.compile(r"time ?d? ?out", re.I)


@dataclass
class _Player:
    seat: TextSeat
    format: LinesFormat = field(default_factory=LinesFormat)
    outbox: bytearray = field(default_factory=bytearray)
    pipes: Pipes | None = None
    last_answer: Sequence[str] = ()
    remarks: list[str] = field(default_factory=list)  # What the referee has said of it since that answer.

    async def ask(self, lines: Sequence[str], wanted: int, limit: float) -> tuple[Sequence[str], float] | None:
        """Return the answer and its seconds, or None if the bot has a fault. `limit` is the referee's."""
        seat, text = self.seat, "".join(f"{line}\n" for line in lines).encode()
        if not seat.fault:
            self.outbox += text
        if not wanted or seat.fault:
            return None if wanted else ((), 0.0)
        if seat.limits.move_time:  # The organiser has set one. The first turn keeps the referee's if that is longer.
            limit = seat.limits.move_time if self.pipes else max(limit, seat.limits.move_time)
        try:
            # A bot starts at its first turn, so that its start is on its own clock and competes with nothing.
            self.pipes = self.pipes or Pipes(await seat.start(node_preload=_NODE_GLOBALS), self.outbox, self.format)
            self.last_answer, seconds = await self._answer(self.pipes, wanted, limit + seat.bank)
        except BotProcessError as error:
            fault = (await seat.end(self.pipes.process, error) if self.pipes else None) or error
            seat.blame(fault.kind, fault.message)
            return None
        seat.add_move(seconds, limit)
        seat.answers_hash.update("\n".join([*self.last_answer, ""]).encode())
        self.remarks = []
        return self.last_answer, seconds

    async def _answer(self, pipes: Pipes, wanted: int, allowed: float) -> tuple[Sequence[str], float]:
        self.format.wanted = wanted
        if early := self.format.feed(b""):
            pipes.send()
            answers, seconds = early, pipes.clock.settle()
        else:
            answers, seconds = pipes.receive_quickly() or await pipes.receive(allowed)
        if seconds > allowed:
            raise late(allowed)
        return [pipes.process.redact(line) for line in answers[0]], seconds

    def note_remarks(self, step: Step) -> None:
        tooltips, number = step.get("TOOLTIP", ()), str(self.seat.number)
        self.remarks += [text for text, who in zip(tooltips[::2], tooltips[1::2], strict=False) if who == number]
        self.remarks += [line for line in step.get("SUMMARY", ()) if f"${number}" in line]

    def blame_if_dropped(self, scores: Sequence[int]) -> None:
        """Note a fault if the referee says that it dropped the bot for its last answer."""
        seat, score, remarks = self.seat, scores[self.seat.number], self.remarks[:6]
        answers, words = len(seat.report.move_seconds), re.sub(r"[¤§]\w+[¤§]", "", " ".join(remarks))[:500]
        if answers and (score < 0 or min(scores) == score < max(scores)):
            if _SAYS_TIMEOUT.search(words):  # From version 4.7 on, the SDK counts the turns that are slightly late.
                seat.blame("timeout", f"the referee says: {words}", answers)
            elif score < 0 and (answers == 1 or _SAYS_INVALID.search(words)):
                played, reason = "\n".join(self.last_answer)[:200], f" It says: {words}" * bool(words)
                seat.blame("illegal", f"answered {played!r}, and the referee dropped it.{reason}", answers)


class CodinGameReferee:
    def __init__(self, ruleset: Ruleset, workdir: Workdir) -> None:
        assert issubclass(ruleset.game, RefereeGame)
        if reason := missing_java():
            raise MachineError(f"{ruleset.game.name} {reason}")
        self._folder = Path(tempfile.mkdtemp(dir=workdir.path))
        (self._jar,) = unpack(ruleset.game.path, self._folder).iterdir()
        self._name, self._options = ruleset.game.name, ruleset.options
        self._host: JavaHost | None = None
        self._games = 0

    async def aclose(self) -> None:
        await self._stop()
        remove_tree(self._folder)

    async def _stop(self) -> None:
        host, self._host = self._host, None
        if host:
            await host.aclose()

    async def play(self, seed: int, seats: Sequence[TextSeat], tried: Tried) -> Outcome:
        self._games += 1
        if self._games % _GAMES_A_PROCESS == 0:
            await self._stop()
        if not self._host:
            self._host = JavaHost(self._name, self._jar, self._options["league"])
            await self._host.start()
        try:
            return await self._play(self._host, seed, [_Player(seat) for seat in seats])
        except HarnessError as error:
            if isinstance(error, MachineError) or any(seat.report.starts for seat in seats):
                raise
            league = "--set league=2"
            raise HarnessError(
                f"{error}\nThe game may not have league {self._options['league']}. Give its own, as in {league}"
            ) from None
        except (LookupError, ValueError) as error:
            raise self._host.failure(f"it sent a message that Arena cannot read ({error!r}).") from None

    async def _play(self, host: JavaHost, seed: int, players: list[_Player]) -> Outcome:
        parameters = [*self._options["parameters"].split(), f"seed={seed}"]
        request, replay = b"\0" + message("INIT", [str(len(players)), *parameters]), _Replay(len(players))
        wants_times = False
        for _ in range(_MOST_STEPS):
            replay.add_step(step := await host.step(request))
            wants_times |= "MONITORING" in step
            for player in players:
                player.note_remarks(step)
            if "SCORES" in step:
                return _outcome(host, step, players, replay)
            seat, wanted, milliseconds = map(int, step["NEXT_PLAYER_INFO"])
            answer = await players[seat].ask(step.get("NEXT_PLAYER_INPUT", ()), wanted, milliseconds / 1000)
            replay.add_answer(seat, answer and answer[0])
            if answer:
                times = [str(int(1000 * answer[1]))] if wants_times else []
                request = message("SET_PLAYER_OUTPUT", [*times, *answer[0]])
            else:
                request = message("SET_PLAYER_TIMEOUT")
        raise host.failure(f"a game had not ended after {_MOST_STEPS:,} turns.")


def _outcome(host: JavaHost, step: Step, players: Sequence[_Player], replay: "_Replay") -> Outcome:
    by_seat = {int(line.split()[0]): int(line.split()[1]) for line in step["SCORES"]}
    scores = [by_seat[player.seat.number] for player in players]
    if not any(player.seat.report.starts for player in players):
        raise host.failure("it ended the game before any bot had a turn. Check the options and the number of players.")
    for player in players:
        player.blame_if_dropped(scores)
    return Outcome([*scores], scores, {}, replay_file(".json", json.encode(replay.finish(step, by_seat))))


class _Replay:
    """Builds the game.json that the SDK's viewer reads. The bots' stderr is private, and is left out."""

    def __init__(self, players: int) -> None:
        self._outputs: dict[str, list[str | None]] = {str(seat): [None] for seat in range(players)}
        self._views: list[str] = []
        self._summaries: list[str] = []
        self._tooltips: list[dict[str, Any]] = []

    def add_step(self, step: Step) -> None:
        tooltips = step.get("TOOLTIP", ())
        for text, seat in zip(tooltips[::2], tooltips[1::2], strict=False):
            if seat.isdecimal():
                self._tooltips.append({"text": text, "event": int(seat), "turn": len(self._views)})
        self._views.append(_text(step.get("VIEW", ())))
        self._summaries.append(_text(step.get("SUMMARY", ())))

    def add_answer(self, seat: int, answer: Sequence[str] | None) -> None:
        for number, outputs in self._outputs.items():
            outputs.append(_text(answer) if answer is not None and number == str(seat) else None)

    def finish(self, last: Step, scores: dict[int, int]) -> dict[str, Any]:
        return {
            "outputs": self._outputs | {"referee": [""] * len(self._views)},
            "errors": {name: [None] * len(self._views) for name in (*self._outputs, "referee")},
            "summaries": self._summaries,
            "views": self._views,
            "scores": scores,
            "uinput": [_text(last.get("UINPUT", ()))],
            "metadata": _text(last.get("METADATA", ())),
            "tooltips": self._tooltips,
            "ids": {seat: seat for seat in scores},
            "agents": [{"index": seat, "agentId": seat, "name": f"Player {seat}"} for seat in scores],
        }


def _text(lines: Sequence[str]) -> str:
    return "\n".join([*lines, ""])
