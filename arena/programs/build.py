"""Running a bot's build step in the sandbox."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

from arena.referee.heat import BuildError, Program
from arena.sandbox import scratch
from arena.sandbox.clock import stat_fields
from arena.sandbox.confinement import Confinement, confining
from arena.sandbox.runtime import launch
from arena.sandbox.workdir import library_of, temporary_workshop

BUILD_SECONDS = 120
BUILD_MEMORY = 2 * 2**30
BUILD_BYTES = 500 * 2**20
BUILD_FILES = 20_000
BUILD_PROCESSES = 64


def build(program: Program, sandbox: bool, hidden: Sequence[str]) -> None:
    """Run the program's command in its folder, which it may write to. Raises `BuildError` if it fails."""
    with temporary_workshop() as workdir:
        temporary, log = os.path.join(workdir, "scratch"), os.path.join(workdir, "log")
        os.mkdir(temporary)
        command, environment, runtime, own, _ = launch(program, "", temporary, library_of(workdir))
        secrets = [*hidden, os.path.dirname(workdir), os.path.expanduser("~")]
        writable = [program.folder, temporary]
        confinement = Confinement(runtime, own, secrets, writable, BUILD_MEMORY, BUILD_BYTES, builds=True)
        with open(log, "wb") as output, confining(confinement if sandbox else None) as cell:
            try:
                child = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    cwd=program.folder,
                    env=environment,
                    start_new_session=True,
                    preexec_fn=cell.enter,
                )
            except OSError as error:
                raise BuildError(f'its build cannot run "{program.command[0]}": {error.strerror}.') from None
        try:
            problem = _watch(child, [program.folder, workdir])
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
        if problem:
            with open(log, "rb") as output:
                said = output.read(6000).decode(errors="replace").replace(program.folder + os.sep, "")
            raise BuildError(f"its build {problem}\n{said}".strip())
        _finish(program.folder)


def _watch(child: subprocess.Popen[bytes], folders: list[str]) -> str | None:
    began = time.monotonic()
    while True:
        with suppress(subprocess.TimeoutExpired):
            child.wait(0.05)
        processes, memory = _usage(child.pid)
        if any(scratch.overflows(folder, 0, BUILD_BYTES, BUILD_FILES) for folder in folders):
            return f"wrote more than {BUILD_BYTES >> 20} MB or {BUILD_FILES:,} files."
        if processes > BUILD_PROCESSES or memory > BUILD_MEMORY:
            return f"took more than {BUILD_PROCESSES} processes or {BUILD_MEMORY >> 30} GB of memory."
        if child.returncode is not None:
            return f"failed with status {child.returncode}:" if child.returncode else None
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
