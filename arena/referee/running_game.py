"""A game in progress under the referee: its clocks, its faults and its growing record."""

from collections.abc import Collection, Iterable
from random import Random
from typing import Any
from zlib import crc32

from msgspec import MsgspecError, msgpack

from arena.games import Ruleset
from arena.games.free_form import SEAT_BYTES, encode_valid
from arena.games.game import Event, Game
from arena.games.luck import Luck, opening_seed, seat_seed
from arena.games.outside.base import OutsideGame
from arena.games.sides import final_result
from arena.games.stepper import ReplayError, Stepper, replay_steps
from arena.records import LOG_CUT, Fault, FaultKind, GameRecord
from arena.referee.heat import Heat
from arena.referee.wire import unsendable

GAME_LOG_CHARACTERS = 16_000  # Of what one seat prints in one game.
FAULT_CHARACTERS = 8_000
_decode_stats = msgpack.Decoder(dict[str, Any]).decode


class RunningGame(Stepper):
    """The game of a heat's deal, from the end of its opening."""

    def __init__(self, ruleset: Ruleset, heat: Heat, index: int, listeners: Iterable[int]) -> None:
        deal, limits = heat.deals[index], heat.limits
        players = ruleset.players
        self._luck = Luck(deal)  # Once it has dealt, a game may use its own attribute for something else.
        super().__init__(ruleset.game(players, ruleset.options, self._luck, listeners))
        self.index = index
        self.deal = self._first_deal = deal
        self.allowed = [limits.move_time + limits.bank] * players  # The move time plus what is left of the bank.
        self.seconds = [0.0] * players
        self.stand_ins: dict[int, Random] = {}  # For the seats with a fault, and those that a script plays.
        self.without_bot: Collection[int] = ()  # Under a script, the seats whose bots are not told of this game.
        self._ruleset = ruleset
        self._faults: list[Fault] = []
        self._logs: list[tuple[int, int, str]] = []
        self._log_room = [GAME_LOG_CHARACTERS] * players
        self._action_room = [SEAT_BYTES] * players
        if heat.rules.openings:
            self.play_opening(heat.rules.openings, Random(opening_seed(deal)))
        self._opening = crc32(self.moves)

    def encode(self, seat: int, action: object) -> bytes:
        """A bot's free-form action. Raises `ValueError`, with the reason, if it may not be played."""
        data = encode_valid(self.game, seat, action)
        self._action_room[seat] -= len(data)
        if self._action_room[seat] < 0:
            raise ValueError(f"one seat's actions in one game may take {SEAT_BYTES // 2**20} MiB as JSON")
        return data

    def stand_in(self, seat: int) -> bool:
        """Choose for a seat with a fault, as `choose` does. A game that handles faults itself is told of this one."""
        legal = self.legal(seat)
        if isinstance(self.game, OutsideGame) and self.has_fault(seat):
            kind = next(fault.kind for fault in self._faults if fault.seat == seat)
            if (forfeit := self.game.forfeit(kind)) is not None:
                return self.choose(seat, legal, encode_valid(self.game, seat, forfeit))
        return self.choose(seat, legal, self.fallback(seat, legal, self.stand_ins[seat]))

    def seed_of(self, seat: int) -> int:
        return seat_seed(self.deal, seat)

    def has_fault(self, seat: int) -> bool:
        return any(fault.seat == seat for fault in self._faults)

    def _turn_of(self, seat: int) -> int:
        return self.turn + 1 + (self.acting.index(seat) if seat in self.acting else 0)

    def fault(self, seat: int, kind: FaultKind, message: str) -> None:
        self._faults.append(Fault(seat, kind, self._turn_of(seat), message[:FAULT_CHARACTERS]))
        self.stand_ins[seat] = Random(seat_seed(self.deal, seat))

    def log(self, seat: int, text: str) -> None:
        room = self._log_room[seat]
        if room > 0:
            self._log_room[seat] -= len(text)
            kept = text if len(text) < room else f"{text[:room]}\n{LOG_CUT}"
            self._logs.append((self._turn_of(seat), seat, kept))

    def history(self, seat: int) -> list[Event]:
        """All of a seat's events so far, for a fresh process. Playing the game again spares keeping them."""
        twin = self._ruleset.game(self._ruleset.players, self._ruleset.options, luck := Luck(self._first_deal), [seat])
        turn = 0
        try:
            for step in replay_steps(twin, bytes(self.moves)):
                if turn == self.turn:
                    break
                self._before_step(twin, luck, range(turn + 1, turn + len(step) + 1))
                turn += len(step)
        except ReplayError:  # The moves end where the game stands.
            pass
        return twin.events(seat)

    def _before_step(self, game: Game, luck: Luck, turns: range) -> None:
        """Do whatever a script does to the game just before these turns."""

    def record(self) -> GameRecord:
        faults = self._faults
        if isinstance(self.game, OutsideGame):
            found = [*faults, *(Fault(seat, "illegal", turn, why) for seat, turn, why in self.game.rejections())]
            faults = list({fault.seat: fault for fault in reversed(found)}.values())[::-1]  # Each seat's first.
        scores, ranks = final_result(self.game, self._ruleset.sides, [fault.seat for fault in faults])
        stats = self.game.stats()
        try:
            stats = _decode_stats(msgpack.encode(stats))
        except (TypeError, ValueError, OverflowError, RecursionError, MsgspecError) as error:
            raise unsendable("the dict of `stats`", error) from None
        moves, start = bytes(self.moves), hash((self._luck._drawn, self._opening))
        return GameRecord(
            self.index, moves, scores, ranks, self.decisions, self.seconds, stats, faults, self._logs, start
        )
