"""Showing how far work has come, on stderr: one changing line on a terminal, and ever fewer lines in a log."""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from threading import Event, Lock, Thread
from typing import Self

from arena.text import escape_controls, long_time
from arena.tournament.progress import Progress

_FIRST_LINE_SECONDS, _LINE_SECONDS = 2.0, 60.0  # The gap between plain lines doubles from the one to the other.
_REDRAW_SECONDS = 0.2
_PATIENCE_SECONDS, _PATIENCE_OF_A_LOG = 1.5, 10.0  # Work that ends sooner shows no sign of waiting.
_ERASE = "\r\x1b[K"


def say(line: str) -> None:
    """Progress and warnings go to stderr."""
    print(escape_controls(line), file=sys.stderr, flush=True)


@contextmanager
def waiting(doing: str) -> Iterator[Callable[[object], None]]:
    """For work that cannot say how far it has come. It gives a function that says a note, as `say` does."""
    began, done, turn = time.monotonic(), Event(), Lock()

    def count_the_seconds() -> None:
        done.wait(_PATIENCE_SECONDS if sys.stderr.isatty() else _PATIENCE_OF_A_LOG)
        while not done.is_set():
            with turn:
                display.tick(f"{doing}: {long_time(time.monotonic() - began)} so far")
            done.wait(0.5)

    def note(text: object) -> None:
        with turn:
            display(text if isinstance(text, Progress) else Progress("note", str(text)))

    with ProgressDisplay() as display:
        (clock := Thread(target=count_the_seconds, daemon=True)).start()
        try:
            yield note
        finally:
            done.set()
            clock.join()


class ProgressDisplay:
    """A `progress` callback, for use within its `with`. `latest` is the last count of games."""

    def __init__(self) -> None:
        self.latest: Progress | None = None
        self._is_terminal = sys.stderr.isatty()
        self._gap = _REDRAW_SECONDS if self._is_terminal else _FIRST_LINE_SECONDS
        self._shown = time.monotonic()
        self._update_bar: Callable[[Progress], None] | None = None
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._clear()

    def __call__(self, progress: Progress) -> None:
        if progress.kind == "note":
            self._clear()
            say(progress.text)
            return
        self.latest = progress
        if self._is_terminal and progress.share is not None:
            self._update_bar = self._update_bar or self._new_bar()
            self._update_bar(progress)
        else:
            self.tick(progress.text)

    def tick(self, text: str) -> None:
        """For progress that has no known end. Call it as often as you like."""
        if time.monotonic() - self._shown < self._gap:
            return
        if self._is_terminal:
            self._clear()
            print(escape_controls(text)[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)
            self._stack.callback(print, _ERASE, end="", file=sys.stderr, flush=True)
        else:
            say(text)
            self._gap = min(2 * self._gap, _LINE_SECONDS)
        self._shown = time.monotonic()

    def _clear(self) -> None:
        self._update_bar = None
        self._stack.close()

    def _new_bar(self) -> Callable[[Progress], None]:
        from rich import console, progress

        columns = progress.BarColumn(30), progress.TaskProgressColumn(), progress.TextColumn("{task.description}")
        bar = progress.Progress(*columns, console=console.Console(stderr=True), transient=True, auto_refresh=False)
        task = self._stack.enter_context(bar).add_task("starting", total=1)
        return lambda now: bar.update(task, completed=now.share, description=now.text, refresh=True)
