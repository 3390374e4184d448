"""All the luck of one game, derived from its deal.

Everything comes from keyed hashes, so a deal gives the same game on every machine and Python version.
"""

from collections.abc import Iterable
from hashlib import blake2b, shake_128
from struct import unpack
from typing import TypeVar

T = TypeVar("T")


class Luck:
    """A game's random numbers, in named streams. Streams are independent, so drawing from one never shifts another.

    Give each seat a stream of its own and a seat has much the same luck when other bots replay the deal.
    """

    __slots__ = ("_deal", "_drawn", "_used")

    def __init__(self, deal: bytes) -> None:
        self._deal = deal
        self._used: dict[object, int] = {}
        self._drawn = 0  # A checksum of all that has come out. Many deals give the same in a game with little luck.

    def _bytes(self, stream: str | int, size: int) -> bytes:
        used = self._used[stream] = self._used.get(stream, 0) + 1
        return shake_128(self._deal + f"/luck/{stream!r}/{used}".encode()).digest(size)

    def below(self, bound: int, stream: str | int = "") -> int:
        """A whole number from 0 up to, and not including, `bound`."""
        number = int.from_bytes(self._bytes(stream, 16), "little") % bound
        self._drawn = hash((self._drawn, number))
        return number

    def shuffled(self, items: Iterable[T], stream: str | int = "") -> list[T]:
        """The items in a random order."""
        pool = list(items)
        keys = unpack(f"<{len(pool)}I", self._bytes(stream, 4 * len(pool)))
        order = sorted(range(len(pool)), key=keys.__getitem__)
        self._drawn = hash((self._drawn, *order))
        return [pool[index] for index in order]

    def copy(self) -> "Luck":
        twin = Luck(self._deal)
        twin._used, twin._drawn = self._used.copy(), self._drawn
        return twin


def reseed(luck: Luck, deal: bytes) -> None:
    """Make all later draws come from another deal."""
    luck._deal = deal


def deal_from(seed: str, *place: object) -> bytes:
    """The deal at one place in a schedule. It reveals nothing of the seed or of any other deal."""
    key = blake2b(seed.encode("utf-8", "surrogatepass")).digest()
    return blake2b(repr(place).encode(), key=key, digest_size=16).digest()


def seat_seed(deal: bytes, seat: int) -> int:
    """The seed of whoever plays this seat. It is below 2^53, for JavaScript, and reveals nothing of the deal."""
    return int.from_bytes(blake2b(b"seat %d" % seat, key=deal, digest_size=8).digest()) >> 11


def opening_seed(deal: bytes) -> int:
    """For a deal's random opening, which so reveals nothing of the deal."""
    return int.from_bytes(blake2b(b"opening", key=deal, digest_size=8).digest())


def deal_label(deal: bytes) -> int:
    """A public number for a deal, which reveals nothing of it. It fits a signed 64-bit integer."""
    return int.from_bytes(blake2b(b"label", key=deal, digest_size=8).digest()) >> 1
