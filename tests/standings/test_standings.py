"""Standings and lists, over one league with awkward names, two versions of a bot and two rulesets."""

import csv
import io
import json
import subprocess
import sys
from datetime import date, timedelta
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from arena.standings import rated

NAMES = ["=SUM(A1)|*x*", "<b>&\x1b[31m", "名前_[1]"]
SHOWN = [name.replace("\x1b", "\\x1b") for name in NAMES]


@pytest.fixture(scope="module")
def league(module_arena):
    arena = module_arena
    arena.run("random", "greedy", game="cover-cover", deals=1)
    arena.bot("odd.py", "return turn.rng.choice(turn.legal)", play="games=64")
    for body in ("return turn.legal[0]", "return turn.legal[-1]"):
        field = arena.bot("me.py", body, play="games=64"), "random", *(f"{name}=odd.py" for name in NAMES)
        arena.run(*field, players=3, deals=2, jobs=2)
    return arena


def test_each_version_is_rated_and_the_latest_is_shown(league):
    rows = league.standings()
    assert (rows["me"]["games"], rows["random"]["games"]) == (36, 72)
    assert all(row["best_rank"] <= row["rank"] <= row["worst_rank"] for row in rows.values())
    whole = json.loads(league("standings", "--format", "json", "--all-versions").stdout)
    assert sorted(row["status"] or "" for row in whole["standings"] if row["bot"] == "me") == ["", "replaced"]
    assert len(whole["head_to_head"]) == 6 and len(whole["seats"]) == 3 and whole["tournaments"] == [2, 3]


def test_it_narrows_to_a_ruleset_a_tournament_or_dates(league):
    assert league.standings(game="Cover-Cover").keys() == {"random", "greedy"}
    assert league.standings(tournament=2)["random"]["games"] == 36
    yesterday, tomorrow = (date.today() + timedelta(days=days) for days in (-1, 1))
    assert league.standings(since=yesterday, through=str(tomorrow))["random"]["games"] == 72
    assert "on those days" in league.refuses("standings", "--since", tomorrow)
    assert "The league has: cover-cover, 2 players" in league.refuses("standings", "--players", "5")


def test_an_anchor_shifts_all_ratings_alike(league):
    free, anchored = league.standings(), league.standings(anchor={"Random": 1000})
    assert anchored == league.standings(anchor="random=1000")
    assert anchored["random"]["elo"] == 1000
    assert anchored["me"]["elo"] - 1000 == pytest.approx(free["me"]["elo"] - free["random"]["elo"], abs=0.01)


@pytest.mark.parametrize("form", ["csv", "json"])
def test_the_list_of_games_reads_back_to_the_same_ratings(league, form):
    league.write("games.txt", league("games", "--format", form).stdout)

    def figures(*command):
        rows = json.loads(league(*command, "--format", "json").stdout)["standings"]
        return [row[key] for row in rows for key in ("elo", "low", "high", "games", "wins")]

    assert figures("rate", "games.txt") == pytest.approx(figures("standings", "--all-versions"), abs=0.002)


class Cells(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.texts = set(), set()
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.add(data.strip())


@pytest.mark.parametrize("form", ["table", "github", "csv", "json", "html", "latex"])
def test_names_stay_text(league, form):
    text = league("standings", "--format", form).stdout
    assert "\x1b" not in text + league("games", "--format", form).stdout
    if form in ("github", "html"):
        cells = Cells(MarkdownIt().enable("table").render(text) if form == "github" else text)
        assert set(SHOWN) <= cells.texts and cells.tags == {"p", "table", "thead", "tbody", "tr", "th", "td"}
    elif form == "csv":
        assert {"'" + SHOWN[0], *SHOWN[1:]} <= {row["bot"] for row in csv.DictReader(io.StringIO(text))}
    elif form == "json":
        assert set(NAMES) <= {row["bot"] for row in json.loads(text)["standings"]}
    elif form == "latex":
        assert r"\textless{}b\textgreater{}\&\textbackslash{}x1b{[}31m" in text
    else:
        assert all(name in text for name in SHOWN)


def test_groups_that_never_met_are_named_and_ranked_apart(arena):
    arena.write("results.csv", "winner,loser\na,b\nb,a\na,b\nc,d\n")
    assert "Group 2: c, d." in arena("rate", "results.csv").stdout
    rows = json.loads(arena("rate", "results.csv", "--format", "json").stdout)["standings"]
    assert [(row["bot"], row["rank"]) for row in rows] == [("a", 1), ("b", 2), ("c", 1), ("d", 2)]


def test_a_small_league_does_not_wait_for_scipy(league):
    code = "import sys, arena; arena.League().publish('small'); assert 'scipy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], cwd=league.folder, check=True)


def test_a_table_of_too_many_versions_is_refused(league, monkeypatch):
    monkeypatch.setattr(rated, "MAX_ROWS", 5)
    assert "have 6 versions, and a table may have 5 rows" in league.refuses("standings", "--all-versions")
