"""Spreading array work over the cores. SciPy's sparse arrays use one core, but release Python's global lock."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from arena.ratings.matrices import SMALL

T = TypeVar("T")
R = TypeVar("R")
_MOST_THREADS = 4  # Each holds arrays of its own.


def map_in_threads(function: Callable[[T], R], items: Iterable[T], players: int) -> Iterator[R]:
    """Do what `map` does, on several threads if there are many `players`. Only a few items are taken ahead."""
    if players <= SMALL:
        yield from map(function, items)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    threads, pending = min(os.cpu_count() or 1, _MOST_THREADS), deque[Future[R]]()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
