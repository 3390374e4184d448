"""Tests of which time a bot is charged for. They check outcomes with wide margins, and none measures speed."""

import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from statistics import median

import psutil
import pytest

from arena.games import Ruleset
from arena.records import Role
from arena.sandbox.clock import MAX_STALLS_FORGIVEN, Stalls
from arena.tournament.costs import Costs
from arena.tournament.summary import time_report

THINK = """
import threading, time
def think(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass
"""


def kinds(played):
    return [fault.kind for record in played.records for fault in record.faults]


def test_the_bank_covers_slow_moves_until_it_is_empty(play, script):
    bot = script("print(turn.time)\nthink(0.15)\nreturn turn.legal[0]", top=THINK)
    (record,), _ = play(bot, move_time=0.05, bank=0.25)
    offered = [float(text) for *_, text in record.logs]
    assert len(offered) == 2 and offered[0] == 0.3 and offered[1] < 0.25  # 0.2, and any stall that is forgiven.
    assert [fault.kind for fault in record.faults] == ["timeout"]
    assert re.fullmatch(
        r"took longer than the 0.05 s move time plus 0\.\d+ s left in its bank", record.faults[0].message
    )


def test_start_up_has_a_limit_of_its_own(play, script):
    assert kinds(play(script(top=THINK + "think(0.3)"), move_time=0.1)) == []


def test_thinking_in_an_opponents_turn_is_charged(play, script):
    body = """
    if not turn.memory:
        turn.memory["thread"] = threading.Thread(target=think, args=[0.3])
        turn.memory["thread"].start()
    elif "joined" not in turn.memory:
        turn.memory["joined"] = turn.memory["thread"].join()
    return turn.legal[0]
    """
    (record,), _ = play(script(body, top=THINK))
    assert record.seconds[0] >= 0.2  # The thread's own clock counts stalls of the machine, which are forgiven.


def test_extra_threads_are_charged_together(play, script):
    """Each thread alone stays within the limit. On a shared core, five slices of 0.1 s can be taken for stalls."""
    top = """
    import hashlib, threading, time
    def crunch():
        while time.thread_time() < 0.1:
            hashlib.sha256(bytes(2**20))  # Hashing releases the GIL.
    """
    body = """
    if not turn.memory:
        turn.memory["threads"] = [threading.Thread(target=crunch) for _ in range(12)]
        [thread.start() for thread in turn.memory["threads"]]
        [thread.join() for thread in turn.memory["threads"]]
    return turn.legal[0]
    """
    assert kinds(play(script(body, top=top), move_time=0.3)) == ["timeout"]


@pytest.fixture
def busy_core(play, script):
    """Make the worker and its bots share one core with four busy processes."""
    play(script())
    (worker,) = [one for one in psutil.Process().children() if "arena.workers" in " ".join(one.cmdline())]
    family, core = [worker, *worker.children()], [min(os.sched_getaffinity(0))]
    busy = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(4)]
    try:
        for process in (*family, *(psutil.Process(one.pid) for one in busy)):
            process.cpu_affinity(core)
        yield
    finally:
        for process in busy:
            process.kill()
            process.wait()
        for process in family:
            process.cpu_affinity([])


def test_waiting_for_a_core_is_not_charged(play, script, busy_core):
    assert kinds(play(script("think(0.015)\nreturn turn.legal[0]", top=THINK, play="games=8"), move_time=0.03)) == []


def test_waiting_for_a_core_is_reported_as_that_and_not_as_thinking(play, script, busy_core):
    played = play(script("think(0.015)\nreturn turn.legal[0]", top=THINK))
    costs, report = Costs(), played.report
    seating = tuple(Role(min(seat, 1), seat, 0) for seat in range(len(report.seats)))
    costs.add(seating, len(played.records), report, report.start_seconds + report.play_seconds)
    assert costs.thinking_seconds[0] == pytest.approx(sum(record.seconds[0] for record in played.records), rel=0.25)
    (line,) = time_report(costs, ["thinker", "other"], costs.total_seconds, 1, Ruleset())
    shares = {name: int(share) for name, share in re.findall(r"[:,] ([A-Za-z -]+) (\d+)%", line)}
    # The bot gets a fifth of the core, or half of it where the kernel shares cores out by session.
    assert shares["waiting for a core"] > 30 and sum(shares.values()) == pytest.approx(100, abs=3)


@pytest.mark.parametrize(("nap", "move_time"), [(0.006, 5), (1e6, 0.2)], ids=["too short to be charged", "hanging"])
def test_a_bots_sleep_is_reported_as_its_thinking(play, script, nap, move_time):
    played = play(script(f"time.sleep({nap})\nreturn turn.legal[0]", top="import time"), move_time=move_time)
    slept = min(nap * played.records[0].decisions[0], move_time)
    assert played.report.seats[0].thinking_seconds > 0.5 * slept


def test_sleep_is_charged_on_a_busy_machine_too(play, script, busy_core):
    played = play(script("time.sleep(0.05)\nreturn turn.legal[0]", top="import time"), time_moves=True)
    assert 0.04 < median(played.report.seats[0].move_seconds) < 0.055


@pytest.mark.slow
def test_a_machine_that_sleeps_causes_no_timeout(arena, play, script):
    """The machine is suspended in the middle of a move, for longer than the move time."""
    play(script())
    (worker,) = [one for one in psutil.Process().children() if "arena.workers" in " ".join(one.cmdline())]
    gate, waiting = arena.gate()

    def is_in_a_move():
        with suppress(psutil.NoSuchProcess):
            return any(os.path.exists(f"{bot.cwd()}/moving") for bot in worker.children(recursive=True))

    def suspend_everything():
        arena.wait_until(is_in_a_move)
        family = [worker, *worker.children(recursive=True)]
        for process in family:
            process.suspend()
        time.sleep(3)
        gate.unlink()
        for process in reversed(family):
            process.resume()
        return len(family)

    with ThreadPoolExecutor() as threads:
        suspended = threads.submit(suspend_everything)
        played = play(script(f"open('moving', 'w').close()\n{waiting}\nreturn turn.legal[0]"), move_time=2)
    assert suspended.result() == 5 and kinds(played) == []


def test_a_stall_of_the_virtual_machine_is_forgiven():
    stalls = Stalls(tick=0.004)
    for exact, ticked in [(0.010, 0.008), (0.021, 0.012), (0.030, 0.028)]:  # The clocks always differ a little.
        stalls.compare(exact, ticked)
    assert stalls.seconds == 0
    stalls.compare(0.138, 0.036)
    assert stalls.seconds == pytest.approx(0.1)


def test_a_bot_that_dodges_every_tick_is_soon_charged_in_full():
    stalls = Stalls(tick=0.004)
    for move in range(1, 100):
        stalls.compare(0.02 * move, 0)
    assert stalls.seconds == pytest.approx(0.02 * MAX_STALLS_FORGIVEN)
