"""Owning a process: it lives within an `async with`, and leaving the block ends it with all that it started.

Only then is it reaped. Until that moment the kernel keeps its id from being used again, so a signal can never reach a
stranger, and the processes that a dead leader left in its group can still be ended.
"""

import signal
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Sequence
from math import inf
from typing import Any, Self

import trio

from arena.sandbox.kernel import CAN_PEEK, exit_status, reap, signal_group

_FIRST_POLL_SECONDS, _POLL_SECONDS = 0.001, 0.02


class Process(ABC):
    pid: int
    peak_memory = 0  # In bytes, with the files that it mapped. It is known on Linux, once the block has been left.
    _status: int | None = None
    _is_reaped = False

    @property
    def status(self) -> int | None:
        """Its exit code, a signal's number below zero, or None while it runs."""
        if self._status is None and not self._is_reaped:
            self._status = self._peek()
            self._is_reaped = self._status is not None and not CAN_PEEK
        return self._status

    def signal(self, number: int) -> None:
        """Signal it and its group. Once it is reaped, this does nothing."""
        if not self._is_reaped:
            self._signal(number)

    async def wait(self, seconds: float = inf) -> int | None:
        """Its status, once it has ended or the time is up."""
        pause = _FIRST_POLL_SECONDS
        with trio.move_on_after(seconds):
            while self.status is None:
                await trio.sleep(pause)
                pause = min(2 * pause, _POLL_SECONDS)
        return self.status

    async def __aexit__(self, *_: object) -> None:
        if not self._is_reaped:
            self._signal(signal.SIGKILL)
            self._is_reaped = True
            self.peak_memory = 1024 * self._reap()

    @abstractmethod
    def _peek(self) -> int | None: ...

    @abstractmethod
    def _signal(self, number: int) -> None: ...

    @abstractmethod
    def _reap(self) -> int:
        """Wait for the process to end, and return its peak memory in KB."""


class Child(Process):
    """A process that this one starts. `options` are those of `subprocess.Popen`.

    By default it has a session of its own, so that Ctrl-C reaches only Arena, which then ends it in good order. With
    `grace`, it is first sent SIGTERM and has that many seconds to leave.
    """

    def __init__(self, command: Sequence[str], grace: float = 0, **options: Any) -> None:
        self._command = command
        self._grace = grace
        self._options: dict[str, Any] = {"start_new_session": True} | options

    async def __aenter__(self) -> Self:
        # Not Trio's `open_process`: it starts the child from a thread that ends when idle, and a child that dies with
        # its parent would end with it.
        self._popen = subprocess.Popen(self._command, **self._options)
        self.pid = self._popen.pid
        self.stdin, self.stdout, self.stderr = self._popen.stdin, self._popen.stdout, self._popen.stderr
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            if self._grace:
                self.signal(signal.SIGTERM)
            for pipe in filter(None, (self.stdin, self.stdout, self.stderr)):
                pipe.close()
            if self._grace:
                with trio.CancelScope(shield=True):
                    await self.wait(self._grace)
        finally:
            await super().__aexit__()

    def _peek(self) -> int | None:
        return exit_status(self.pid) if CAN_PEEK else self._popen.poll()

    def _signal(self, number: int) -> None:
        signal_group(self.pid, number)

    def _reap(self) -> int:
        try:
            self._popen.returncode, peak = reap(self.pid)
        except ChildProcessError:  # This program ignores SIGCHLD, so the kernel has reaped the child.
            self._popen.returncode, peak = 0, 0
        return peak
