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


@pytest.mark.slow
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
    assert "finished" in old("status").stdout and "interrupted" not in old("status").stdout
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


def test_its_students_have_their_ids_in_the_grade_sheet(old):
    assert {row.competitor: row.id for row in old.api.standings(by="competitor").rows}["Student 1"] == "1"


@pytest.fixture
def tangled(arena):
    """Ann and Anna share a starter, and have played as NAME@HASH. Tournament 2 repeats the deals of 1 under that name.

    Tournament 4 had another clock, 6 is an interrupted final, and an upload of Ann's is waiting.
    """
    shutil.copytree(RELEASE / "tangled", arena.league)
    return arena


def test_each_name_with_a_hash_is_merged_into_its_version_and_keeps_its_games(tangled):
    expected = json.loads((RELEASE / "tangled.json").read_text())
    for game in expected:
        game["bots"] = [bot.partition("@")[0] for bot in game["bots"]]
    assert within(expected, [game for number in range(1, 7) for game in tangled.games(tournament=number)])
    assert [one["bot"] for one in printed(tangled, "bots")[0]] == ["ann"] * 2 + ["anna"] * 3 + ["engine", "held"]
    assert not any(game["rated"] for game in tangled.games(tournament=2))
    starter = [row for row in tangled.api.standings(all_versions=True).rows if row.version.startswith("66ad464")]
    assert [(row.bot, row.games) for row in starter] == [("ann", 6 + 12)]
    assert "every record matches" in tangled("replay", "--verify").stdout and "said" in tangled("logs", "ann@-1").stdout
    tangled("publish", "site")

    tangled.api.forget("Ann")
    tangled.api.forget("Anna")
    assert not [path for path in tangled.league.glob("bots/**/*.py") if path.name in ("e1.py", "e8.py")]


def test_clocks_are_split_and_the_warnings_become_facts(tangled):
    assert tangled.api.standings().tournaments == [1, 2, 3, 5]
    assert tangled.api.standings(move_time="9ms").tournaments == [4]
    assert "no result" in tangled.api.standings().final.caveats[0]
    table = tangled.api.standings()
    assert "engine was trusted with: network, processes." in table.details
    assert "the seed was given rather than secret in tournaments 1, 2" in " ".join([*table.notes, *table.details])


def test_the_next_night_takes_the_waiting_upload_and_remembers_the_grants(tangled):
    assert "have not been checked" in tangled("status").stdout
    tangled.contest(memory="1GB")
    assert tangled.run(deals=2).tournaments == [1, 2, 3, 5, 7]
    assert {turn.action for turn in tangled.api.turns(tournament=7) if turn.bot == "ann"} == {"9"}
    assert any("engine: it last played with a grant" in note for note in tangled.notes)
