"""What Linux says of a process in /proc. See proc(5). Of one that has gone, most of these raise `OSError`."""

import os
import re
import signal
import stat
import sys
import time
from contextlib import suppress

_PAGE, _TICKS = os.sysconf("SC_PAGE_SIZE"), os.sysconf("SC_CLK_TCK")


def _read(path: str) -> bytes:
    with open(f"/proc/{path}", "rb", buffering=0) as file:
        return file.readall()


def stat_fields(process: int | str) -> list[bytes]:
    """The fields of /proc/PID/stat that follow the name: 0 is the state."""
    return _read(f"{process}/stat").rpartition(b")")[2].split()


def is_alive(pid: int) -> bool:
    try:
        return stat_fields(pid)[0] not in b"ZX"
    except (OSError, IndexError):
        return False


def is_being_killed(pid: int) -> bool:
    """Return whether the process was sent SIGKILL. One with much memory takes a while to end after that."""
    with suppress(OSError):
        if pending := re.search(rb"\nShdPnd:\s+(\w+)", _read(f"{pid}/status")):
            return bool(int(pending[1], 16) >> (signal.SIGKILL - 1) & 1)
    return False


def threads(pid: int) -> list[str]:
    """Each as a `process` or a `task` for the other functions."""
    return [f"{pid}/task/{task}" for task in os.listdir(f"/proc/{pid}/task")]


def thread_count(pid: int) -> int:
    return int(stat_fields(pid)[17])


def queued_seconds(task: str) -> float:
    """How long a thread has waited for a core. Zero on a kernel that does not count it."""
    try:
        return int(_read(f"{task}/schedstat").split()[1]) / 1e9
    except (OSError, IndexError):
        return 0.0


def cpu_clock(pid: int) -> int:
    """Return what clock_getcpuclockid(3) returns on Linux."""
    return ~pid << 3 | 2


def cpu_seconds(pid: int) -> float:
    return time.clock_gettime(cpu_clock(pid))


def waits_for_input(root: int) -> bool:
    """Return False if no thread of a process or its descendants is blocked in a call that can wait for a pipe."""
    with suppress(OSError):
        tasks = [task for pid in tree(root) for task in threads(pid)]
        # A kernel without symbols says 0 for every thread. So does any kernel for a thread that is running.
        places = [(_read(f"{task}/wchan"), stat_fields(task)[0]) for task in tasks]
        return any(re.search(rb"pipe_(read|wait)|poll|select|^0$", place) and state == b"S" for place, state in places)
    return sys.platform != "linux"


def reaped_seconds(pid: int) -> float:
    """The CPU time of the children that it has waited for."""
    return sum(map(int, stat_fields(pid)[13:15])) / _TICKS


def memory(pid: int) -> tuple[int, int]:
    """The bytes that it holds, apart from mapped files, and those that it may write to."""
    sizes = _sizes(f"{pid}/status", b"RssAnon|RssShmem|VmData")
    return sizes.get(b"RssAnon", 0) + sizes.get(b"RssShmem", 0), sizes.get(b"VmData", 0)


def mapped_files(pid: int) -> int:
    """Return the bytes of mapped files that the process has in memory, or 0 if it has gone."""
    try:
        return sum(_sizes(f"{pid}/status", b"RssFile").values())
    except OSError:
        return 0


def peak_memory(pid: int) -> int:
    """Return the most bytes that the process has held since it started its program."""
    return sum(_sizes(f"{pid}/status", b"VmHWM").values())


def memory_share(pid: int) -> int:
    """What it holds, with each shared page divided among its holders. The kernel walks all its pages for this."""
    try:
        return sum(_sizes(f"{pid}/smaps_rollup", b"Pss_Anon|Pss_Shmem").values())
    except OSError:
        return 0


def _sizes(path: str, names: bytes) -> dict[bytes, int]:
    return {name: 1024 * int(size) for name, size in re.findall(rb"\n(%b):\s+(\d+)" % names, _read(path))}


def open_files(pid: int) -> tuple[int, dict[int, int]]:
    """Their number, and by inode the bytes of those that are deleted."""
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
    return int(stat_fields(pid)[1])


def lists_children() -> bool:
    return os.path.exists("/proc/thread-self/children")


def tree(root: int) -> list[int]:
    """A process and its descendants, parents first. One that begins or ends meanwhile may be missed."""
    found = [root]
    for pid in found:
        with suppress(OSError):
            for task in threads(pid):
                with suppress(OSError):
                    found += map(int, _read(f"{task}/children").split())
    return list(dict.fromkeys(found))


def group(leader: int) -> list[int]:
    """The members of a process group. This looks at every process of the machine."""
    members = []
    for name in os.listdir("/proc"):
        with suppress(OSError, IndexError):
            if name.isdigit() and int(stat_fields(name)[2]) == leader:
                members.append(int(name))
    return members
