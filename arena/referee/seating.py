"""Seating a heat's bots."""

from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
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
    """No process that these seats hold outlives the block."""
    async with trio.open_nursery() as nursery, AsyncExitStack() as stack:
        yield [await stack.enter_async_context(BotSeat(seat, heat, setup, nursery)) for seat in seats]


def game_variables(game: str, workdir: Workdir) -> dict[str, str]:
    """What lets a bot find a game from a file. It gets a clean copy, since decoding would take time from its move."""
    return {GAME_FILE_VARIABLE: workdir.share(read_text(Path(game)).encode(), ".py")} if is_game_file(game) else {}
