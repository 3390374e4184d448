"""The list of pairings and their options. A pairing's code is imported only when it is used, because it needs NumPy."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple, cast

if TYPE_CHECKING:
    from arena.pairing.pairing import Pairing


class PairingOption(NamedTuple):
    """A setting that belongs to one pairing. It takes bots if its `metavar` is BOT, and otherwise a whole number."""

    keyword: str
    metavar: str
    example: str  # As TOML.
    help: str


DEFAULT_PAIRING = "round-robin"
PAIRINGS: dict[str, tuple[str, list[PairingOption]]] = {
    DEFAULT_PAIRING: ("round_robin:RoundRobin", []),
    "gauntlet": (
        "gauntlet:Gauntlet",
        [PairingOption("challenger", "BOT", '["me.py"]', "a bot that sits at every table. Default: the first named.")],
    ),
    "ladder": ("ladder:Ladder", [PairingOption("podium", "K", "3", "settle only the first K places, and then stop.")]),
    "knockout": ("knockout:Knockout", []),
    "swiss": (
        "swiss:Swiss",
        [PairingOption("rounds", "N", "5", "the number of rounds. Default: by the field's size.")],
    ),
}


def pairing_class(name: str) -> "type[Pairing]":
    return cast("type[Pairing]", resolve_name(f"arena.pairing.{PAIRINGS[name][0]}"))
