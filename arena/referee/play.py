"""Playing one heat.

One bot is asked at a time, for all the games in which it is to act. A heat therefore fills one core, and no bot
competes with another for it.
"""

from collections.abc import Callable
from time import monotonic

import trio

from arena.games.game import GameContractError
from arena.games.ruleset import Ruleset
from arena.records import FaultTally, GameRecord
from arena.referee.bot_seat import BotSeat
from arena.referee.heat import Heat, HeatReport
from arena.referee.running_game import RunningGame
from arena.referee.seating import open_seats, shut_down
from arena.sandbox.errors import BotProcessError
from arena.sandbox.workdir import Workdir

_YIELD_SECONDS = 0.02  # Quick bots never make the referee wait in Trio, so it lets the other tasks run this often.


async def play_heat(heat: Heat, workdir: Workdir, deliver: Callable[[GameRecord], None]) -> HeatReport:
    """Play the heat's deals, delivering each record as its game ends. No bot's process outlives the call."""
    began, ruleset = monotonic(), heat.rules.load()
    async with open_seats(heat, ruleset, range(ruleset.players), workdir) as seats:
        referee = _Referee(heat, ruleset, seats, deliver)
        await referee.start()
        started = monotonic()
        await referee.play()
        played = monotonic() - started
        await shut_down(seats)
    return HeatReport([bot.report for bot in seats], monotonic() - began - played, played)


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
        self._failed_starts: dict[int, BotProcessError] = {}  # By seat. The next game pays for each.
        self._one_at_a_time = False  # Once a process is lost, only the oldest game goes on, so the culprit is certain.
        self._tallies = [FaultTally(one.games, one.faults) for one in heat.tallies]
        self._unjudged: dict[int, GameRecord] = {}
        self._judged = 0
        self._over = False

    async def start(self) -> None:
        """Have a process for each seat, or a reason why there is none."""
        absent = [bot for bot in self._seats if bot.connection is None]
        for bot in absent:
            try:
                await bot.spawn()
            except BotProcessError as error:
                self._failed_starts[bot.seat] = error
        for bot in absent:
            if bot.connection:
                try:
                    await bot.handshake()
                except BotProcessError as error:
                    await bot.close()
                    self._failed_starts[bot.seat] = error

    async def play(self) -> None:
        deals, running, yield_at = len(self._heat.deals), self._running, 0.0
        window = min(self._heat.games_at_once, *(bot.ready.games for bot in self._seats))
        while (running or self._begun < deals) and not self._over:
            while self._begun < deals and len(running) < (1 if self._one_at_a_time else window) and not self._over:
                if self._one_at_a_time and not self._failed_starts:
                    await self.start()
                self._begin()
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
                        await bot.handshake()
                    await bot.ask(games, self._call_on)
                except BotProcessError as error:
                    await self._lose(bot, games, error)
            if monotonic() > yield_at:
                await trio.lowlevel.checkpoint()
                yield_at = monotonic() + _YIELD_SECONDS

    def _begin(self) -> None:
        index = self._begun
        listeners = [bot.seat for bot in self._seats if bot.ready.events]
        game = RunningGame(self._ruleset, index, self._heat.deals[index], listeners, self._heat.limits)
        self._running[index] = game
        self._begun += 1
        for bot in self._seats:
            if error := self._failed_starts.pop(bot.seat, None):
                game.fault(bot.seat, error.kind, error.message)
                self._one_at_a_time = True
            else:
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
        await bot.close()
        self._one_at_a_time = True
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
        if self._tallies:
            self._judge(record)

    def _judge(self, record: GameRecord) -> None:
        """Count games in the order begun. Those with a fault end sooner, and would otherwise seem the rule."""
        self._unjudged[record.index] = record
        while due := self._unjudged.pop(self._judged, None):
            self._judged += 1
            for tally in self._tallies:
                tally.games += 1
            for fault in due.faults:
                self._tallies[fault.seat].faults += 1
                if self._tallies[fault.seat].keeps_failing:
                    self._seats[fault.seat].report.keeps_failing = self._over = True
