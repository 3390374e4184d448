"""Tests of `--help`, and of the message that a command is still working."""

import re

import pytest

from arena.cli import arena as commands
from arena.cli import progress

MAX_FLAGS_PER_SECTION = 10


@pytest.mark.parametrize("name", commands.list_commands(None))
def test_every_flag_is_shown_once_in_a_short_section(arena, name):
    sections = re.split(r"(?m)^\w[\w ]*:$", arena(name, "--help").stdout)[1:]
    shown = [re.findall(r"(?m)^  (?:-h, )?(--[\w-]+)", section) for section in sections]
    flags = [one.opts[0] for one in commands.get_command(None, name).params if not getattr(one, "hidden", True)]
    assert sorted(flag for section in shown for flag in section) == sorted([*flags, "--help"])
    assert max(map(len, shown)) <= MAX_FLAGS_PER_SECTION


def test_the_usual_flags_of_a_run_come_first(arena):
    assert re.findall(r"(?m)^  (--[\w-]+)", arena("run", "--help").stdout)[:3] == ["--deals", "--for", "--until"]


def test_a_command_that_needs_no_league_still_takes_the_flag(arena):
    assert "Wrote me.py" in arena("new", "me.py", "--league", "elsewhere").stdout


def test_a_long_wait_shows_a_sign_and_a_short_one_does_not(arena, capsys, monkeypatch):
    with progress.waiting("Quick") as say:
        say("A note.")
    assert capsys.readouterr().err == "A note.\n"
    monkeypatch.setattr(progress, "_LOG_WAIT_MESSAGE_DELAY_SECONDS", 0)
    monkeypatch.setattr(progress, "_FIRST_LOG_INTERVAL_SECONDS", 0)
    with progress.waiting("Slow"):
        arena.wait_until(lambda: re.search(r"Slow: \d+ s so far", capsys.readouterr().err))
