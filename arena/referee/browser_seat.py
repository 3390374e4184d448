"""The seat of a person who plays in a browser. It runs in a worker, and talks to the server in turns.

The worker sends a `TableUpdate`, and waits for a `Command`. An update holds only what the person's seat may see, except
for the record in the last one.
"""

from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from random import Random
from time import monotonic
from typing import Any, Literal

from msgspec import Struct

from arena.games.free_form import encode_typed
from arena.games.game import Game, action_fields
from arena.games.luck import seat_seed
from arena.games.narrator import Narrator
from arena.games.registry import BUILT_IN
from arena.games.replay_scene import Scene, scenes_for
from arena.games.stepper import Choice, Legal, action_of, valid_fallback
from arena.records import GameRecord
from arena.referee.heat import Heat
from arena.referee.hint import ask_for_hint
from arena.referee.human_game import play_with_human
from arena.referee.running_game import RunningGame
from arena.sandbox.workdir import Workdir

_SLICE_SECONDS = 0.25  # After playing for this long, the worker waits for its next turn on the machine.
_MOST_FRAMES = 100  # In one update. Earlier steps are left out.
_LONGEST_WORDS = 300


class StartBrowserGame(Struct, frozen=True, tag=True):
    """In place of a heat: play its one deal with a person in `seat`. The heat's program for that seat gives hints."""

    heat: Heat
    seat: int
    names: list[str]


class Command(Struct, frozen=True, tag=True):
    """`choice` is for a move: a place among the listed actions, or the text of a free-form action."""

    kind: Literal["move", "hint", "finish", "go on"]
    choice: int | str = 0


class TableUpdate(Struct):
    frames: list[dict[str, Any]]  # The steps since the last update.
    constants: dict[str, Any]  # What the drawing needs besides.
    choices: list[dict[str, Any]] | None = None  # None unless the person is to act. Empty for a free-form turn.
    example: str | None = None  # A valid free-form action.
    hint: int | None = None  # The answer to a command `hint`.
    refusal: str | None = None  # Why the last command was not carried out.
    record: GameRecord | None = None  # The game is over.


Exchange = Callable[[TableUpdate], Awaitable[Command]]


async def play_in_browser(order: StartBrowserGame, workdir: Workdir, exchange: Exchange) -> TableUpdate:
    """Play the game, and return the last update."""
    seat = _BrowserSeat(order, workdir, exchange)
    record = await play_with_human(order.heat, workdir, seat)
    return seat.update(record=record)


class _BrowserSeat:
    def __init__(self, order: StartBrowserGame, workdir: Workdir, exchange: Exchange) -> None:
        self.seat = order.seat
        self._order, self._workdir, self._exchange = order, workdir, exchange
        self._rng = Random(seat_seed(order.heat.deals[0], order.seat))
        self._frames: deque[dict[str, Any]] = deque(maxlen=_MOST_FRAMES)
        self._step = 0
        self._faults: list[str] = []
        self._is_handed_over = False
        self._resumed = monotonic()
        self._scenes: list[Scene] = []  # The first is in use, until it fails.
        self._narrator: Narrator

    def update(self, **fields: Any) -> TableUpdate:
        """Make an update of the frames that have not been sent."""
        frames = list(self._frames)
        self._frames.clear()
        return TableUpdate(frames, self._scenes[0].constants(), **fields)

    async def _send(self, **fields: Any) -> Command:
        command = await self._exchange(self.update(**fields))
        self._resumed = monotonic()
        return command

    def note_fault(self, game: Game, seat: int) -> None:
        self._faults.append(f"{self._order.names[seat]} has failed, so it will rank last.")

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
        say, self._faults = [*self._faults, *told], []
        self._frames.append({"step": self._step, "acted": acted, "say": say, **self._draw()})
        self._step += 1
        if monotonic() > self._resumed + _SLICE_SECONDS and game.acting():
            await self._send()

    def _draw(self) -> dict[str, Any]:
        while True:
            try:
                return {"kind": self._scenes[0].kind, "scene": self._scenes[0].draw()}
            except Exception:  # `arena check-game` says what is wrong with an author's scene.
                if len(self._scenes) == 1:
                    raise
                del self._scenes[0]

    async def choose(self, game: RunningGame, legal: Legal) -> Choice:
        choice = None if self._is_handed_over else await self._ask(game, legal)
        if choice is None:
            self._is_handed_over, choice = True, game.fallback(self.seat, legal, self._rng)
        self._narrator.note_choices((seat, action_of(legal, choice)) for seat in game.acting)
        return choice

    async def _ask(self, game: RunningGame, legal: Legal) -> Choice | None:
        """Return the person's choice, or None if they hand the seat over."""
        question: dict[str, Any] = {"choices": [self._described(game.game, action) for action in legal]}
        if not legal:
            question["example"] = valid_fallback(game.game, self.seat, self._rng).decode()
        refusal = None
        while (command := await self._send(**question, refusal=refusal)).kind != "finish":
            refusal = None
            if command.kind == "hint":
                question["hint"] = await ask_for_hint(self._order.heat, self._workdir, game, self.seat)
                refusal = "There is no hint for this position." if question["hint"] is None else None
            elif legal and command.choice in range(len(legal)):
                return int(command.choice)
            elif legal or not isinstance(command.choice, str):
                refusal = f"choice must be {f'a number from 0 to {len(legal) - 1}' if legal else 'text'} in this turn."
            else:
                try:
                    return encode_typed(game.game, self.seat, command.choice)
                except ValueError as error:
                    refusal = str(error)[:_LONGEST_WORDS]
        return None

    def _described(self, game: Game, action: Any) -> dict[str, Any]:
        """A built-in game's script also needs the action's fields, to tie it to the cards."""
        fields = (
            action_fields(game.catalogue(game.players, game.options), action, True) if game.name in BUILT_IN else {}
        )
        return fields | {"action": action, "words": str(game.describe(self.seat, action))[:_LONGEST_WORDS]}
