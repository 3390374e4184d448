"""One seat of a heat: the bot's current process, and asking it for its moves against the clock."""

import json
from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import NamedTuple

import trio

from arena.games.outside.base import BotKind, bot_kind
from arena.games.registry import GAME_FILE_VARIABLE, HIDDEN_GAME_VARIABLE
from arena.games.ruleset import Ruleset
from arena.games.stepper import Legal, offered_fallback
from arena.records import GameRecord, Program
from arena.referee import wire
from arena.referee.connection import Answers, Connection, late
from arena.referee.heat import Heat, SeatReport
from arena.referee.machine_faults import MachineFaults, bots_own_fault
from arena.referee.running_game import RunningGame
from arena.sandbox.bot_process import LOG_BYTES, BotProcess, Surroundings
from arena.sandbox.errors import BotProcessError


class HeatSetup(NamedTuple):
    """The data that heats with the same rules and limits share."""

    ruleset: Ruleset
    hello: wire.Hello
    surroundings: Surroundings
    game_copy: str | None


def with_game(setup: HeatSetup, program: Program) -> Surroundings:
    """Return a bot's surroundings: with how the game speaks to it, and the game's file if the bot may read that."""
    return surroundings_for(program, setup.surroundings, bot_kind(setup.ruleset.game), setup.game_copy)


def surroundings_for(
    program: Program, surroundings: Surroundings, kind: BotKind, game_copy: str | None
) -> Surroundings:
    """Do what `with_game` does, without the game's code."""
    if kind != "kit":
        told = {"ARENA_BOT_KIND": kind, "ARENA_MOVE_TIME": str(surroundings.limits.move_time)}
        told["ARENA_PARAMS"] = json.dumps(program.params)
        return surroundings._replace(variables={**surroundings.variables, **told})
    if not program.sees_game:
        return surroundings._replace(variables={**surroundings.variables, HIDDEN_GAME_VARIABLE: "1"})
    if game_copy:
        variables = {**surroundings.variables, GAME_FILE_VARIABLE: game_copy}
        return surroundings._replace(variables=variables, readable=[game_copy])
    return surroundings


class BotSeat:
    """A seat with one process at a time, or none. Its owner must call `aclose`."""

    def __init__(self, seat: int, heat: Heat, setup: HeatSetup, nursery: trio.Nursery) -> None:
        self.seat = seat
        self.waiting: list[RunningGame] = []  # The games in which this seat is to act.
        self.report = SeatReport()
        self.connection: Connection | None = None
        self.ready = wire.Ready()
        self.window = 1  # How many games its table plays at once.
        self._heat = heat
        self._setup = setup
        self._nursery = nursery
        self._ids: dict[RunningGame, int] = {}  # The games that the current process has been told of.
        self._machine = MachineFaults(heat.seats[seat], heat.limits)

    def adopt(self, connection: Connection) -> None:
        """Take over a process that was kept."""
        self.connection, self.ready = connection, connection.conversation.ready
        self.report.games = self.ready.games
        connection.clock.stalls.renew()
        connection.process.watch(self._nursery)

    def give_up(self) -> Connection | None:
        """Hand the process over, to be kept."""
        connection, self.connection = self.connection, None
        if connection:
            connection.process.stop_watching()
            self._add_log(connection.process.take_log())
        return connection

    async def spawn(self) -> Connection:
        program = self._heat.seats[self.seat]
        conversation = wire.Conversation(self._setup.hello, program)
        self.report.starts += 1
        process = await BotProcess(program, with_game(self._setup, program)).__aenter__()
        self.connection = Connection(process, conversation)
        process.watch(self._nursery)
        self.connection.send()
        return self.connection

    async def handshake(self) -> None:
        """Start a process if there is none, and wait until it says `ready`."""
        connection = self.connection or await self.spawn()
        allowed, report = self._heat.limits.start_time, self.report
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
        connection.claim_turn_file()
        if connection.process.check_limits():
            raise connection.process.post_mortem("")
        report.start_seconds = max(report.start_seconds, seconds)
        if not report.games:
            self.ready, report.games = conversation.ready, conversation.ready.games
        conversation.ready = self.ready  # Games in progress keep events only if the first process wanted them.

    async def restart(self) -> None:
        """Call `handshake` during play, and add its time to the report."""
        began = monotonic()
        try:
            await self.handshake()
        finally:
            self.report.restart_seconds += monotonic() - began

    async def lose(self, error: BotProcessError) -> BotProcessError:
        """End a process that has failed. Returns the fault to record."""
        error = await self.connection.explain(error) if self.connection else error
        self._machine.check(self.connection.process if self.connection else None, error.message)
        killed = self.connection.process if self.connection and self.connection.process.was_oom_killed else None
        await self.aclose()
        return bots_own_fault(killed, self.seat) if killed else error

    async def retire(self) -> None:
        """Let a working process exit by itself."""
        if self.connection:
            await self.connection.say_goodbye()
        await self.aclose()

    async def aclose(self) -> None:
        """End the current process, if there is one."""
        connection, self.connection = self.connection, None
        self._ids.clear()
        if connection:
            self._add_log(await connection.aclose())

    def _add_log(self, text: str) -> None:
        self.report.log = (self.report.log + text)[-2 * LOG_BYTES :]

    @property
    def is_near_a_limit(self) -> bool:
        return self.connection is not None and self.connection.growth.is_near_a_limit

    def introduce(self, game: RunningGame) -> int:
        assert self.connection
        number = self._ids[game] = self.connection.conversation.start(self.seat, game.seed_of(self.seat))
        return number

    def conclude(self, game: RunningGame, record: GameRecord) -> None:
        self.report.thinking_seconds += record.seconds[self.seat]
        if (connection := self.connection) and (number := self._ids.pop(game, None)):
            events = game.game.events(self.seat) if self.ready.events else None
            connection.conversation.end(number, record.scores, record.ranks, events)
            connection.games += 1
            if connection.games >= connection.growth.due:
                usage = connection.process.usage()
                # One that is over a limit is not replaced in silence: it has its fault at its next turn.
                if not connection.process.check_limits(usage):
                    connection.growth.note(usage, connection.games, len(self._ids), self.window)

    async def ask(self, games: list[RunningGame], stepped: Callable[[RunningGame], None]) -> None:
        """Send a turn for each game in one write, and take the answers. `stepped` is called for a game that moves on.

        If the process is lost, `games` is left holding those that have no answer, the one that lost it first.
        """
        connection, seat = self.connection, self.seat
        assert connection
        conversation, move_time = connection.conversation, self._heat.limits.move_time
        conversation.turns(turns := self._observe(games))
        done = 0
        try:
            while done < len(games):
                answers, seconds = connection.receive_quickly() or await self._await_answers(connection, games, done)
                are_places = conversation.take_answers(answers)
                # Answers that are read together share their cost: they may have been waiting for the arena.
                seconds /= len(answers)
                if self._heat.time_moves:
                    self.report.move_seconds += [seconds] * len(answers)
                for answer in answers:
                    game, legal = games[done], turns[done][1]
                    game.seconds[seat] += seconds
                    if seconds > move_time:
                        if seconds > game.allowed[seat]:
                            raise late(game.allowed[seat])
                        game.allowed[seat] -= seconds - move_time
                    if are_places and answer < len(legal):
                        moved = game.choose(seat, legal, answer)
                    else:
                        moved = self._play_answer(game, legal, answer, connection)
                    done += 1
                    if moved:
                        stepped(game)
        except BotProcessError:
            del games[:done]
            raise

    async def _await_answers(self, connection: Connection, games: list[RunningGame], done: int) -> Answers:
        try:
            return await connection.receive(games[done].allowed[self.seat])
        except BotProcessError:
            if 0 < (held := connection.answers_held()) < len(games) - done:
                games.insert(done, games.pop(done + held))
            raise

    def _observe(self, games: list[RunningGame]) -> list[wire.Observation]:
        seat, ids, wants_view, wants_events = self.seat, self._ids, self.ready.view, self.ready.events
        turns = []
        for game in games:
            legal, view, events = game.observe(seat, wants_view, wants_events)
            if not (number := ids.get(game)):  # This process has taken over from one that was lost.
                number, events = self.introduce(game), game.history(seat) if wants_events else None
            offered = legal or wire.Unlisted(
                offered_fallback(game.game, seat, game.deal, game.turn) if self.ready.fallback else None
            )
            turns.append([number, offered, game.allowed[seat], view, events])
        return turns

    def _play_answer(
        self, game: RunningGame, legal: Legal | wire.Unlisted, answer: object, connection: Connection
    ) -> bool:
        """Play the answer or, after a fault, what the stand-in chooses. True if the game moves on."""
        legal = () if isinstance(legal, wire.Unlisted) else legal
        choice, log, bad = connection.conversation.read_answer(answer, legal, partial(game.encode, self.seat))
        if log and type(log) is str:
            game.log(self.seat, connection.process.redact(log))
        if not bad:
            return game.choose(self.seat, legal, choice)
        (kind, message), process = bad, connection.process
        if kind == "crash" and process.check_limits():
            raise process.post_mortem("")
        if process.was_oom_killed:
            raise BotProcessError(kind, message)  # `lose` decides whose failure it is.
        self._machine.check(process, message)
        game.fault(self.seat, kind, process.tidy(message))
        return game.stand_in(self.seat)
