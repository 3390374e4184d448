"""Giving one seat's recorded messages to a script, and saying where it now chooses differently."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import repeat
from time import monotonic

from msgspec.structs import replace

from arena.games.free_form import encode_valid
from arena.games.game import Action, Game
from arena.games.stepper import action_of
from arena.records import Program
from arena.referee import wire
from arena.referee.bot_seat import surroundings_for
from arena.referee.foreground import Foreground, in_foreground, in_sandbox
from arena.referee.seating import game_copy
from arena.sandbox.bot_process import Surroundings
from arena.sandbox.errors import BotProcessError
from arena.sandbox.workdir import Workdir
from arena.text import counted, indented, short_time
from arena.workbench.seat_record import SeatRecord, SeatTurn


class _NoRules:
    """Stands in for a game whose code is not at hand, and accepts any free-form action."""

    def validate(self, seat: int, action: Action) -> None:
        pass


class Rerun:
    """The game goes on as it was recorded, whatever the script answers. `show` is given the lines of the account.

    `positions` has the game at each of the record's turns, if its rules are at hand. `game` is its name or its file.
    """

    def __init__(
        self, record: SeatRecord, positions: Iterable[Game] | None, game: str, show: Callable[[Sequence[str]], None]
    ) -> None:
        self._record, self._seat, self._fault = record, record.seat, record.fault
        self._positions: Iterable[Game | None] = repeat(None) if positions is None else positions
        self._game_name = game
        self._show = show
        self._game: Game | None = None
        self._turn: SeatTurn | None = None  # The one that the script is deciding.
        self._differing: list[int] = []

    async def run(self, program: Program, hidden: list[str], is_confined: bool) -> bool:
        """Return False if the script has a fault."""
        record, self._conversation = self._record, wire.Conversation(self._record.hello, program)
        start = partial(in_sandbox, show_log=self._show_log) if is_confined else in_foreground
        try:
            async with Workdir() as workdir:
                shared = Surroundings(workdir, replace(record.limits, sandbox=True), hidden, {})
                own = surroundings_for(program, shared, record.bot_kind, game_copy(self._game_name, workdir))
                async with start(program, own, self._conversation) as script:
                    await self._converse(script)
                    await script.shut_down()
        except BotProcessError as error:
            if error.message.endswith("BdbQuit"):
                self._show([f"You left the debugger in turn {self._turn.turn if self._turn else 0}."])
                return True
            self._show(self._failure(error))
            return False
        self._show(["", self._summary()])
        return True

    async def _converse(self, script: Foreground) -> None:
        record, conversation = self._record, self._conversation
        conversation.read_ready(await script.receive())
        ready, seconds = conversation.ready, record.limits.move_time + record.limits.bank
        number = conversation.start(self._seat, record.seed)
        for turn, game in zip(record.turns, self._positions, strict=False):
            self._turn, self._game = turn, game
            view, events = turn.view if ready.view else None, turn.events if ready.events else None
            conversation.turns([[number, turn.legal or wire.Unlisted(turn.fallback), seconds, view, events]])
            began = monotonic()
            self._weigh(turn, await self._answer(script, tuple(turn.legal or ())), monotonic() - began)
        conversation.end(number, record.scores, record.ranks, record.last_events if ready.events else None)

    async def _answer(self, script: Foreground, legal: tuple[Action, ...]) -> Action:
        self._conversation.take_answers(answers := list(await script.receive()))
        encode = partial(encode_valid, _NoRules() if self._game is None else self._game, self._seat)
        choice, log, bad = self._conversation.read_answer(answers[0], legal, encode)
        if bad:
            raise BotProcessError(bad[0], script.tidy(bad[1]))
        self._show_log(log)
        return action_of(legal, choice)

    def _show_log(self, log: object) -> None:
        if isinstance(log, str) and log:
            self._show(indented(log, "  | "))

    def _weigh(self, turn: SeatTurn, action: Action, seconds: float) -> None:
        now = f'Turn {turn.turn}: it now chooses "{self._describe(turn, action)}"'
        if self._fault and turn.turn == self._fault.turn:
            self._show([f"{now}, after {short_time(seconds)}. The record has a fault here: {self._fault.kind}."])
        elif action != turn.action:
            self._show([f'{now}. The record has "{turn.words}".'])
            if not self._differing:
                self._show([*self._position(turn), "The game goes on as it was recorded."])
            self._differing.append(turn.turn)

    def _describe(self, turn: SeatTurn, action: Action) -> str:
        if self._game is not None:
            return self._game.describe(self._seat, action)
        if not turn.legal:
            return str(action)
        entry = self._record.hello.actions[action] if isinstance(action, int) else action
        return dict(zip(turn.legal, turn.legal_words, strict=False)).get(action, str(entry))

    def _position(self, turn: SeatTurn) -> list[str]:
        if self._game is not None:
            return indented(self._game.picture(self._seat))
        return indented(turn.picture or [f"{key}: {value}" for key, value in turn.view.items()])

    def _failure(self, error: BotProcessError) -> list[str]:
        fault, turn = self._fault, self._turn
        if not turn:
            again = ", as in the record" if fault and fault.kind == "start" else ""
            return [f"The script did not start{again}: {error.message}"]
        again = ", as in the record" if fault and (fault.turn, fault.kind) == (turn.turn, error.kind) else ""
        lines = [f"Fault in turn {turn.turn}{again}: {error.kind}", *indented(error.message)]
        return [*lines, "The position:", *self._position(turn)]

    def _summary(self) -> str:
        turns = counted(len(self._record.turns), "turn")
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
