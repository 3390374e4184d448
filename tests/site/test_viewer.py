"""The replay viewer, in a browser."""

import re
from itertools import pairwise
from pathlib import Path

import pytest
from playwright.sync_api import expect

from arena.config.settings import Settings
from arena.games import Ruleset
from arena.league.database import LeagueDatabase
from arena.league.games import find_stored_game
from arena.site.pages import Site
from tests.support.games import COIN, PAIRS, throwers

pytestmark = pytest.mark.slow
DUEL = Path(__file__).parents[2] / "tournaments/duel.toml"
HEBREW, ARABIC = "בוט 7", "فريق 2"


def open_game(arena, page, number=1, place=""):
    """Open the replay of any game, and not only of one that a published site has chosen."""
    with LeagueDatabase(arena.league) as league:
        site = Site(league, Settings())
        for path in (*site.assets, game := f"games/{number}.html"):
            (arena.folder / path).parent.mkdir(exist_ok=True)
            (arena.folder / path).write_bytes(site.page(league, path))
    page.goto((arena.folder / game).as_uri() + place)


@pytest.fixture(scope="module")
def duels(module_arena):
    first = module_arena.bot("first.py", "return turn.rng.choice(turn.legal)")
    module_arena.run(DUEL, f"{HEBREW}={first}", f"{ARABIC}={first}", deals=1, seed="viewer")
    module_arena.run(
        "random", "greedy", players=2, deals=1, options={"ending": "two-wins", "winner": "rounds"}, seed="two"
    )
    return module_arena


def test_a_game_of_several_rounds_ends_with_the_figures_that_decided_it(duels, page):
    open_game(duels, page, place="#9999")
    scores = duels.games(tournament=1)[0]["scores"]
    assert page.locator(".worth").all_inner_texts() == [f"${score:,}" for score in scores]
    open_game(duels, page, 3, "#9999")
    assert re.fullmatch("2 rounds won", page.inner_text(".seat.won .worth"))


def test_names_from_right_to_left_leave_a_sentence_in_its_order(duels, page):
    open_game(duels, page)
    sentence = page.locator("#story li", has_text="Round 1 ends").element_handle()
    lefts = sentence.evaluate(
        """(line, names) => {
            line.style.whiteSpace = "nowrap";
            const [text, range] = [line.firstChild, new Range()];
            const start = text.data.indexOf("Round 1 ends");
            const nameOrSum = new RegExp(`${names.join("|")}|[$][0-9,]*[0-9]`, "g");
            const marks = [...text.data.slice(start).matchAll(nameOrSum)];
            return marks.slice(0, 4).map((mark) => {
                range.setStart(text, start + mark.index);
                range.setEnd(text, start + mark.index + mark[0].length);
                return [range.getBoundingClientRect().left, range.getBoundingClientRect().right];
            });
        }""",
        [HEBREW, ARABIC],
    )
    assert len(lefts) == 4 and all(one[1] <= other[0] for one, other in pairwise(lefts))  # Name, sum, name, sum.


def test_the_address_follows_playback_and_a_click_takes_no_key_away(duels, page):
    def step():
        return int(page.inner_text("#counter").split()[1])

    open_game(duels, page)
    page.select_option("#speed", "150")
    page.click("#play")
    page.wait_for_url(re.compile(r"#([4-9]|\d\d+)$"))
    page.select_option("#speed", "1800")
    for control in "#back", "#position", "#speed", "#story li >> nth=9", "#theme", "#result":
        page.click(control)
        page.keyboard.press("Escape")  # This closes the list of speeds.
        page.keyboard.press("Home")
        for key in "ArrowRight", "ArrowRight", "ArrowLeft":
            page.keyboard.press(key)
        assert (step(), page.url[-2:], page.input_value("#speed")) == (1, "#1", "1800"), control
        page.click(control)
        page.keyboard.press("Escape")
        page.keyboard.press("Space")
        assert page.get_attribute("#play", "aria-label") == "Pause", control

    page.keyboard.press("Home")
    page.focus("#play")
    page.keyboard.press("Tab")  # For a reader who goes by keyboard, Space still presses the button.
    page.keyboard.press("Space")
    assert (step(), page.get_attribute("#play", "aria-label")) == (1, "Play")


def test_a_replay_is_watched_from_one_seat_and_its_sets_show_their_wilds(duels, page):
    def faces():
        return [seat.locator(".cards .card:not(.back)").count() for seat in page.locator(".seat").all()]

    def draws():
        return set(re.findall(r"(greedy|random) (?:draws|is dealt) (\d)?", page.inner_text("#story")))

    open_game(duels, page, 3, "#1")
    own, other = duels.games(tournament=2)[0]["bots"][::-1]
    assert faces() == [6, 6] and draws() == {(own, ""), (other, "")}
    page.select_option("#viewpoint", "1")
    page.reload()
    assert faces() == [0, 6] and page.locator(".seat .card.back").count() == 6
    assert (other, "") not in draws() and {name for name, count in draws() if count} == {other}

    page.keyboard.press("End")
    values = Ruleset().options["values"]
    sets = [
        re.findall(r"(\D+?)\s*.(\d+)\s*[$]([\d.]+)k(.*)", one, re.S)[0]
        for one in page.locator(".set").all_inner_texts()
    ]
    for asset, count, worth, wilds in sets:
        cards = [(count, asset.replace(" ", "_")), *re.findall(r"(\d+) (\w+)", wilds)]
        assert sum(int(copies) * values[card] for copies, card in cards) == float(worth) * 1000
    assert any(wilds for *_, wilds in sets)


@pytest.mark.parametrize("scene", ["", ", scene=lambda game: [Cards('Hand', one) for one in game.hands]"])
def test_one_seat_of_an_added_game_is_shown_only_its_own_view(arena, page, scene):
    source = PAIRS.replace("(1, 3))", f"(1, 3)){scene}").replace("return {}", "return {'mine': self.hands[seat]}")
    arena.run("random", "greedy", game=arena.write("pairs.py", f"from arena.games.scene import Cards{source}"), deals=1)
    open_game(arena, page, place="#4")
    assert page.locator("#table :is(.chip, .card)").count() == 8
    page.select_option("#viewpoint", "2")
    assert page.locator("#table :is(.chip, .card)").count() == 2
    assert page.inner_text("#story").count("makes a move") == 3
    assert "In this game, greedy plays at random" in page.inner_text("main")


def test_only_a_tie_is_announced_as_cover_cover(arena, page):
    arena.run("random", "greedy", game="cover-cover", deals=1, seed="ties", options={"pickup": "choose"})
    open_game(arena, page)
    steps = page.evaluate(
        """() => Array.from({ length: 400 }, () => {
            forward.click();
            return [caption.textContent, document.querySelector(".prize").textContent];
        })"""
    )
    announced = ["Cover-cover!" in heading for _, heading in steps[:-1]]
    assert announced == ["shouts" in caption for caption, _ in steps[1:]] and any(announced)
    page.keyboard.press("Home")
    page.keyboard.press("c")
    expect(page.locator("#counter")).to_contain_text(f"Step {announced.index(True) + 1} of")


@pytest.mark.parametrize(
    ("settings", "verdict", "result"),
    [
        ({}, "e9 wins.", ["1 e9", "2 e0"]),
        ({"players": 4, "options": {"teams": True}}, r"e9 \(seats (0\+2|1\+3)\) wins.", ["1 e9", "2 e0"]),
        ({"players": 1}, r"e\d scores \d+.", None),
    ],
    ids=["two", "teams", "alone"],
)
def test_the_last_step_of_an_added_game_names_the_winner(arena, page, settings, verdict, result):
    arena.run(*throwers(arena, 0, 9), game="throw.py", deals=1, **settings)
    open_game(arena, page, place="#9")
    assert re.search(f"The game is over. {verdict}$", page.inner_text("#caption"))
    if result:
        assert [" ".join(row.split()[:2]) for row in page.locator("#result tbody tr").all_inner_texts()] == result


def test_a_fault_in_the_middle_of_a_long_game_keeps_its_step(arena, page):
    late = arena.bot("late.py", "return turn.legal[0] if next(turns) < 700 else None", "turns = iter(range(9999))")
    long_coin = arena.write("coin.py", COIN.replace('(self.side == "tails")', "1"))
    arena.run(late, "random", game=long_coin, deals=1, options={"walk": 2000})
    with LeagueDatabase(arena.league) as league:
        (fault,) = find_stored_game(league, 1).faults
    open_game(arena, page)
    page.locator("#result").get_by_role("link", name=f"illegal in turn {fault.turn}").click()
    expect(page.locator("#caption")).to_contain_text("late has a fault (illegal)")
    assert page.inner_text("#counter") == f"Step {fault.turn} of 2002" and 1300 < fault.turn < 1500
