"""Tests of invitations, and of the information that a competitor gets about their bot."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from arena.server import limits
from tests.support.games import enter_unchecked, throwers


@pytest.fixture
def server(arena, serve):
    throwers(arena)
    return serve(arena, "--game", "throw.py")


def join(server, invite, name):
    return server.ask("api/join", body=json.dumps({"invite": invite, "name": name}))


def test_an_invitation_gives_tokens_until_it_is_used_up_or_revoked(arena, server):
    code = arena("token", "invite", "--uses", 3).stdout.strip()
    token = join(server, f" {code.upper()}\n", " Zoë ").json["token"]
    assert server.ask("api/me", token).json["competitor"] == "Zoë"
    for twin in "zoë", "Zo\u200bë", "\u2060 Zoë":
        assert "is taken" in join(server, code, twin).json["error"]
    assert "no visible character" in join(server, code, "\u200b").json["error"]
    assert join(server, code, "a\0b").status == 400
    assert server.ask("api/me", token).status == 200
    with ThreadPoolExecutor(8) as pool:
        statuses = [answer.status for answer in pool.map(lambda n: join(server, code, f"n{n}"), range(8))]
    assert sorted(statuses) == [200] * 2 + [403] * 6

    by_code, by_number = arena.api.invite(), arena.api.invite()
    arena("token", "revoke", by_code)
    arena("token", "revoke", "--invitation", 3)
    assert {join(server, one, "late").status for one in (by_code, by_number, "guess")} == {403}
    listed = json.loads(arena("token", "list", "--invitations", "--format", "json").stdout)
    assert [(one["state"], one["uses"]) for one in listed] == [("used up", 3), ("revoked", 0), ("revoked", 0)]
    assert "no such invitation" in arena.refuses("token", "revoke", "--invitation", 9)
    assert not any(code.encode() in file.read_bytes() for file in arena.league.glob("league.sqlite*"))

    arena.contest(closes="2020-01-01 00:00")
    assert "Uploads closed" in join(server, arena.api.invite(), "later").json["error"]


def test_joining_has_a_rate_limit_and_wrong_codes_keep_nobody_out(arena, server):
    statuses = [join(server, f"guess {n}", "x").status for n in range(limits.MAX_WRONG_CODES + 1)]
    assert statuses == [403] * limits.MAX_WRONG_CODES + [429]
    code = arena.api.invite()
    answers = [join(server, code, f"n{n}") for n in range(limits.MAX_JOINS + 1)]
    assert [answer.status for answer in answers] == [200] * limits.MAX_JOINS + [429]
    assert int(answers[-1].headers["Retry-After"]) > 0
    assert join(server, arena.api.invite(), "another").status == 200

    for body in (
        b"",
        b"[]",
        b"\xff",
        b'{"invite": 1, "name": "x"}',
        b'{"invite": "\\ud800", "name": "x"}',
        b'{"a":' + b"[" * 9000,
    ):
        assert (answer := server.ask("api/join", body=body)).status == 400, answer.text
    assert server.ask("api/join", body=b" " * (limits.MAX_JSON_BYTES + 1)).status == 413


def test_a_row_is_marked_while_its_newer_version_has_not_played(arena, server):
    for script in throwers(arena, 1, 2, 9)[:2]:
        enter_unchecked(arena, script, f"owner of {script}")
    arena.run(deals=3)
    token = server.token("owner of e1.py")
    arena.wait_until(lambda: server.ask("api/me", token).json["bots"][0]["games"] == 6)
    newer = enter_unchecked(arena, "e9.py", name="e1")
    assert {bot: row["newer_version"] for bot, row in arena.standings().items()} == {"e1": newer.short, "e2": None}
    assert "has a newer version" in arena("standings").stdout
    assert "newer version" not in arena("standings", "--tournament", 1).stdout
    arena.wait_until(lambda: "has a newer version" in server.ask("").text)
    assert server.ask("api/me", token).json["bots"][0].items() >= {"rank": None, "games": 0}.items()
    arena.run(deals=3)
    arena.wait_until(lambda: "has a newer version" not in server.ask("").text)
    assert server.ask("api/me", token).json["bots"][0].items() >= {"rank": 1, "games": 6}.items()


def test_a_bot_that_a_run_leaves_out_tells_its_owner_why_and_names_no_path(arena, server):
    for script in throwers(arena, 1, 2, 3):
        version = enter_unchecked(arena, script, f"owner of {script}")
    (stored := next(arena.league.glob(f"bots/{version.id}/*"))).write_text("edited")
    arena.run(deals=1)
    token = server.token("owner of e3.py")
    reason = server.ask("api/me", token).json["bots"][0]["left_out"]
    assert "cannot read its stored files" in reason and str(arena.folder) not in reason
    assert server.ask("api/me", server.token("owner of e1.py")).json["bots"][0]["left_out"] is None
    stored.write_text((arena.folder / "e3.py").read_text())
    arena.run(deals=1)
    assert server.ask("api/me", token).json["bots"][0]["left_out"] is None
