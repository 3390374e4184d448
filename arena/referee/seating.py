"""Seating a heat's bots."""

from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from pathlib import Path

import trio

from arena.games.registry import GAME_FILE_VARIABLE, is_game_file
from arena.referee import wire
from arena.referee.bot_seat import BotSeat, HeatSetup
from arena.referee.connection import TURN_FILE
from arena.referee.heat import Heat
from arena.sandbox.bot_process import Surroundings
from arena.sandbox.workdir import Workdir
from arena.text import read_text


def set_up(heat: Heat, workdir: Workdir) -> HeatSetup:
    ruleset = heat.rules.load()
    variables = {"ARENA_TURN_FILE": TURN_FILE, **game_variables(heat.rules.game, workdir)}
    surroundings = Surroundings(workdir, heat.limits, heat.hidden, variables)
    return HeatSetup(ruleset, wire.hello(ruleset, heat.limits), surroundings)


@asynccontextmanager
async def open_seats(heat: Heat, setup: HeatSetup, seats: Iterable[int]) -> AsyncIterator[list[BotSeat]]:
    """Yield the seats, and end their processes when the block ends."""
    async with trio.open_nursery() as nursery, AsyncExitStack() as stack:
        yield [await stack.enter_async_context(aclosing(BotSeat(seat, heat, setup, nursery))) for seat in seats]


def game_variables(game: str, workdir: Workdir) -> dict[str, str]:
    """Return the variable by which a bot finds a game's file. It names a UTF-8 copy, so decoding costs no move time."""
    return {GAME_FILE_VARIABLE: workdir.share(read_text(Path(game)).encode(), ".py")} if is_game_file(game) else {}
