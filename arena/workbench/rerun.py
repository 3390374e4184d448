"""Giving one seat's recorded messages to a script, and saying where it now chooses differently."""

from collections.abc import Callable, Sequence
from time import monotonic
from typing import Any

from arena.games import Game, Ruleset
from arena.games.game import Action
from arena.games.luck import seat_seed
from arena.games.moves import replay_steps
from arena.league.games import StoredGame
from arena.league.tournaments import StoredTournament
from arena.referee import wire
from arena.referee.foreground import Foreground, in_foreground
from arena.referee.heat import BotProcessError, Program
from arena.text import counted, short_time
from arena.workbench.story import indented

_GAME = 1  # The game's id on the wire: the process is fresh, and plays no other.


class Rerun:
    """The game goes on as it was recorded, whatever the script answers. `show` is given the lines of the account."""

    def __init__(
        self,
        record: StoredGame,
        tournament: StoredTournament,
        ruleset: Ruleset,
        seat: int,
        show: Callable[[Sequence[str]], None],
    ) -> None:
        self._record = record
        self._tournament = tournament
        self._ruleset = ruleset
        self._seat = seat
        self._show = show
        self._game: Game = ruleset.start(record.deal, [seat])
        self._fault = next((fault for fault in record.faults if fault.seat == seat), None)
        self._turn = 0  # The one that the script is deciding, among those of all seats.
        self._asked = 0
        self._differing: list[int] = []

    def run(self, program: Program) -> bool:
        """False if the script has a fault."""
        try:
            with in_foreground(program, self._tournament.rules.game) as script:
                self._converse(script)
        except BotProcessError as lost:
            if lost.message.endswith("BdbQuit"):
                self._show([f"You left the debugger in turn {self._turn}."])
                return True
            self._show(self._failure(lost))
            return False
        self._show(["", self._summary()])
        return True

    def _converse(self, script: Foreground) -> None:
        game, seat, record, limits = self._game, self._seat, self._record, self._tournament.limits
        script.send(wire.hello(self._ruleset, limits))
        ready = wire.read_ready(script.receive())

        def wrapped(part: Any, wanted: bool) -> Any:
            return None if not wanted else wire.encode(part) if ready.packed else part

        script.send(wire.Start(_GAME, seat, seat_seed(record.deal, seat)))
        # After a fault the seat was the stand-in's, and its bot was sent no more turns.
        last = sum(record.decisions) if not self._fault else self._fault.turn - (self._fault.kind == "start")
        turn = 0
        for step in replay_steps(game, record.moves):
            for actor, recorded in step:
                turn += 1
                if actor == seat and turn <= last:
                    self._turn = turn
                    self._asked += 1
                    view, events = wrapped(game.view(seat), ready.view), wrapped(game.events(seat), ready.events)
                    allowed = limits.move_time + limits.bank
                    script.send(wire.Turn(_GAME, self._asked, game.legal(seat), allowed, view, events))
                    began = monotonic()
                    self._weigh(self._answer(script), recorded, monotonic() - began)
        script.send(wire.End(_GAME, list(game.scores()), record.ranks, wrapped(game.events(seat), ready.events)))

    def _answer(self, script: Foreground) -> Action:
        answer, legal = script.receive(), self._game.legal(self._seat)
        if type(answer) is not dict or answer.get("n") != self._asked or answer.get("type") not in ("act", "error"):
            raise wire.unexpected(answer, f"the answer to turn n={self._asked}")
        if answer["type"] == "error":
            raise BotProcessError("crash", script.tidy(str(answer.get("message", "raised an error"))).strip())
        if isinstance(log := answer.get("log"), str) and log:
            self._show(indented(log, "  | "))
        action = answer.get("action")
        if type(action) not in (int, str) or action not in legal:
            raise BotProcessError(
                "illegal", f"played {wire.brief(action)}, and the legal actions are {wire.brief(list(legal))}"
            )
        return action

    def _weigh(self, action: Action, recorded: Action, seconds: float) -> None:
        now, then = (self._game.describe(self._seat, one) for one in (action, recorded))
        if self._fault and self._turn == self._fault.turn:
            line = f'Turn {self._turn}: it now chooses "{now}", after {short_time(seconds)}.'
            self._show([f"{line} The record has a fault here: {self._fault.kind}."])
        elif action != recorded:
            self._show([f'Turn {self._turn}: it now chooses "{now}". The record has "{then}".'])
            if not self._differing:
                self._show([*self._position(), "The game goes on as it was recorded."])
            self._differing.append(self._turn)

    def _position(self) -> list[str]:
        return indented(self._game.picture(self._seat))

    def _failure(self, lost: BotProcessError) -> list[str]:
        fault = self._fault
        if not self._asked:
            again = ", as in the record" * bool(fault and fault.kind == "start")
            return [f"The script did not start{again}: {lost.message}"]
        again = ", as in the record" * bool(fault and (fault.turn, fault.kind) == (self._turn, lost.kind))
        lines = [f"Fault in turn {self._turn}{again}: {lost.kind}", *indented(lost.message)]
        return [*lines, "The position:", *self._position()]

    def _summary(self) -> str:
        turns = counted(self._asked, "turn")
        if self._differing:
            summary = (
                f"It chose differently in {len(self._differing):,} of {turns}, first in turn {self._differing[0]}."
            )
        else:
            summary = f"It answered {turns}, and none of its choices differs from the record."
        if self._fault:
            summary += (
                f" The recorded fault ({self._fault.kind}, in turn {self._fault.turn}) did not happen again;"
                " the bot was sent no turn after it."
            )
        return summary
