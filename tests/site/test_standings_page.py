"""The table of a league with a hopeless bot and a barely known one."""

import pytest

from arena.config.settings import Settings
from arena.league.database import LeagueDatabase
from arena.site.pages import Site
from tests.support.games import throwers
from tests.support.seasons import night

FIELD = {"a": 150, "b": 100, "c": 50, "d": 0}


@pytest.fixture
def contest(arena):
    night(arena.league, FIELD | {"hopeless": -5000}, 60)
    night(arena.league, {"lucky": 5000, "d": 0}, 1)
    return arena


@pytest.mark.slow
def test_neither_squashes_the_axis_nor_tops_the_table(contest, page):
    page.goto(contest.api.publish(contest.folder / "site").index.as_uri())
    names = page.locator(".standings tbody th").all_inner_texts()
    assert [name.split() for name in names] == [["a"], ["b"], ["c"], ["d"], ["hopeless"], ["lucky", "provisional"]]
    axis, dots = page.locator(".standings .axis").bounding_box(), page.locator(".standings circle")
    assert dots.count() == 4 and page.locator(".standings .interval path").count() == 2
    assert dots.first.bounding_box()["x"] - dots.last.bounding_box()["x"] > axis["width"] / 2
    assert page.locator(".legend li").count() == 4


def test_min_games_leaves_a_bot_its_page(contest):
    contest("publish", "site", "--min-games", 10)
    assert "lucky" not in (contest.folder / "site/standings.csv").read_text()
    assert "once it has 10 rated games" in (contest.folder / "site/bots/6.html").read_text()


def test_a_retirement_shows_with_nothing_worked_out_again(contest):
    with LeagueDatabase(contest.league) as league:
        first = Site(league, Settings(), True)
        first.page(league, "tournaments/1.html")
        contest("retire", "b")
        second, fresh = (Site(league, Settings(), True, earlier) for earlier in (first, None))
        assert second.featured.history is first.featured.history
        for path in "index.html", "standings.json", "tournaments/1.html", "bots/2.html":
            assert second.page(league, path) == fresh.page(league, path) and b"retired" in second.page(league, path)


def test_a_table_with_no_intervals_has_no_axis(arena):
    arena.run(*throwers(arena, 1, 9), game="throw.py", players=1, deals=1)
    front = arena.api.publish(arena.folder / "site").index.read_text()
    assert "too few deals" in front and 'class="axis" aria-hidden="true"><svg></svg>' in front
