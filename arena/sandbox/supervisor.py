"""Making system calls on behalf of a build, where the sandbox cannot safely allow them. See seccomp_unotify(2).

Landlock does not cover `chmod`, so the real call could change any of the organiser's files. Arena intercepts the call,
makes the file executable if it belongs to the build, and reports success in either case.

.NET does not start unless it can read its own files in /proc. Landlock could allow those only for the build's first
process, or else allow all of /proc, which shows every user's command lines. So Arena opens those files for each process
that asks.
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
from arena.sandbox.policy import CHMOD_CALLS
from arena.sandbox.seccomp import ALLOW, FAKE_SUCCESS, NOTIFY, Argument, Rule, compile_filter
from arena.sandbox.syscalls import ARCHITECTURES, NUMBERS

_SECCOMP_SET_MODE_FILTER, _SECCOMP_FLAG_NEW_LISTENER = 1, 8
_IOCTL_RECEIVE_CALL, _IOCTL_SEND_REPLY, _IOCTL_ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_REPLY_FLAG_CONTINUE_CALL = 1
_INTERCEPTED_CALL_STRUCT = struct.Struct("QIIiIQ6Q")
_CALL_REPLY_STRUCT = struct.Struct("QqiI")
_ADD_DESCRIPTOR_STRUCT = struct.Struct("QIIII")
_AT_FDCWD, _PATH_MAX = -100, 4096


class Supervisor:
    """A context manager that intercepts a build's `chmod` calls, and applies them only inside `directories`.

    If `proc` is true, it also opens the build's own files in /proc. It must then inspect most of the files that the
    build opens, which slows the build.
    """

    def __init__(self, directories: Sequence[str], proc: bool) -> None:
        self._directories = [os.path.realpath(directory) for directory in directories]
        self._open_rules = [Rule("openat", NOTIFY, [Argument(2, os.O_RDONLY | os.O_CLOEXEC)])] * proc
        self._machine = os.uname().machine

    def __enter__(self) -> Self:
        # A thread answers the calls, because `Popen` blocks Trio until the child's `exec` and a call may come earlier.
        # For example, a Python without `close_range`, such as conda's, opens /proc/self/fd.
        self._parent_socket, self._child_socket = socket.socketpair()
        self._thread = threading.Thread(target=self._answer_intercepted_calls, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._child_socket.shutdown(socket.SHUT_WR)
        self._thread.join()
        self._parent_socket.close()
        self._child_socket.close()

    def _syscall_number(self, call: str) -> int | None:
        return NUMBERS[call][list(ARCHITECTURES).index(self._machine)]

    def take_over(self) -> None:
        """Start sending this process's intercepted calls to the supervisor. Call this in the child, before it confines
        itself.
        """
        kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
        code = ctypes.create_string_buffer(self._compile_seccomp_filter([Rule(CHMOD_CALLS, NOTIFY), *self._open_rules]))
        program = struct.pack("HP", len(code) // 8, ctypes.addressof(code))
        try:
            listener = kernel.call(
                "syscall",
                self._syscall_number("seccomp"),
                _SECCOMP_SET_MODE_FILTER,
                _SECCOMP_FLAG_NEW_LISTENER,
                program,
            )
        except OSError:  # A process can have only one seccomp listener, and some containers already use it.
            kernel.install_filter(self._compile_seccomp_filter([Rule(CHMOD_CALLS, FAKE_SUCCESS)]), [])
        else:
            socket.send_fds(self._child_socket, [b"."], [listener])

    def _compile_seccomp_filter(self, rules: list[Rule]) -> bytes:
        return compile_filter(rules, self._machine, ALLOW).code

    def _answer_intercepted_calls(self) -> None:
        for listener in socket.recv_fds(self._parent_socket, 1, 1)[1]:
            with open(listener, "rb", buffering=0) as file:
                while self._wait_for_intercepted_call(listener):
                    with suppress(OSError):  # The calling process has ended.
                        fcntl.ioctl(file, _IOCTL_RECEIVE_CALL, call := bytearray(_INTERCEPTED_CALL_STRUCT.size))
                        fcntl.ioctl(file, _IOCTL_SEND_REPLY, self._handle_intercepted_call(listener, call))

    def _wait_for_intercepted_call(self, listener: int) -> bool:
        """Wait for the next intercepted call, and return True when there is one.

        Return False once the `with` block or all the build's processes have ended. Receiving a call would then block.
        """
        watcher = select.poll()
        watcher.register(listener, select.POLLIN)
        watcher.register(self._parent_socket, select.POLLIN)
        return watcher.poll() == [(listener, select.POLLIN)]

    def _handle_intercepted_call(self, listener: int, call: bytearray) -> bytes:
        """Carry out an intercepted call, and return the reply for the kernel."""
        ticket, pid, _, number, _, _, first, second, *_ = _INTERCEPTED_CALL_STRUCT.unpack(call)
        is_opening = number == self._syscall_number("openat")
        with suppress(OSError, ValueError, OverflowError):
            if not is_opening:
                self._make_executable_if_in_build(self._chmod_target_path(pid, number, first, second))
            elif path := _resolve_proc_file_of_build(pid, _read_string_from_process_memory(pid, second)):
                with open(path, "rb") as opened:
                    file = bytearray(_ADD_DESCRIPTOR_STRUCT.pack(ticket, 0, opened.fileno(), 0, os.O_CLOEXEC))
                    return _CALL_REPLY_STRUCT.pack(ticket, fcntl.ioctl(listener, _IOCTL_ADD_DESCRIPTOR, file), 0, 0)
        # Landlock still checks a call that continues.
        return _CALL_REPLY_STRUCT.pack(ticket, 0, 0, _REPLY_FLAG_CONTINUE_CALL * is_opening)

    def _chmod_target_path(self, pid: int, number: int, first: int, second: int) -> str:
        descriptor, address = (_AT_FDCWD, first) if number == self._syscall_number("chmod") else (first, second)
        descriptor = ctypes.c_int(descriptor).value
        start = f"/proc/{pid}/cwd" if descriptor == _AT_FDCWD else f"/proc/{pid}/fd/{descriptor}"
        if number == self._syscall_number("fchmod"):
            return start
        return os.path.join(start, _read_string_from_process_memory(pid, address))

    def _make_executable_if_in_build(self, path: str) -> None:
        """Make a file executable if it is inside one of the build's directories.

        The file is held open meanwhile, so that the build cannot replace it with a link to another file.
        """
        descriptor = os.open(path, os.O_PATH)
        try:
            held = Path(f"/proc/self/fd/{descriptor}")
            if any(held.readlink().is_relative_to(directory) for directory in self._directories):
                held.chmod(0o755)
        finally:
            os.close(descriptor)


def _resolve_proc_file_of_build(pid: int, path: str) -> str | None:
    """Return the path by which Arena can open a /proc file about one of the build's processes, or None for any other.

    The build's processes are those in the process group of `pid`.
    """
    if match := re.fullmatch(r"/proc/(self|[0-9]+)/(maps|stat|statm|status|cmdline)", path):
        subject = pid if match[1] == "self" else int(match[1])
        if os.getpgid(subject) == os.getpgid(pid):
            return f"/proc/{subject}/{match[2]}"
    return None


def _read_string_from_process_memory(pid: int, address: int) -> str:
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return os.fsdecode(os.pread(memory.fileno(), _PATH_MAX, address).partition(b"\0")[0])
