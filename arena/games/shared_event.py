"""An event that a built-in game tells again and again."""

from typing import Any

from msgpack import packb


class SharedEvent(dict[str, Any]):
    """It is built once and never changed, so it need be packed only once too."""

    __slots__ = ("packed",)

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        self.packed: bytes = packb(fields)
