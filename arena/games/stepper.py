"""Stepping a game. The referee, a human's game, practice, PettingZoo and replays all go through `Stepper.choose`."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

from arena.games.game import Action, Event, Game, GameContractError, View, result_of
from arena.games.moves import read_moves, write_move

LONGEST_GAME = 5_000_000  # Decisions. A game that goes on for longer is taken never to end.


class ReplayError(Exception):
    """Stored moves do not fit the rules."""


class Stepper:
    """A game, one step at a time. In a step some seats choose, all from the same position, and then all is applied.

    `legal` has the actions of each seat of the current step, in the order in which they are applied. It is empty when
    the game is over. These are copies: a game may return a list of its own, and then change it in `apply`.
    """

    __slots__ = ("_chosen", "_seats", "decisions", "game", "legal", "moves", "turn")

    def __init__(self, game: Game) -> None:
        self.game = game
        self.turn = 0  # Decisions applied so far,
        self.decisions = [0] * game.players  # and of those, each seat's.
        self.moves = bytearray()  # As a record stores them.
        self._seats = frozenset(range(game.players))
        self._chosen: dict[int, Action] = {}
        self._begin_step()

    def _begin_step(self) -> None:
        game, step = self.game, {}
        for seat in game.acting() or ():
            if seat not in self._seats:
                raise GameContractError(f"`acting` must return seats, counted from 0, not {seat!r}.")
            legal = game.legal(seat)
            step[seat] = legal if type(legal) is tuple and legal else _copied(legal)
        self.legal: dict[int, tuple[Action, ...]] = step

    @property
    def undecided(self) -> list[int]:
        """The seats of this step that have yet to choose."""
        return [seat for seat in self.legal if seat not in self._chosen]

    def choose(self, seat: int, action: Action) -> bool:
        """Take an action that is among `legal[seat]`. True if that completes the step, so that `legal` is new."""
        step = self.legal
        if len(step) == 1:
            self._apply(seat, step[seat], action)
        else:
            self._chosen[seat] = action
            if len(self._chosen) < len(step):
                return False
            for seat, legal in step.items():
                self._apply(seat, legal, self._chosen.pop(seat))
        self._begin_step()
        return True

    def _apply(self, seat: int, legal: Sequence[Action], action: Action) -> None:
        place = legal.index(action)
        if place > 127:
            write_move(self.moves, place)
        elif len(legal) > 1:
            self.moves.append(place)
        self.decisions[seat] += 1
        self.turn = turn = self.turn + 1
        if turn > LONGEST_GAME:
            raise GameContractError(f"every game must end, and this one has not after {LONGEST_GAME:,} decisions.")
        self.game.apply(seat, legal[place])

    def observe(self, seat: int, view: bool = True, events: bool = True) -> tuple[View | None, list[Event] | None]:
        """A seat's view and its new events, each if it is wanted."""
        return self.game.view(seat) if view else None, self.game.events(seat) if events else None

    def fallback(self, seat: int, rng: Random) -> Action:
        """What the game would play for a seat that has no bot."""
        if (action := self.game.fallback(seat, rng)) not in self.legal[seat]:
            raise GameContractError(f"`fallback` must choose a legal action, not {action!r:.200}.")
        return action

    def result(self) -> tuple[list[float], list[int], dict[str, Any]]:
        """The scores, ranks and stats of the finished game."""
        return *result_of(self.game), self.game.stats()


def _copied(legal: Sequence[Action]) -> tuple[Action, ...]:
    if not ((type(legal) is list or isinstance(legal, Sequence)) and legal):  # A set has no order to record a move by.
        raise GameContractError(f"`legal` must return a list of one action or more, not {legal!r:.200}.")
    return tuple(legal)


def replay_steps(game: Game, moves: bytes) -> Iterator[Sequence[tuple[int, Action]]]:
    """Play stored moves on a new game. Each step's (seat, action) pairs are yielded before they are applied."""
    stepper, places = Stepper(game), read_moves(moves)
    while stepper.legal:
        step = []
        for seat, legal in stepper.legal.items():
            place = next(places, None) if len(legal) > 1 else 0
            if place is None or place >= len(legal):
                raise ReplayError("the moves end before the game does" if place is None else "a move is not legal")
            step.append((seat, legal[place]))
        yield step
        for seat, action in step:
            stepper.choose(seat, action)
    if next(places, None) is not None:
        raise ReplayError("the game ends before the moves do")
