"""The games of a bot's check: always the same ones, in every seat, within a cap on time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil

import trio
from msgspec.structs import replace

from arena.contest.contest import Conditions
from arena.games.luck import deal_from
from arena.records import Fault, GameRecord, Program, Role, Sides, by_seat
from arena.referee.heat import Heat, HeatResult, Release, SeatReport
from arena.workers.worker import Worker

GAMES = 24  # At least: each seat gets as many as the others.
BOT_SECONDS = 60  # Of the bot's own clock, which a busy machine does not change. Each seat gets one game regardless.
WALL_SECONDS = 300  # For the whole check.


@dataclass(frozen=True)
class CheckResult:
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
    """`programs` are the bot, and then the opponents that take turns in the other seats. With none, it plays itself."""

    conditions: Conditions
    programs: Sequence[Program]
    sides: Sides
    worker: Worker
    results: list[CheckResult] = field(default_factory=list)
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
            spent = sum(result.played.records[0].seconds[seat] for result in self.results for seat in result.seats)
            if lap and not side and (self.was_cut or spent + spent / lap > BOT_SECONDS):
                break
            others = len(self.programs) - 1
            bots = by_seat([1 + one % others if others and one != side else 0 for one in range(size)], self.sides)
            seats = tuple(seat for seat, bot in enumerate(bots) if bot == 0)
            heat = self.conditions.heat([self.programs[bot] for bot in bots], [deal_from(seed, side, lap)])
            roles = tuple(Role(bot, one, 0) for one, bot in enumerate(bots))
            # The seats share the time, so that a long game in one cannot keep the bot from being tried in another.
            if result := await self._try(seats, replace(heat, roles=roles, time_moves=True), size - side):
                self.results.append(result)
                if result.faults:
                    break
        await self.worker.collect(Release())

    async def again(self, results: Sequence[CheckResult], at_once: int) -> CheckResult | None:
        """The deals of some results of one seat, on fresh processes. None if the time ran out."""
        deals = [deal for result in results for deal in result.heat.deals]
        return await self._try(
            results[0].seats, replace(results[0].heat, deals=deals, roles=(), games_at_once=at_once), 1
        )

    async def _try(self, seats: tuple[int, ...], heat: Heat, shares: int) -> CheckResult | None:
        with trio.move_on_after(max(self._deadline - trio.current_time(), 0) / shares):
            return CheckResult(seats, heat, await self.worker.collect(heat))
        self.was_cut = True
        return None
