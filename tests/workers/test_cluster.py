"""Tests with a real Dask scheduler and real workers, all on loopback."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest
import trio
from distributed import Client

import arena as package
from arena.workers.identity import identity, objection_to
from arena.workers.members import POLL_SECONDS, Member
from tests.support.cluster import essence, read_until
from tests.support.games import COIN, throwers
from tests.support.marks import NO_LANDLOCK

pytestmark = pytest.mark.slow

WEAKER = f"{NO_LANDLOCK}\nfrom dask.__main__ import main; main()"


def test_workers_come_and_go_and_the_games_are_those_of_a_local_run(arena, cluster):
    # The bot is a directory with a data file. It waits for as long as the test needs the tournament to last.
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
    assert "is refused: it has Arena 0.0.1" in said and "is refused: its sandbox lacks these protections: files" in said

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
    """Write the files of an installed package that provides a game, and return their directory."""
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
    cluster.wait_for_workers(3)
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


def test_a_worker_with_a_thread_for_each_core_pins_each_bot_to_one_core(arena):
    bot = arena.bot("pinned.py", "assert len(os.sched_getaffinity(0)) == 1\nreturn turn.legal[0]", "import os")
    arena.run(bot, "random", players=2, deals=2, cluster="local", jobs=None)
    assert [game["faults"] for game in arena.games()] == [[]] * 4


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


IMPATIENT = "from arena.workers import members; members.SILENCE_SECONDS = 6; from arena.cli import main; main()"


@pytest.mark.parametrize("wakes", [False, True], ids=["for good", "and wakes"])
def test_a_suspended_worker_loses_its_games_to_a_busy_one(arena, cluster, wakes):
    """The scheduler has no worker-ttl. The busy worker's bot spins for as long as the other worker is silent."""
    gate, _ = arena.gate()
    arena.bot("me.py", f"while os.path.exists({str(gate)!r}): pass\nreturn turn.legal[0]", "import os")
    command = "run", "me.py", "random", "--players", "2", "--deals", "20", "--seed", "s", "--move-time", "1h"
    sleepy, busy = cluster.worker("sleepy"), cluster.worker("busy")
    cluster.wait_for_workers(2)
    arena.command = [sys.executable, "-P", "-c", IMPATIENT]
    run = arena.start(*command, "--cluster", cluster.address())
    arena.wait_until(lambda: all(len(psutil.Process(one.pid).children(recursive=True)) > 2 for one in (sleepy, busy)))
    sleepy.send_signal(signal.SIGSTOP)
    said = read_until(run, "has not answered")
    if wakes:
        sleepy.send_signal(signal.SIGCONT)
        assert "Worker sleepy" in read_until(run, "has joined")
    gate.unlink()
    assert run.wait() == 0
    said += run.stderr.read()
    assert re.findall(r"Worker (\w+) \S+ has not answered", said) == ["sleepy"] and "only once" not in said
    arena(*command, "--league", "local")
    assert len(arena.games()) == 40 and essence(arena.games()) == essence(arena.games("local"))


def test_a_worker_that_was_suspended_before_the_run_does_not_hold_it_up(arena, cluster):
    sleepy, _ = cluster.worker("sleepy"), cluster.worker("awake")
    cluster.wait_for_workers(2)
    sleepy.send_signal(signal.SIGSTOP)
    arena.command = [sys.executable, "-P", "-c", IMPATIENT]
    said = arena.process("run", "random", "greedy", "--players", "2", "--deals", "2", "--cluster", cluster.address())
    assert re.search(r"Worker sleepy \S+ has not answered", said.stderr) and len(arena.games()) == 4


def test_a_pause_of_the_scheduler_or_of_this_machine_is_not_a_workers_silence():
    member = Member(None, "tls://127.0.0.1:1", "one", heartbeat=1.0)
    member.note_heartbeat(1.0, seconds=3600)
    assert not member.is_silent
    for _ in range(round(25 / POLL_SECONDS)):
        member.note_heartbeat(1.0, POLL_SECONDS)
    assert member.is_silent
    member.note_heartbeat(2.0, POLL_SECONDS)
    assert not member.is_silent


KEEPS_ITS_RESULTS = """
import asyncio
def dask_setup(worker):
    async def never_answer(comm, keys, **arguments):
        with open("asked", "a") as asked:
            asked.write("." * len(keys))
        await asyncio.Event().wait()
    worker.handlers["get_data"] = never_answer
"""


async def test_results_that_one_worker_never_delivers_do_not_hold_up_those_of_another(cluster):
    """A worker may be suspended between finishing a task and delivering it. Dask's client has five fetches at most."""
    (cluster.folder / "keeps.py").write_text(KEEPS_ITS_RESULTS)
    (asked := cluster.folder / "asked").touch()
    cluster.worker("sleepy", "--preload", "keeps.py")
    cluster.worker("awake")
    cluster.wait_for_workers(2)
    with Client(cluster.address()) as client:
        sleepy, awake = (Member(client, name, name, 0) for name in ("sleepy", "awake"))
        async with trio.open_nursery() as nursery:
            for count in range(1, 6):
                nursery.start_soon(sleepy.task, abs, count)
                while len(asked.read_text()) < count:
                    await trio.sleep(0.05)
            assert await awake.task(abs, -7) == 7
            nursery.cancel_scope.cancel()
