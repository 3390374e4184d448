"""Run an `async def choose` for the turns of many games at once."""

import asyncio
import os
import sys
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache, partial
from typing import Any

from msgpack import packb

from arena_protocol._answers import answer_with, traceback_of, with_log
from arena_protocol._streams import Log, printed
from arena_protocol._turn import Turn

_MAX_EXECUTOR_THREADS = 64  # By default, `asyncio.to_thread` has only a few more threads than there are cores.
_printed_in_turn: ContextVar[list[str]] = ContextVar("printed_in_turn")


@cache
def event_loop() -> asyncio.AbstractEventLoop:
    """Return the process's one event loop, which runs only while a turn awaits an answer.

    The loop lasts for the life of the process, so that a network client in the bot can reuse its connections.
    """
    loop = asyncio.new_event_loop()
    loop.set_default_executor(ThreadPoolExecutor(_MAX_EXECUTOR_THREADS))
    if isinstance(sys.stdout, Log):
        vars(sys.stdout)["turn_output"] = partial(_printed_in_turn.get, printed)
    return loop


def answer_together(
    n: int,
    begun: Awaitable[Any],
    is_free_form: bool,
    choose: Callable[[Turn], Any],
    others: Sequence[Turn],
    outgoing: int,
) -> None:
    """Await several turns concurrently, and write their answers to the descriptor `outgoing` in order.

    `begun` is the awaitable that `choose` returned for turn number `n`. `others` are the turns that follow it. Each
    answer is written as soon as all the earlier ones have been.
    """

    async def answer_all() -> None:
        answers = [_await_answer_message(n, lambda: begun, is_free_form)]
        answers += [
            _await_answer_message(at, partial(choose, turn), turn.legal is None)
            for at, turn in enumerate(others, n + 1)
        ]
        for task in [asyncio.create_task(answer) for answer in answers]:
            data = bytearray(packb(await task, unicode_errors="replace"))
            while data:
                del data[: os.write(outgoing, data)]

    event_loop().run_until_complete(answer_all())


async def _await_answer_message(n: int, call: Callable[[], Any], is_free_form: bool) -> dict[str, Any]:
    """Call the bot for turn `n` and await the result. Return the answer or error message, with what the bot printed."""
    turn_output: list[str] = []
    _printed_in_turn.set(turn_output)
    try:
        action = call()
        action = await action if hasattr(action, "__await__") else action
    except MemoryError:
        raise
    except (Exception, asyncio.CancelledError) as error:
        return with_log({"type": "error", "n": n, "message": traceback_of(error)}, turn_output)
    return with_log(answer_with(action, n, is_free_form), turn_output)
