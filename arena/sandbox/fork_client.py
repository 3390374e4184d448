"""Starting Python bots through the fork server."""

import marshal
import os
import socket
import subprocess
from collections.abc import Sequence
from functools import cache

from arena.referee.heat import ForkServerError, Program
from arena.sandbox.confinement import SandboxSpec
from arena.sandbox.fork_server import FORK, POLL, REPLY, REQUEST, WAIT
from arena.sandbox.runtime import launch


class ForkServer:
    """It dies with the thread that started it, and its bots die with it."""

    def __init__(self, library: str) -> None:
        self._channel, theirs = socket.socketpair()
        with theirs:
            module = ["-S", "-P", "-c", "from arena.sandbox.fork_server import main; main()"]
            how = launch(
                Program(library, ["python", *module, str(os.getpid()), str(theirs.fileno())]), "", "/", library
            )
            # Pipes, so that its standard streams are set up as a bot's will be.
            self._process = subprocess.Popen(
                how.command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd="/",
                env=how.environment,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def ask(self, verb: bytes, pid: int = 0, descriptors: Sequence[int] = ()) -> tuple[bool, int]:
        try:
            request = REQUEST.pack(verb, pid)
            if descriptors:
                socket.send_fds(self._channel, [request], descriptors)
            else:
                self._channel.sendall(request)
            if reply := self._channel.recv(REPLY.size, socket.MSG_WAITALL):
                return REPLY.unpack(reply)
        except OSError:
            pass
        # Its bots died through no fault of theirs. A worker that ends has its heat tried again.
        said = self._process.stderr.read().decode(errors="replace") if self._process.stderr else ""
        raise ForkServerError(f"The process that starts Python bots has ended. {said}")

    def start(
        self, script: list[str], environment: dict[str, str], folder: str, streams: list[int], cell: SandboxSpec
    ) -> "Forked":
        """Returns once the bot is confined."""
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                ruleset = [] if cell.ruleset is None else [cell.ruleset]
                forked, pid = self.ask(FORK, descriptors=[theirs.fileno(), *streams, *ruleset])
            if not forked:
                raise OSError(pid, os.strerror(pid))
            ours.sendall(marshal.dumps((script, environment, folder, cell.locks)))
            ours.shutdown(socket.SHUT_WR)
            if failure := ours.recv(4096):
                raise subprocess.SubprocessError(failure.decode(errors="replace"))
        return Forked(self, pid)


class Forked:
    """As much of `subprocess.Popen` as the referee uses."""

    def __init__(self, server: ForkServer, pid: int) -> None:
        self.pid = pid
        self._server = server
        self._code: int | None = None

    def poll(self) -> int | None:
        return self._status(POLL)

    def wait(self) -> int | None:
        return self._status(WAIT)

    def _status(self, verb: bytes) -> int | None:
        if self._code is None:
            ended, code = self._server.ask(verb, self.pid)
            self._code = code if ended else None
        return self._code


@cache
def fork_server(library: str) -> ForkServer:
    return ForkServer(library)
