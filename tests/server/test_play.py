"""Playing against the bots in a browser: on the live site, and with `arena play --browser`."""

import json
import os
import re
import runpy
import signal
from functools import partial
from pathlib import Path
from random import Random

import psutil
import pytest
import trio
from playwright.sync_api import expect

from arena.config.settings import Settings
from arena.contest.contest import Contest
from arena.games import Ruleset
from arena.games.cover_your_assets.cards import CARDS
from arena.games.luck import deal_from
from arena.practice import play_games
from arena.server import limits
from arena.server.limits import RequestError
from arena.server.play import BrowserGames, PlayPolicy
from arena.workbench.table_offer import own_offer
from tests.support.browser import add_axe, serious_violations
from tests.support.games import AUCTION, PAIRS, THROW, enter_unchecked

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
SHORT_WAR, HINTED = "87", "4"  # Seeds: a game of 36 steps, and a first hand with two pairs.


@pytest.fixture(scope="module")
def server(module_arena, serve):
    return serve(module_arena, "--unsafe-uploads")


@pytest.fixture
def contest(server):
    """Return a function that changes the served contest, and waits until the server has seen the change."""

    def change(game, wanted, **settings):
        server.arena.contest(game=game, **{"share_game": True, "human_play": "house"} | settings)
        table = server.ask("play.html").text
        assert wanted in table
        server.arena.wait_until(lambda: ('href="play.html"' in server.ask("").text) == ('id="setup"' in table))

    return change


def local_table(arena, *arguments):
    process = arena.start("play", "--browser", *arguments)
    line = process.stdout.readline()
    assert line.startswith("Play at http://127.0.0.1:"), process.stderr.read()
    return process, line.split()[-1]


def start(page, url):
    """Start a game, and return a list that collects every response of the game's routes."""
    answers = []

    def keep(route):
        answers.append((response := route.fetch()).json())
        route.fulfill(response=response)

    page.route("**/api/play**", keep)
    page.goto(url)
    page.click("#deal")
    page.select_option("#pace", "0")
    return answers


def is_my_turn(page):
    return page.wait_for_selector(".dock.choosing, #again:visible").get_attribute("id") == "dock"


def first_move_of_search(seed):
    search, moves = runpy.run_path(str(ROOT / "bots/search.py"))["choose"], []

    def choose(turn):
        moves.append(turn.legal[0] if moves else search(turn))
        return moves[-1]

    list(play_games([choose, "random", "random"], seed=seed, rotate=False))
    return Ruleset(players=3).start(deal_from(seed, 0, 0, 0)).describe(0, moves[0])


def post(server, path, **body):
    return server.ask(path, body=json.dumps(body))


def test_a_visitor_plays_cover_your_assets_on_a_phone_and_is_sent_no_hidden_card(server, contest, page):
    contest("cover-your-assets", "tactician")
    page.set_viewport_size({"width": 390, "height": 740})
    page.goto(server.url)
    page.get_by_role("link", name="Play", exact=True).click()
    answers, rng, moves = start(page, page.url), Random(0), 0
    while is_my_turn(page):
        if moves == 5:
            table, hand = page.inner_text("#table"), page.inner_text("#hand")
            assert server.ask(f"play/{answers[0]['id']}.html").status == 404
            page.reload()
            assert is_my_turn(page) and (page.inner_text("#table"), page.inner_text("#hand")) == (table, hand)
            assert page.input_value("#pace") == "0"
        if cards := page.locator("#hand :enabled").count():
            page.locator("#hand :enabled").nth(rng.randrange(cards)).click()
        page.locator("#choices button").last.click()
        moves += 1
    assert moves > 10 and page.evaluate("document.documentElement.scrollWidth") == 390
    assert "The game is over" in page.inner_text("#prompt")

    page.click("#replay-link")
    scene, opened = {}, []
    for frame in json.loads(page.text_content("#replay"))["frames"]:
        opened.append(scene := scene | frame["scene"])
    assert page.locator("#result tbody tr").count() == 4 and "No games yet" in server.ask("").text
    frames = [frame for answer in answers for frame in answer["frames"]]
    assert {frame["step"] for frame in frames if "scene" in frame} == set(range(len(opened)))
    for frame in frames:
        whole = opened[frame["step"]]
        hidden = {f"hand{seat}": len(whole[f"hand{seat}"]) for seat in (1, 2, 3)}
        assert frame.get("scene", whole | hidden) == whole | hidden
        assert all(
            re.search(r"\d cards?\.$", said)
            for said in frame["say"]
            if re.match(r"(?!human)\w+ (draws|is dealt)", said)
        )
    for answer in answers:
        held = opened[answer["step"]]["hand0"]
        assert all(set(choice["cards"]) <= set(held) for choice in answer["choices"] or ())
        rest = {key: value for key, value in answer.items() if key not in ("frames", "choices", "constants")}
        assert not re.search("|".join(CARDS), json.dumps(rest)) and answer["constants"].keys() == {"values", "byRounds"}


def test_cover_cover_is_played_by_clicking_with_no_league_and_no_card_is_sent_before_it_shows(arena, page):
    process, url = local_table(arena, "--game", "cover-cover", "--seed", SHORT_WAR)
    game, ranks = (
        Ruleset("cover-cover").start(deal_from(SHORT_WAR, 0, 0, 0), [0]),
        r"\b(?:[2-9]|10|jack|queen|king|ace)\b",
    )
    answers, covers = start(page, url), 0
    while is_my_turn(page):
        page.click("#hand button")
    for frame in [frame for answer in answers for frame in answer["frames"]][1:]:
        covers += game.legal(0) == ("cover",)
        for seat in tuple(game.acting()):
            game.play(seat, game.legal(seat)[0])
        events = game.events(0)
        assert frame["say"] == [game.narrate(event, ["human", "random"]) for event in events]
        assert frame["scene"].keys() == {"cards", "pot", "laid", "trick", "winner", "tied", "over"}
        assert all(set(laid[1::2]) <= {"?"} for laid in frame["scene"]["laid"])
        turned = {event["seat"]: event["card"] for event in events if event.get("card")}
        assert all(frame["scene"]["laid"][seat][-1] == card for seat, card in turned.items())
    assert covers and not game.acting() and answers[-1]["result"]["scores"] == game.scores()
    assert not re.search(ranks, json.dumps([choice for answer in answers for choice in answer["choices"] or ()]))
    page.click("#replay-link")
    page.wait_for_load_state()
    expect(page.locator("#result")).to_contain_text("52")
    page.close()
    process.send_signal(signal.SIGINT)
    assert process.wait() == 0 and not arena.league.exists()


def test_a_hint_is_the_move_of_search_a_failing_bot_is_replaced_and_axe_finds_nothing(arena, page):
    bot = arena.bot("<b>dies.py", "raise ValueError('PRIVATE')")
    process, url = local_table(arena, "greedy", bot, "--players", 3, "--seed", HINTED)
    add_axe(page)
    page.set_viewport_size({"width": 390, "height": 740})
    page.goto(url)
    assert serious_violations(page) == []
    answers = start(page, url)
    page.click("#hint")
    expect(page.locator("#choices .hinted")).to_have_text(first_move_of_search(HINTED).capitalize())
    assert serious_violations(page) == []
    page.click("#choices .hinted")
    expect(page.locator("#story")).to_contain_text("<b>dies has failed")
    page.may_ask = True
    page.click("#finish")
    expect(page.locator("#prompt")).to_contain_text("The game is over")
    assert serious_violations(page) == [] and "PRIVATE" not in json.dumps(answers)
    assert any("PRIVATE" in line for line in process.stderr)
    page.click("#again")
    expect(page.locator("#setup")).to_be_visible()


def test_on_a_laptop_the_choices_hide_no_set_and_a_stale_tab_says_so(server, contest, page):
    contest("cover-your-assets", "tactician")
    page.set_viewport_size({"width": 1366, "height": 650})
    answers = start(page, f"{server.url}play.html")
    assert is_my_turn(page)
    page.locator("#hand :enabled").first.click()
    table, dock = (page.locator(part).bounding_box() for part in ("#table", "#dock"))
    assert table["x"] + table["width"] <= dock["x"]
    expect(page.locator("#choices button").last).to_be_in_viewport(ratio=1)

    path = f"api/play/{answers[0]['id']}"
    post(server, f"{path}/move", step=answers[-1]["step"], choice=0)
    page.may_fail = True
    page.locator("#choices button").first.click()
    expect(page.locator("#prompt")).to_contain_text("perhaps in another tab")
    other = post(server, "api/play", opponents=["random"] * 3).json["id"]
    page.evaluate("(id) => (location.hash = id)", other)
    expect(page.locator("#table h3")).to_have_text(["human", *["random"] * 3])
    for left in path, f"api/play/{other}":
        post(server, f"{left}/leave")


def test_an_added_game_gets_its_picture_for_the_seat_and_a_button_for_each_action(server, contest, page):
    contest(ROOT / "examples/whist/whist.py", "whist")
    answers = start(page, f"{server.url}play.html")
    assert is_my_turn(page) and page.locator("#table .suited").count() == page.locator("#choices button").count() == 13
    assert page.locator("#table .card.back").all_inner_texts() == ["13"] * 3
    assert set(re.findall(r"\b[2-9TJQKA][SHDC]\b", json.dumps(answers))) == set(
        page.locator("#choices button").all_inner_texts()
    )
    page.locator("#choices button").first.click()
    expect(page.locator("#story")).to_contain_text("human plays")
    page.may_ask = True
    page.click("#leave")
    assert page.locator(".opponent").first.locator("option").evaluate_all("(all) => all.map((one) => one.value)") == [
        "random",
        "search",
    ]
    expect(page.get_by_label("Your partner in seat 2")).to_be_visible()


def test_a_scene_that_takes_no_seat_and_a_move_that_is_not_announced_stay_secret(server, contest):
    source = PAIRS.replace("(1, 3))", "(1, 3)), scene=lambda game: [f'SECRET {game.hands}']")
    contest(server.arena.write("pairs.py", source.replace("return {}", "return {'mine': self.hands[seat]}")), "pairs")
    game = post(server, "api/play", seat=3).json
    while game["state"] == "waiting":
        game = server.ask(f"api/play/{game['id']}").json
    assert "SECRET" not in json.dumps(game) and len(game["choices"]) == 2
    assert [frame["say"] for frame in game["frames"][1:]] == [
        [f"random (seat {seat}) makes a move."] for seat in range(3)
    ]
    assert post(server, f"api/play/{game['id']}/hint", step=3).json["state"] == "choosing"
    post(server, f"api/play/{game['id']}/leave")


def test_a_free_form_move_is_typed(server, contest, page):
    """The game is slow to draw, so its first step reaches the page before the question does."""
    slow = AUCTION.replace("def view(self, seat):", "def view(self, seat): __import__('time').sleep(0.3);")
    contest(server.arena.write("auction.py", slow), "auction")
    answers = start(page, f"{server.url}play.html")
    assert is_my_turn(page) and answers[0]["state"] == "waiting"
    assert page.input_value("#typed-move") == answers[-1]["example"]
    for typed, words in ("lots", "a bid is a number from 0"), ("0", "The game is over"):
        page.fill("#typed-move", typed)
        page.press("#typed-move", "Enter")
        expect(page.locator("#prompt")).to_contain_text(words)


def test_the_contest_says_who_may_be_played(server, contest):
    arena = server.arena
    for name in "entered", "paid", "gone":
        enter_unchecked(
            arena, arena.bot(f"{name}.py", "print('PRIVATE')\nreturn turn.legal[9]"), None if name == "paid" else name
        )
    arena("retire", "gone")
    game = arena.write("throw.py", THROW)
    for settings, words in ({"share_game": False}, "does not share"), ({"human_play": "off"}, "turned off"):
        contest(game, words, **settings)
        assert (refused := post(server, "api/play")).status == 403 and words in refused.text

    contest(game, "throw", allow={"paid": "network"})
    assert "not a bot that you can play" in post(server, "api/play", opponents=["entered"]).text
    contest(game, "entered", human_play="all")
    for name in "paid", "gone", "greedy", "entered@-1", "../entered.py":
        assert post(server, "api/play", opponents=[name]).status == 400
    path = f"api/play/{post(server, 'api/play', opponents=['entered']).json['id']}"
    for body, status in ({"step": 7, "choice": 0}, 409), ({"step": 0}, 400), ({"step": 0, "choice": -1}, 400):
        assert post(server, f"{path}/move", **body).status == status
    assert "from 0 to 9" in post(server, f"{path}/move", step=0, choice=10).json["message"]
    post(server, f"{path}/move", step=0, choice=0)
    arena.wait_until(lambda: server.ask(path).json["result"])
    assert (
        "entered" in (replay := server.ask(f"{path[4:]}.html").text) and "PRIVATE" not in replay + server.ask(path).text
    )
    unfinished = f"api/play/{post(server, 'api/play', opponents=['entered']).json['id']}"
    arena.api.forget("entered")
    assert "entered" not in server.ask(f"{path[4:]}.html").text
    answers = [server.ask(path), server.ask(f"{path}?after=-1"), post(server, f"{path}/leave"), server.ask(unfinished)]
    assert [(answer.status, "entered" in answer.text) for answer in answers] == [(404, False)] * 4

    path = f"api/play/{post(server, 'api/play').json['id']}"
    contest(game, "turned off", human_play="off")
    assert "turned off" in post(server, f"{path}/move", step=0, choice=0).text
    assert server.ask(path).json["state"] == "abandoned" and server.ask(f"api/play/{'0' * 32}").status == 404
    arena.wait_until(lambda: not psutil.Process(server.process.pid).children())


class FakeRequest:
    """A fake request, with only the members that the routes read."""

    def __init__(self, body=b"", **path_params):
        self.path_params, self.query_params, self._body = path_params, {}, body

    async def stream(self):
        yield self._body


async def test_games_at_once_their_rate_and_their_idle_time_are_limited(arena, monkeypatch, nursery):
    offer = own_offer(
        [], 0, Contest(arena.league, Settings({"game": str(arena.folder / arena.write("throw.py", THROW))}))
    )

    async def answer(value):
        return value

    games = BrowserGames(
        PlayPolicy(partial(answer, offer), partial(answer, None), pytest.fail, is_public=True), nursery
    )
    new, look, command = (route.endpoint for route in games.routes)

    async def call(route, *body, **path_params):
        try:
            return json.loads((await route(FakeRequest(*body, **path_params))).body)
        except RequestError as error:
            return error.status

    for name, value in ("MAX_OPEN_GAMES", 1), ("MAX_GAME_STARTS", 2), ("MAX_MOVES", 1):
        monkeypatch.setattr(limits, name, value)
    first = (await call(new))["id"]
    assert {child.nice() - os.nice(0) for child in psutil.Process().children(recursive=True)} >= {10}
    assert await call(new) == 503
    assert (await call(command, b'{"step": 0, "choice": 99}', id=first, command="move"))["state"] == "choosing"
    assert await call(command, b'{"step": 0, "choice": 0}', id=first, command="move") == 429

    monkeypatch.setattr(limits, "BUSY_IDLE_TIMEOUT_SECONDS", 0)
    monkeypatch.setattr(limits, "IDLE_TIMEOUT_SECONDS", 0.01)
    second = (await call(new))["id"]
    assert "somebody else wanted to play" in (await call(look, id=first))["message"]
    while (state := await call(look, id=second))["state"] != "abandoned":
        await trio.sleep(0.01)
    assert "did not move" in state["message"] and await call(new) == 429


def test_bad_requests_for_a_table(arena):
    assert "Add --browser" in arena.refuses("play", "--port", 8000)
    assert "no such file" in arena.refuses("play", "--browser", "absent.py").lower()
    assert "house, all, off" in arena.refuses("contest", "--human-play", "everybody")
