"""Tests that a command's last message and exit code are correct, however it ends."""

import os
import shutil
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import arena as package

pytestmark = pytest.mark.slow

SIGNALS = pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT], ids=lambda how: how.name)


def stop(arena, process, how):
    """Signal a process as a terminal or a service manager would, and return what it printed."""
    family = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, how)
    out, errors = process.communicate()
    assert process.returncode == 130 and "Traceback" not in errors, errors
    for member in family:
        with suppress(psutil.NoSuchProcess):
            assert member.status() == psutil.STATUS_ZOMBIE
    assert list((arena.folder / "tmp").glob("arena-*")) == []
    return out, errors


@pytest.fixture
def start(arena):
    (arena.folder / "tmp").mkdir()
    arena.environment["TMPDIR"] = str(arena.folder / "tmp")
    return lambda *arguments: arena.start(*arguments, start_new_session=True)


def test_sigterm_during_a_comparison_prints_what_is_known(arena, start):
    process = start("compare", "random", "twin=random", "--players", 2, "--margin", 0, "--jobs", 1)
    assert any("so far" in line for line in process.stderr)
    out, _ = stop(arena, process, signal.SIGTERM)
    assert out.startswith("Undecided between random and twin. The test was interrupted.\n  Difference")


@SIGNALS
def test_a_signal_during_a_package_install(arena, start, how):
    arena.bot("me.py", top='# /// script\n# dependencies = ["anything"]\n# ///\n')
    with socket.create_server(("127.0.0.1", 0)) as index:  # This package index never answers.
        arena.environment = {key: value for key, value in arena.environment.items() if not key.startswith("PIP_")}
        arena.environment |= {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": f"http://127.0.0.1:{index.getsockname()[1]}",
            "no_proxy": "127.0.0.1",
        }
        process = start("run", "me.py", "random")
        with index.accept()[0]:
            assert stop(arena, process, how) == ("", "Installing anything for me\narena: interrupted.\n")
    assert list((arena.league / "cache").iterdir()) == []


def test_sigterm_during_a_build(arena, start):
    arena.write("me/bot.toml", "command = './bot'\nbuild = 'sleep 100; sleep 100'")
    process = start("check", "./me")
    arena.wait_until(lambda: len(psutil.Process(process.pid).children(recursive=True)) == 2)
    assert stop(arena, process, signal.SIGTERM)[1].endswith("arena: interrupted.\n")


@SIGNALS
def test_a_signal_while_a_cluster_starts(arena, start, how):
    process = start("run", "random", "greedy", "--cluster", "local", "--for", "1h")
    arena.wait_until(lambda: psutil.Process(process.pid).num_threads() > 3)  # Dask's event loop has started.
    assert "nterrupted" in stop(arena, process, how)[1]


def test_sigterm_while_a_scheduler_does_not_answer(arena, start):
    with socket.create_server(("127.0.0.1", 0)) as scheduler:
        process = start("run", "random", "greedy", "--cluster", f"tcp://127.0.0.1:{scheduler.getsockname()[1]}")
        with scheduler.accept()[0]:
            assert stop(arena, process, signal.SIGTERM) == ("", "arena: interrupted.\n")


STUCK = """
import signal, sys, time
from arena.games import Game

def stick(how):
    print("stuck", file=sys.stderr, flush=True)
    while True:
        time.sleep(how)

signal.signal(signal.SIGALRM, signal.SIG_IGN)  # Some libraries do this. It works only in the main thread.

class Stuck(Game):
    name = "stuck"
"""


@pytest.mark.parametrize(
    ("command", "code"),
    [("run random greedy", "stick(1e6)"), ("check random", "stick(1e6)"), ("play", "    def setup(self): stick(0)")],
)
def test_a_game_that_never_returns_can_be_stopped(arena, start, command, code):
    process = start(*command.split(), "--game", arena.write("stuck.py", STUCK + code))
    assert process.stderr.readline() == "stuck\n"
    assert stop(arena, process, signal.SIGINT)[1] == "arena: interrupted.\n"


def test_a_game_that_sleeps_for_ever_is_left_behind(arena, start):
    process = start("play", "--game", arena.write("stuck.py", STUCK + "    def setup(self): stick(1e6)"))
    assert process.stderr.readline() == "stuck\n"
    process.terminate()
    assert process.wait() == 130


def test_a_game_may_need_the_main_thread_to_load(arena):
    rules = (Path(__file__).parents[1] / "fixtures/release-1.0/league/games").glob("*.py")
    game = arena.write("game.py", STUCK.partition("class")[0] + next(rules).read_text())
    arena.process("run", "random", "greedy", "--game", game, "--deals", 1, "--jobs", 1)
    assert "of stones" in arena.process("submit", arena.bot("me.py")).stdout


def unread(arena, *arguments, **how):
    """Run a command whose reader has gone, as after `2>&1 | head -1`, and return its exit code."""
    reading, writing = os.pipe()
    os.close(reading)
    process = arena.start(*arguments, stdout=writing, stderr=writing, **how)
    os.close(writing)
    return process.wait()


def test_a_tournament_is_played_to_its_end_for_nobody(arena):
    game = Path(__file__).parents[1] / "fixtures/release-1.0/league/games"
    chatty = next(game.glob("*.py")).read_text().replace("self.mover = 0", "self.mover = 0; print('dealt', flush=True)")
    assert unread(arena, "run", "random", "greedy", "--game", arena.write("chatty.py", chatty), "--deals", 3) == 0
    assert len(arena.games()) == 6 and "finished" in arena("status").stdout
    assert unread(arena, "games") == 0


def test_a_failure_keeps_its_exit_code_for_nobody(arena):
    assert unread(arena, "check", arena.bot("me.py", "return None")) == 1
    assert unread(arena, "standings") == 2


def test_a_human_whom_nobody_shows_the_game_leaves_it(arena):
    with subprocess.Popen(["yes", "x"], stdout=subprocess.PIPE) as typing:
        assert unread(arena, "play", stdin=typing.stdout) == 0


def test_a_closed_stdout_is_no_error(arena):
    process = arena.start("rules", preexec_fn=lambda: os.close(1))
    assert (process.stderr.read(), process.wait()) == ("", 0)


def test_a_result_that_a_full_disk_loses_is_a_failure(arena):
    with open("/dev/full", "w") as full:
        process = arena.start("rules", stdout=full)
    assert "No space left" in process.stderr.read() and process.wait() == 3


@pytest.mark.parametrize(
    ("file", "line"),
    [("referee/play.py", "        self._games_begun += 1"), ("tournament/rounds.py", "        self._games += games")],
    ids=["in a worker", "in the arena"],
)
def test_an_error_in_arena_is_not_blamed_on_the_game(arena, file, line):
    copy = shutil.copytree(Path(package.__file__).parent, arena.folder / "broken/arena")
    (copy / file).write_text((copy / file).read_text().replace(line, f"{line}; 1 / 0"))
    arena.environment["PYTHONPATH"] = str(copy.parent)
    said = arena.process("run", arena.bot("a.py"), arena.bot("b.py"), "--jobs", 1, code=3).stderr
    assert "an error in Arena itself" in said and "ZeroDivisionError" in said and "game's code" not in said
