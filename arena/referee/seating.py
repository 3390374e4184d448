"""Seating a heat's bots."""

from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from pathlib import Path

import trio

from arena.games.registry import is_game_file, is_referee_file
from arena.referee import wire
from arena.referee.bot_seat import BotSeat, HeatSetup
from arena.referee.connection import TURN_FILE
from arena.referee.heat import Heat
from arena.sandbox.bot_process import Surroundings
from arena.sandbox.workdir import Workdir
from arena.text import read_text


def set_up(heat: Heat, workdir: Workdir) -> HeatSetup:
    ruleset = heat.rules.load()
    surroundings = Surroundings(workdir, heat.limits, heat.hidden, {"ARENA_TURN_FILE": TURN_FILE})
    return HeatSetup(ruleset, wire.hello(ruleset, heat.limits), surroundings, game_copy(heat.rules.game, workdir))


@asynccontextmanager
async def open_seats(heat: Heat, setup: HeatSetup, seats: Iterable[int]) -> AsyncIterator[list[BotSeat]]:
    """Yield the seats, and end their processes when the block ends."""
    async with trio.open_nursery() as nursery, AsyncExitStack() as stack:
        yield [await stack.enter_async_context(aclosing(BotSeat(seat, heat, setup, nursery))) for seat in seats]


def game_copy(game: str, workdir: Workdir) -> str | None:
    """Copy a game's file for the bots, and return the copy's path. It is UTF-8, so decoding costs no move time."""
    return (
        workdir.write_file(read_text(Path(game)).encode(), ".py")
        if is_game_file(game) and not is_referee_file(game)
        else None
    )
