"""Practice games against the house bots."""

import pytest
from playwright.sync_api import expect

from arena.league import practice
from arena.server import limits
from tests.support.browser import send_bot
from tests.support.games import enter_unchecked, throwers

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(module_arena, serve):
    throwers(module_arena, 9)
    return serve(
        module_arena,
        "--game",
        "throw.py",
        "--players",
        4,
        "--set",
        "teams=true",
        "--unsafe-uploads",
        "--start-time",
        250,
    )


def entered(server, name, body):
    version = enter_unchecked(server.arena, server.arena.bot(f"{name}.py", body), name)
    return server.token(name), f"api/bots/{version.bot_id}/practice"


def games_after(server, token):
    def idle():
        (bot,) = server.ask("api/me", token).json["bots"]
        return bot["practice"]["state"] == "idle" and bot

    return server.arena.wait_until(idle)["practice_games"]


def test_right_after_an_upload_a_competitor_watches_unrated_games(server, page):
    server.sign_in(page, server.token("keen"))
    send_bot(page, "from arena_protocol import play\nplay(lambda turn: print('PRIVATE') or turn.legal[9])", "keen")
    page.get_by_role("button", name="Play practice games").click()
    expect(page.locator("#bots .featured-games a")).to_have_count(4)
    assert {"keen", "random"} == set(page.locator("#bots .name").all_inner_texts())  # No other has a strategy here.
    page.locator("#bots .featured-games a").last.click()
    expect(page.locator("h1")).to_have_text("Practice game")
    expect(page.locator("#prints")).to_be_visible()  # The viewer's script has run, so it hears the key.
    page.keyboard.press("ArrowRight")
    expect(page.locator("#prints")).to_contain_text("PRIVATE")
    assert page.inner_text("#caption") == "keen (seat 0): 9"

    path = page.url.removeprefix(server.url).partition("#")[0]
    assert "PRIVATE" not in server.ask(path).text
    assert server.ask(f"api/{path.removesuffix('.html')}/prints", server.token("nosy")).json["prints"] == []
    assert "No games yet" in server.ask("index.html").text and server.ask("games/1.html").status == 404


def test_practice_during_a_check_plays_the_new_version_and_a_new_tab_has_its_prints(server, page):
    token, route = entered(server, "changing", "print('OLD')\nreturn turn.legal[0]")
    server.ask(route, token, b"")
    games_after(server, token)
    gate, wait = server.arena.gate()
    server.sign_in(page, token)
    send_bot(page, f"{wait}\nfrom arena_protocol import play\nplay(lambda turn: print('NEW') or turn.legal[9])")
    expect(page.locator("#verdict")).to_contain_text("is being checked")
    page.get_by_role("button", name="Play practice games").click()
    expect(page.locator(".practice-state")).to_contain_text("starts when your upload has been checked")
    gate.unlink()
    expect(page.locator("#bots summary")).to_have_text("Practice games of earlier versions")
    expect(shown := page.locator("#bots .featured-games a:visible")).to_have_count(4)
    version = server.ask("api/me", token).json["bots"][0]["version"]
    assert all(version[:7] in card for card in shown.all_inner_texts())

    with page.context.expect_page() as opened:
        shown.last.click(modifiers=["Control"])
    (tab := opened.value).wait_for_url("**/practice/*")
    expect(tab.locator("#prints")).to_be_visible()
    tab.click("#forward")
    expect(tab.locator("#prints pre")).to_have_text("NEW")
    page.goto("about:blank")  # With the Submit page gone, the other tab has no token.
    tab.reload()
    expect(tab.locator("#no-prints")).to_be_visible()


def test_the_rate_is_limited_and_only_the_last_games_are_kept(server, page):
    token, route = entered(server, "eager", "return 1 / 0")
    for _ in range(limits.MAX_PRACTICE_REQUESTS):
        assert server.ask(route, token, b"").status == 202
        games = games_after(server, token)
    refused = server.ask(route, token, b"")
    assert refused.status == 429 and 0 < int(refused.headers["Retry-After"]) <= limits.PRACTICE_WINDOW_SECONDS
    assert len(games) == practice.MAX_PRACTICE_GAMES_PER_BOT and all(game["sides"][1]["faults"] for game in games)

    page.may_fail = True
    server.sign_in(page, token)
    page.get_by_role("button", name="Play practice games").click()
    expect(page.locator(".practice-state")).to_contain_text("You have reached the limit")
    page.get_by_role("link", name="Fault: crash").first.click()
    expect(page.locator("#caption")).to_contain_text("has a fault (crash)")

    server.restart()
    assert server.ask(route, token, b"").status == 202
    kept = games_after(server, token)
    assert len(kept) == practice.MAX_PRACTICE_GAMES_PER_BOT and kept[4:] == games[:-4]
    assert "practice games are kept" in server.ask(f"practice/{games[-1]['id']}.html").text


def test_only_ones_own_active_bot_practises_and_forgetting_leaves_nothing(server):
    arena, (token, route) = server.arena, entered(server, "ephemeral", "print('EPHEMERAL')\nreturn turn.legal[0]")
    assert server.ask(route, server.token("stranger"), b"").status == 403
    assert "EPHEMERAL" in server.upload(token, "raise ValueError('EPHEMERAL')", "ephemeral.py").json["report"]
    server.ask(route, token, b"")
    path = f"practice/{games_after(server, token)[0]['id']}.html"
    arena("retire", "ephemeral")
    assert "has retired ephemeral" in server.ask(route, token, b"").json["error"]
    assert server.ask(path).status == 200
    arena.api.forget("ephemeral")
    assert server.ask(path).status == 404
    assert [
        file for file in arena.league.rglob("*") if file.is_file() and b"ephemeral" in file.read_bytes().lower()
    ] == []
