"""The small programs that a referee command starts in place of the bots.

A launcher passes its stdin and stdout to Arena through a Unix socket, and waits for the bot's exit status. Its stderr
is not passed on, because some referees read their own result from a stream that the bot's stderr would join.
"""

import os
import re
import socket
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from arena.disk import remove_tree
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

    def close(self, status: int = 1) -> None:
        """Close its streams, and let the launcher exit with this status."""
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
