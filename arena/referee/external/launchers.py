"""Launchers: the small programs that a referee command starts in place of the bots.

A launcher passes its stdin and stdout to Arena through a Unix socket, and waits for the bot's exit status. It does not
pass its stderr, because some referees read their own result from a stream that the bot's stderr would join.
"""

import os
import re
import select
import socket
import stat
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from arena.disk import remove_tree
from arena.sandbox import procfs
from arena.sandbox.workdir import Workdir

_LAUNCHER_SCRIPT_TEMPLATE = """\
#!{directory}/python -IS
import _socket, posix, sys
link = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
link.connect("{directory}/socket")
words = "\\0".join(["{seat}", str(posix.getpid()), *sys.argv[1:]]).encode(errors="replace")
streams = b"".join(number.to_bytes(4, sys.byteorder) for number in (0, 1))
link.sendmsg([words], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
posix.closerange(0, 3)
posix._exit((link.recv(1) or b"\\1")[0])
"""


class Launch(NamedTuple):
    """One running launcher, with the streams that it passed to Arena. The code that accepts it must close it."""

    seat: int
    pid: int
    arguments: list[str]
    link: socket.socket
    source: int  # The launcher's stdin.
    sink: int  # The launcher's stdout.

    @property
    def is_output_read(self) -> bool:
        """True if any process can still read the launcher's stdout."""
        (poller := select.poll()).register(self.sink, select.POLLERR | select.POLLHUP)
        return not poller.poll(0)

    @property
    def is_in_a_pipeline(self) -> bool:
        """True if the launcher's stdout goes to a file or another program, and not back to the referee."""
        mode = os.fstat(self.sink).st_mode
        return stat.S_ISREG(mode) or (
            stat.S_ISFIFO(mode) and not self._stdout_pipe_ends_held_by_referee() and self.is_output_read
        )

    @property
    def hides_end_of_output(self) -> bool:
        """True if the referee holds both ends of the launcher's stdout, as Halite does, so it never sees the end."""
        return stat.S_ISFIFO(os.fstat(self.sink).st_mode) and "write" in self._stdout_pipe_ends_held_by_referee()

    def _stdout_pipe_ends_held_by_referee(self) -> set[str]:
        """Return the ends of the launcher's stdout pipe that are held by the nearest ancestor that can read it."""
        pid, pipe = self.pid, os.fstat(self.sink)
        try:
            while (pid := procfs.parent(pid)) != os.getpid():
                if "read" in (ends := procfs.pipe_ends(pid, pipe)):
                    return ends
        except (OSError, IndexError):  # The referee has exited, or there is no /proc.
            return {"read"}
        return set()

    def close(self, status: int = 1, keep_source: bool = False) -> None:
        """Close the launcher's streams, and tell it to exit with this status."""
        if not keep_source:
            os.close(self.source)
        os.close(self.sink)
        with self.link, suppress(OSError):
            self.link.send(bytes([status]))


class Launchers:
    """A private directory with a launcher script for each seat, which exists until `close`.

    Its path has no spaces or quotes, so that a shell command can use it.
    """

    def __init__(self, workdir: Workdir, seats: int) -> None:
        is_plain = re.fullmatch(r"[\w/.-]{1,70}", workdir.path, re.A)  # The path of a socket must also be short.
        self.directory = Path(tempfile.mkdtemp(prefix="arena-", dir=workdir.path if is_plain else "/tmp"))
        (self.directory / "python").symlink_to(os.path.realpath(sys.executable))
        self.paths = [self.directory / f"bot{seat + 1}" for seat in range(seats)]
        for seat, path in enumerate(self.paths):
            path.write_text(_LAUNCHER_SCRIPT_TEMPLATE.format(directory=self.directory, seat=seat))
            path.chmod(0o700)

    def listen(self) -> socket.socket:
        """Open a new socket for one game's launchers, so that none from the previous game can be waiting on it."""
        (path := self.directory / "socket").unlink(missing_ok=True)
        return socket.create_server(str(path), family=socket.AF_UNIX)

    def close(self) -> None:
        remove_tree(self.directory)


def read_launch(link: socket.socket) -> Launch | None:
    """Read the seat, arguments and streams that a launcher sends. Return None if it was killed before sending them."""
    words, streams, *_ = socket.recv_fds(link, 2**16, 2)
    if len(streams) < 2:
        link.close()
        return None
    seat, pid, *arguments = words.decode(errors="replace").split("\0")
    for stream in streams:
        os.set_inheritable(stream, False)
    return Launch(int(seat), int(pid), arguments, link, *streams)
