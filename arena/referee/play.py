"""Playing one heat.

One bot is asked at a time, for all the games in which it is to act. A heat therefore fills one core, and no bot
competes with another for it.
"""

from collections.abc import Callable
from time import monotonic

import trio

from arena.referee import wire
from arena.referee.bot_seat import BotSeat
from arena.referee.heat import BotProcessError, FaultTally, GameRecord, Heat, HeatReport
from arena.referee.running_game import RunningGame

_YIELD_SECONDS = 0.02  # Quick bots never make the referee wait in Trio, so it lets the other tasks run this often.


async def play_heat(heat: Heat, workdir: str, deliver: Callable[[GameRecord], None]) -> HeatReport:
    """Play the heat's deals, delivering each record as its game ends. No process outlives the call.

    `workdir` is a private folder that holds the `library` for Python bots.
    """
    began = monotonic()
    async with trio.open_nursery() as nursery:
        referee = _Referee(heat, workdir, deliver, nursery)
        try:
            await referee.start()
            started = monotonic()
            await referee.play()
            played = monotonic() - started
            await referee.part()
        finally:
            for player in referee.players:
                player.dismiss()
    return HeatReport([player.report for player in referee.players], monotonic() - began - played, played)


class _Referee:
    def __init__(self, heat: Heat, workdir: str, deliver: Callable[[GameRecord], None], nursery: trio.Nursery) -> None:
        self._heat = heat
        self._deliver = deliver
        self._ruleset = heat.rules.load()
        hello = wire.hello(self._ruleset, heat.limits)
        self.players = [BotSeat(seat, heat, hello, workdir, nursery) for seat in range(len(heat.seats))]
        self._live: dict[int, RunningGame] = {}  # The oldest first.
        self._begun = 0
        self._stillborn: dict[int, BotProcessError] = {}  # By seat: failures to start, which the next game pays for.
        self._careful = False  # Once a process is lost, only the oldest game goes on, so the culprit is certain.
        self._conduct = [FaultTally(one.games, one.faults) for one in heat.tallies]
        self._unjudged: dict[int, GameRecord] = {}
        self._judged = 0
        self._over = False

    async def start(self) -> None:
        """Have a process for each seat, or a reason why there is none."""
        absent = [player for player in self.players if player.line is None]
        for player in absent:
            try:
                player.spawn()
            except BotProcessError as lost:
                self._stillborn[player.seat] = lost
        for player in absent:
            if player.line:
                try:
                    await player.greet()
                except BotProcessError as lost:
                    player.dismiss()
                    self._stillborn[player.seat] = lost

    async def play(self) -> None:
        deals, live, yield_at = len(self._heat.deals), self._live, 0.0
        window = min(self._heat.games_at_once, *(player.ready.games for player in self.players))
        while (live or self._begun < deals) and not self._over:
            while self._begun < deals and len(live) < (1 if self._careful else window) and not self._over:
                if self._careful and not self._stillborn:
                    await self.start()
                self._begin()
            for player in self.players:
                games = player.waiting
                if not games:
                    continue
                if self._careful:
                    oldest = next(iter(live.values()))
                    if oldest not in games:
                        continue
                    games.remove(oldest)
                    games = [oldest]
                else:
                    player.waiting = []
                try:
                    if player.line is None:
                        await player.greet()
                    await player.ask(games, self._call_on)
                except BotProcessError as lost:
                    self._lose(player, games, lost)
            if monotonic() > yield_at:
                await trio.lowlevel.checkpoint()
                yield_at = monotonic() + _YIELD_SECONDS

    async def part(self) -> None:
        lines = [player.line for player in self.players if player.line]
        for line in lines:
            line.say_goodbye()
        for line in lines:
            await line.see_off()

    def _begin(self) -> None:
        limits, index = self._heat.limits, self._begun
        listeners = [player.seat for player in self.players if player.ready.events]
        game = RunningGame(self._ruleset, index, self._heat.deals[index], listeners, limits.move_time + limits.bank)
        self._live[index] = game
        self._begun += 1
        for player in self.players:
            if lost := self._stillborn.pop(player.seat, None):
                game.fault(player.seat, lost.kind, lost.message)
                self._careful = True
            else:
                player.introduce(game)
        self._call_on(game)

    def _call_on(self, game: RunningGame) -> None:
        """Queue a game for the seats that are to act, and play those that have a fault."""
        while acting := game.acting:
            if not game.stand_ins:
                for seat in acting:
                    self.players[seat].waiting.append(game)
                return
            moved = False
            for seat in tuple(acting):
                if seat in game.stand_ins:
                    moved = game.stand_in(seat)
                else:
                    self.players[seat].waiting.append(game)
            if not moved:
                return
        self._finish(game)

    def _lose(self, player: BotSeat, unanswered: list[RunningGame], lost: BotProcessError) -> None:
        player.dismiss()
        self._careful = True
        game, *others = unanswered
        player.waiting += others
        game.fault(player.seat, lost.kind, lost.message)
        if game.stand_in(player.seat):
            self._call_on(game)

    def _finish(self, game: RunningGame) -> None:
        record = game.record()
        del self._live[game.index]
        for player in self.players:
            player.conclude(game, record)
        self._deliver(record)
        if self._conduct:
            self._judge(record)

    def _judge(self, record: GameRecord) -> None:
        """Count games in the order begun. Those with a fault end sooner, and would otherwise seem the rule."""
        self._unjudged[record.index] = record
        while due := self._unjudged.pop(self._judged, None):
            self._judged += 1
            for tallies in self._conduct:
                tallies.games += 1
            for fault in due.faults:
                self._conduct[fault.seat].faults += 1
                if self._conduct[fault.seat].keeps_failing:
                    self.players[fault.seat].report.keeps_failing = self._over = True
