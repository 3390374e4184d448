"""The list of pairings and their options. A pairing's module needs NumPy, so it is imported only when it is used."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple, cast

if TYPE_CHECKING:
    from arena.pairing.pairing import Pairing


class PairingOption(NamedTuple):
    """A setting that belongs to one pairing. Its value is bots if `metavar` is BOT, and otherwise a whole number."""

    keyword: str
    metavar: str
    example: str  # An example value, in TOML.
    help: str


DEFAULT_PAIRING = "round-robin"
PAIRINGS: dict[str, tuple[str, list[PairingOption]]] = {
    DEFAULT_PAIRING: ("round_robin:RoundRobin", []),
    "gauntlet": (
        "gauntlet:Gauntlet",
        [
            PairingOption(
                "challenger",
                "BOT",
                '["me.py"]',
                "a bot that plays in every game. You can give several. Default: the first bot that you name.",
            )
        ],
    ),
    "ladder": (
        "ladder:Ladder",
        [PairingOption("podium", "K", "3", "play only to decide this many top places, and stop once they are clear.")],
    ),
    "knockout": ("knockout:Knockout", []),
    "swiss": (
        "swiss:Swiss",
        [PairingOption("rounds", "N", "5", "the number of rounds. The default grows with the number of bots.")],
    ),
}


def pairing_class(name: str) -> "type[Pairing]":
    """Import and return the class of the pairing with this name."""
    return cast("type[Pairing]", resolve_name(f"arena.pairing.{PAIRINGS[name][0]}"))
