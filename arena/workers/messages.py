"""What passes between the arena and a worker process: orders one way, and `WorkerMessage`s the other."""

import struct
from typing import TypeVar

import trio
from msgspec import Struct, msgpack

from arena.records import GameRecord
from arena.referee.browser_seat import Command, StartBrowserGame, TableUpdate
from arena.referee.heat import Heat, HeatReport, Release
from arena.sandbox.errors import OutOfMemoryError

T = TypeVar("T")
Order = Heat | Release
TableOrder = StartBrowserGame | Command  # For a game in a browser.
_HEADER = struct.Struct("<I")  # The length of the message that follows.


class WorkerMessage(Struct):
    """A report or a failure ends the heat."""

    records: list[GameRecord]
    report: HeatReport | None = None
    failure: str | None = None
    of_the_machine: bool = False  # The failure is this machine's, and not the game's or Arena's.
    killed_seat: int | None = None  # The seat of a bot that the kernel killed, if that is the failure.
    table: TableUpdate | None = None  # The answer to a `TableOrder`.

    @classmethod
    def of_failure(cls, error: BaseException, text: str, of_the_machine: bool) -> "WorkerMessage":
        return cls([], None, text, of_the_machine, error.seat if isinstance(error, OutOfMemoryError) else None)

    def raise_if_bot_was_killed(self) -> None:
        if self.killed_seat is not None:
            raise OutOfMemoryError(self.killed_seat)


ORDER_DECODER: msgpack.Decoder[Order | TableOrder] = msgpack.Decoder(Order | TableOrder)
MESSAGE_DECODER = msgpack.Decoder(WorkerMessage)


def frame(message: Struct) -> bytes:
    body = msgpack.encode(message)
    return _HEADER.pack(len(body)) + body


async def read_frame(stream: trio.abc.ReceiveStream, decoder: msgpack.Decoder[T]) -> T | None:
    """Read the next message. Return None if the other side has gone."""
    data, size = bytearray(), _HEADER.size
    while len(data) < size:
        if not (chunk := await stream.receive_some(size - len(data))):
            return None
        data += chunk
        if len(data) == _HEADER.size:
            size += _HEADER.unpack(data)[0]
    return decoder.decode(data[_HEADER.size :])
