"""What release 1.1 left behind goes on working. That release wrote all of fixtures/release-1.1."""

import json
import shutil
from pathlib import Path

import pytest

from tests.server.conftest import Server
from tests.support.releases import printed, within

RELEASE = Path(__file__).parent / "fixtures/release-1.1"
EXPECTED = json.loads((RELEASE / "expected.json").read_text())


@pytest.fixture
def old(arena):
    shutil.copytree(RELEASE / "league", arena.league)
    return arena


def test_it_opens_whole(old):
    for command, expected in EXPECTED["printed"].items():
        assert within(expected, printed(old, command)), command
    assert "every record matches the rules.\n" in old("replay", "--verify").stdout
    assert "seat 1" in old("logs", "on-the-kit").stdout + old("games", "--turns", "--bot", "on-the-kit").stdout
    old("publish", "site")
    assert not any("cannot be replayed" in page.read_text() for page in old.folder.glob("site/games/*.html"))


def test_its_interrupted_tournament_keeps_its_games_and_counts_as_ended(old):
    interrupted = EXPECTED["interrupted"]
    games = old.games(tournament=interrupted["tournament"])
    assert games and all([game["deal"], game["bots"], game["scores"]] in interrupted["games"] for game in games)
    assert "ended" in old("status").stdout and "interrupted" not in old("status").stdout
    old.run(**interrupted["settings"] | {"deals": 1})
    assert old.games(tournament=interrupted["tournament"]) == games


@pytest.mark.slow
def test_its_token_opens_its_uploads_and_practice_games(old):
    server = Server(old)
    account = server.ask("api/me", EXPECTED["token"]).json
    assert within(EXPECTED["account"], account)
    practice = account["bots"][0]["practice_games"][0]["id"]
    assert '"frames"' in server.ask(f"practice/{practice}.html").text
    assert (
        "passed the check" in server.ask(f"api/uploads/{account['uploads'][0]['id']}", EXPECTED["token"]).json["report"]
    )


@pytest.mark.slow
def test_its_games_from_files_still_play(old):
    games = sorted(old.league.glob("games/*.py"))
    assert len(games) == 4
    for game in games:
        assert not any(row.faults for row in old.run("on-the-kit", "random", game=game, deals=1).rows)


@pytest.mark.slow
def test_it_knows_its_students_again(old):
    old.write("export/anothername_1_9_bot.py", "from arena_protocol import play\nplay(lambda turn: turn.legal[0])\n")
    (student,) = old.api.submit_class(old.folder / "export", "canvas").students
    assert (student.competitor, student.bot, student.status) == ("Student 1", "on-the-kit", "entered")
