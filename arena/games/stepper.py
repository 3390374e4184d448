"""Stepping a game. The referee, a human's game, practice, PettingZoo and replays all go through `Stepper.choose`."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

from arena.games.game import Action, Event, Game, GameContractError, View, result_of
from arena.games.moves import read_moves, write_move

Legal = tuple[Action, ...]
LONGEST_GAME = 5_000_000  # Decisions. A game that goes on for longer is taken never to end.


class ReplayError(Exception):
    """Stored moves do not fit the rules."""


class Stepper:
    """A game, one step at a time. In a step some seats choose, all from the same position, and then all is applied.

    `acting` has the seats of the current step, in the order in which their actions are applied. It is empty when the
    game is over. It and the legal actions are copies: a game may return a list of its own, and change it in `apply`.
    """

    __slots__ = ("_chosen", "acting", "decisions", "game", "moves", "turn")

    def __init__(self, game: Game) -> None:
        self.game = game
        self.acting = tuple(game.acting() or ())
        self.turn = 0  # Decisions applied so far,
        self.decisions = [0] * game.players  # and of those, each seat's.
        self.moves = bytearray()  # As a record stores them.
        self._chosen: dict[int, tuple[Legal, int]] = {}

    @property
    def undecided(self) -> list[int]:
        """The seats of this step that have yet to choose."""
        return [seat for seat in self.acting if seat not in self._chosen]

    def legal(self, seat: int) -> Legal:
        return self.observe(seat, False, False)[0]

    def observe(self, seat: int, view: bool, events: bool) -> tuple[Legal, View | None, list[Event] | None]:
        """An acting seat's legal actions and, if they are wanted, its view and its new events."""
        game = self.game
        if type(legal := game.legal(seat)) is not tuple or not legal:
            legal = _copied(legal)
        return legal, game.view(seat) if view else None, game.events(seat) if events else None

    def choose(self, seat: int, legal: Legal, place: int) -> bool:
        """Take a seat's choice, by its place in `legal(seat)`. True if that completes the step, so `acting` is new."""
        if len(self.acting) == 1:
            self._apply(seat, legal, place)
        elif seat in self._chosen:
            raise GameContractError(f"`acting` must name each seat once, not {list(self.acting)}.")
        else:
            self._chosen[seat] = legal, place
            if len(self._chosen) < len(self.acting):
                return False
            for one in self.acting:
                self._apply(one, *self._chosen.pop(one))
        self.acting = tuple(self.game.acting() or ())
        return True

    def _apply(self, seat: int, legal: Legal, place: int) -> None:
        if place > 127:
            write_move(self.moves, place)
        elif len(legal) > 1:
            self.moves.append(place)
        self.decisions[seat] += 1
        self.turn += 1
        if self.turn > LONGEST_GAME:
            raise GameContractError(f"every game must end, and this one has not after {LONGEST_GAME:,} decisions.")
        self.game.apply(seat, legal[place])

    def fallback(self, seat: int, legal: Legal, rng: Random) -> int:
        """The place of what the game would play for a seat that has no bot."""
        if (action := self.game.fallback(seat, rng)) not in legal:
            raise GameContractError(f"`fallback` must choose a legal action, not {action!r:.200}.")
        return legal.index(action)

    def events(self, seat: int) -> list[Event]:
        return self.game.events(seat)

    def result(self) -> tuple[list[float], list[int], dict[str, Any]]:
        """The scores, ranks and stats of the finished game."""
        return *result_of(self.game), self.game.stats()


def _copied(legal: Sequence[Action]) -> Legal:
    if not ((type(legal) is list or isinstance(legal, Sequence)) and legal):  # A set has no order to record a move by.
        raise GameContractError(f"`legal` must return a list of one action or more, not {legal!r:.200}.")
    return tuple(legal)


def replay_steps(game: Game, moves: bytes) -> Iterator[Sequence[tuple[int, Action]]]:
    """Play stored moves on a new game. Each step's (seat, action) pairs are yielded before they are applied."""
    stepper, places = Stepper(game), read_moves(moves)
    while stepper.acting:
        choices = []
        for seat in stepper.acting:
            legal = stepper.legal(seat)
            place = next(places, None) if len(legal) > 1 else 0
            if place is None or place >= len(legal):
                raise ReplayError("the moves end before the game does" if place is None else "a move is not legal")
            choices.append((seat, legal, place))
        yield [(seat, legal[place]) for seat, legal, place in choices]
        for choice in choices:
            stepper.choose(*choice)
    if next(places, None) is not None:
        raise ReplayError("the game ends before the moves do")
