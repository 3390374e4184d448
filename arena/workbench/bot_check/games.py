"""Play the games of a bot's check. They are always the same games, cover every seat, and have a time limit."""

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

GAMES = 24  # The minimum number of games planned. It is rounded up so that every side gets the same number.
# The limit on the bot's own thinking time, which does not depend on the machine's load. The bot plays one game on each
# side even if that exceeds the limit.
BOT_SECONDS = 60
WALL_SECONDS = 300  # The limit on the elapsed time of the whole check.


@dataclass(frozen=True)
class CheckResult:
    """One heat of a bot's check: the seats that the bot filled, and the games that were played."""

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
        """The checked bot's faults, each with the record of its game."""
        return [(one, fault) for one in self.played.records for fault in one.faults if fault.seat in self.seats]

    @property
    def moves(self) -> list[bytes]:
        return [record.moves for record in self.played.records]


@dataclass
class CheckGames:
    """Plays the games of one bot's check, and collects their results.

    `programs` lists the bot and then the opponents, which fill the other seats in turn. With no opponents, the bot
    plays itself.
    """

    conditions: Conditions
    programs: Sequence[Program]
    sides: Sides
    worker: Worker
    results: list[CheckResult] = field(default_factory=list)
    timed_out: bool = False  # True if a game did not end within `WALL_SECONDS`.
    _deadline: float = field(default_factory=lambda: trio.current_time() + WALL_SECONDS)

    @property
    def planned(self) -> int:
        """The number of games in a complete check."""
        return len(self.sides) * max(2, ceil(GAMES / len(self.sides)))

    async def play(self, seed: str) -> None:
        """Play the bot on each side in turn, until it has a fault, the games are done or the time is used up."""
        size = len(self.sides)
        for number in range(self.planned):
            lap, side = divmod(number, size)
            spent = sum(result.played.records[0].seconds[seat] for result in self.results for seat in result.seats)
            if lap and not side and (self.timed_out or spent + spent / lap > BOT_SECONDS):
                break
            others = len(self.programs) - 1
            bots = by_seat([1 + one % others if others and one != side else 0 for one in range(size)], self.sides)
            seats = tuple(seat for seat, bot in enumerate(bots) if bot == 0)
            heat = self.conditions.heat([self.programs[bot] for bot in bots], [deal_from(seed, side, lap)])
            roles = tuple(Role(bot, one, 0) for one, bot in enumerate(bots))
            # The sides share the time, so that a long game on one side cannot stop the bot from being tried on another.
            if result := await self._play_heat_with_timeout(
                seats, replace(heat, roles=roles, time_moves=True), size - side
            ):
                self.results.append(result)
                if result.faults:
                    break
        await self.worker.collect(Release())

    async def play_again(self, results: Sequence[CheckResult], at_once: int) -> CheckResult | None:
        """Play the deals of some earlier results again on fresh processes, `at_once` games at a time.

        The results must all be from the same seat. Return None if the time runs out.
        """
        deals = [deal for result in results for deal in result.heat.deals]
        return await self._play_heat_with_timeout(
            results[0].seats, replace(results[0].heat, deals=deals, roles=(), games_at_once=at_once), 1
        )

    async def _play_heat_with_timeout(self, seats: tuple[int, ...], heat: Heat, shares: int) -> CheckResult | None:
        """Play a heat within `1 / shares` of the check's remaining time. Return None if it does not end in time."""
        with trio.move_on_after(max(self._deadline - trio.current_time(), 0) / shares):
            return CheckResult(seats, heat, await self.worker.collect(heat))
        self.timed_out = True
        return None
