"""Reading facts about a process from Linux's /proc. See proc(5).

Most of these functions raise `OSError` if the process no longer exists.
"""

import os
import re
import signal
import stat
import sys
import time
from contextlib import suppress

_CLOCK_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")


def _read_proc_file(path: str) -> bytes:
    with open(f"/proc/{path}", "rb", buffering=0) as file:
        return file.readall()


def stat_fields(process: int | str) -> list[bytes]:
    """Return the fields of /proc/PID/stat that follow the program's name. Field 0 is the state."""
    return _read_proc_file(f"{process}/stat").rpartition(b")")[2].split()


def is_alive(pid: int) -> bool:
    """Return True if the process exists and is not a zombie."""
    try:
        return stat_fields(pid)[0] not in b"ZX"
    except (OSError, IndexError):
        return False


def is_being_killed(pid: int) -> bool:
    """Return True if the process has been sent SIGKILL. A process with much memory takes a while to end after that."""
    with suppress(OSError):
        if pending := re.search(rb"\nShdPnd:\s+(\w+)", _read_proc_file(f"{pid}/status")):
            return bool(int(pending[1], 16) >> (signal.SIGKILL - 1) & 1)
    return False


def threads(pid: int) -> list[str]:
    """Return a process's threads as paths under /proc, which `stat_fields` and `queued_seconds` accept."""
    return [f"{pid}/task/{task}" for task in os.listdir(f"/proc/{pid}/task")]


def thread_count(pid: int) -> int:
    return int(stat_fields(pid)[17])


def queued_seconds(task: str) -> float:
    """Return the total seconds that a thread has waited for a core, or 0 if the kernel does not count them."""
    try:
        return int(_read_proc_file(f"{task}/schedstat").split()[1]) / 1e9
    except (OSError, IndexError):
        return 0.0


def cpu_clock(pid: int) -> int:
    """Return the id of a process's CPU-time clock, as clock_getcpuclockid(3) does on Linux."""
    return ~pid << 3 | 2


def cpu_seconds(pid: int) -> float:
    return time.clock_gettime(cpu_clock(pid))


def waits_for_input(root: int) -> bool:
    """Return True if any thread of a process or of its descendants may be blocked waiting for input from a pipe."""
    with suppress(OSError):
        tasks = [task for pid in tree(root) for task in threads(pid)]
        # A kernel without symbols reports 0 for every thread. Any kernel reports 0 for a running thread.
        places = [(_read_proc_file(f"{task}/wchan"), stat_fields(task)[0]) for task in tasks]
        return any(re.search(rb"pipe_(read|wait)|poll|select|^0$", place) and state == b"S" for place, state in places)
    return sys.platform != "linux"


def reaped_seconds(pid: int) -> float:
    """Return the total CPU seconds of the children that the process has reaped."""
    return sum(map(int, stat_fields(pid)[13:15])) / _CLOCK_TICKS_PER_SECOND


def memory(pid: int) -> tuple[int, int]:
    """Return a process's resident bytes, without mapped files, and its bytes of allocated writable memory."""
    sizes = _read_memory_size_fields(f"{pid}/status", b"RssAnon|RssShmem|VmData")
    return sizes.get(b"RssAnon", 0) + sizes.get(b"RssShmem", 0), sizes.get(b"VmData", 0)


def mapped_files(pid: int) -> int:
    """Return the bytes of mapped files that the process has in memory, or 0 if it no longer exists."""
    try:
        return sum(_read_memory_size_fields(f"{pid}/status", b"RssFile").values())
    except OSError:
        return 0


def peak_memory(pid: int) -> int:
    """Return the process's peak resident memory in bytes, since it started its program."""
    return sum(_read_memory_size_fields(f"{pid}/status", b"VmHWM").values())


def memory_share(pid: int) -> int:
    """Return a process's resident bytes, with each shared page divided among the processes that share it.

    This is slow, because the kernel walks all the pages of the process.
    """
    try:
        return sum(_read_memory_size_fields(f"{pid}/smaps_rollup", b"Pss_Anon|Pss_Shmem").values())
    except OSError:
        return 0


def _read_memory_size_fields(path: str, names: bytes) -> dict[bytes, int]:
    return {name: 1024 * int(size) for name, size in re.findall(rb"\n(%b):\s+(\d+)" % names, _read_proc_file(path))}


def open_files(pid: int) -> tuple[int, dict[int, int]]:
    """Return the number of files that a process has open, and the size of each deleted one by inode."""
    descriptors, sizes = os.listdir(f"/proc/{pid}/fd"), {}
    for descriptor in descriptors:
        with suppress(OSError):
            status = os.stat(f"/proc/{pid}/fd/{descriptor}")
            if status.st_nlink == 0:
                sizes[status.st_ino] = status.st_size
    return len(descriptors), sizes


def pipe_ends(pid: int, pipe: os.stat_result) -> set[str]:
    """Return which ends of a pipe the process holds: "read", "write", both or none."""
    ends = set()
    for descriptor in os.listdir(f"/proc/{pid}/fd"):
        with suppress(OSError):
            if os.path.samestat(os.stat(path := f"/proc/{pid}/fd/{descriptor}"), pipe):
                ends.add("read" if os.lstat(path).st_mode & stat.S_IRUSR else "write")
    return ends


def parent(pid: int) -> int:
    """Return the id of a process's parent."""
    return int(stat_fields(pid)[1])


def lists_children() -> bool:
    """Return True if this kernel lists each thread's children in /proc, which `tree` needs."""
    return os.path.exists("/proc/thread-self/children")


def tree(root: int) -> list[int]:
    """Return the ids of a process and its descendants, parents first.

    A process that starts or ends during the call may be missed.
    """
    found = [root]
    for pid in found:
        with suppress(OSError):
            for task in threads(pid):
                with suppress(OSError):
                    found += map(int, _read_proc_file(f"{task}/children").split())
    return list(dict.fromkeys(found))


def group(leader: int) -> list[int]:
    """Return the ids of the members of a process group. This scans every process on the machine."""
    members = []
    for name in os.listdir("/proc"):
        with suppress(OSError, IndexError):
            if name.isdigit() and int(stat_fields(name)[2]) == leader:
                members.append(int(name))
    return members
