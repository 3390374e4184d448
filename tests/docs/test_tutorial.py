"""Follows docs/tutorial.md from top to bottom: writes each of its files and runs each of its commands."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"
SAME_ANYWHERE = {"review": ("--for", "4m"), "tune": ("--jobs", 2)}  # On a slow machine too, and on a large one.


def python(arena, arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=arena.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
def test_the_tutorial_ends_with_a_bot_that_beats_greedy(arena):
    printed, standings = {}, []
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", TUTORIAL.read_text(), re.DOTALL | re.MULTILINE):
        if language == "python":
            arena.write(code.splitlines()[0].removeprefix("# "), code)
            continue
        for program, *arguments in map(shlex.split, code.splitlines()):
            if program == "python":
                printed[arguments[-1]] = python(arena, arguments)
                continue
            if program == "cp":
                shutil.copy(*(arena.folder / name for name in arguments))
                continue
            assert program == "arena"
            printed[arguments[0]] = arena(*arguments, *SAME_ANYWHERE.get(arguments[0], ())).stdout
            if arguments[0] == "run":
                standings.append(arena.standings())

    starter, tuned, ahead = standings
    assert starter["me"]["elo"] < starter["greedy"]["elo"]
    assert (tuned["me"]["worst_rank"], tuned["greedy"]["best_rank"]) == (1, 2)
    assert ahead["ahead"]["games"] > 0
    assert not any(row["faults"] for table in standings for row in table.values())
    assert "2 passed" in printed["test_me.py"]
    assert "me is stronger than old" in printed["compare"] and "tuned me is stronger than me" in printed["tune"]
    for output in re.findall(r"^```\n(Reviewed.*?|The best values.*?)^```", TUTORIAL.read_text(), re.S | re.M):
        shown = [line for line in output.splitlines() if line != "..." and "arena replay" not in line]  # Ids vary.
        assert set(shown) <= set((printed["review"] + printed["tune"]).splitlines())
