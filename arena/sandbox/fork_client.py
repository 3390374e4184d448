"""The client of the fork server, through which Arena starts, signals and reaps Python bots."""

import marshal
import os
import socket
import subprocess
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple, Self

from arena.records import Program
from arena.sandbox import fork_server
from arena.sandbox.confinement import SandboxSpec
from arena.sandbox.errors import ForkServerError
from arena.sandbox.fork_server import FORK, PEEK, REAP, REPLY, REQUEST, SIGNAL
from arena.sandbox.process import Child, Process
from arena.sandbox.runtime import Launch, launch


class ForkServer(NamedTuple):
    """A connection to a running fork server.

    The server dies with the thread that started it, and its bots die with the server.
    """

    channel: socket.socket
    process: Child

    def ask(self, verb: bytes, pid: int = 0, signal: int = 0, descriptors: Sequence[int] = ()) -> tuple[bool, int]:
        """Send one request to the fork server, and return its reply. Raise `ForkServerError` if the server has died."""
        with suppress(OSError):
            request = REQUEST.pack(verb, pid, signal)
            if descriptors:
                socket.send_fds(self.channel, [request], descriptors)
            else:
                self.channel.sendall(request)
            if reply := self.channel.recv(REPLY.size, socket.MSG_WAITALL):
                return REPLY.unpack(reply)
        raise ForkServerError(f"the process that starts Python bots has ended. {self._read_stderr()}")

    def _read_stderr(self) -> str:
        """Return what the fork server has written to stderr, without blocking.

        A fork that the server made as it died may be holding the pipe open while it waits for Arena.
        """
        assert self.process.stderr
        os.set_blocking(self.process.stderr.fileno(), False)
        return (self.process.stderr.read() or b"").decode(errors="replace")


@asynccontextmanager
async def run_fork_server(library: str) -> AsyncIterator[ForkServer]:
    """Start a fork server, yield the connection to it, and end it when the block ends."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        code = f"from {fork_server.__name__} import main; main()"
        command = ["python", "-S", "-P", "-c", code, str(os.getpid()), str(theirs.fileno())]
        plan = launch(Program(library, command), "/", library, 0)
        # The server gets pipes, so that Python sets up its standard streams in the way that a bot needs.
        async with plan.child("/", [subprocess.PIPE] * 3, pass_fds=[theirs.fileno()]) as process:
            theirs.close()
            yield ForkServer(ours, process)


class Forked(Process):
    """The process of a Python bot that the fork server starts. It is confined by the time that `async with` enters."""

    def __init__(self, server: ForkServer, plan: Launch, directory: str, streams: list[int], spec: SandboxSpec) -> None:
        self._server = server
        self._start_instructions = marshal.dumps((plan.script, plan.environment, directory, spec.restrictions))
        self._descriptors = [*streams, *([] if spec.ruleset is None else [spec.ruleset])]

    async def __aenter__(self) -> Self:
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                forked, self.pid = self._server.ask(FORK, descriptors=[theirs.fileno(), *self._descriptors])
            if not forked:
                raise OSError(self.pid, os.strerror(self.pid))
            try:
                ours.sendall(self._start_instructions)
                ours.shutdown(socket.SHUT_WR)
                if failure := ours.recv(4096):
                    raise subprocess.SubprocessError(failure.decode(errors="replace"))
            except BaseException:
                await self.__aexit__()
                raise
        return self

    def _poll_exit_status(self) -> int | None:
        ended, status = self._server.ask(PEEK, self.pid)
        return status if ended else None

    def _send_signal(self, number: int) -> None:
        self._server.ask(SIGNAL, self.pid, number)

    def _reap_and_get_peak_memory(self) -> int:
        return self._server.ask(REAP, self.pid)[1]
