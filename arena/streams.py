"""Versions of stdout and stderr that keep working after their reader has gone, for Arena's own processes.

With `arena run | head -1`, the tournament must still be played, and the exit code must still be correct.
"""

import errno
import io
import os
import sys


class _BrokenPipeTolerantStream(io.TextIOWrapper):
    """A text stream that discards its output, instead of raising an error, once its reader has gone."""

    is_abandoned = False

    def write(self, text: str) -> int:
        try:
            super().write(text)
        except OSError as error:
            self._discard_further_output(error)
        return len(text)

    def flush(self) -> None:
        try:
            super().flush()
        except OSError as error:
            self._discard_further_output(error)

    def _discard_further_output(self, error: OSError) -> None:
        """Redirect all further output to /dev/null after a failed write.

        The error is raised again only if a result on stdout was lost for another reason, such as a full disk.
        """
        is_gone = isinstance(error, BrokenPipeError) or (error.errno == errno.EIO and not self.seekable())
        self.is_abandoned = True
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), self.fileno())
        if self.fileno() == 1 and not is_gone:
            raise error


def tolerate_closed_output() -> None:
    """Replace stdout and stderr with streams that discard their output once nobody is reading it."""
    for name in ("stdout", "stderr"):
        if old := getattr(sys, name):
            buffer = io.BufferedWriter(io.FileIO(old.fileno(), "w", closefd=False))
            by_line = old.line_buffering or old.write_through
            setattr(
                sys, name, _BrokenPipeTolerantStream(buffer, old.encoding, "backslashreplace", line_buffering=by_line)
            )
        else:  # The stream was closed when the process started.
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115


def stdout_is_abandoned() -> bool:
    """Return whether stdout can no longer be written to, so that a command which only prints can stop early."""
    return isinstance(sys.stdout, _BrokenPipeTolerantStream) and sys.stdout.is_abandoned
