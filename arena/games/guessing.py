"""Sampling for a game that has no sampler of its own: guess the luck, and look for moves that tell the same story."""

from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any, Generic, Protocol, Self, TypeVar

from arena.games.luck import Luck


class _Playable(Protocol):
    """As much of `Game` as guessing uses. That class imports this module."""

    _inboxes: dict[int | None, list[Any]]

    def acting(self) -> Sequence[int]: ...
    def legal(self, seat: int) -> Sequence[Any] | None: ...
    def apply(self, seat: int, action: Any) -> None: ...
    def view(self, seat: int) -> Any: ...
    def events(self, seat: int) -> list[Any]: ...
    def copy(self) -> Self: ...


G = TypeVar("G", bound=_Playable)
Pending = tuple[tuple[int, Sequence[Any]], ...]  # The seats yet to act in one step, each with its choices.

_MOVES_FOR_A_SAMPLE = 3000  # Each costs a deep copy, so giving up takes about half a second in a small game.
_MOVES_FOR_A_DEAL = 1000  # So that one wrong guess at the luck cannot use them all.


def as_received(data: Any) -> Any:
    """A copy of plain data as a bot gets it, with lists for tuples."""
    if isinstance(data, list | tuple):
        return [as_received(item) for item in data]
    if isinstance(data, dict):
        return {key: as_received(value) for key, value in data.items()}
    return data


class Guesser(Generic[G]):
    """Replays a game from the start under random luck, keeping the actions whose events match those seen."""

    def __init__(self, name: str, start: Callable[[Luck], G], seat: int, view: Any, events: Sequence[Any]) -> None:
        """`start` gives a first position, in which `seat` listens."""
        self._start, self._seat = start, seat
        self._view, self._events = as_received(view), as_received(list(events))
        first = self._guess(Random(0))
        if first is None:
            raise NotImplementedError(
                f'no state of "{name}" that agrees with this view was found in {_MOVES_FOR_A_SAMPLE:,} tries. '
                "Have the game announce every move with `tell` or `whisper`, or give it a `sampler` of its own."
            )
        self._first = first

    def sample(self, rng: Random) -> G:
        """A search that has begun should not fail half-way, so an unlucky guess repeats the first one."""
        found = self._guess(rng)
        return (self._first if found is None else found).copy()

    def _guess(self, rng: Random) -> G | None:
        moves = _MOVES_FOR_A_SAMPLE
        while moves > 0:
            start = self._start(Luck(rng.getrandbits(128).to_bytes(16)))
            # Depth first. Each level yields positions, with the seats pending there and the events matched before.
            levels: list[Iterator[tuple[G, Pending, int]]] = [iter([(start, (), 0)])]
            last = max(moves - _MOVES_FOR_A_DEAL, 0)
            while levels and moves > last:
                reached = next(levels[-1], None)
                if reached is None:
                    levels.pop()
                    continue
                moves -= 1
                game, pending, matched = reached
                news = as_received(game.events(self._seat))
                if news != self._events[matched : matched + len(news)]:
                    continue
                matched += len(news)
                if not pending:
                    if matched == len(self._events) and self._shows_the_view(game):
                        return game
                    pending = tuple((seat, game.legal(seat) or ()) for seat in game.acting())
                if pending:
                    levels.append(self._moves(game, pending, matched, rng))
        return None

    def _shows_the_view(self, game: G) -> bool:
        return self._seat in game.acting() and bool(as_received(game.view(self._seat)) == self._view)

    def _moves(self, game: G, pending: Pending, matched: int, rng: Random) -> Iterator[tuple[G, Pending, int]]:
        seat, legal = pending[0]
        for action in sorted(legal, key=lambda _: rng.random()):
            twin = game.copy()
            twin._inboxes = {self._seat: []}
            twin.apply(seat, action)
            yield twin, pending[1:], matched
