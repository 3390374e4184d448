"""Tests on a mock of Windows: a subprocess with Windows' platform name, and without the features of Unix."""

import subprocess
import sys

import pytest

WINDOWS = """
import os, runpy, signal, sys
# These would load Windows' own modules. On Windows they import without trouble.
import asyncio, click, ctypes, hashlib, importlib.metadata, msgspec, numpy, random, shutil, subprocess, tempfile
import multiprocessing, sysconfig
sysconfig.get_config_vars()
sys.platform = "win32"
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"]))
for name in "SIGALRM SIGCHLD SIGCONT SIGHUP SIGKILL SIGPIPE SIGSTOP SIGUSR1 alarm pthread_sigmask setitimer".split():
    delattr(signal, name)
for name in "fork getuid geteuid killpg register_at_fork sched_getaffinity setsid statvfs sysconf uname wait4".split():
    delattr(os, name)
"""


def on_windows(code, *arguments, **how):
    return subprocess.run(
        [sys.executable, "-P", "-c", WINDOWS + code, *arguments], capture_output=True, text=True, **how
    )


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [[], ["--version"], ["run", "random", "greedy"]])
@pytest.mark.parametrize(
    "start",
    [
        "runpy.run_module('arena', run_name='__main__')",
        "importlib.metadata.entry_points(group='console_scripts')['arena'].load()()",
    ],
    ids=["python -m arena", "arena"],
)
def test_the_command_says_that_it_needs_wsl(start, arguments, tmp_path):
    done = on_windows(start, *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (3, "")
    assert done.stderr.startswith("arena: ") and "WSL" in done.stderr and done.stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["League", "compare", "rate"])
def test_importing_the_api_says_that_it_needs_wsl(name):
    last_line = on_windows(f"from arena import {name}").stderr.splitlines()[-1]
    assert last_line.startswith("ImportError: Arena needs WSL")


def test_the_kit_the_games_and_practice_still_work():
    code = """
import arena, arena_protocol, arena.games.scene
from arena.games import Ruleset
from arena.practice import play_games
print(arena.__version__, Ruleset().start(b"").players, len(play_games([lambda turn: turn.legal[0], "greedy"], 2)))
"""
    done = on_windows(code)
    assert done.stderr == "" and done.stdout.split()[1:] == ["4", "4"]
