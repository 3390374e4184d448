"""What passes between the arena and a worker process: orders one way, and `WorkerMessage`s the other."""

import struct
from typing import Generic, TypeVar

import trio
from msgspec import Struct, msgpack

from arena.errors import HarnessError
from arena.records import GameRecord
from arena.referee.heat import Heat, HeatReport, Release
from arena.sandbox.errors import MachineError

T = TypeVar("T")
Order = Heat | Release
_HEADER = struct.Struct("<I")  # The length of the message that follows.


class WorkerMessage(Struct):
    """A report or a failure ends the heat."""

    records: list[GameRecord]
    report: HeatReport | None = None
    failure: str | None = None
    of_the_machine: bool = False  # The failure is this machine's, and not the game's or Arena's.

    def check(self) -> None:
        if self.failure:
            raise (MachineError if self.of_the_machine else HarnessError)(self.failure)


def frame(message: Struct) -> bytes:
    body = msgpack.encode(message)
    return _HEADER.pack(len(body)) + body


class FrameReader(Generic[T]):
    def __init__(self, stream: trio.abc.ReceiveStream, kind: object) -> None:
        self._stream = stream
        self._decoder: msgpack.Decoder[T] = msgpack.Decoder(kind)
        self._buffer = bytearray()

    async def read(self) -> T | None:
        """The next message, or None if the other side has gone."""
        buffer = self._buffer
        while len(buffer) < _HEADER.size or len(buffer) < (end := _HEADER.size + _HEADER.unpack_from(buffer)[0]):
            if not (data := await self._stream.receive_some()):
                return None
            buffer += data
        message = self._decoder.decode(buffer[_HEADER.size : end])
        del buffer[:end]
        return message
