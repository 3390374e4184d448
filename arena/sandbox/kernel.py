"""Calls to the kernel: ending a child, and the step in which a process locks itself in.

The fork server imports this module before any bot, so it imports next to nothing itself.
"""

import ctypes
import os
import resource
import struct
import sys

PR_SET_SECCOMP, SECCOMP_MODE_FILTER = 22, 2
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 1, 36, 38
_LANDLOCK_ADD_RULE, _LANDLOCK_RESTRICT_SELF = 445, 446  # The same on every architecture that we run on.
LANDLOCK_READ = 0b1101  # Execute, read a file, list a folder.
_CAPABILITY_VERSION_3 = 0x20080522
SIGKILL = 9
CAN_PEEK = hasattr(os, "waitid")  # macOS has it from Python 3.13 on.

# Resource limits, a seccomp filter (or nothing), and the places in it that take the process's own id.
Locks = tuple[dict[int, int], bytes, list[int]]

_libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int | bytes | None) -> int:
    """Call libc. Integers go as whole registers, which variadic functions such as `syscall` need."""
    result: int = getattr(_libc, function)(*(ctypes.c_long(one) if isinstance(one, int) else one for one in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def prctl(option: int, first: int, second: int | bytes = 0) -> int:
    return call("prctl", option, first, second, 0, 0)


def die_with_parent(parent: int, signal: int = SIGKILL) -> None:
    """Have this process signalled when the thread that started it ends."""
    if sys.platform == "linux":
        prctl(_PR_SET_PDEATHSIG, signal)
        if os.getppid() != parent:  # It ended before we asked.
            os._exit(1)


def exit_status(child: int) -> int | None:
    """None while it runs, and a signal's number below zero. With `CAN_PEEK`, this does not reap the child."""
    if not CAN_PEEK:
        reaped, status = os.waitpid(child, os.WNOHANG)
        return os.waitstatus_to_exitcode(status) if reaped else None
    if ended := os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        return ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status
    return None


def reap(child: int) -> tuple[int, int]:
    """Wait for a child to end. Return its exit status, and the most memory that it held (on Linux, in KB)."""
    _, status, usage = os.wait4(child, 0)
    return os.waitstatus_to_exitcode(status), min(usage.ru_maxrss, 2**31 - 1)


def signal_group(child: int, signal: int) -> None:
    """Signal a child that is not yet reaped, with its process group if it leads one."""
    try:
        os.killpg(child, signal)
    except (ProcessLookupError, PermissionError):  # The second is how macOS refuses a group of zombies.
        os.kill(child, signal)


def add_landlock_rule(ruleset: int, descriptor: int, rights: int) -> None:
    call("syscall", _LANDLOCK_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0)


def apply_sandbox(parent: int, locks: Locks | None, ruleset: int | None) -> None:
    """Confine this process for good. `ruleset` is Landlock's descriptor."""
    die_with_parent(parent)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        prctl(_PR_SET_CHILD_SUBREAPER, 1)  # An orphan stays in its tree, where it is metered.
    if locks is None:
        return
    limits, code, pid_places = locks
    # Root gives up its capabilities, and with no_new_privs `exec` cannot give them back.
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    call("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24))
    if ruleset is not None:
        itself = os.open("/proc/self", os.O_PATH)
        add_landlock_rule(ruleset, itself, LANDLOCK_READ)
        os.close(itself)
        call("syscall", _LANDLOCK_RESTRICT_SELF, ruleset, 0)
    for which, wanted in limits.items():
        hard = resource.getrlimit(which)[1]
        value = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(which, (value, value))
    if code:
        install_filter(code, pid_places)


def install_filter(code: bytes, pid_places: list[int]) -> None:
    program = ctypes.create_string_buffer(code, len(code))
    for place in pid_places:
        struct.pack_into("I", program, place, os.getpid())
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, struct.pack("HP", len(code) // 8, ctypes.addressof(program)))
