"""Keeping a bot's prints off the wire."""

from __future__ import annotations

import io
import os
import sys

printed: list[str] = []  # What the bot has printed since this list was last cleared.


class Log(io.TextIOWrapper):
    """Writes to the process's log, and remembers the text so that it can go with the current turn."""

    def notes(self) -> list[str]:
        return printed

    def write(self, text: str) -> int:
        if len(notes := self.notes()) < 10_000:
            notes.append(text)
        return super().write(text)


def _claim() -> tuple[int, int] | None:
    if debugger := os.environ.pop("ARENA_DEBUG_PIPES", None):  # `arena replay --bot` leaves the terminal to the bot.
        incoming, outgoing = map(int, debugger.split(","))
        return incoming, outgoing
    if os.environ.get("ARENA_BOT") != "1":
        return None
    wire = os.dup(0), os.dup(1)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout.flush()  # Earlier prints that are still in the buffer now reach the log.
    sys.stdout = Log(io.FileIO(1, "w", closefd=False), "utf-8", "backslashreplace", line_buffering=True)
    return wire


WIRE = _claim()  # The descriptors to read and to write, or None when the script is run by hand.
