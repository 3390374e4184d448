"""Stepping a game. The referee, a human's game, practice, PettingZoo and replays all go through `Stepper.choose`."""

from collections.abc import Iterator, Sequence
from random import Random

from arena.games.free_form import decode_action, encode_valid
from arena.games.game import NO_FALLBACK, Action, Event, Game, GameContractError, View
from arena.games.luck import seat_seed
from arena.games.moves import MoveReader, write_data, write_number

Legal = tuple[Action, ...]  # Empty where the actions cannot be listed.
Choice = int | bytes  # A place among the legal actions, or a free-form action from `encode_valid`.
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
        self._chosen: dict[int, tuple[Legal, Choice]] = {}

    def legal(self, seat: int) -> Legal:
        legal = self.game.legal(seat)
        return legal if type(legal) is tuple and legal else _checked_copy(legal, self.game)

    def observe(self, seat: int, view: bool, events: bool) -> tuple[Legal, View | None, list[Event] | None]:
        """Return an acting seat's legal actions and, if they are wanted, its view and its new events."""
        game = self.game
        return self.legal(seat), game.view(seat) if view else None, game.events(seat) if events else None

    def choose(self, seat: int, legal: Legal, choice: Choice) -> bool:
        """Take a seat's choice. True if that completes the step, so `acting` is new."""
        if len(self.acting) == 1:
            self._apply(seat, legal, choice)
        elif seat in self._chosen:
            raise GameContractError(f"`acting` must name each seat once, not {list(self.acting)}.")
        else:
            self._chosen[seat] = legal, choice
            if len(self._chosen) < len(self.acting):
                return False
            for one in self.acting:
                self._apply(one, *self._chosen.pop(one))
        self.acting = tuple(self.game.acting() or ())
        return True

    def _apply(self, seat: int, legal: Legal, choice: Choice) -> None:
        if isinstance(choice, int):
            action = legal[choice]
            if choice > 127:
                write_number(self.moves, choice)
            elif len(legal) > 1:
                self.moves.append(choice)
        else:
            action = decode_action(choice)
            write_data(self.moves, choice)
        self.decisions[seat] += 1
        self.turn += 1
        if self.turn > LONGEST_GAME:
            raise GameContractError(f"every game must end, and this one has not after {LONGEST_GAME:,} decisions.")
        self.game.apply(seat, action)

    def fallback(self, seat: int, legal: Legal, rng: Random) -> Choice:
        """Return the game's own choice for a seat that has no bot."""
        if not legal:
            return valid_fallback(self.game, seat, rng)
        if (action := self.game.fallback(seat, rng)) not in legal:
            raise GameContractError(f"`fallback` must choose a legal action, not {action!r:.200}.")
        return legal.index(action)

    def random_choice(self, seat: int, legal: Legal, rng: Random) -> Choice:
        """Choose a legal action uniformly. If the actions cannot be listed, use the game's fallback."""
        return int(rng.random() * len(legal)) if legal else self.fallback(seat, legal, rng)

    def play_opening(self, decisions: int, rng: Random) -> None:
        """Make the first decisions at random. Where several seats act at once, it is for all of them or none."""
        while self.acting and self.turn < decisions:
            for seat in self.acting:
                legal = self.legal(seat)
                self.choose(seat, legal, self.random_choice(seat, legal, rng))


def action_of(legal: Legal, choice: Choice) -> Action:
    return legal[choice] if isinstance(choice, int) else decode_action(choice)


def valid_fallback(game: Game, seat: int, rng: Random) -> bytes:
    """Return the game's fallback for a free-form turn, validated and encoded."""
    action = game.fallback(seat, rng)
    try:
        return encode_valid(game, seat, action)
    except ValueError as error:
        raise GameContractError(f"`fallback` must choose a valid action, not {action!r:.200}: {error}.") from None


def offered_fallback(game: Game, seat: int, deal: bytes, turn: int) -> Action:
    """Return the fallback sent with a free-form turn after `turn` decisions, so a bot can move without the rules."""
    return decode_action(valid_fallback(game, seat, Random(seat_seed(deal, seat) + 1 + turn)))


def _checked_copy(legal: Sequence[Action] | None, game: Game) -> Legal:
    if legal is None:
        if type(game).fallback is Game.fallback:
            raise GameContractError(NO_FALLBACK)
        return ()
    if not ((type(legal) is list or isinstance(legal, Sequence)) and legal):  # A set has no order to record a move by.
        raise GameContractError(f"`legal` must return a list of one action or more, not {legal!r:.200}.")
    return tuple(legal)


def replay_steps(game: Game, moves: bytes) -> Iterator[Sequence[tuple[int, Action]]]:
    """Play stored moves on a new game. Each step's (seat, action) pairs are yielded before they are applied."""
    stepper, reader = Stepper(game), MoveReader(moves)
    while stepper.acting:
        choices, step = [], []
        for seat in stepper.acting:
            legal = stepper.legal(seat)
            choice = read_choice(reader, game, seat, legal)
            choices.append((seat, legal, choice))
            step.append((seat, action_of(legal, choice)))
        yield step
        for seat, legal, choice in choices:
            stepper.choose(seat, legal, choice)
    if not reader.is_at_end:
        raise ReplayError("the game ends before the moves do")


def read_choice(reader: MoveReader, game: Game, seat: int, legal: Legal) -> Choice:
    """Read a seat's next stored move. Raise `ReplayError` if it does not fit."""
    try:
        if not legal:
            return encode_valid(game, seat, decode_action(reader.data()))
        if (place := reader.number() if len(legal) > 1 else 0) < len(legal):
            return place
    except IndexError:
        raise ReplayError("the moves end before the game does") from None
    except ValueError:
        pass
    raise ReplayError("a move is not legal")
