"""Tests that pages update without a reload, and that a freeze applies to all of them."""

import io
import re
import zipfile
from datetime import UTC, datetime
from html import unescape
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from arena.league.database import LeagueDatabase
from tests.support.games import enter_unchecked, throwers
from tests.support.seasons import night

pytestmark = pytest.mark.slow


def test_the_front_page_and_the_tournaments_follow_a_run_to_its_end(arena, serve, page):
    throwers(arena, 1)
    gate, wait = arena.gate()
    held = arena.bot("held.py", f"if next(turns) > 40:\n    {wait}\nreturn turn.legal[9]", "turns = iter(range(9999))")
    server = serve(arena, "--game", "throw.py", "--move-time", 250, "--unsafe-uploads")
    page.goto(server.url)
    page.evaluate("window.sameLoad = true")
    expect(page.locator("main")).to_contain_text("No games yet")
    run = arena.start("run", held, "e1.py", "--game", "throw.py", "--deals", 200, "--move-time", 250, "--jobs", 1)
    expect(page.locator(".standings .elo")).to_have_count(2)
    expect(page.locator("#progress")).to_contain_text("Tournament 1 is running")
    assert page.evaluate("window.sameLoad") and page.get_by_role("link", name="Tournaments").is_visible()

    page.locator("#progress a").click()
    expect(page.locator(".lede .tag")).to_have_text("running")
    expect(page.locator("#progress")).to_contain_text("of 400 games")
    gate.unlink()
    assert run.wait() == 0
    expect(page.locator("#progress")).to_contain_text("Tournament 1 has finished")
    assert page.inner_text(".lede .tag") == "finished" and "400 rated" in page.inner_text(".figures")


def test_the_banner_gives_a_night_in_hours_and_says_when_the_server_is_gone(arena, serve, page):
    throwers(arena, 1)
    held = arena.bot("held.py", arena.gate()[1])
    server = serve(arena, "--game", "throw.py", "--unsafe-uploads")
    arena.start("run", held, "e1.py", "--game", "throw.py", "--for", "556min", "--move-time", 250, "--jobs", 1)
    page.may_fail = True
    page.goto(server.url)
    expect(page.locator("#progress")).to_contain_text(re.compile(r"about 9 h 1\d min left"))
    server.process.kill()
    expect(page.locator("#progress")).to_have_text(
        "The server is not responding, so this page may be out of date.", use_inner_text=True
    )


def test_the_reader_keeps_their_place_while_the_order_changes(arena, serve, page):
    field = {f"cs101-autumn-team-{number:02}": 20 * number for number in range(1, 20)}
    night(arena.league, field | {"climber": -900}, 3)
    page.set_viewport_size({"width": 390, "height": 600})
    page.goto(serve(arena, "--unsafe-uploads").url)
    names, table = page.locator(".standings tbody th a"), page.locator(".scroll:has(.standings)")
    names.nth(10).focus()
    table.evaluate("(table) => { table.scrollLeft = 150; scrollTo(0, 600); }")
    place = "(table) => [table.scrollLeft, Math.round(table.querySelectorAll('tr')[8].getBoundingClientRect().top)]"
    before, focused = table.evaluate(place), names.nth(10).inner_text()
    assert names.last.inner_text() == "climber" and before[0] == 150

    night(arena.league, field | {"climber": 900}, 6)
    with LeagueDatabase(arena.league) as league:  # This puts a note above the table.
        league.rows("UPDATE tournaments SET limits = json_set(limits, '$.start_time', 2), seen = seen + 1 WHERE id = 2")
    expect(page.locator("main")).to_contain_text("their limits differ")
    assert names.first.inner_text() == "climber" and "`" not in page.inner_text("main")
    after = table.evaluate(place)
    assert after[0] == 150 and abs(after[1] - before[1]) < 30  # Its row is one line shorter than the others.
    assert page.evaluate("document.activeElement.textContent") == focused


def test_a_bots_page_leads_to_all_its_losses(arena, serve, page):
    night(arena.league, {"a": 400, "b": 0}, 10)
    night(arena.league, {"a": 1, "b": 0}, 40)
    lost = [game["id"] for game in arena.games(tournament=2) if game["ranks"][game["bots"].index("a")] == 2]
    page.goto(f"{serve(arena, '--unsafe-uploads').url}bots/1.html")
    page.get_by_role("link", name="All losses").click()
    expect(page.locator(".eyebrow")).to_have_text("Losses of")
    shown = page.locator(".featured-games h3").all_inner_texts()
    page.get_by_role("link", name="Earlier losses").click()
    page.get_by_role("link", name="Newest").wait_for()
    assert shown + page.locator(".featured-games h3").all_inner_texts() == [f"Game {game}" for game in lost[::-1]]


def crawl(server, token):
    """Fetch every page that is reachable from the front page, and everything that a competitor can request."""
    found, waiting = {}, ["", "submit.html", "api/status", "api/me", "api/bots/1/logs", "bots/", "standings.json"]
    waiting += [f"{kind}/{number}.html" for kind in ("games", "tournaments", "bots") for number in range(1, 12)]
    waiting += [f"api/games/{number}/prints" for number in range(1, 12)] + ["rulesets/2/", "rulesets/2/bots/1.html"]
    while waiting:
        if (path := waiting.pop()) not in found and not path.startswith(("assets/", "starters/")):
            body = server.fetch(path, token)
            if path.endswith(".zip"):
                with zipfile.ZipFile(io.BytesIO(body)) as pack:
                    body = b"".join(map(pack.read, pack.namelist()))
            found[path] = body.decode()
            links = re.findall(r'href="([^"#]+)', found[path])
            waiting += [urljoin(server.url + path, unescape(link)).removeprefix(server.url) for link in links]
    return found


def test_nothing_that_is_played_after_a_freeze_changes_any_route(arena, serve, page):
    throwers(arena, 1)
    enter_unchecked(
        arena, arena.bot("fox.py", "print('said')\nreturn turn.legal[3] if turn.seat < 2 else 0"), "student"
    )
    arena.run("fox", "e1.py", game="throw.py", deals=2)
    server = serve(arena, "--unsafe-uploads", "--share-game", "--freeze", datetime.now(UTC).isoformat())
    before = crawl(server, token := server.token("student"))
    assert {"practice.zip", "rules.html", "rulesets/1/bots/1/losses.html", "rulesets/1/standings.csv"} < before.keys()

    arena.run("fox", "e1.py", game="throw.py", deals=2, final=True, pairing="knockout")
    arena.run("fox", "visitor=e1.py", game="throw.py", deals=1, allow={"fox": "network"})
    arena.run("fox", "e1.py", "random", game="throw.py", players=3, deals=1, move_time=7, options={"die": 3})
    server.restart()
    assert crawl(server, token) == before
    assert "throw, 2 players," in server.upload(token, "1 / 0", "fox.py").json["report"]
    page.may_fail = True
    for path in "", "bots/1.html", "rulesets/1/tournaments.html", "games/5.html":
        page.goto(server.url + path)
        expect(page.locator("main")).to_contain_text("until the organiser lifts the freeze")
