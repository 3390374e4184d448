"""Tests that the server applies changes to the contest, and that a run includes the uploads that came before it."""

import shutil
import signal

import pytest

from tests.support.games import enter_unchecked, throwers

pytestmark = pytest.mark.slow
FLAGS = "--game", "throw.py", "--unsafe-uploads"


def bot(effort, top=""):
    return f"{top}\nfrom arena_protocol import play\nplay(lambda turn: turn.legal[{effort}])\n".encode()


def test_a_restart_without_flags_keeps_the_deadline(arena, serve):
    throwers(arena)
    server = serve(arena, *FLAGS, "--closes", "2020-01-01 17:00 UTC", "--title", "Cup")
    server.flags = ("--unsafe-uploads",)
    server.restart()
    refused = server.upload(server.token("ada"), bot(1))
    assert refused.status == 403 and "closed at 2020-01-01" in refused.text and "Cup" in server.ask("").text


def test_a_running_server_follows_the_contest_and_not_the_games_file(arena, serve):
    bots = throwers(arena, 1, 2)
    night = 'game = "throw.py"\ndeals = 2\njobs = 1\n'
    server = serve(arena, "--file", arena.write("night.toml", night), "--unsafe-uploads")
    token, slow = (
        server.token("ada"),
        b"import time, arena_protocol\narena_protocol.play(lambda turn: time.sleep(0.1) or '9')",
    )
    assert server.upload(token, bot(3)).json["passed"] and server.ask("practice.zip").status == 404

    arena("run", arena.write("night.toml", night + "move-time = 0.01\npackages = []\n"), *bots)
    arena.write("throw.py", "def half_edited(")
    assert "timeout" in server.upload(token, slow).json["report"]
    assert not server.upload(token, bot(4, '# /// script\n# dependencies = ["six"]\n# ///')).json["passed"]
    assert server.upload(token, bot(5)).json["passed"]

    arena("contest", "--title", "Cup", "--notice", "Last day", "--share-game", "--bot-size", "2MB")
    arena.wait_until(lambda: "Last day" in server.ask("guide.html").text, 10)
    assert "0.01 s" in (guide := server.ask("guide.html").text) and "no other package" in guide and "· Cup" in guide
    assert server.fetch("practice.zip", token).startswith(b"PK")
    assert server.ask("api/me", token).json["limits"]["unpacked_bytes"] == 2**21
    for change, status in ("--freeze=2020-01-01 00:00", 404), ("--unset=freeze", 200):
        arena("contest", change)
        arena.wait_until(lambda: server.ask("standings.json").status == status, 10)  # noqa: B023
        assert server.ask("games/1.html").status == status
    arena("contest", "--closes", "2020-01-01 00:00")
    assert server.upload(token, bot(6)).status == 403


@pytest.mark.parametrize("is_stopped", [False, True], ids=["its check is open", "the server is stopped"])
def test_an_upload_that_came_in_time_plays_in_the_final(arena, serve, is_stopped):
    enter_unchecked(arena, throwers(arena, 5)[0], "bob")
    server = serve(arena, *FLAGS, "--start-time", 250)
    token, (gate, wait) = server.token("ada"), arena.gate()
    assert server.upload(token, bot(0), name="ada").json["passed"]
    upload = server.ask("api/uploads?filename=bot.py&name=ada&wait=0", token, bot(9, wait)).json["id"]
    arena("contest", "--closes", "2020-01-01 00:00")
    if is_stopped:
        server.process.send_signal(signal.SIGKILL)
        server.process.wait()
    assert "have not been checked yet" in (status := arena("status").stdout) and status.split()[-4:-2] == ["ada", "ada"]

    run = arena.start("run", "--final", "--deals", 5, "--jobs", 1)
    assert "An upload of ada has not been checked yet" in run.stderr.readline()
    gate.unlink()
    assert run.wait() == 0
    assert [row.bot for row in arena.api.standings(tournament=1).rows] == ["ada", "e5"]
    assert "have not been checked" not in arena("status").stdout
    server.restart()
    assert server.ask(f"api/uploads/{upload}", token).json["passed"]


def test_an_upload_carries_its_params(arena, serve):
    throwers(arena, 5)
    server = serve(arena, *FLAGS)
    arena.bot("me.py", "return turn.legal[turn.params['effort']]")
    arena("submit", "me.py", "--param", "effort=9", "--to", server.url, "--token", server.token("ada"))
    assert arena.run("me", "e5.py", deals=2).games == 4
    assert {turn.action for turn in arena.api.turns(bot="me") if turn.bot == "me"} == {"9"}


def test_a_run_names_the_waiting_uploads_that_are_lost_or_refused_and_plays_on(arena, serve):
    enter_unchecked(arena, throwers(arena, 5)[0], "bob")
    server = serve(arena, *FLAGS, "--start-time", 250)
    tokens, (gate, wait), uploads = {name: server.token(name) for name in ("ada", "eve")}, arena.gate(), {}
    for name, token in tokens.items():
        uploads[name] = server.ask(f"api/uploads?filename=bot.py&name={name}&wait=0", token, bot(9, wait)).json["id"]
    server.process.kill()
    server.process.wait()
    gate.unlink()

    arena.run("e5", "random", deals=1)
    assert not any("upload" in note for note in arena.notes)  # Neither is in this field.

    (arena.league / f"uploads/{uploads['ada']}").unlink()
    final = shutil.copytree(arena.league, arena.folder / "final")
    assert "upload of ada is lost" in arena.refuses("run", "--final", "--deals", 1, "--league", final)
    assert [row.bot for row in arena.run(final=True, deals=20, league=final).rows] == ["eve", "e5"]

    arena("token", "revoke", "eve")
    assert {row.bot for row in arena.run(also="random", deals=1).rows} == {"e5", "random"}
    assert any("upload of eve is refused: your token was revoked" in note for note in arena.notes)
    assert any("upload of ada is lost" in note for note in arena.notes)
    assert "have not been checked" not in arena("status").stdout
    server.restart()
    assert "Send it again" in server.ask(f"api/uploads/{uploads['ada']}", tokens["ada"]).json["error"]
