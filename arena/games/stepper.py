"""Advance a game step by step, record its moves, and replay recorded moves.

The referee, a person's game, practice, PettingZoo and replays all advance a game through `Stepper.choose`.

A game's moves are stored as bytes. A listed action is stored as its index among the legal actions. A forced action,
where only one is legal, is not stored. A free-form action is stored as its length followed by its JSON.
"""

from collections.abc import Iterator, Sequence
from random import Random

from arena.games.free_form import decode_action, encode_valid
from arena.games.game import NO_FALLBACK_MESSAGE, Action, Event, Game, GameContractError, View
from arena.games.luck import seat_seed

Legal = tuple[Action, ...]  # A turn's legal actions. The tuple is empty in a free-form turn.
Choice = int | bytes  # An index into the legal actions, or a free-form action encoded by `encode_valid`.
MAX_DECISIONS_PER_GAME = 5_000_000  # A game with more decisions than this is assumed never to end.


class ReplayError(Exception):
    """An error for stored moves that cannot be replayed under the game's current rules."""


class Stepper:
    """A driver that advances a game one step at a time, and records its moves.

    In a step, each acting seat chooses from the same position. The actions are applied once all have chosen.

    `acting` holds the seats of the current step, in the order in which their actions are applied. It is empty when the
    game is over. `acting` and the legal actions are copies, because a game may return its own list and then modify it
    in `apply`.
    """

    __slots__ = ("_pending_choices", "acting", "decisions", "game", "moves", "turn")

    def __init__(self, game: Game) -> None:
        self.game = game
        self.acting = tuple(game.acting() or ())
        self.turn = 0  # The number of decisions applied so far.
        self.decisions = [0] * game.players  # The number of decisions that each seat has made.
        self.moves = bytearray()  # The moves so far, in their stored form.
        self._pending_choices: dict[int, tuple[Legal, Choice]] = {}

    def legal(self, seat: int) -> Legal:
        """Return the seat's legal actions as a tuple, which is empty in a free-form turn."""
        legal = self.game.legal(seat)
        return legal if type(legal) is tuple and legal else _validate_legal_actions(legal, self.game)

    def observe(self, seat: int, view: bool, events: bool) -> tuple[Legal, View | None, list[Event] | None]:
        """Return an acting seat's legal actions and, if they are wanted, its view and its new events."""
        game = self.game
        return self.legal(seat), game.view(seat) if view else None, game.events(seat) if events else None

    def choose(self, seat: int, legal: Legal, choice: Choice) -> bool:
        """Record a seat's choice, and apply the step's actions once every acting seat has chosen.

        Return True if the step is complete, in which case `acting` holds the seats of the next step.
        """
        if len(self.acting) == 1:
            self._record_and_apply(seat, legal, choice)
        elif seat in self._pending_choices:
            raise GameContractError(f"`acting` must name each seat once, not {list(self.acting)}.")
        else:
            self._pending_choices[seat] = legal, choice
            if len(self._pending_choices) < len(self.acting):
                return False
            for mover in self.acting:
                self._record_and_apply(mover, *self._pending_choices.pop(mover))
        self.acting = tuple(self.game.acting() or ())
        return True

    def _record_and_apply(self, seat: int, legal: Legal, choice: Choice) -> None:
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
        if self.turn > MAX_DECISIONS_PER_GAME:
            raise GameContractError(
                f"every game must end, and this one has not after {MAX_DECISIONS_PER_GAME:,} decisions."
            )
        self.game.apply(seat, action)

    def fallback(self, seat: int, legal: Legal, rng: Random) -> Choice:
        """Return the game's fallback action as a choice, for a seat that has no working bot."""
        if not legal:
            return valid_fallback(self.game, seat, rng)
        if (action := self.game.fallback(seat, rng)) not in legal:
            raise GameContractError(f"`fallback` must choose a legal action, not {action!r:.200}.")
        return legal.index(action)

    def random_choice(self, seat: int, legal: Legal, rng: Random) -> Choice:
        """Choose a legal action uniformly. If the actions cannot be listed, use the game's fallback."""
        return int(rng.random() * len(legal)) if legal else self.fallback(seat, legal, rng)

    def play_opening(self, decisions: int, rng: Random) -> None:
        """Play random moves until the game has had this many decisions. A step that has begun is always completed."""
        while self.acting and self.turn < decisions:
            for seat in self.acting:
                legal = self.legal(seat)
                self.choose(seat, legal, self.random_choice(seat, legal, rng))


def action_of(legal: Legal, choice: Choice) -> Action:
    """Return the action that a choice stands for: an item of `legal`, or a decoded free-form action."""
    return legal[choice] if isinstance(choice, int) else decode_action(choice)


def valid_fallback(game: Game, seat: int, rng: Random) -> bytes:
    """Return the game's fallback for a free-form turn, validated and encoded."""
    action = game.fallback(seat, rng)
    try:
        return encode_valid(game, seat, action)
    except ValueError as error:
        raise GameContractError(f"`fallback` must choose a valid action, not {action!r:.200}: {error}.") from None


def offered_fallback(game: Game, seat: int, deal: bytes, turn: int) -> Action:
    """Return the fallback action that is sent to a bot with a free-form turn. `turn` counts the decisions so far.

    It lets a bot make a valid move without knowing the rules.
    """
    return decode_action(valid_fallback(game, seat, Random(seat_seed(deal, seat) + 1 + turn)))


def _validate_legal_actions(legal: Sequence[Action] | None, game: Game) -> Legal:
    """Validate what `Game.legal` returned, and copy it to a tuple. Return an empty tuple for a free-form turn."""
    if legal is None:
        if type(game).fallback is Game.fallback:
            raise GameContractError(NO_FALLBACK_MESSAGE)
        return ()
    # A set is refused, because moves are stored as indexes and a set has no order.
    if not ((type(legal) is list or isinstance(legal, Sequence)) and legal):
        raise GameContractError(f"`legal` must return a list of one action or more, not {legal!r:.200}.")
    return tuple(legal)


def write_number(moves: bytearray, number: int) -> None:
    """Append a variable-length integer to the stored moves.

    Each byte holds seven bits, the lowest first. The top bit of a byte says that more bytes follow.
    """
    while number > 127:
        moves.append(number & 127 | 128)
        number >>= 7
    moves.append(number)


def write_data(moves: bytearray, data: bytes) -> None:
    """Append an encoded free-form action to the stored moves, preceded by its length."""
    write_number(moves, len(data))
    moves += data


class MoveReader:
    """A reader of the stored moves of one game. Its methods raise `IndexError` if they run past the end."""

    def __init__(self, moves: bytes) -> None:
        self._moves = moves
        self._offset = 0

    @property
    def is_at_end(self) -> bool:
        return self._offset == len(self._moves)

    def number(self) -> int:
        """Read the next integer, as `write_number` wrote it."""
        number = shift = 0
        while True:
            byte = self._moves[self._offset]
            self._offset += 1
            number |= (byte & 127) << shift
            shift += 7
            if byte < 128:
                return number

    def data(self) -> bytes:
        """Read the next encoded free-form action, as `write_data` wrote it."""
        size = self.number()
        self._offset += size
        if self._offset > len(self._moves):
            raise IndexError
        return self._moves[self._offset - size : self._offset]


def replay_steps(game: Game, moves: bytes) -> Iterator[Sequence[tuple[int, Action]]]:
    """Replay stored moves on a new game, yielding each step's (seat, action) pairs before they are applied.

    Raise `ReplayError` if the moves do not fit the game.
    """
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
    """Read a seat's next stored move. Raise `ReplayError` if it is missing or not legal."""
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
