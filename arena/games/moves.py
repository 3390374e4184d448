"""A game's actions as stored: for each real choice, its place among the legal actions. Forced ones take no room.

A free-form action is stored as its length, and then its JSON.
"""


def write_number(moves: bytearray, number: int) -> None:
    """Append a number as seven bits a byte, lowest first. The top bit says that more bytes follow."""
    while number > 127:
        moves.append(number & 127 | 128)
        number >>= 7
    moves.append(number)


def write_data(moves: bytearray, data: bytes) -> None:
    write_number(moves, len(data))
    moves += data


class MoveReader:
    """Its methods raise `IndexError` at the end of the moves."""

    def __init__(self, moves: bytes) -> None:
        self._moves = moves
        self._at = 0

    @property
    def is_at_end(self) -> bool:
        return self._at == len(self._moves)

    def number(self) -> int:
        number = shift = 0
        while True:
            byte = self._moves[self._at]
            self._at += 1
            number |= (byte & 127) << shift
            shift += 7
            if byte < 128:
                return number

    def data(self) -> bytes:
        size = self.number()
        self._at += size
        if self._at > len(self._moves):
            raise IndexError
        return self._moves[self._at - size : self._at]
