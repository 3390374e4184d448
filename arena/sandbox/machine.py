"""Checks that this machine has the disk space, interpreters and memory that bots need.

A bot is never at fault for something that the machine lacks.
"""

import errno
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from arena.hints import pointer
from arena.listing import is_intact
from arena.records import Program
from arena.sandbox import procfs
from arena.sandbox.errors import MachineError
from arena.sandbox.scratch import SCRATCH_BYTES, SCRATCH_FILES
from arena.sandbox.toolchains import SYSTEM_PATH

TABLE_SCRATCH_BYTES = 4 * SCRATCH_BYTES  # Enough space for all the bots of one table.
_FALLBACK_TEMPORARY_DIRECTORIES = ("/tmp", "/var/tmp")

_OOM_KILL_COUNT_PATTERN = re.compile(rb"^oom_kill (\d+)$", re.M)


def has_room(directory: str, size: int = SCRATCH_BYTES, files: int = SCRATCH_FILES) -> bool:
    """Return True if the directory's disk has space for this many more bytes and files."""
    disk = os.statvfs(directory)
    return disk.f_bavail * disk.f_frsize >= size and (disk.f_favail >= files or not disk.f_files)


def is_noexec(directory: str | Path) -> bool:
    """Return True if the directory is on a disk that is mounted noexec, where no program can run."""
    return bool(os.statvfs(directory).f_flag & getattr(os, "ST_NOEXEC", 0))


def temporary_folder() -> str:
    """Choose the directory in which bots work. Raise `MachineError` if no candidate has enough space.

    This is the usual temporary directory, unless that is nearly full or mounted noexec and /tmp or /var/tmp is better.
    """
    directories = [
        _default_temporary_directory(),
        *(os.path.realpath(path) for path in _FALLBACK_TEMPORARY_DIRECTORIES if os.access(path, os.W_OK)),
    ]
    if roomy := [directory for directory in directories if os.path.isdir(directory) and has_room(directory)]:
        return min(roomy, key=lambda directory: (not has_room(directory, TABLE_SCRATCH_BYTES), is_noexec(directory)))
    raise _temporary_directory_full_error(directories[0])


def warn_of_temporary_folder(say: Callable[[str], None]) -> None:
    """Warn through `say` if bots cannot use the usual temporary directory, or cannot run programs in it."""
    usual, used = _default_temporary_directory(), temporary_folder()
    if usual != used:
        has_enough = os.path.isdir(usual) and has_room(usual, TABLE_SCRATCH_BYTES)
        trouble = "is mounted noexec" if has_enough else f"has less than {TABLE_SCRATCH_BYTES >> 20} MB free"
        say(
            f"Warning: The temporary directory {usual} {trouble}, so bots work in {used}. Set TMPDIR to choose another."
        )
    elif is_noexec(used):
        say(
            f"Warning: The temporary directory {used} is mounted noexec, so a bot cannot run code that it writes."
            " Set TMPDIR to another directory."
        )


def _default_temporary_directory() -> str:
    try:
        return os.path.realpath(tempfile.gettempdir())
    except FileNotFoundError:  # Python found no writable temporary directory.
        return os.environ.get("TMPDIR", _FALLBACK_TEMPORARY_DIRECTORIES[0])


def _temporary_directory_full_error(directory: str) -> MachineError:
    return MachineError(
        f"the temporary directory {directory} is full: each bot needs {SCRATCH_BYTES >> 20} MB there."
        " Free some space there, or set TMPDIR to another directory."
    )


def may_have_run_out_of_disk(scratch: str, error_text: str) -> bool:
    """Return True if a full disk may have caused a bot's failure.

    The bot's error text is checked too, because the bot may have deleted the file that it failed to write.
    """
    return not has_room(scratch, 2**20, 1) or os.strerror(errno.ENOSPC).lower() in error_text.lower()


def raise_if_disk_full(scratch: str, size: int, files: int) -> None:
    """Raise `MachineError` if the disk has no space for the rest of a bot's scratch allowance.

    `size` and `files` are the amounts that the bot already uses.
    """
    if not has_room(scratch, SCRATCH_BYTES - size, SCRATCH_FILES - files):
        raise _temporary_directory_full_error(str(Path(scratch).parents[1]))


def raise_if_files_changed(program: Program) -> None:
    """Raise `MachineError` if a cached file of the bot or of its packages was deleted or changed."""
    for directory in filter(None, (program.folder, program.packages) if program.listed else ()):
        if not is_intact(Path(directory).parent):
            raise MachineError(f"a file in {directory} was deleted or changed. Run the command again to rebuild it.")


class Interpreter(NamedTuple):
    """A program that must be installed on the machine for a bot to start."""

    name: str
    system_only: bool = False  # If true, only the bot's PATH is searched, and not the organiser's.


def interpreters(program: Program) -> list[Interpreter]:
    """Return the installed programs that a bot needs to start: its command, or those that its `#!` line names."""
    command = program.command[0]
    if command in ("python", "python3"):
        return []
    if os.sep not in command or os.path.isabs(command):
        return [Interpreter(command)]
    with suppress(OSError), open(os.path.join(program.folder, command), "rb") as script:
        if found := re.match(r"#! *(/\S+)(?: +(?:-S +)?([^-\s]\S*))?", os.fsdecode(script.readline(256))):
            through_env = found[2] and "=" not in found[2] and os.path.basename(found[1]) == "env"
            return [Interpreter(found[1]), *([Interpreter(found[2], True)] if through_env else [])]
    return []


def missing_interpreter(needed: list[Interpreter]) -> str | None:
    """Return a message about the first of these interpreters that is not installed, or None if all are."""
    for name, system_only in needed:
        path = SYSTEM_PATH if system_only else os.environ.get("PATH", os.defpath)
        if not (shutil.which(name, path=path) or shutil.which(name, path=SYSTEM_PATH)):
            if os.path.isabs(name):
                advice = "is not installed. Install it, or correct the bot's command."
            else:
                fix = "Install it there" if system_only else "Install it, or add it to PATH (cron sets a short one)"
                advice = f"is not on the PATH, which is {path}. {fix}."
            return f'"{name}" {pointer(advice, "is not installed on this server.")}'
    return None


def _noexec_error_message(program: Program) -> str | None:
    """Return a message if the bot's executable or native libraries are on a noexec disk, and otherwise None."""
    runs_own_file = os.sep in program.command[0] and not os.path.isabs(program.command[0])
    for directory in filter(None, (program.folder * runs_own_file, program.packages)):
        if is_noexec(directory) and (runs_own_file or next(Path(directory).rglob("*.so"), None)):
            usual = f"its files, in {directory}, are on a disk that is mounted noexec. Mount it with exec."
            return pointer(usual, "this server keeps its files on a disk that is mounted noexec.")
    return None


def obstacle(program: Program) -> str | None:
    """Return the reason why this machine cannot run the program, or None if it can."""
    if program.grants.processes and sys.platform == "linux" and not procfs.lists_children():
        return (
            "Arena cannot measure its child processes, because this kernel was built without CONFIG_PROC_CHILDREN."
            " Use another kernel or machine."
        )
    return missing_interpreter(interpreters(program)) or _noexec_error_message(program)


@cache
def total_memory() -> int:
    """Return the machine's memory in bytes, or the lower limit that a container or a batch job sets."""
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for directory, is_version_1 in memory_groups():
        with suppress(OSError, ValueError):  # "max" means no limit.
            sizes.append(int((directory / ("memory.limit_in_bytes" if is_version_1 else "memory.max")).read_text()))
    return min(sizes)


def memory_groups() -> Iterator[tuple[Path, bool]]:
    """Yield each memory control group of this process, innermost first, as its directory and whether it is v1."""
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers in ("", "memory"):
                for directory in (Path(group), *Path(group).parents):
                    yield Path(f"/sys/fs/cgroup/{controllers}{directory}"), bool(controllers)


def oom_kills() -> int:
    """Return how many processes the kernel has killed for lack of memory, or 0 on a system that does not count them.

    Only root may read which process was killed, but any user may read the count. A bot cannot raise the count by
    sending a signal.
    """
    counter = _find_oom_counter_file()
    return (_read_oom_kill_count(counter) or 0) if counter else 0


@cache
def _find_oom_counter_file() -> Path | None:
    return next((path for path in _possible_oom_counter_files() if _read_oom_kill_count(path) is not None), None)


def _possible_oom_counter_files() -> Iterator[Path]:
    """Yield the files that may hold a count of out-of-memory kills, starting with the innermost control group.

    That order leaves out the kills in other containers and batch jobs.
    """
    for directory, is_version_1 in memory_groups():
        yield directory / ("memory.oom_control" if is_version_1 else "memory.events")
    yield Path("/proc/vmstat")


def _read_oom_kill_count(path: Path) -> int | None:
    with suppress(OSError):
        if found := _OOM_KILL_COUNT_PATTERN.search(path.read_bytes()):
            return int(found[1])
    return None
