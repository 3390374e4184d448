"""The runner of a bot's build command, in the sandbox and within limits on time, memory and disk space."""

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
from arena.sandbox.machine import oom_kills
from arena.sandbox.policy import Permissions
from arena.sandbox.process import Child
from arena.sandbox.runtime import launch
from arena.sandbox.supervisor import Supervisor
from arena.sandbox.workdir import Workdir

_MAX_BUILD_SECONDS = 120
_MAX_BUILD_MEMORY_BYTES = 2 * 2**30
_MAX_BUILD_OUTPUT_BYTES = 500 * 2**20  # The space that a build may use in addition to the bot's own files.
_MAX_BUILD_FILES = 20_000
_MAX_BUILD_PROCESSES = 64
_MAX_OPEN_FILES = 4096
_COMMAND_NOT_FOUND_PATTERN = re.compile(r": (\S+): (?:command )?not found$", re.M)  # The wording of both dash and bash.


async def build(program: Program, sandbox: bool, hidden: list[str]) -> None:
    """Run the program's command as a build that may write to the program's directory. Raise `BuildError` if it fails.

    If possible, the directory is moved to a temporary working directory for the build. Cargo, Go and MSBuild look for
    settings in every parent directory, and fail on an organiser's directory that they may not read.
    """
    size = scratch.measure(program.folder, sys.maxsize, _MAX_BUILD_FILES)[0] + _MAX_BUILD_OUTPUT_BYTES
    async with Workdir() as workdir:
        folder, log = program.folder, os.path.join(workdir.path, "log")
        if machine.has_room(workdir.path, size + _MAX_BUILD_OUTPUT_BYTES) and not machine.is_noexec(workdir.path):
            folder = shutil.move(folder, os.path.join(workdir.path, "bot"))
        kills = oom_kills()
        if problem := await _run_build_command(replace(program, folder=folder), sandbox, hidden, workdir, log, size):
            if oom_kills() > kills:
                raise CannotRunHereError("the machine ran out of memory during its build.")
            with open(log, "rb") as output:
                build_output = output.read(6000).decode(errors="replace").replace(folder + os.sep, "")
            raise _error_for_failed_build(problem, toolchains.JAVA_NOTICE.sub("", build_output))
        try:
            _make_executable_and_remove_outside_links(folder)
            if folder != program.folder:
                shutil.move(folder, program.folder)
        except RecursionError:
            raise BuildError(
                "its build left directories that are nested too deeply. Make the build delete them."
            ) from None


def _error_for_failed_build(problem: str, build_output: str) -> BuildError:
    """Choose the error for a failed build from its output: `CannotRunHereError` if the machine is at fault."""
    for name in _COMMAND_NOT_FOUND_PATTERN.findall(build_output):
        is_known = name in (*toolchains.RUNTIMES, *toolchains.COMPILERS)
        if is_known and (reason := machine.missing_interpreter([machine.Interpreter(name)])):
            return CannotRunHereError(reason)
    if "cross-device link" in build_output and 0 < landlock.abi() < landlock.RENAMES_ABI:
        return CannotRunHereError("this kernel's Landlock does not let a build move files. Use Linux 5.19 or later.")
    return BuildError(f"its build {problem}\n{build_output}".strip())


async def _run_build_command(
    program: Program, sandbox: bool, hidden: list[str], workdir: Workdir, log: str, size: int
) -> str | None:
    """Run the build command. Return a description of what went wrong, or None if the build succeeded."""
    temporary = os.path.join(workdir.path, "scratch")
    os.mkdir(temporary)
    is_dotnet = toolchains.prepare_if_dotnet(program.command, program.folder, temporary)
    how = launch(program, temporary, workdir.library, _MAX_BUILD_MEMORY_BYTES, building=True)
    writable, is_filtered = (
        [program.folder, temporary],
        sandbox and sys.platform == "linux" and not seccomp.unavailable_reason(),
    )
    limits = allowance(_MAX_BUILD_MEMORY_BYTES, Grants())._replace(scratch_bytes=size, open_files=_MAX_OPEN_FILES)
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
        return await _wait_for_build_within_limits(child, writable, size)


async def _wait_for_build_within_limits(child: Child, folders: list[str], size: int) -> str | None:
    """Wait for a build to end or to exceed a limit. Return a description of what went wrong, or None."""
    began = time.monotonic()
    while True:
        status = await child.wait(0.05)
        processes = procfs.group(child.pid) if sys.platform == "linux" else []
        if any(scratch.overflows(folder, size, _MAX_BUILD_FILES) for folder in folders):
            return f"wrote more than {_MAX_BUILD_OUTPUT_BYTES >> 20} MB or {_MAX_BUILD_FILES:,} files."
        if (
            len(processes) > _MAX_BUILD_PROCESSES
            or sum(map(_process_memory_bytes, processes)) > _MAX_BUILD_MEMORY_BYTES
        ):
            return f"took more than {_MAX_BUILD_PROCESSES} processes or {_MAX_BUILD_MEMORY_BYTES >> 30} GB of memory."
        if status is not None:
            return f"failed with status {status}:" if status else None
        if time.monotonic() - began > _MAX_BUILD_SECONDS:
            return f"took more than {_MAX_BUILD_SECONDS} s."


def _process_memory_bytes(pid: int) -> int:
    with suppress(OSError):
        return procfs.memory(pid)[0]
    return 0


def _make_executable_and_remove_outside_links(folder: str) -> None:
    """Make every built file executable, as the bot's own files are. Delete links that lead out of the directory."""
    for parent, folders, names in os.walk(folder):
        for path in (os.path.join(parent, name) for name in (*folders, *names)):
            if not os.path.islink(path):
                os.chmod(path, 0o755)
            elif not os.path.realpath(path).startswith(os.path.realpath(folder) + os.sep):
                os.unlink(path)
