"""A game's actions as stored: for each real choice, its place among the legal actions. Forced ones take no room."""

from collections.abc import Iterator


def write_move(moves: bytearray, place: int) -> None:
    """Seven bits a byte, lowest first; the top bit says that more follow."""
    while place > 127:
        moves.append(place & 127 | 128)
        place >>= 7
    moves.append(place)


def read_moves(moves: bytes) -> Iterator[int]:
    place = shift = 0
    for byte in moves:
        place |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            yield place
            place = shift = 0
