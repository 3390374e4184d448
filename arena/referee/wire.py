"""The arena's end of wire protocol 1, with no I/O. protocol/README.md is the specification."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgpack
from msgspec import Struct
from msgspec.msgpack import Encoder

from arena.games import Ruleset
from arena.referee.heat import BotProcessError, Limits

PROTOCOL = 1
MESSAGE_BYTES = 256 * 1024
# The decoder allocates an array as soon as it reads its length. With msgpack's own limit of 1,024 levels of
# nesting, this keeps what a few bytes can claim to about 8 MB.
CONTAINER_ITEMS = 1024

# msgspec encodes a full turn about four times as fast as msgpack does, but has no streaming decoder.
_encoder = Encoder()
encode, encode_into = _encoder.encode, _encoder.encode_into


class Hello(Struct, tag="hello"):
    protocol: int
    game: str
    options: Mapping[str, Any]
    players: int
    actions: Sequence[Mapping[str, Any]]
    limits: dict[str, float]


class Start(Struct, tag="start", gc=False):
    id: int
    seat: int
    seed: int


class Turn(Struct, tag="turn", omit_defaults=True, gc=False):
    id: int
    n: int
    legal: Sequence[Any]
    time: float
    view: dict[str, Any] | bytes | None = None
    events: list[dict[str, Any]] | bytes | None = None


class End(Struct, tag="end", omit_defaults=True, gc=False):
    id: int
    scores: Sequence[float]
    ranks: Sequence[int]
    events: list[dict[str, Any]] | bytes | None = None


class Ready(Struct, frozen=True):
    games: int = 1
    view: bool = True
    events: bool = True
    packed: bool = False


def hello(ruleset: Ruleset, limits: Limits) -> Hello:
    told = {"move_time": limits.move_time, "bank": limits.bank, "memory": limits.memory}
    return Hello(PROTOCOL, ruleset.game.name, ruleset.options, ruleset.players, ruleset.catalogue, told)


def read_ready(message: Any) -> Ready:
    if type(message) is not dict or message.get("type") != "ready":
        raise unexpected(message, "ready")
    ready = Ready(**{key: message[key] for key in Ready.__struct_fields__ if message.get(key) is not None})
    if type(ready.games) is not int or ready.games < 1:
        raise BotProcessError("protocol", f"`games` in `ready` is a whole number from 1, not {brief(ready.games)}")
    if {type(ready.view), type(ready.events), type(ready.packed)} != {bool}:
        raise BotProcessError("protocol", "`view`, `events` and `packed` in `ready` are true or false")
    return ready


def unexpected(message: Any, wanted: str) -> BotProcessError:
    if type(message) is not dict:
        return BotProcessError(
            "protocol", "wrote something that is not a msgpack map. Text belongs on stderr, not on stdout"
        )
    return BotProcessError("protocol", f"sent {brief(message)} in place of {wanted}")


def brief(value: object) -> str:
    """A short form of anything that a bot sent, however large or deep."""
    from reprlib import Repr

    short = Repr()
    short.maxlevel, short.maxstring, short.maxdict = 2, 120, 6
    return short.repr(value)


class Decoder:
    """Turns what a bot writes into messages, within the limits."""

    __slots__ = ("_broken", "_complete", "_fed", "_unpacker")

    def __init__(self) -> None:
        self._unpacker = msgpack.Unpacker(
            max_buffer_size=2 * MESSAGE_BYTES,
            max_array_len=CONTAINER_ITEMS,
            max_map_len=CONTAINER_ITEMS,
            strict_map_key=False,
            unicode_errors="replace",
        )
        self._fed = self._complete = 0
        self._broken = ""

    @property
    def unfinished(self) -> bool:
        """Whether a message was begun and not ended."""
        return self._fed > self._complete

    def feed(self, data: bytes) -> list[Any]:
        """The messages that this data completes. Sound ones before a broken one count: `check` then raises."""
        messages = []
        unpacker = self._unpacker
        self._fed += len(data)
        complete = self._complete
        try:
            unpacker.feed(data)
            for message in unpacker:
                begun, complete = complete, unpacker.tell()
                if complete - begun > MESSAGE_BYTES:
                    complete = begun
                    break
                messages.append(message)
        except msgpack.StackError:
            self._broken = "sent a message that is nested more than 1,024 deep"
        except (ValueError, TypeError, OverflowError, msgpack.UnpackException) as error:
            self._broken = f"sent something that is not msgpack within the limits ({error or type(error).__name__})"
        self._complete = complete
        if self._fed - complete > MESSAGE_BYTES:
            self._broken = f"sent a message of more than {MESSAGE_BYTES // 1024} KiB"
        return messages

    def check(self) -> None:
        if self._broken:
            raise BotProcessError("protocol", self._broken)
