"""Tests of the idle bot processes that are reused from heat to heat."""

from itertools import count
from pathlib import Path

import psutil
import pytest
import trio

from arena.games.luck import deal_from
from arena.games.ruleset import RulesetSpec
from arena.records import Limits, Program, Role
from arena.referee.heat import Heat, Keep, Release
from tests.support.games import COIN

MB = 2**20


@pytest.fixture
def play(arena, worker, script):
    """Yield a function that plays a script against a plain bot. Its process is cached under the number `bot`."""
    rules, numbers = RulesetSpec(str(arena.folder / arena.write("coin.py", COIN)), 2), count()
    plain = script(play="games=64")

    def play(first, bot=0, deals=1, keep=None):
        seats = [Program(str(Path(one).parent), ["python", "bot.py"]) for one in (first, plain)]
        luck, roles = [deal_from("kept", next(numbers)) for _ in range(deals)], (Role(bot, 0, 0), Role(99, 1, 0))
        heat = Heat(rules, Limits(20, 0, 20, 128 * MB), seats, luck, roles=roles, keep=Keep(keep))
        return trio.run(worker.collect, heat)

    yield play
    trio.run(worker.collect, Release())
    assert not bots()


def bots():
    return [one for one in psutil.Process().children(recursive=True) if is_bot(one)]


def is_bot(process):
    try:
        return "/arena-" in process.cwd()
    except psutil.NoSuchProcess:
        return False


def faults(played):
    return [fault for record in played.records for fault in record.faults]


def test_a_process_is_stopped_while_it_is_kept_and_says_its_last_words_at_the_end(arena, worker, play, script):
    bot = script(top="import atexit\natexit.register(print, 'goodbye')\nprint('hello')")
    first, second = (play(bot).report.seats[0] for _ in range(2))
    assert (first.starts, first.log, second.starts, second.log) == (1, "hello\n", 0, "")
    arena.wait_until(lambda: [one.status() for one in bots()] == [psutil.STATUS_STOPPED] * 2)
    assert (Role(0, 0, 0), "goodbye\n") in trio.run(worker.collect, Release()).report.ended


def test_idle_processes_hold_to_their_room_and_the_slow_starter_stays(play, script):
    large = "held = b'x' * 20 * 2**20"
    slow, quick = script(top=f"{large}\nimport time\ntime.sleep(0.5)"), script(top=large)
    play(slow, 0, keep=100 * MB)
    for bot in range(1, 5):
        report = play(quick, bot, keep=100 * MB).report
        sizes = [one.memory_info() for one in bots()]  # Mapped files do not count: all share one Python.
        assert 50 * MB < sum(size.rss - size.shared for size in sizes) <= 100 * MB
    assert report.crowded and play(slow, 0, keep=100 * MB).report.seats[0].starts == 0


def test_with_no_room_each_heat_starts_afresh(play, script):
    bot = script()
    assert [play(bot, keep=0).report.seats[0].starts for _ in range(2)] == [1, 1] and not bots()


def test_one_that_was_killed_while_idle_is_replaced_with_no_fault(arena, play, script):
    play(bot := script())
    for process in bots():
        process.kill()
    arena.wait_until(lambda: not bots())
    assert not faults(played := play(bot)) and played.report.seats[0].starts == 1


def test_one_that_wakes_itself_to_work_while_idle_is_ended(arena, play, script):
    top = """
    import ctypes, signal, struct, threading
    signal.signal(signal.SIGCONT, lambda *_: None)
    libc, timer = ctypes.CDLL("librt.so.1"), ctypes.c_void_p()
    # A repeating timer would not work, because SIGSTOP drops a pending SIGCONT and its timer then ends.
    for tenths in range(1, 600):
        assert not libc.timer_create(1, struct.pack("Pii48x", 0, signal.SIGCONT, 0), ctypes.byref(timer))
        assert not libc.timer_settime(timer, 0, struct.pack("4l", 0, 0, *divmod(tenths * 10**8, 10**9)), None)
    threading.Thread(target=lambda: any(False for _ in iter(int, 1)), daemon=True).start()
    """
    assert not faults(play(script(top=top)))
    arena.wait_until(lambda: len(bots()) == 1)


LEAKS = {
    "memory": ("held.append(b'x' * 2**20)", 600, 1),
    "memory, in many games at once": ("held.append(b'x' * 2**19)", 1000, 64),
    "memory that it never touches": ("held.append(bytes(2**24))", 300, 1),
    "scratch space": ("open('notes', 'ab').write(bytes(2**20))", 150, 1),
    "files": ("[open(os.urandom(8).hex(), 'w').close() for _ in range(5)]", 300, 1),
    "open files": ("held.append(os.dup(2))", 300, 1),
    "threads": (
        "threading.stack_size(2**16); threading.Thread(target=time.sleep, args=[99], daemon=True).start()",
        300,
        1,
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("leak", LEAKS)
def test_a_bot_that_leaks_in_each_game_is_replaced_before_it_has_a_fault(leak, play, script):
    line, games, at_once = LEAKS[leak]
    bot = script(f"{line}\nreturn 'heads'", "import os, threading, time\nheld = []", f"games={at_once}")
    heats = [play(bot, deals=size) for size in (1, games // 2 - 1, games // 2)]
    assert sum(len(played.records) for played in heats) == games and not any(map(faults, heats))
    assert 1 < sum(played.report.seats[0].starts for played in heats) < games / 15


def test_a_bot_that_loads_much_in_its_first_game_is_not_taken_to_leak(play, script):
    bot = script("held[:] = held or [b'x' * 90 * 2**20]\nreturn 'heads'", "held = []")
    assert play(bot, deals=100).report.seats[0].starts == 1
