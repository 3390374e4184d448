"""Showing how far a run has come: a bar on a terminal, plain lines elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from arena.cli.setting_up import say
from arena.league.tournaments import StoredTournament
from arena.text import counted, long_time

_FIRST_LINE_SECONDS, _LINE_SECONDS = 2.0, 60.0  # The gap between plain lines doubles from the one to the other.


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
        return
    gap, shown = _FIRST_LINE_SECONDS, time.monotonic()

    def show(tournament: StoredTournament) -> None:
        nonlocal gap, shown
        if time.monotonic() - shown >= gap:
            gap, shown = min(2 * gap, _LINE_SECONDS), time.monotonic()
            say(progress_text(tournament))

    yield show
