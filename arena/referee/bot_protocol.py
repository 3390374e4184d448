"""Arena's side of version 1 of the bot protocol, with no I/O. protocol/README.md is the specification.

No other module creates or interprets a message. `formats.py` turns messages into bytes and back.

The Python kit always comes from the same version of Arena, so the two share a shorthand that is not part of the
protocol. If `ready` has `_shorthand`, the turns that are sent together are one array of [id, legal, time, view,
events], and a plain answer may be just its index in `legal`. That saves a fifth of a fast bot's turn. A free-form turn
has a map with its `fallback` instead of `legal`.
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
from arena.referee.formats import JsonlFormat, MsgpackFormat
from arena.sandbox.errors import BotProcessError

PROTOCOL = 1
MAX_GAMES_AT_ONCE = 256  # A bot never plays more games at once, however many it offers to play.
Observation = list[Any]  # The game's id, the legal actions, the seconds allowed, the view and the events.
BadAnswer = tuple[FaultKind, str]  # The kind and message of a fault that does not end the process.
_ENCODING_ERRORS = (TypeError, ValueError, OverflowError, RecursionError)


class Hello(Struct, tag="hello"):
    """The first message to a bot, which describes the game and the limits."""

    protocol: int
    game: str
    options: Mapping[str, Any]
    players: int
    actions: Sequence[Mapping[str, Any]]
    limits: dict[str, float]
    params: Mapping[str, Any] = {}


class Start(Struct, tag="start", gc=False):
    """The message that tells a bot that a game has started."""

    id: int
    seat: int
    seed: int


class Turn(Struct, tag="turn", omit_defaults=True, gc=False):
    """The message that asks a bot for its action in one game."""

    id: int
    n: int
    legal: Sequence[Any] | None
    time: float
    view: dict[str, Any] | bytes | None = None
    events: list[dict[str, Any]] | bytes | None = None
    fallback: Any = None


class Unlisted(Struct, gc=False):
    """The placeholder for the legal actions of a free-form turn, whose actions cannot be listed. Its length is 0."""

    fallback: Any

    def __len__(self) -> int:
        return 0


class End(Struct, tag="end", omit_defaults=True, gc=False):
    """The message that tells a bot the result of a game."""

    id: int
    scores: Sequence[float]
    ranks: Sequence[int]
    events: list[dict[str, Any]] | bytes | None = None


class Ready(Struct, frozen=True):
    """A bot's reply to `hello`, which says how many games it plays at once and which data it wants."""

    games: Annotated[int, Meta(ge=1)] = 1
    view: bool = True
    events: bool = True
    packed: bool = False
    fallback: bool = True


def hello(ruleset: Ruleset, limits: Limits) -> Hello:
    """Build the `hello` message for a ruleset and its limits, without any bot's params."""
    sent_limits = {"move_time": limits.move_time, "bank": limits.bank, "memory": limits.memory}
    options = options_for_bots(ruleset.game, ruleset.players, ruleset.options)
    return Hello(PROTOCOL, ruleset.game.name, options, ruleset.players, ruleset.catalogue, sent_limits)


class Conversation:
    """The state of the protocol with one bot process.

    Messages for the bot are encoded into `outbox`. The caller sends those bytes, and passes the bot's output to
    `format.feed`.
    """

    def __init__(self, hello: Hello, program: Program) -> None:
        self._is_msgpack = program.protocol == "msgpack"
        self.format = MsgpackFormat() if self._is_msgpack else JsonlFormat()
        self._encode_into = self.format.encode_into
        self._shorthand = False
        self.outbox = bytearray()
        self.ready = Ready()
        self._action_type = int if hello.actions else str
        self._games_started = self._turns_sent = self._turns_answered = 0
        try:
            self._encode_into(replace(hello, params=program.params), self.outbox, -1)
        except _ENCODING_ERRORS as error:
            raise unencodable_value_error("an option or the catalogue", error) from None

    def read_ready(self, messages: Sequence[Any]) -> None:
        """Validate and store the `ready` message, which must be the first of the bot's messages."""
        message = messages[0]
        if type(message) is not dict or message.get("type") != "ready":
            raise _unexpected_message_fault(message, "`ready`")
        try:
            given = {key: message[key] for key in Ready.__struct_fields__ if message.get(key) is not None}
            ready = convert(given, Ready)
        except ValidationError as error:
            raise BotProcessError("protocol", f"sent an invalid `ready` message: {error}") from None
        self.ready = replace(ready, games=min(ready.games, MAX_GAMES_AT_ONCE), packed=ready.packed and self._is_msgpack)
        self._shorthand = self.format.expects_numbers = self._is_msgpack and message.get("_shorthand") is True
        self.take_answers(messages[1:])

    def start(self, seat: int, seed: int) -> int:
        """Queue a `start` message for a new game, and return the game's id."""
        self._games_started += 1
        self._encode_into(Start(self._games_started, seat, seed), self.outbox, -1)
        return self._games_started

    def turns(self, turns: list[Observation]) -> None:
        """Queue these turns for the bot. The view or the events must be None if the bot's `ready` declined them."""
        ready, pack, pack_events = self.ready, MsgpackFormat.pack, MsgpackFormat.pack_events
        first, self._turns_sent = self._turns_sent + 1, self._turns_sent + len(turns)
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
        except _ENCODING_ERRORS as error:
            raise unencodable_value_error("a view, an event or an action", error) from None

    def end(self, game: int, scores: Sequence[float], ranks: Sequence[int], events: Any) -> None:
        """Queue the `end` message of a game."""
        try:
            events = MsgpackFormat.pack_events(events) if self.ready.packed and self.ready.events else events
            self._encode_into(End(game, scores, ranks, events), self.outbox, -1)
        except _ENCODING_ERRORS as error:
            raise unencodable_value_error("an event", error) from None

    @property
    def due(self) -> int:
        """The number `n` of the oldest turn that the bot has not answered."""
        return self._turns_answered + 1

    def take_answers(self, messages: Sequence[Any]) -> bool:
        """Check that the bot has not sent more answers than it was asked for.

        Return True if all the answers are shorthand indexes into `legal`. Those need `read_answer` only if they are out
        of range.
        """
        if len(messages) > self._turns_sent - self._turns_answered:
            raise _unexpected_message_fault(messages[-1], "waiting for a turn")
        if are_indexes := type(messages) is bytes:
            self._turns_answered += len(messages)
        return are_indexes

    def read_answer(
        self, message: Any, legal: Sequence[Action], encode: Callable[[Action], bytes]
    ) -> tuple[Choice, Any, BadAnswer | None]:
        """Parse the answer to the oldest unanswered turn. Return the choice, what the bot printed, and any fault.

        In a free-form turn `legal` is empty, and `encode` must validate the action or raise `ValueError` with the
        reason.
        """
        self._turns_answered = due = self._turns_answered + 1
        if type(message) is int and self._shorthand and 0 <= message < len(legal):
            return message, None, None
        if type(message) is not dict or (n := message.get("n")) != due or type(n) is not int:
            raise _unexpected_message_fault(message, f"the answer to turn n={due}")
        action = message.get("action")
        if not legal and message.get("type") == "act":
            try:
                return encode(action), message.get("log"), None
            except ValueError as error:
                return (
                    0,
                    message.get("log"),
                    ("illegal", f"invalid action: {error}. The bot played {_short_repr(action)}"),
                )
        if type(action) is self._action_type and message.get("type") == "act":
            try:
                return legal.index(action), message.get("log"), None
            except ValueError:
                pass
        return 0, message.get("log"), self._fault_for_unplayable_answer(message, legal)

    def _fault_for_unplayable_answer(self, message: dict[str, Any], legal: Sequence[Action]) -> BadAnswer:
        if any(type(action) is not self._action_type for action in legal):
            raise GameContractError(
                f"`legal` must give strings, or indexes of the game's catalogue, not {_short_repr(list(legal))}."
            )
        if message.get("type") == "error":
            said = message.get("message")
            return "crash", said.strip() if type(said) is str else "reported an error without a message"
        if message.get("type") == "act":
            played = _short_repr(message.get("action"))
            return "illegal", f"played {played}, which is not among the legal actions {_short_repr(list(legal))}"
        raise _unexpected_message_fault(message, "`act` or `error`")


def unencodable_value_error(what: str, error: Exception) -> GameContractError:
    """Return the error for a game that produced a value which the protocol cannot encode."""
    return GameContractError(
        f"{what} cannot be sent ({error}). Use only None, bool, int, float, str, list, tuple and dict."
    )


def _unexpected_message_fault(message: Any, wanted: str) -> BotProcessError:
    if type(message) is not dict:
        return BotProcessError("protocol", "wrote something to stdout that is not a msgpack map")
    return BotProcessError("protocol", f"sent {_short_repr(message)} instead of {wanted}")


def _short_repr(value: object) -> str:
    """Return a short representation of a value that a bot sent, however large or deeply nested it is."""
    short = Repr()
    short.maxlevel, short.maxstring, short.maxdict = 2, 120, 6
    return short.repr(value)
