"""The `arena` fixture: a temporary directory for a test, with the API and the command to use in it.

Use the API (`arena.run`, `arena.submit`, `arena.standings`) unless the test is about a command. `arena(...)` runs a
command in this process. `arena.process(...)` and `arena.start(...)` start a new process, which is slow.
"""

import io
import os
import subprocess
import sys
import textwrap
import time
from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from dataclasses import asdict
from pathlib import Path

import pytest

from arena import League, compare
from arena.cli import run_command


class Arena:
    """A test's directory and league, with helpers that write bots and call Arena's API and commands there."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.league = self.folder / "league"
        self.api = League(self.league)
        self.notes = []  # The progress notes of the latest call of the API.
        self.environment = dict(os.environ)
        self.command = [sys.executable, "-P", "-m", "arena"]
        self.started = []

    def _call(self, function, *arguments, **settings):
        """Call a function of the API in the test's directory, and collect its progress notes in `notes`."""
        self.notes = []
        with chdir(self.folder):
            return function(
                *arguments, progress=lambda now: now.kind == "note" and self.notes.append(now.text), **settings
            )

    def run(self, *bots, league="league", jobs=1, **settings):
        return self._call(League(self.folder / league).run, bots, jobs=jobs, **settings)

    def run_until(self, condition, *bots, jobs=1, **settings):
        """Interrupt a run once `condition(games)` holds, if it has not ended.

        The condition is tested only twice a second. If the run must not end first, hold a bot at `gate()`.
        """

        def watch(now):
            self.notes += [now.text] * (now.kind == "note")
            if now.kind == "games" and not stopped and condition(now.games):
                stopped.append(True)
                raise KeyboardInterrupt

        self.notes, stopped = [], []
        with chdir(self.folder), suppress(KeyboardInterrupt):
            self.api.run(bots, jobs=jobs, progress=watch, **settings)
        return self.api.standings()

    def submit(self, bot, **settings):
        return self._call(self.api.submit, bot, **settings)

    def contest(self, *file, **settings):
        return self._call(self.api.contest, *file, **settings)

    def compare(self, a, b, jobs=1, **settings):
        return self._call(compare, a, b, jobs=jobs, **settings)

    def __call__(self, *arguments, code=0):
        """Run an `arena` command in this process, and assert that it exits with `code`. `code=None` accepts any."""
        with chdir(self.folder), redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as errors:
            done = subprocess.CompletedProcess(
                arguments, run_command([*map(str, arguments)]), out.getvalue(), errors.getvalue()
            )
        assert code is None or done.returncode == code, done.stdout + done.stderr
        return done

    def process(self, *arguments, code=0, input=""):
        """Run an `arena` command in a new process, and assert that it exits with `code`."""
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
        """Run a command, assert that it fails cleanly on bad input, and return its error message."""
        done = self(*arguments, code=2)
        assert "Traceback" not in done.stderr
        assert done.stdout == ""
        return done.stderr

    def start(self, *arguments, **how):
        """Start an `arena` command in the background. The fixture ends the process if the test does not."""
        pipe = subprocess.PIPE
        command = [*self.command, *map(str, arguments)]
        process = subprocess.Popen(
            command,
            cwd=self.folder,
            env=self.environment,
            **{"stdin": subprocess.DEVNULL, "stdout": pipe, "stderr": pipe, "text": True} | how,
        )
        self.started.append(process)
        return process

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return name

    def bot(self, name, body="return turn.legal[0]", top="", play=""):
        """Write a bot that uses the Python kit, and return its file name.

        `body` is the body of choose(turn), `top` is code for the top of the file, and `play` holds more arguments for
        play().
        """
        indented = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
        lines = [textwrap.dedent(top), "from arena_protocol import play", "def choose(turn):", indented]
        return self.write(name, "\n".join([*lines, f"play(choose, {play})", ""]))

    def games(self, league="league", **filters):
        return [asdict(game) for game in League(self.folder / league).games(**filters)]

    def standings(self, **filters):
        """Return the rows of the standings as dicts, keyed by bot name."""
        return {row.bot: asdict(row) for row in self.api.standings(**filters).rows}

    def wait_until(self, condition, seconds=90, pause=0.05):
        """Poll `condition` until it is truthy, and return its value.

        The timeout only keeps a broken test from hanging. Give a longer `pause` for a slow condition.
        """
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(pause)
        return result

    def gate(self):
        """Create a file, and return it with a line of code that makes a bot wait until the test deletes the file.

        Give that bot a long move time.
        """
        path = self.folder / self.write("gate", "")
        return path, f"while __import__('os').path.exists({str(path)!r}): __import__('time').sleep(0.01)"

    def close(self):
        for process in self.started:
            process.kill()
            process.__exit__(None, None, None)


@pytest.fixture
def arena(tmp_path):
    folder = tmp_path / "my contest"
    folder.mkdir()
    runner = Arena(folder)
    yield runner
    runner.close()


@pytest.fixture(scope="module")
def module_arena(tmp_path_factory):
    """Yield an `Arena` that a whole module shares, so that its tests read the same league."""
    runner = Arena(tmp_path_factory.mktemp("a contest"))
    yield runner
    runner.close()
