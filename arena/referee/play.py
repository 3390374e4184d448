"""Playing one heat.

Only one bot is asked at a time, for all the games in which it must act. So a heat uses one core, and its bots never
compete for that core.
"""

from collections.abc import Awaitable, Callable, Sequence
from time import monotonic, process_time

import trio

from arena.games.game import GameContractError
from arena.games.outside.base import bot_kind, is_stepped
from arena.games.ruleset import Ruleset
from arena.records import GameRecord
from arena.referee.bot_seat import BotSeat, open_seats
from arena.referee.external.play import play_external_heat
from arena.referee.heat import Heat, HeatReport, SeatReport
from arena.referee.kept import KeptProcesses
from arena.referee.running_game import RunningGame
from arena.referee.scripted import begin_game
from arena.sandbox.errors import BotProcessError
from arena.sandbox.procfs import queued_seconds
from arena.withdrawal import FaultStreaks

# Fast bots never make the referee wait in Trio, so it lets Trio's other tasks run this often.
_TRIO_CHECKPOINT_INTERVAL_SECONDS = 0.05


async def play_heat(heat: Heat, kept: KeptProcesses, deliver: Callable[[GameRecord], None]) -> HeatReport:
    """Play a heat's deals, pass each record to `deliver` as its game ends, and return the heat's report.

    Every bot process is ended before this returns, unless it is cached in `kept`.
    """
    began, setup = monotonic(), kept.setup_for(heat)
    if not is_stepped(setup.ruleset.game):
        async with kept.referee_for(heat, setup) as external:
            return await play_external_heat(heat, setup, external, deliver)
    async with open_seats(heat, setup, range(setup.ruleset.players)) as seats:
        await kept.hand_out(heat, seats)
        referee = _HeatPlayer(heat, setup.ruleset, seats, deliver)
        report, stopwatch = HeatReport([bot.report for bot in seats]), _PhaseStopwatch(seats)
        if await referee.start():
            report.start_wait, _ = stopwatch.stop(sum(seat.start_seconds for seat in report.seats))
        stopwatch = _PhaseStopwatch(seats)
        await referee.play()
        report.play_seconds = monotonic() - stopwatch.began
        report.play_wait, rest = stopwatch.stop(
            sum(seat.thinking_seconds + seat.restart_seconds for seat in report.seats)
        )
        _share_uncharged_time_among_bots(report.seats, rest)
        await kept.take_back(heat, seats, report)
    report.start_seconds = monotonic() - began - report.play_seconds
    return report


def _share_uncharged_time_among_bots(seats: list[SeatReport], seconds: float) -> None:
    """Divide uncharged seconds among the bots' thinking times, in proportion to each bot's uncharged turn time."""
    excess = [max(seat.seconds - seat.restart_seconds - seat.thinking_seconds, 0.0) for seat in seats]
    for seat, seat_excess in zip(seats, excess, strict=True):
        seat.thinking_seconds += seat_excess and seconds * seat_excess / sum(excess)


class _HeatPlayer:
    """The loop that plays all the games of one heat, several at a time if the bots can do that."""

    def __init__(
        self, heat: Heat, ruleset: Ruleset, seats: list[BotSeat], deliver: Callable[[GameRecord], None]
    ) -> None:
        self._heat = heat
        self._ruleset = ruleset
        self._seats = seats
        self._deliver = deliver
        self._running: dict[int, RunningGame] = {}  # The oldest first.
        self._games_begun = 0
        self._streak = FaultStreaks()  # The whole table has one streak, under the number 0.
        self._fault_streak_reached = False
        self._failed_starts: dict[int, BotProcessError] = {}  # By seat. Each becomes a fault in the next game.
        # After a process fails, only the oldest game continues, so that it is certain which game causes another
        # failure.
        self._one_at_a_time = False

    async def start(self) -> bool:
        """Start a process for each seat that has none. Return True if any seat needed one."""
        absent = [bot for bot in self._seats if bot.connection is None]
        for bot in absent:
            await self._run_start_step_and_note_failure(bot, bot.spawn)
        for bot in absent:
            if bot.connection:
                await self._run_start_step_and_note_failure(bot, bot.handshake)
        return bool(absent)

    async def _run_start_step_and_note_failure(self, bot: BotSeat, step: Callable[[], Awaitable[object]]) -> None:
        try:
            await step()
        except BotProcessError as error:
            self._failed_starts[bot.seat] = await bot.end_failed_process(error)

    async def play(self) -> None:
        """Play the heat's deals, until all are finished or the heat must stop early."""
        deals, running, yield_at = len(self._heat.deals), self._running, 0.0
        window = min(self._heat.games_at_once, *(bot.ready.games for bot in self._seats))
        if bot_kind(self._ruleset.game) == "kaggle":  # Some interpreters keep their game in a global variable.
            window = 1
        for bot in self._seats:
            bot.games_at_once = window
        now = monotonic()
        last_start_time = now + self._heat.seconds
        while running or self._games_begun < deals:
            if self._games_begun < deals and len(running) < window:
                if self._games_begun and (now > last_start_time or self._fault_streak_reached):
                    deals = self._games_begun
                else:
                    await self._begin_games_up_to_window(window)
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
                    await bot.ask(games, self._queue_next_step_or_finish)
                except BotProcessError as error:
                    await self._handle_process_failure(bot, games, error)
                asked, now = now, monotonic()
                bot.report.seconds += now - asked
            if now > yield_at:
                await trio.lowlevel.checkpoint()
                yield_at = now + _TRIO_CHECKPOINT_INTERVAL_SECONDS

    async def _begin_games_up_to_window(self, window: int) -> None:
        """Begin new games until `window` games are running.

        If a process has failed or is close to a limit, begin none until the running games have ended and it is
        replaced.
        """
        to_replace = [bot for bot in self._seats if bot.connection is None or bot.is_near_a_limit]
        if self._running and (to_replace or self._one_at_a_time):
            return
        for bot in to_replace:
            if bot.seat not in self._failed_starts:
                began = monotonic()
                await bot.retire()
                await self._run_start_step_and_note_failure(bot, bot.restart)
                bot.report.seconds += monotonic() - began
        self._begin_next_game()
        for _ in range(min(window - len(self._running), len(self._heat.deals) - self._games_begun)):
            if not self._one_at_a_time:
                self._begin_next_game()

    def _begin_next_game(self) -> None:
        index = self._games_begun
        listeners = [bot.seat for bot in self._seats if bot.ready.events]
        game = begin_game(self._ruleset, self._heat, index, listeners)
        self._running[index] = game
        self._games_begun += 1
        for bot in self._seats:
            if error := self._failed_starts.pop(bot.seat, None):
                game.fault(bot.seat, error.kind, error.message)
                self._one_at_a_time = True
            elif bot.seat not in game.without_bot:
                bot.announce_start(game)
        self._queue_next_step_or_finish(game)

    def _queue_next_step_or_finish(self, game: RunningGame) -> None:
        """Queue a game for the bots that must act in it, play any stand-in moves, and finish it if it is over."""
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
        self._finish_game(game)

    async def _handle_process_failure(
        self, bot: BotSeat, unanswered: list[RunningGame], error: BotProcessError
    ) -> None:
        # Blame a network timeout on the oldest pending game. Playing such a bot one game at a time would take hours.
        was_waiting = self._heat.seats[bot.seat].grants.network and bot.connection and bot.connection.clock.was_asleep
        self._one_at_a_time |= not (was_waiting and error.kind == "timeout")
        error = await bot.end_failed_process(error)
        game, *others = unanswered
        bot.waiting += others
        game.fault(bot.seat, error.kind, error.message)
        if game.stand_in(bot.seat):
            self._queue_next_step_or_finish(game)

    def _finish_game(self, game: RunningGame) -> None:
        record = game.record()
        del self._running[game.index]
        for bot in self._seats:
            bot.announce_end(game, record)
        self._deliver(record)
        self._streak.add(0, bool(record.faults))
        # A heat with roles comes from a schedule, which reassigns the unplayed deals unless the bot is withdrawn.
        self._fault_streak_reached |= bool(record.faults and self._heat.roles) and self._streak.is_failing(0)


class _PhaseStopwatch:
    """A timer for one phase of a heat, which finds the time that the worker did not use and no bot was charged."""

    def __init__(self, seats: Sequence[BotSeat]) -> None:
        self._seats = seats
        self.began, self._cpu_at_start, self._core_wait_at_start = (
            monotonic(),
            process_time(),
            queued_seconds("thread-self"),
        )

    def stop(self, charged: float) -> tuple[float, float]:
        """Return the unaccounted seconds in two parts: the wait for a core, and the rest.

        Unaccounted time is wall time that this process did not use and the bots were not `charged` for. The rest
        includes sleeps that are too short for a bot's clock to see. The kernel's count of waiting is only an upper
        limit, because the worker and its bots also wait for each other.
        """
        unexplained = max(monotonic() - self.began - (process_time() - self._cpu_at_start) - charged, 0.0)
        queued = queued_seconds("thread-self") - self._core_wait_at_start
        queued += sum(seat.connection.clock.take_core_wait_seconds() for seat in self._seats if seat.connection)
        return min(unexplained, queued), max(unexplained - queued, 0.0)
