"""The list of system calls that a bot may make. Any other call fails as if the kernel did not have it."""

import os
from functools import cache
from typing import NamedTuple

from arena.sandbox.seccomp import (
    ALLOW,
    FAKE_SUCCESS,
    OWN_PID,
    REFUSE,
    UNSUPPORTED,
    Argument,
    Filter,
    Rule,
    compile_filter,
)

CHMOD_CALLS = "chmod fchmod fchmodat"
_CLONE_THREAD, _CLONE_PARENT, _CLONE_NEW_NAMESPACE_FLAGS = 0x10000, 0x8000, 0x7E020000
_MAP_SHARED, _MAP_ANONYMOUS, _MAP_GROWSDOWN = 0x1, 0x20, 0x100
_OPEN_ACCESS_MODE_MASK, _O_TRUNC = 0o3, 0o1000
_AF_UNIX, _AF_INET, _AF_INET6, _SOCK_STREAM, _SOCK_SEQPACKET = 1, 2, 10, 1, 5
_FCNTL_SET_LOCK_COMMANDS = 6, 7, 37, 38  # F_SETLK, F_SETLKW, F_OFD_SETLK and F_OFD_SETLKW.
_CALLS_WITH_CLOCK_ARGUMENT = "clock_gettime clock_getres clock_nanosleep timer_create timerfd_create"


class Permissions(NamedTuple):
    """The extra kinds of system call that a process may make, beyond those that every bot may make."""

    children: bool = False
    signals: bool = False  # Signalling other processes. From ABI 6 on, Landlock keeps the signals inside the sandbox.
    sharing: bool = False  # Sharing memory and locks among its own processes.
    network: bool = False
    # Calling chmod. This is safe only behind the filter of supervisor.py, which intercepts those calls.
    modes: bool = False


def _rules_for_argument_values(calls: str, verdict: int, index: int, *values: int) -> list[Rule]:
    """Return rules that give these calls the verdict when the argument at `index` equals any of the values."""
    return [Rule(calls, verdict, [Argument(index, value)]) for value in values]


_FILE_RULES = [
    # Landlock decides which files may be opened. Before ABI 3, it misses a file that is truncated without being opened
    # for writing.
    Rule("open", REFUSE, [Argument(1, _O_TRUNC, _O_TRUNC | _OPEN_ACCESS_MODE_MASK)]),
    Rule("open", REFUSE, [Argument(1, _OPEN_ACCESS_MODE_MASK, _OPEN_ACCESS_MODE_MASK)]),
    Rule("openat", REFUSE, [Argument(2, _O_TRUNC, _O_TRUNC | _OPEN_ACCESS_MODE_MASK)]),
    Rule("openat", REFUSE, [Argument(2, _OPEN_ACCESS_MODE_MASK, _OPEN_ACCESS_MODE_MASK)]),
    Rule("read write readv writev pread64 pwrite64 lseek open openat creat close close_range ftruncate", ALLOW),
    Rule("stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat", ALLOW),
    Rule("getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat umask dup dup2 dup3 pipe pipe2", ALLOW),
    Rule("rename renameat renameat2 link linkat symlink symlinkat sendfile copy_file_range", ALLOW),
    # F_DUPFD, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_DUPFD_CLOEXEC. Not F_SETOWN, which signals another process.
    *_rules_for_argument_values("fcntl", ALLOW, 1, 0, 1, 2, 3, 4, 1030),
    # TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX.
    *_rules_for_argument_values("ioctl", ALLOW, 1, 0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451),
    # Landlock does not cover modes, times or locks, so they would carry messages through any readable file.
    # Reporting success without doing anything keeps `shutil.copy` and SQLite working in the scratch directory.
    Rule(f"{CHMOD_CALLS} utimensat flock fsync fdatasync fadvise64 listxattr llistxattr flistxattr", FAKE_SUCCESS),
    *_rules_for_argument_values("fcntl", FAKE_SUCCESS, 1, *_FCNTL_SET_LOCK_COMMANDS),
    *_rules_for_argument_values("fcntl", ALLOW, 1, 5, 36),  # F_GETLK and F_OFD_GETLK, which then find no lock.
    # This call could reserve disk space beyond the end of a file, and so beyond the limit.
    Rule("fallocate", UNSUPPORTED),
]

_MEMORY_RULES = [
    # RLIMIT_DATA counts neither shared memory nor mappings that are marked as stacks.
    Rule("mmap", REFUSE, [Argument(3, _MAP_SHARED | _MAP_ANONYMOUS, _MAP_SHARED | _MAP_ANONYMOUS)]),
    Rule("mmap", REFUSE, [Argument(3, _MAP_GROWSDOWN, _MAP_GROWSDOWN)]),
    Rule("mmap munmap mprotect mremap madvise msync brk membarrier", ALLOW),
]

_THREAD_RULES = [
    Rule("clone", ALLOW, [Argument(0, _CLONE_THREAD, _CLONE_THREAD | _CLONE_NEW_NAMESPACE_FLAGS)]),
    # Shared futexes are allowed, although two bots could signal through one, because libstdc++ would hang without them.
    Rule("futex set_tid_address set_robust_list rseq arch_prctl sched_yield sched_getaffinity getcpu", ALLOW),
    Rule("sched_getparam sched_getscheduler sched_get_priority_min sched_get_priority_max", ALLOW),
    Rule("sched_setaffinity sched_setscheduler", FAKE_SUCCESS),  # A bot stays on its worker's core, at its priority.
    *_rules_for_argument_values(
        "prctl", ALLOW, 0, 15, 16
    ),  # Getting and setting a thread's name. Not PR_SET_PDEATHSIG.
]

_OWN_PROCESS_RULES = [
    Rule("execve exit exit_group wait4 waitid restart_syscall uname sysinfo getrandom getrusage times", ALLOW),
    Rule("getpid getppid gettid getpgrp getuid geteuid getgid getegid getresuid getresgid getgroups getrlimit", ALLOW),
    Rule("rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait rt_sigpending sigaltstack", ALLOW),
    *_rules_for_argument_values("kill tgkill", ALLOW, 0, OWN_PID),
    *_rules_for_argument_values("prlimit64 getsid getpgid", ALLOW, 0, 0),
]

_CLOCK_AND_POLLING_RULES = [
    Rule(_CALLS_WITH_CLOCK_ARGUMENT, ALLOW, [Argument(0, 0, 0xFFFFFFF0)]),  # The system's clocks.
    Rule(_CALLS_WITH_CLOCK_ARGUMENT, ALLOW, [Argument(0, 4, 4)]),  # The clocks of its own threads.
    Rule(
        _CALLS_WITH_CLOCK_ARGUMENT, ALLOW, [Argument(0, 0xFFFFFFFA)]
    ),  # Its own process's clock, but no other process's.
    Rule(
        "gettimeofday time nanosleep pause alarm setitimer getitimer timer_settime timer_delete timerfd_settime", ALLOW
    ),
    Rule("poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2", ALLOW),
    # Event loops wake themselves through a socket pair, which cannot be connected to anything else.
    *(
        Rule("socketpair", ALLOW, [Argument(0, _AF_UNIX), Argument(1, kind, 0xF)])
        for kind in (_SOCK_STREAM, _SOCK_SEQPACKET)
    ),
    Rule("sendto recvfrom getsockname getsockopt shutdown", ALLOW),
]

_CHILD_PROCESS_RULES = [
    # Children cannot leave the bot's process tree or group, through which Arena measures and ends them.
    Rule("clone", ALLOW, [Argument(0, 0, _CLONE_NEW_NAMESPACE_FLAGS | _CLONE_PARENT)]),
    Rule("setsid setpgid", FAKE_SUCCESS),
    Rule(
        "setresuid setresgid", FAKE_SUCCESS
    ),  # GNU Make resets its ids for each command, although they never differ here.
    Rule("fork vfork getsid getpgid", ALLOW),
    Rule("sendmsg recvmsg setsockopt getpeername", ALLOW),  # Node's pipes to a child are connected pairs.
]
_SIGNAL_RULES = [Rule("kill tgkill tkill", ALLOW)]
_SHARED_MEMORY_AND_LOCK_RULES = [
    Rule("mmap", ALLOW, [Argument(3, _MAP_SHARED, _MAP_SHARED | _MAP_GROWSDOWN)]),
    Rule("flock", ALLOW),
    *_rules_for_argument_values("fcntl", ALLOW, 1, *_FCNTL_SET_LOCK_COMMANDS),
]
_NETWORK_RULES = [
    # No Unix sockets: through those a bot would reach this machine's services, such as Docker, as the organiser.
    *_rules_for_argument_values("socket", ALLOW, 0, _AF_INET, _AF_INET6),
    Rule("connect bind listen accept accept4 sendmsg recvmsg sendmmsg recvmmsg setsockopt getpeername", ALLOW),
]
# The rules that each field of `Permissions` adds, in the order of the fields.
_RULES_BY_PERMISSION = (
    _CHILD_PROCESS_RULES,
    _SIGNAL_RULES,
    _SHARED_MEMORY_AND_LOCK_RULES,
    _NETWORK_RULES,
    [Rule(CHMOD_CALLS, ALLOW)],
)

# These would fail anyway. "Operation not permitted" tells a bot's author more than "Function not implemented".
_NOT_PERMITTED_ERROR_RULES = [
    Rule("socket socketpair clone fork vfork kill tgkill ptrace prlimit64 prctl setsid truncate", REFUSE)
]


def rules(permissions: Permissions) -> list[Rule]:
    """Return all the seccomp rules for a process with these permissions, in the order in which they are tried."""
    opened = [
        rule for is_open, group in zip(permissions, _RULES_BY_PERMISSION, strict=True) if is_open for rule in group
    ]
    return [
        *opened,
        *_FILE_RULES,
        *_MEMORY_RULES,
        *_THREAD_RULES,
        *_OWN_PROCESS_RULES,
        *_CLOCK_AND_POLLING_RULES,
        *_NOT_PERMITTED_ERROR_RULES,
    ]


@cache
def bot_filter(permissions: Permissions) -> Filter:
    """Return the compiled seccomp filter for a process with these permissions on this machine."""
    return compile_filter(rules(permissions), os.uname().machine)
