"""One seat of a heat: the bot's current process, and the conversation with it."""

from collections.abc import Callable, Sequence
from typing import Any

import trio

from arena.games.game import GameContractError
from arena.games.luck import seat_seed
from arena.referee import wire
from arena.referee.connection import Connection, late
from arena.referee.heat import BotProcessError, GameRecord, Heat, SeatReport
from arena.referee.running_game import RunningGame
from arena.referee.wire import Turn, encode, encode_into
from arena.sandbox.bot_process import LOG_BYTES, BotProcess


class BotSeat:
    """Its maker must call `dismiss`."""

    def __init__(self, seat: int, heat: Heat, hello: wire.Hello, workdir: str, nursery: trio.Nursery) -> None:
        self.seat = seat
        self.waiting: list[RunningGame] = []  # The games in which this seat is to act.
        self.report = SeatReport()
        self.line: Connection | None = None
        self.ready = wire.Ready()
        self._heat = heat
        self._hello = hello
        self._workdir = workdir
        self._nursery = nursery
        self._action_type = int if hello.actions else str
        self._ids: dict[RunningGame, int] = {}  # The games that the current process has been told of.
        self._games = self._turns = 0

    def spawn(self) -> None:
        process = BotProcess(self._heat.seats[self.seat], self._heat, self._workdir)
        self.line = Connection(process)
        self._nursery.start_soon(process.watch)
        self._games = self._turns = 0
        encode_into(self._hello, self.line.outbox, -1)
        self.line.send()

    async def greet(self) -> None:
        """Have a process that has said `ready`."""
        if self.line is None:
            self.spawn()
        assert self.line
        allowed = self._heat.limits.start_time
        try:
            messages, seconds = await self.line.receive(allowed)
            if seconds > allowed:
                raise late(allowed)
        except BotProcessError as lost:
            if lost.kind == "timeout":
                raise BotProcessError("start", f"did not say `ready` within {allowed:g} s") from None
            raise BotProcessError("start" if lost.kind == "crash" else lost.kind, lost.message) from None
        ready = wire.read_ready(messages[0])
        if len(messages) > 1:
            raise wire.unexpected(messages[1], "waiting for a turn")
        if not self.report.games:  # Games in progress keep events only if the first process wanted them.
            self.ready, self.report.games, self.report.start_seconds = ready, ready.games, seconds

    def dismiss(self) -> None:
        """End the current process, if there is one."""
        if line := self.line:
            self.line = None
            self._ids.clear()
            line.process.close()
            self.report.log = (self.report.log + line.process.log)[-2 * LOG_BYTES :]

    def introduce(self, live: RunningGame) -> int:
        assert self.line
        number = self._ids[live] = self._games = self._games + 1
        encode_into(wire.Start(number, self.seat, seat_seed(live.deal, self.seat)), self.line.outbox, -1)
        return number

    def conclude(self, live: RunningGame, record: GameRecord) -> None:
        if self.line and (number := self._ids.pop(live, None)):
            events = live.game.events(self.seat) if self.ready.events else None
            packed = encode(events) if self.ready.packed and events is not None else events
            encode_into(wire.End(number, record.scores, record.ranks, packed), self.line.outbox, -1)

    async def ask(self, games: list[RunningGame], stepped: Callable[[RunningGame], None]) -> None:
        """Send a turn for each game in one write, and take the answers. `stepped` is called for a game that moves on.

        If the process is lost, `games` is left holding those that have no answer, the oldest first.
        """
        line, seat = self.line, self.seat
        assert line
        first = self._turns + 1
        choices = self._queue_turns(games, line.outbox)
        move_time, action_type = self._heat.limits.move_time, self._action_type
        done = 0
        try:
            while done < len(games):
                answers, seconds = line.receive_quickly() or await line.receive(games[done].allowed[seat])
                if len(answers) > len(games) - done:
                    raise wire.unexpected(answers[-1], "waiting for a turn")
                # Answers that are read together share their cost: they may have been waiting for the arena.
                seconds /= len(answers)
                if self._heat.time_moves:
                    self.report.move_seconds += [seconds] * len(answers)
                for answer in answers:
                    live, legal = games[done], choices[done]
                    live.seconds[seat] += seconds
                    if seconds > move_time:
                        if seconds > live.allowed[seat]:
                            raise late(live.allowed[seat])
                        live.allowed[seat] -= seconds - move_time
                    if type(answer) is not dict or (n := answer.get("n", 0)) != first + done or type(n) is not int:
                        raise wire.unexpected(answer, f"the answer to turn n={first + done}")
                    if "log" in answer:
                        live.log(seat, answer["log"])
                    action = answer.get("action")
                    if type(action) is action_type and action in legal and answer.get("type") == "act":
                        moved = live.choose(seat, legal, legal.index(action))
                    else:
                        self._refuse(live, answer, legal)
                        moved = live.stand_in(seat)
                    done += 1
                    if moved:
                        stepped(live)
        except BotProcessError:
            del games[:done]
            raise

    def _queue_turns(self, games: list[RunningGame], outbox: bytearray) -> list[Sequence[Any]]:
        """Returns each game's legal actions."""
        seat, ids, n = self.seat, self._ids, self._turns
        views, events, packed = self.ready.view, self.ready.events, self.ready.packed
        view: Any = None
        news: Any = None
        choices = []
        for live in games:
            game = live.game
            legal = game.legal(seat)
            choices.append(legal)
            if views:
                view = encode(game.view(seat)) if packed else game.view(seat)
            if events:
                news = game.events(seat)
                if live not in ids:
                    news = live.history(seat)
                if packed:
                    news = encode(news)
            n += 1
            encode_into(
                Turn(ids.get(live) or self.introduce(live), n, legal, live.allowed[seat], view, news), outbox, -1
            )
        self._turns = n
        return choices

    def _refuse(self, live: RunningGame, answer: dict[str, Any], legal: Sequence[Any]) -> None:
        """Note a fault after which the process lives on."""
        assert self.line
        process = self.line.process
        if not legal or any(type(action) is not self._action_type for action in legal):
            raise GameContractError(
                f"`legal` must give strings, or indexes of the game's catalogue, not {wire.brief(legal)}."
            )
        if answer.get("type") == "error":
            if process.patrol():
                raise process.post_mortem("")
            message = answer.get("message")
            live.fault(self.seat, "crash", process.tidy(message).strip() if type(message) is str else "raised an error")
        elif answer.get("type") == "act":
            played = wire.brief(answer.get("action"))
            live.fault(self.seat, "illegal", f"played {played}, which is not among the legal {wire.brief(list(legal))}")
        else:
            raise wire.unexpected(answer, "`act` or `error`")
