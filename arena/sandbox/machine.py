"""What this machine must have for a bot to run. A lack of it is never the bot's fault."""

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

AMPLE_BYTES = 4 * SCRATCH_BYTES  # For the bots of a table.
_SPARE_FOLDERS = ("/tmp", "/var/tmp")


def has_room(folder: str, size: int = SCRATCH_BYTES, files: int = SCRATCH_FILES) -> bool:
    disk = os.statvfs(folder)
    return disk.f_bavail * disk.f_frsize >= size and (disk.f_favail >= files or not disk.f_files)


def is_noexec(folder: str | Path) -> bool:
    return bool(os.statvfs(folder).f_flag & getattr(os, "ST_NOEXEC", 0))


def temporary_folder() -> str:
    """Where bots work: the usual temporary folder or, if that is nearly full or lets no program run, a spare one."""
    folders = [_usual_folder(), *(os.path.realpath(one) for one in _SPARE_FOLDERS if os.access(one, os.W_OK))]
    if roomy := [folder for folder in folders if os.path.isdir(folder) and has_room(folder)]:
        return min(roomy, key=lambda folder: (not has_room(folder, AMPLE_BYTES), is_noexec(folder)))
    raise _full(folders[0])


def warn_of_temporary_folder(say: Callable[[str], None]) -> None:
    usual, used = _usual_folder(), temporary_folder()
    if usual != used:
        has_enough = os.path.isdir(usual) and has_room(usual, AMPLE_BYTES)
        trouble = "is mounted noexec" if has_enough else f"has less than {AMPLE_BYTES >> 20} MB free"
        say(f"Warning: The temporary folder {usual} {trouble}, so bots work in {used}. Set TMPDIR to choose another.")
    elif is_noexec(used):
        say(
            f"Warning: The temporary folder {used} is mounted noexec, so a bot cannot run code that it writes."
            " Set TMPDIR."
        )


def _usual_folder() -> str:
    try:
        return os.path.realpath(tempfile.gettempdir())
    except FileNotFoundError:  # It can write to none.
        return os.environ.get("TMPDIR", _SPARE_FOLDERS[0])


def _full(folder: str) -> MachineError:
    return MachineError(
        f"the temporary folder {folder} is full: a bot is due {SCRATCH_BYTES >> 20} MB in it."
        " Free some space there, or set TMPDIR to another folder."
    )


def ran_out_of_room(scratch: str, last_words: str) -> bool:
    """Whether a bot's failure may come from a full disk. It may have removed what it failed to write."""
    return not has_room(scratch, 2**20, 1) or os.strerror(errno.ENOSPC).lower() in last_words.lower()


def check_room(scratch: str, size: int, files: int) -> None:
    """A bot that holds this much in its scratch folder must have had room for all that it is allowed."""
    if not has_room(scratch, SCRATCH_BYTES - size, SCRATCH_FILES - files):
        raise _full(str(Path(scratch).parents[1]))


def check_files(program: Program) -> None:
    for folder in filter(None, (program.folder, program.packages) if program.listed else ()):
        if not is_intact(Path(folder).parent):
            raise MachineError(f"a file in {folder} has gone or changed. The same command makes that folder again.")


class Interpreter(NamedTuple):
    name: str
    system_only: bool = False  # It is looked for on the bot's PATH alone, and not on the organiser's.


def interpreters(program: Program) -> list[Interpreter]:
    """The programs of the machine's that start this one: its command, or what its `#!` line names."""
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
    """Why a bot that needs these cannot run here, if it cannot."""
    for name, system_only in needed:
        path = SYSTEM_PATH if system_only else os.environ.get("PATH", os.defpath)
        if not (shutil.which(name, path=path) or shutil.which(name, path=SYSTEM_PATH)):
            if os.path.isabs(name):
                advice = "is not installed. Install it, or mend the bot's command."
            else:
                fix = "Install it there" if system_only else "Install it, or add its folder to PATH (cron's is short)"
                advice = f"is not on the PATH, which is {path}. {fix}."
            return f'"{name}" {pointer(advice, "is not installed on this server.")}'
    return None


def barred_from_running(program: Program) -> str | None:
    """Why the program's own machine code or script cannot be executed, if it cannot."""
    runs_own_file = os.sep in program.command[0] and not os.path.isabs(program.command[0])
    for folder in filter(None, (program.folder * runs_own_file, program.packages)):
        if is_noexec(folder) and (runs_own_file or next(Path(folder).rglob("*.so"), None)):
            usual = f"its files, in {folder}, are on a disk that is mounted noexec. Mount it with exec."
            return pointer(usual, "this server keeps its files on a disk that is mounted noexec.")
    return None


def obstacle(program: Program) -> str | None:
    """Why this machine cannot run the program, if it cannot."""
    if program.grants.processes and sys.platform == "linux" and not procfs.lists_children():
        return "its processes cannot be metered, as this kernel was built without CONFIG_PROC_CHILDREN. Use another."
    return missing_interpreter(interpreters(program)) or barred_from_running(program)


@cache
def total_memory() -> int:
    """Return the machine's memory or, within a container or a batch job, what its control groups allow."""
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for folder, is_version_1 in memory_groups():
        with suppress(OSError, ValueError):  # "max" means no limit.
            sizes.append(int((folder / ("memory.limit_in_bytes" if is_version_1 else "memory.max")).read_text()))
    return min(sizes)


def memory_groups() -> Iterator[tuple[Path, bool]]:
    """Yield the directory of each control group that holds this process, innermost first, and whether it is v1."""
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers in ("", "memory"):
                for folder in (Path(group), *Path(group).parents):
                    yield Path(f"/sys/fs/cgroup/{controllers}{folder}"), bool(controllers)
