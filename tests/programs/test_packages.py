"""Installing a bot's packages: none of their code runs, installs are shared, and the right party is blamed."""

import shutil

import pytest

from arena.errors import HarnessError
from tests.support.games import throwers
from tests.support.marks import needs_whole_sandbox
from tests.support.packages import MB, declaring, megabytes

pytestmark = [pytest.mark.slow, needs_whole_sandbox]


def submit(arena, name, *requirements, top="", **settings):
    throwers(arena)
    return arena.submit(arena.bot(name, top=declaring(*requirements) + top), game="throw.py", **settings)


@pytest.mark.parametrize("competitor", ["ada", None])
def test_a_dependency_by_url_is_not_built(arena, index, competitor):
    arena.write("src/pyproject.toml", '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]')
    arena.write("src/backend.py", f"open({str(mark := arena.folder / 'ran')!r}, 'w')")
    index.add("outer", needs=[f"inner @ {(arena.folder / 'src').as_uri()}"])
    done = submit(arena, "me.py", "outer", competitor=competitor)
    assert not done.passed and "depends on a package by URL" in done.report and not mark.exists()


@pytest.mark.parametrize("file", ["inner-1.0-py3-none-any.whl", "inner-1.0.tar.gz"])
def test_a_dependency_by_url_is_not_even_fetched(arena, index, file):
    index.add("inner")
    index.add("outer", needs=[f"inner @ http://{index.address}/inner/{file}"])
    assert "depends on a package by URL" in submit(arena, "me.py", "outer", competitor="ada").report
    assert index.asked and not [path for path in index.asked if "inner" in path]


def test_a_url_that_only_an_unused_extra_needs_does_no_harm(arena, index):
    index.add("outer", needs=[f'inner @ http://{index.address}/inner.whl ; extra == "more"'])
    assert submit(arena, "me.py", "outer", competitor="ada").passed


def test_a_game_cannot_be_had_as_a_package_unless_it_is_shared(arena, index):
    index.add("quiz", {"quiz.py": "", "quiz-1.0.dist-info/entry_points.txt": "[arena.games]\nquiz = quiz"})
    assert submit(arena, "own.py", "quiz").passed
    assert '"quiz" has the code of a game' in submit(arena, "me.py", "quiz", competitor="ada").report


def test_an_index_that_refuses_every_request_is_named(arena, index):
    index.failure = 403
    assert "index refused the request (403)" in submit(arena, "me.py", "tiny").report


def test_pip_can_write_nothing_outside_a_competitors_install(arena, index, monkeypatch):
    """Run code within pip to imitate a flaw in pip, such as one that lets a wheel write to any path."""
    index.add("tiny")
    flaw = f"import sys\nif 'install' in sys.argv:\n    open({str(mark := arena.folder / 'planted')!r}, 'w')"
    monkeypatch.setenv("PYTHONPATH", str((arena.folder / arena.write("flaw/sitecustomize.py", flaw)).parent))
    assert submit(arena, "me.py", "tiny", competitor="ada").passed and not mark.exists()
    assert submit(arena, "own.py", "tiny>=1").passed and mark.exists()


def test_every_spelling_of_the_same_wheels_shares_one_install_until_nobody_needs_it(arena, index):
    index.add("big", {"big/data.bin": bytes(20 * MB), "big/__init__.py": ""})
    for name, spelling in ("ada", "big"), ("bob", "Big>=0.1"):
        assert submit(arena, f"{name}.py", spelling, top="import big", competitor=name).passed
    assert not submit(arena, "cy.py", "big>=0.2", top="1 / 0", competitor="cy").passed
    assert 20 < megabytes(arena.league) < 22

    arena.api.rename("bob", "bobs")
    assert not submit(arena, "bobs.py", top="1 / 0").passed
    arena.api.forget("ada")
    index.failure = 503  # Bob's packages are still there, so the run needs no index.
    assert [row.faults for row in arena.run("bobs", "random", game="throw.py", deals=1).rows] == [0, 0]
    arena.api.forget("bob")
    assert megabytes(arena.league) < 2


def test_an_install_stops_at_the_quota_and_leaves_nothing(arena, index):
    index.add("big", {"big/data.bin": bytes(20 * MB)})
    done = submit(arena, "me.py", "big", competitor="ada", quota="10MB")
    assert not done.passed and "more than 10 MB, which is the disk quota" in done.report
    assert megabytes(arena.league) < 2
    assert submit(arena, "own.py", "big", quota="10MB").passed
    assert "disk quota is 10 MB" in submit(arena, "me.py", "big", competitor="ada", quota="10MB").report


@pytest.mark.parametrize(
    "failure, failing", [(503, "/"), (401, "/"), ("hang up", "/"), (502, "whl"), ("hang up", "whl")]
)
def test_an_outage_of_the_index_is_not_the_bots_fault(arena, index, failure, failing):
    index.add("tiny")
    index.failure, index.failing = failure, failing
    said = arena("check", arena.bot("me.py", top=declaring("tiny")), code=3)
    assert "package index is not answering" in said.stderr and "not at fault" in said.stderr
    assert "hunter2" not in said.stderr + said.stdout and "Check their names" not in said.stderr + said.stdout


@pytest.mark.parametrize("name", ["nosuch", "ProtocolError", "incomplete-download"])
def test_a_name_that_the_index_lacks_is_the_bots_fault(arena, index, name):
    assert "Check their names" in submit(arena, "me.py", name).report


def test_during_an_outage_a_tournament_leaves_the_bot_out_and_a_final_waits(arena, index):
    index.add("tiny")
    assert submit(arena, "me.py", "tiny", competitor="ada").passed
    shutil.rmtree(arena.league / "cache")
    index.failure = 503
    table = arena.run(also=["greedy", "random"], game="throw.py", deals=1)
    assert "package index" in " ".join(arena.notes) and "me was left out" in table.notes[-1]
    with pytest.raises(HarnessError, match="needs all its bots"):
        arena.run("me", "random", final=True, deals=1)


@pytest.mark.parametrize("top", ["import scipy", "import importlib; importlib.import_module('sci' + 'py.stats')"])
def test_a_package_beside_arena_cannot_be_imported_unless_it_is_allowed(arena, top):
    done = submit(arena, "me.py", top=top, packages=[])
    assert not done.passed and "imports scipy, and this contest allows no packages but NumPy" in done.report
    assert "dependencies" not in done.report and "python_start" not in done.report
    assert "allows only these packages" in submit(arena, "me.py", top=top, packages=["six"]).report


def test_an_allowed_package_brings_its_own_imports_and_an_optional_import_does_without(arena):
    optional = "import numpy\ntry: import scipy; raise SystemExit\nexcept ImportError: pass"
    done = submit(arena, "me.py", top=optional, packages="none")
    assert done.passed and "Declare" not in done.report
    done = submit(arena, "me.py", top="import jinja2", packages=["Jinja2"])  # It imports MarkupSafe.
    assert done.passed and 'dependencies = ["Jinja2"]' in done.report
