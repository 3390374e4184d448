"""Playing one heat.

One bot is asked at a time, for all the games in which it is to act. A heat therefore fills one core, and no bot
competes with another for it.
"""

from collections.abc import Awaitable, Callable
from time import monotonic

import trio

from arena.games.game import GameContractError
from arena.games.outside.base import bot_kind, is_stepped
from arena.games.ruleset import Ruleset
from arena.records import GameRecord
from arena.referee.bot_seat import BotSeat
from arena.referee.external.play import play_external_heat
from arena.referee.heat import Heat, HeatReport, SeatReport
from arena.referee.kept import KeptProcesses
from arena.referee.running_game import RunningGame
from arena.referee.scripted import begin_game
from arena.referee.seating import open_seats
from arena.referee.stopwatch import Stopwatch
from arena.sandbox.errors import BotProcessError
from arena.withdrawal import FaultStreaks

_YIELD_SECONDS = 0.05  # Quick bots never make the referee wait in Trio, so it lets the other tasks run this often.


async def play_heat(heat: Heat, kept: KeptProcesses, deliver: Callable[[GameRecord], None]) -> HeatReport:
    """Play the heat's deals, delivering each record as its game ends. Only in `kept` does a process outlive this."""
    began, setup = monotonic(), kept.setup_for(heat)
    if not is_stepped(setup.ruleset.game):
        async with kept.referee_for(heat, setup) as external:
            return await play_external_heat(heat, setup, external, deliver)
    async with open_seats(heat, setup, range(setup.ruleset.players)) as seats:
        await kept.hand_out(heat, seats)
        referee = _Referee(heat, setup.ruleset, seats, deliver)
        report, stopwatch = HeatReport([bot.report for bot in seats]), Stopwatch(seats)
        if await referee.start():
            report.start_wait, _ = stopwatch.stop(sum(seat.start_seconds for seat in report.seats))
        stopwatch = Stopwatch(seats)
        await referee.play()
        report.play_seconds = monotonic() - stopwatch.began
        report.play_wait, rest = stopwatch.stop(sum(one.thinking_seconds + one.restart_seconds for one in report.seats))
        _add_to_thinking(report.seats, rest)
        await kept.take_back(heat, seats, report)
    report.start_seconds = monotonic() - began - report.play_seconds
    return report


def _add_to_thinking(seats: list[SeatReport], seconds: float) -> None:
    """Share time among the bots, by how much longer their turns took than they were charged."""
    excess = [max(seat.seconds - seat.restart_seconds - seat.thinking_seconds, 0.0) for seat in seats]
    for seat, its_excess in zip(seats, excess, strict=True):
        seat.thinking_seconds += its_excess and seconds * its_excess / sum(excess)


class _Referee:
    def __init__(
        self, heat: Heat, ruleset: Ruleset, seats: list[BotSeat], deliver: Callable[[GameRecord], None]
    ) -> None:
        self._heat = heat
        self._ruleset = ruleset
        self._seats = seats
        self._deliver = deliver
        self._running: dict[int, RunningGame] = {}  # The oldest first.
        self._begun = 0
        self._streak = FaultStreaks()  # Of the whole table, as number 0.
        self._fault_streak_reached = False
        self._failed_starts: dict[int, BotProcessError] = {}  # By seat. The next game pays for each.
        self._one_at_a_time = False  # Once a process is lost, only the oldest game goes on, so the culprit is certain.

    async def start(self) -> bool:
        """Start a process for each seat that has none. Return whether any had none."""
        absent = [bot for bot in self._seats if bot.connection is None]
        for bot in absent:
            await self._try_start(bot, bot.spawn)
        for bot in absent:
            if bot.connection:
                await self._try_start(bot, bot.handshake)
        return bool(absent)

    async def _try_start(self, bot: BotSeat, step: Callable[[], Awaitable[object]]) -> None:
        try:
            await step()
        except BotProcessError as error:
            self._failed_starts[bot.seat] = await bot.lose(error)

    async def play(self) -> None:
        deals, running, yield_at = len(self._heat.deals), self._running, 0.0
        window = min(self._heat.games_at_once, *(bot.ready.games for bot in self._seats))
        if bot_kind(self._ruleset.game) == "kaggle":  # Some interpreters keep their game in a global variable.
            window = 1
        for bot in self._seats:
            bot.window = window
        now = monotonic()
        last_call = now + self._heat.seconds
        while running or self._begun < deals:
            if self._begun < deals and len(running) < window:
                if self._begun and (now > last_call or self._fault_streak_reached):
                    deals = self._begun
                else:
                    await self._fill(window)
                    now = monotonic()
            for bot in self._seats:
                games = bot.waiting
                if not games:
                    continue
                if self._one_at_a_time:
                    oldest = next(iter(running.values()))
                    if oldest not in games:
                        continue
                    games.remove(oldest)
                    games = [oldest]
                else:
                    bot.waiting = []
                try:
                    if bot.connection is None:
                        await bot.restart()
                    await bot.ask(games, self._call_on)
                except BotProcessError as error:
                    await self._lose(bot, games, error)
                asked, now = now, monotonic()
                bot.report.seconds += now - asked
            if now > yield_at:
                await trio.lowlevel.checkpoint()
                yield_at = now + _YIELD_SECONDS

    async def _fill(self, window: int) -> None:
        """Begin games. A process that was lost, or is near a limit, is first replaced, once no game is running."""
        unfit = [bot for bot in self._seats if bot.connection is None or bot.is_near_a_limit]
        if self._running and (unfit or self._one_at_a_time):
            return
        for bot in unfit:
            if bot.seat not in self._failed_starts:
                began = monotonic()
                await bot.retire()
                await self._try_start(bot, bot.restart)
                bot.report.seconds += monotonic() - began
        self._begin()
        for _ in range(min(window - len(self._running), len(self._heat.deals) - self._begun)):
            if not self._one_at_a_time:
                self._begin()

    def _begin(self) -> None:
        index = self._begun
        listeners = [bot.seat for bot in self._seats if bot.ready.events]
        game = begin_game(self._ruleset, self._heat, index, listeners)
        self._running[index] = game
        self._begun += 1
        for bot in self._seats:
            if error := self._failed_starts.pop(bot.seat, None):
                game.fault(bot.seat, error.kind, error.message)
                self._one_at_a_time = True
            elif bot.seat not in game.without_bot:
                bot.introduce(game)
        self._call_on(game)

    def _call_on(self, game: RunningGame) -> None:
        """Queue a game for the seats that are to act, and play those that have a fault."""
        while acting := game.acting:
            moved = False
            for seat in acting:
                try:
                    bot = self._seats[seat]
                except (IndexError, TypeError):
                    raise GameContractError(f"`acting` must return seats, counted from 0, not {seat!r}.") from None
                if game.stand_ins and seat in game.stand_ins:
                    moved = game.stand_in(seat)
                else:
                    bot.waiting.append(game)
            if not moved:
                return
        self._finish(game)

    async def _lose(self, bot: BotSeat, unanswered: list[RunningGame], error: BotProcessError) -> None:
        # A request that hung is no riddle: it is the oldest. And such a bot would take hours, one game at a time.
        was_waiting = self._heat.seats[bot.seat].grants.network and bot.connection and bot.connection.clock.was_asleep
        self._one_at_a_time |= not (was_waiting and error.kind == "timeout")
        error = await bot.lose(error)
        game, *others = unanswered
        bot.waiting += others
        game.fault(bot.seat, error.kind, error.message)
        if game.stand_in(bot.seat):
            self._call_on(game)

    def _finish(self, game: RunningGame) -> None:
        record = game.record()
        del self._running[game.index]
        for bot in self._seats:
            bot.conclude(game, record)
        self._deliver(record)
        self._streak.add(0, bool(record.faults))
        # A heat with roles has a schedule behind it, which hands the rest out again unless the bot is withdrawn.
        self._fault_streak_reached |= bool(record.faults and self._heat.roles) and self._streak.is_failing(0)
