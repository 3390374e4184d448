"""Progress reports that a long-running call sends to its caller. `Progress` is public."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from arena.league.tournaments import StoredTournament
from arena.text import counted, escape_controls, long_time
from arena.tournament.verdict import Comparison


@dataclass(frozen=True)
class Progress:
    """A progress report from a long-running call.

    A report of kind "note" is a message to show once. A report of kind "games" counts the games played. It arrives
    about twice a second, and replaces the previous count.
    """

    kind: Literal["note", "games"]
    text: str
    games: int | None = None
    share: float | None = None  # The share of the tournament that is done, from 0 to 1.
    tournament: int | None = None
    comparison: Comparison | None = None  # The result of a comparison so far.

    def __str__(self) -> str:
        return escape_controls(self.text)


Tell = Callable[[Progress], object]


def notes_to(tell: Tell) -> Callable[[str], None]:
    """Return a function that sends a line of text to `tell` as a `Progress` note."""

    def say(text: str) -> None:
        tell(Progress("note", text))

    return say


def progress_of(tournament: StoredTournament) -> Progress:
    """Return a progress report with a tournament's number of games, its speed and the time left."""
    games, left = tournament.games, tournament.games_left
    parts = [counted(games, "game") if left is None else f"{games:,} of {counted(games + left, 'game')}"]
    if rate := tournament.games_a_second:
        parts.append(f"{rate:,.0f} a second" if rate >= 1 else f"{rate * 60:.1f} a minute")
    if tournament.seconds_left is not None:
        parts.append(f"about {long_time(tournament.seconds_left)} left")
    return Progress("games", ", ".join(parts), games, tournament.share_done, tournament.id)
