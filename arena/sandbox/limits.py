"""The limits that the kernel cannot hold for us, and which are therefore looked at ten times a second."""

import os
import sys
from contextlib import suppress

from arena.sandbox.clock import stat_fields
from arena.sandbox.scratch import SCRATCH_BYTES, SCRATCH_FILES, overflows

CHECK_SECONDS = 0.1
THREADS = 128
_PAGE = os.sysconf("SC_PAGE_SIZE")


def excess(pid: int, scratch: str, memory: int, links: int) -> str | None:
    """What a process has too much of, if anything. `links` entries of the scratch folder are the arena's own."""
    deleted = 0
    if sys.platform == "linux":
        with suppress(OSError, IndexError):
            fields = stat_fields(pid)
            if int(fields[21]) * _PAGE > memory:
                return over_memory(memory)
            if int(fields[17]) > THREADS:
                return f"started more than {THREADS} threads"
            deleted = _deleted_but_open(pid)
    if overflows(scratch, deleted, file_limit=SCRATCH_FILES + links):
        return f"filled its scratch folder (the limit is {SCRATCH_BYTES >> 20} MB in {SCRATCH_FILES:,} files)"
    return None


def over_memory(memory: int) -> str:
    return f"ran out of memory (the limit is {memory >> 20:,} MB)"


def _deleted_but_open(pid: int) -> int:
    sizes = {}
    for descriptor in os.listdir(f"/proc/{pid}/fd"):
        with suppress(OSError):
            status = os.stat(f"/proc/{pid}/fd/{descriptor}")
            if status.st_nlink == 0:
                sizes[status.st_ino] = status.st_size
    return sum(sizes.values())
