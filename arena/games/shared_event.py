"""An event that a built-in game tells again and again."""

from functools import cached_property
from typing import Any


class SharedEvent(dict[str, Any]):
    """It is built once and never changed, so it need be packed only once too."""

    @cached_property
    def packed(self) -> object:
        from msgspec import Raw, msgpack  # Only the referee needs it, and the start-up of bots is timed.

        return Raw(msgpack.encode(self))
