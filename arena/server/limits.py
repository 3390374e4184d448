"""What the server will take, and how it says no."""

import time
from collections import defaultdict, deque
from math import ceil

from arena.programs.files import MOST_BYTES, MOST_FILES
from arena.text import long_time

UPLOAD_BYTES = 25 * 2**20
UPLOAD_SECONDS = 300  # To send it.
UPLOADS, UPLOADS_SECONDS = 20, 600  # For each bot that a competitor may have.
UPLOADS_KEPT = 50  # With their reports, for each competitor.
PRACTICES, PRACTICES_SECONDS = 5, 600  # For each competitor.
QUICK_SECONDS = 10  # After which a check makes way for those that wait.
READS, READS_SECONDS = 60, 60  # Of a competitor's logs and prints.
JOINS, JOINS_SECONDS = 80, 600  # Attempts with one invitation. A full lecture room can join at once.
WRONG_CODES, WRONG_CODES_SECONDS = 20, 60  # Attempts to join with a code that is not open, from everybody together.
GAMES_AT_ONCE, GAMES_KEPT = 8, 200  # Games in a browser: those being played, and the latest for their replays.
GAME_STARTS, GAME_STARTS_SECONDS = 20, 60  # From all visitors together.
MOVES, MOVES_SECONDS = 600, 60  # With hints, in one game.
IDLE_SECONDS = 900  # A game in a browser ends after so long with no move.
GIVE_WAY_SECONDS = 120  # The same, if all tables are taken and somebody else wants to play.
WAIT_SECONDS = 20  # A request waits this long for a check or a move. Proxies give up after a silent minute.
JSON_BYTES, JSON_SECONDS = 16 * 2**10, 30  # For the body of any request other than an upload.
MOST_WAITING = 200  # Uploads of all competitors, and likewise pages that are yet to be made.


def stated(bot_size: int) -> dict[str, int]:
    """Weights hardly shrink in a zip, so where the organiser allows larger bots, an upload may be as large."""
    return {
        "upload_bytes": bot_size if bot_size > MOST_BYTES else UPLOAD_BYTES,
        "unpacked_bytes": bot_size,
        "files": MOST_FILES,
        "uploads": UPLOADS,
        "seconds": UPLOADS_SECONDS,
        "practices": PRACTICES,
        "practice_seconds": PRACTICES_SECONDS,
    }


class RequestError(Exception):
    """The message is for whoever asked, and `wait` is the seconds after which to try again."""

    def __init__(self, status: int, message: str, wait: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.wait = wait


class RateLimit:
    """Counts something that each competitor does, or that is done with each invitation, over the last `seconds`."""

    def __init__(self, what: str, seconds: float) -> None:
        self._what = what
        self._seconds = seconds
        self._times: defaultdict[int, deque[float]] = defaultdict(deque)

    def count(self, key: int, most: int) -> None:
        times, now = self._times[key], time.monotonic()
        while times and times[0] <= now - self._seconds:
            times.popleft()
        if len(times) >= most:
            wait = ceil(times[0] + self._seconds - now)
            limit = f"{most} {self._what} in {long_time(self._seconds)}"
            raise RequestError(429, f"You have reached the limit of {limit}. Try again in {long_time(wait)}.", wait)
        times.append(now)
