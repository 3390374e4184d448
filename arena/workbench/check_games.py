"""The games of a bot's check: always the same ones, in every seat, within a cap on time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil

import trio
from msgspec.structs import replace

from arena.games.luck import deal_from
from arena.records import Fault, GameRecord, Program, Role, Sides, by_seat
from arena.referee.heat import Heat, HeatResult, Release, SeatReport
from arena.tournament.conditions import Conditions
from arena.workers.worker import Worker

GAMES = 24  # At least: each seat gets as many as the others.
BOT_SECONDS = 60  # Of the bot's own clock, which a busy machine does not change. Each seat gets one game regardless.
WALL_SECONDS = 300  # For the whole check.


@dataclass(frozen=True)
class Trial:
    """A heat with the bot on one of its sides."""

    seats: tuple[int, ...]
    heat: Heat
    played: HeatResult

    @property
    def seat(self) -> int:
        return self.seats[0]

    @property
    def reports(self) -> list[SeatReport]:
        return [self.played.report.seats[seat] for seat in self.seats]

    @property
    def faults(self) -> list[tuple[GameRecord, Fault]]:
        return [(one, fault) for one in self.played.records for fault in one.faults if fault.seat in self.seats]

    @property
    def moves(self) -> list[bytes]:
        return [record.moves for record in self.played.records]


@dataclass
class CheckGames:
    """`programs` are the bot, and then the opponents that take turns in the other seats."""

    conditions: Conditions
    programs: Sequence[Program]
    sides: Sides
    worker: Worker
    trials: list[Trial] = field(default_factory=list)
    was_cut: bool = False  # A game did not end within `WALL_SECONDS`.
    _deadline: float = field(default_factory=lambda: trio.current_time() + WALL_SECONDS)

    @property
    def planned(self) -> int:
        return len(self.sides) * max(2, ceil(GAMES / len(self.sides)))

    async def play(self, seed: str) -> None:
        """One game on each side, and again, until the first fault."""
        size = len(self.sides)
        for number in range(self.planned):
            lap, side = divmod(number, size)
            spent = sum(trial.played.records[0].seconds[seat] for trial in self.trials for seat in trial.seats)
            if lap and not side and (self.was_cut or spent + spent / lap > BOT_SECONDS):
                break
            bots = by_seat([0 if one == side else 1 + one % 2 for one in range(size)], self.sides)
            heat = self.conditions.heat([self.programs[bot] for bot in bots], [deal_from(seed, side, lap)])
            roles = tuple(Role(bot, one, 0) for one, bot in enumerate(bots))
            # The seats share the time, so that a long game in one cannot keep the bot from being tried in another.
            if trial := await self._try(self.sides[side], replace(heat, roles=roles, time_moves=True), size - side):
                self.trials.append(trial)
                if trial.faults:
                    break
        await self.worker.collect(Release())

    async def again(self, trials: Sequence[Trial], at_once: int) -> Trial | None:
        """The deals of some trials of one seat, on fresh processes. None if the time ran out."""
        deals = [deal for trial in trials for deal in trial.heat.deals]
        return await self._try(
            trials[0].seats, replace(trials[0].heat, deals=deals, roles=(), games_at_once=at_once), 1
        )

    async def _try(self, seats: tuple[int, ...], heat: Heat, shares: int) -> Trial | None:
        with trio.move_on_after(max(self._deadline - trio.current_time(), 0) / shares):
            return Trial(seats, heat, await self.worker.collect(heat))
        self.was_cut = True
        return None
