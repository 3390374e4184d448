"""The wheel is whole: it plays with no checkout in sight."""

import os
import site
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_the_wheel_plays_and_publishes_outside_the_checkout(arena, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    venv.create(tmp_path / "venv", symlinks=True)
    (packages,) = (tmp_path / "venv").glob("lib/*/site-packages")
    with zipfile.ZipFile(wheel) as archive:
        assert all(name.startswith("arena") for name in archive.namelist())
        archive.extractall(packages)
    # The dependencies come from this environment. A folder named so has its own .pth files, the checkout's, ignored.
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    arena.command = [tmp_path / "venv/bin/python", "-P", "-m", "arena"]
    arena.environment = {key: value for key, value in arena.environment.items() if key != "PYTHONPATH"}

    arena.process("new", "me.py")
    arena.process("new", "it.js")
    arena.process("new", "--example", "whist")
    arena.process("run", "me.py", "random", "greedy", "tactician", "--deals", "1")
    assert [game["faults"] for game in arena.games()] == [[]] * 4
    arena.process("publish", "site")
    assert list((arena.folder / "site/assets").glob("tricks-*.js"))
    assert any("Grandpa Beck" in page.read_text() for page in (arena.folder / "site").rglob("*.html"))
    assert os.path.exists(arena.folder / "it/bot.toml") and os.path.exists(arena.folder / "whist/tournament.toml")
