"""Low-level calls to the kernel, which signal and reap a child and let a process confine itself.

The fork server imports this module before any bot runs, so it must import as little as possible.
"""

import ctypes
import os
import resource
import struct
import sys

PR_SET_SECCOMP, SECCOMP_MODE_FILTER = 22, 2
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 1, 36, 38
# These numbers are the same on all supported architectures.
_SYSCALL_LANDLOCK_ADD_RULE, _SYSCALL_LANDLOCK_RESTRICT_SELF = (445, 446)
LANDLOCK_READ = 0b1101  # The rights to execute a file, read a file and list a directory.
_LINUX_CAPABILITY_VERSION_3 = 0x20080522
SIGKILL = 9
CAN_POLL_WITHOUT_REAPING = hasattr(os, "waitid")  # macOS has it from Python 3.13 on.

# Resource limits, a seccomp filter (which may be empty), and the offsets in the filter at which to write the process
# id.
Restrictions = tuple[dict[int, int], bytes, list[int]]

_libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int | bytes | None) -> int:
    """Call a C library function by name, and raise `OSError` if it fails.

    Integers are passed as C longs, which variadic functions such as `syscall` need.
    """
    result: int = getattr(_libc, function)(
        *(ctypes.c_long(value) if isinstance(value, int) else value for value in arguments)
    )
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def prctl(option: int, first: int, second: int | bytes = 0) -> int:
    """Call prctl(2) with an option and two arguments, and raise `OSError` if it fails."""
    return call("prctl", option, first, second, 0, 0)


def die_with_parent(parent: int, signal: int = SIGKILL) -> None:
    """Ask Linux to send this process a signal when the thread that started it ends."""
    if sys.platform == "linux":
        prctl(_PR_SET_PDEATHSIG, signal)
        if os.getppid() != parent:  # The parent ended before the request took effect.
            os._exit(1)


def exit_status(child: int) -> int | None:
    """Return a child's exit status, or None while it runs. A negative status is the signal that killed it.

    This reaps the child only on a system where `CAN_POLL_WITHOUT_REAPING` is false.
    """
    if not CAN_POLL_WITHOUT_REAPING:
        reaped, status = os.waitpid(child, os.WNOHANG)
        return os.waitstatus_to_exitcode(status) if reaped else None
    if ended := os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        return ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status
    return None


def reap(child: int) -> tuple[int, int]:
    """Wait for a child to end. Return its exit status and its peak memory, which is in KB on Linux."""
    _, status, usage = os.wait4(child, 0)
    return os.waitstatus_to_exitcode(status), min(usage.ru_maxrss, 2**31 - 1)


def signal_group(child: int, signal: int) -> None:
    """Send a signal to a child that has not been reaped, and to its process group if it leads one."""
    try:
        os.killpg(child, signal)
    except (ProcessLookupError, PermissionError):  # macOS raises `PermissionError` for a group of zombies.
        os.kill(child, signal)


def add_landlock_rule(ruleset: int, descriptor: int, rights: int) -> None:
    """Add a rule to a Landlock ruleset that allows these rights on an open file or directory."""
    call("syscall", _SYSCALL_LANDLOCK_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0)


def apply_sandbox(parent: int, restrictions: Restrictions | None, ruleset: int | None) -> None:
    """Confine the current process permanently. `ruleset` is the descriptor of a Landlock ruleset."""
    die_with_parent(parent)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        prctl(_PR_SET_CHILD_SUBREAPER, 1)  # Orphans then stay in this process's tree, where their usage is measured.
    if restrictions is None:
        return
    limits, code, pid_offsets = restrictions
    # Drop all capabilities, in case this is root. With no_new_privs set, `exec` cannot restore them.
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    call("capset", struct.pack("Ii", _LINUX_CAPABILITY_VERSION_3, 0), bytes(24))
    if ruleset is not None:
        itself = os.open("/proc/self", os.O_PATH)
        add_landlock_rule(ruleset, itself, LANDLOCK_READ)
        os.close(itself)
        call("syscall", _SYSCALL_LANDLOCK_RESTRICT_SELF, ruleset, 0)
    for which, wanted in limits.items():
        hard = resource.getrlimit(which)[1]
        value = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(which, (value, value))
    if code:
        install_filter(code, pid_offsets)


def install_filter(code: bytes, pid_offsets: list[int]) -> None:
    """Install a seccomp filter on the current process, after writing the process id at each of `pid_offsets`."""
    program = ctypes.create_string_buffer(code, len(code))
    for place in pid_offsets:
        struct.pack_into("I", program, place, os.getpid())
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, struct.pack("HP", len(code) // 8, ctypes.addressof(program)))
