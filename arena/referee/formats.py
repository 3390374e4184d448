"""The protocol's two formats, msgpack and JSON Lines, which turn messages into bytes and back.

Both formats apply the same limits to what a bot sends.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import msgpack
import msgspec

from arena.games.shared_event import SharedEvent
from arena.sandbox.errors import BotProcessError

MESSAGE_BYTES = 256 * 1024
# Msgpack's decoder allocates an array as soon as it reads its length. Together with its own limit on nesting, this
# limit stops a few bytes from making it allocate more than about 8 MB.
CONTAINER_ITEMS = MAX_NESTING_DEPTH = 1024
_MESSAGE_TOO_LONG_FAULT_TEXT = f"sent a message of more than {MESSAGE_BYTES // 1024} KiB"
_NESTED_TOO_DEEP_FAULT_TEXT = f"sent a message that is nested more than {MAX_NESTING_DEPTH:,} levels deep"

_PLAIN_TEXT_PATTERN = re.compile(rb"[ -~\t\r\n]{8}|[ -~\t\r\n]+$")  # No valid message begins with such text.

# msgspec encodes a full turn about four times as fast as msgpack does, but has no streaming decoder.
_msgpack_encoder = msgspec.msgpack.Encoder()
_SHARED_EVENT_TYPES, _get_packed_bytes = {SharedEvent}, attrgetter("packed")
_MSGPACK_ARRAY_HEADERS_BY_LENGTH = [msgpack.Packer().pack_array_header(length) for length in range(64)]

_json_encoder = msgspec.json.Encoder()


class Format(ABC):
    """An encoder of messages and an incremental parser of a bot's output. Each bot process needs its own instance."""

    __slots__ = ("_error_message", "expects_numbers")

    def __init__(self) -> None:
        self._error_message = ""
        self.expects_numbers = False

    @staticmethod
    @abstractmethod
    def encode_into(message: Any, buffer: bytearray, offset: int, /) -> None:
        """Encode a message into the buffer at `offset`, like msgspec's `encode_into`. An offset of -1 appends."""

    @abstractmethod
    def feed(self, data: bytes) -> Sequence[Any]:
        """Parse more of the bot's output, and return the messages that it completes.

        Valid messages that come before an invalid one are still returned. The next call of `check` raises the fault.
        """

    @property
    @abstractmethod
    def unfinished(self) -> bool:
        """True if the bot has written the start of a message, but not its end."""

    @property
    @abstractmethod
    def stray(self) -> bytes:
        """The latest output if it was plain text instead of a message, or else no bytes."""

    def check(self) -> None:
        """Raise a protocol fault if the bot has written invalid output."""
        if self._error_message:
            raise BotProcessError("protocol", self._error_message)


class MsgpackFormat(Format):
    """The msgpack format, which is the protocol's default."""

    # Encodes a view or events separately, so that the bot decodes them only if it reads them.
    pack = staticmethod(_msgpack_encoder.encode)
    encode_into = staticmethod(_msgpack_encoder.encode_into)

    @staticmethod
    def pack_events(events: list[Any]) -> bytes:
        """Encode a list of events as msgpack, reusing the cached bytes of the shared events of a built-in game."""
        if len(events) < len(_MSGPACK_ARRAY_HEADERS_BY_LENGTH) and _SHARED_EVENT_TYPES.issuperset(map(type, events)):
            return _MSGPACK_ARRAY_HEADERS_BY_LENGTH[len(events)] + b"".join(map(_get_packed_bytes, events))
        return _msgpack_encoder.encode(events)

    __slots__ = ("_last_chunk", "_parsed_bytes", "_received_bytes", "_unpacker")

    def __init__(self) -> None:
        super().__init__()
        self._unpacker = msgpack.Unpacker(
            max_buffer_size=2 * MESSAGE_BYTES,
            max_array_len=CONTAINER_ITEMS,
            max_map_len=CONTAINER_ITEMS,
            strict_map_key=False,
            unicode_errors="replace",
        )
        self._received_bytes = self._parsed_bytes = 0
        self._last_chunk = b""

    @property
    def unfinished(self) -> bool:
        return self._received_bytes > self._parsed_bytes

    @property
    def stray(self) -> bytes:
        return self._last_chunk if _PLAIN_TEXT_PATTERN.match(self._last_chunk) else b""

    def feed(self, data: bytes) -> Sequence[Any]:
        if self._error_message:
            self.check()
        if self.expects_numbers and self._received_bytes == self._parsed_bytes and data.isascii():
            return data  # In msgpack, a byte below 128 encodes that number.
        messages = []
        unpacker = self._unpacker
        self._received_bytes += len(data)
        complete = self._parsed_bytes
        self._last_chunk = data if self._received_bytes - len(data) == complete else b""
        try:
            unpacker.feed(data)
            for message in unpacker:
                begun, complete = complete, unpacker.tell()
                if complete - begun > MESSAGE_BYTES:
                    complete = begun
                    break
                messages.append(message)
        except msgpack.StackError:
            self._error_message = _NESTED_TOO_DEEP_FAULT_TEXT
        except (ValueError, TypeError, OverflowError, msgpack.UnpackException) as error:
            self._error_message = (
                f"sent msgpack that is invalid or exceeds the limits ({error or type(error).__name__})"
            )
        self._parsed_bytes = complete
        if self._received_bytes - complete > MESSAGE_BYTES:
            self._error_message = _MESSAGE_TOO_LONG_FAULT_TEXT
        return messages


class JsonlFormat(Format):
    """The JSON Lines format, in which each message is a JSON object on one line."""

    __slots__ = ("_partial_line", "stray")
    stray: bytes

    def __init__(self) -> None:
        super().__init__()
        self._partial_line = bytearray()
        self.stray = b""

    @staticmethod
    def encode_into(message: Any, buffer: bytearray, offset: int, /) -> None:
        _json_encoder.encode_into(message, buffer, offset)
        buffer += b"\n"

    @property
    def unfinished(self) -> bool:
        return bool(self._partial_line.strip())

    def feed(self, data: bytes) -> Sequence[Any]:
        self.check()
        self._partial_line += data
        messages = []
        if b"\n" in data:
            *lines, self._partial_line = self._partial_line.split(b"\n")
            for index, line in enumerate(lines):
                if len(line) > MESSAGE_BYTES:
                    self._error_message = _MESSAGE_TOO_LONG_FAULT_TEXT
                elif line.strip():
                    messages.append(self._parse_json_line(line))
                if self._error_message:
                    self.stray = (
                        b"\n".join([*lines[index:], self._partial_line]) if "JSON" in self._error_message else b""
                    )
                    return [message for message in messages if message is not None]
        if len(self._partial_line) > MESSAGE_BYTES:
            self._error_message = _MESSAGE_TOO_LONG_FAULT_TEXT
        return messages

    def _parse_json_line(self, line: bytearray) -> dict[str, Any] | None:
        try:
            message = json.loads(line.decode("utf-8-sig", "replace"))
        except RecursionError:
            self._error_message = _NESTED_TOO_DEEP_FAULT_TEXT
        except ValueError as error:
            cause = f" ({error.msg.lower()}, column {error.colno})" if isinstance(error, json.JSONDecodeError) else ""
            self._error_message = f"wrote a line that is not JSON{cause}"
        else:
            if type(message) is not dict:
                self._error_message = "wrote a line that is not a JSON object"
            elif len(line) > 2 * CONTAINER_ITEMS:
                self._error_message = _describe_exceeded_size_limit(message)
            if not self._error_message:
                return {key: _replace_lone_surrogates(value) for key, value in message.items()}
        return None


def _replace_lone_surrogates(value: Any) -> Any:
    """Replace any lone surrogates in a string. JSON can represent them, but they cannot be encoded for storage."""
    return value.encode(errors="replace").decode() if type(value) is str else value


def _describe_exceeded_size_limit(message: dict[str, Any]) -> str:
    """Return the fault message if a message has too many items or is nested too deeply, or else an empty string."""
    level: list[Any] = [message]
    for _ in range(MAX_NESTING_DEPTH):
        if any(len(container) > CONTAINER_ITEMS for container in level):
            return f"sent an array or a map of more than {CONTAINER_ITEMS:,} items"
        items = (item for parent in level for item in (parent.values() if type(parent) is dict else parent))
        if not (level := [item for item in items if type(item) in (dict, list)]):
            return ""
    return _NESTED_TOO_DEEP_FAULT_TEXT
