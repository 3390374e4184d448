"""The fork server: a Python interpreter that has already started, and forks itself for each Python bot.

A fork is ready several times sooner than a new interpreter. It inherits the server's memory, so the server is started
with a bot's environment and never receives any secret. Each fork reads its own instructions after forking.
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

REQUEST = struct.Struct("cii")  # A verb, a process id and a signal number. FORK has descriptors attached.
REPLY = struct.Struct("?i")  # True and a process id, exit status or memory size; or False and an errno or 0.
FORK, PEEK, SIGNAL, REAP = b"f", b"p", b"s", b"r"


def _signal_reap_or_poll_child(verb: bytes, pid: int, signal: int) -> int | None:
    """Signal, reap or poll a bot's process. Return its peak memory for REAP, or its exit status for PEEK.

    The server does this because only a parent can know that a process id still belongs to its child.
    """
    if verb == SIGNAL:
        signal_group(pid, signal)
    elif verb == REAP:
        return reap(pid)[1]
    return exit_status(pid) if verb == PEEK else None


def _serve_requests_until_forked(channel: _socket.socket) -> list[int]:
    """Answer requests in a loop. Return only in a newly forked child, with the descriptors that were sent for it."""
    while True:
        request, attached, *_ = channel.recvmsg(REQUEST.size, _socket.CMSG_SPACE(5 * 4))
        if not request:
            os._exit(0)
        verb, pid, signal = REQUEST.unpack(request)
        if verb != FORK:
            status = _signal_reap_or_poll_child(verb, pid, signal)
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


def _set_up_and_confine_fork(server: int, descriptors: list[int]) -> list[str]:
    """Set up and confine a newly forked child, and return the path and the arguments of the script that it must run.

    The child reads its instructions from a socket. It closes the socket on success, and writes the error to it on
    failure.
    """
    instructions, *streams = descriptors[:4]
    try:
        with open(instructions, "rb", closefd=False) as file:
            script, environment, directory, restrictions = marshal.loads(file.read())
        os.setsid()
        os.chdir(directory)
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        os.environ.update(environment)
        apply_sandbox(server, restrictions, descriptors[4] if len(descriptors) > 4 else None)
    except BaseException as error:
        os.write(instructions, repr(error).encode())
        os._exit(1)
    for descriptor in descriptors:
        os.close(descriptor)
    return list(script)


def main() -> None:
    """Run the fork server. In each fork, run a bot's script and then exit."""
    die_with_parent(int(sys.argv[1]))
    server = os.getpid()
    compile("", "", "exec")  # The first call sets up the syntax tree's classes, so that no fork has to.
    gc.freeze()  # Otherwise a garbage collection in a fork would write to every page, and so copy it.
    run_script(_set_up_and_confine_fork(server, _serve_requests_until_forked(_socket.socket(fileno=int(sys.argv[2])))))
    # With no threads to wait for, skip Python's normal shutdown, which takes longer than starting a bot.
    if "threading" not in sys.modules:
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)
