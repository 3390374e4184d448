"""The small programs that a referee command starts in place of the bots.

A launcher passes its stdin and stdout to Arena through a Unix socket, and waits for the bot's exit status. Its stderr
is not passed on, because some referees read their own result from a stream that the bot's stderr would join.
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

_SCRIPT = """\
#!{folder}/python -IS
import _socket, posix, sys
link = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
link.connect("{folder}/socket")
words = "\\0".join(["{seat}", str(posix.getpid()), *sys.argv[1:]]).encode(errors="replace")
streams = b"".join(number.to_bytes(4, sys.byteorder) for number in (0, 1))
link.sendmsg([words], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
posix.closerange(0, 3)
posix._exit((link.recv(1) or b"\\1")[0])
"""


class Launch(NamedTuple):
    """One start of a launcher. Whoever accepts it must close it."""

    seat: int
    pid: int
    arguments: list[str]
    link: socket.socket
    source: int  # Its stdin.
    sink: int  # Its stdout.

    @property
    def is_output_read(self) -> bool:
        """Whether any process can still read the launcher's stdout."""
        (poller := select.poll()).register(self.sink, select.POLLERR | select.POLLHUP)
        return not poller.poll(0)

    @property
    def is_in_a_pipeline(self) -> bool:
        """Whether its stdout goes to a file or to another program, and not back to the referee that started it."""
        mode = os.fstat(self.sink).st_mode
        return stat.S_ISREG(mode) or (stat.S_ISFIFO(mode) and not self._ends_held() and self.is_output_read)

    @property
    def hides_end_of_output(self) -> bool:
        """Whether the referee holds both ends of the launcher's stdout, as Halite does, so that it never ends."""
        return stat.S_ISFIFO(os.fstat(self.sink).st_mode) and "write" in self._ends_held()

    def _ends_held(self) -> set[str]:
        """Return the ends of the launcher's stdout that are held by its nearest ancestor that can read it."""
        pid, pipe = self.pid, os.fstat(self.sink)
        try:
            while (pid := procfs.parent(pid)) != os.getpid():
                if "read" in (ends := procfs.pipe_ends(pid, pipe)):
                    return ends
        except (OSError, IndexError):  # The referee has gone, or there is no /proc.
            return {"read"}
        return set()

    def close(self, status: int = 1, keep_source: bool = False) -> None:
        """Close its streams, and let the launcher exit with this status."""
        if not keep_source:
            os.close(self.source)
        os.close(self.sink)
        with self.link, suppress(OSError):
            self.link.send(bytes([status]))


class Launchers:
    """A private folder with a launcher for each seat, until `close`. Its path has no spaces or quotes."""

    def __init__(self, workdir: Workdir, seats: int) -> None:
        is_plain = re.fullmatch(r"[\w/.-]{1,70}", workdir.path, re.A)  # The path of a socket must also be short.
        self.folder = Path(tempfile.mkdtemp(prefix="arena-", dir=workdir.path if is_plain else "/tmp"))
        (self.folder / "python").symlink_to(os.path.realpath(sys.executable))
        self.paths = [self.folder / f"bot{seat + 1}" for seat in range(seats)]
        for seat, path in enumerate(self.paths):
            path.write_text(_SCRIPT.format(folder=self.folder, seat=seat))
            path.chmod(0o700)

    def listen(self) -> socket.socket:
        """Open the socket for one game. A launcher that was left over from the game before cannot be waiting on it."""
        (path := self.folder / "socket").unlink(missing_ok=True)
        return socket.create_server(str(path), family=socket.AF_UNIX)

    def close(self) -> None:
        remove_tree(self.folder)


def read_launch(link: socket.socket) -> Launch | None:
    """Read what a launcher sends when it has connected. Return None if it was killed before that."""
    words, streams, *_ = socket.recv_fds(link, 2**16, 2)
    if len(streams) < 2:
        link.close()
        return None
    seat, pid, *arguments = words.decode(errors="replace").split("\0")
    for stream in streams:
        os.set_inheritable(stream, False)
    return Launch(int(seat), int(pid), arguments, link, *streams)
