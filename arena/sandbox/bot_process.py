"""A bot's process: starting it in the sandbox, collecting its log, and ending it with every process that it started."""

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
from arena.sandbox.limits import (
    Usage,
    allowance,
    exceeded_limit_message,
    measure_usage,
    next_limit_check_time,
    out_of_memory_message,
)
from arena.sandbox.machine import oom_kills
from arena.sandbox.process import Process
from arena.sandbox.runtime import granted_variables, launch
from arena.sandbox.toolchains import JAVA_NOTICE
from arena.sandbox.workdir import Workdir

LOG_BYTES = 16 * 1024  # If a log is longer, only its start and its end are kept, each half of this size.
_OUT_OF_MEMORY_PATTERN = re.compile(
    r"MemoryError|out ?of ?memory|insufficient memory|bad_alloc|(cannot|unable to) allocate|allocation.{0,80}failed",
    re.I,
)
_CHILD_CLEANUP_WAIT_SECONDS = 0.2
_BAD_COMMAND_ERRNOS = (errno.ENOENT, errno.EACCES, errno.ENOEXEC, errno.ENOTDIR, errno.E2BIG)

# Any part of a secret of this length is hidden, because a log may be cut in the middle of a secret.
_SECRET_FRAGMENT_LENGTH = 8
# A shorter value, such as the 1 of DEBUG=1, is hidden only where it is a whole word.
_MIN_SECRET_LENGTH_HIDDEN_INSIDE_WORDS = 4


class Surroundings(NamedTuple):
    """The sandbox settings that all the bots of a heat share."""

    workdir: Workdir
    limits: Limits
    hidden: list[str]  # Paths that no bot may read.
    variables: Mapping[str, str]  # Extra environment variables.
    readable: Sequence[str] = ()  # Files that a bot may read besides its own.


class BotProcess:
    """A bot's sandboxed process, which runs until its `async with` block ends.

    `outgoing`, `incoming` and `errors` are Arena's ends of the bot's stdin, stdout and stderr. They never block. After
    `watch` is called, a background task reads the bot's stderr and enforces its limits.
    """

    def __init__(self, program: Program, surroundings: Surroundings) -> None:
        self._program = program
        self._surroundings = surroundings
        self._memory_limit = surroundings.limits.memory
        self._may_have_children = program.grants.processes and sys.platform == "linux"
        self.allowance = allowance(self._memory_limit, program.grants)
        self.redact = Redactor(granted_variables(program))
        self._log = bytearray()
        self._exceeded_limit: str | None = None
        self._oom_kills_at_start = oom_kills()
        # The peak size of its memory-mapped files, which do not count towards the memory limit.
        self._peak_mapped_bytes = 0
        self._watch_scope = trio.CancelScope()
        self._open_descriptors: list[int] = []
        # The name is random, because the sandbox does not stop other bots from testing whether a path exists.
        self._scratch_directory = os.path.join(surroundings.workdir.path, os.urandom(16).hex())

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            stack.callback(remove_tree, self._scratch_directory)
            self._create_scratch_directory()
            stack.callback(self._close_pipes)
            with ExitStack() as bot_ends:
                streams = [self._open_pipe(read_by_bot, bot_ends) for read_by_bot in (True, False, False)]
                self.outgoing, self.incoming, self.errors = self._open_descriptors
                stack.callback(self.read_log)
                self._process = await self._start_process(streams, stack)
            self.pid = self._process.pid
            self.clock = (TreeClock if self._may_have_children else Clock)(self.pid)
            stack.push_async_callback(self._terminate_children_and_wait_for_cleanup)
            stack.callback(self.stop_watching)
            self._exit_stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exit_stack.aclose()

    async def _terminate_children_and_wait_for_cleanup(self) -> None:
        """Send SIGTERM to a bot that may have child processes, and wait briefly for them to exit.

        `multiprocessing` has a helper process that survives SIGTERM in order to clean up /dev/shm.
        """
        if self._may_have_children:
            members = procfs.group(self.pid)
            self.signal(signal.SIGTERM)
            self.signal(signal.SIGCONT)
            with trio.move_on_after(_CHILD_CLEANUP_WAIT_SECONDS, shield=True):
                while any(map(procfs.is_alive, members)):
                    await trio.sleep(0.005)

    def _create_scratch_directory(self) -> None:
        """Create the bot's scratch directory, with links to the bot's files.

        Raise `MachineError` if that fails, or if this machine cannot run the bot.
        """
        try:
            os.mkdir(self._scratch_directory, 0o700)
            names = os.listdir(self._program.folder)
            for name in names:
                os.symlink(os.path.join(self._program.folder, name), os.path.join(self._scratch_directory, name))
            if reason := machine.obstacle(self._program):
                raise MachineError(f"a bot cannot run here: {reason}")
        except OSError as error:
            raise MachineError(f"cannot create a bot's scratch directory: {error}. Run `arena doctor`.") from None
        self._link_count = len(names)

    def _open_pipe(self, read_by_bot: bool, bot_ends: ExitStack) -> int:
        """Open a pipe for one of the bot's standard streams, and return the bot's end."""
        reading, writing = os.pipe()
        bot_end, our_end = (reading, writing) if read_by_bot else (writing, reading)
        bot_ends.callback(os.close, bot_end)
        self._open_descriptors.append(our_end)
        os.set_blocking(our_end, False)
        return bot_end

    def _close_pipes(self) -> None:
        while self._open_descriptors:
            trio.lowlevel.notify_closing(descriptor := self._open_descriptors.pop())
            os.close(descriptor)

    async def _start_process(self, streams: list[int], stack: AsyncExitStack) -> Process:
        """Start the bot in the sandbox, through the fork server if it is a Python script."""
        workdir, limits, hidden, variables, readable = self._surroundings
        plan = launch(self._program, self._scratch_directory, workdir.library, self._memory_limit, variables)
        hidden, permissions = workdir.hiding([*hidden, *plan.hidden]), permissions_for(self._program.grants)
        own = [*plan.own, *readable]
        confinement = Confinement(plan.runtime, own, hidden, [self._scratch_directory], self.allowance, permissions)
        try:
            with confining(confinement if limits.sandbox else None) as spec:
                if plan.script:
                    server = await workdir.fork_server()
                    return await stack.enter_async_context(Forked(server, plan, self._scratch_directory, streams, spec))
                return await stack.enter_async_context(
                    plan.child(self._scratch_directory, streams, preexec_fn=spec.enter)
                )
        except (OSError, subprocess.SubprocessError) as error:
            if isinstance(error, OSError) and error.errno in _BAD_COMMAND_ERRNOS and error.filename == plan.command[0]:
                raise BotProcessError("start", f'cannot run "{self._program.command[0]}": {error.strerror}') from None
            raise MachineError(f"cannot start a bot: {error}. Run `arena doctor`.") from None

    def watch(self, nursery: trio.Nursery) -> None:
        """Start a background task that reads the bot's stderr and enforces its limits, until `stop_watching`."""
        self._watch_scope = trio.CancelScope()
        nursery.start_soon(self._read_log_and_enforce_limits, self._watch_scope)

    async def _read_log_and_enforce_limits(self, watching: trio.CancelScope) -> None:
        with watching, suppress(trio.ClosedResourceError):
            while not watching.cancel_called and not self._exceeded_limit:
                with trio.move_on_at(next_limit_check_time()):
                    while not watching.cancel_called and self.read_log():
                        await trio.lowlevel.wait_readable(self.errors)
                    await trio.sleep_forever()
                if not watching.cancel_called:
                    self.kill_if_over_limit()

    def stop_watching(self) -> None:
        self._watch_scope.cancel()

    def read_log(self) -> bool:
        """Add any waiting output on the bot's stderr to its log. Return False at the end of the stream."""
        try:
            data = os.read(self.errors, 65536)
        except BlockingIOError:
            return True
        self._log += data
        if len(self._log) > LOG_BYTES:
            self._log[LOG_BYTES // 2 : -LOG_BYTES // 2] = b"\n[...]\n"
        return bool(data)

    def take_log(self) -> str:
        """Return what the bot has written to stderr since the last call, with secrets removed."""
        if self._open_descriptors:
            self.read_log()
        log, self._log = self._log, bytearray()
        return self.clean_text(log.decode(errors="replace"))

    def clean_text(self, text: str) -> str:
        """Remove secrets from a bot's text, and shorten paths to the file names that its author knows."""
        text = JAVA_NOTICE.sub("", self.redact(text))
        return text.replace(self._program.folder + os.sep, "").replace(self._scratch_directory + os.sep, "")

    def usage(self) -> Usage:
        """Measure the memory, threads, open files and scratch space that the bot is using now."""
        pids = procfs.tree(self.pid) if self._may_have_children else [self.pid]
        self._peak_mapped_bytes = max(self._peak_mapped_bytes, *map(procfs.mapped_files, pids))
        return measure_usage(pids, self._scratch_directory, self._link_count, self._memory_limit)

    def raise_if_disk_full(self, error_text: str) -> None:
        """Raise `MachineError` if the bot may have failed because the disk filled up before it reached its limit."""
        if machine.may_have_run_out_of_disk(self._scratch_directory, error_text):
            used = self.usage()
            machine.raise_if_disk_full(self._scratch_directory, used.scratch_bytes, used.scratch_files)

    def claim_file(self, name: str) -> int | None:
        """Open a file in the bot's scratch directory, delete its name, and return the descriptor or None on failure.

        The descriptor stays open until the process ends. The bot controls the file, so it may be of any type.
        """
        with suppress(OSError):
            path = os.path.join(self._scratch_directory, name)
            self._open_descriptors.append(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK))
            os.unlink(path)
            return self._open_descriptors[-1]
        return None

    def kill_if_over_limit(self, usage: Usage | None = None) -> bool:
        """Kill the process if it is over a resource limit. Return True if it is, or was at an earlier check."""
        if not self._exceeded_limit:
            self._exceeded_limit = exceeded_limit_message(usage or self.usage(), self._memory_limit)
            if self._exceeded_limit:
                self.signal(signal.SIGKILL)
        return self._exceeded_limit is not None

    @property
    def lived_through_oom_kill(self) -> bool:
        """True if the kernel has killed any process for lack of memory since this process started."""
        return oom_kills() > self._oom_kills_at_start

    @property
    def was_oom_killed(self) -> bool:
        """True if the kernel may have killed this process, or one that it started, because memory ran out."""
        if not self.lived_through_oom_kill:
            return False
        was_killed = procfs.is_being_killed(self.pid) or self._process.status == -signal.SIGKILL
        # A bot that loses a child process can fail in any way, and Arena does not see how the child ended.
        return (was_killed or self._may_have_children) and not self.kill_if_over_limit()

    def peak_memory_fault(self) -> BotProcessError | None:
        """Return a memory fault if the process exceeded its memory limit between two checks, and otherwise None.

        Call this only after the process has ended.
        """
        inherited = procfs.peak_memory(os.getpid())  # A child's peak memory starts at its parent's peak.
        is_over = self._process.peak_memory > max(self._memory_limit + self._peak_mapped_bytes, inherited)
        return BotProcessError("memory", out_of_memory_message(self._memory_limit)) if is_over else None

    async def wait(self, seconds: float) -> int | None:
        """Wait up to `seconds` for the process to end. Return its exit status, or None if it is still running."""
        return await self._process.wait(seconds)

    @property
    def status(self) -> int | None:
        return self._process.status

    @property
    def exited(self) -> bool:
        return self._process.status is not None

    def diagnose_failure(self, message_if_running: str) -> BotProcessError:
        """Work out why the process stopped answering, and return that as a memory, crash or protocol fault.

        If the process is still running and within its limits, the result is a protocol fault with `message_if_running`.
        """
        self.read_log()
        log_tail = self.clean_text(self._log.decode(errors="replace"))[-4000:].strip()
        if self.kill_if_over_limit():
            return BotProcessError("memory", f"{self._exceeded_limit}")
        if (status := self._process.status) is None:
            return BotProcessError("protocol", message_if_running)
        if status == -signal.SIGXFSZ or (status and _OUT_OF_MEMORY_PATTERN.search(log_tail)):
            return BotProcessError("memory", f"{out_of_memory_message(self._memory_limit)}\n{log_tail}".strip())
        how = (
            f"exited with status {status}"
            if status >= 0
            else f"was killed by signal {-status} ({signal.strsignal(-status)})"
        )
        return BotProcessError("crash", f"{how}\n{log_tail}".strip())

    def java_memory_fault(self, text: str) -> BotProcessError | None:
        """Return a memory fault if the text is an out-of-memory report that Java wrote to stdout, or else None."""
        if re.search(r"insufficient memory for the Java|java\.lang\.OutOfMemoryError|Could not reserve enough", text):
            return BotProcessError("memory", f"{out_of_memory_message(self._memory_limit)}\n{text}")
        return None

    def close_input(self) -> None:
        """Close the bot's stdin, so that the bot sees the end of its input. A second call does nothing."""
        if self.outgoing in self._open_descriptors:
            self._open_descriptors.remove(self.outgoing)
            os.close(self.outgoing)

    def count_unread_input(self) -> int:
        """Return the number of bytes in the bot's stdin that it has not read yet.

        If Arena has closed its end of the pipe, the pipe is opened again through /proc.
        """
        with suppress(OSError), ExitStack() as stack:
            if (pipe := self.outgoing) not in self._open_descriptors:
                stack.callback(os.close, pipe := os.open(f"/proc/{self.pid}/fd/0", os.O_RDONLY | os.O_NONBLOCK))
            return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)
        return 0

    def signal(self, number: int) -> None:
        """Send a signal to the bot's process group."""
        self._process.signal(number)


class Redactor:
    """A filter that removes the values of a bot's granted environment variables from the bot's output."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._name_by_fragment = {
            value[start : start + _SECRET_FRAGMENT_LENGTH]: name
            for name, value in variables.items()
            for start in range(max(len(value) - _SECRET_FRAGMENT_LENGTH, 0) + 1)
            if value
        }
        self._fragment_lengths = sorted(set(map(len, self._name_by_fragment)), reverse=True)

    def __call__(self, text: str) -> str:
        """Return the text with each variable's value replaced by `[NAME]`."""
        if not self._name_by_fragment:
            return text
        parts, shown_from = [], 0
        for start in range(len(text)):
            for length in self._fragment_lengths:
                if name := self._name_by_fragment.get(text[start : (end := start + length)]):
                    if length < _MIN_SECRET_LENGTH_HIDDEN_INSIDE_WORDS and (
                        text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
                    ):
                        continue
                    if start >= shown_from:
                        parts.append(f"{text[shown_from:start]}[{name}]")
                    shown_from = max(shown_from, end)
                    break
        return "".join(parts) + text[shown_from:]
