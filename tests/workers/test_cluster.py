"""A real Dask scheduler and real workers, all on loopback."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest
from distributed import Client

import arena as package
from arena.workers.identity import identity, objection_to
from tests.support.games import COIN, throwers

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


def installed_game(folder, walk):
    """What a package with a game leaves on the path."""
    (info := folder / "coin-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: coin\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[arena.games]\ncoin = coin_game\n")
    (folder / "coin_game.py").write_text(COIN.replace('"walk", 0', f'"walk", {walk}'))
    return str(folder)


def test_a_worker_with_another_game_is_refused_and_one_without_an_interpreter_is_dismissed(arena, cluster):
    same, other = installed_game(cluster.folder / "same", 0), installed_game(cluster.folder / "other", 2)
    (tool := arena.folder / arena.write("tools/snake", f'#!/bin/sh\nexec {sys._base_executable} "$@"')).chmod(0o755)
    gate, waiting = arena.gate()
    arena.bot("guest/me.py", f"{waiting}\nreturn 'heads'")
    arena.write("guest/bot.toml", "command = 'snake me.py'")
    arena.write("lost/bot.toml", "command = 'no-such-lua me.lua'")
    cluster.worker("able", PYTHONPATH=same, PATH=f"{tool.parent}:{os.environ['PATH']}")
    cluster.worker("lacking", PYTHONPATH=same)
    cluster.worker("stranger", PYTHONPATH=other)
    with Client(cluster.address()) as client:
        client.wait_for_workers(3)
    arena.environment["PYTHONPATH"] = same
    command = "run", "./guest", "./lost", arena.bot("a.py"), "--game", "coin", "--deals", "20", "--move-time", "1h"
    run = arena.start(*command, "--cluster", cluster.address())
    said = read_until(run, "is dismissed")
    gate.unlink()
    assert run.wait() == 0 and [game["faults"] for game in arena.games()] == [[]] * 40
    assert re.search(r"Worker stranger .* is refused: it has coin 1.0 \(code", said)
    assert re.search('Worker lacking .* is dismissed.*"snake" is not on the PATH', said)
    assert 'lost: it cannot run here: on every worker, "no-such-lua"' in said
    assert "(4 starts)" in run.stderr.read()


def test_another_kit_or_openspiel_is_an_objection(tmp_path):
    def objection(game, prelude=""):
        code = f"{prelude}from arena.workers.identity import *; import json; print(json.dumps(identity({game!r})))"
        done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, check=True)
        return objection_to(json.loads(done.stdout), identity(game), True)

    assert objection("openspiel:chess") is None
    assert "has OpenSpiel 0.1" in objection("openspiel:chess", "import pyspiel; pyspiel.__version__ = '0.1'; ")
    kit = shutil.copytree(Path(find_spec("arena_protocol").origin).parent, tmp_path / "arena_protocol")
    (kit / "_bot.py").write_text((kit / "_bot.py").read_text() + "# Another.")
    assert "it has a kit for Python with code" in objection("cover-cover")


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


def test_each_pairing_plays_on_a_cluster_as_it_does_here(arena, cluster):
    bots = throwers(arena, 1, 2, 3)
    cluster.worker("only")
    for pairing in ("gauntlet", "ladder", "knockout", "swiss"):
        settings = {"game": "throw.py", "pairing": pairing, "deals": 3, "seed": "s"}
        there = arena.run(*bots, cluster=cluster.address(), **settings)
        here = arena.run(*bots, league="local", **settings)
        assert there.bracket == here.bracket and there.games > 0
    assert essence(arena.games()) == essence(arena.games("local"))
