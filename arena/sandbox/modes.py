"""Letting a build make its own files executable. See seccomp_unotify(2).

Landlock does not cover `chmod`, so the real call would reach any file of the organiser's. A build's calls come to the
arena instead, which makes the file executable if it is the build's, and reports success either way.
"""

import ctypes
import fcntl
import os
import select
import socket
import struct
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import trio

from arena.sandbox import kernel
from arena.sandbox.policy import MODE_CALLS
from arena.sandbox.seccomp import ALLOW, NOTIFY, PRETEND, Rule, compile_filter
from arena.sandbox.syscalls import ARCHITECTURES, NUMBERS

_SET_MODE_FILTER, _NEW_LISTENER = 1, 8
_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_CALL, _REPLY = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
_AT_FDCWD, _PATH_MAX = -100, 4096


class ModeKeeper:
    """For one build, whose own files are in `folders`. It lasts for its `with`."""

    def __init__(self, folders: Sequence[str]) -> None:
        self._folders = [os.path.realpath(folder) for folder in folders]
        self._machine = os.uname().machine

    def __enter__(self) -> Self:
        self._ours, self._theirs = socket.socketpair()
        return self

    def __exit__(self, *_: object) -> None:
        self._ours.close()
        self._theirs.close()

    def _number(self, call: str) -> int | None:
        return NUMBERS[call][list(ARCHITECTURES).index(self._machine)]

    def take_over(self) -> None:
        """In the child, before it confines itself."""
        kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
        code = ctypes.create_string_buffer(self._filter(NOTIFY))
        program = struct.pack("HP", len(code) // 8, ctypes.addressof(code))
        try:
            listener = kernel.call("syscall", self._number("seccomp"), _SET_MODE_FILTER, _NEW_LISTENER, program)
        except OSError:  # A process has only one listener, and some containers have taken it.
            kernel.install_filter(self._filter(PRETEND), [])
        else:
            socket.send_fds(self._theirs, [b"."], [listener])

    def _filter(self, verdict: int) -> bytes:
        return compile_filter([Rule(MODE_CALLS, verdict)], self._machine, ALLOW).code

    async def answer_calls(self) -> None:
        """Once the child has started, and until it is cancelled."""
        self._theirs.close()
        for listener in socket.recv_fds(self._ours, 1, 1)[1]:
            with open(listener, "rb", buffering=0) as file:
                while await _has_a_call(listener):
                    with suppress(OSError):  # The caller has gone.
                        fcntl.ioctl(file, _RECEIVE, call := bytearray(_CALL.size))
                        ticket, pid, _, number, _, _, first, second, *_ = _CALL.unpack(call)
                        with suppress(OSError, ValueError, OverflowError):
                            self._make_executable(self._path(pid, number, first, second))
                        fcntl.ioctl(file, _SEND, _REPLY.pack(ticket, 0, 0, 0))

    def _path(self, pid: int, number: int, first: int, second: int) -> str:
        descriptor, address = (_AT_FDCWD, first) if number == self._number("chmod") else (first, second)
        descriptor = ctypes.c_int(descriptor).value
        start = f"/proc/{pid}/cwd" if descriptor == _AT_FDCWD else f"/proc/{pid}/fd/{descriptor}"
        if number == self._number("fchmod"):
            return start
        with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
            return os.path.join(start, os.fsdecode(os.pread(memory.fileno(), _PATH_MAX, address).partition(b"\0")[0]))

    def _make_executable(self, path: str) -> None:
        """The file is held meanwhile, so that the build cannot put a link to another in its place."""
        descriptor = os.open(path, os.O_PATH)
        try:
            held = Path(f"/proc/self/fd/{descriptor}")
            if any(held.readlink().is_relative_to(folder) for folder in self._folders):
                held.chmod(0o755)
        finally:
            os.close(descriptor)


async def _has_a_call(listener: int) -> bool:
    """False once the build's processes have all ended. To ask for a call then would block."""
    watcher = select.poll()
    watcher.register(listener, select.POLLIN)
    while True:
        await trio.lowlevel.wait_readable(listener)
        for _, events in watcher.poll(0):
            return bool(events & select.POLLIN)
