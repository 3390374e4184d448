"""The msgpack wire format: messages into bytes, and a bot's bytes into messages, within the limits."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import msgpack
from msgspec.msgpack import Encoder

from arena.games.shared_event import SharedEvent
from arena.sandbox.errors import BotProcessError

MESSAGE_BYTES = 256 * 1024
# The decoder allocates an array as soon as it reads its length. With msgpack's own limit of 1,024 levels of
# nesting, this keeps what a few bytes can claim to about 8 MB.
CONTAINER_ITEMS = 1024

# msgspec encodes a full turn about four times as fast as msgpack does, but has no streaming decoder.
_encoder = Encoder()
_SHARED, _PACKED = {SharedEvent}, attrgetter("packed")
_ARRAY_HEADS = [msgpack.Packer().pack_array_header(length) for length in range(64)]


class MsgpackFormat:
    """One for each process."""

    pack = staticmethod(_encoder.encode)  # A view or some events, which the bot unpacks only if it reads them.
    encode_into = staticmethod(_encoder.encode_into)

    @staticmethod
    def pack_events(events: list[Any]) -> bytes:
        """Most events of a built-in game are shared, and bring their bytes with them."""
        if len(events) < len(_ARRAY_HEADS) and _SHARED.issuperset(map(type, events)):
            return _ARRAY_HEADS[len(events)] + b"".join(map(_PACKED, events))
        return _encoder.encode(events)

    __slots__ = ("_broken", "_complete", "_fed", "_unpacker", "expects_numbers")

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
        self.expects_numbers = False

    @property
    def unfinished(self) -> bool:
        """Whether a message was begun and not ended."""
        return self._fed > self._complete

    def feed(self, data: bytes) -> Sequence[Any]:
        """The messages that this data completes. Sound ones before a broken one count: `check` then raises."""
        if self._broken:
            self.check()
        if self.expects_numbers and self._fed == self._complete and data.isascii():
            return data  # In msgpack each of these bytes is that number.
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
