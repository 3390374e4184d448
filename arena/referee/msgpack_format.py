"""The msgpack wire format: messages into bytes, and a bot's bytes into messages, within the limits."""

import re
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import msgpack
from msgspec.msgpack import Encoder

from arena.games.shared_event import SharedEvent
from arena.referee.wire_format import CONTAINER_ITEMS, MESSAGE_BYTES, TOO_DEEP, TOO_LONG, Format

_TEXT = re.compile(rb"[ -~\t\r\n]{8}|[ -~\t\r\n]+$")  # No message begins so.

# msgspec encodes a full turn about four times as fast as msgpack does, but has no streaming decoder.
_encoder = Encoder()
_SHARED, _PACKED = {SharedEvent}, attrgetter("packed")
_ARRAY_HEADS = [msgpack.Packer().pack_array_header(length) for length in range(64)]


class MsgpackFormat(Format):
    pack = staticmethod(_encoder.encode)  # A view or some events, which the bot unpacks only if it reads them.
    encode_into = staticmethod(_encoder.encode_into)

    @staticmethod
    def pack_events(events: list[Any]) -> bytes:
        """Most events of a built-in game are shared, and bring their bytes with them."""
        if len(events) < len(_ARRAY_HEADS) and _SHARED.issuperset(map(type, events)):
            return _ARRAY_HEADS[len(events)] + b"".join(map(_PACKED, events))
        return _encoder.encode(events)

    __slots__ = ("_complete", "_fed", "_last", "_unpacker")

    def __init__(self) -> None:
        super().__init__()
        self._unpacker = msgpack.Unpacker(
            max_buffer_size=2 * MESSAGE_BYTES,
            max_array_len=CONTAINER_ITEMS,
            max_map_len=CONTAINER_ITEMS,
            strict_map_key=False,
            unicode_errors="replace",
        )
        self._fed = self._complete = 0
        self._last = b""

    @property
    def unfinished(self) -> bool:
        return self._fed > self._complete

    @property
    def stray(self) -> bytes:
        return self._last if _TEXT.match(self._last) else b""

    def feed(self, data: bytes) -> Sequence[Any]:
        if self._broken:
            self.check()
        if self.expects_numbers and self._fed == self._complete and data.isascii():
            return data  # In msgpack each of these bytes is that number.
        messages = []
        unpacker = self._unpacker
        self._fed += len(data)
        complete = self._complete
        self._last = data if self._fed - len(data) == complete else b""
        try:
            unpacker.feed(data)
            for message in unpacker:
                begun, complete = complete, unpacker.tell()
                if complete - begun > MESSAGE_BYTES:
                    complete = begun
                    break
                messages.append(message)
        except msgpack.StackError:
            self._broken = TOO_DEEP
        except (ValueError, TypeError, OverflowError, msgpack.UnpackException) as error:
            self._broken = f"sent something that is not msgpack within the limits ({error or type(error).__name__})"
        self._complete = complete
        if self._fed - complete > MESSAGE_BYTES:
            self._broken = TOO_LONG
        return messages
