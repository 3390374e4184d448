"""The classes that a bot's function works with: `Turn` and `Action`."""

from __future__ import annotations

from random import Random

from msgpack import unpackb

TYPE_CHECKING = False  # Importing `typing` would add several milliseconds to the start of every bot.
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any


class Action(int):
    """A legal action in a game that has a catalogue, such as Cover Your Assets.

    It is an int that equals its index in the catalogue. The keys of its catalogue entry are its attributes, such as
    `action.kind` and `action.cards`.
    """

    kind: str
    cards: list[str]
    target: int | None = None
    depth: int | None = None
    to: str | None = None
    asset: str | None = None

    def __bool__(self) -> bool:
        return True  # Even the action at index 0 is true, so that `best or fallback` works.

    def __repr__(self) -> str:
        return f"Action({', '.join(f'{key}={value!r}' for key, value in vars(self).items())})"


class Words(str):
    """A legal action in a game without a catalogue. It is a string whose `kind` is its first word."""

    __slots__ = ()

    @property
    def kind(self) -> str:
        return self.partition(" ")[0]


class Table:
    """The game, players, options, actions and params from the `hello` message, which all games of a process share."""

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
    """A bot's state in one game: its seat number, its random generator and its memory."""

    __slots__ = ("memory", "number", "rng", "table")

    def __init__(self, table: Table, number: int, seed: int) -> None:
        self.table = table
        self.number = number
        self.rng = Random(seed)
        self.memory: dict[Any, Any] = {}


class Turn:
    """One decision that a bot must make. The bot's `choose` function receives it, and returns an item of `legal`.

    - `legal` is the list of legal actions. It is None in a free-form turn, where the game cannot list its actions. The
      bot then returns any plain data that the game accepts.
    - `time` is the number of seconds that this turn may take.
    - `rng` is a `random.Random` that is seeded for this game, so that the game can be repeated.
    """

    __slots__ = ("_events", "_offered", "_seat", "_view", "legal", "rng", "time")

    def __init__(self, seat: Seat, legal: Any, view: Any, events: Any, time: float) -> None:
        """Create a turn from the fields of a protocol message. Only the kit calls this.

        `view` and `events` may still be msgpack bytes. Unpacking takes most of a quick turn, so it is put off until
        first use. In a free-form turn, `legal` is a dict with the key `fallback`.
        """
        self._seat = seat
        self._offered = legal
        # The type omits None. Most games never give None, and their bots should not have to rule it out.
        self.legal: list[Any] = None if type(legal) is dict else [*map(seat.table.action, legal)]  # type: ignore[assignment]
        self._view = view
        self._events = events
        self.time = time
        self.rng = seat.rng

    @property
    def view(self) -> dict[str, Any]:
        """The position as this seat sees it, as a dict. It is empty if the bot called `play` with `view=False`."""
        if type(self._view) is not dict:
            self._view = unpackb(self._view, strict_map_key=False) if self._view else {}
        return self._view

    @property
    def events(self) -> list[dict[str, Any]]:
        """The events since this seat's last turn, each a dict. The list is empty if `play` was given `events=False`."""
        if type(self._events) is not list:
            self._events = unpackb(self._events, strict_map_key=False) if self._events else []
        return self._events

    @property
    def fallback(self) -> Any:
        """A valid action that the game has chosen for a free-form turn. It is None in a turn with listed actions."""
        return self._offered["fallback"] if type(self._offered) is dict else None

    @property
    def seat(self) -> int:
        """The number of this bot's seat, counted from 0."""
        return self._seat.number

    @property
    def memory(self) -> dict[Any, Any]:
        """A dict for the bot's own data, which starts empty in each game and lasts until that game ends."""
        return self._seat.memory

    @property
    def game(self) -> str:
        """The name of the game, such as "cover-your-assets"."""
        return self._seat.table.game

    @property
    def players(self) -> int:
        """The number of seats in the game."""
        return self._seat.table.players

    @property
    def options(self) -> Mapping[str, Any]:
        """The value of each of the game's options, by name."""
        return self._seat.table.options

    @property
    def params(self) -> dict[str, Any]:
        """The parameters that this bot was given with `--param`, by name."""
        return self._seat.table.params

    def __repr__(self) -> str:
        return f"Turn(seat={self.seat}, legal={self.legal}, view={self.view})"
