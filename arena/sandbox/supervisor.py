"""Making the system calls that a build needs, and that the sandbox cannot allow it. See seccomp_unotify(2).

Landlock does not cover `chmod`, so the real call would reach any file of the organiser's. It comes to the arena
instead, which makes the file executable if it is the build's, and reports success either way.

.NET does not start unless it can read of itself in /proc. Landlock can open that to the first process, or all of /proc,
with everybody's command lines, to all of them. So the arena opens those files for each process that asks.
"""

import ctypes
import fcntl
import os
import re
import select
import socket
import struct
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from arena.sandbox import kernel
from arena.sandbox.policy import MODE_CALLS
from arena.sandbox.seccomp import ALLOW, NOTIFY, PRETEND, Argument, Rule, compile_filter
from arena.sandbox.syscalls import ARCHITECTURES, NUMBERS

_SET_MODE_FILTER, _NEW_LISTENER = 1, 8
_RECEIVE, _SEND, _ADD_FILE, _CONTINUE = 0xC0502100, 0xC0182101, 0x40182103, 1
_CALL, _REPLY, _FILE = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI"), struct.Struct("QIIII")
_AT_FDCWD, _PATH_MAX = -100, 4096


class Supervisor:
    """For one build, whose own files are in `folders`. It lasts for its `with`.

    With `proc`, it must look at most of the files that the build opens, which slows that.
    """

    def __init__(self, folders: Sequence[str], proc: bool) -> None:
        self._folders = [os.path.realpath(folder) for folder in folders]
        self._opening = [Rule("openat", NOTIFY, [Argument(2, os.O_RDONLY | os.O_CLOEXEC)])] * proc
        self._machine = os.uname().machine

    def __enter__(self) -> Self:
        # Calls are answered in a thread, since `Popen` blocks Trio until the child's `exec`, and one may come before
        # that: a Python without `close_range`, such as conda's, opens /proc/self/fd.
        self._ours, self._theirs = socket.socketpair()
        self._thread = threading.Thread(target=self._answer_calls, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._theirs.shutdown(socket.SHUT_WR)
        self._thread.join()
        self._ours.close()
        self._theirs.close()

    def _number(self, call: str) -> int | None:
        return NUMBERS[call][list(ARCHITECTURES).index(self._machine)]

    def take_over(self) -> None:
        """In the child, before it confines itself."""
        kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
        code = ctypes.create_string_buffer(self._filter([Rule(MODE_CALLS, NOTIFY), *self._opening]))
        program = struct.pack("HP", len(code) // 8, ctypes.addressof(code))
        try:
            listener = kernel.call("syscall", self._number("seccomp"), _SET_MODE_FILTER, _NEW_LISTENER, program)
        except OSError:  # A process has only one listener, and some containers have taken it.
            kernel.install_filter(self._filter([Rule(MODE_CALLS, PRETEND)]), [])
        else:
            socket.send_fds(self._theirs, [b"."], [listener])

    def _filter(self, rules: list[Rule]) -> bytes:
        return compile_filter(rules, self._machine, ALLOW).code

    def _answer_calls(self) -> None:
        for listener in socket.recv_fds(self._ours, 1, 1)[1]:
            with open(listener, "rb", buffering=0) as file:
                while self._has_a_call(listener):
                    with suppress(OSError):  # The caller has gone.
                        fcntl.ioctl(file, _RECEIVE, call := bytearray(_CALL.size))
                        fcntl.ioctl(file, _SEND, self._reply(listener, call))

    def _has_a_call(self, listener: int) -> bool:
        """False once the `with` or all the build's processes have ended. To ask for a call then would block."""
        watcher = select.poll()
        watcher.register(listener, select.POLLIN)
        watcher.register(self._ours, select.POLLIN)
        return watcher.poll() == [(listener, select.POLLIN)]

    def _reply(self, listener: int, call: bytearray) -> bytes:
        ticket, pid, _, number, _, _, first, second, *_ = _CALL.unpack(call)
        is_opening = number == self._number("openat")
        with suppress(OSError, ValueError, OverflowError):
            if not is_opening:
                self._make_executable(self._path(pid, number, first, second))
            elif path := _own_proc_file(pid, _text_at(pid, second)):
                with open(path, "rb") as opened:
                    file = bytearray(_FILE.pack(ticket, 0, opened.fileno(), 0, os.O_CLOEXEC))
                    return _REPLY.pack(ticket, fcntl.ioctl(listener, _ADD_FILE, file), 0, 0)
        return _REPLY.pack(ticket, 0, 0, _CONTINUE * is_opening)  # Landlock judges a call that continues.

    def _path(self, pid: int, number: int, first: int, second: int) -> str:
        descriptor, address = (_AT_FDCWD, first) if number == self._number("chmod") else (first, second)
        descriptor = ctypes.c_int(descriptor).value
        start = f"/proc/{pid}/cwd" if descriptor == _AT_FDCWD else f"/proc/{pid}/fd/{descriptor}"
        if number == self._number("fchmod"):
            return start
        return os.path.join(start, _text_at(pid, address))

    def _make_executable(self, path: str) -> None:
        """The file is held meanwhile, so that the build cannot put a link to another in its place."""
        descriptor = os.open(path, os.O_PATH)
        try:
            held = Path(f"/proc/self/fd/{descriptor}")
            if any(held.readlink().is_relative_to(folder) for folder in self._folders):
                held.chmod(0o755)
        finally:
            os.close(descriptor)


def _own_proc_file(pid: int, path: str) -> str | None:
    """`path` as the arena must name it, if it tells of one of the build's processes, which are one process group."""
    if match := re.fullmatch(r"/proc/(self|[0-9]+)/(maps|stat|statm|status|cmdline)", path):
        subject = pid if match[1] == "self" else int(match[1])
        if os.getpgid(subject) == os.getpgid(pid):
            return f"/proc/{subject}/{match[2]}"
    return None


def _text_at(pid: int, address: int) -> str:
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return os.fsdecode(os.pread(memory.fileno(), _PATH_MAX, address).partition(b"\0")[0])
