"""A game's actions as stored: for each real choice, its place among the legal actions. Forced ones take no room."""

from collections.abc import Iterator, Sequence

from arena.games.game import Action, Game


class ReplayError(Exception):
    """Stored moves do not fit the rules."""


def write_move(moves: bytearray, place: int) -> None:
    """Seven bits a byte, lowest first; the top bit says that more follow."""
    while place > 127:
        moves.append(place & 127 | 128)
        place >>= 7
    moves.append(place)


def _places(moves: bytes) -> Iterator[int]:
    place = shift = 0
    for byte in moves:
        place |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            yield place
            place = shift = 0


def replay_steps(game: Game, moves: bytes) -> Iterator[Sequence[tuple[int, Action]]]:
    """Play stored moves on a new game. Each step's (seat, action) pairs are yielded before they are applied."""
    places = _places(moves)
    while acting := game.acting():
        step = []
        for seat in acting:
            legal = game.legal(seat)
            place = next(places, None) if len(legal) > 1 else 0
            if place is None or place >= len(legal):
                raise ReplayError("the moves end before the game does" if place is None else "a move is not legal")
            step.append((seat, legal[place]))
        yield step
        for seat, action in step:
            game.apply(seat, action)
    if next(places, None) is not None:
        raise ReplayError("the game ends before the moves do")
