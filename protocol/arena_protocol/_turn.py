"""What a bot's function is given: a turn and its actions."""

from __future__ import annotations

from random import Random

from msgpack import unpackb

TYPE_CHECKING = False  # Importing `typing` would add several milliseconds to the start of every bot.
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any


class Action(int):
    """An entry of the game's catalogue. It equals its index, and the entry's keys are its attributes."""

    kind: str
    cards: list[str]
    target: int | None = None
    depth: int | None = None
    to: str | None = None
    asset: str | None = None

    def __bool__(self) -> bool:
        return True  # Also the entry at index 0, so that `best or fallback` works.

    def __repr__(self) -> str:
        return f"Action({', '.join(f'{key}={value!r}' for key, value in vars(self).items())})"


class Words(str):
    """An action of a game without a catalogue: a string, whose `kind` is its first word."""

    __slots__ = ()

    @property
    def kind(self) -> str:
        return self.partition(" ")[0]


class Table:
    """What `hello` says, and holds for every game of a process."""

    def __init__(
        self,
        game: str,
        players: int,
        options: Mapping[str, Any],
        catalogue: Iterable[Mapping[str, Any]] | None,
        params: Mapping[str, Any] | None = None,
    ) -> None:
        self.params = dict(params or {})
        self.game = game
        self.players = players
        self.options = options
        actions = []
        for index, entry in enumerate(catalogue or ()):
            action = Action(index)
            vars(action).update(entry)
            if "cards" in entry:
                action.cards = list(entry["cards"])
            actions.append(action)
        self.action: Any = actions.__getitem__ if actions else Words
        self.action_type = Action if actions else Words


class Seat:
    """What a bot keeps through one game."""

    __slots__ = ("memory", "number", "rng", "table")

    def __init__(self, table: Table, number: int, seed: int) -> None:
        self.table = table
        self.number = number
        self.rng = Random(seed)
        self.memory: dict[Any, Any] = {}


class Turn:
    """One decision. The bot returns an element of `legal` or, where that is None, any data that the game accepts."""

    __slots__ = ("_events", "_offered", "_seat", "_view", "legal", "rng", "time")

    def __init__(self, seat: Seat, legal: Any, view: Any, events: Any, time: float) -> None:
        """`view` and `events` may still be packed. Unpacking is most of a quick turn, so it waits for the first use.

        In a free-form turn, `legal` is a dict with the `fallback`.
        """
        self._seat = seat
        self._offered = legal
        # Not typed as optional: most games never give None, and their bots should not have to rule it out.
        self.legal: list[Any] = None if type(legal) is dict else [*map(seat.table.action, legal)]  # type: ignore[assignment]
        self._view = view
        self._events = events
        self.time = time
        self.rng = seat.rng  # Seeded for this game.

    @property
    def view(self) -> dict[str, Any]:
        """The position. It is empty if the bot declined it."""
        if type(self._view) is not dict:
            self._view = unpackb(self._view, strict_map_key=False) if self._view else {}
        return self._view

    @property
    def events(self) -> list[dict[str, Any]]:
        """What has happened since this seat's last turn. It is empty if the bot declined them."""
        if type(self._events) is not list:
            self._events = unpackb(self._events, strict_map_key=False) if self._events else []
        return self._events

    @property
    def fallback(self) -> Any:
        """Where `legal` is None: a valid action, which the game has chosen. Otherwise None."""
        return self._offered["fallback"] if type(self._offered) is dict else None

    @property
    def seat(self) -> int:
        return self._seat.number

    @property
    def memory(self) -> dict[Any, Any]:
        """The bot's own notes, kept through this game."""
        return self._seat.memory

    @property
    def game(self) -> str:
        return self._seat.table.game

    @property
    def players(self) -> int:
        return self._seat.table.players

    @property
    def options(self) -> Mapping[str, Any]:
        return self._seat.table.options

    @property
    def params(self) -> dict[str, Any]:
        """What this bot was given with `--param`."""
        return self._seat.table.params

    def __repr__(self) -> str:
        return f"Turn(seat={self.seat}, legal={self.legal}, view={self.view})"
