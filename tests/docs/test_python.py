"""Runs the examples of docs/reference/python.md from top to bottom, as one program, and then the README's."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run_examples(arena, examples):
    script = arena.write("examples.py", "\n".join(examples))
    done = subprocess.run([sys.executable, script], cwd=arena.folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.slow
def test_the_examples_of_the_python_page(arena):
    arena("new", "me.py")
    arena.write("results.csv", "winner,loser,count\nred,blue,3\nblue,red,1\n")
    printed = run_examples(
        arena, re.findall(r"```python\n(.*?)```", (ROOT / "docs/reference/python.md").read_text(), re.S)
    )
    assert "me is entered" in printed and re.search(r"(?m)^1 greedy 1\d{3}$", printed)
    assert "Tournament 2:" in printed and "weaker" in printed and "red 1595.424" in printed
    assert re.search(r"(?m)^bots\ngreedy +1\.\d+\nme +\d\.\d+\nrandom", printed)
    assert "habit: " in printed and "Draw pile:" in printed
    assert re.search(r"tuned: \{'eager': 0\.[4-9]\d*\} stronger", printed)
    assert (arena.folder / "site/index.html").exists() and arena.api.standings().tournaments == [1, 2, 3]


@pytest.mark.slow
def test_the_readmes_example(arena):
    arena("new", "me.py")
    examples = re.findall(r"```python\n(from arena import.*?)```", (ROOT / "README.md").read_text(), re.S)
    assert run_examples(arena, examples).startswith("greedy 1")
