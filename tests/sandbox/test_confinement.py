"""Tests of each protection of the sandbox, which a bot tries on files, processes and servers that the test sets up."""

import os
import re
import socket
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from arena.sandbox import policy
from arena.sandbox.landlock import _read_rules_excluding_secrets
from arena.sandbox.seccomp import compile_filter
from tests.support.marks import NO_LANDLOCK, NO_TOOLCHAINS, needs_whole_sandbox

pytestmark = needs_whole_sandbox


@pytest.fixture
def stops(tries):
    """Return a function that asserts that each attempt fails in the sandbox and succeeds without it."""

    def stops(attempts):
        assert tries(attempts) == set()
        assert tries(attempts, sandbox=False) == attempts.keys()

    return stops


def test_a_bot_cannot_touch_other_files(stops, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("seed")
    stops(
        {
            "read": f"open({str(secret)!r}).read()",
            "list": f"os.listdir({str(tmp_path)!r})",
            "read through a link": f"os.symlink({str(secret)!r}, 'link'); open('link').read()",
            "the checkout": f"open({__file__!r}).read()",
            "the home folder": f"os.listdir({str(Path.home())!r})",
            "other scratch folders": "os.listdir('..')",
            "append": f"open({str(secret)!r}, 'a').close()",
            "truncate": f"os.truncate({str(secret)!r}, 1)",
            "create": f"open({str(tmp_path / 'new')!r}, 'w').close()",
            "change its own script": "open(__file__, 'a').close()",
            "remove": f"os.remove({str(secret)!r})",
        }
    )


def test_a_bot_cannot_change_a_mode_or_a_time(tries, tmp_path):
    (file := tmp_path / "file").touch(0o600)
    before = file.stat()
    tries({"mode": f"os.chmod({str(file)!r}, 0o777)", "time": f"os.utime({str(file)!r}, (1, 1))"})
    assert (file.stat().st_mode, file.stat().st_mtime) == (before.st_mode, before.st_mtime)


def test_a_bot_cannot_use_the_network(stops, tmp_path_factory):
    path, abstract = str(tmp_path_factory.mktemp("s") / "socket"), f"\0arena-test-{os.urandom(8).hex()}"
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as named,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as nameless,
    ):
        udp.bind(("127.0.0.1", 0))
        named.bind(path)
        named.listen()
        nameless.bind(abstract)
        stops(
            {
                "tcp": f"socket.socket().connect({tcp.getsockname()})",
                "udp": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
                "listen": "socket.create_server(('127.0.0.1', 0))",
                "unix": f"socket.socket(socket.AF_UNIX).connect({path!r})",
                "from a pair": f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', {abstract!r})",
            }
        )


def test_a_bot_cannot_start_signal_or_inspect_another_process(stops):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        stops(
            {
                "signal": f"os.kill({other.pid}, 0)",
                "signal by descriptor": f"c(libc.syscall(434, {other.pid}, 0))",  # pidfd_open, which some Pythons lack
                "signal by ownership": f"fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {other.pid})",
                "its environment": f"open('/proc/{other.pid}/environ').read()",
                "its command": f"open('/proc/{other.pid}/cmdline').read()",
                "its folder": f"os.readlink('/proc/{other.pid}/cwd')",
                "its limits": f"resource.prlimit({other.pid}, resource.RLIMIT_NOFILE)",
                "its priority": f"os.setpriority(os.PRIO_PROCESS, {other.pid}, 19)",
                "its clock": f"time.clock_gettime({(~other.pid << 3) | 2})",
                "fork": "os.fork() or os._exit(0)",
                "run a program": "subprocess.run(['true'])",
                "outlive the arena": "c(libc.prctl(1, 0, 0, 0, 0))",
            }
        )
        other.communicate(b"\n")


def test_a_bot_has_no_shared_memory_and_no_more_than_its_limit(stops):
    stops(
        {
            "shared mapping": "mmap.mmap(-1, 4096)",
            "memfd": "c(libc.memfd_create(b'x', 0))",
            "system v": "c(segment := libc.shmget(0, 4096, 0o600)); libc.shmctl(segment, 0, None)",
            "/dev/shm": "os.close(os.open('/dev/shm', os.O_TMPFILE | os.O_RDWR))",
            "3 GB, untouched": "mmap.mmap(-1, 3 * 2**30, mmap.MAP_PRIVATE | 0x4000)",
            "a false stack": "mmap.mmap(-1, 200 * 2**20, mmap.MAP_PRIVATE | 0x100)",
        }
    )


def test_locks_carry_no_message(tries):
    meets_a_lock = """
    first, second = open(__file__), open(__file__)
    fcntl.flock(first, fcntl.LOCK_EX)
    try:
        fcntl.flock(second, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        pass
    else:
        raise ValueError
    """
    finds_a_lock = """
    import struct
    first, second = open(__file__), open(__file__)
    fcntl.fcntl(first, fcntl.F_OFD_SETLK, struct.pack("h62x", fcntl.F_RDLCK))
    if fcntl.fcntl(second, fcntl.F_OFD_GETLK, struct.pack("h62x", fcntl.F_WRLCK))[0] == fcntl.F_UNLCK:
        raise ValueError
    """
    attempts = {
        "flock": textwrap.dedent(meets_a_lock),
        "find a lock": textwrap.dedent(finds_a_lock),
        "lease": "fcntl.fcntl(open(__file__), fcntl.F_GETLEASE)",
        "watch": "c(libc.inotify_init1(0))",
    }
    assert tries(attempts) == set()
    assert tries(attempts, sandbox=False) == attempts.keys()


def test_a_bot_has_no_capabilities_and_can_do_ordinary_things(tries):
    attempts = {
        "no capabilities": "assert 'CapPrm:\\t0000000000000000' in open('/proc/self/status').read()",
        "its own files": "open(__file__).read(); open('bot.py').read()",
        "scratch": "import shutil, tempfile; open('a', 'w').close(); shutil.copy2('a', tempfile.mkdtemp())",
        "sqlite": "import sqlite3; sqlite3.connect('db').executescript('create table t (x); insert into t values (1)')",
        "threads": "import concurrent.futures as f; f.ThreadPoolExecutor().submit(int).result()",
        "asyncio": "import asyncio; asyncio.run(asyncio.sleep(0))",
        "sqlite with a log": "sqlite3.connect('w').executescript('pragma journal_mode=wal; create table t (x)')",
        "a hundred threads": "from threading import Barrier, Thread\nmet = Barrier(100, timeout=60)\n"
        "for _ in range(100): Thread(target=met.wait).start()",
        "the rules core": "from arena.games import Ruleset; Ruleset().start(b'')",
    }
    assert tries(attempts) == attempts.keys()


def test_a_tournaments_bot_finds_no_secret_and_numpy_works(arena, monkeypatch):
    """The league and the rival bot are in the same directory as the bot's script."""
    monkeypatch.setenv("ORGANISERS_PASSWORD", "hunter2")
    arena.bot("rival.py")
    top = f"""
    import glob, os
    import numpy
    assert numpy.linalg.inv(numpy.eye(300) @ numpy.eye(300))[0, 0] == 1
    assert len(os.listdir("/proc/self/task")) == 1
    assert "hunter2" not in repr(os.environ) + open("/proc/self/environ").read()
    assert sorted(os.listdir(".")) == os.listdir(os.path.dirname(__file__)) == ["spy.py"]
    for path in {[str(arena.folder / one) for one in ("rival.py", "league/league.sqlite", "league/bots/2/rival.py")]}:
        try:
            open(path)
        except PermissionError:
            continue
        raise SystemExit(path)
    assert not glob.glob({str(arena.league / "cache/*/rival.py")!r})
    """
    arena.run(arena.bot("spy.py", top=top), "rival.py", players=2, deals=1)
    assert [game["faults"] for game in arena.games()] == [[], []]


def test_a_secret_within_a_runtimes_folder_stays_hidden(tries):
    hidden = str(Path(pytest.__file__).parent)
    attempts = {"hidden": f"open({pytest.__file__!r})", "beside it": "import attr"}
    assert tries(attempts) == attempts.keys()
    assert tries(attempts, hidden=[hidden]) == {"beside it"}


def test_a_link_does_not_uncover_a_secret(tmp_path):
    (tmp_path / "league").mkdir()
    (tmp_path / "library").mkdir()
    (tmp_path / "link").symlink_to("league")
    assert [Path(path).name for path, _ in _read_rules_excluding_secrets(tmp_path, {tmp_path / "league"})] == [
        tmp_path.name,
        "library",
    ]


@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
def test_the_filter_fits_the_kernels_limit(machine):
    assert 0 < len(compile_filter(policy.rules(policy.Permissions(*[True] * 5)), machine).code) // 8 <= 4096


WITHOUT_LANDLOCK = f"{NO_LANDLOCK}\nfrom arena.cli import main; main()"


@pytest.mark.slow
def test_a_missing_protection_is_named_before_play_and_under_the_standings(arena):
    protections, toolchains = arena("doctor").stdout.split("Language")
    assert "NO" not in protections and re.search(r"C +cc +(yes +\d+\.\d+|not on the PATH)", toolchains)
    arena.command = [sys.executable, "-P", "-c", f"{NO_TOOLCHAINS}\n{WITHOUT_LANDLOCK}"]
    assert "files         NO" in arena.process("doctor", code=1).stdout
    done = arena.process("run", "random", "greedy", "--players", "2", "--deals", "1")
    assert done.stderr.index("no Landlock") < done.stderr.index("Finished")
    assert re.search(r"Cheating was possible, because .*sandbox", arena("standings").stdout)
    assert "no Landlock" in arena("standings", "--details").stdout
