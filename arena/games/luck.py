"""A game's random numbers, and the seeds and labels that are derived from its deal.

A deal is a few bytes that determine all the randomness of one game. Everything is derived from it by keyed hashes, so a
deal gives the same game on every machine and Python version.
"""

from collections.abc import Iterable
from hashlib import blake2b, shake_128
from struct import unpack
from typing import TypeVar

T = TypeVar("T")


class Luck:
    """The source of a game's random numbers, which a game reaches as `self.luck`.

    The numbers come in named streams. Streams are independent: drawing from one does not change what another gives. Use
    a separate stream for each seat, as in `self.luck.below(6, seat)`. A seat then gets much the same numbers when other
    bots play the same deal, which makes the comparison of bots fairer.
    """

    __slots__ = ("_deal", "_draw_counts", "_results_checksum")

    def __init__(self, deal: bytes) -> None:
        self._deal = deal
        self._draw_counts: dict[object, int] = {}
        # A checksum of all the results so far. In a game with little randomness, many deals have the same checksum.
        self._results_checksum = 0

    def _next_random_bytes(self, stream: str | int, size: int) -> bytes:
        count = self._draw_counts[stream] = self._draw_counts.get(stream, 0) + 1
        return shake_128(self._deal + f"/luck/{stream!r}/{count}".encode()).digest(size)

    def below(self, bound: int, stream: str | int = "") -> int:
        """Return a random whole number from 0 to `bound - 1`, drawn from the named stream."""
        number = int.from_bytes(self._next_random_bytes(stream, 16), "little") % bound
        self._results_checksum = hash((self._results_checksum, number))
        return number

    def shuffled(self, items: Iterable[T], stream: str | int = "") -> list[T]:
        """Return a new list of the items in a random order, drawn from the named stream."""
        pool = list(items)
        keys = unpack(f"<{len(pool)}I", self._next_random_bytes(stream, 4 * len(pool)))
        order = sorted(range(len(pool)), key=keys.__getitem__)
        self._results_checksum = hash((self._results_checksum, *order))
        return [pool[index] for index in order]

    def copy(self) -> "Luck":
        """Return an independent copy that will give the same numbers from now on."""
        copy = Luck(self._deal)
        copy._draw_counts, copy._results_checksum = self._draw_counts.copy(), self._results_checksum
        return copy


def reseed(luck: Luck, deal: bytes) -> None:
    """Switch a `Luck` to another deal, from which all its later random numbers come."""
    luck._deal = deal


def deal_from(seed: str, *place: object) -> bytes:
    """Derive the deal for one position in a schedule from the seed. It reveals neither the seed nor any other deal."""
    key = blake2b(seed.encode("utf-8", "surrogatepass")).digest()
    return blake2b(repr(place).encode(), key=key, digest_size=16).digest()


def seat_seed(deal: bytes, seat: int) -> int:
    """Derive the random seed for the bot in this seat. The seed does not reveal the deal.

    It is below 2^53, so that JavaScript can hold it exactly.
    """
    return int.from_bytes(blake2b(b"seat %d" % seat, key=deal, digest_size=8).digest()) >> 11


def opening_seed(deal: bytes) -> int:
    """Derive the seed for a deal's random opening. Neither the seed nor the opening's moves reveal the deal."""
    return int.from_bytes(blake2b(b"opening", key=deal, digest_size=8).digest())


def deal_label(deal: bytes) -> int:
    """Derive a public number that identifies a deal without revealing it. It fits in a signed 64-bit integer."""
    return int.from_bytes(blake2b(b"label", key=deal, digest_size=8).digest()) >> 1
