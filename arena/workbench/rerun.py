"""Send one seat's recorded turns to a bot again, and report where it now chooses differently."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import repeat
from time import monotonic

from msgspec.structs import replace

from arena.games.free_form import encode_valid
from arena.games.game import Action, Game
from arena.games.stepper import action_of
from arena.records import Program
from arena.referee import bot_protocol
from arena.referee.foreground import Foreground, in_foreground, in_sandbox
from arena.referee.heat_setup import game_copy, surroundings_for
from arena.sandbox.bot_process import Surroundings
from arena.sandbox.errors import BotProcessError
from arena.sandbox.workdir import Workdir
from arena.text import counted, indented, short_time
from arena.workbench.seat_record import SeatRecord, SeatTurn


class _GameAcceptingAnyAction:
    """A substitute for a game whose code is not available. It accepts any free-form action."""

    def validate(self, seat: int, action: Action) -> None:
        pass


class Rerun:
    """Sends one seat's recorded turns to a bot, and reports where the bot's choices differ from the record.

    The game continues as recorded, whatever the bot answers. `show` receives the lines of the report. `positions`
    yields the game at each of the record's turns, or is None if the game's code is not available. `game` is the game's
    name or file.
    """

    def __init__(
        self, record: SeatRecord, positions: Iterable[Game] | None, game: str, show: Callable[[Sequence[str]], None]
    ) -> None:
        self._record, self._seat, self._fault = record, record.seat, record.fault
        self._positions: Iterable[Game | None] = repeat(None) if positions is None else positions
        self._game_name = game
        self._show = show
        self._game: Game | None = None
        self._turn: SeatTurn | None = None  # The turn that the bot is deciding.
        self._differing_turns: list[int] = []

    async def run(self, program: Program, hidden: list[str], is_confined: bool) -> bool:
        """Run a bot through the recorded turns and show the report. Return False if the bot has a fault."""
        record, self._conversation = self._record, bot_protocol.Conversation(self._record.hello, program)
        start = partial(in_sandbox, show_log=self._show_bot_output) if is_confined else in_foreground
        try:
            async with Workdir() as workdir:
                shared = Surroundings(workdir, replace(record.limits, sandbox=True), hidden, {})
                own = surroundings_for(program, shared, record.bot_kind, game_copy(self._game_name, workdir))
                async with start(program, own, self._conversation) as script:
                    await self._send_recorded_turns(script)
                    await script.shut_down()
        except BotProcessError as error:
            if error.message.endswith("BdbQuit"):
                self._show([f"You left the debugger in turn {self._turn.turn if self._turn else 0}."])
                return True
            self._show(self._format_fault(error))
            return False
        self._show(["", self._summarise_differences()])
        return True

    async def _send_recorded_turns(self, script: Foreground) -> None:
        record, conversation = self._record, self._conversation
        conversation.read_ready(await script.receive())
        ready, seconds = conversation.ready, record.limits.move_time + record.limits.bank
        number = conversation.start(self._seat, record.seed)
        for turn, game in zip(record.turns, self._positions, strict=False):
            self._turn, self._game = turn, game
            view, events = turn.view if ready.view else None, turn.events if ready.events else None
            conversation.turns([[number, turn.legal or bot_protocol.Unlisted(turn.fallback), seconds, view, events]])
            began = monotonic()
            self._report_if_action_differs(
                turn, await self._receive_action(script, tuple(turn.legal or ())), monotonic() - began
            )
        conversation.end(number, record.scores, record.ranks, record.last_events if ready.events else None)

    async def _receive_action(self, script: Foreground, legal: tuple[Action, ...]) -> Action:
        self._conversation.take_answers(answers := list(await script.receive()))
        encode = partial(encode_valid, _GameAcceptingAnyAction() if self._game is None else self._game, self._seat)
        choice, log, bad = self._conversation.read_answer(answers[0], legal, encode)
        if bad:
            raise BotProcessError(bad[0], script.tidy(bad[1]))
        self._show_bot_output(log)
        return action_of(legal, choice)

    def _show_bot_output(self, log: object) -> None:
        if isinstance(log, str) and log:
            self._show(indented(log, "  | "))

    def _report_if_action_differs(self, turn: SeatTurn, action: Action, seconds: float) -> None:
        """Report a turn if the bot's action differs from the record, or if the record has a fault there."""
        now = f'Turn {turn.turn}: it now chooses "{self._describe_action(turn, action)}"'
        if self._fault and turn.turn == self._fault.turn:
            self._show([f"{now}, after {short_time(seconds)}. The record has a fault here: {self._fault.kind}."])
        elif action != turn.action:
            self._show([f'{now}. The record has "{turn.words}".'])
            if not self._differing_turns:
                self._show([*self._format_position(turn), "The game continues as it was recorded."])
            self._differing_turns.append(turn.turn)

    def _describe_action(self, turn: SeatTurn, action: Action) -> str:
        if self._game is not None:
            return self._game.describe(self._seat, action)
        if not turn.legal:
            return str(action)
        entry = self._record.hello.actions[action] if isinstance(action, int) else action
        return dict(zip(turn.legal, turn.legal_words, strict=False)).get(action, str(entry))

    def _format_position(self, turn: SeatTurn) -> list[str]:
        if self._game is not None:
            return indented(self._game.picture(self._seat))
        return indented(turn.picture or [f"{key}: {value}" for key, value in turn.view.items()])

    def _format_fault(self, error: BotProcessError) -> list[str]:
        fault, turn = self._fault, self._turn
        if not turn:
            again = ", as in the record" if fault and fault.kind == "start" else ""
            return [f"The script did not start{again}: {error.message}"]
        again = ", as in the record" if fault and (fault.turn, fault.kind) == (turn.turn, error.kind) else ""
        lines = [f"Fault in turn {turn.turn}{again}: {error.kind}", *indented(error.message)]
        return [*lines, "The position:", *self._format_position(turn)]

    def _summarise_differences(self) -> str:
        turns = counted(len(self._record.turns), "turn")
        if self._differing_turns:
            count, first = len(self._differing_turns), self._differing_turns[0]
            summary = f"It chose differently in {count:,} of {turns}, first in turn {first}."
        else:
            summary = f"It answered {turns}, and none of its choices differs from the record."
        if self._fault:
            summary += (
                f" The recorded fault ({self._fault.kind}, in turn {self._fault.turn}) did not happen again;"
                " the bot was sent no turn after it."
            )
        return summary
