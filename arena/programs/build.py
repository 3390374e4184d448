"""Running a bot's build step in the sandbox."""

import os
import subprocess
import sys
import time
from contextlib import AsyncExitStack, suppress

from arena.programs.errors import BuildError
from arena.records import Program
from arena.sandbox import scratch
from arena.sandbox.clock import stat_fields
from arena.sandbox.confinement import Confinement, confining
from arena.sandbox.process import Child
from arena.sandbox.runtime import launch
from arena.sandbox.workdir import Workdir

BUILD_SECONDS = 120
BUILD_MEMORY = 2 * 2**30
BUILD_BYTES = 500 * 2**20
BUILD_FILES = 20_000
BUILD_PROCESSES = 64


async def build(program: Program, sandbox: bool, hidden: list[str]) -> None:
    """Run the program's command in its folder, which it may write to. Raises `BuildError` if it fails."""
    async with Workdir() as workdir:
        log = os.path.join(workdir.path, "log")
        if problem := await _run(program, sandbox, hidden, workdir, log):
            with open(log, "rb") as output:
                said = output.read(6000).decode(errors="replace").replace(program.folder + os.sep, "")
            raise BuildError(f"its build {problem}\n{said}".strip())
    _finish(program.folder)


async def _run(program: Program, sandbox: bool, hidden: list[str], workdir: Workdir, log: str) -> str | None:
    """What went wrong, if anything."""
    temporary = os.path.join(workdir.path, "scratch")
    os.mkdir(temporary)
    how = launch(program, temporary, workdir.library)
    writable = [program.folder, temporary]
    confinement = Confinement(how.runtime, how.own, workdir.hiding(hidden), writable, BUILD_MEMORY, BUILD_BYTES, True)
    async with AsyncExitStack() as stack:
        with open(log, "wb") as output, confining(confinement if sandbox else None) as spec:
            child = Child(
                how.command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=program.folder,
                env=how.environment,
                preexec_fn=spec.enter,
            )
            try:
                await stack.enter_async_context(child)
            except OSError as error:
                return f'cannot run "{program.command[0]}": {error.strerror}.'
        return await _watch(child, [program.folder, workdir.path])


async def _watch(child: Child, folders: list[str]) -> str | None:
    began = time.monotonic()
    while True:
        status = await child.wait(0.05)
        processes, memory = _usage(child.pid)
        if any(scratch.overflows(folder, BUILD_BYTES, BUILD_FILES) for folder in folders):
            return f"wrote more than {BUILD_BYTES >> 20} MB or {BUILD_FILES:,} files."
        if processes > BUILD_PROCESSES or memory > BUILD_MEMORY:
            return f"took more than {BUILD_PROCESSES} processes or {BUILD_MEMORY >> 30} GB of memory."
        if status is not None:
            return f"failed with status {status}:" if status else None
        if time.monotonic() - began > BUILD_SECONDS:
            return f"took more than {BUILD_SECONDS} s."


def _usage(group: int) -> tuple[int, int]:
    pages = []
    for name in os.listdir("/proc") if sys.platform == "linux" else ():
        with suppress(OSError, IndexError):
            if name.isdigit() and int((fields := stat_fields(name))[2]) == group:
                pages.append(int(fields[21]))
    return len(pages), sum(pages) * os.sysconf("SC_PAGE_SIZE")


def _finish(folder: str) -> None:
    """The sandbox ignores `chmod`, so what was built is made executable here. Links may not lead out."""
    for parent, folders, names in os.walk(folder):
        for path in (os.path.join(parent, name) for name in (*folders, *names)):
            if not os.path.islink(path):
                os.chmod(path, 0o755)
            elif not os.path.realpath(path).startswith(os.path.realpath(folder) + os.sep):
                os.unlink(path)
