"""One seat of a heat: the bot's current process, and asking it for its moves against the clock."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import Self

import trio

from arena.games.luck import seat_seed
from arena.games.stepper import Legal
from arena.records import GameRecord
from arena.referee import wire
from arena.referee.connection import Connection, late
from arena.referee.heat import Heat, SeatReport
from arena.referee.running_game import RunningGame
from arena.sandbox.bot_process import LOG_BYTES, BotProcess, Surroundings
from arena.sandbox.errors import BotProcessError


class BotSeat:
    """Within its `async with` it has one process at a time, or none."""

    def __init__(
        self, seat: int, heat: Heat, hello: wire.Hello, surroundings: Surroundings, nursery: trio.Nursery
    ) -> None:
        self.seat = seat
        self.waiting: list[RunningGame] = []  # The games in which this seat is to act.
        self.report = SeatReport()
        self.connection: Connection | None = None
        self.ready = wire.Ready()
        self._heat = heat
        self._hello = hello
        self._surroundings = surroundings
        self._nursery = nursery
        self._stack = AsyncExitStack()
        self._ids: dict[RunningGame, int] = {}  # The games that the current process has been told of.

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def spawn(self) -> Connection:
        process = BotProcess(self._heat.seats[self.seat], self._surroundings, self._nursery)
        self.connection = Connection(await self._stack.enter_async_context(process), wire.Conversation(self._hello))
        self.connection.send()
        return self.connection

    async def handshake(self) -> None:
        """Have a process that has said `ready`."""
        connection = self.connection or await self.spawn()
        allowed = self._heat.limits.start_time
        try:
            messages, seconds = await connection.receive(allowed)
            if seconds > allowed:
                raise late(allowed)
        except BotProcessError as error:
            if error.kind == "timeout":
                raise BotProcessError("start", f"did not say `ready` within {allowed:g} s") from None
            raise BotProcessError("start" if error.kind == "crash" else error.kind, error.message) from None
        conversation = connection.conversation
        conversation.read_ready(messages)
        if not self.report.games:
            self.ready = conversation.ready
            self.report.games, self.report.start_seconds = self.ready.games, seconds
        conversation.ready = self.ready  # Games in progress keep events only if the first process wanted them.

    async def close(self) -> None:
        """End the current process, if there is one."""
        connection, self.connection = self.connection, None
        self._ids.clear()
        await self._stack.aclose()
        if connection:
            self.report.log = (self.report.log + connection.process.log)[-2 * LOG_BYTES :]

    def introduce(self, game: RunningGame) -> int:
        assert self.connection
        number = self._ids[game] = self.connection.conversation.start(self.seat, seat_seed(game.deal, self.seat))
        return number

    def conclude(self, game: RunningGame, record: GameRecord) -> None:
        if self.connection and (number := self._ids.pop(game, None)):
            events = game.events(self.seat) if self.ready.events else None
            self.connection.conversation.end(number, record.scores, record.ranks, events)

    async def ask(self, games: list[RunningGame], stepped: Callable[[RunningGame], None]) -> None:
        """Send a turn for each game in one write, and take the answers. `stepped` is called for a game that moves on.

        If the process is lost, `games` is left holding those that have no answer, the oldest first.
        """
        connection, seat = self.connection, self.seat
        assert connection
        conversation, move_time = connection.conversation, self._heat.limits.move_time
        choices = self._queue_turns(games, conversation)
        done = 0
        try:
            while done < len(games):
                answers, seconds = connection.receive_quickly() or await connection.receive(games[done].allowed[seat])
                conversation.check_asked_for(answers)
                # Answers that are read together share their cost: they may have been waiting for the arena.
                seconds /= len(answers)
                if self._heat.time_moves:
                    self.report.move_seconds += [seconds] * len(answers)
                for answer in answers:
                    game, legal = games[done], choices[done]
                    game.seconds[seat] += seconds
                    if seconds > move_time:
                        if seconds > game.allowed[seat]:
                            raise late(game.allowed[seat])
                        game.allowed[seat] -= seconds - move_time
                    place, log, bad = conversation.read_answer(answer, legal)
                    if log:
                        game.log(seat, log)
                    moved = self._charge(game, bad, connection.process) if bad else game.choose(seat, legal, place)
                    done += 1
                    if moved:
                        stepped(game)
        except BotProcessError:
            del games[:done]
            raise

    def _queue_turns(self, games: list[RunningGame], conversation: wire.Conversation) -> list[Legal]:
        """Returns each game's legal actions."""
        seat, ids, wants_view, wants_events = self.seat, self._ids, self.ready.view, self.ready.events
        choices = []
        for game in games:
            legal, view, events = game.observe(seat, wants_view, wants_events)
            choices.append(legal)
            if not (number := ids.get(game)):  # This process has taken over from one that was lost.
                number, events = self.introduce(game), game.history(seat) if wants_events else None
            conversation.turn(number, legal, game.allowed[seat], view, events)
        return choices

    def _charge(self, game: RunningGame, bad: wire.BadAnswer, process: BotProcess) -> bool:
        """Note the fault, and have the stand-in choose."""
        kind, message = bad
        if kind == "crash" and process.check_limits():
            raise process.post_mortem("")
        game.fault(self.seat, kind, process.tidy(message))
        return game.stand_in(self.seat)
