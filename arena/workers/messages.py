"""The messages between Arena's main process and a worker process: orders to the worker, and its `WorkerMessage`s."""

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
_LENGTH_PREFIX_STRUCT = struct.Struct("<I")  # The length of the message that follows.


class WorkerMessage(Struct):
    """A message from a worker, with the records of newly finished games. A report or a failure in it ends the heat."""

    records: list[GameRecord]
    report: HeatReport | None = None
    failure: str | None = None
    is_machine_failure: bool = False  # The machine caused the failure, and not the game or Arena.
    killed_seat: int | None = None  # The seat of a bot that the kernel killed, if that is the failure.
    table: TableUpdate | None = None  # The answer to a `TableOrder`.

    @classmethod
    def of_failure(cls, error: BaseException, text: str, is_machine_failure: bool) -> "WorkerMessage":
        """Return the message that reports a worker's failure with this error and text."""
        return cls([], None, text, is_machine_failure, error.seat if isinstance(error, OutOfMemoryError) else None)

    def raise_if_bot_was_killed(self) -> None:
        """Raise `OutOfMemoryError` if this message reports that the kernel killed a bot for lack of memory."""
        if self.killed_seat is not None:
            raise OutOfMemoryError(self.killed_seat)


ORDER_DECODER: msgpack.Decoder[Order | TableOrder] = msgpack.Decoder(Order | TableOrder)
MESSAGE_DECODER = msgpack.Decoder(WorkerMessage)


def frame(message: Struct) -> bytes:
    """Encode a message as msgpack, with its length in front."""
    body = msgpack.encode(message)
    return _LENGTH_PREFIX_STRUCT.pack(len(body)) + body


async def read_frame(stream: trio.abc.ReceiveStream, decoder: msgpack.Decoder[T]) -> T | None:
    """Read and decode the next length-prefixed message. Return None if the other process has closed the stream."""
    data, size = bytearray(), _LENGTH_PREFIX_STRUCT.size
    while len(data) < size:
        if not (chunk := await stream.receive_some(size - len(data))):
            return None
        data += chunk
        if len(data) == _LENGTH_PREFIX_STRUCT.size:
            size += _LENGTH_PREFIX_STRUCT.unpack(data)[0]
    return decoder.decode(data[_LENGTH_PREFIX_STRUCT.size :])
