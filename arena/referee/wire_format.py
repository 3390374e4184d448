"""What every wire format does, and the limits on what a bot sends in any of them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from arena.sandbox.errors import BotProcessError

MESSAGE_BYTES = 256 * 1024
# Msgpack's decoder allocates an array as soon as it reads its length. With its own limit on nesting, this keeps what a
# few bytes can claim to about 8 MB.
CONTAINER_ITEMS = NESTING = 1024
TOO_LONG = f"sent a message of more than {MESSAGE_BYTES // 1024} KiB"
TOO_DEEP = f"sent a message that is nested more than {NESTING:,} deep"


class Format(ABC):
    """One for each process."""

    __slots__ = ("_broken", "expects_numbers")

    def __init__(self) -> None:
        self._broken = ""
        self.expects_numbers = False

    @staticmethod
    @abstractmethod
    def encode_into(message: Any, buffer: bytearray, offset: int, /) -> None:
        """As msgspec's."""

    @abstractmethod
    def feed(self, data: bytes) -> Sequence[Any]:
        """The messages that this data completes. Sound ones before a broken one count: `check` then raises."""

    @property
    @abstractmethod
    def unfinished(self) -> bool:
        """Whether a message was begun and not ended."""

    @property
    @abstractmethod
    def stray(self) -> bytes:
        """The text that came last, if it came in place of a message."""

    def check(self) -> None:
        if self._broken:
            raise BotProcessError("protocol", self._broken)
