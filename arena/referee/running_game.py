"""A game in progress, with its seats' time banks, faults and logs."""

from collections.abc import Collection, Iterable
from random import Random
from typing import Any
from zlib import crc32

from msgspec import MsgspecError, msgpack

from arena.games import Ruleset
from arena.games.free_form import MAX_SEAT_ACTION_BYTES, encode_valid
from arena.games.game import Event, Game
from arena.games.luck import Luck, opening_seed, seat_seed
from arena.games.outside.base import OutsideGame
from arena.games.sides import final_result
from arena.games.stepper import ReplayError, Stepper, replay_steps
from arena.records import LOG_CUT, Fault, FaultKind, GameRecord
from arena.referee.bot_protocol import unencodable_value_error
from arena.referee.heat import Heat

GAME_LOG_CHARACTERS = 16_000  # For each seat in each game.
FAULT_CHARACTERS = 8_000
_decode_msgpack_stats = msgpack.Decoder(dict[str, Any]).decode


class RunningGame(Stepper):
    """One game of a heat in progress, with its seats' time banks, faults and logs. Any random opening is already
    played.
    """

    def __init__(self, ruleset: Ruleset, heat: Heat, index: int, listeners: Iterable[int]) -> None:
        deal, limits = heat.deals[index], heat.limits
        players = ruleset.players
        self._luck = Luck(deal)  # The game may reuse its own attribute for something else after dealing.
        super().__init__(ruleset.game(players, ruleset.options, self._luck, listeners))
        self.index = index
        self.deal = self._first_deal = deal
        self.allowed = [limits.move_time + limits.bank] * players  # The move time plus what is left of the bank.
        self.seconds = [0.0] * players
        self.stand_ins: dict[int, Random] = {}  # The random numbers of each seat that a stand-in or a script plays.
        self.without_bot: Collection[int] = ()  # In a scripted game, the seats whose bots are not told about the game.
        self._ruleset = ruleset
        self._faults: list[Fault] = []
        self._logs: list[tuple[int, int, str]] = []
        self._log_characters_left = [GAME_LOG_CHARACTERS] * players
        self._action_bytes_left = [MAX_SEAT_ACTION_BYTES] * players
        if heat.rules.openings:
            self.play_opening(heat.rules.openings, Random(opening_seed(deal)))
        self._opening_checksum = crc32(self.moves)

    def encode(self, seat: int, action: object) -> bytes:
        """Validate and encode a bot's free-form action. Raise `ValueError`, with the reason, if it is not allowed."""
        data = encode_valid(self.game, seat, action)
        self._action_bytes_left[seat] -= len(data)
        if self._action_bytes_left[seat] < 0:
            raise ValueError(
                f"the bot's actions in this game exceed the limit of {MAX_SEAT_ACTION_BYTES // 2**20} MiB as JSON"
            )
        return data

    def stand_in(self, seat: int) -> bool:
        """Play the stand-in's move for a seat that has a fault. Return True if that completes the step.

        If the game has its own way of forfeiting, the forfeit is played instead.
        """
        legal = self.legal(seat)
        if isinstance(self.game, OutsideGame) and self.has_fault(seat):
            kind = next(fault.kind for fault in self._faults if fault.seat == seat)
            if (forfeit := self.game.forfeit(kind)) is not None:
                return self.choose(seat, legal, encode_valid(self.game, seat, forfeit))
        return self.choose(seat, legal, self.fallback(seat, legal, self.stand_ins[seat]))

    def seed_of(self, seat: int) -> int:
        """Return the random seed for the bot in this seat."""
        return seat_seed(self.deal, seat)

    def has_fault(self, seat: int) -> bool:
        return any(fault.seat == seat for fault in self._faults)

    def _next_turn_number_of_seat(self, seat: int) -> int:
        return self.turn + 1 + (self.acting.index(seat) if seat in self.acting else 0)

    def fault(self, seat: int, kind: FaultKind, message: str) -> None:
        """Record a seat's fault, and let a stand-in play that seat for the rest of the game."""
        self._faults.append(Fault(seat, kind, self._next_turn_number_of_seat(seat), message[:FAULT_CHARACTERS]))
        self.stand_ins[seat] = Random(seat_seed(self.deal, seat))

    def log(self, seat: int, text: str) -> None:
        """Record what a bot printed in this turn, up to the limit for one game."""
        room = self._log_characters_left[seat]
        if room > 0:
            self._log_characters_left[seat] -= len(text)
            kept = text if len(text) < room else f"{text[:room]}\n{LOG_CUT}"
            self._logs.append((self._next_turn_number_of_seat(seat), seat, kept))

    def history(self, seat: int) -> list[Event]:
        """Return all of a seat's events so far, for a bot process that joins the game late.

        The game is replayed to get them, so that they need not be stored.
        """
        replayed = self._ruleset.game(
            self._ruleset.players, self._ruleset.options, luck := Luck(self._first_deal), [seat]
        )
        turn = 0
        try:
            for step in replay_steps(replayed, bytes(self.moves)):
                if turn == self.turn:
                    break
                self._reshuffle_if_playout_starts_in_step(replayed, luck, range(turn + 1, turn + len(step) + 1))
                turn += len(step)
        except ReplayError:  # The moves end at the current position, before the game is over.
            pass
        return replayed.events(seat)

    def _reshuffle_if_playout_starts_in_step(self, game: Game, luck: Luck, turns: range) -> None:
        """Apply a script's changes to the game before the step with these turn numbers. By default, do nothing."""

    def record(self) -> GameRecord:
        """Return the record of the finished game."""
        faults = self._faults
        if isinstance(self.game, OutsideGame):
            found = [*faults, *(Fault(seat, "illegal", turn, why) for seat, turn, why in self.game.rejections())]
            # Keep each seat's first fault.
            faults = list({fault.seat: fault for fault in reversed(found)}.values())[::-1]
        scores, ranks = final_result(self.game, self._ruleset.sides, [fault.seat for fault in faults])
        stats = self.game.stats()
        try:
            stats = _decode_msgpack_stats(msgpack.encode(stats))
        except (TypeError, ValueError, OverflowError, RecursionError, MsgspecError) as error:
            raise unencodable_value_error("the dict of `stats`", error) from None
        moves, start = bytes(self.moves), hash((self._luck._results_checksum, self._opening_checksum))
        return GameRecord(
            self.index, moves, scores, ranks, self.decisions, self.seconds, stats, faults, self._logs, start
        )
