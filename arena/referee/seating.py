"""Seating a heat's bots."""

from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import trio

from arena.games import Ruleset
from arena.games.registry import GAME_FILE_VARIABLE, is_game_file
from arena.referee import wire
from arena.referee.bot_seat import BotSeat
from arena.referee.heat import Heat
from arena.sandbox.bot_process import Surroundings
from arena.sandbox.workdir import Workdir
from arena.text import read_text


@asynccontextmanager
async def open_seats(
    heat: Heat, ruleset: Ruleset, seats: Iterable[int], workdir: Workdir
) -> AsyncIterator[list[BotSeat]]:
    """No process of these seats outlives the block."""
    hello = wire.hello(ruleset, heat.limits)
    surroundings = Surroundings(workdir, heat.limits, heat.hidden, game_variables(heat.rules.game, workdir))
    async with trio.open_nursery() as nursery, AsyncExitStack() as stack:
        yield [await stack.enter_async_context(BotSeat(seat, heat, hello, surroundings, nursery)) for seat in seats]


def game_variables(game: str, workdir: Workdir) -> dict[str, str]:
    """What lets a bot find a game from a file. It gets a clean copy, since decoding would take time from its move."""
    return {GAME_FILE_VARIABLE: workdir.share(read_text(Path(game)).encode(), ".py")} if is_game_file(game) else {}


async def shut_down(seats: Iterable[BotSeat]) -> None:
    """Let the bots read their last messages and leave by themselves."""
    connections = [seat.connection for seat in seats if seat.connection]
    for connection in connections:
        connection.shut_down()
    for connection in connections:
        await connection.drain()
