"""Standard output and error that outlive their reader, for Arena's own processes.

Under `arena run | head -1` the tournament must still be played, and the exit code must still be true.
"""

import io
import sys
from typing import Any


class _Output(io.FileIO):
    is_abandoned = False

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            is_first, self.is_abandoned = not self.is_abandoned, True
            # A result that is lost to a full disk is a failure. Lost progress is none, and neither is a reader's going.
            if is_first and self.fileno() == 1 and self.seekable():
                raise
            return len(data)


def outlive_readers() -> None:
    """From now on, what nobody is left to read is dropped."""
    for name in ("stdout", "stderr"):
        if old := getattr(sys, name):
            raw = _Output(old.fileno(), "w", closefd=False)
            by_line = old.line_buffering or old.write_through
            setattr(
                sys, name, io.TextIOWrapper(io.BufferedWriter(raw), old.encoding, "backslashreplace", None, by_line)
            )


def stdout_is_abandoned() -> bool:
    """A command that only lists things can stop then."""
    raw = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    return isinstance(raw, _Output) and raw.is_abandoned
