"""One process of one bot: starting it confined, keeping its log, and ending it with all that it started."""

import errno
import fcntl
import os
import re
import signal
import subprocess
import sys
import termios
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack, suppress
from typing import NamedTuple, Self

import trio

from arena.disk import remove_tree
from arena.records import Limits, Program
from arena.sandbox import machine, procfs
from arena.sandbox.clock import Clock, TreeClock
from arena.sandbox.confinement import Confinement, confining, permissions_for
from arena.sandbox.errors import BotProcessError, MachineError
from arena.sandbox.fork_client import Forked
from arena.sandbox.limits import Usage, allowance, excess, next_check, over_memory, usage_of
from arena.sandbox.oom import oom_kills
from arena.sandbox.process import Process
from arena.sandbox.redaction import Redactor
from arena.sandbox.runtime import granted_variables, launch
from arena.sandbox.toolchains import JAVA_NOTICE
from arena.sandbox.workdir import Workdir

LOG_BYTES = 16 * 1024  # Of a longer log, the first and the last half of this are kept.
_OUT_OF_MEMORY = re.compile(
    r"MemoryError|out ?of ?memory|insufficient memory|bad_alloc|(cannot|unable to) allocate|allocation.{0,80}failed",
    re.I,
)
_CLEANUP_SECONDS = 0.2
_BAD_COMMAND = (errno.ENOENT, errno.EACCES, errno.ENOEXEC, errno.ENOTDIR, errno.E2BIG)


class Surroundings(NamedTuple):
    """The settings that the bots of a heat share."""

    workdir: Workdir
    limits: Limits
    hidden: list[str]  # Paths that no bot may read.
    variables: Mapping[str, str]  # For their environment.
    readable: Sequence[str] = ()  # Files that they may read besides their own.


class BotProcess:
    """A process that runs within its `async with`. Its descriptors `incoming`, `outgoing` and `errors` never block.

    While it is watched, a task keeps the log's pipe empty and holds the limits.
    """

    def __init__(self, program: Program, surroundings: Surroundings) -> None:
        self._program = program
        self._surroundings = surroundings
        self._memory = surroundings.limits.memory
        self._is_tree = program.grants.processes and sys.platform == "linux"
        self.allowance = allowance(self._memory, program.grants)
        self.redact = Redactor(granted_variables(program))
        self._log = bytearray()
        self._excess: str | None = None
        self._oom_kills = oom_kills()
        self._mapped = 0  # The most bytes of mapped files that it was seen to hold. They do not count to its limit.
        self._watching = trio.CancelScope()
        self._open: list[int] = []
        # A name that cannot be guessed: the sandbox does not hide whether a path exists.
        self._scratch = os.path.join(surroundings.workdir.path, os.urandom(16).hex())

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            stack.callback(remove_tree, self._scratch)
            self._make_scratch()
            stack.callback(self._close_pipes)
            with ExitStack() as theirs:
                streams = [self._pipe(read_by_bot, theirs) for read_by_bot in (True, False, False)]
                self.outgoing, self.incoming, self.errors = self._open
                stack.callback(self.read_log)
                self._process = await self._start(streams, stack)
            self.pid = self._process.pid
            self.clock = (TreeClock if self._is_tree else Clock)(self.pid)
            stack.push_async_callback(self._let_children_clean_up)
            stack.callback(self.stop_watching)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def _let_children_clean_up(self) -> None:
        """Wait briefly for the process of `multiprocessing` that outlasts SIGTERM to clean up /dev/shm."""
        if self._is_tree:
            members = procfs.group(self.pid)
            self.signal(signal.SIGTERM)
            self.signal(signal.SIGCONT)
            with trio.move_on_after(_CLEANUP_SECONDS, shield=True):
                while any(map(procfs.is_alive, members)):
                    await trio.sleep(0.005)

    def _make_scratch(self) -> None:
        """Make the bot's working folder, with links to its own files."""
        try:
            os.mkdir(self._scratch, 0o700)
            names = os.listdir(self._program.folder)
            for name in names:
                os.symlink(os.path.join(self._program.folder, name), os.path.join(self._scratch, name))
            if reason := machine.obstacle(self._program):
                raise MachineError(f"a bot cannot run here: {reason}")
        except OSError as error:
            raise MachineError(f"cannot make a bot's working folder: {error}. Run `arena doctor`.") from None
        self._links = len(names)

    def _pipe(self, read_by_bot: bool, theirs: ExitStack) -> int:
        """Open a pipe, and return the bot's end."""
        reading, writing = os.pipe()
        its_end, our_end = (reading, writing) if read_by_bot else (writing, reading)
        theirs.callback(os.close, its_end)
        self._open.append(our_end)
        os.set_blocking(our_end, False)
        return its_end

    def _close_pipes(self) -> None:
        while self._open:
            trio.lowlevel.notify_closing(descriptor := self._open.pop())
            os.close(descriptor)

    async def _start(self, streams: list[int], stack: AsyncExitStack) -> Process:
        workdir, limits, hidden, variables, readable = self._surroundings
        how = launch(self._program, self._scratch, workdir.library, self._memory, variables)
        hidden, permissions = workdir.hiding([*hidden, *how.hidden]), permissions_for(self._program.grants)
        own = [*how.own, *readable]
        confinement = Confinement(how.runtime, own, hidden, [self._scratch], self.allowance, permissions)
        try:
            with confining(confinement if limits.sandbox else None) as spec:
                if how.script:
                    server = await workdir.fork_server()
                    return await stack.enter_async_context(Forked(server, how, self._scratch, streams, spec))
                return await stack.enter_async_context(how.child(self._scratch, streams, preexec_fn=spec.enter))
        except (OSError, subprocess.SubprocessError) as error:
            if isinstance(error, OSError) and error.errno in _BAD_COMMAND and error.filename == how.command[0]:
                raise BotProcessError("start", f'cannot run "{self._program.command[0]}": {error.strerror}') from None
            raise MachineError(f"cannot start a bot: {error}. Run `arena doctor`.") from None

    def watch(self, nursery: trio.Nursery) -> None:
        self._watching = trio.CancelScope()
        nursery.start_soon(self._watch, self._watching)

    async def _watch(self, watching: trio.CancelScope) -> None:
        with watching, suppress(trio.ClosedResourceError):
            while not watching.cancel_called and not self._excess:
                with trio.move_on_at(next_check()):
                    while not watching.cancel_called and self.read_log():
                        await trio.lowlevel.wait_readable(self.errors)
                    await trio.sleep_forever()
                if not watching.cancel_called:
                    self.check_limits()

    def stop_watching(self) -> None:
        self._watching.cancel()

    def read_log(self) -> bool:
        """Read what is waiting on the bot's stderr. Return False at the end of the stream."""
        try:
            data = os.read(self.errors, 65536)
        except BlockingIOError:
            return True
        self._log += data
        if len(self._log) > LOG_BYTES:
            self._log[LOG_BYTES // 2 : -LOG_BYTES // 2] = b"\n[...]\n"
        return bool(data)

    def take_log(self) -> str:
        """Return what the bot has logged since the last call."""
        if self._open:
            self.read_log()
        log, self._log = self._log, bytearray()
        return self.tidy(log.decode(errors="replace"))

    def tidy(self, text: str) -> str:
        """Remove secrets from a bot's text, and shorten paths to the file names that its author knows."""
        text = JAVA_NOTICE.sub("", self.redact(text))
        return text.replace(self._program.folder + os.sep, "").replace(self._scratch + os.sep, "")

    def usage(self) -> Usage:
        pids = procfs.tree(self.pid) if self._is_tree else [self.pid]
        self._mapped = max(self._mapped, *map(procfs.mapped_files, pids))
        return usage_of(pids, self._scratch, self._links, self._memory)

    def check_room(self, last_words: str) -> None:
        """Raise `MachineError` if the disk was full before its scratch folder held all that it is allowed."""
        if machine.ran_out_of_room(self._scratch, last_words):
            used = self.usage()
            machine.check_room(self._scratch, used.scratch_bytes, used.scratch_files)

    def claim_file(self, name: str) -> int | None:
        """Open a file of its scratch folder until the process ends, and remove its name. It may be any kind of file."""
        with suppress(OSError):
            path = os.path.join(self._scratch, name)
            self._open.append(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK))
            os.unlink(path)
            return self._open[-1]
        return None

    def check_limits(self, usage: Usage | None = None) -> bool:
        """End the process if it is over a limit, and say whether it is."""
        if not self._excess:
            self._excess = excess(usage or self.usage(), self._memory)
            if self._excess:
                self.signal(signal.SIGKILL)
        return self._excess is not None

    @property
    def lived_through_oom_kill(self) -> bool:
        """Whether the kernel has killed any process for lack of memory since this one started."""
        return oom_kills() > self._oom_kills

    @property
    def was_oom_killed(self) -> bool:
        """Whether the kernel may have killed this process, or one that it started, for lack of memory."""
        if not self.lived_through_oom_kill:
            return False
        was_killed = procfs.is_being_killed(self.pid) or self._process.status == -signal.SIGKILL
        # A bot that loses a child process can fail in any way, and Arena does not see how the child ended.
        return (was_killed or self._is_tree) and not self.check_limits()

    def blame_for_peak(self) -> BotProcessError | None:
        """Return a memory fault if the process passed its limit between two checks. Call this once it has ended."""
        inherited = procfs.peak_memory(os.getpid())  # A child's peak starts at its parent's.
        is_over = self._process.peak_memory > max(self._memory + self._mapped, inherited)
        return BotProcessError("memory", over_memory(self._memory)) if is_over else None

    async def wait(self, seconds: float) -> int | None:
        return await self._process.wait(seconds)

    @property
    def status(self) -> int | None:
        return self._process.status

    @property
    def exited(self) -> bool:
        return self._process.status is not None

    def post_mortem(self, otherwise: str) -> BotProcessError:
        """Return why the process stopped answering. `otherwise` is the message if it is still running."""
        self.read_log()
        last_words = self.tidy(self._log.decode(errors="replace"))[-4000:].strip()
        if self.check_limits():
            return BotProcessError("memory", f"{self._excess}")
        if (status := self._process.status) is None:
            return BotProcessError("protocol", otherwise)
        if status == -signal.SIGXFSZ or (status and _OUT_OF_MEMORY.search(last_words)):
            return BotProcessError("memory", f"{over_memory(self._memory)}\n{last_words}".strip())
        how = (
            f"exited with status {status}"
            if status >= 0
            else f"was ended by signal {-status} ({signal.strsignal(-status)})"
        )
        return BotProcessError("crash", f"{how}\n{last_words}".strip())

    def blame_for_text(self, text: str) -> BotProcessError | None:
        """Return a memory fault if the text is an out-of-memory report of Java's, which goes to stdout."""
        if re.search(r"insufficient memory for the Java|java\.lang\.OutOfMemoryError|Could not reserve enough", text):
            return BotProcessError("memory", f"{over_memory(self._memory)}\n{text}")
        return None

    def close_input(self) -> None:
        """Let the bot see the end of its input. A second call does nothing."""
        if self.outgoing in self._open:
            self._open.remove(self.outgoing)
            os.close(self.outgoing)

    def unread_input(self) -> int:
        """Return the bytes that wait in the bot's stdin. Once that is closed, it is opened again through /proc."""
        with suppress(OSError), ExitStack() as stack:
            if (pipe := self.outgoing) not in self._open:
                stack.callback(os.close, pipe := os.open(f"/proc/{self.pid}/fd/0", os.O_RDONLY | os.O_NONBLOCK))
            return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)
        return 0

    def signal(self, number: int) -> None:
        self._process.signal(number)
