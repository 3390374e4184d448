"""A game in progress under the referee: its clocks, its faults and its growing record."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import Any

from arena.games import Ruleset
from arena.games.game import Action, Event, GameContractError, ranks_of, result_of
from arena.games.luck import seat_seed
from arena.games.moves import ReplayError, replay_steps, write_move
from arena.referee.heat import Fault, FaultKind, GameRecord

GAME_LOG_CHARACTERS = 16_000  # Of what one seat prints in one game.
FAULT_CHARACTERS = 8_000
LONGEST_GAME = 5_000_000  # Decisions. A game that goes on for longer is taken never to end.


class RunningGame:
    """`acting` holds the seats of the current step, and `choose` takes each one's choice."""

    __slots__ = (
        *("_chosen", "_faults", "_log_room", "_logs", "_moves", "_ruleset", "_turn"),
        *("acting", "allowed", "deal", "decisions", "game", "index", "seconds", "stand_ins"),
    )

    def __init__(self, ruleset: Ruleset, index: int, deal: bytes, listeners: Iterable[int], allowed: float) -> None:
        players = ruleset.players
        self.index = index
        self.deal = deal
        self.game = ruleset.start(deal, listeners)
        self.acting = self.game.acting()
        self.allowed = [allowed] * players  # The move time plus what is left of the bank.
        self.seconds = [0.0] * players
        self.decisions = [0] * players
        self.stand_ins: dict[int, Random] = {}  # For the seats with a fault.
        self._ruleset = ruleset
        self._turn = 0  # Decisions applied so far.
        self._moves = bytearray()
        self._chosen: dict[int, tuple[Sequence[Action], int]] = {}
        self._faults: list[Fault] = []
        self._logs: list[tuple[int, int, str]] = []
        self._log_room = [GAME_LOG_CHARACTERS] * players

    def choose(self, seat: int, legal: Sequence[Action], place: int) -> bool:
        """Take a seat's choice. True if that completes the step, so that `acting` is new."""
        acting = self.acting
        if len(acting) == 1:
            self._apply(seat, legal, place)
        else:
            chosen = self._chosen
            chosen[seat] = legal, place
            if len(chosen) < len(acting):
                return False
            for one in tuple(acting):
                self._apply(one, *chosen.pop(one))
        self.acting = self.game.acting()
        return True

    def _apply(self, seat: int, legal: Sequence[Action], place: int) -> None:
        if place > 127:
            write_move(self._moves, place)
        elif len(legal) > 1:
            self._moves.append(place)
        self.decisions[seat] += 1
        self._turn += 1
        if self._turn > LONGEST_GAME:
            raise GameContractError(f"every game must end, and this one has not after {LONGEST_GAME:,} decisions.")
        self.game.apply(seat, legal[place])

    def stand_in(self, seat: int) -> bool:
        """Choose for a seat with a fault, as `choose` does."""
        legal = self.game.legal(seat)
        return self.choose(seat, legal, legal.index(self.game.fallback(seat, self.stand_ins[seat])))

    def _turn_of(self, seat: int) -> int:
        return self._turn + 1 + (self.acting.index(seat) if seat in self.acting else 0)

    def fault(self, seat: int, kind: FaultKind, message: str) -> None:
        self._faults.append(Fault(seat, kind, self._turn_of(seat), message[:FAULT_CHARACTERS]))
        self.stand_ins[seat] = Random(seat_seed(self.deal, seat))

    def log(self, seat: int, text: Any) -> None:
        room = self._log_room[seat]
        if type(text) is str and text and room > 0:
            self._log_room[seat] -= len(text)
            kept = text if len(text) < room else text[:room] + "\n[no more of this game's log is kept]"
            self._logs.append((self._turn_of(seat), seat, kept))

    def history(self, seat: int) -> list[Event]:
        """All of a seat's events so far, for a fresh process. Playing the game again spares keeping them."""
        twin = self._ruleset.start(self.deal, [seat])
        turn = 0
        try:
            for step in replay_steps(twin, bytes(self._moves)):
                if turn == self._turn:
                    break
                turn += len(step)
        except ReplayError:  # The moves end where the game stands.
            pass
        return twin.events(seat)

    def record(self) -> GameRecord:
        game = self.game
        scores, ranks = result_of(game)
        moves, ranks = bytes(self._moves), ranks_with_faults(ranks, self.stand_ins)
        return GameRecord(
            self.index, moves, scores, ranks, self.decisions, self.seconds, game.stats(), self._faults, self._logs
        )


def ranks_with_faults(ranks: Sequence[int], faulted: Iterable[int]) -> list[int]:
    """Seats with a fault share the last place, and the others close up."""
    if not faulted:
        return list(ranks)
    merits = [-rank for rank in ranks]
    for seat in faulted:
        merits[seat] = -len(ranks) - 1
    return ranks_of(merits)
