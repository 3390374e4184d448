"""The `arena` fixture runs the real command, in a folder of the test's own."""

import json
import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

LONGEST = {"test_interruptions", "test_run", "test_server", "test_submit", "test_zoo", "test_cluster", "test_tutorial"}


def pytest_configure():
    """A shell's background job ignores Ctrl-C, and `nohup` a hang-up. The commands under test would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Many tests wait for a clock or a kill, so one worker a core would leave a third of the machine idle."""
    return min(2 * (os.cpu_count() or 1), 8)


def pytest_collection_modifyitems(items):
    """The longest files go first, so that none is left to run alone at the end."""
    items.sort(key=lambda item: item.path.stem not in LONGEST)


class Arena:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.league = self.folder / "league"
        self.environment = {key: value for key, value in os.environ.items() if not key.startswith("ARENA_")}
        self.command = [sys.executable, "-P", "-m", "arena"]
        self.started = []

    def __call__(self, *arguments, code=0, input=""):
        """Run to the end, and hold the exit code. `code=None` takes any."""
        done = subprocess.run(
            [*self.command, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment,
            input=input,
            capture_output=True,
            text=True,
            timeout=280,
        )
        assert code is None or done.returncode == code, done.stdout + done.stderr
        return done

    def refuses(self, *arguments):
        """The one message for bad input."""
        done = self(*arguments, code=2)
        assert "Traceback" not in done.stderr
        assert done.stdout == ""
        return done.stderr

    def start(self, *arguments):
        """Run in the background. The fixture ends it, if the test does not."""
        pipe = subprocess.PIPE
        command = [*self.command, *map(str, arguments)]
        process = subprocess.Popen(
            command,
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=pipe,
            stderr=pipe,
            text=True,
        )
        self.started.append(process)
        return process

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return name

    def bot(self, name, body="return turn.legal[0]", top="", play=""):
        """Write a bot on the kit: `body` is that of choose(turn), and `play` holds more arguments for play()."""
        indented = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
        lines = [textwrap.dedent(top), "from arena_protocol import play", "def choose(turn):", indented]
        return self.write(name, "\n".join([*lines, f"play(choose, {play})", ""]))

    def games(self, *arguments):
        return [json.loads(line) for line in self("games", "--format", "json", *arguments).stdout.splitlines()]

    def standings(self, *arguments):
        """The rows, by bot."""
        rows = json.loads(self("standings", "--format", "json", *arguments).stdout)["standings"]
        return {row["bot"]: row for row in rows}

    def wait_until(self, condition, seconds=90):
        """The limit only keeps a broken test from hanging."""
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)
        return result

    def close(self):
        for process in self.started:
            process.kill()
            process.communicate()


@pytest.fixture
def arena(tmp_path):
    folder = tmp_path / "my contest"
    folder.mkdir()
    runner = Arena(folder)
    yield runner
    runner.close()


@pytest.fixture(scope="module")
def module_arena(tmp_path_factory):
    """One for a whole module, whose tests read the same league."""
    runner = Arena(tmp_path_factory.mktemp("a contest"))
    yield runner
    runner.close()
