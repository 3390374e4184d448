"""The JSON Lines wire format: the same messages as one object a line, within the same limits."""

import json
from collections.abc import Sequence
from typing import Any

from msgspec.json import Encoder

from arena.referee.wire_format import CONTAINER_ITEMS, MESSAGE_BYTES, NESTING, TOO_DEEP, TOO_LONG, Format

_encoder = Encoder()


class JsonlFormat(Format):
    __slots__ = ("_rest", "stray")
    stray: bytes

    def __init__(self) -> None:
        super().__init__()
        self._rest = bytearray()
        self.stray = b""

    @staticmethod
    def encode_into(message: Any, buffer: bytearray, offset: int, /) -> None:
        _encoder.encode_into(message, buffer, offset)
        buffer += b"\n"

    @property
    def unfinished(self) -> bool:
        return bool(self._rest.strip())

    def feed(self, data: bytes) -> Sequence[Any]:
        self.check()
        self._rest += data
        messages = []
        if b"\n" in data:
            *lines, self._rest = self._rest.split(b"\n")
            for place, line in enumerate(lines):
                if len(line) > MESSAGE_BYTES:
                    self._broken = TOO_LONG
                elif line.strip():
                    messages.append(self._read(line))
                if self._broken:
                    self.stray = b"\n".join([*lines[place:], self._rest]) if "JSON" in self._broken else b""
                    return [message for message in messages if message is not None]
        if len(self._rest) > MESSAGE_BYTES:
            self._broken = TOO_LONG
        return messages

    def _read(self, line: bytearray) -> dict[str, Any] | None:
        try:
            message = json.loads(line.decode("utf-8-sig", "replace"))
        except RecursionError:
            self._broken = TOO_DEEP
        except ValueError as error:
            cause = f" ({error.msg.lower()}, column {error.colno})" if isinstance(error, json.JSONDecodeError) else ""
            self._broken = f"wrote a line that is not JSON{cause}"
        else:
            if type(message) is not dict:
                self._broken = "wrote a line that is not a JSON object"
            elif len(line) > 2 * CONTAINER_ITEMS:
                self._broken = _limit_exceeded(message)
            if not self._broken:
                return {key: _without_surrogates(value) for key, value in message.items()}
        return None


def _without_surrogates(value: Any) -> Any:
    """Replace lone surrogates in a string. JSON can spell them, but no encoding can store them."""
    return value.encode(errors="replace").decode() if type(value) is str else value


def _limit_exceeded(message: dict[str, Any]) -> str:
    level: list[Any] = [message]
    for _ in range(NESTING):
        if any(len(one) > CONTAINER_ITEMS for one in level):
            return f"sent an array or a map of more than {CONTAINER_ITEMS:,} items"
        items = (item for one in level for item in (one.values() if type(one) is dict else one))
        if not (level := [item for item in items if type(item) in (dict, list)]):
            return ""
    return TOO_DEEP
