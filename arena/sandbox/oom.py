"""Finding out whether the kernel has killed a process for lack of memory.

Only root may read which process it was. Anybody may read how many there were, and a bot cannot raise that count by
sending a signal.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from arena.sandbox.machine import memory_groups

_COUNT = re.compile(rb"^oom_kill (\d+)$", re.M)


def oom_kills() -> int:
    """Return how many processes the kernel has killed so far. Return 0 on a system that does not count them."""
    counter = _counter()
    return (_read(counter) or 0) if counter else 0


@cache
def _counter() -> Path | None:
    return next((path for path in _candidates() if _read(path) is not None), None)


def _candidates() -> Iterator[Path]:
    """Yield the narrowest count first, so that kills in other containers and batch jobs are left out."""
    for folder, is_version_1 in memory_groups():
        yield folder / ("memory.oom_control" if is_version_1 else "memory.events")
    yield Path("/proc/vmstat")


def _read(path: Path) -> int | None:
    with suppress(OSError):
        if found := _COUNT.search(path.read_bytes()):
            return int(found[1])
    return None
