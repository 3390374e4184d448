"""Showing how far work has come, on stderr: one changing line on a terminal, and ever fewer lines in a log."""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from arena.league.tournaments import StoredTournament
from arena.text import counted, escape_controls, long_time
from arena.tournament.conditions import say

_FIRST_LINE_SECONDS, _LINE_SECONDS = 2.0, 60.0  # The gap between plain lines doubles from the one to the other.
_REDRAW_SECONDS = 0.2
_ERASE = "\r\x1b[K"


def progress_text(tournament: StoredTournament) -> str:
    games, left = tournament.games, tournament.games_left
    parts = [counted(games, "game") if left is None else f"{games:,} of {counted(games + left, 'game')}"]
    if rate := tournament.games_a_second:
        parts.append(f"{rate:,.0f} a second" if rate >= 1 else f"{rate * 60:.1f} a minute")
    if tournament.seconds_left is not None:
        parts.append(f"about {long_time(tournament.seconds_left)} left")
    return ", ".join(parts)


@contextmanager
def showing_progress() -> Iterator[Callable[[StoredTournament], None]]:
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

        columns = BarColumn(30), TaskProgressColumn(), TextColumn("{task.description}")
        with Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
            task = bar.add_task("starting", total=1)
            yield lambda now: bar.update(task, completed=now.share_done, description=progress_text(now), refresh=True)
    else:
        with ticker() as tick:
            yield lambda now: tick(progress_text(now))


@contextmanager
def ticker() -> Iterator[Callable[[str], None]]:
    """For progress that has no known end. Call it as often as you like."""
    terminal = sys.stderr.isatty()
    gap, shown = _REDRAW_SECONDS if terminal else _FIRST_LINE_SECONDS, time.monotonic()

    def tick(text: str) -> None:
        nonlocal gap, shown
        if time.monotonic() - shown < gap:
            return
        if terminal:
            print(
                _ERASE + escape_controls(text)[: shutil.get_terminal_size().columns - 1],
                end="",
                file=sys.stderr,
                flush=True,
            )
        else:
            say(text)
            gap = min(2 * gap, _LINE_SECONDS)
        shown = time.monotonic()

    try:
        yield tick
    finally:
        if terminal:
            print(_ERASE, end="", file=sys.stderr, flush=True)
