"""Leagues whose files have been edited, deleted or made read-only."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.games import COIN
from tests.support.mounts import remounted, with_mounts

RELEASE = Path(__file__).parents[1] / "fixtures/release-1.0"


@pytest.fixture(scope="module")
def sound(module_arena):
    # With a plain coin toss, these few deals are sometimes all the same, and the standings then report repeats.
    module_arena.write("coin.py", COIN.replace("below(2)", "below(10**9) % 2"))
    for name in "abc":
        module_arena.bot(f"class/{name}.py", top=f"# {name}")
    module_arena.api.submit_all(module_arena.folder / "class", game=module_arena.folder / "coin.py")
    module_arena.run(game="coin.py", deals=1)
    return module_arena


@pytest.fixture
def contest(arena, sound):
    shutil.copytree(sound.folder, arena.folder, dirs_exist_ok=True)
    return arena


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("has_header", [False, True])
def test_an_empty_database_beside_stored_bots_is_refused_untouched(contest, has_header):
    (database := contest.league / "league.sqlite").write_bytes(b"")
    if has_header:
        with closing(sqlite3.connect(database)) as db:
            db.execute("VACUUM")
    before = contents(contest.league)
    for command in (("submit", "class/c.py"), ("run",), ("standings",)):
        assert "is empty, but there are stored bots beside it" in contest.refuses(*command)
    assert contents(contest.league) == before


def test_a_bot_that_an_older_database_does_not_know_is_not_deleted(contest):
    contest.write("league/bots/4/precious.py", "the only copy")
    assert contest.submit(contest.bot("d.py")).passed
    assert [path.read_text() for path in contest.league.glob("bots/4.*/precious.py")] == ["the only copy"]


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["edit", "add", "delete"])
def test_a_damaged_version_is_noticed_and_submitting_it_again_restores_it(contest, damage):
    if damage == "delete":
        shutil.rmtree(contest.league / "bots/1")
    else:
        contest.bot(f"league/bots/1/{'a' if damage == 'edit' else 'bot'}.py", "return 'tails'")
    assert "were edited or deleted" in contest.refuses("run", "a", "b")
    assert contest.run(game="coin.py", deals=1).notes[-1].startswith("a was left out")
    assert "Submit the same files again" in contest.notes[0]

    again = contest.submit("class/a.py")
    assert again.status == "unchanged" and "is restored" in contest.notes[-1]
    assert not contest.run(game="coin.py", deals=1).notes


def test_an_edited_copy_of_the_game_is_restored(contest):
    (copy,) = contest.league.glob("games/*.py")
    copy.write_text(copy.read_text().replace("call == self.side", "1"))
    contest.run(game="coin.py", deals=1)
    assert copy.read_text() == (contest.folder / "coin.py").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("made_by", ["this release", "release 1.0"])
def test_a_read_only_league_can_be_read(contest, made_by):
    if made_by == "release 1.0":
        shutil.rmtree(contest.league)
        shutil.copytree(RELEASE / "league", contest.league)
    expected = contest("standings", "--league", shutil.copytree(contest.league, contest.folder / "copy")).stdout
    with_mounts(contest, *remounted(contest.league, "ro"))
    expected = expected.replace(f" --league '{contest.folder / 'copy'}'", "")  # The suggested command names the copy.
    assert contest.process("standings").stdout == expected
    assert "Nothing is running" in contest.process("status").stdout
    assert "hold only for this site" in contest.process("publish", "site", "--title", "Cup").stderr
    assert "Cup</title>" in (contest.folder / "site/index.html").read_text()
    assert "is read-only here" in contest.process("run", "random", "greedy", code=2).stderr
