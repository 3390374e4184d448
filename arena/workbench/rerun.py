"""Giving one seat's recorded messages to a script, and saying where it now chooses differently."""

from collections.abc import Callable, Sequence
from functools import partial
from time import monotonic

from msgspec.structs import replace

from arena.games import Game, Ruleset
from arena.games.free_form import encode_valid
from arena.games.game import Action
from arena.games.luck import seat_seed
from arena.games.stepper import Legal, action_of, offered_fallback, replay_steps
from arena.league.games import StoredGame
from arena.league.tournaments import StoredTournament
from arena.records import Program
from arena.referee import wire
from arena.referee.bot_seat import HeatSetup, with_game
from arena.referee.foreground import Foreground, in_foreground, in_sandbox
from arena.referee.seating import game_copy
from arena.sandbox.bot_process import Surroundings
from arena.sandbox.errors import BotProcessError
from arena.sandbox.workdir import Workdir
from arena.text import counted, indented, short_time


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
        self._seat = seat
        self._show = show
        self._game: Game = ruleset.start(record.deal, [seat])
        self._ruleset = ruleset
        self._hello = wire.hello(ruleset, tournament.limits)
        self._fault = next((fault for fault in record.faults if fault.seat == seat), None)
        self._turn = 0  # The one that the script is deciding, among those of all seats.
        self._asked = 0
        self._differing: list[int] = []

    async def run(self, program: Program, hidden: list[str], is_confined: bool) -> bool:
        """Return False if the script has a fault."""
        tournament, self._conversation = self._tournament, wire.Conversation(self._hello, program)
        start = partial(in_sandbox, show_log=self._show_log) if is_confined else in_foreground
        try:
            async with Workdir() as workdir:
                surroundings = Surroundings(workdir, replace(tournament.limits, sandbox=True), hidden, {})
                setup = HeatSetup(self._ruleset, self._hello, surroundings, game_copy(tournament.rules.game, workdir))
                async with start(program, with_game(setup, program), self._conversation) as script:
                    await self._converse(script)
                    await script.shut_down()
        except BotProcessError as error:
            if error.message.endswith("BdbQuit"):
                self._show([f"You left the debugger in turn {self._turn}."])
                return True
            self._show(self._failure(error))
            return False
        self._show(["", self._summary()])
        return True

    async def _converse(self, script: Foreground) -> None:
        game, seat, record, conversation = self._game, self._seat, self._record, self._conversation
        conversation.read_ready(await script.receive())
        ready, limits = conversation.ready, self._tournament.limits
        number = conversation.start(seat, seat_seed(record.deal, seat))
        # After a fault the seat was the stand-in's, and its bot was sent no more turns.
        last = sum(record.decisions) if not self._fault else self._fault.turn - (self._fault.kind == "start")
        turn = 0
        for step in replay_steps(game, record.moves):
            before = turn
            for actor, recorded in step:
                turn += 1
                if actor == seat and record.openings <= before and turn <= last:
                    self._turn = turn
                    self._asked += 1
                    view, events = game.view(seat) if ready.view else None, game.events(seat) if ready.events else None
                    legal = tuple(game.legal(seat) or ())
                    offered = legal or wire.Unlisted(offered_fallback(game, seat, record.deal, before))
                    conversation.turns([[number, offered, limits.move_time + limits.bank, view, events]])
                    began = monotonic()
                    self._weigh(await self._answer(script, legal), recorded, monotonic() - began)
        conversation.end(number, list(game.scores()), record.ranks, game.events(seat) if ready.events else None)

    async def _answer(self, script: Foreground, legal: Legal) -> Action:
        self._conversation.take_answers(answers := list(await script.receive()))
        encode = partial(encode_valid, self._game, self._seat)
        choice, log, bad = self._conversation.read_answer(answers[0], legal, encode)
        if bad:
            raise BotProcessError(bad[0], script.tidy(bad[1]))
        self._show_log(log)
        return action_of(legal, choice)

    def _show_log(self, log: object) -> None:
        if isinstance(log, str) and log:
            self._show(indented(log, "  | "))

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

    def _failure(self, error: BotProcessError) -> list[str]:
        fault = self._fault
        if not self._asked:
            again = ", as in the record" if fault and fault.kind == "start" else ""
            return [f"The script did not start{again}: {error.message}"]
        again = ", as in the record" if fault and (fault.turn, fault.kind) == (self._turn, error.kind) else ""
        lines = [f"Fault in turn {self._turn}{again}: {error.kind}", *indented(error.message)]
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
