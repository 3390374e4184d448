"""Tests of submitting bots, including their builds and packages."""

import json
import os
import shutil
import sys
import zipapp
import zipfile

import pytest

DECLARES = '# /// script\n# dependencies = ["{}"]\n# ///\n'


def versions(arena):
    return [(bot["bot"], bot["status"]) for bot in json.loads(arena("bots", "--format", "json").stdout)]


@pytest.mark.slow
def test_a_failing_version_replaces_nothing_and_identical_files_are_no_new_one(arena):
    first = arena.submit(arena.bot("me.py"), players=2)
    assert (first.bot, first.passed, first.status) == ("me", True, "entered")
    assert "unchanged" in arena("submit", arena.bot("copy.py"), "--name", "ME", "--players", 2).stdout
    failed = arena.submit(arena.bot("me.py", "return None"))
    assert (failed.passed, failed.version) == (False, first.version) and "stays" in str(failed)
    assert versions(arena) == [("me", "entered")]
    arena.submit(arena.bot("me.py", "return turn.legal[-1]"), players=2)
    assert versions(arena) == [("me", "not entered"), ("me", "entered")]


@pytest.mark.slow
def test_a_class_is_one_command_and_a_bad_bot_stops_nobody(arena):
    arena.bot("class/a broken one.py", "return 1 / 0")
    arena.write("class/b.zip", "no zip")
    arena.bot("class/folder/main.py", "return pick(turn.legal)", "from helper import pick")
    arena.write("class/folder/helper.py", "pick = max")
    with zipfile.ZipFile(arena.folder / "class/zipped.zip", "w") as archive:
        archive.write(arena.folder / arena.bot("it.py"), "wrapper/it.py")
    with pytest.raises(ValueError, match="holds 4 bots"):
        arena.submit("class")
    said = arena("submit", "class", code=1).stdout
    assert "ZeroDivisionError" in said and "not a zip" in said and "2 bots passed and 2 failed." in said
    assert versions(arena) == [("folder", "entered"), ("zipped", "entered")]


@pytest.mark.slow
def test_a_build_runs_in_the_sandbox(arena):
    secret = arena.folder / arena.write("secret", "x")
    arena.bot("me/template.txt")
    arena.write(
        "me/bot.toml", f"command = 'python -m built'\nbuild = '''cat \"{secret}\" && cp template.txt built.py'''"
    )
    said = arena("submit", "./me", code=1).stdout
    assert "its build failed" in said and "Permission denied" in said
    arena.write("me/bot.toml", "command = 'python -m built'\nbuild = 'cat template.txt | cat > built.py'")
    assert arena.submit("./me").passed


@pytest.mark.slow
def test_a_bot_that_declares_numpy_gets_its_own_and_plays_in_the_sandbox(arena):
    top = DECLARES.format("numpy") + "import numpy\nassert '/cache/packages-' in numpy.__file__"
    arena.bot("me.py", "return numpy.array(turn.legal).max()", top)
    assert "not allowed here. Allowed: scipy" in arena("submit", "me.py", "--packages", "scipy", code=1).stdout
    assert "Installing numpy" in arena("submit", "me.py", "--packages", "NumPy").stderr
    assert "Installing" not in arena("run", "me", "random", "--players", "2", "--deals", "1").stderr
    assert [game["faults"] for game in arena.games()] == [[], []]


@pytest.mark.slow
def test_packages_come_only_from_wheels_of_the_index(arena, monkeypatch):
    assert "names a URL" in arena("submit", arena.bot("me.py", top=DECLARES.format("x @ file:///x.whl")), code=1).stdout
    arena.write("index/onlysource-1.0.tar.gz", "")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", (arena.folder / "index").as_uri())
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    said = arena("submit", arena.bot("me.py", top=DECLARES.format("onlysource")), code=1).stdout
    assert "No matching distribution" in said and "has a wheel" in said


@pytest.mark.slow
def test_a_submitted_bot_that_can_no_longer_be_built_does_not_stop_the_run(arena):
    arena.bot("class/a.py")
    arena.bot("class/b.py")
    arena.bot("class/fragile/bot.py")
    needs = arena.folder / arena.write("tool", "")
    arena.write("class/fragile/bot.toml", f"command = 'python bot.py'\nbuild = ['test', '-e', '{needs}']")
    arena("submit", "class", "--players", "2")
    needs.unlink()
    shutil.rmtree(arena.league / "cache")
    standings = arena.run(players=2, deals=1)
    assert any("left out, but gets no fault. fragile: its build failed" in note for note in arena.notes)
    assert standings.notes[-1].startswith("fragile was left out")
    assert arena.standings().keys() == {"a", "b"}


def test_a_zipapp_is_stored_byte_for_byte_and_plays(arena):
    arena.bot("app/__main__.py")
    zipapp.create_archive(
        arena.folder / "app", app := arena.folder / "me.pyz", os.path.realpath(sys.executable), compressed=True
    )
    assert arena.submit("me.pyz", players=2).passed
    assert (arena.league / "bots/1/me.pyz").read_bytes() == app.read_bytes()
    assert [(row.games, row.faults) for row in arena.run("me", "random", players=2, deals=1).rows] == [(2, 0)] * 2


@pytest.mark.slow
def test_a_build_that_fails_leaves_nothing_however_deep_it_dug(arena):
    arena.write("me/dig.py", "import os\nfor _ in range(1500):\n    os.mkdir('a')\n    os.chdir('a')\nexit(1)")
    arena.write("me/bot.toml", "command = 'python dig.py'\nbuild = ['python', 'dig.py']")
    assert "its build failed" in arena.submit("./me").report
    assert list((arena.league / "cache").iterdir()) == []
