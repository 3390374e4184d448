"""Tests that the Submit page reports exactly what happened to an upload."""

import os
import signal
from contextlib import closing
from datetime import UTC, datetime
from http.client import HTTPConnection

import pytest
from playwright.sync_api import expect

from arena.league import results
from tests.support.browser import send_bot
from tests.support.games import COIN, enter_unchecked, throwers

pytestmark = pytest.mark.slow
FLAGS = "--game", "throw.py", "--unsafe-uploads", "--start-time", "250"
BOT = "from arena_protocol import play\nplay(lambda turn: turn.legal[3])\n"


@pytest.fixture(scope="module")
def server(module_arena, serve):
    throwers(module_arena, 1)
    return serve(module_arena, *FLAGS)


def verdicts(page):
    """Start to record the page's messages about uploads, and return a function that reads them."""
    page.evaluate(
        """() => { window.said = [];
        new MutationObserver(() => said.push(verdict.textContent)).observe(verdict, { childList: true }); }"""
    )
    return lambda: " | ".join(page.evaluate("said"))


@pytest.mark.parametrize("arrives", [True, False], ids=["after it arrived", "before it arrived"])
def test_when_the_connection_drops_the_page_finds_out_what_happened(server, page, arrives):
    def drop(route):
        if arrives:
            route.fetch()
        route.abort("connectionreset")

    page.may_fail = True
    server.sign_in(page, server.token(f"dropped {arrives}"))
    page.route("**/api/uploads?*", drop)
    said = verdicts(page)
    send_bot(page, BOT, f"drop {arrives}")
    expect(page.locator("#verdict")).to_contain_text("drop True is entered" if arrives else "has not arrived")
    assert "not known yet" in said() and "not entered" not in said()
    assert ("has not arrived" in said()) != arrives


def test_a_file_is_edited_and_sent_again(server, page, tmp_path):
    (script := tmp_path / "mended.py").write_text("1 / 0")
    server.sign_in(page, server.token("editor"))
    page.set_input_files("#file", script)
    page.click("#send")
    expect(page.locator("#report")).to_contain_text("ZeroDivisionError")

    script.write_text("2 / 0 # and longer")
    page.click("#send")
    expect(page.locator("#report")).to_contain_text("If you have edited the file, choose it again")

    page.set_input_files("#file", script)
    assert page.evaluate("file.files[0].size") == 18
    script.write_text(BOT)
    os.utime(script, (0, 0))
    page.click("#send")
    expect(page.locator("#report")).to_contain_text("mended.py has changed since you chose it")

    page.set_input_files("#file", script)
    page.click("#send")
    expect(page.locator("#verdict")).to_contain_text("mended is entered")
    page.locator("#uploads summary").last.click()
    expect(page.locator("#uploads")).to_contain_text("ZeroDivisionError")


def test_a_token_works_as_it_is_pasted_and_leaves_nothing_of_the_last_person(server, page):
    page.may_fail = True
    server.sign_in(page, server.token("first"))
    send_bot(page, BOT, "firsts-bot")
    expect(page.locator("#bots")).to_contain_text("firsts-bot")
    for token, words in (f" {server.token('second')} ", "token of second"), ("wrong", "unknown or revoked"):
        page.locator("#token").select_text()
        page.keyboard.insert_text(token)
        expect(page.locator("#who")).to_contain_text(words)
        expect(page.locator("#token")).to_be_focused()
        assert "first" not in page.text_content("main") + page.input_value("#name")


def test_logs_name_their_version_and_a_fault_leads_to_its_step(server, page):
    arena, token = server.arena, server.token("logger")
    crashing = BOT.replace("turn.legal[3]", "turn.legal[3] if turn.seat < 2 else 1 / 0")  # The check has two seats.
    old = server.upload(token, crashing, name="logged").json["version"]
    arena.run("logged", "e1.py", "random", game="throw.py", players=3, deals=1)
    new = server.upload(token, BOT, name="logged").json["version"]
    server.sign_in(page, token)
    page.get_by_role("button", name="Read its logs").click()
    now, earlier = (page.locator(".logs .version").nth(place) for place in (0, 1))
    expect(now).to_contain_text(f"Version {new} from {datetime.now().day} ")
    assert "entered now" in now.inner_text() and "Zero" not in now.inner_text()
    assert all(words in earlier.inner_text() for words in (old, "an earlier one", "ZeroDivisionError", "tournament"))
    earlier.get_by_role("link", name="turn 3: crash").click()
    expect(page.locator("#caption")).to_contain_text("logged has a fault (crash)")
    expect(page.locator("#prints")).to_contain_text("ZeroDivisionError")
    assert page.inner_text("#counter") == "Step 3 of 3"


def test_an_upload_and_its_report_outlive_a_reload_and_restarts(arena, serve, page):
    page.may_fail = True
    throwers(arena)
    server, (gate, wait) = serve(arena, *FLAGS), arena.gate()
    server.sign_in(page, token := server.token("patient"))
    send_bot(page, f"{wait}\n{BOT}", "patient")
    expect(page.locator("#verdict")).to_contain_text("is being checked")
    page.reload()
    expect(page.locator("#verdict")).to_contain_text("is being checked")

    server.restart(signal.SIGKILL)
    # The upload arrived before this deadline.
    server.restart(signal.SIGTERM, "--closes", datetime.now(UTC).isoformat())
    gate.unlink()
    expect(page.locator("#verdict")).to_contain_text("patient is entered")
    expect(page.locator("#deadline")).to_have_text("Uploads have closed.")
    expect(page.locator("#send")).to_be_disabled()
    expect(page.locator("#bots button:visible")).to_have_text(["Read its logs"])
    server.restart()
    page.reload()
    expect(page.locator("#report")).to_contain_text("patient passed the check")
    assert len(server.ask("api/me", token).json["uploads"]) == 1 and not any(arena.league.glob("uploads/*"))


def test_slow_uploads_make_way_for_a_quick_one_and_each_sees_its_place(arena, serve, page):
    """Both lanes are full, so one slow script is stopped, and is read a second time."""
    throwers(arena)
    server, (gate, wait) = serve(arena, *FLAGS), arena.gate()
    lane = min(max(len(os.sched_getaffinity(0)) // 2, 2), 4)
    slow = [server.token(f"slow {number}") for number in range(2 * lane)]

    def uploads():
        return [server.ask("api/me", token).json["uploads"][0] for token in slow]

    server.sign_in(page, server.token("quick"))
    for number, token in enumerate(slow):
        assert server.ask(f"api/uploads?filename=s{number}.py&wait=0", token, f"{wait}\n{BOT}").status == 202
    send_bot(page, BOT, "quick")
    expect(page.locator("#verdict")).to_have_text(f"quick is number {lane + 1} in the queue.")
    expect(page.locator("#verdict")).to_contain_text("quick is next in the queue")
    expect(page.locator("#verdict")).to_contain_text("quick is entered")

    page.fill("#token", next(token for token, upload in zip(slow, uploads(), strict=True) if upload["again"]))
    expect(page.locator("#verdict")).to_contain_text("was stopped to let others go first, and will restart")
    gate.unlink()
    expect(page.locator("#verdict")).to_contain_text("is entered")
    arena.wait_until(lambda: all(upload.get("passed") for upload in uploads()))


def test_a_second_sending_during_a_check_does_not_hide_the_report(server, page):
    gate, wait = server.arena.gate()
    server.sign_in(page, server.token("hasty", bots=2))
    send_bot(page, f"{wait}\n{BOT}", "hasty")
    expect(page.locator("#verdict")).to_contain_text("is being checked")
    page.click("#send")
    expect(page.locator("#verdict")).to_have_text("Nothing was sent.")
    gate.unlink()
    expect(page.locator("#verdict")).to_contain_text("hasty is entered")


def test_a_double_click_sends_once(server, page):
    (gate, wait), token = server.arena.gate(), server.token("double")
    server.sign_in(page, token)
    page.set_input_files("#file", server.arena.folder / server.arena.write("double.py", f"{wait}\n{BOT}"))
    said = verdicts(page)
    page.dblclick("#send", delay=100)
    expect(page.locator("#verdict")).to_contain_text("is being checked")
    expect(page.locator("#send")).to_be_disabled()
    gate.unlink()
    expect(page.locator("#verdict")).to_contain_text("double is entered")
    expect(page.locator("#send")).to_be_enabled()
    assert "not" not in said().lower() and len(server.ask("api/me", token).json["uploads"]) == 1


def test_a_revoked_token_leaves_no_name_or_file_for_the_next(server, page):
    page.may_fail = True
    server.sign_in(page, server.token("leaver"))
    page.fill("#name", "leavers-bot")
    page.set_input_files("#file", server.arena.folder / server.arena.write("leaver.py", BOT))
    server.token("leaver")
    page.click("#send")
    expect(page.locator("#who")).to_contain_text("unknown or revoked")
    page.fill("#token", server.token("comer"))
    assert page.input_value("#name") == page.input_value("#file") == ""


def test_a_form_that_is_filled_in_before_its_script_arrives_loses_nothing(server, page):
    held = []
    page.route("**/submit*.js*", lambda route: held.append(route))
    page.goto(f"{server.url}submit.html", wait_until="commit")
    page.fill("#token", server.token("hasty"))
    page.set_input_files("#file", {"name": "hasty.py", "mimeType": "text/plain", "buffer": BOT.encode()})
    assert page.is_disabled("#send")
    server.arena.wait_until(lambda: page.is_visible("#send") and held)[0].continue_()
    page.click("#send")
    expect(page.locator("#verdict")).to_contain_text("hasty is entered")


def test_an_upload_on_its_way_guards_its_page_and_can_be_cancelled(server, page):
    page.may_fail, held = True, []
    server.sign_in(page, server.token("leaving"))
    page.route("**/api/uploads?*", lambda route: held.append(route))
    send_bot(page, BOT, "leaving")
    expect(page.locator("#about")).to_contain_text("Keep this page open")
    expect(page.locator("#cancel")).to_be_visible()
    page.may_ask = True
    with page.expect_event("dialog") as asked:
        page.evaluate("setTimeout(() => (location.href = 'guide.html'))")
    assert asked.value.type == "beforeunload"
    page.click("#cancel")
    expect(page.locator("#verdict")).to_have_text("You have cancelled the upload.")
    page.may_ask = False
    page.get_by_role("link", name="The Guide").click()
    expect(page.locator("h1")).to_have_text("Write a bot")


def test_another_tab_does_not_say_that_one_can_leave_and_cancels_a_stalled_upload(server, page):
    token = server.token("stalled")
    with closing(HTTPConnection("127.0.0.1", server.port)) as sender:
        headers = {"Authorization": f"Bearer {token}", "Content-Length": 1000}
        sender.request("POST", "/api/uploads?filename=stalled.py", b"#", headers)
        (upload,) = server.arena.wait_until(lambda: server.ask("api/me", token).json["uploads"])
        assert server.ask(f"api/uploads/{upload['id']}/cancel", server.token("meddler"), b"").status == 409
        server.sign_in(page, token)
        expect(page.locator("#about")).to_contain_text("still being sent")
        assert "You can leave" not in page.inner_text("main") and page.is_disabled("#send")
        page.click("#cancel")
        assert sender.getresponse().status == 409
    expect(page.locator("#verdict")).to_have_text("You have cancelled the upload.")
    send_bot(page, BOT, "stalled")
    expect(page.locator("#verdict")).to_contain_text("stalled is entered")


def test_a_file_that_a_proxy_finds_too_large_is_not_to_be_sent_again(server, page):
    page.may_fail = True
    server.sign_in(page, server.token("bulky"))
    page.route("**/api/uploads?*", lambda route: route.fulfill(status=413, body="<h1>Request Entity Too Large</h1>"))
    send_bot(page, BOT, "bulky")
    expect(page.locator("#report")).to_contain_text("ask the organiser to raise the proxy's limit")
    assert "again" not in page.inner_text("#outcome")


def test_the_name_of_a_starter_file_blocks_nobody(server, page):
    server.sign_in(page, server.token("nameless"))
    send_bot(page, BOT, filename="me.py")
    expect(page.locator("#report")).to_contain_text("Give your bot a name of its own")
    expect(page.locator("#name")).to_be_focused()

    assert server.upload(server.token("by curl"), BOT, "me.py").json["bot"] == "me"
    for _ in range(2):
        sent = server.arena(
            "submit", server.arena.write("me.py", BOT), "--to", server.url, "--token", server.token("next")
        )
        assert "me-2 is" in sent.stdout.splitlines()[-1]


def test_open_logs_and_the_deadline_keep_up(server, page):
    arena = server.arena
    enter_unchecked(arena, arena.bot("chatty.py", "print('SAID')\nreturn turn.legal[0]"), "chatty")
    page.clock.install()
    server.sign_in(page, server.token("chatty"))
    page.get_by_role("button", name="Read its logs").click()
    expect(page.locator(".logs")).to_contain_text("has not played in a tournament on this site yet")
    arena.run("chatty", "e1.py", game="throw.py", deals=1)
    for year in 2998, 2999:
        arena("contest", "--closes", f"{year}-01-01 12:00 UTC")
        wanted = f"Uploads close at 1 Jan {year}"
        arena.wait_until(lambda: page.clock.run_for(3000) or wanted in page.inner_text("#deadline"))  # noqa: B023
    expect(page.locator(".logs")).to_contain_text("SAID")


def test_a_step_whose_prints_were_not_kept_says_so(server, page, monkeypatch):
    arena = server.arena
    enter_unchecked(arena, arena.bot("loud.py", "print('x' * 9000)\nreturn turn.legal[0]"), "loud")
    walk = arena.write("coin.py", COIN.replace('(self.side == "tails")', "1"))
    monkeypatch.setattr(
        results, "MAX_LOG_CHARACTERS", 10_000
    )  # The first game reaches its own limit, and then this one.
    (tournament,) = arena.run("loud", "random", game=walk, deals=1, options={"walk": 4}).tournaments
    server.sign_in(page, server.token("loud"))
    for game, kept in zip(arena.games(tournament=tournament), (2, 0), strict=True):
        page.goto(f"{server.url}games/{game['id']}.html")
        expect(page.locator("#prints")).to_be_visible()
        steps = page.evaluate("[...Array(6)].map(() => (forward.click(), prints.querySelector('pre').textContent))")
        own = steps[game["bots"].index("loud") :: 2]
        assert all("xxx" in text for text in own[:kept]) and all("kept" in text for text in own[kept:]), own
        assert steps.count("Nothing.") == 3
