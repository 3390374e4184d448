"""The default sampler, for a game that does not implement `Game.sampler`.

It starts the game with a random deal, and searches for moves that reproduce the events and the view of one seat.
"""

from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any, Generic, Protocol, Self, TypeVar

from arena.games.luck import Luck


class _ReplayableGame(Protocol):
    """The part of `Game` that the default sampler uses. It is declared here because `game.py` imports this module."""

    _inboxes: dict[int | None, list[Any]]

    def acting(self) -> Sequence[int]: ...
    def legal(self, seat: int) -> Sequence[Any] | None: ...
    def apply(self, seat: int, action: Any) -> None: ...
    def view(self, seat: int) -> Any: ...
    def events(self, seat: int) -> list[Any]: ...
    def copy(self) -> Self: ...


G = TypeVar("G", bound=_ReplayableGame)
PendingSeats = tuple[tuple[int, Sequence[Any]], ...]  # The seats that have yet to act in a step, with their actions.

# Each move costs a deep copy, so giving up takes about half a second in a small game.
_MAX_MOVES_PER_SAMPLE = 3000
_MAX_MOVES_PER_DEAL = 1000  # This stops one wrong deal from using up all the moves of a sample.


def as_received(data: Any) -> Any:
    """Return a copy of plain data in the form in which a bot receives it, with each tuple turned into a list."""
    if isinstance(data, list | tuple):
        return [as_received(item) for item in data]
    if isinstance(data, dict):
        return {key: as_received(value) for key, value in data.items()}
    return data


class ReplaySampler(Generic[G]):
    """A sampler that replays a game from random deals, and keeps only the moves that give the events a seat saw."""

    def __init__(self, name: str, start: Callable[[Luck], G], seat: int, view: Any, events: Sequence[Any]) -> None:
        """Find a first matching state, or raise `NotImplementedError`.

        `start` must create the starting position of a deal, with `seat` as a listener.
        """
        self._start_game, self._seat = start, seat
        self._view, self._events = as_received(view), as_received(list(events))
        first = self._find_matching_state(Random(0))
        if first is None:
            raise NotImplementedError(
                f'no state of "{name}" that agrees with this view was found in {_MAX_MOVES_PER_SAMPLE:,} tries. '
                "Have the game announce every move with `tell` or `whisper`, or give it a `sampler` of its own."
            )
        self._first_match = first

    def sample(self, rng: Random) -> G:
        """Return a random state that matches the seat's view and events.

        If no new state is found, return a copy of the first match, so that a bot's search never fails half-way.
        """
        found = self._find_matching_state(rng)
        return (self._first_match if found is None else found).copy()

    def _find_matching_state(self, rng: Random) -> G | None:
        """Search random deals for a state that matches the seat's events and view. Return None if the moves run out."""
        moves = _MAX_MOVES_PER_SAMPLE
        while moves > 0:
            start = self._start_game(Luck(rng.getrandbits(128).to_bytes(16)))
            # The search is depth first. Each level yields positions, each with the seats that have yet to act and the
            # number of events matched so far.
            levels: list[Iterator[tuple[G, PendingSeats, int]]] = [iter([(start, (), 0)])]
            last = max(moves - _MAX_MOVES_PER_DEAL, 0)
            while levels and moves > last:
                reached = next(levels[-1], None)
                if reached is None:
                    levels.pop()
                    continue
                moves -= 1
                game, pending, matched = reached
                new_events = as_received(game.events(self._seat))
                if new_events != self._events[matched : matched + len(new_events)]:
                    continue
                matched += len(new_events)
                if not pending:
                    if matched == len(self._events) and self._is_acting_with_same_view(game):
                        return game
                    pending = tuple((seat, game.legal(seat) or ()) for seat in game.acting())
                if pending:
                    levels.append(self._positions_after_each_action(game, pending, matched, rng))
        return None

    def _is_acting_with_same_view(self, game: G) -> bool:
        return self._seat in game.acting() and bool(as_received(game.view(self._seat)) == self._view)

    def _positions_after_each_action(
        self, game: G, pending: PendingSeats, matched: int, rng: Random
    ) -> Iterator[tuple[G, PendingSeats, int]]:
        """Yield the position after each action of the next pending seat, in random order."""
        seat, legal = pending[0]
        for action in sorted(legal, key=lambda _: rng.random()):
            copy = game.copy()
            copy._inboxes = {self._seat: []}
            copy.apply(seat, action)
            yield copy, pending[1:], matched
