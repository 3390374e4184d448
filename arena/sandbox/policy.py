"""The system calls that a bot may make. Anything that is not named here does not exist for it."""

import os
from functools import cache
from typing import NamedTuple

from arena.sandbox.seccomp import ALLOW, OWN_PID, PRETEND, REFUSE, UNSUPPORTED, Argument, Filter, Rule, compile_filter

MODE_CALLS = "chmod fchmod fchmodat"
_CLONE_THREAD, _CLONE_PARENT, _CLONE_NAMESPACES = 0x10000, 0x8000, 0x7E020000
_MAP_SHARED, _MAP_ANONYMOUS, _MAP_GROWSDOWN = 0x1, 0x20, 0x100
_O_ACCESS, _O_TRUNC = 0o3, 0o1000
_AF_UNIX, _AF_INET, _AF_INET6, _SOCK_STREAM, _SOCK_SEQPACKET = 1, 2, 10, 1, 5
_SET_LOCK = 6, 7, 37, 38  # F_SETLK, F_SETLKW and their open-file twins.
_CLOCKED = "clock_gettime clock_getres clock_nanosleep timer_create timerfd_create"


class Permissions(NamedTuple):
    """What a process may do beyond what every bot may."""

    children: bool = False
    signals: bool = False  # To other processes. From its ABI 6 on, Landlock keeps them within the sandbox.
    sharing: bool = False  # Memory and locks, among its processes.
    network: bool = False
    modes: bool = False  # Only behind the filter of supervisor.py, which takes these calls away.


def _one_of(calls: str, verdict: int, place: int, *values: int) -> list[Rule]:
    return [Rule(calls, verdict, [Argument(place, value)]) for value in values]


_FILES = [
    # Landlock decides which files. Before its ABI 3 it does not see one that is emptied without being opened to write.
    Rule("open", REFUSE, [Argument(1, _O_TRUNC, _O_TRUNC | _O_ACCESS)]),
    Rule("open", REFUSE, [Argument(1, _O_ACCESS, _O_ACCESS)]),
    Rule("openat", REFUSE, [Argument(2, _O_TRUNC, _O_TRUNC | _O_ACCESS)]),
    Rule("openat", REFUSE, [Argument(2, _O_ACCESS, _O_ACCESS)]),
    Rule("read write readv writev pread64 pwrite64 lseek open openat creat close close_range ftruncate", ALLOW),
    Rule("stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat", ALLOW),
    Rule("getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat umask dup dup2 dup3 pipe pipe2", ALLOW),
    Rule("rename renameat renameat2 link linkat symlink symlinkat sendfile copy_file_range", ALLOW),
    # F_DUPFD, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_DUPFD_CLOEXEC. Not F_SETOWN, which signals another process.
    *_one_of("fcntl", ALLOW, 1, 0, 1, 2, 3, 4, 1030),
    # TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX.
    *_one_of("ioctl", ALLOW, 1, 0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451),
    # Landlock does not cover modes, times or locks, so they would carry messages through any readable file.
    # Pretending keeps `shutil.copy` and SQLite working in the scratch folder.
    Rule(f"{MODE_CALLS} utimensat flock fsync fdatasync fadvise64 listxattr llistxattr flistxattr", PRETEND),
    *_one_of("fcntl", PRETEND, 1, *_SET_LOCK),
    *_one_of("fcntl", ALLOW, 1, 5, 36),  # F_GETLK and its twin, which then find no lock.
    Rule("fallocate", UNSUPPORTED),  # It could reserve disk beyond the end of a file, and so beyond its limit.
]

_MEMORY = [
    # RLIMIT_DATA counts neither shared memory nor what passes for a stack.
    Rule("mmap", REFUSE, [Argument(3, _MAP_SHARED | _MAP_ANONYMOUS, _MAP_SHARED | _MAP_ANONYMOUS)]),
    Rule("mmap", REFUSE, [Argument(3, _MAP_GROWSDOWN, _MAP_GROWSDOWN)]),
    Rule("mmap munmap mprotect mremap madvise msync brk membarrier", ALLOW),
]

_THREADS = [
    Rule("clone", ALLOW, [Argument(0, _CLONE_THREAD, _CLONE_THREAD | _CLONE_NAMESPACES)]),
    # Shared futexes too, though two bots could signal through one: libstdc++ waits on them, and would hang.
    Rule("futex set_tid_address set_robust_list rseq arch_prctl sched_yield sched_getaffinity getcpu", ALLOW),
    Rule("sched_getparam sched_getscheduler sched_get_priority_min sched_get_priority_max", ALLOW),
    Rule("sched_setaffinity sched_setscheduler", PRETEND),  # A bot stays on its worker's core, at its priority.
    *_one_of("prctl", ALLOW, 0, 15, 16),  # A thread's name. Not PR_SET_PDEATHSIG.
]

_ITSELF = [
    Rule("execve exit exit_group wait4 waitid restart_syscall uname sysinfo getrandom getrusage times", ALLOW),
    Rule("getpid getppid gettid getpgrp getuid geteuid getgid getegid getresuid getresgid getgroups getrlimit", ALLOW),
    Rule("rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait rt_sigpending sigaltstack", ALLOW),
    *_one_of("kill tgkill", ALLOW, 0, OWN_PID),
    *_one_of("prlimit64 getsid getpgid", ALLOW, 0, 0),
]

_WAITING = [
    Rule(_CLOCKED, ALLOW, [Argument(0, 0, 0xFFFFFFF0)]),  # The system's clocks,
    Rule(_CLOCKED, ALLOW, [Argument(0, 4, 4)]),  # those of its own threads,
    Rule(_CLOCKED, ALLOW, [Argument(0, 0xFFFFFFFA)]),  # and its own, but not another process's.
    Rule(
        "gettimeofday time nanosleep pause alarm setitimer getitimer timer_settime timer_delete timerfd_settime", ALLOW
    ),
    Rule("poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2", ALLOW),
    # Event loops wake themselves through a connected pair, which cannot be pointed anywhere else.
    *(
        Rule("socketpair", ALLOW, [Argument(0, _AF_UNIX), Argument(1, kind, 0xF)])
        for kind in (_SOCK_STREAM, _SOCK_SEQPACKET)
    ),
    Rule("sendto recvfrom getsockname getsockopt shutdown", ALLOW),
]

_CHILDREN = [
    # They can leave neither its tree nor its process group, by which they are metered and ended.
    Rule("clone", ALLOW, [Argument(0, 0, _CLONE_NAMESPACES | _CLONE_PARENT)]),
    Rule("setsid setpgid", PRETEND),
    Rule("setresuid setresgid", PRETEND),  # GNU Make resets its ids, which never differ here, for each command.
    Rule("fork vfork getsid getpgid", ALLOW),
    Rule("sendmsg recvmsg setsockopt getpeername", ALLOW),  # Node's pipes to a child are connected pairs.
]
_SIGNALS = [Rule("kill tgkill tkill", ALLOW)]
_SHARING = [
    Rule("mmap", ALLOW, [Argument(3, _MAP_SHARED, _MAP_SHARED | _MAP_GROWSDOWN)]),
    Rule("flock", ALLOW),
    *_one_of("fcntl", ALLOW, 1, *_SET_LOCK),
]
_NETWORK = [
    # No Unix sockets: through those a bot would reach this machine's services, such as Docker, as the organiser.
    *_one_of("socket", ALLOW, 0, _AF_INET, _AF_INET6),
    Rule("connect bind listen accept accept4 sendmsg recvmsg sendmmsg recvmmsg setsockopt getpeername", ALLOW),
]
_OPENED = _CHILDREN, _SIGNALS, _SHARING, _NETWORK, [Rule(MODE_CALLS, ALLOW)]  # In the order of `Permissions`.

# These would fail anyway. "Operation not permitted" tells a bot's author more than "Function not implemented".
_REFUSED = [Rule("socket socketpair clone fork vfork kill tgkill ptrace prlimit64 prctl setsid truncate", REFUSE)]


def rules(permissions: Permissions) -> list[Rule]:
    opened = [rule for is_open, its_rules in zip(permissions, _OPENED, strict=True) if is_open for rule in its_rules]
    return [*opened, *_FILES, *_MEMORY, *_THREADS, *_ITSELF, *_WAITING, *_REFUSED]


@cache
def bot_filter(permissions: Permissions) -> Filter:
    return compile_filter(rules(permissions), os.uname().machine)
