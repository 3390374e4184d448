"""The published site of forty bots with long names, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.support.games import throwers
from tests.support.seasons import night

pytestmark = pytest.mark.slow
NAMES = [f"cs101-autumn-team-{number:02}" for number in range(38)] + ["introduction_to_ai_" * 3, "W" * 64]
FIELD = {name: 5 * number for number, name in enumerate(NAMES)}
CUT = """() => [...document.querySelectorAll("main bdi")].filter((name) => name.checkVisibility()).filter((name) => {
    for (let node = name; !node.matches("main, .scroll"); node = node.parentElement) {
        if (node.scrollWidth > node.clientWidth + 1 && node.clientWidth && node.localName !== "table") return true;
    }
}).map((name) => name.textContent)"""


@pytest.fixture(scope="module")
def site(module_arena):
    """The first ruleset has two of the bots. In the second, one bot has had two versions."""
    weak, strong = throwers(module_arena, 1, 9)
    module_arena.run(f"{NAMES[0]}={weak}", f"{NAMES[1]}={strong}", game="throw.py", deals=1)
    night(module_arena.league, FIELD | {NAMES[0]: 900}, 1)
    night(module_arena.league, FIELD, 1)
    return module_arena.api.publish(module_arena.folder / "site").index.parent.as_uri()


@pytest.mark.parametrize("width", [390, 1280])
def test_no_name_is_cut_or_scrolled_away(site, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    for path in "rulesets/2/games.html", "rulesets/2/bots.html", "bots/40.html", "tournaments/3.html", "index.html":
        page.goto(f"{site}/{path}")
        assert page.evaluate(CUT) == [] and page.evaluate("document.documentElement.scrollWidth") == width, path
    assert sorted(page.locator(".standings tbody th").all_inner_texts()) == sorted(NAMES)
    for table in ".standings", ".heat":
        page.locator(f".scroll:has({table})").evaluate("(panel) => panel.scrollLeft = 9999")
        (name := page.locator(f"{table} tbody th a").nth(3)).hover(trial=True)  # Nothing covers it.
        assert 0 < name.bounding_box()["x"] < width / 4
        assert width > 390 or page.locator(f".scroll:has({table})").evaluate("(panel) => panel.scrollLeft") > 200


def test_a_bots_page_has_every_rival_and_wins_and_losses_of_its_present_version(site, page, module_arena):
    games = {f"Game {game['id']}": game for game in module_arena.games(tournament=3)}
    for number in 1, 20, 40:
        page.goto(f"{site}/bots/{number}.html")
        name = page.inner_text("h1")
        assert sorted(page.locator("#rivals tbody th").all_inner_texts()) == sorted(set(NAMES) - {name})
        for outcome, rank in ("wins", 1), ("losses", 2):
            shown = page.locator(f"#{outcome} .featured-games h3").all_text_contents()
            if number == 1:  # Only this bot has an earlier version, which played tournament 2.
                assert set(shown) <= games.keys()
            assert shown and {games[one]["ranks"][games[one]["bots"].index(name)] for one in shown if one in games} <= {
                rank
            }


def test_a_bots_page_stays_in_the_readers_ruleset(site, page):
    page.goto(f"{site}/rulesets/1/index.html")
    page.locator(".standings").get_by_role("link", name=NAMES[0]).click()
    expect(page.locator(".record > h2")).to_contain_text("throw")
    page.locator("#rivals a").click()
    page.get_by_role("link", name="Bots", exact=True).click()
    page.get_by_role("link", name=NAMES[0]).click()
    page.get_by_role("link", name="Standings").click()
    expect(page.locator("h1")).to_have_text("throw")
    page.go_back()
    page.click("summary:has-text('2 rulesets')")
    page.get_by_role("link", name="Cover Your Assets").click()
    expect(page.locator(".record > h2")).to_contain_text("Cover Your Assets")


def test_the_labels_of_an_axis_never_touch(site, page):
    gaps = """(labels) => labels.map((label) => label.getBoundingClientRect()).filter((box) => box.width)
        .flatMap((box, at, boxes) => at ? [box.left - boxes[at - 1].right] : [])"""
    for path in "index.html", "tournaments/2.html":
        page.goto(f"{site}/{path}")
        for width in 390, 600, 750, 900, 1280:
            page.set_viewport_size({"width": width, "height": 800})
            assert min(page.locator(".standings .axis text").evaluate_all(gaps)) >= 3, (path, width)
