"""Accessibility audits with axe-core of every kind of page, in the light and dark themes."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from arena.league.database import LeagueDatabase
from arena.site import kept_replays
from tests.support.browser import add_axe, send_bot, serious_violations
from tests.support.games import enter_unchecked, throwers

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]


def test_no_kind_of_page_has_a_serious_violation(arena, serve, page, monkeypatch):
    add_axe(page)
    page.set_viewport_size({"width": 390, "height": 700})
    page.may_fail, found, templates = True, {}, set()

    def audit(template, url=None):
        if url:
            page.goto(url)
        templates.add(template)
        if violations := serious_violations(page):
            found[page.url] = violations

    bots = throwers(arena, 1, 3)
    server = serve(arena, "--game", "throw.py", "--unsafe-uploads", "--closes", "2999-01-01 00:00")
    for template, path in ("empty", ""), ("guide", "guide.html"), ("for-bots", "for-bots.html"), ("missing", "x.html"):
        audit(template, server.url + path)

    enter_unchecked(arena, arena.bot("fox.py", "print('said')\nreturn turn.legal[5] if turn.seat else 0"), "ada")
    arena.run("random", "greedy", players=2, deals=1)
    arena.run("random", "greedy", game="cover-cover", deals=1, options={"pickup": "winner"})
    arena.run("random", "greedy", game=ROOT / "examples/whist/whist.py", deals=1)
    arena.run("random", "greedy", game=ROOT / "examples/dilemma/dilemma.py", deals=2)
    for more in {}, {"allow": {"e1": "network"}}, {"allow": {"e1": "none"}, "final": True, "pairing": "knockout"}:
        arena.run("fox", *bots, game="throw.py", deals=2, **more)
    arena.wait_until(lambda: "The final" in server.ask("").text)
    for template, path in [
        ("standings", ""),
        ("standings", "rulesets/4/"),
        ("rules", "rulesets/1/rules.html"),
        ("for-bots", "rulesets/1/for-bots.html"),
        ("tournament_games", "tournaments/7/table-1-1.html"),
        *((name, f"rulesets/5/{name}.html") for name in ("games", "tournaments", "bots")),
        ("tournament", "tournaments/7.html"),
        ("bot", "bots/1.html"),
        ("bot_games", "rulesets/5/bots/1/faults.html"),
        *(("game", f"games/{number}.html#9") for number in (1, 3, 5, 7, 11)),
    ]:
        audit(template, server.url + path)

    server.sign_in(page, server.token("ada"))
    send_bot(page, "1 / 0")
    expect(page.locator("#report")).to_contain_text("ZeroDivisionError")
    for button in "Read its logs", "Play practice games":
        page.get_by_role("button", name=button).click()
    page.locator("#uploads summary").click()
    page.locator("#bots .featured-games a").first.wait_for()
    audit("submit")
    audit("game", page.locator("#bots .featured-games a").first.evaluate("(link) => link.href"))

    audit("join", f"{server.url}join.html#{arena.api.invite()}")
    page.fill("#name", "bea")
    page.click("#send")
    page.locator("#joined").wait_for()
    audit("join")
    enter_unchecked(arena, "fox.py", "bea", "copy")
    audit("admin", f"{server.url}admin.html")
    page.fill("#token", arena.api.admin_token())
    for button in "Open", "Create an invitation link":
        page.get_by_role("button", name=button).click()
    for part in ".secret", ".finding", "#log td":
        page.locator(part).first.wait_for()
    audit("admin")

    site = arena.api.publish(arena.folder / "site").index.parent
    monkeypatch.setattr(kept_replays, "MAX_KEPT_REPLAYS", 0)
    arena.api.void(1)
    arena.api.publish(site)
    audit("dropped", next(path for path in site.glob("games/*") if "removed to make room" in path.read_text()).as_uri())
    with LeagueDatabase(arena.league) as league:
        league.rows("UPDATE tournaments SET finished = NULL WHERE id = 1")
        league.rows("UPDATE deals SET played = 1 WHERE tournament = 1")
    arena.wait_until(lambda: "Not yet" in server.ask("games/1.html").text)
    audit("waiting", f"{server.url}games/1.html")

    assert found == {}
    templates.add("play")  # test_play.py audits it in each state of a game.
    pages = [path for path in (ROOT / "arena/site/templates").iterdir() if re.match("{% extends", path.read_text())]
    assert templates == {path.stem for path in pages}
