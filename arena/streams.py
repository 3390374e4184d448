"""Standard output and error that outlive their reader, for Arena's own processes.

Under `arena run | head -1` the tournament must still be played, and the exit code must still be true.
"""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class _Output(io.TextIOWrapper):
    is_abandoned = False

    def write(self, text: str) -> int:
        with self._dropping_on_failure():
            super().write(text)
        return len(text)

    def flush(self) -> None:
        with self._dropping_on_failure():
            super().flush()

    @contextmanager
    def _dropping_on_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # A result that is lost to a full disk is a failure. Lost progress is none, and neither is a reader's going.
            is_gone = isinstance(error, BrokenPipeError) or (error.errno == errno.EIO and not self.seekable())
            self.is_abandoned = True
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self.fileno())
            if self.fileno() == 1 and not is_gone:
                raise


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
