"""Awaiting an `async def choose` for many turns at once."""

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

_THREADS = 64  # For `asyncio.to_thread`, which would have only a few more than there are cores.
_printed_in_turn: ContextVar[list[str]] = ContextVar("printed_in_turn")


@cache
def event_loop() -> asyncio.AbstractEventLoop:
    """One for the life of the process, so that a client can keep its connections. It runs while a turn is due."""
    loop = asyncio.new_event_loop()
    loop.set_default_executor(ThreadPoolExecutor(_THREADS))
    if isinstance(sys.stdout, Log):
        vars(sys.stdout)["notes"] = partial(_printed_in_turn.get, printed)
    return loop


def answer_together(
    n: int,
    begun: Awaitable[Any],
    is_free_form: bool,
    choose: Callable[[Turn], Any],
    others: Sequence[Turn],
    outgoing: int,
) -> None:
    """Turn `n` has been `begun`, and the `others` follow it. Each answer goes out as soon as those before it have."""

    async def answer_all() -> None:
        answers = [_answer(n, lambda: begun, is_free_form)]
        answers += [_answer(at, partial(choose, turn), turn.legal is None) for at, turn in enumerate(others, n + 1)]
        for task in [asyncio.create_task(answer) for answer in answers]:
            data = bytearray(packb(await task, unicode_errors="replace"))
            while data:
                del data[: os.write(outgoing, data)]

    event_loop().run_until_complete(answer_all())


async def _answer(n: int, call: Callable[[], Any], is_free_form: bool) -> dict[str, Any]:
    notes: list[str] = []
    _printed_in_turn.set(notes)
    try:
        action = call()
        action = await action if hasattr(action, "__await__") else action
    except MemoryError:
        raise
    except (Exception, asyncio.CancelledError) as error:
        return with_log({"type": "error", "n": n, "message": traceback_of(error)}, notes)
    return with_log(answer_with(action, n, is_free_form), notes)
