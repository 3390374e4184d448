"""A bot that the kernel kills because the machine is out of memory.

No test uses up any memory. A bot stands in for the kernel: it raises the count in a file, and then sends SIGKILL.
"""

import subprocess
import sys

import pytest
import trio

from arena.errors import HarnessError
from arena.programs import build
from arena.programs.errors import CannotRunHereError
from arena.records import Program
from arena.sandbox import machine, procfs
from tests.support.games import COIN

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts these kills")

# The game's file runs in the worker, so it can make the worker read a fake counter.
GAME = """
import pathlib, sys
if "arena.workers.main" in sys.modules:
    import arena.sandbox.machine
    arena.sandbox.machine._find_oom_counter_file = lambda: pathlib.Path({counter!r})
"""
KERNEL = """
import os, pathlib, subprocess
counter = pathlib.Path({counter!r})
def kills(): return int(counter.read_text().split()[1])
def count(): counter.write_text(f"oom_kill {{kills() + 1}}\\n")
def oom_kill(pid): count(); os.kill(pid, 9)
"""


@pytest.fixture
def contest(arena):
    counter = str(arena.folder / arena.write("vmstat", "oom_kill 7\n"))
    arena.write("coin.py", GAME.format(counter=counter) + COIN)
    arena.victim = lambda body: arena.bot("victim.py", f"{body}\nreturn 'heads'", KERNEL.format(counter=counter))
    arena.settings = {"game": "coin.py", "deals": 2, "sandbox": "off", "move_time": 60}
    return arena


def fault_kinds(arena):
    return [fault["kind"] for game in arena.games() for fault in game["faults"]]


def test_the_games_of_a_killed_bot_are_played_again_with_no_fault(contest):
    standings = contest.run(contest.victim("if kills() == 7: oom_kill(os.getpid())"), "random", **contest.settings)
    assert (standings.games, fault_kinds(contest)) == (4, [])
    assert sum("the machine ran out of memory" in note for note in contest.notes) == 1


def test_a_comparison_goes_on_too(contest):
    result = contest.compare(contest.victim("if kills() == 7: oom_kill(os.getpid())"), "random", **contest.settings)
    assert result.deals == 2 and not any(result.faults)


@pytest.mark.parametrize("failure", ["raise OSError('no engine')", "raise SystemExit(1)"])
def test_a_bot_whose_child_is_killed_has_no_fault(contest, failure):
    bot = contest.victim(f"if kills() == 7: oom_kill(subprocess.Popen(['sleep', '99']).pid); {failure}")
    assert contest.run(bot, "random", allow=["victim=processes"], **contest.settings).games == 4
    assert fault_kinds(contest) == []


@pytest.mark.parametrize("failure", ["os.kill(os.getpid(), 9)", "count(); os._exit(137)", "count(); 1 / 0"])
def test_a_bot_that_ends_itself_has_a_fault(contest, failure):
    contest.run(contest.victim(failure), "random", **contest.settings)
    assert fault_kinds(contest) == ["crash"] * 4


@pytest.mark.parametrize("command", ["python victim.py", "python -u victim.py"], ids=["forked", "started"])
def test_a_bot_that_was_over_its_limit_when_it_was_killed_has_a_fault(contest, command):
    """The periodic check is off, so only the dead process's peak memory shows that it exceeded the limit."""
    with open(contest.folder / "coin.py", "a") as game:
        game.write("if 'arena.workers.main' in sys.modules:\n")
        game.write("    arena.sandbox.bot_process.exceeded_limit_message = lambda *_: None\n")
    script = contest.folder / contest.victim("hoard = b'x' * 150 * 2**20; oom_kill(os.getpid())")
    contest.write("hog/bot.toml", f"command = '{command}'")
    script.rename(contest.folder / "hog/victim.py")
    contest.run("./hog", "random", **contest.settings | {"memory": "128MB", "deals": 1})
    assert fault_kinds(contest) == ["memory"] * 2


@pytest.mark.slow
def test_a_bot_that_is_always_killed_is_left_out_and_the_others_finish(contest):
    bots = contest.victim("oom_kill(os.getpid())"), "random", "greedy"
    rows = {row.bot: row.games for row in contest.run(*bots, **contest.settings).rows}
    assert rows["random"] == rows["greedy"] >= 4 and not rows.get("victim") and fault_kinds(contest) == []
    assert any("left out, but gets no fault. victim: the kernel killed" in note for note in contest.notes)
    with pytest.raises(HarnessError, match="the machine ran out of memory"):
        contest.compare(*bots[:2], **contest.settings)


@pytest.mark.slow
def test_such_a_bot_costs_a_cluster_no_worker(contest, cluster):
    cluster.worker("only")
    bots = contest.victim("oom_kill(os.getpid())"), "random", "greedy"
    rows = {row.bot: row.games for row in contest.run(*bots, cluster=cluster.address(), **contest.settings).rows}
    assert rows["random"] == rows["greedy"] >= 4 and not rows.get("victim") and fault_kinds(contest) == []
    assert not any("dismissed" in note for note in contest.notes)


def test_a_build_that_is_killed_is_the_machine_s_failure(tmp_path, monkeypatch):
    (counter := tmp_path / "vmstat").write_text("oom_kill 0\n")
    (folder := tmp_path / "bot").mkdir()
    monkeypatch.setattr(machine, "_find_oom_counter_file", lambda: counter)
    program = Program(str(folder), ["sh", "-c", f"echo oom_kill 1 > '{counter}'; kill -9 $$"])
    with pytest.raises(CannotRunHereError, match="ran out of memory during its build"):
        trio.run(build.build, program, False, [])


@pytest.mark.parametrize(("name", "is_version_1"), [("memory.events", False), ("memory.oom_control", True)])
def test_the_count_is_that_of_the_innermost_control_group_that_has_one(tmp_path, monkeypatch, name, is_version_1):
    (tmp_path / "job").mkdir()
    (tmp_path / "job" / name).write_text("oom_kill_disable 0\noom 9\noom_kill 3\noom_group_kill 0\n")
    (tmp_path / name).write_text("oom_kill 40\n")
    groups = [(tmp_path / folder, is_version_1) for folder in ("job/step", "job", ".")]
    monkeypatch.setattr(machine, "memory_groups", lambda: groups)
    monkeypatch.setattr(machine, "_find_oom_counter_file", machine._find_oom_counter_file.__wrapped__)
    assert machine.oom_kills() == 3


def test_a_kill_is_seen_from_the_moment_that_it_is_sent():
    with subprocess.Popen(["sleep", "99"]) as child:
        before = procfs.is_being_killed(child.pid)
        child.kill()
        assert (before, procfs.is_being_killed(child.pid)) == (False, True)
