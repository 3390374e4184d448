"""One process of one bot: starting it confined, keeping its log, and ending it with all that it started."""

import errno
import os
import re
import signal
import subprocess
from contextlib import ExitStack, suppress

import trio

from arena.errors import HarnessError
from arena.referee.heat import BotProcessError, Heat, Program
from arena.sandbox import scratch
from arena.sandbox.confinement import Confinement, confining
from arena.sandbox.fork_client import Forked, fork_server
from arena.sandbox.limits import PATROL_SECONDS, excess, over_memory
from arena.sandbox.runtime import launch
from arena.sandbox.workdir import library_of

LOG_BYTES = 16 * 1024  # Of a longer log, the first and the last half of this are kept.
_OUT_OF_MEMORY = re.compile(r"MemoryError|out of memory|bad_alloc|cannot allocate memory|allocation.*failed", re.I)
_BAD_COMMAND = (errno.ENOENT, errno.EACCES, errno.ENOEXEC, errno.ENOTDIR, errno.E2BIG)


class BotProcess:
    """Its maker must call `close`. `incoming` and `outgoing` are descriptors that never block."""

    def __init__(self, program: Program, heat: Heat, workdir: str) -> None:
        self._program = program
        self._memory = heat.limits.memory
        self._log = bytearray()
        self._excess: str | None = None
        self._watching = trio.CancelScope()
        # A name that cannot be guessed: the sandbox does not hide whether a path exists.
        self._scratch = os.path.join(workdir, os.urandom(16).hex())
        os.mkdir(self._scratch, 0o700)
        ours: list[int] = []
        try:
            names = os.listdir(program.folder)
            self._links = len(names)
            for name in names:  # The bot works in its scratch folder, and finds its own files there too.
                os.symlink(os.path.join(program.folder, name), os.path.join(self._scratch, name))
            with ExitStack() as theirs:
                streams = []
                for read_by_bot in (True, False, False):
                    reading, writing = os.pipe()
                    ours.append(writing if read_by_bot else reading)
                    streams.append(reading if read_by_bot else writing)
                    theirs.callback(os.close, streams[-1])
                    os.set_blocking(ours[-1], False)
                self._child = self._spawn(heat, workdir, streams)
        except BaseException:
            for descriptor in ours:
                os.close(descriptor)
            scratch.remove(self._scratch)
            raise
        self.outgoing, self.incoming, self._errors = self._open = ours
        self.pid = self._child.pid

    def _spawn(self, heat: Heat, workdir: str, streams: list[int]) -> "Forked | subprocess.Popen[bytes]":
        library = library_of(workdir)
        how = launch(self._program, heat.rules.game, self._scratch, library)
        hidden = [*heat.hidden, os.path.dirname(workdir), os.path.expanduser("~")]
        confinement = Confinement(how.runtime, how.own, hidden, [self._scratch], self._memory)
        try:
            with confining(confinement if heat.limits.sandbox else None) as cell:
                if how.script:
                    return fork_server(library).start(how.script, how.environment, self._scratch, streams, cell)
                # Not Trio's `open_process`: it spawns from a thread that ends when idle, and the child would too.
                return subprocess.Popen(
                    how.command,
                    stdin=streams[0],
                    stdout=streams[1],
                    stderr=streams[2],
                    cwd=self._scratch,
                    env=how.environment,
                    start_new_session=True,
                    preexec_fn=cell.enter,
                )
        except (OSError, subprocess.SubprocessError) as error:
            if isinstance(error, OSError) and error.errno in _BAD_COMMAND and error.filename == how.command[0]:
                raise BotProcessError("start", f'cannot run "{self._program.command[0]}": {error.strerror}') from None
            raise HarnessError(f"cannot start a bot: {error}. Run `arena doctor`.") from None

    async def watch(self) -> None:
        """Keep the log's pipe empty and hold the limits, until the process is closed."""
        with self._watching:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._keep_log)
                while not self._excess:
                    await trio.sleep(PATROL_SECONDS)
                    self.patrol()

    async def _keep_log(self) -> None:
        with suppress(trio.ClosedResourceError):
            while not self._watching.cancel_called and self._read_log():
                await trio.lowlevel.wait_readable(self._errors)

    def _read_log(self) -> bool:
        """False at the log's end."""
        try:
            data = os.read(self._errors, 65536)
        except BlockingIOError:
            return True
        self._log += data
        if len(self._log) > LOG_BYTES:
            self._log[LOG_BYTES // 2 : -LOG_BYTES // 2] = b"\n[...]\n"
        return bool(data)

    @property
    def log(self) -> str:
        return self.tidy(self._log.decode(errors="replace"))

    def tidy(self, text: str) -> str:
        """Text from the bot, with its files named as its author names them."""
        return text.replace(self._program.folder + os.sep, "").replace(self._scratch + os.sep, "")

    def patrol(self) -> bool:
        """End the process if it is over a limit, and say whether it is."""
        if not self._excess and not self._watching.cancel_called:
            self._excess = excess(self.pid, self._scratch, self._memory, self._links)
            if self._excess:
                self._kill()
        return self._excess is not None

    @property
    def exited(self) -> bool:
        return self._child.poll() is not None

    def post_mortem(self, otherwise: str) -> BotProcessError:
        """Why the process stopped answering. `otherwise` is what it did, if it is still running."""
        self._read_log()
        last_words = self.log[-4000:].strip()
        if self.patrol():
            return BotProcessError("memory", f"{self._excess}")
        if (status := self._child.poll()) is None:
            return BotProcessError("protocol", otherwise)
        if status == -signal.SIGXFSZ or (status and _OUT_OF_MEMORY.search(last_words)):
            return BotProcessError("memory", f"{over_memory(self._memory)}\n{last_words}".strip())
        how = (
            f"exited with status {status}"
            if status >= 0
            else f"was ended by signal {-status} ({signal.strsignal(-status)})"
        )
        return BotProcessError("crash", f"{how}\n{last_words}".strip())

    def say_goodbye(self) -> None:
        self._open.remove(self.outgoing)
        os.close(self.outgoing)

    def _kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses to signal a group of zombies.
            os.killpg(self.pid, signal.SIGKILL)

    def close(self) -> None:
        self._watching.cancel()
        self._kill()
        self._child.wait()
        self._read_log()
        trio.lowlevel.notify_closing(self._errors)
        trio.lowlevel.notify_closing(self.incoming)
        for descriptor in self._open:
            os.close(descriptor)
        scratch.remove(self._scratch)
