"""A knockout of 40 bots as a final, whose champion played no earlier tournament."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from arena.config.settings import Settings
from arena.league.bots import Version
from arena.league.database import LeagueDatabase
from arena.site import featured
from arena.site.final import Final, Finalist
from arena.site.live_pages import live_page
from arena.site.pages import Site
from tests.support.games import THROW, enter_unchecked, throwers

pytestmark = pytest.mark.slow
BOTS = [f"bot{number:02}" for number in range(1, 40)]


@pytest.fixture(scope="module")
def contest(module_arena):
    """Only the newcomer can make the greatest effort. The others differ little, so most win some games."""
    arena = module_arena
    arena.contest(
        game=arena.write("throw.py", THROW.replace("range(10)", "(0, 6, 99)")), players=4, options={"die": 50}
    )
    for name in BOTS:
        enter_unchecked(arena, arena.bot("plain.py", f"return turn.legal[{int(name[-2:]) % 2}]  # {name}"), name=name)
    arena.run(pairing="swiss", rounds=1, deals=12, seed="season")
    enter_unchecked(arena, arena.bot("newcomer.py", "return turn.legal[2]"))
    arena.final = arena.run(final=True, pairing="knockout", deals=2, seed="final")
    arena.site = arena.api.publish(arena.folder / "site").index.parent
    return arena


def test_a_knockouts_own_standings_do_not_advise_comparing_by_elo(contest):
    assert "Compare bots by Elo" not in " ".join(contest.final.details)
    assert "Compare bots by Elo" in " ".join(contest.api.standings().details)


def test_the_champion_is_named_and_its_page_has_its_final(contest, page):
    runner_up = contest.final.rows[1]
    for path in "rulesets/1/tournaments.html", "tournaments/2.html", "index.html":
        page.goto((contest.site / path).as_uri())
        assert re.search(r"(CHAMPION|won by)\s+newcomer", page.inner_text("main")), path
    assert not [
        text for text in page.locator(".featured-games a").all_inner_texts() if "upset" in text and "newc" in text
    ]

    page.locator("#champion").get_by_role("link", name="newcomer").click()
    expect(page.locator("#final .figures")).to_contain_text(re.compile(r"Champion\s+of 40 finalists"))
    champion, text = contest.final.rows[0], page.inner_text("main")
    assert champion.version[:7] in page.inner_text("#final") and f"Games\n{champion.games}" in text
    assert "not in any standings" not in text and page.locator("#final-1-wins .featured-games a").count() > 0

    page.go_back()
    page.locator("#champion").get_by_role("link", name=runner_up.bot).click()
    expect(page.locator("#final .figures")).to_contain_text(re.compile(r"Place in the final\s*2\s+of 40"))
    assert "Rank overall" in page.inner_text("main")


@pytest.mark.parametrize("width", [390, 1280])
def test_the_deciding_table_is_in_sight_and_every_table_leads_to_its_games(contest, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto((contest.site / "index.html").as_uri())
    expect(page.locator("#deciding")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    tables = [table for table in contest.final.bracket if len(table.bots) > 1]
    assert page.locator(".bracket .panel").count() == len(tables) and tables[-1].round == 5
    assert page.inner_text(".byes summary") == "24 bots have a bye in round 1"
    drawn = page.locator(".bracket .panel").evaluate_all(
        """(all) => all.map((one) =>
            [[...one.querySelectorAll("li a")].map((link) => link.textContent), one.querySelector("a").href])"""
    )
    for bots, link in drawn:
        listed = (contest.site / link.partition("/site/")[2]).read_text()
        assert set(re.findall(r'class="name"><bdi>(\w+)', listed)) == set(bots)


def test_a_line_joins_each_table_to_those_that_its_bots_go_on_to(contest, page):
    page.goto((contest.site / "index.html").as_uri())
    joined = page.evaluate(
        """() => [...document.querySelectorAll(".lines path")].map((path) =>
            [[0, -6], [path.getTotalLength(), 6]].map(([length, aside]) => {
                const { x, y } = DOMPoint.fromPoint(path.getPointAtLength(length)).matrixTransform(path.getScreenCTM());
                const table = [...document.querySelectorAll(".bracket .panel")].find((one) => {
                    const { left, right, top, bottom } = one.getBoundingClientRect();
                    return left < x + aside && x + aside < right && top < y && y < bottom;
                });
                return [...table.querySelectorAll("li a")].map((link) => link.textContent).join();
            }))"""
    )
    tables = [table for table in contest.final.bracket if len(table.bots) > 1]
    assert set(map(tuple, joined)) == {
        (",".join(one.bots), ",".join(later.bots))
        for one in tables
        for later in tables
        if later.round == one.round + 1 and set(one.bots) & set(later.bots)
    }


def test_the_column_heads_of_head_to_head_stay_in_view_on_a_phone(contest, page):
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto((contest.site / "index.html").as_uri())
    page.locator(".heat-box").scroll_into_view_if_needed()
    page.locator(".heat tbody tr").last.scroll_into_view_if_needed()
    expect(page.locator(".heat tbody tr").first).not_to_be_in_viewport()
    expect(page.locator(".heat thead th").first).to_be_in_viewport(ratio=0.9)


@pytest.mark.parametrize("sample", [1500, 8], ids=["as it is", "if the final dwarfs the samples"])
def test_every_bot_that_has_won_keeps_a_win_to_watch(contest, page, monkeypatch, sample):
    monkeypatch.setattr(featured, "_LATEST_SAMPLE_GAMES", sample)
    monkeypatch.setattr(featured, "_MIN_SAMPLE_GAMES_PER_TOURNAMENT", min(sample, 40))
    with LeagueDatabase(contest.league) as league:
        site = Site(league, Settings())
        winners = [row.bot for row in site.featured.standings.rows if row.wins >= 1]
        pages = {bot: site.page(league, site.bot_path(bot, site.featured)).decode() for bot in winners}
    assert len(winners) > 30 and [bot for bot, text in pages.items() if 'id="wins"' not in text] == []
    page.goto((contest.site / f"bots/{site.bot_ids[winners[-1]]}.html").as_uri())
    page.locator("#wins a").first.click()
    expect(page.locator("#result tr:has(.first)", has_text=winners[-1]).first).to_be_visible()


def test_no_game_of_a_bot_without_a_rating_is_an_upset(contest):
    with LeagueDatabase(contest.league) as league:
        chosen = Site(league, Settings()).featured.featured_games
    upsets = [one.game for one in chosen if one.reason == "An upset"]
    assert upsets and all(bot.name != "newcomer" for game in upsets for bot in game.bots)


def test_the_live_site_lists_all_games_of_a_table_and_of_a_finalist(contest):
    def games(text):
        return len(re.findall(r'href="../../games/', text))

    with LeagueDatabase(contest.league) as league:
        site = Site(league, Settings(), live=True)
        assert games(site.page(league, "tournaments/2/table-5-1.html").decode()) == 2 * 4
        assert (
            site.page(league, "tournaments/2/table-5-2.html")
            is site.page(league, "tournaments/1/table-1-1.html")
            is None
        )
        name, found = f"version-{site.versions['newcomer'][0].id}.html", 0
        while name:
            found += games(text := live_page(site, league, f"tournaments/2/{name}").decode())
            name = next(iter(re.findall(r'"(version-[\d-]+\.html)">Earlier', text)), None)
    assert found == contest.final.rows[0].games > 24


def test_a_final_that_is_not_over_has_no_champion(contest):
    with LeagueDatabase(contest.league) as league:
        league.rows("UPDATE tournaments SET abandoned = 1 WHERE id = 2")
        site = Site(league, Settings())
        pages = [site.page(league, path).decode() for path in ("index.html", site.bot_path("newcomer", site.featured))]
        league.rows("UPDATE tournaments SET abandoned = 0 WHERE id = 2")
    assert "Champion" not in "".join(pages) and "the final is not over" in pages[1]
    assert "not the result yet" in pages[0] and "contest&#39;s result" not in pages[0]


def test_a_disqualified_winner_passes_on_the_title_and_the_gold_line(contest, page):
    winner, runner_up = contest.final.bracket[-1].bots[:2]
    contest.api.disqualify(winner)
    with LeagueDatabase(contest.league) as league:
        front = Site(league, Settings()).page(league, "index.html").decode()
    contest.api.disqualify(winner, undo=True)
    (copy := contest.site / "disqualified.html").write_text(front)
    page.goto(copy.as_uri())
    assert page.inner_text("#champion .name") == runner_up
    assert "newcomer won the deciding table, but is disqualified." in page.inner_text("#champion")
    tops = page.locator(".round > div > div:first-child").all_inner_texts()  # The gold line joins these.
    assert all(runner_up in table for table in tops[1:])


@pytest.mark.parametrize(
    ("remark", "ranks", "caveats"),
    [
        ("", [1, 2, 3], []),
        ("level, and decided by seed", [1, 2], ["the better seed won"]),
        ("close enough to be luck", [None, 1], ["a won the deciding table"]),
        ("places 2-3 are close enough to be luck", [1, 2, 3], []),
        ("places 2-3 are close enough to be luck", [None, 1, 2], ["a won the deciding table", "too close"]),
        ("places 1-2 are close enough to be luck", [1, None, 2], []),
        ("places 2-3 are close enough to be luck; places 1-2 are level, and decided by faults", [1, 2, 3], ["fewer"]),
    ],
)
def test_what_is_said_of_a_title_is_about_the_champion_and_the_runner_up(contest, remark, ranks, caveats):
    """A rank of None is that of a disqualified bot. The champion left the tournament after its last table."""
    bots = list("abc"[: len(ranks)])
    table = replace(contest.final.bracket[-1], bots=bots, remark=remark)
    bracket = [table, replace(table, round=table.round + 1, bots=["a"], points=[], through=0)]
    finalists = [
        Finalist(replace(contest.final.rows[0], bot=bot, rank=rank), Version.unstored(bot))
        for bot, rank in zip(bots, ranks, strict=True)
    ]
    found = Final(None, replace(contest.final, bracket=bracket), finalists, has_result=True).caveats
    assert all(words in sentence for words, sentence in zip(caveats, found, strict=True))


def test_runners_up_that_the_games_cannot_separate_are_not_given_a_confident_order(arena):
    game = {"game": "throw.py", "players": 2, "options": {"die": 12}, "final": True, "seed": "close"}
    for second, third, is_close in (2, 1, True), (5, 0, False):
        best, *others = throwers(arena, 9, second, third)
        arena.run(best, *others, deals=6 if is_close else 60, **game)
        front = arena.api.publish(arena.folder / "site").index.read_text()
        assert ("too close to show the order of the runners-up" in front) == is_close
