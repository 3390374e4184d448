"""An event class that caches its msgpack bytes, for events that a built-in game sends many times."""

from typing import Any

from msgpack import packb


class SharedEvent(dict[str, Any]):
    """An event that is reused across games, with its msgpack bytes cached in `packed`. It must never be modified."""

    __slots__ = ("packed",)

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        self.packed: bytes = packb(fields)
