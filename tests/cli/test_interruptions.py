"""Tests that real tournaments can be stopped in every way, and then resumed."""

import os
import random
import resource
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress

import psutil
import pytest

from arena.games.luck import deal_from, seat_seed
from tests.support.games import COIN
from tests.support.marks import KILLS

pytestmark = pytest.mark.slow

ENDLESS = "run", "random", "greedy", "--players", "2", "--for", "1h"


def recorded(arena):
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"{(arena.league / 'league.sqlite').as_uri()}?mode=ro", uri=True)) as db,
    ):
        return db.execute("SELECT count(*) FROM games").fetchone()[0]
    return 0


def comparable_results(games):
    return sorted((game["deal"], game["bots"], game["scores"], game["decisions"], game["faults"]) for game in games)


def alive(processes):
    def is_alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if is_alive(process)]


def workers(run):
    return psutil.Process(run.pid).children()


def test_kills_leave_exactly_the_games_of_an_unbroken_run_also_across_a_withdrawal(arena):
    # While a kill is due, this bot plays slowly, so that the kills are spread over the tournament. It also waits in one
    # game of the last deal, so that the tournament outlasts all the kills on any machine.
    gate, waiting = arena.gate()
    last = random.Random(seat_seed(deal_from("s", 1, 0, 395), 0)).random()
    body = f"""
    if not turn.memory and turn.memory.setdefault("draw", turn.rng.random()) == {last!r}:
        {waiting}
    time.sleep(slow * 0.01)
    return turn.rng.choice(turn.legal)
    """
    arena.bot("me.py", body, f"import os, time\nslow = os.path.exists({str(gate)!r})", "games=4")
    arena.bot("broken.py", f"time.sleep(os.path.exists({str(gate)!r}) * 0.15)", "import os, time")
    command = "run", "me.py", "random", "greedy", "broken.py", "--players", "3", "--deals", "400", "--seed", "s"
    command += "--game", arena.write("coin.py", COIN), "--jobs", "2", "--move-time", "1h"
    gate.unlink()
    arena(*command, "--league", "unbroken")
    arena.environment["TMPDIR"] = str(temporary := arena.folder / "tmp")
    temporary.mkdir()
    gate.touch()
    chance = random.Random(4)
    withdrawn = []
    for attempt in range(kills := max(KILLS, 5)):
        before, run = min(max(recorded(arena), round(55 * attempt / (kills - 2))), 1220), arena.start(*command)
        if attempt % 3 or attempt == kills - 2:
            arena.wait_until(lambda: recorded(arena) > before)  # noqa: B023
        time.sleep(chance.random() * 0.5)
        family = psutil.Process(run.pid).children(recursive=True)
        run.kill()
        assert run.wait() == -signal.SIGKILL
        arena.wait_until(lambda: not alive(family))  # noqa: B023
        withdrawn.append(recorded(arena) > 48)
    assert not withdrawn[0] and withdrawn[-2]
    gate.unlink()
    arena.write("me.py", "edited during the night")

    assert "Resuming" in arena(*command).stderr
    assert comparable_results(arena.games()) == comparable_results(arena.games("unbroken"))
    rows = arena.standings()
    assert (rows["me"]["games"], rows["broken"]["games"], rows["broken"]["status"]) == (36 + 3 * 396, 36, "withdrawn")
    arena.wait_until(lambda: not list(temporary.iterdir()))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_prints_the_standings_and_says_how_to_go_on(arena, how):
    run = arena.start(*ENDLESS)
    arena.wait_until(lambda: recorded(arena) > 4)
    family = psutil.Process(run.pid).children(recursive=True)
    for _ in range(3):  # An impatient user presses Ctrl-C several times.
        run.send_signal(how)
        time.sleep(0.005)
    out, errors = run.communicate()
    assert run.returncode == 130 and not alive(family)
    assert "greedy" in out and "The same command resumes" in errors and "Traceback" not in errors
    assert "interrupted" in arena("status").stdout


def test_a_signal_is_as_clean_while_a_bot_hangs(arena):
    run = arena.start("run", arena.bot("me.py", top="import time; time.sleep(1e6)"), "random", "--start-time", "200")
    arena.wait_until(lambda: len(psutil.Process(run.pid).children(recursive=True)) >= 6)
    run.terminate()
    assert "Traceback" not in run.communicate()[1] and run.returncode == 130


def test_during_a_run_others_can_read_but_not_run(arena):
    run = arena.start(*ENDLESS, "--jobs", "1")
    arena.wait_until(lambda: recorded(arena) > 4)
    assert "already running" in arena.refuses(*ENDLESS)
    assert "Tournament 1 is running" in arena("status").stdout
    assert arena.standings()["greedy"]["games"] > 0
    run.kill()
    run.wait()

    fresh = arena.start(*ENDLESS, "--new")
    assert fresh.stderr.readline().startswith("Tournament 2:")


def test_a_deadline_finishes_a_tournament_so_that_the_command_starts_another(arena):
    for number in (1, 2):
        assert f"Tournament {number}:" in arena("run", "random", "greedy", "--for", "0.3s", "--jobs", 1).stderr


@pytest.mark.parametrize("victim", ["worker", "fork server"])
def test_a_dead_workers_heat_is_played_again_and_is_nobodys_fault(arena, victim):
    gate, waiting = arena.gate()
    body = f"""
    games.add(turn.memory.setdefault("number", len(games)))
    if len(games) > 2:
        {waiting}
    return turn.legal[0]
    """
    arena.bot("me.py", body, "games = set()")
    run = arena.start("run", "me.py", "random", "--players", "2", "--deals", "20", "--jobs", "1", "--move-time", "1h")
    arena.wait_until(lambda: recorded(arena) >= 3)
    (worker,) = workers(run)
    (worker if victim == "worker" else worker.children()[0]).kill()
    gate.unlink()
    assert run.wait() == 0
    assert [game["faults"] for game in arena.games()] == [[]] * 40


def test_a_heat_is_tried_again_three_times_at_most(arena):
    run = arena.start("run", arena.bot("me.py", top="while True: pass"), "random", "--jobs", "1", "--start-time", "100")
    killed = set()

    def kill_workers():
        with suppress(psutil.NoSuchProcess):
            for worker in workers(run):
                if worker.children():
                    worker.kill()
                    killed.add(worker.pid)
        return run.poll() is not None

    arena.wait_until(kill_workers)
    assert (run.returncode, len(killed), recorded(arena)) == (3, 4, 0)
    assert "a worker died 4 times" in run.stderr.read()


def test_a_slow_heat_stores_its_games_as_it_goes(arena):
    """A process of this bot hangs in its third game: the second of a heat, which never ends."""
    body = """
    turn.memory.setdefault("number", len(games) + 1)
    games.add(turn.memory["number"])
    time.sleep(1e6 if len(games) > 2 else 0)
    return turn.legal[0]
    """
    arena.bot("me.py", body, "import time\ngames = set()")
    arena.start("run", "me.py", "random", "--players", "2", "--deals", "100", "--move-time", "1000", "--jobs", "1")
    arena.wait_until(lambda: recorded(arena) == 3)
    assert len(arena.games()) == 3


def test_a_full_disk_stops_the_run_and_leaves_a_sound_league(arena):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    done = subprocess.run(
        [*arena.command, *ENDLESS],
        cwd=arena.folder,
        env=arena.environment,
        preexec_fn=small_disk,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 3 and "disk is full" in done.stderr and "Traceback" not in done.stderr
    with closing(sqlite3.connect(arena.league / "league.sqlite")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert recorded(arena) > 0 and os.path.exists(arena.league / "bots" / "1")
    arena("replay", "--verify")
