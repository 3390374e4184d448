"""The server's limits on sizes, times and rates, and the error with which it refuses a request."""

import time
from collections import defaultdict, deque
from math import ceil

from arena.programs.files import DEFAULT_MAX_BOT_BYTES, MAX_BOT_FILES
from arena.text import long_time

MAX_UPLOAD_BYTES = 25 * 2**20
UPLOAD_TIMEOUT_SECONDS = 300  # The time in which the whole of an upload must arrive.
MAX_STORED_UPLOADS = 50  # The uploads, with their reports, that the league keeps for each competitor.
QUICK_JOB_SECONDS = 10  # After this time, a check or a practice run gives up its slot to the jobs that wait.
MAX_QUEUE_LENGTH = 200  # This applies separately to uploads, to practice requests and to each executor's jobs.
MAX_LONG_POLL_SECONDS = 20  # A request's wait for a check or a move. Proxies give up after a silent minute.

# Limits on the body of any request other than an upload.
MAX_JSON_BYTES = 16 * 2**10
JSON_TIMEOUT_SECONDS = 30

# Limits on games in a browser.
MAX_OPEN_GAMES = 8
MAX_PAST_GAMES = 200  # The latest games are kept in memory for their replays.
IDLE_TIMEOUT_SECONDS = 900  # A game ends after this time without a move.
BUSY_IDLE_TIMEOUT_SECONDS = 120  # The same timeout, when the server is full and somebody else wants to play.

# Rate limits. Each pair is the maximum number of requests, and the length of the window in which they are counted.
MAX_UPLOADS, UPLOAD_WINDOW_SECONDS = 20, 600  # For each bot that a competitor may have.
MAX_PRACTICE_REQUESTS, PRACTICE_WINDOW_SECONDS = 5, 600  # For each competitor.
MAX_LOG_READS, LOG_READ_WINDOW_SECONDS = 60, 60  # For each competitor's logs, printed output and seat files.
MAX_JOINS, JOIN_WINDOW_SECONDS = 80, 600  # For each invitation. A full lecture room can join at once.
MAX_WRONG_CODES, WRONG_CODE_WINDOW_SECONDS = 20, 60  # For invalid invitation codes, from all visitors together.
MAX_GAME_STARTS, GAME_START_WINDOW_SECONDS = 20, 60  # For new games in a browser, from all visitors together.
MAX_MOVES, MOVE_WINDOW_SECONDS = 600, 60  # For the moves and hints of one game in a browser.


def published_limits(bot_size: int) -> dict[str, int]:
    """Return the limits on uploads and practice that competitors are shown, given the contest's maximum bot size.

    Model weights hardly shrink in a zip. So if the organiser allows larger bots, an upload may be just as large.
    """
    return {
        "upload_bytes": bot_size if bot_size > DEFAULT_MAX_BOT_BYTES else MAX_UPLOAD_BYTES,
        "unpacked_bytes": bot_size,
        "files": MAX_BOT_FILES,
        "uploads": MAX_UPLOADS,
        "seconds": UPLOAD_WINDOW_SECONDS,
        "practices": MAX_PRACTICE_REQUESTS,
        "practice_seconds": PRACTICE_WINDOW_SECONDS,
    }


class RequestError(Exception):
    """An error that refuses an HTTP request with a status code and a message for the sender.

    `wait` is the number of seconds after which the sender may retry.
    """

    def __init__(self, status: int, message: str, wait: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.wait = wait


class RateLimit:
    """A limiter that counts recent requests for each key, such as a competitor's id, over the last `seconds`.

    `what` names the requests in the error message, as in "uploads".
    """

    def __init__(self, what: str, seconds: float) -> None:
        self._request_description = what
        self._window_seconds = seconds
        self._request_times: defaultdict[int, deque[float]] = defaultdict(deque)

    def count(self, key: int, maximum: int) -> None:
        """Record one request for `key`. Raise `RequestError` instead if the window already has `maximum` of them."""
        times, now = self._request_times[key], time.monotonic()
        while times and times[0] <= now - self._window_seconds:
            times.popleft()
        if len(times) >= maximum:
            wait = ceil(times[0] + self._window_seconds - now)
            limit = f"{maximum} {self._request_description} in {long_time(self._window_seconds)}"
            raise RequestError(429, f"You have reached the limit of {limit}. Try again in {long_time(wait)}.", wait)
        times.append(now)
