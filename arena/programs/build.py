"""Running a bot's build step in the sandbox."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import AsyncExitStack, suppress

from msgspec.structs import replace

from arena.programs.errors import BuildError, CannotRunHereError
from arena.records import Grants, Program
from arena.sandbox import landlock, machine, procfs, scratch, seccomp, toolchains
from arena.sandbox.confinement import Confinement, confining
from arena.sandbox.limits import allowance
from arena.sandbox.oom import oom_kills
from arena.sandbox.policy import Permissions
from arena.sandbox.process import Child
from arena.sandbox.runtime import launch
from arena.sandbox.supervisor import Supervisor
from arena.sandbox.workdir import Workdir

BUILD_SECONDS = 120
BUILD_MEMORY = 2 * 2**30
BUILD_BYTES = 500 * 2**20  # Beyond the bot's own files.
BUILD_FILES = 20_000
BUILD_PROCESSES = 64
_OPEN_FILES = 4096
_NOT_FOUND = re.compile(r": (\S+): (?:command )?not found$", re.M)  # As dash and bash say it.


async def build(program: Program, sandbox: bool, hidden: list[str]) -> None:
    """Run the program's command in its folder, which it may write to. Raises `BuildError` if it fails.

    The folder moves to the workdir for that, where it can. Cargo, Go and MSBuild look for settings in every folder
    above it, and fail on one of the organiser's that they may not read.
    """
    size = scratch.measure(program.folder, sys.maxsize, BUILD_FILES)[0] + BUILD_BYTES
    async with Workdir() as workdir:
        folder, log = program.folder, os.path.join(workdir.path, "log")
        if machine.has_room(workdir.path, size + BUILD_BYTES) and not machine.is_noexec(workdir.path):
            folder = shutil.move(folder, os.path.join(workdir.path, "bot"))
        kills = oom_kills()
        if problem := await _run(replace(program, folder=folder), sandbox, hidden, workdir, log, size):
            if oom_kills() > kills:
                raise CannotRunHereError("the machine ran out of memory during its build.")
            with open(log, "rb") as output:
                said = output.read(6000).decode(errors="replace").replace(folder + os.sep, "")
            raise _failure(problem, toolchains.JAVA_NOTICE.sub("", said))
        try:
            _fix_modes_and_links(folder)
            if folder != program.folder:
                shutil.move(folder, program.folder)
        except RecursionError:
            raise BuildError("its build left folders that are nested too deep. Have it remove them.") from None


def _failure(problem: str, said: str) -> BuildError:
    for name in _NOT_FOUND.findall(said):
        is_known = name in (*toolchains.RUNTIMES, *toolchains.COMPILERS)
        if is_known and (reason := machine.missing_interpreter([machine.Interpreter(name)])):
            return CannotRunHereError(reason)
    if "cross-device link" in said and 0 < landlock.abi() < landlock.RENAMES_ABI:
        return CannotRunHereError("this kernel's Landlock lets no build move a file. Use Linux 5.19 or later.")
    return BuildError(f"its build {problem}\n{said}".strip())


async def _run(program: Program, sandbox: bool, hidden: list[str], workdir: Workdir, log: str, size: int) -> str | None:
    """Run the build command, and return what went wrong, if anything."""
    temporary = os.path.join(workdir.path, "scratch")
    os.mkdir(temporary)
    is_dotnet = toolchains.prepare_if_dotnet(program.command, program.folder, temporary)
    how = launch(program, temporary, workdir.library, BUILD_MEMORY, building=True)
    writable, is_filtered = [program.folder, temporary], sandbox and sys.platform == "linux" and not seccomp.lacking()
    limits = allowance(BUILD_MEMORY, Grants())._replace(scratch_bytes=size, open_files=_OPEN_FILES)
    permissions = Permissions(children=True, signals=is_filtered and landlock.abi() >= landlock.SIGNALS_ABI, modes=True)
    confinement = Confinement(
        how.runtime, how.own, workdir.hiding([*hidden, *how.hidden]), writable, limits, permissions
    )

    def confine() -> None:
        if is_filtered:
            supervisor.take_over()
        spec.enter()

    async with AsyncExitStack() as stack:
        supervisor = stack.enter_context(Supervisor(writable, proc=is_dotnet))
        with open(log, "wb") as output, confining(confinement if sandbox else None) as spec:
            child = how.child(program.folder, [subprocess.DEVNULL, output, output], preexec_fn=confine)
            try:
                await stack.enter_async_context(child)
            except OSError as error:
                return f'cannot run "{program.command[0]}": {error.strerror}.'
        return await _watch(child, writable, size)


async def _watch(child: Child, folders: list[str], size: int) -> str | None:
    began = time.monotonic()
    while True:
        status = await child.wait(0.05)
        processes = procfs.group(child.pid) if sys.platform == "linux" else []
        if any(scratch.overflows(folder, size, BUILD_FILES) for folder in folders):
            return f"wrote more than {BUILD_BYTES >> 20} MB or {BUILD_FILES:,} files."
        if len(processes) > BUILD_PROCESSES or sum(map(_memory, processes)) > BUILD_MEMORY:
            return f"took more than {BUILD_PROCESSES} processes or {BUILD_MEMORY >> 30} GB of memory."
        if status is not None:
            return f"failed with status {status}:" if status else None
        if time.monotonic() - began > BUILD_SECONDS:
            return f"took more than {BUILD_SECONDS} s."


def _memory(pid: int) -> int:
    with suppress(OSError):
        return procfs.memory(pid)[0]
    return 0


def _fix_modes_and_links(folder: str) -> None:
    """Make every file executable, as the bot's own files are. Remove links that lead out of the folder."""
    for parent, folders, names in os.walk(folder):
        for path in (os.path.join(parent, name) for name in (*folders, *names)):
            if not os.path.islink(path):
                os.chmod(path, 0o755)
            elif not os.path.realpath(path).startswith(os.path.realpath(folder) + os.sep):
                os.unlink(path)
