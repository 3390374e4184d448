"""Child processes that live within an `async with` block.

Leaving the block kills the process and its group, and only then reaps it. The kernel does not reuse a process id before
it is reaped, so a signal can never reach an unrelated process. The rest of a group can also still be killed after its
leader has died.
"""

import signal
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Sequence
from math import inf
from typing import Any, Self

import trio

from arena.sandbox.kernel import CAN_POLL_WITHOUT_REAPING, exit_status, reap, signal_group

_MIN_POLL_INTERVAL_SECONDS, _MAX_POLL_INTERVAL_SECONDS = 0.001, 0.02


class Process(ABC):
    """A process that is killed with its group, and then reaped, when its `async with` block ends."""

    pid: int
    peak_memory = 0  # In bytes, including mapped files. It is set on Linux when the block ends.
    _status: int | None = None
    _is_reaped = False

    @property
    def status(self) -> int | None:
        """The exit status, or None while the process runs. A negative status is the signal that killed it."""
        if self._status is None and not self._is_reaped:
            self._status = self._poll_exit_status()
            self._is_reaped = self._status is not None and not CAN_POLL_WITHOUT_REAPING
        return self._status

    def signal(self, number: int) -> None:
        """Send a signal to the process and its group. Do nothing if the process has been reaped."""
        if not self._is_reaped:
            self._send_signal(number)

    async def wait(self, seconds: float = inf) -> int | None:
        """Wait up to `seconds` for the process to end. Return its exit status, or None if it is still running."""
        pause = _MIN_POLL_INTERVAL_SECONDS
        with trio.move_on_after(seconds):
            while self.status is None:
                await trio.sleep(pause)
                pause = min(2 * pause, _MAX_POLL_INTERVAL_SECONDS)
        return self.status

    async def __aexit__(self, *_: object) -> None:
        if not self._is_reaped:
            self._send_signal(signal.SIGKILL)
            self._is_reaped = True
            self.peak_memory = 1024 * self._reap_and_get_peak_memory()

    @abstractmethod
    def _poll_exit_status(self) -> int | None: ...

    @abstractmethod
    def _send_signal(self, number: int) -> None: ...

    @abstractmethod
    def _reap_and_get_peak_memory(self) -> int:
        """Wait for the process to end, and return its peak memory in KB."""


class Child(Process):
    """A child process that is started with `subprocess.Popen`, which receives the `options`.

    By default it has its own session, so that Ctrl-C reaches only Arena, which then ends it cleanly. If `grace` is
    given, the child is first sent SIGTERM and has that many seconds to exit.
    """

    def __init__(self, command: Sequence[str], grace: float = 0, **options: Any) -> None:
        self._command = command
        self._grace_seconds = grace
        self._options: dict[str, Any] = {"start_new_session": True} | options

    async def __aenter__(self) -> Self:
        # Trio's `open_process` would start the child from a thread that ends when it is idle. A child that dies with
        # its parent would then die with that thread.
        self._popen = subprocess.Popen(self._command, **self._options)
        self.pid = self._popen.pid
        self.stdin, self.stdout, self.stderr = self._popen.stdin, self._popen.stdout, self._popen.stderr
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            if self._grace_seconds:
                self.signal(signal.SIGTERM)
            for pipe in filter(None, (self.stdin, self.stdout, self.stderr)):
                pipe.close()
            if self._grace_seconds:
                with trio.CancelScope(shield=True):
                    await self.wait(self._grace_seconds)
        finally:
            await super().__aexit__()

    def _poll_exit_status(self) -> int | None:
        return exit_status(self.pid) if CAN_POLL_WITHOUT_REAPING else self._popen.poll()

    def _send_signal(self, number: int) -> None:
        signal_group(self.pid, number)

    def _reap_and_get_peak_memory(self) -> int:
        try:
            self._popen.returncode, peak = reap(self.pid)
        except ChildProcessError:  # This program ignores SIGCHLD, so the kernel has reaped the child.
            self._popen.returncode, peak = 0, 0
        return peak
