"""The bot's channels to Arena: the protocol's pipes, the log, and the progress file.

Importing this module moves the protocol off stdin and stdout, so that the bot's prints go to its log and cannot corrupt
a message.
"""

from __future__ import annotations

import io
import os
import sys

# The path is made absolute now, because the bot may change its working directory.
_PROGRESS_FILE_PATH = os.environ.get("ARENA_TURN_FILE") and os.path.abspath(os.environ["ARENA_TURN_FILE"])
printed: list[str] = []  # The text that the bot has printed since this list was last cleared.


class Log(io.TextIOWrapper):
    """A replacement for stdout that writes to the process's log, and saves the text to send with the current turn."""

    def turn_output(self) -> list[str]:
        """Return the list that collects the current turn's printed text."""
        return printed

    def write(self, text: str) -> int:
        if len(output := self.turn_output()) < 10_000:
            output.append(text)
        return super().write(text)


def open_progress() -> memoryview | list[int]:
    """Return a one-item array, backed by a file, in which the kit stores the number of the turn that it is answering.

    The kit buffers quick answers. If the process dies before they are sent, this file tells Arena which game to charge
    with the fault. Writing each answer to the pipe would do the same, at many times the cost.
    """
    if not _PROGRESS_FILE_PATH:
        return [0]
    import mmap

    with open(_PROGRESS_FILE_PATH, "w+b", buffering=0) as file:
        file.write(bytes(8))
        return memoryview(mmap.mmap(file.fileno(), 8)).cast("Q")


def _take_over_standard_streams() -> tuple[int, int] | None:
    """Take over stdin and stdout for the protocol, and redirect the bot's prints to its log.

    Return the file descriptors to read from and to write to, or None if Arena did not start this process.
    """
    if debugger := os.environ.pop("ARENA_DEBUG_PIPES", None):  # `arena replay --bot` leaves the terminal to the bot.
        incoming, outgoing = map(int, debugger.split(","))
        return incoming, outgoing
    if os.environ.get("ARENA_BOT") != "1":
        return None
    pipes = os.dup(0), os.dup(1)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout.flush()  # Earlier prints that are still in the buffer now reach the log.
    sys.stdout = Log(io.FileIO(1, "w", closefd=False), "utf-8", "backslashreplace", line_buffering=True)
    return pipes


PROTOCOL_PIPES = _take_over_standard_streams()  # This is None when the script is run by hand.
