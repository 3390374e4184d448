"""However a command ends, its last words and its exit code are true."""

import os
import shutil
import signal
import socket
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import arena as package

pytestmark = pytest.mark.slow

SIGNALS = pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT], ids=lambda how: how.name)


def stop(arena, process, how):
    """Signal it as a terminal or a service manager would. Returns what it printed."""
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
    with socket.create_server(("127.0.0.1", 0)) as index:  # It never answers.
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
    arena.wait_until(lambda: psutil.Process(process.pid).net_connections())
    assert "nterrupted" in stop(arena, process, how)[1]


def test_sigterm_while_a_scheduler_does_not_answer(arena, start):
    with socket.create_server(("127.0.0.1", 0)) as scheduler:
        process = start("run", "random", "greedy", "--cluster", f"tcp://127.0.0.1:{scheduler.getsockname()[1]}")
        with scheduler.accept()[0]:
            assert stop(arena, process, signal.SIGTERM) == ("", "arena: interrupted.\n")


def unread(arena, *arguments):
    """The exit code of a command whose reader has gone, as after `2>&1 | head -1`."""
    reading, writing = os.pipe()
    os.close(reading)
    process = arena.start(*arguments, stdout=writing, stderr=writing)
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


def test_a_result_that_a_full_disk_loses_is_a_failure(arena):
    with open("/dev/full", "w") as full:
        process = arena.start("rules", stdout=full)
    assert "No space left" in process.stderr.read() and process.wait() == 3


@pytest.mark.parametrize(
    ("file", "line"),
    [("referee/play.py", "        self._begun += 1"), ("tournament/round_robin.py", "        self._games += games")],
    ids=["in a worker", "in the arena"],
)
def test_an_error_in_arena_is_not_blamed_on_the_game(arena, file, line):
    copy = shutil.copytree(Path(package.__file__).parent, arena.folder / "broken/arena")
    (copy / file).write_text((copy / file).read_text().replace(line, f"{line}; 1 / 0"))
    arena.environment["PYTHONPATH"] = str(copy.parent)
    said = arena.process("run", arena.bot("a.py"), arena.bot("b.py"), "--jobs", 1, code=3).stderr
    assert "an error in Arena itself" in said and "ZeroDivisionError" in said and "game's code" not in said
