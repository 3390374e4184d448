"""A league from release 2.0 keeps working. That release wrote all of fixtures/release-2.0."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.server.conftest import Server
from tests.support.releases import printed, within

RELEASE = Path(__file__).parent / "fixtures/release-2.0"
EXPECTED = json.loads((RELEASE / "expected.json").read_text())


@pytest.fixture
def old(arena):
    shutil.copytree(RELEASE / "league", arena.league)
    return arena


def test_the_fixture_has_rows_in_every_table_of_format_3(old):
    with closing(sqlite3.connect(old.league / "league.sqlite")) as database:
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        assert database.execute("PRAGMA user_version").fetchone() == (3,)
        assert [table for table in tables if not database.execute(f"SELECT 1 FROM {table}").fetchone()] == []


@pytest.mark.slow
def test_it_prints_the_same_results(old):
    for command, expected in EXPECTED["printed"].items():
        assert within(expected, printed(old, command)), command
    assert "every record matches the rules" in old("replay", "--verify").stdout
    old("publish", "site")
    assert "Fixture Cup" in (old.folder / "site/index.html").read_text()
    assert [*old.folder.glob("site/games/*-replay.*")]


@pytest.mark.slow
def test_its_interrupted_tournament_resumes_with_the_same_games(old):
    interrupted = EXPECTED["interrupted"]
    assert 0 < len(old.games(tournament=interrupted["tournament"])) < len(interrupted["games"])
    assert old.run(**interrupted["settings"]).tournaments == [interrupted["tournament"]]
    games = old.games(tournament=interrupted["tournament"])
    assert sorted([game["deal"], game["bots"], game["scores"]] for game in games) == interrupted["games"]


@pytest.mark.slow
def test_its_search_and_its_recorded_comparison_continue(old):
    shutil.copy(RELEASE / "tunable.py", old.folder)
    ((command, expected),) = EXPECTED["continued"].items()
    assert "The search already has 32 games" in old(*command.split()).stderr
    assert within(expected, printed(old, command))
    (comparison,) = printed(old, "compare on-the-kit@-1 greedy --record --deals 4 --seed compare --jobs 1")
    assert comparison["deals"] == 8


@pytest.mark.slow
def test_its_tokens_and_its_invitation_still_work(old):
    server = Server(old)
    assert within(EXPECTED["account"], server.ask("api/me", EXPECTED["token"]).json)
    assert "Separated bare and flaky" in server.ask("api/admin", EXPECTED["admin_token"]).text
    joined = server.ask("api/join", body=json.dumps({"invite": EXPECTED["invite"], "name": "Newcomer"}))
    assert joined.json["competitor"] == "Newcomer"
