"""The format of a CodinGame bot: an answer is as many lines of text as the referee wants."""

import re
from collections.abc import Sequence
from typing import Any

from arena.referee.wire_format import Format

ANSWER_BYTES = 64 * 1024
# The referee's reader takes most of these for the end of a line, so a bot could forge the messages after its own.
_LINE_BREAKS = re.compile("[\0\r\x85\u2028\u2029]")


class LinesFormat(Format):
    """Lines beyond those that are wanted are kept for later turns, as in the SDK's runner."""

    __slots__ = ("_buffer", "wanted")

    def __init__(self) -> None:
        super().__init__()
        self._buffer = b""
        self.wanted = 1

    @staticmethod
    def encode_into(message: Any, buffer: bytearray, offset: int, /) -> None:
        buffer += f"{message}\n".encode()

    def feed(self, data: bytes) -> Sequence[list[str]]:
        self._buffer += data
        *lines, rest = self._buffer.split(b"\n", self.wanted)
        is_whole = len(lines) == self.wanted
        if len(self._buffer) - len(rest) * is_whole > ANSWER_BYTES:
            self._broken = f"wrote an answer of more than {ANSWER_BYTES // 1024} KiB"
        if self._broken or not is_whole:
            return ()
        self._buffer = rest
        return [[_LINE_BREAKS.sub(" ", line.decode(errors="replace").removesuffix("\r")) for line in lines]]

    @property
    def unfinished(self) -> bool:
        return False

    @property
    def stray(self) -> bytes:
        return b""
