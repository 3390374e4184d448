"""Standard output and error that outlive their reader, for Arena's own processes.

Under `arena run | head -1` the tournament must still be played, and the exit code must still be true.
"""

import errno
import io
import os
import sys


class _Output(io.TextIOWrapper):
    is_abandoned = False

    def write(self, text: str) -> int:
        try:
            super().write(text)
        except OSError as error:
            self._abandon(error)
        return len(text)

    def flush(self) -> None:
        try:
            super().flush()
        except OSError as error:
            self._abandon(error)

    def _abandon(self, error: OSError) -> None:
        """Drop all further output. Raise the error only if a result was lost, as it is on a full disk."""
        is_gone = isinstance(error, BrokenPipeError) or (error.errno == errno.EIO and not self.seekable())
        self.is_abandoned = True
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), self.fileno())
        if self.fileno() == 1 and not is_gone:
            raise error


def outlive_readers() -> None:
    """From now on, what nobody is left to read is dropped."""
    for name in ("stdout", "stderr"):
        if old := getattr(sys, name):
            buffer = io.BufferedWriter(io.FileIO(old.fileno(), "w", closefd=False))
            by_line = old.line_buffering or old.write_through
            setattr(sys, name, _Output(buffer, old.encoding, "backslashreplace", line_buffering=by_line))
        else:  # It was closed.
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115


def stdout_is_abandoned() -> bool:
    """A command that only shows things can stop then."""
    return isinstance(sys.stdout, _Output) and sys.stdout.is_abandoned
