"""A threaded `map` for array work. SciPy's sparse arrays use only one core, but they release Python's global lock."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from arena.ratings.matrices import MAX_SMALL_FIELD

T = TypeVar("T")
R = TypeVar("R")
_MAX_THREADS = 4  # Each thread needs memory for arrays of its own.


def map_in_threads(function: Callable[[T], R], items: Iterable[T], players: int) -> Iterator[R]:
    """Apply a function to each item and yield the results in order, using several threads if there are many `players`.

    Only a few items are read ahead of the results.
    """
    if players <= MAX_SMALL_FIELD:
        yield from map(function, items)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    threads, pending = min(os.cpu_count() or 1, _MAX_THREADS), deque[Future[R]]()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
