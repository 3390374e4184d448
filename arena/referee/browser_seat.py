"""The seat of a person who plays in a browser, and the hints that the person can ask for.

This code runs in a worker, which sends the server a `TableUpdate` and then waits for a `Command`. An update holds only
what the person's seat may see, except that the last one has the game's record.
"""

from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from random import Random
from time import monotonic
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from arena.games.free_form import encode_typed
from arena.games.game import Game, action_fields
from arena.games.luck import seat_seed
from arena.games.registry import BUILT_IN
from arena.games.replay_scene import Narrator, Scene, scenes_for
from arena.games.stepper import Choice, Legal, MoveReader, action_of, read_choice, valid_fallback
from arena.records import GameRecord
from arena.referee.bot_seat import open_seats
from arena.referee.heat import Heat
from arena.referee.heat_setup import prepare_heat
from arena.referee.human_game import play_with_human
from arena.referee.running_game import RunningGame
from arena.sandbox.errors import BotProcessError
from arena.sandbox.workdir import Workdir

# After playing for this long, the worker pauses so that other visitors' games can run.
_MAX_PLAY_SECONDS_BETWEEN_PAUSES = 0.25
_MAX_FRAMES_PER_UPDATE = 100  # An update leaves out any earlier steps.
_MAX_DISPLAY_TEXT_CHARACTERS = 300

# A hint gets at least these limits, however tight the contest's are.
_MIN_LIMITS_FOR_HINT_BOT = {"move_time": 2.0, "start_time": 10.0, "memory": 512 * 2**20}


class StartBrowserGame(Struct, frozen=True, tag=True):
    """An order to a worker to play the heat's one deal with a person in `seat`.

    The heat's program for that seat does not play. It gives the hints.
    """

    heat: Heat
    seat: int
    names: list[str]


class Command(Struct, frozen=True, tag=True):
    """An instruction from the browser to a game in progress.

    For a move, `choice` is an index into the listed actions, or the text of a free-form action.
    """

    kind: Literal["move", "hint", "finish", "go on"]
    choice: int | str = 0


class TableUpdate(Struct):
    """The news of a game that the worker sends to the browser, with the person's choices if it is their turn."""

    frames: list[dict[str, Any]]  # The steps since the last update.
    constants: dict[str, Any]  # The data that the drawing needs and that is the same in every frame.
    choices: list[dict[str, Any]] | None = None  # None unless the person is to act. Empty for a free-form turn.
    example: str | None = None  # A valid free-form action.
    hint: int | None = None  # The answer to a `hint` command.
    refusal: str | None = None  # The reason why the last command was not carried out.
    record: GameRecord | None = None  # Set when the game is over.


Exchange = Callable[[TableUpdate], Awaitable[Command]]


async def play_in_browser(order: StartBrowserGame, workdir: Workdir, exchange: Exchange) -> TableUpdate:
    """Play a game with a person in a browser, and return the final update, which has the game's record."""
    seat = _BrowserHumanSeat(order, workdir, exchange)
    record = await play_with_human(order.heat, workdir, seat)
    return seat.update(record=record)


class _BrowserHumanSeat:
    def __init__(self, order: StartBrowserGame, workdir: Workdir, exchange: Exchange) -> None:
        self.seat = order.seat
        self._order, self._workdir, self._exchange = order, workdir, exchange
        self._rng = Random(seat_seed(order.heat.deals[0], order.seat))
        self._frames: deque[dict[str, Any]] = deque(maxlen=_MAX_FRAMES_PER_UPDATE)
        self._step = 0
        self._unsent_fault_notices: list[str] = []
        self._is_on_autoplay = False
        self._resumed_at = monotonic()
        self._scenes: list[Scene] = []  # The first scene is used. If it fails, the next one replaces it.
        self._narrator: Narrator

    def update(self, **fields: Any) -> TableUpdate:
        """Return an update with the frames that have not been sent yet, and mark them as sent."""
        frames = list(self._frames)
        self._frames.clear()
        return TableUpdate(frames, self._scenes[0].constants(), **fields)

    async def _send_update_and_wait_for_command(self, **fields: Any) -> Command:
        command = await self._exchange(self.update(**fields))
        self._resumed_at = monotonic()
        return command

    def note_fault(self, game: Game, seat: int) -> None:
        self._unsent_fault_notices.append(f"{self._order.names[seat]} has failed, so it will rank last.")

    async def watch(self, game: Game, acted: Sequence[int]) -> None:
        if not self._scenes:
            self._scenes = [kind(game, self.seat) for kind in scenes_for(type(game), for_a_seat=True)]
            self._narrator = Narrator(game, self._order.names, self.seat)
        if self.seat not in acted:
            self._narrator.note_choices((seat, None) for seat in acted)
        events = game.events(self.seat)
        self._scenes[0].hear(events)
        after_opening = not self._step and self._order.heat.rules.openings
        told = ["The game begins after an opening of random moves."] if after_opening else self._narrator.tell(events)
        say, self._unsent_fault_notices = [*self._unsent_fault_notices, *told], []
        self._frames.append({"step": self._step, "acted": acted, "say": say, **self._draw_with_first_working_scene()})
        self._step += 1
        if monotonic() > self._resumed_at + _MAX_PLAY_SECONDS_BETWEEN_PAUSES and game.acting():
            await self._send_update_and_wait_for_command()

    def _draw_with_first_working_scene(self) -> dict[str, Any]:
        while True:
            try:
                return {"kind": self._scenes[0].kind, "scene": self._scenes[0].draw()}
            except Exception:  # `arena check-game` reports what is wrong with an author's scene.
                if len(self._scenes) == 1:
                    raise
                del self._scenes[0]

    async def choose(self, game: RunningGame, legal: Legal) -> Choice:
        choice = None if self._is_on_autoplay else await self._ask_person_for_choice(game, legal)
        if choice is None:
            self._is_on_autoplay, choice = True, game.fallback(self.seat, legal, self._rng)
        self._narrator.note_choices((seat, action_of(legal, choice)) for seat in game.acting)
        return choice

    async def _ask_person_for_choice(self, game: RunningGame, legal: Legal) -> Choice | None:
        """Ask the person until they make a valid choice. Return None if they ask Arena to finish the game for them."""
        question: dict[str, Any] = {
            "choices": [self._describe_action_for_browser(game.game, action) for action in legal]
        }
        if not legal:
            question["example"] = valid_fallback(game.game, self.seat, self._rng).decode()
        refusal = None
        while (command := await self._send_update_and_wait_for_command(**question, refusal=refusal)).kind != "finish":
            refusal = None
            if command.kind == "hint":
                question["hint"] = await _ask_bot_for_hint(self._order.heat, self._workdir, game, self.seat)
                refusal = "There is no hint for this position." if question["hint"] is None else None
            elif legal and command.choice in range(len(legal)):
                return int(command.choice)
            elif legal or not isinstance(command.choice, str):
                refusal = f"choice must be {f'a number from 0 to {len(legal) - 1}' if legal else 'text'} in this turn."
            else:
                try:
                    return encode_typed(game.game, self.seat, command.choice)
                except ValueError as error:
                    refusal = str(error)[:_MAX_DISPLAY_TEXT_CHARACTERS]
        return None

    def _describe_action_for_browser(self, game: Game, action: Any) -> dict[str, Any]:
        """Return an action's description for the browser.

        For a built-in game this includes the action's fields, which the page's script needs to link it to the cards.
        """
        fields = (
            action_fields(game.catalogue(game.players, game.options), action, True) if game.name in BUILT_IN else {}
        )
        return fields | {
            "action": action,
            "words": str(game.describe(self.seat, action))[:_MAX_DISPLAY_TEXT_CHARACTERS],
        }


class _ChoiceRecordingGameCopy(RunningGame):
    """A copy of a game, replayed up to its current step, that records the next choice without playing it."""

    recorded_choice: Choice | None = None
    _has_caught_up = False

    def __init__(self, heat: Heat, game: RunningGame, seat: int) -> None:
        super().__init__(heat.rules.load(), heat, 0, [seat])
        reader = MoveReader(bytes(game.moves[len(self.moves) :]))
        while self.turn < game.turn:
            for mover in self.acting:
                legal = self.legal(mover)
                self.choose(mover, legal, read_choice(reader, self.game, mover, legal))
        self._has_caught_up = True

    def choose(self, seat: int, legal: Legal, choice: Choice) -> bool:
        if not self._has_caught_up:
            return super().choose(seat, legal, choice)
        self.recorded_choice = choice
        return False


async def _ask_bot_for_hint(heat: Heat, workdir: Workdir, game: RunningGame, seat: int) -> Choice | None:
    """Ask the heat's program for this seat what it would play. Return its choice, or None if it fails.

    The program is sent only what a bot in that seat would have been sent, so a hint reveals no hidden information.
    """
    raised = {name: max(minimum, getattr(heat.limits, name)) for name, minimum in _MIN_LIMITS_FOR_HINT_BOT.items()}
    heat = replace(heat, limits=replace(heat.limits, **raised))
    copy = _ChoiceRecordingGameCopy(heat, game, seat)
    async with open_seats(heat, prepare_heat(heat, workdir), [seat]) as (bot,):
        try:
            await bot.handshake()
            await bot.ask([copy], lambda _: None)
        except BotProcessError:
            return None
    return None if copy.has_fault(seat) else copy.recorded_choice
