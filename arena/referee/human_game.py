"""One game between a human and bots, which run as they do in a tournament."""

import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

import trio

from arena.games.game import Game
from arena.games.stepper import Choice, Legal
from arena.records import GameRecord
from arena.referee.bot_seat import BotSeat
from arena.referee.heat import Heat
from arena.referee.running_game import RunningGame
from arena.referee.seating import open_seats, set_up
from arena.sandbox.errors import BotProcessError
from arena.sandbox.workdir import Workdir


class Human(Protocol):
    seat: int

    async def choose(self, game: RunningGame, legal: Legal) -> Choice: ...

    def note_fault(self, game: Game, seat: int) -> None: ...

    async def watch(self, game: Game, acted: Sequence[int]) -> None:
        """See the first position, or the position after a step in which these seats acted."""


async def play_with_human(heat: Heat, workdir: Workdir, human: Human) -> GameRecord:
    """Play the heat's one deal. The program in the human's seat does not play."""
    ruleset = heat.rules.load()
    others = [seat for seat in range(ruleset.players) if seat != human.seat]
    async with open_seats(heat, set_up(heat, workdir), others) as bots:
        failures = [await _start(bot) for bot in bots]
        listeners = [human.seat, *(bot.seat for bot in bots if bot.ready.events)]
        game = RunningGame(ruleset, heat, 0, listeners)
        for bot, failure in zip(bots, failures, strict=True):
            if failure:
                game.fault(bot.seat, failure.kind, failure.message)
                human.note_fault(game.game, bot.seat)
            else:
                bot.introduce(game)
        acted: Sequence[int] = ()
        while True:
            with _paused(bots):
                await human.watch(game.game, acted)
            if not (acted := game.acting):
                break
            for seat in acted:
                if seat == human.seat:
                    legal = game.legal(seat)
                    with _paused(bots):
                        game.choose(seat, legal, await human.choose(game, legal))
                elif seat in game.stand_ins:
                    game.stand_in(seat)
                else:
                    await _ask(bots[others.index(seat)], game, human)
            await trio.lowlevel.checkpoint()
        record = game.record()
        for bot in bots:
            bot.conclude(game, record)
            await bot.retire()
    return record


async def _start(bot: BotSeat) -> BotProcessError | None:
    try:
        await bot.handshake()
    except BotProcessError as error:
        return await bot.lose(error)
    return None


async def _ask(bot: BotSeat, game: RunningGame, human: Human) -> None:
    try:
        await bot.ask([game], lambda _: None)
    except BotProcessError as error:
        fault = await bot.lose(error)
        game.fault(bot.seat, fault.kind, fault.message)
        game.stand_in(bot.seat)
    if bot.seat in game.stand_ins:
        human.note_fault(game.game, bot.seat)


@contextmanager
def _paused(bots: Sequence[BotSeat]) -> Iterator[None]:
    """A bot is charged for all its CPU time, so a thread of its own would run up a bill while the human thinks."""
    processes = [bot.connection.process for bot in bots if bot.connection]
    try:
        for process in processes:
            process.signal(signal.SIGSTOP)
        yield
    finally:
        for process in processes:
            process.signal(signal.SIGCONT)
