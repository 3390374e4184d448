"""A game in progress under the referee: its clocks, its faults and its growing record."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import Any

from msgspec import MsgspecError, msgpack

from arena.games import Ruleset
from arena.games.game import Event, ranks_of
from arena.games.luck import seat_seed
from arena.games.stepper import ReplayError, Stepper, replay_steps
from arena.records import Fault, FaultKind, GameRecord, Limits
from arena.referee.wire import unsendable

GAME_LOG_CHARACTERS = 16_000  # Of what one seat prints in one game.
FAULT_CHARACTERS = 8_000
_decode_stats = msgpack.Decoder(dict[str, Any]).decode


class RunningGame(Stepper):
    __slots__ = ("_faults", "_log_room", "_logs", "_ruleset", "allowed", "deal", "index", "seconds", "stand_ins")

    def __init__(self, ruleset: Ruleset, index: int, deal: bytes, listeners: Iterable[int], limits: Limits) -> None:
        super().__init__(ruleset.start(deal, listeners))
        players = ruleset.players
        self.index = index
        self.deal = deal
        self.allowed = [limits.move_time + limits.bank] * players  # The move time plus what is left of the bank.
        self.seconds = [0.0] * players
        self.stand_ins: dict[int, Random] = {}  # For the seats with a fault.
        self._ruleset = ruleset
        self._faults: list[Fault] = []
        self._logs: list[tuple[int, int, str]] = []
        self._log_room = [GAME_LOG_CHARACTERS] * players

    def stand_in(self, seat: int) -> bool:
        """Choose for a seat with a fault, as `choose` does."""
        legal = self.legal(seat)
        return self.choose(seat, legal, self.fallback(seat, legal, self.stand_ins[seat]))

    def _turn_of(self, seat: int) -> int:
        return self.turn + 1 + (self.acting.index(seat) if seat in self.acting else 0)

    def fault(self, seat: int, kind: FaultKind, message: str) -> None:
        self._faults.append(Fault(seat, kind, self._turn_of(seat), message[:FAULT_CHARACTERS]))
        self.stand_ins[seat] = Random(seat_seed(self.deal, seat))

    def log(self, seat: int, text: str) -> None:
        room = self._log_room[seat]
        if room > 0:
            self._log_room[seat] -= len(text)
            kept = text if len(text) < room else text[:room] + "\n[no more of this game's log is kept]"
            self._logs.append((self._turn_of(seat), seat, kept))

    def history(self, seat: int) -> list[Event]:
        """All of a seat's events so far, for a fresh process. Playing the game again spares keeping them."""
        twin = self._ruleset.start(self.deal, [seat])
        turn = 0
        try:
            for step in replay_steps(twin, bytes(self.moves)):
                if turn == self.turn:
                    break
                turn += len(step)
        except ReplayError:  # The moves end where the game stands.
            pass
        return twin.events(seat)

    def record(self) -> GameRecord:
        scores, ranks, stats = self.result()
        try:
            stats = _decode_stats(msgpack.encode(stats))
        except (TypeError, ValueError, OverflowError, RecursionError, MsgspecError) as error:
            raise unsendable("the dict of `stats`", error) from None
        moves, ranks = bytes(self.moves), ranks_with_faults(ranks, self.stand_ins)
        return GameRecord(
            self.index, moves, scores, ranks, self.decisions, self.seconds, stats, self._faults, self._logs
        )


def ranks_with_faults(ranks: Sequence[int], faulted: Iterable[int]) -> list[int]:
    """Seats with a fault share the last place, and the others close up."""
    if not faulted:
        return list(ranks)
    merits = [-rank for rank in ranks]
    for seat in faulted:
        merits[seat] = -len(ranks) - 1
    return ranks_of(merits)
