"""Confining a process with the features that Linux offers to any user: Landlock, seccomp and resource limits."""

import os
import resource
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

from arena.records import Grants, sandbox_warnings
from arena.sandbox import kernel, landlock, policy, seccomp
from arena.sandbox.limits import STACK_BYTES, Usage

_SEMAPHORE_DIRECTORY = "/dev/shm"  # glibc stores named semaphores here, and `multiprocessing` uses those.


class Protection(NamedTuple):
    """One protection of the sandbox, with what it stops a bot from doing and whether this machine has it."""

    name: str
    stops: str
    lacking: str | None  # The reason why this machine lacks the protection, or None if it has it.


class Confinement(NamedTuple):
    """The paths, resource limits and permissions to which one process is restricted."""

    runtime: Sequence[str]  # Readable paths, except for the `hidden` paths inside them.
    own: Sequence[str]  # Paths that are readable even if they are inside a hidden path.
    hidden: Sequence[str]
    writable: Sequence[str]
    allowance: Usage
    permissions: policy.Permissions


def permissions_for(grants: Grants) -> policy.Permissions:
    """Return the system call permissions that a bot's grants give it."""
    return policy.Permissions(
        children=grants.processes, signals=grants.processes, sharing=grants.processes, network=grants.network
    )


def protections() -> list[Protection]:
    """List each part of the sandbox, and whether this machine has it."""
    not_linux = None if sys.platform == "linux" else "it needs Linux"
    files = not_linux or landlock.unavailable_reason()
    calls = not_linux or seccomp.unavailable_reason()
    return [
        Protection("files", "reading the league, other bots or the organiser's files, and writing anywhere", files),
        Protection("network", "any use of the network", calls),
        Protection("processes", "starting, signalling or inspecting other processes", calls or files),
        Protection("channels", "reaching another bot through locks, shared memory or sockets", calls),
        Protection("memory", "using more than the memory limit", not_linux),
    ]


def guards_files(wanted: bool) -> bool:
    """Return True if the sandbox is on and can stop a bot from changing its own files."""
    return wanted and sys.platform == "linux" and not landlock.unavailable_reason()


def missing_protections() -> dict[str, str]:
    """Return this machine's missing protections, as a map from what each would prevent to why it is missing."""
    if sys.platform != "linux":
        return {"doing whatever the organiser can": "there is no sandbox on this system"}
    return {part.stops: part.lacking for part in protections() if part.lacking}


def gaps(wanted: bool = True) -> list[str]:
    """Return a warning for each protection that bots will run without. Pass False if the sandbox is turned off."""
    return sandbox_warnings(wanted, missing_protections())


class SandboxSpec(NamedTuple):
    """The prepared restrictions that a child process applies to itself. The parent has done the slow work."""

    parent: int
    restrictions: kernel.Restrictions | None
    ruleset: int | None

    def enter(self) -> None:
        """Apply the restrictions to the current process. Call this in the child."""
        kernel.apply_sandbox(*self)


@contextmanager
def writing_only_to(directory: str) -> Iterator[SandboxSpec]:
    """Yield the restrictions for a child process that may write to only one directory.

    This is for a trusted program that handles a competitor's files. It may read anything, and use the network.
    """
    with landlock.ruleset([], ["/"], [], [directory], [], True) if guards_files(True) else nullcontext() as ruleset:
        yield SandboxSpec(os.getpid(), None if ruleset is None else ({}, b"", []), ruleset)


@contextmanager
def confining(confinement: Confinement | None) -> Iterator[SandboxSpec]:
    """Yield the restrictions for one child process to apply to itself.

    If `confinement` is None, the child is not restricted, but it still dies with its parent.
    """
    if confinement is None or sys.platform != "linux":
        yield SandboxSpec(os.getpid(), None, None)
        return
    runtime, own, hidden, writable, allowance, permissions = confinement
    limits = {
        resource.RLIMIT_FSIZE: allowance.scratch_bytes,
        resource.RLIMIT_NOFILE: allowance.open_files,
        resource.RLIMIT_STACK: STACK_BYTES,
        resource.RLIMIT_DATA: allowance.writable,
    }
    calls = seccomp.Filter(b"", []) if seccomp.unavailable_reason() else policy.bot_filter(permissions)
    files = landlock.ruleset(
        runtime, own, hidden, writable, [_SEMAPHORE_DIRECTORY] * permissions.sharing, permissions.network
    )
    with nullcontext() if landlock.unavailable_reason() else files as ruleset:
        yield SandboxSpec(os.getpid(), (limits, *calls), ruleset)
