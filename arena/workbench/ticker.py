"""Progress on stderr, for work that has no tournament to describe it."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from arena.text import inert

_ERASE = "\r\x1b[K"


@contextmanager
def ticker() -> Iterator[Callable[[str], None]]:
    """Call it as often as you like. A terminal gets one line that changes, and a log gets ever fewer lines."""
    terminal = sys.stderr.isatty()
    pause = 0.2 if terminal else 2.0
    due = monotonic() + pause

    def tick(text: str) -> None:
        nonlocal due, pause
        if monotonic() < due:
            return
        if terminal:
            sys.stderr.write(_ERASE + inert(text)[: shutil.get_terminal_size().columns - 1])
        else:
            sys.stderr.write(inert(text) + "\n")
            pause = min(pause * 2, 60.0)
        sys.stderr.flush()
        due = monotonic() + pause

    try:
        yield tick
    finally:
        if terminal:
            print(_ERASE, end="", file=sys.stderr, flush=True)
