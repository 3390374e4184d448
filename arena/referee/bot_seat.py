"""One seat of a heat: starting its bot's process, asking the bot for moves, and enforcing its time limits."""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import partial
from time import monotonic

import trio

from arena.games.stepper import Legal, offered_fallback
from arena.records import GameRecord
from arena.referee import bot_protocol
from arena.referee.connection import Answers, Connection, timeout_fault
from arena.referee.heat import Heat, SeatReport
from arena.referee.heat_setup import HeatSetup, surroundings_in_heat
from arena.referee.machine_faults import MachineChecks, memory_fault_or_raise
from arena.referee.running_game import RunningGame
from arena.sandbox.bot_process import LOG_BYTES, BotProcess
from arena.sandbox.errors import BotProcessError


class BotSeat:
    """One seat of a heat, which has at most one bot process at a time. Its owner must call `aclose`."""

    def __init__(self, seat: int, heat: Heat, setup: HeatSetup, nursery: trio.Nursery) -> None:
        self.seat = seat
        self.waiting: list[RunningGame] = []  # The games in which this seat is to act.
        self.report = SeatReport()
        self.connection: Connection | None = None
        self.ready = bot_protocol.Ready()
        self.games_at_once = 1  # The number of games that its table plays at once.
        self._heat = heat
        self._setup = setup
        self._nursery = nursery
        # The protocol's id of each game that the current process has been variables about.
        self._game_ids: dict[RunningGame, int] = {}
        self._machine_checks = MachineChecks(heat.seats[seat], heat.limits)

    def adopt(self, connection: Connection) -> None:
        """Take over an idle process that was kept from an earlier heat."""
        self.connection, self.ready = connection, connection.conversation.ready
        self.report.games = self.ready.games
        connection.clock.stalls.renew()
        connection.process.watch(self._nursery)

    def detach_process(self) -> Connection | None:
        """Detach the seat's process without ending it, and return its connection so that a later heat can reuse it."""
        connection, self.connection = self.connection, None
        if connection:
            connection.process.stop_watching()
            self._append_to_report_log(connection.process.take_log())
        return connection

    async def spawn(self) -> Connection:
        """Start a process for the bot and send it `hello`, without waiting for its reply."""
        program = self._heat.seats[self.seat]
        conversation = bot_protocol.Conversation(self._setup.hello, program)
        self.report.starts += 1
        process = await BotProcess(program, surroundings_in_heat(self._setup, program)).__aenter__()
        self.connection = Connection(process, conversation)
        process.watch(self._nursery)
        self.connection.send()
        return self.connection

    async def handshake(self) -> None:
        """Start a process if there is none, and wait until it says `ready`."""
        connection = self.connection or await self.spawn()
        allowed, report = self._heat.limits.start_time, self.report
        try:
            messages, seconds = await connection.receive(allowed, allowed)
            if seconds > allowed:
                raise timeout_fault(allowed, allowed)
        except BotProcessError as error:
            if error.kind == "timeout":
                raise BotProcessError("start", f"did not say `ready` within the start time of {allowed:g} s") from None
            raise BotProcessError("start" if error.kind == "crash" else error.kind, error.message) from None
        conversation = connection.conversation
        conversation.read_ready(messages)
        connection.claim_turn_file()
        if connection.process.kill_if_over_limit():
            raise connection.process.diagnose_failure("")
        report.start_seconds = max(report.start_seconds, seconds)
        if not report.games:
            self.ready, report.games = conversation.ready, conversation.ready.games
        conversation.ready = self.ready  # Games in progress store events only if the first process asked for them.

    async def restart(self) -> None:
        """Start a new process in the middle of a heat, and add the time that this takes to the seat's report."""
        began = monotonic()
        try:
            await self.handshake()
        finally:
            self.report.restart_seconds += monotonic() - began

    async def end_failed_process(self, error: BotProcessError) -> BotProcessError:
        """End a process that has failed, and return the fault to record.

        Raise `MachineError` if the machine caused the failure.
        """
        error = await self.connection.explain(error) if self.connection else error
        self._machine_checks.check(self.connection.process if self.connection else None, error.message)
        killed = self.connection.process if self.connection and self.connection.process.was_oom_killed else None
        await self.aclose()
        return memory_fault_or_raise(killed, self.seat) if killed else error

    async def retire(self) -> None:
        """Give a healthy process a moment to exit by itself, and then end it."""
        if self.connection:
            await self.connection.ask_to_exit()
        await self.aclose()

    async def aclose(self) -> None:
        """End the current process, if there is one."""
        connection, self.connection = self.connection, None
        self._game_ids.clear()
        if connection:
            self._append_to_report_log(await connection.aclose())

    def _append_to_report_log(self, text: str) -> None:
        self.report.log = (self.report.log + text)[-2 * LOG_BYTES :]

    @property
    def is_near_a_limit(self) -> bool:
        """True if the bot's process leaks, and must be replaced before it reaches a resource limit."""
        return self.connection is not None and self.connection.leak_detector.is_near_a_limit

    def announce_start(self, game: RunningGame) -> int:
        """Queue the `start` message of a game for the bot, and return the game's id in the protocol."""
        assert self.connection
        number = self._game_ids[game] = self.connection.conversation.start(self.seat, game.seed_of(self.seat))
        return number

    def announce_end(self, game: RunningGame, record: GameRecord) -> None:
        """Queue the `end` message of a finished game for the bot, and check from time to time whether its process
        leaks.
        """
        self.report.thinking_seconds += record.seconds[self.seat]
        if (connection := self.connection) and (number := self._game_ids.pop(game, None)):
            events = game.game.events(self.seat) if self.ready.events else None
            connection.conversation.end(number, record.scores, record.ranks, events)
            connection.games += 1
            if connection.games >= connection.leak_detector.next_check_games:
                usage = connection.process.usage()
                # A process that is already over a limit is not quietly replaced. It gets a fault at its next turn.
                if not connection.process.kill_if_over_limit(usage):
                    connection.leak_detector.record(usage, connection.games, len(self._game_ids), self.games_at_once)

    async def ask(self, games: list[RunningGame], stepped: Callable[[RunningGame], None]) -> None:
        """Send the bot a turn for each game in one write, and play its answers.

        `stepped` is called for each game whose step is then complete. If the process fails, this raises
        `BotProcessError` and leaves only the unanswered games in `games`. The first of those is the game that caused
        the failure.
        """
        connection, seat = self.connection, self.seat
        assert connection
        conversation, move_time = connection.conversation, self._heat.limits.move_time
        conversation.turns(turns := self._build_turn_observations(games))
        done = 0
        try:
            while done < len(games):
                answers, seconds = connection.receive_quickly() or await self._wait_for_answers(connection, games, done)
                are_indexes = conversation.take_answers(answers)
                # Answers that are read together share their time equally, because they may have been waiting for Arena.
                seconds /= len(answers)
                if self._heat.time_moves:
                    self.report.move_seconds += [seconds] * len(answers)
                for answer in answers:
                    game, legal = games[done], turns[done][1]
                    game.seconds[seat] += seconds
                    if seconds > move_time:
                        if seconds > game.allowed[seat]:
                            raise timeout_fault(move_time, game.allowed[seat])
                        game.allowed[seat] -= seconds - move_time
                    if are_indexes and answer < len(legal):
                        moved = game.choose(seat, legal, answer)
                    else:
                        moved = self._play_answer_or_stand_in(game, legal, answer, connection)
                    done += 1
                    if moved:
                        stepped(game)
        except BotProcessError:
            del games[:done]
            raise

    async def _wait_for_answers(self, connection: Connection, games: list[RunningGame], done: int) -> Answers:
        """Wait for more answers. If the process fails, move the game that it was working on to position `done`."""
        try:
            return await connection.receive(self._heat.limits.move_time, games[done].allowed[self.seat])
        except BotProcessError:
            if 0 < (held := connection.count_unsent_answers()) < len(games) - done:
                games.insert(done, games.pop(done + held))
            raise

    def _build_turn_observations(self, games: list[RunningGame]) -> list[bot_protocol.Observation]:
        seat, ids, wants_view, wants_events = self.seat, self._game_ids, self.ready.view, self.ready.events
        turns = []
        for game in games:
            legal, view, events = game.observe(seat, wants_view, wants_events)
            # This process replaces one that failed, so it does not know the game yet.
            if not (number := ids.get(game)):
                number, events = self.announce_start(game), game.history(seat) if wants_events else None
            offered = legal or bot_protocol.Unlisted(
                offered_fallback(game.game, seat, game.deal, game.turn) if self.ready.fallback else None
            )
            turns.append([number, offered, game.allowed[seat], view, events])
        return turns

    def _play_answer_or_stand_in(
        self, game: RunningGame, legal: Legal | bot_protocol.Unlisted, answer: object, connection: Connection
    ) -> bool:
        """Play the bot's answer or, if the answer is a fault, the stand-in's choice. Return True if the step is
        complete.
        """
        legal = () if isinstance(legal, bot_protocol.Unlisted) else legal
        choice, log, bad = connection.conversation.read_answer(answer, legal, partial(game.encode, self.seat))
        if log and type(log) is str:
            game.log(self.seat, connection.process.redact(log))
        if not bad:
            return game.choose(self.seat, legal, choice)
        (kind, message), process = bad, connection.process
        if kind == "crash" and process.kill_if_over_limit():
            raise process.diagnose_failure("")
        if process.was_oom_killed:
            # `end_failed_process` decides whether the bot or the machine is at fault.
            raise BotProcessError(kind, message)
        self._machine_checks.check(process, message)
        game.fault(self.seat, kind, process.clean_text(message))
        return game.stand_in(self.seat)


@asynccontextmanager
async def open_seats(heat: Heat, setup: HeatSetup, seats: Iterable[int]) -> AsyncIterator[list[BotSeat]]:
    """Yield a `BotSeat` for each of these seat numbers, and end their processes when the block ends."""
    async with trio.open_nursery() as nursery, AsyncExitStack() as stack:
        yield [await stack.enter_async_context(aclosing(BotSeat(seat, heat, setup, nursery))) for seat in seats]
