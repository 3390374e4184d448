"""Tests of how the server stores uploads, and that an accepted upload is never lost."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import trio
from playwright.sync_api import expect

from arena.errors import HarnessError
from arena.league.competitors import holder_of, issue_token
from arena.league.database import LeagueDatabase
from arena.server.checkers import Checkers
from arena.server.config import ServerConfig
from arena.server.uploads import UploadQueue
from arena.site.practice_pack import zipped
from tests.support.games import THROW, throwers
from tests.support.marks import needs_whole_sandbox
from tests.support.packages import MB, declaring, megabytes

pytestmark = [pytest.mark.slow, needs_whole_sandbox]
PLAYS = "from arena_protocol import play\nplay(lambda turn: turn.legal[0])\n"


@pytest.fixture
def hosted(arena, serve):
    throwers(arena, 1)
    return lambda *flags: serve(arena, "--game", "throw.py", *flags)


def with_weights(script, size):
    return zipped("me", {"bot.py": script.encode(), "weights.bin": bytes(size)})


def states(server, token):
    return [one["state"] for one in server.ask("api/me", token).json["uploads"]]


def test_a_failed_upload_keeps_only_its_report(arena, index, hosted):
    index.add("big", {"big/data.bin": bytes(20 * MB)})
    token = (server := hosted()).token("ada")
    for version in 1, 2:
        answer = server.upload(token, with_weights(declaring(f"big>=0.{version}") + "1 / 0", 10 * MB), "me.zip").json
        assert not answer["passed"] and megabytes(arena.league) < 2
    assert "ZeroDivisionError" in server.ask(f"api/uploads/{answer['id']}", token).json["report"]


def test_the_quota_bounds_one_competitor_and_forget_frees_their_space(arena, hosted):
    token = (server := hosted("--quota", "35MB")).token("ada")
    answers = [server.upload(token, with_weights(f"{PLAYS}# {one}", 10 * MB), "me.zip").json for one in (1, 2, 3, 2)]
    assert [one["passed"] for one in answers] == [True, True, False, True]
    assert "disk quota is 35 MB" in answers[2]["report"] and "ask the organiser" in answers[2]["report"]
    assert 30 < megabytes(arena.league) < 32  # Two stored versions, and only the latest is also prepared.
    assert server.upload(server.token("bob"), with_weights(PLAYS, MB), "bob.zip").json["passed"]
    assert "may take 35 MB together" in server.ask("guide.html").text
    arena.api.forget("ada")
    assert megabytes(arena.league) < 4


def test_a_build_counts_and_the_same_script_under_new_file_names_takes_no_more(arena, hosted):
    token = (server := hosted("--quota", "5MB")).token("ada")
    manifest = b"command = 'python bot.py'\nbuild = 'head -c 6000000 /dev/urandom > table'"
    built = zipped("me", {"bot.py": PLAYS.encode(), "bot.toml": manifest})
    assert "disk quota is 5 MB" in server.upload(token, built, "me.zip").json["report"]
    for filename in "a.py", "b.py":
        assert server.upload(token, PLAYS, filename, "me").json["passed"]
    assert len([*arena.league.glob("cache/bot-1-*")]) == 1


def test_a_version_that_a_run_is_playing_stays_prepared_when_it_is_replaced(arena, hosted):
    gate, wait = arena.gate()
    gate.unlink()
    token = (server := hosted("--move-time", 200)).token("ada")
    script = (
        arena.folder / arena.bot("old.py", f"{wait}\nimport os; os.stat(__file__)\nreturn turn.legal[0]")
    ).read_bytes()
    assert server.upload(token, script, "me.py").json["passed"]
    gate.touch()
    run = arena.start("run", "me", "e1.py", "--deals", 1, "--jobs", 1)
    assert run.stderr.readline().startswith("Tournament 1")
    assert server.upload(token, PLAYS, "me.py").json["passed"]
    gate.unlink()
    assert "was deleted or changed" not in run.communicate()[1] and [game["faults"] for game in arena.games()] == [
        [],
        [],
    ]
    assert len([*arena.league.glob("cache/bot-1-*")]) == 2
    assert server.upload(token, PLAYS, "me.py").json["passed"]
    assert len([*arena.league.glob("cache/bot-1-*")]) == 1


def test_an_upload_cannot_take_a_name_that_has_a_grant(arena, hosted):
    token = (server := hosted()).token("bob")
    arena.contest(allow={"llm": "network"})
    answer = server.upload(token, PLAYS, "LLM.py")
    assert answer.status == 400 and 'reserved the name "LLM"' in answer.json["error"]
    assert server.upload(token, PLAYS, "engine.py").json["passed"]
    arena.run("engine", "e1.py", deals=1, allow={"engine": "network"})
    assert not any("trusted" in note for note in arena.notes)


def test_a_reissued_token_keeps_the_upload_that_waits(arena, hosted):
    gate, wait = arena.gate()
    token = (server := hosted("--start-time", 200)).token("ada")
    with ThreadPoolExecutor() as pool:
        pool.submit(server.ask, "api/uploads?filename=me.py", token, f"{wait}\n{PLAYS}")
        arena.wait_until(lambda: states(server, token) == ["checking"])
        new = arena("token", "issue", "ada").stdout.strip()
        gate.unlink()
    arena.wait_until(lambda: states(server, new) == ["done"])
    assert server.ask("api/me", new).json["uploads"][0]["passed"] and server.ask("api/me", token).status == 401


def test_an_upload_outlasts_an_outage_of_the_index_and_the_deadline(arena, index, hosted, page):
    index.add("tiny")
    index.failure = 503
    token = (server := hosted()).token("ada")
    answer = server.upload(token, declaring("tiny") + PLAYS, "me.py")
    assert answer.status == 503 and "not your bot's fault" in answer.json["error"] and answer.headers["Retry-After"]
    server.sign_in(page, token)
    expect(page.locator("#verdict")).to_have_text("me will be checked later.")
    expect(page.locator("#send")).to_be_enabled()
    arena.contest(closes="2020-01-01 00:00")
    assert {row.bot for row in arena.run(also=["greedy", "random"], deals=1).rows} == {"greedy", "random"}
    with pytest.raises(HarnessError, match="the final needs the upload of me"):
        arena.run(also=["greedy", "random"], final=True, deals=1)
    index.failure = None
    assert "me" in {row.bot for row in arena.run(also=["greedy"], deals=1).rows}
    assert states(server, token) == ["done"] and not [*arena.league.glob("uploads/*")]


def test_a_postponed_upload_never_replaces_a_later_one_and_few_are_kept(arena, index, hosted):
    index.failure = 503
    token = (server := hosted()).token("ada")
    for number in range(6):
        assert server.upload(token, f"{declaring('tiny')}{PLAYS}# {number}", "me.py").status == 503
    assert states(server, token) == ["postponed"] * 5 + ["refused"] and len([*arena.league.glob("uploads/*")]) == 5
    assert server.upload(token, PLAYS, "me.py").json["passed"]
    assert states(server, token) == ["done"] + ["refused"] * 6 and not [*arena.league.glob("uploads/*")]


def test_a_postponed_upload_does_not_undo_a_fix_that_the_organiser_entered_since(arena, index, hosted):
    index.add("tiny")
    index.failure = 503
    token = (server := hosted()).token("ada")
    assert server.upload(token, declaring("tiny") + PLAYS, "me.py").status == 503
    fix = arena.submit(arena.bot("fix.py"), name="me", competitor="ada")
    index.failure = None
    assert {row.bot: row.version for row in arena.run(also=["random"], deals=1).rows}["me"] == fix.version


def test_an_upload_outlasts_an_error_in_the_game(arena, serve):
    gate = arena.folder / "broken"
    fragile = f"""{THROW}
import os
scores = Throw.scores
Throw.scores = lambda self: 1 / 0 if os.path.exists({str(gate)!r}) else scores(self)
"""
    token = (server := serve(arena, "--game", arena.write("throw.py", fragile))).token("ada")
    gate.touch()
    answer = server.upload(token, PLAYS, "me.py")
    assert answer.status == 500 and "Your upload is kept" in answer.json["error"] and "ZeroDivision" not in answer.text
    gate.unlink()
    assert "me" in {row.bot for row in arena.run(also=["random"], deals=1).rows}


def test_the_server_itself_tries_a_postponed_upload_again(arena, index, monkeypatch):
    monkeypatch.setattr("arena.server.uploads._POSTPONED_CHECK_DELAY_SECONDS", 0.1)
    index.add("tiny")
    index.failure, said = 503, []
    throwers(arena)
    arena.contest(game=arena.folder / "throw.py")
    with LeagueDatabase(arena.league) as league:
        ada = holder_of(league, token := issue_token(league, "ada"))

    def say(text):
        said.append(text)
        if "will be checked again" in text:
            index.failure = None

    async def upload():
        async with trio.open_nursery() as nursery:
            queue = UploadQueue(ServerConfig(arena.league, True, False, say), Checkers(1, say), nursery)
            async with queue.receiving(ada, token, "me", "me.py", {}) as (_, body):
                body.write((declaring("tiny") + PLAYS).encode())

    trio.run(upload)
    assert index.failure is None and "From ada: me is entered" in said[-1]
