"""A competitor downloads their own seat of a hosted game, and replays it with no league."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.games import enter_unchecked

pytestmark = pytest.mark.slow

SPY = "print(json.dumps([turn.view, turn.events]))\nreturn turn.rng.choice(turn.legal[: turn.params.get('most', 99)])"


@pytest.fixture(scope="module")
def server(module_arena, serve):
    enter_unchecked(module_arena, module_arena.bot("ann.py", SPY, "import json"), "ann")
    enter_unchecked(module_arena, module_arena.bot("bob.py", "print('PRIVATE')\nreturn turn.legal[0]"), "bob")
    module_arena.run("ann", "bob", players=2, deals=1, sandbox=False, seed="seats")
    module_arena.compare("random", "greedy", players=2, deals=1, record=True)
    return serve(module_arena, "--unsafe-uploads")


def seat_of(server, name):
    return server.arena.games()[0]["bots"].index(name)


def test_the_button_saves_a_file_that_replays_anywhere(server, page, arena):
    server.sign_in(page, server.token("ann"))
    page.goto(f"{server.url}games/1.html")
    with page.expect_download() as saving:
        page.get_by_role("button", name=f"Download seat {seat_of(server, 'ann')}").click()
    saving.value.save_as(arena.folder / (name := saving.value.suggested_filename))
    expect(page.locator("#own-seats-note")).to_contain_text(f"arena replay {name} --bot me.py")

    arena.bot("me.py", SPY, "import json")
    assert "none of its choices differs" in arena("replay", name, "--bot", "me.py").stdout
    changed = arena("replay", name, "--bot", "me.py", "--param", "most=1").stdout
    assert 'it now chooses "discard' in changed and "Draw pile:" in changed
    assert "as ann (seat" in arena("replay", name).stdout and not arena.league.exists()


def test_the_file_has_only_what_the_seat_was_sent(server):
    answer = server.ask(f"api/games/1/seats/{(seat := seat_of(server, 'ann'))}", server.token("ann"))
    record = answer.json
    assert set(record) == {
        *("format", "game", "seat", "bots", "bot_kind", "hello", "limits", "seed"),
        *("turns", "last_events", "scores", "ranks"),
    }
    printed = [turn for turn in record["turns"] if turn.get("log", "").endswith("]\n")]
    assert len(printed) > 10 and all(json.loads(one["log"]) == [one["view"], one["events"]] for one in printed)
    events = [*(event for turn in record["turns"] for event in turn["events"]), *record["last_events"]]
    assert not any("cards" in one for one in events if one["kind"] in ("deal", "draw") and one["seat"] != seat)
    assert "PRIVATE" not in answer.text
    assert all(f"seat {1 - seat}: $" not in line or line.endswith(("card", "cards")) for line in printed[0]["picture"])


def test_nobody_gets_another_seat_or_a_comparisons_game(server):
    token = server.token("ann")
    asked = [f"games/1/seats/{seat_of(server, 'bob')}", "games/1/seats/7", "games/3/seats/0", "practice/5/seats/0"]
    assert [server.ask(f"api/{path}", token).status for path in asked] == [403, 403, 404, 404]
    assert server.ask(f"api/games/1/seats/{seat_of(server, 'ann')}").status == 401
    assert [server.ask(path).status for path in ("games/2.html", "games/3.html", "tournaments/2.html")] == [
        200,
        404,
        404,
    ]


def test_a_practice_game_can_be_downloaded_too(server):
    token = server.token("ann")
    bot = server.ask("api/me", token).json["bots"][0]["id"]
    assert server.ask(f"api/bots/{bot}/practice", token, b"").status == 202
    game = server.arena.wait_until(lambda: server.ask("api/me", token).json["bots"][0]["practice_games"])[0]["id"]
    (seat,) = server.ask(f"api/practice/{game}/prints", token).json["seats"]
    assert server.ask(f"api/practice/{game}/seats/{seat}", token).json["turns"]
