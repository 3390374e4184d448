"""The organiser's page and its routes."""

import json
import os
import pty
import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from arena.server.admin.actions import ACTIONS
from tests.support.browser import send_bot
from tests.support.games import enter_unchecked, throwers

BOT = "from arena_protocol import play\nplay(lambda turn: turn.legal[{}])\n"


@pytest.fixture
def server(arena, serve):
    for script in throwers(arena, 1, 2, 3):
        enter_unchecked(arena, script, f"owner of {script}")
    server = serve(arena, "--game", "throw.py")
    server.admin = arena("token", "admin").stdout.strip()
    server.act = lambda action, **body: server.ask(f"api/admin/{action}", server.admin, json.dumps(body))
    return server


def test_only_the_present_organisers_token_opens_the_organisers_routes(arena, server):
    earlier, server.admin, competitor = server.admin, arena.api.admin_token(), server.token("ada")
    requests = [(path, None) for path in ("api/admin", "api/admin/audit", "api/admin/disk")]
    requests += [(f"api/admin/{action}", "{}") for action in (*ACTIONS, "final", "unknown")]
    for token, status in (None, 401), (earlier, 401), (arena.api.invite(), 401), (competitor, 403):
        assert {server.ask(path, token, body).status for path, body in requests} == {status}
    assert server.ask("api/admin", server.admin).json["log"] == []
    assert server.ask("api/me", server.admin).status == 401
    assert "owner of" not in server.ask("admin.html").text
    arena("token", "admin", "--revoke")
    assert server.ask("api/admin", server.admin).status == 401


def test_each_action_takes_effect_and_is_logged_without_its_secret(arena, server):
    arena.run(deals=2)
    code, token = server.act("invite", uses=1).json["invite"], server.act("issue-token", competitor="Ada").json["token"]
    assert "Ada has a token" in server.act("issue-token", competitor="ada").json["error"]
    assert server.ask("api/me", token).status == 200
    for action, body in [
        ("revoke-invitation", {"invitation": 1}),
        ("revoke-token", {"competitor": "ada"}),
        ("rename", {"bot": "e1", "name": "<b>one"}),
        ("separate", {"bots": ["e2", "<b>one"]}),
        ("disqualify", {"bot": "e3"}),
        ("void", {"tournament": 1}),
        ("contest", {"settings": {"notice": "Hello", "closes": "2999-01-01T10:00+01:00", "memory": "1GB"}}),
        ("contest", {"settings": {"closes": None}}),
    ]:
        assert server.act(action, **body).json["changed"], action
    assert not server.act("void", tournament=1).json["changed"]
    assert "unknown bot" in server.act("disqualify", bot="nobody").json["error"]
    assert "the move time takes" in server.act("contest", settings={"notice": "No", "move-time": "soon"}).json["error"]

    assert server.ask("api/me", token).status == 401
    settings = arena.api.contest().settings
    assert [settings[key].value for key in ("notice", "closes", "memory")] == ["Hello", None, "1GB"]
    assert arena.standings()["e3"]["status"] == "disqualified" and arena.api.audit().separated == [["<b>one", "e2"]]
    shown = server.ask("api/admin", server.admin)
    assert len(shown.json["log"]) == 10 and shown.json["log"][-1]["text"] == "Created invitation 1, for 1 competitor."
    assert code not in shown.text and token not in shown.text
    assert shown.json["tournaments"][0]["void"] and shown.json["invitations"][0]["state"] == "revoked"
    disk = server.ask("api/admin/disk", server.admin).json
    assert disk["competitors"]["owner of e1.py"] > disk["competitors"]["Ada"] == 0 and disk["parts"]["database"]

    for competitor in "Ada", "owner of e1.py":
        arena.api.forget(competitor)
    shown = server.ask("api/admin", server.admin)
    assert len(shown.json["log"]) == 10 and not re.search(
        "Ada|<b>one|e1", json.dumps([one["text"] for one in shown.json["log"]])
    )


def test_the_page_cannot_change_what_code_runs_or_what_it_may_do(arena, server):
    arena.contest(allow=["e1=network", "reserved=processes"])
    before = arena.api.contest().settings
    for key in (
        "game",
        "allow",
        "sandbox",
        "set",
        "players",
        "share-game",
        "bots",
        "also",
        "param",
        "cluster",
        "packages",
    ):
        assert server.act("contest", settings={key: None}).status == 403, key
    for body in {"sandbox": False}, {"game": "throw.py"}, {"bots": ["e1.py"]}, {"pairing": "gauntlet"}:
        assert server.act("final", **body).status == 400
    assert (
        server.act("rename", bot="e2", name="Reserved").status == server.act("rename", bot="e1", name="x").status == 403
    )
    assert server.act("issue-token", competitor="owner of e1.py").status == 403
    assert arena.api.contest().settings == before

    assert server.upload(server.token("ada"), BOT.format(7), "ada.py").json["passed"]
    assert server.act("rename", bot="ada", name="later").json["changed"]
    arena.contest(allow=["later=network"])
    arena.run(deals=1)
    assert any("later plays without network" in note for note in arena.notes)


def test_a_refused_final_says_why_and_can_be_asked_for_again(arena, server):
    assert "has no games" in server.act("final", top=2).json["error"]
    assert server.act("final", deals=1).json["tournament"] == 1
    arena.wait_until(lambda: server.ask("api/admin", server.admin).json["final"]["state"] == "finished")
    assert arena.api.standings().games == 6


def test_voiding_a_running_final_stops_it_and_another_can_start(arena, server):
    gate, waiting = arena.gate()
    enter_unchecked(arena, arena.bot("e1.py", f"{waiting}\nreturn turn.legal[1]"), "owner of e1.py")
    arena.contest(move_time=100)
    assert server.act("final", deals=50).json["tournament"] == 1
    assert "void it to stop it" in server.act("final", deals=1).json["error"]
    assert server.act("void", tournament=1).json["changed"]
    assert server.ask("api/admin", server.admin).json["final"]["state"] == "stopped"
    gate.unlink()
    assert server.act("final", deals=1).json["tournament"] == 2
    arena.wait_until(lambda: server.ask("api/admin", server.admin).json["final"]["state"] == "finished")
    assert arena.api.standings().games == 6


@pytest.mark.slow
def test_a_new_contest_shows_its_token_on_a_terminal_and_never_in_a_log(arena, serve):
    server = serve(arena, "--continuous")
    server.process.terminate()
    assert "admin_" not in (log := server.process.stderr.read()) and "arena token admin" in log


@pytest.mark.slow
def test_an_organiser_and_two_competitors_go_from_one_command_to_a_final_in_the_browser(arena, browser, page):
    throwers(arena)
    terminal, its_end = pty.openpty()
    arena.start("serve", "--continuous", "--port", 0, "--game", "throw.py", "--set", "die=12", stderr=its_end)
    os.close(its_end)
    with open(terminal) as lines:
        link = next(line for line in lines if "admin.html#" in line).split()[-1]
        organiser, page.may_fail = page, True
        organiser.goto(link)
        organiser.fill("#uses", "2")
        organiser.get_by_role("button", name="Create an invitation link").click()
        invitation = organiser.inner_text("#people .secret")
        assert "#" not in organiser.url

        ada, bo = browser.new_page(), browser.new_page()
        for own, name in (ada, "Ada <i>"), (bo, "Bo"):
            own.goto(invitation)
            own.fill("#name", name)
            own.click("#send")
            expect(own.locator("#token")).to_contain_text("arena_")
            token = own.inner_text("#token")
            own.locator("#joined").get_by_role("link", name="Submit a bot").click()
            expect(own.locator("#who")).to_contain_text(f"This is the token of {name}.")
            send_bot(own, BOT.format(4), name[:2].lower())
            expect(own.locator("#verdict")).to_contain_text("is entered")
        expect(ada.locator(".own-rank")).to_contain_text("Rank 1 of 2")

        organiser.get_by_role("button", name="Start the final").click()
        expect(organiser.locator("#final .outcome")).to_contain_text("ad and bo (identical). Rule on each")
        expect(organiser.locator(".finding h3")).to_have_text("Identical files: ad (by Ada <i>) and bo (by Bo)")
        organiser.get_by_role("button", name="Dismiss the finding about ad and bo").click()
        expect(organiser.locator(".finding")).to_have_count(0)

        send_bot(bo, BOT.format(9))
        expect(ada.locator(".own-rank")).to_contain_text(re.compile("Rank 2 of 2.*down from 1"))
        expect(bo.locator(".standing")).to_contain_text("This rank is settled")
        organiser.fill("#notice", "The final is on.")
        organiser.fill("#closes", "2020-01-01T12:00")
        organiser.get_by_role("button", name="Save").click()
        expect(ada.locator("#deadline")).to_contain_text("closed")
        organiser.fill("#top", "2")
        organiser.fill("#deals", "20")
        organiser.get_by_role("button", name="Start the final").click()
        organiser.get_by_role("link", name="See its result").click()
        expect(organiser.locator("#final .standings tbody th")).to_have_text(["bo", "ad"])
        expect(organiser.get_by_role("note")).to_have_text("The final is on.")

        organiser.go_back()
        expect(organiser.locator("#log tbody tr")).to_have_count(4)
        expect(organiser.locator("#invitations")).to_contain_text("used up")
        expect(organiser.locator("#closes")).to_have_value("2020-01-01T12:00")
        bo.goto(link.partition("#")[0])
        bo.fill("#token", token)
        bo.get_by_role("button", name="Open").click()
        expect(bo.locator("#trouble")).to_contain_text("That is a competitor's token")
        expect(bo.locator("#desk")).to_be_hidden()
        arena.started[-1].terminate()


@pytest.mark.slow
def test_during_a_freeze_only_the_organiser_sees_the_final_and_no_link_is_dead(arena, server, page):
    arena.contest(freeze=datetime.now(UTC))
    page.goto(f"{server.url}admin.html#{server.admin}")
    page.fill("#deals", "2")
    page.get_by_role("button", name="Start the final").click()
    expect(page.locator("#final-result")).to_contain_text("The final (tournament")
    expect(page.locator("#final-state")).to_contain_text("Only you can see its result")
    assert "The final" not in server.ask("index.html").text
    links = page.locator("#final a, #played a").evaluate_all("links => links.map(link => link.getAttribute('href'))")
    assert "final" in page.inner_text("#played") and all(server.ask(link).status == 200 for link in links)
    page.get_by_role("button", name="Lift the freeze").click()
    page.get_by_role("link", name="See its result").click()
    expect(page.locator("#champion")).to_be_visible()


@pytest.mark.slow
def test_a_disqualified_competitor_is_not_told_that_the_bot_is_entered(arena, server, page):
    token = server.token("Ada")
    assert server.upload(token, BOT.format(7), "ada.py").json["passed"]
    server.act("disqualify", bot="ada")
    server.sign_in(page, token)
    expect(page.locator("#verdict")).to_have_text("The organiser has disqualified ada.")
