"""Tests that the organiser's settings and rulings apply on the live site too."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import psutil
import pytest

from arena.league.database import LeagueDatabase
from arena.league.students import assign_bot
from tests.support.games import enter_unchecked, throwers

pytestmark = pytest.mark.slow
FLAGS = "--game", "throw.py", "--unsafe-uploads"


def test_an_upload_undoes_no_ruling_and_a_trials_prints_are_the_organisers(arena, serve):
    throwers(arena, 1, 2)
    mine = (arena.folder / arena.bot("mine.py", "print('mine')\nreturn turn.legal[3]")).read_bytes()
    enter_unchecked(arena, "mine.py", "student", "fox")
    with LeagueDatabase(arena.league) as league:
        assign_bot(league, 1)
    arena.run("fox", "e1.py", game="throw.py", deals=1)
    arena.bot("weak.py", "print('trial')\nraise ValueError('trial')")
    arena.run("fox=weak.py", "e1.py", game="throw.py", deals=1)
    server = serve(arena, *FLAGS, "--start-time", "200")
    token = server.token("student")

    logs = server.ask("api/bots/1/logs", token)
    assert "mine" in logs.text and "trial" not in logs.text
    assert server.ask("api/games/3/prints", token).json == {"seats": [], "prints": [], "cut": [], "faults": []}
    assert server.upload(token, mine + b"#", "my_own_name.py", "my_own_name").json["bot"] == "fox"

    for ruling, words in (("retire",), "retired fox"), (("league", "disqualify"), "fox is disqualified"):
        arena(*ruling, "fox")
        assert words in server.upload(token, mine).json["error"]
    arena.wait_until(lambda: "fox is disqualified" in server.ask("index.html").text)
    arena("league", "rename", "fox", "vixen")
    arena.wait_until(lambda: "vixen is disqualified" in server.ask("index.html").text)
    arena("league", "void", 2)
    arena.wait_until(lambda: "voided tournament 2" in server.ask("index.html").text)

    other = server.token("other")
    assert "those of a disqualified bot" in server.upload(other, mine, "owl.py").json["error"]
    mine += b"# Another bot.\n"
    assert server.upload(other, mine, "owl.py").json["passed"]
    arena("retire", "owl")
    assert "retired owl" in server.upload(other, mine, "owl2.py").json["error"]

    with ThreadPoolExecutor() as pool:
        answer = pool.submit(server.upload, other, b"import time; time.sleep(1)\n" + mine, "late.py")
        arena.wait_until(lambda: len(psutil.Process(server.process.pid).children(recursive=True)) > 2)
        arena("token", "revoke", "other")
        assert "revoked" in answer.result().json["error"]
    assert "late" not in arena("bots").stdout


def test_after_the_deadline_no_upload_lands_and_no_route_shows_a_later_tournament(arena, serve):
    bots = throwers(arena, 1)
    enter_unchecked(arena, arena.bot("fox.py", "print('said')\nreturn turn.legal[3]"), "student")
    arena.run("fox", *bots, game="throw.py", deals=2)
    moment = datetime.now(UTC).isoformat()
    arena.run("fox", "visitor=e1.py", game="throw.py", deals=3)
    arena.run("fox", *bots, game="throw.py", deals=3, final=True, pairing="knockout")
    server = serve(arena, *FLAGS, "--closes", moment, "--freeze", moment)
    token = server.token("student")

    refused = server.upload(token, b"", "fox.py")
    assert refused.status == 403 and "Uploads closed at" in refused.json["error"]
    assert server.ask("api/status").json == {
        "deadline": None,
        "running": None,
        "latest": {"id": 1, "state": "finished"},
        "uploads": False,
    }
    standings = server.ask("standings.json").json
    assert (standings["games"], standings["tournaments"], standings["final"]) == (4, [1], None)
    paths = (
        "tournaments/1.html",
        "games/4.html",
        "api/games/4/prints",
        "tournaments/2.html",
        "games/5.html",
        "api/games/5/prints",
    )
    assert [server.ask(path, token).status for path in paths] == [200] * 3 + [404] * 3
    assert max(one["game"] for one in server.ask("api/bots/1/logs", token).json["prints"]) <= 4
    assert "visitor" not in server.ask("bots/index.html").text
    assert "No. 2" not in server.ask("bots/1.html").text and "lifts the freeze" in server.ask("index.html").text
