"""The fork server: a Python that has started and imported msgpack, and copies itself for each Python bot.

A copy is ready several times sooner than a new interpreter. It inherits this process's memory, so this process is
started as a bot would be and is never told anything: each copy reads its orders only after the fork.
"""

import __future__  # noqa: F401 (loaded once here, for all bots)

import _socket
import atexit
import gc
import marshal
import mmap  # noqa: F401 (for the bots)
import os
import random  # noqa: F401 (for the bots)
import struct
import sys

import msgpack  # noqa: F401 (for the bots)

from arena.sandbox.kernel import apply_sandbox, die_with_parent, exit_status, reap, signal_group
from arena.sandbox.python_start import run_script

REQUEST = struct.Struct("cii")  # FORK with descriptors; or another verb, a process id and a signal's number.
REPLY = struct.Struct("?i")  # Whether there is an answer, and a process id, exit code or size; else errno or 0.
FORK, PEEK, SIGNAL, REAP = b"f", b"p", b"s", b"r"


def _tend(verb: bytes, pid: int, signal: int) -> int | None:
    """Only a parent knows that an id is still its child's, so the signals for a bot are sent from here."""
    if verb == SIGNAL:
        signal_group(pid, signal)
    elif verb == REAP:
        return reap(pid)[1]
    return exit_status(pid) if verb == PEEK else None


def _serve(channel: _socket.socket) -> list[int]:
    """Returns only in a copy, with its descriptors."""
    while True:
        request, attached, *_ = channel.recvmsg(REQUEST.size, _socket.CMSG_SPACE(5 * 4))
        if not request:
            os._exit(0)
        verb, pid, signal = REQUEST.unpack(request)
        if verb != FORK:
            status = _tend(verb, pid, signal)
            channel.send(REPLY.pack(status is not None, status or 0))
            continue
        descriptors = memoryview(attached[0][2]).cast("i").tolist()
        try:
            if not (pid := os.fork()):
                channel.close()
                return descriptors
            channel.send(REPLY.pack(True, pid))
        except OSError as error:
            channel.send(REPLY.pack(False, error.errno))
        for descriptor in descriptors:
            os.close(descriptor)


def _become_bot(server: int, descriptors: list[int]) -> list[str]:
    """Returns the script and its arguments. The orders' socket closes when all is well, or carries what went wrong."""
    orders, *streams = descriptors[:4]
    try:
        with open(orders, "rb", closefd=False) as file:
            script, environment, folder, locks = marshal.loads(file.read())
        os.setsid()
        os.chdir(folder)
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        os.environ.update(environment)
        apply_sandbox(server, locks, descriptors[4] if len(descriptors) > 4 else None)
    except BaseException as error:
        os.write(orders, repr(error).encode())
        os._exit(1)
    for descriptor in descriptors:
        os.close(descriptor)
    return list(script)


def main() -> None:
    die_with_parent(int(sys.argv[1]))
    server = os.getpid()
    compile("", "", "exec")  # The first call sets up the syntax tree's classes, which no copy then has to do.
    gc.freeze()  # A collection in a copy would otherwise write to, and so duplicate, every page.
    run_script(_become_bot(server, _serve(_socket.socket(fileno=int(sys.argv[2])))))
    if "threading" not in sys.modules:  # Nothing is left to wait for, and an orderly end takes longer than a start.
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)
