"""The arena's end of wire protocol 1, with no I/O. protocol/README.md is the specification.

Nothing else makes or reads a message. How messages become bytes is the job of a format: `wire_format.py`.

Python's kit always comes from the same Arena, so the two share a shorthand that is no part of the protocol. If `ready`
has `_shorthand`, the turns that go out together are one array of [id, legal, time, view, events], and a plain answer
may be just its place in `legal`. That saves a fifth of a quick bot's turn. A free-form turn has a map with
its `fallback` in place of `legal`.
"""

from collections.abc import Callable, Mapping, Sequence
from reprlib import Repr
from typing import Annotated, Any

from msgspec import Meta, Struct, ValidationError, convert
from msgspec.structs import replace

from arena.games.game import Action, GameContractError
from arena.games.ruleset import Ruleset, options_for_bots
from arena.games.stepper import Choice
from arena.records import FaultKind, Limits, Program
from arena.referee.jsonl_format import JsonlFormat
from arena.referee.msgpack_format import MsgpackFormat
from arena.sandbox.errors import BotProcessError

PROTOCOL = 1
MOST_GAMES = 256  # At once, however many a bot offers to play.
Observation = list[Any]  # The game's id, the legal actions, the seconds allowed, the view and the events.
BadAnswer = tuple[FaultKind, str]  # A fault after which the process lives on, with its message.
_UNSENDABLE = (TypeError, ValueError, OverflowError, RecursionError)


class Hello(Struct, tag="hello"):
    protocol: int
    game: str
    options: Mapping[str, Any]
    players: int
    actions: Sequence[Mapping[str, Any]]
    limits: dict[str, float]
    params: Mapping[str, Any] = {}


class Start(Struct, tag="start", gc=False):
    id: int
    seat: int
    seed: int


class Turn(Struct, tag="turn", omit_defaults=True, gc=False):
    id: int
    n: int
    legal: Sequence[Any] | None
    time: float
    view: dict[str, Any] | bytes | None = None
    events: list[dict[str, Any]] | bytes | None = None
    fallback: Any = None


class Unlisted(Struct, gc=False):
    """In an `Observation`, in place of the legal actions of a free-form turn. It has none."""

    fallback: Any

    def __len__(self) -> int:
        return 0


class End(Struct, tag="end", omit_defaults=True, gc=False):
    id: int
    scores: Sequence[float]
    ranks: Sequence[int]
    events: list[dict[str, Any]] | bytes | None = None


class Ready(Struct, frozen=True):
    games: Annotated[int, Meta(ge=1)] = 1
    view: bool = True
    events: bool = True
    packed: bool = False
    fallback: bool = True


def hello(ruleset: Ruleset, limits: Limits) -> Hello:
    told = {"move_time": limits.move_time, "bank": limits.bank, "memory": limits.memory}
    options = options_for_bots(ruleset.game, ruleset.players, ruleset.options)
    return Hello(PROTOCOL, ruleset.game.name, options, ruleset.players, ruleset.catalogue, told)


class Conversation:
    """With one process. What is to be sent gathers in `outbox`, and what the bot writes goes to `format.feed`."""

    def __init__(self, hello: Hello, program: Program) -> None:
        self._is_msgpack = program.protocol == "msgpack"
        self.format = MsgpackFormat() if self._is_msgpack else JsonlFormat()
        self._encode_into = self.format.encode_into
        self._shorthand = False
        self.outbox = bytearray()
        self.ready = Ready()
        self._action_type = int if hello.actions else str
        self._games = self._asked = self._answered = 0
        try:
            self._encode_into(replace(hello, params=program.params), self.outbox, -1)
        except _UNSENDABLE as error:
            raise unsendable("an option or the catalogue", error) from None

    def read_ready(self, messages: Sequence[Any]) -> None:
        """Take the bot's first messages."""
        message = messages[0]
        if type(message) is not dict or message.get("type") != "ready":
            raise _unexpected(message, "ready")
        try:
            given = {key: message[key] for key in Ready.__struct_fields__ if message.get(key) is not None}
            ready = convert(given, Ready)
        except ValidationError as error:
            raise BotProcessError("protocol", f"sent a `ready` that does not fit: {error}") from None
        self.ready = replace(ready, games=min(ready.games, MOST_GAMES), packed=ready.packed and self._is_msgpack)
        self._shorthand = self.format.expects_numbers = self._is_msgpack and message.get("_shorthand") is True
        self.take_answers(messages[1:])

    def start(self, seat: int, seed: int) -> int:
        """Returns the game's id."""
        self._games += 1
        self._encode_into(Start(self._games, seat, seed), self.outbox, -1)
        return self._games

    def turns(self, turns: list[Observation]) -> None:
        """A view or events that `ready` declined are None."""
        ready, pack, pack_events = self.ready, MsgpackFormat.pack, MsgpackFormat.pack_events
        first, self._asked = self._asked + 1, self._asked + len(turns)
        try:
            if ready.packed:
                for turn in turns:
                    if ready.view:
                        turn[3] = pack(turn[3])
                    if ready.events:
                        turn[4] = pack_events(turn[4])
            if self._shorthand:
                self._encode_into(turns, self.outbox, -1)
            else:
                for n, (game, legal, seconds, view, events) in enumerate(turns, first):
                    message = Turn(game, n, legal or None, seconds, view, events, None if legal else legal.fallback)
                    self._encode_into(message, self.outbox, -1)
        except _UNSENDABLE as error:
            raise unsendable("a view, an event or an action", error) from None

    def end(self, game: int, scores: Sequence[float], ranks: Sequence[int], events: Any) -> None:
        try:
            events = MsgpackFormat.pack_events(events) if self.ready.packed and self.ready.events else events
            self._encode_into(End(game, scores, ranks, events), self.outbox, -1)
        except _UNSENDABLE as error:
            raise unsendable("an event", error) from None

    @property
    def due(self) -> int:
        """The `n` of the oldest turn that has no answer."""
        return self._answered + 1

    def take_answers(self, messages: Sequence[Any]) -> bool:
        """True if they are all places in `legal`, which need no `read_answer` unless they are too large."""
        if len(messages) > self._asked - self._answered:
            raise _unexpected(messages[-1], "waiting for a turn")
        if are_places := type(messages) is bytes:
            self._answered += len(messages)
        return are_places

    def read_answer(
        self, message: Any, legal: Sequence[Action], encode: Callable[[Action], bytes]
    ) -> tuple[Choice, Any, BadAnswer | None]:
        """For the oldest turn that has none: the choice, what the bot printed, and any fault.

        Where `legal` is empty, `encode` takes the action, or raises `ValueError` with the reason.
        """
        self._answered = due = self._answered + 1
        if type(message) is int and self._shorthand and 0 <= message < len(legal):
            return message, None, None
        if type(message) is not dict or (n := message.get("n")) != due or type(n) is not int:
            raise _unexpected(message, f"the answer to turn n={due}")
        action = message.get("action")
        if not legal and message.get("type") == "act":
            try:
                return encode(action), message.get("log"), None
            except ValueError as error:
                return 0, message.get("log"), ("illegal", f"not valid: {error}. It played {_brief(action)}")
        if type(action) is self._action_type and message.get("type") == "act":
            try:
                return legal.index(action), message.get("log"), None
            except ValueError:
                pass
        return 0, message.get("log"), self._bad_answer(message, legal)

    def _bad_answer(self, message: dict[str, Any], legal: Sequence[Action]) -> BadAnswer:
        if any(type(action) is not self._action_type for action in legal):
            raise GameContractError(
                f"`legal` must give strings, or indexes of the game's catalogue, not {_brief(list(legal))}."
            )
        if message.get("type") == "error":
            said = message.get("message")
            return "crash", said.strip() if type(said) is str else "raised an error"
        if message.get("type") == "act":
            played = _brief(message.get("action"))
            return "illegal", f"played {played}, which is not among the legal {_brief(list(legal))}"
        raise _unexpected(message, "`act` or `error`")


def unsendable(what: str, error: Exception) -> GameContractError:
    return GameContractError(
        f"{what} cannot be sent ({error}). Use only None, bool, int, float, str, list, tuple and dict."
    )


def _unexpected(message: Any, wanted: str) -> BotProcessError:
    if type(message) is not dict:
        return BotProcessError("protocol", "wrote something that is not a msgpack map")
    return BotProcessError("protocol", f"sent {_brief(message)} in place of {wanted}")


def _brief(value: object) -> str:
    """A short form of anything that a bot sent, however large or deep."""
    short = Repr()
    short.maxlevel, short.maxstring, short.maxdict = 2, 120, 6
    return short.repr(value)
