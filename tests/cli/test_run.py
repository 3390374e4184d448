"""End-to-end tests of `arena run`."""

import os
import pty
import subprocess

import pytest


@pytest.mark.slow
def test_from_a_new_bot_to_the_standings(arena):
    arena.process("new", "me.py")
    assert "me is entered" in arena.process("submit", "me.py").stdout
    table = arena.process("run", "me", "random", "greedy", "tactician", "--deals", "36").stdout
    assert "144 rated games" in table

    rows = arena.standings()
    assert rows["greedy"]["low"] > rows["random"]["high"]
    assert sum(row["elo"] for row in rows.values()) == pytest.approx(6000, abs=0.01)
    assert sum(row["wins"] for row in rows.values()) == pytest.approx(144)
    assert {(row["games"], row["faults"]) for row in rows.values()} == {(144, 0)}
    games = arena.games()
    assert [game["id"] for game in games] == list(range(1, 145))
    assert len({game["deal"] for game in games}) == 36
    arena("replay", "--verify")


@pytest.mark.slow
def test_progress_is_a_bar_on_a_terminal(arena):
    ours, theirs = pty.openpty()
    command = [*arena.command, "run", "random", "greedy", "--deals", "5"]
    subprocess.run(
        command,
        cwd=arena.folder,
        env=arena.environment | {"TERM": "xterm"},
        stderr=theirs,
        stdout=subprocess.DEVNULL,
        check=True,
    )
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    assert "━" in shown and "20 of 20 games" in shown
