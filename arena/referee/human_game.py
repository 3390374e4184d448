"""Playing one game between a person and bots. The bots run as they do in a tournament."""

import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

import trio

from arena.games.game import Game
from arena.games.stepper import Choice, Legal
from arena.records import GameRecord
from arena.referee.bot_seat import BotSeat, open_seats
from arena.referee.heat import Heat
from arena.referee.heat_setup import prepare_heat
from arena.referee.running_game import RunningGame
from arena.sandbox.errors import BotProcessError
from arena.sandbox.workdir import Workdir


class Human(Protocol):
    """The interface of a person's seat, which a terminal or a browser implements."""

    seat: int

    async def choose(self, game: RunningGame, legal: Legal) -> Choice:
        """Ask the person for their action in this turn, and return it."""

    def note_fault(self, game: Game, seat: int) -> None:
        """Tell the person that the bot in this seat has had a fault."""

    async def watch(self, game: Game, acted: Sequence[int]) -> None:
        """Show the person the first position, or the position after a step in which these seats acted."""


async def play_with_human(heat: Heat, workdir: Workdir, human: Human) -> GameRecord:
    """Play the heat's one deal with a person in one seat, and return the record. That seat's program is not started."""
    ruleset = heat.rules.load()
    others = [seat for seat in range(ruleset.players) if seat != human.seat]
    async with open_seats(heat, prepare_heat(heat, workdir), others) as bots:
        failures = [await _start_bot_or_return_fault(bot) for bot in bots]
        listeners = [human.seat, *(bot.seat for bot in bots if bot.ready.events)]
        game = RunningGame(ruleset, heat, 0, listeners)
        for bot, failure in zip(bots, failures, strict=True):
            if failure:
                game.fault(bot.seat, failure.kind, failure.message)
                human.note_fault(game.game, bot.seat)
            else:
                bot.announce_start(game)
        acted: Sequence[int] = ()
        while True:
            with _suspend_bots_during_block(bots):
                await human.watch(game.game, acted)
            if not (acted := game.acting):
                break
            for seat in acted:
                if seat == human.seat:
                    legal = game.legal(seat)
                    with _suspend_bots_during_block(bots):
                        game.choose(seat, legal, await human.choose(game, legal))
                elif seat in game.stand_ins:
                    game.stand_in(seat)
                else:
                    await _play_bot_turn(bots[others.index(seat)], game, human)
            await trio.lowlevel.checkpoint()
        record = game.record()
        for bot in bots:
            bot.announce_end(game, record)
            await bot.retire()
    return record


async def _start_bot_or_return_fault(bot: BotSeat) -> BotProcessError | None:
    try:
        await bot.handshake()
    except BotProcessError as error:
        return await bot.end_failed_process(error)
    return None


async def _play_bot_turn(bot: BotSeat, game: RunningGame, human: Human) -> None:
    try:
        await bot.ask([game], lambda _: None)
    except BotProcessError as error:
        fault = await bot.end_failed_process(error)
        game.fault(bot.seat, fault.kind, fault.message)
        game.stand_in(bot.seat)
    if bot.seat in game.stand_ins:
        human.note_fault(game.game, bot.seat)


@contextmanager
def _suspend_bots_during_block(bots: Sequence[BotSeat]) -> Iterator[None]:
    """Suspend the bots' processes for the duration of the block.

    A bot is charged for all its CPU time, so a background thread would otherwise use up its time while the person
    thinks.
    """
    processes = [bot.connection.process for bot in bots if bot.connection]
    try:
        for process in processes:
            process.signal(signal.SIGSTOP)
        yield
    finally:
        for process in processes:
            process.signal(signal.SIGCONT)
