"""A real Dask scheduler and real workers, all on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import arena as package

pytestmark = pytest.mark.slow

WEAKER = """
import os
from arena.sandbox import kernel
from arena.sandbox.seccomp import ALLOW, UNKNOWN, Rule, compile_filter
kernel.prctl(38, 1)
kernel.install_filter(*compile_filter([Rule("landlock_create_ruleset", UNKNOWN)], os.uname().machine, ALLOW))
from dask.__main__ import main
main()
"""


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        self.dask("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")

    def dask(self, *arguments, start=("-m", "dask"), **environment):
        local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        process = subprocess.Popen(
            [sys.executable, *start, *arguments, *local],
            cwd=self.folder,
            env=os.environ | environment,
            stderr=subprocess.DEVNULL,
        )
        self.processes.append(process)
        return process

    def address(self):
        try:
            return json.loads((self.folder / "scheduler.json").read_text())["address"]
        except (OSError, ValueError):
            return None

    def worker(self, name, **how):
        own = "--name", name, "--local-directory", name
        return self.dask("worker", self.address(), "--nthreads", "1", "--no-nanny", *own, **how)


@pytest.fixture
def cluster(arena, tmp_path):
    cluster = Cluster(tmp_path)
    try:
        arena.wait_until(cluster.address)
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()


def read_until(run, *wanted):
    said = ""
    while not all(words in said for words in wanted):
        line = run.stderr.readline()
        assert line, said
        said += line
    return said


def essence(games):
    return sorted((game["deal"], game["bots"], game["scores"], game["faults"]) for game in games)


def test_workers_come_and_go_and_the_games_are_those_of_a_local_run(arena, cluster):
    # It is a folder with data, and waits for as long as the test needs the tournament to last.
    arena.write("me/first.txt", "0")
    gate, waiting = arena.gate()
    arena.bot("me/bot.py", f"{waiting}\nreturn turn.legal[first]", "first = int(open('first.txt').read())")
    command = "run", "./me", "random", "greedy", "--players", "3", "--deals", "40", "--seed", "s", "--move-time", "1h"

    other = cluster.folder / "other"
    shutil.copytree(Path(package.__file__).parent, other / "arena")
    (other / "arena/version.py").write_text('__version__ = "0.0.1"')
    doomed, _ = cluster.worker("doomed"), cluster.worker("steady")
    run = arena.start(*command, "--cluster", cluster.address())
    read_until(run, "Worker doomed", "Worker steady")
    cluster.worker("old", PYTHONPATH=str(other))
    cluster.worker("weak", start=("-c", WEAKER))
    said = read_until(run, "Worker old", "Worker weak")
    assert "is refused: it has Arena 0.0.1" in said and "is refused: its sandbox is weaker, without: files" in said

    arena.wait_until(lambda: len(psutil.Process(doomed.pid).children(recursive=True)) > 2)
    doomed.kill()
    gate.unlink()
    assert run.wait() == 0
    assert "has left" in run.stderr.read()
    arena(*command, "--league", "local")
    assert essence(arena.games()) == essence(arena.games("local"))
    assert len(list((cluster.folder / "steady").rglob("first.txt"))) == 1
    assert not list((cluster.folder / "weak").rglob("first.txt"))


def test_a_local_cluster_plays_for_a_script_with_no_main_guard_and_leaves_nothing(arena):
    script = """
    import psutil
    from arena import League
    print(League().run(["random", "greedy"], players=2, deals=3, cluster="local", jobs=1).games)
    print(psutil.Process().children(recursive=True))
    """
    done = subprocess.run(
        [sys.executable, arena.write("plain.py", script)], cwd=arena.folder, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("6\n[]\n", "")


def test_an_unreachable_scheduler_is_a_clear_error(arena):
    with socket.socket() as nobody_listens:
        nobody_listens.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{nobody_listens.getsockname()[1]}"
        said = arena.process("run", "random", "greedy", "--cluster", address, code=3).stderr
    assert f"cannot reach a Dask scheduler at {address}" in said and "Traceback" not in said
    assert not arena.league.exists()
