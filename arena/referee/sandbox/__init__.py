"""Confining a process with what a stock Linux kernel offers to any user: Landlock, seccomp and resource limits."""

import os
import resource
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from arena.referee.sandbox import kernel, landlock, policy, seccomp
from arena.referee.scratch import SCRATCH_BYTES

_OPEN_FILES = 256


class Protection(NamedTuple):
    name: str
    stops: str
    lacking: str | None  # Why it is not available here, or None if it is.


class Confinement(NamedTuple):
    runtime: Sequence[str]  # Readable, except for what is `hidden` within.
    own: Sequence[str]  # Readable.
    hidden: Sequence[str]
    writable: Sequence[str]
    memory: int
    file_size: int = SCRATCH_BYTES
    builds: bool = False  # A build may start other programs.


def protections() -> list[Protection]:
    """Each part of the sandbox, and whether this machine has it."""
    elsewhere = None if sys.platform == "linux" else "it needs Linux"
    files = elsewhere or landlock.lacking()
    calls = elsewhere or seccomp.lacking()
    return [
        Protection("files", "reading the league, other bots or the organiser's files, and writing anywhere", files),
        Protection("network", "any use of the network", calls),
        Protection("processes", "starting, signalling or inspecting other processes", calls or files),
        Protection("channels", "reaching another bot through locks, shared memory or sockets", calls),
        Protection("memory", "using more than the memory limit", elsewhere),
    ]


def gaps(wanted: bool = True) -> list[str]:
    """A sentence for each protection that bots will run without."""
    if not wanted:
        return ["The sandbox is off: bots can do whatever the organiser can."]
    if sys.platform != "linux":
        return ["There is no sandbox on this system: bots can do whatever the organiser can."]
    return [f"Nothing stops a bot from {part.stops}: {part.lacking}." for part in protections() if part.lacking]


def die_with_parent(parent: int, by: signal.Signals = signal.SIGKILL) -> None:
    """Have this process signalled when the thread that started it ends."""
    if sys.platform == "linux":
        kernel.prctl(kernel.PR_SET_PDEATHSIG, by)
        if os.getppid() != parent:  # It ended before we asked.
            os._exit(1)


@contextmanager
def confining(confinement: Confinement | None) -> Iterator[Callable[[], None]]:
    """A `preexec_fn` for one child. All that is slow is done here, in the parent; the child only makes system calls."""
    parent = os.getpid()
    steps: list[Callable[[], None]] = []
    with ExitStack() as cleanup:
        if confinement and sys.platform == "linux":
            steps.append(kernel.drop_privileges)
            if not landlock.lacking():
                readable = landlock.Readable(confinement.runtime, confinement.own, confinement.hidden)
                steps.append(cleanup.enter_context(landlock.restricting(readable, confinement.writable)))
            steps.append(lambda: _limit(confinement))
            if not seccomp.lacking():
                steps.append(policy.bot_filter(confinement.builds).install)

        def confine() -> None:
            die_with_parent(parent)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            for step in steps:
                step()

        yield confine


def _limit(confinement: Confinement) -> None:
    limits = {
        resource.RLIMIT_FSIZE: confinement.file_size,
        resource.RLIMIT_NOFILE: _OPEN_FILES,
        resource.RLIMIT_STACK: 8 * 2**20,
        # Not RLIMIT_AS: runtimes such as Node reserve far more address space than they use.
        resource.RLIMIT_DATA: confinement.memory,
    }
    for which, wanted in limits.items():
        hard = resource.getrlimit(which)[1]
        value = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(which, (value, value))
