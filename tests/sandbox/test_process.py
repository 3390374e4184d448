"""Tests that a process ends with its `async with` block."""

import os
import signal
import socket
import subprocess
import sys

import psutil
import pytest
import trio

from arena.sandbox.errors import ForkServerError
from arena.sandbox.fork_server import FORK, PEEK
from arena.sandbox.process import Child
from arena.sandbox.workdir import Workdir

SLEEP = [sys.executable, "-c", "import time; time.sleep(1e6)"]


def is_dead(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_a_cancelled_block_ends_and_reaps_its_process():
    with trio.CancelScope() as scope:
        async with Child(SLEEP) as child:
            scope.cancel()
            await child.wait()
    assert not psutil.pid_exists(child.pid)


async def test_a_process_keeps_its_id_until_the_block_ends_and_takes_its_group_with_it(arena):
    async with Child(["sh", "-c", "sleep 1000 & echo $!; exit 7"], stdout=subprocess.PIPE) as child:
        orphan = int(child.stdout.readline())
        assert await child.wait() == 7
        assert psutil.Process(child.pid).status() == psutil.STATUS_ZOMBIE and not is_dead(orphan)
    assert not psutil.pid_exists(child.pid)
    arena.wait_until(lambda: is_dead(orphan))


async def test_once_reaped_it_is_never_signalled():
    async with Child(SLEEP) as child:
        child.signal(signal.SIGTERM)
        assert await child.wait() == -signal.SIGTERM
    async with Child(SLEEP) as heir:
        child.pid = heir.pid  # As if the kernel had given the id out again.
        child.signal(signal.SIGKILL)
        await child.__aexit__()
        heir.signal(signal.SIGTERM)
        assert await heir.wait() == -signal.SIGTERM


async def test_a_fork_server_that_dies_between_a_fork_and_its_orders_hangs_nobody(arena):
    async with Workdir() as workdir:
        server = await workdir.fork_server()
        ours, theirs = socket.socketpair()
        with ours, theirs, open(os.devnull) as nothing:
            _, copy = server.ask(FORK, descriptors=[theirs.fileno(), *[nothing.fileno()] * 3])
            (parent := psutil.Process(copy).parent()).kill()
            arena.wait_until(lambda: is_dead(parent.pid))
            with pytest.raises(ForkServerError):
                server.ask(PEEK, copy)
    arena.wait_until(lambda: is_dead(copy))
