"""Progress and warnings on stderr.

A terminal gets one line that is redrawn. A log gets ordinary lines, at intervals that grow longer.
"""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from threading import Event, Lock, Thread
from typing import Self

from arena.text import escape_controls, long_time
from arena.tournament.progress import Progress

# The interval between progress lines in a log doubles from the first value up to the maximum.
_FIRST_LOG_INTERVAL_SECONDS, _MAX_LOG_INTERVAL_SECONDS = 2.0, 60.0
_REDRAW_INTERVAL_SECONDS = 0.2
# Work that ends within this delay shows no waiting message.
_TERMINAL_WAIT_MESSAGE_DELAY_SECONDS, _LOG_WAIT_MESSAGE_DELAY_SECONDS = 1.5, 10.0
_ERASE_LINE_CODE = "\r\x1b[K"


def say(line: str) -> None:
    """Print a line of progress or a warning to stderr, with control characters escaped."""
    print(escape_controls(line), file=sys.stderr, flush=True)


@contextmanager
def waiting(doing: str) -> Iterator[Callable[[object], None]]:
    """Show the elapsed time on stderr while the block runs, for work that cannot measure its own progress.

    `doing` describes the work. The context manager yields a function that prints a note, as `say` does.
    """
    began, done, display_lock = time.monotonic(), Event(), Lock()

    def show_elapsed_time() -> None:
        done.wait(_TERMINAL_WAIT_MESSAGE_DELAY_SECONDS if sys.stderr.isatty() else _LOG_WAIT_MESSAGE_DELAY_SECONDS)
        while not done.is_set():
            with display_lock:
                display.tick(f"{doing}: {long_time(time.monotonic() - began)} so far")
            done.wait(0.5)

    def note(text: object) -> None:
        with display_lock:
            display(text if isinstance(text, Progress) else Progress("note", str(text)))

    with ProgressDisplay() as display:
        (clock := Thread(target=show_elapsed_time, daemon=True)).start()
        try:
            yield note
        finally:
            done.set()
            clock.join()


class ProgressDisplay:
    """A `progress` callback that shows notes and a progress bar on stderr. Use it in a `with` block.

    `latest` is the most recent progress report that counted games.
    """

    def __init__(self) -> None:
        self.latest: Progress | None = None
        self._is_terminal = sys.stderr.isatty()
        self._interval_seconds = _REDRAW_INTERVAL_SECONDS if self._is_terminal else _FIRST_LOG_INTERVAL_SECONDS
        self._last_shown_at = time.monotonic()
        self._update_bar: Callable[[Progress], None] | None = None
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._erase_progress_line()

    def __call__(self, progress: Progress) -> None:
        if progress.kind == "note":
            self._erase_progress_line()
            say(progress.text)
            return
        self.latest = progress
        if self._is_terminal and progress.share is not None:
            self._update_bar = self._update_bar or self._start_progress_bar()
            self._update_bar(progress)
        else:
            self.tick(progress.text)

    def tick(self, text: str) -> None:
        """Show a line of progress for work with no known end. Calls that come too soon after the last are ignored."""
        if time.monotonic() - self._last_shown_at < self._interval_seconds:
            return
        if self._is_terminal:
            self._erase_progress_line()
            print(escape_controls(text)[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)
            self._cleanup.callback(print, _ERASE_LINE_CODE, end="", file=sys.stderr, flush=True)
        else:
            say(text)
            self._interval_seconds = min(2 * self._interval_seconds, _MAX_LOG_INTERVAL_SECONDS)
        self._last_shown_at = time.monotonic()

    def _erase_progress_line(self) -> None:
        self._update_bar = None
        self._cleanup.close()

    def _start_progress_bar(self) -> Callable[[Progress], None]:
        """Start a progress bar, and return a function that updates it."""
        from rich import console, progress

        columns = progress.BarColumn(30), progress.TaskProgressColumn(), progress.TextColumn("{task.description}")
        bar = progress.Progress(*columns, console=console.Console(stderr=True), transient=True, auto_refresh=False)
        task = self._cleanup.enter_context(bar).add_task("starting", total=1)
        return lambda now: bar.update(task, completed=now.share, description=now.text, refresh=True)
