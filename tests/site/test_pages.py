"""`arena publish`: what the site holds, what it must not, and how it looks in a browser."""

import json
import re
import shutil
import threading
from collections import Counter
from functools import partial
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from random import Random

import pytest
from playwright.sync_api import expect

from arena.config.per_bot import Anchor
from arena.config.settings import Settings
from arena.games import Ruleset
from arena.games.cover_your_assets.scene import AssetsScene
from arena.games.cover_your_assets.words import VERBS
from arena.games.ruleset import RulesetSpec
from arena.games.stepper import replay_steps
from arena.league.database import LeagueDatabase
from arena.league.games import find_stored_game
from arena.site import pages
from arena.site.charts import scale_for
from arena.site.pages import Site
from arena.site.replay import replay_of
from arena.standings.options import TableOptions
from arena.standings.overall import overall_standings

MARKUP = "../<script>alert(1)</script>\"'&\x1b[2J"
SHOWN = MARKUP.replace("\x1b", "\\x1b")
COUNTING = '''
from arena.games import Game
from arena.games.options import Option

class Counting(Game):
    """Count <b>up</b>, in turn."""
    name = "counting"
    settings = (Option("to", 5, "where it ends"),)
    view_help = {"count": "the number so far"}
    def setup(self): self.count = 0
    def acting(self): return [self.count % 2] if self.count < self.options["to"] else []
    def legal(self, seat): return ["next"]
    def apply(self, seat, action): self.count += 1
    def view(self, seat): return {"count": self.count}
    def scores(self): return [1, 0]
    def picture(self, seat): return [f"<i>{self.count}</i>", "." * (self.options["to"] // 10)]
'''


@pytest.fixture(scope="module")
def contest(module_arena):
    """Three rulesets. The last has two tournaments, and between them one bot changes."""
    arena = module_arena
    arena.run("random", "greedy", game=arena.write("counting.py", COUNTING), deals=1)
    arena.run("random", "greedy", game="cover-cover", deals=1)
    for last in ("0", "-1"):
        body = f"""
            print("PRIVATE PRINT")  # PRIVATE SOURCE
            if turn.seat == 2 and not turn.view["draw"]:
                raise ValueError("PRIVATE TRACE")
            return turn.legal[{last}]
        """
        arena.run(f"{MARKUP}={arena.bot('odd.py', body)}", "random", "greedy", players=3, deals=4)
    arena("publish", "my site", "--title", "<Cup>")
    arena.site = arena.folder / "my site"
    return arena


@pytest.fixture
def league(contest, tmp_path):
    """Return a copy of the contest's league, which a test may change."""
    with LeagueDatabase(shutil.copytree(contest.league, tmp_path / "league")) as copy:
        yield copy


def texts(site):
    return {path: path.read_text() for path in site.rglob("*") if path.is_file()}


def links_in(text):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda _, attributes: found.extend(to for key, to in attributes if key in ("href", "src"))
    parser.feed(text)
    return found


def game_of(contest, ruleset):
    """Return the first game on a ruleset's page of games."""
    return re.search(r"games/\d+\.html", (contest.site / f"rulesets/{ruleset}/games.html").read_text())[0]


def test_every_file_is_reached_from_the_front_page_and_every_link_stays_in_the_site(contest):
    files = texts(contest.site)
    reached, waiting = set(), [contest.site / "index.html"]
    while waiting:
        if (path := waiting.pop()) not in reached:
            reached.add(path)
            links = links_in(files[path]) if path.suffix == ".html" else []
            waiting += [(path.parent / link).resolve() for link in (one.partition("#")[0] for one in links) if link]
    others = [path for path in files.keys() - reached if path.parent != contest.site / "bots"]  # Those of no ruleset.
    unlinked = {path.name for path in others if not re.match(r"(parts|views)-", path.name)}
    assert unlinked == {".nojekyll", ".arena-site.json", "standings.csv", "standings.json", "standings.md"}
    assert all(contest.site / f"rulesets/{ruleset}/rules.html" in reached for ruleset in (1, 2, 3))
    assert all(re.fullmatch(r"[a-z0-9./-]+", str(path.relative_to(contest.site))) for path in files)


def test_no_source_log_trace_seed_or_deal_is_published(contest, league):
    assert league.one("SELECT 1 FROM faults WHERE message LIKE '%PRIVATE TRACE%'")
    assert league.one("SELECT 1 FROM games WHERE instr(logs, CAST('PRIVATE PRINT' AS BLOB))")
    secrets = ["PRIVATE", "Traceback", str(contest.folder), "<script>alert"]
    secrets += [seed for (seed,) in league.rows("SELECT seed FROM tournaments")]
    secrets += [luck.hex() for (luck,) in league.rows("SELECT luck FROM deals")]
    everything = "".join(text for path, text in texts(contest.site).items() if path.suffix not in (".csv", ".json"))
    assert [secret for secret in secrets if secret in everything] == []
    assert "has a fault (crash)" in everything


def test_the_downloads_are_what_the_command_prints(contest):
    for name, form in [("standings.csv", "csv"), ("standings.json", "json"), ("standings.md", "github")]:
        printed = contest("standings", "--format", form)
        has_details = form == "github" and "--details" in printed.stderr
        last_line = "\nFor details about this table, see the standings page of the site.\n" * has_details
        assert (contest.site / name).read_text() == printed.stdout + last_line


def test_publishing_again_changes_nothing(contest):
    before = {path: path.stat().st_mtime_ns for path in contest.site.rglob("*.html")}
    contest("publish", "my site", "--title", "<Cup>")
    assert {path: path.stat().st_mtime_ns for path in contest.site.rglob("*.html")} == before


def test_bad_requests_to_publish(contest):
    assert "holds the league" in contest.refuses("publish", ".")
    assert 'Did you mean "greedy"' in contest.refuses("publish", "other", "--anchor", "gredy=1000")
    assert not (contest.folder / "other").exists()


def test_ratings_over_time_follow_the_versions_and_end_at_the_standings(league):
    ruleset_page = Site(league, Settings({"anchor": (Anchor("RANDOM", 1000),)})).featured
    assert {row.bot: pytest.approx(row.elo) for row in ruleset_page.standings.rows} == {
        bot: line[-1] for bot, line in ruleset_page.history.elo.items()
    }
    assert ruleset_page.history.elo["random"][-1] == pytest.approx(1000)
    first = {row.bot: row.elo for row in overall_standings(league, ruleset_page.tournaments[:1], TableOptions()).rows}
    lead = ruleset_page.history.elo[MARKUP][0] - ruleset_page.history.elo["greedy"][0]
    assert lead == pytest.approx(first[MARKUP] - first["greedy"], abs=0.1)


def test_a_deal_with_rotations_to_play_is_not_shown(league):
    number = Site(league, Settings()).featured.featured_games[0].game.id
    path = f"games/{number}.html"
    league.rows("UPDATE deals SET played = 3, rated = 0 WHERE id = (SELECT deal FROM games WHERE id = ?)", number)
    assert b'id="replay"' in Site(league, Settings()).page(league, path)  # It is over, so there are none.
    league.rows("UPDATE tournaments SET finished = NULL")
    site = Site(league, Settings())
    assert path not in site.paths()
    assert b'id="replay"' not in site.page(league, path)
    assert b"still to be played" in site.page(league, path)


@pytest.mark.parametrize(
    ("damage", "words"),
    [("rules_version = 0", "under version 0 of the rules"), ("moves = x'0101'", "do not fit the rules")],
)
def test_a_game_that_cannot_be_replayed_keeps_its_result(league, damage, words):
    league.rows(f"UPDATE games SET {damage} WHERE id = 5")
    text = Site(league, Settings()).page(league, "games/5.html").decode()
    assert words in text
    assert f"{max(find_stored_game(league, '5').scores):,}" in text
    assert 'id="replay"' not in text


def test_a_game_whose_code_is_gone_costs_only_its_replays_and_rules(league):
    shutil.rmtree(league.folder / "games")
    site = Site(league, Settings())
    made = {path: site.page(league, path).decode() for path in site.paths()}
    assert "code is missing" in made["games/1.html"]
    assert "rules are missing" in made["rulesets/1/rules.html"]
    assert str(league.folder) not in "".join(made.values())


def test_a_league_with_nothing_rated_or_nothing_played_is_still_a_site(league, tmp_path):
    league.rows("UPDATE deals SET rated = 0")
    site = Site(league, Settings())
    assert all(site.page(league, path) for path in site.paths())
    assert b"not rated" in site.page(league, "index.html")
    with LeagueDatabase(tmp_path / "new", create=True) as empty:
        site = Site(empty, Settings())
        assert all(site.page(empty, path) for path in site.paths())
        assert b"No games yet" in site.page(empty, "index.html")


def test_the_site_keeps_to_its_bounds(league, monkeypatch):
    monkeypatch.setattr(pages, "_MAX_CONTEST_REPLAYS", 3)
    monkeypatch.setattr(pages, "_MAX_OTHER_RULESET_REPLAYS", 2)
    monkeypatch.setattr(pages, "_MAX_TOURNAMENT_STANDINGS_ROWS", 1)
    site = Site(league, Settings())
    assert sum(path.startswith("games/") for path in site.paths()) == 5
    assert b"arena standings --tournament 3" in site.page(league, "tournaments/3.html")
    assert b'class="standings"' in site.page(league, "tournaments/4.html")


def test_a_long_game_keeps_its_opening_and_its_end(contest, league):
    replay = replay_of(
        find_stored_game(league, "1"), RulesetSpec(str(contest.folder / "counting.py"), 2, {"to": 20_000})
    )
    steps = [frame["step"] for frame in replay["frames"]]
    assert steps[:3] + steps[-3:] == [0, 1, 2, 19_998, 19_999, 20_000]
    assert len(json.dumps(replay, separators=(",", ":"))) < 260_000


@pytest.mark.parametrize("players", [2, 4])
def test_each_set_is_drawn_with_the_wilds_that_make_up_its_value(players):
    ruleset, rng, seen = Ruleset(players=players, options={"rules": "advanced", "rounds": 2}), Random(1), Counter()
    values = ruleset.options["values"]
    for deal in range(8):
        scene = AssetsScene(game := ruleset.start(bytes([deal]), [None]))
        while game.acting():
            game.apply(seat := game.acting()[0], rng.choice(game.legal(seat)))
            scene.hear(events := game.events(None))
            seen.update(event["kind"] for event in events)
            drawn = scene.draw()
            for seat in range(players):
                for (asset, value, size), wilds in zip(drawn[f"stack{seat}"], drawn[f"wilds{seat}"], strict=True):
                    assert value == values[asset] * (size - len(wilds)) + sum(values[wild] for wild in wilds)
    assert {"swap", "move", "steal", "keep", "improve", "take"} <= seen.keys()


def test_a_replay_ends_on_the_recorded_scores_and_shows_every_challenge(league):
    stored = find_stored_game(league, "5")
    scene, settled = {}, 0
    for frame in replay_of(stored, RulesetSpec("cover-your-assets", 3))["frames"]:
        scene |= frame["scene"]
        settled += "winner" in (scene["duel"] or {})
    assert [sum(value for _, value, _ in scene[f"stack{seat}"]) for seat in range(3)] == stored.scores
    ruleset = Ruleset(players=3)
    actions = [action for step in replay_steps(ruleset.start(stored.deal), stored.moves) for _, action in step]
    assert settled == sum(ruleset.catalogue[action]["kind"] == "challenge" for action in actions) > 0


@pytest.mark.parametrize("values", [[], [None], [1500, 1500], [-3.2, 4.1], [741.0, 2093.5], [-1e6, 1e6]])
def test_a_scale_holds_its_values_and_has_a_few_ticks(values):
    scale = scale_for(values)
    assert 2 <= len(scale.ticks) <= 5
    assert all(0 <= scale.at(value) <= 100 for value in [*scale.ticks, *filter(None, values)])


@pytest.mark.slow
def test_from_a_file_a_reader_steps_through_a_game_by_keyboard(contest, page):
    page.goto((contest.site / "index.html").as_uri())
    assert page.title().endswith("<Cup>")
    assert sorted(page.locator(".standings tbody th").all_inner_texts()) == sorted([SHOWN, "greedy", "random"])
    assert page.locator(".standings .interval line").count() == page.locator(".series polyline").count() == 3
    assert page.locator(".heat tbody td[class]").count() == 6
    page.locator(".featured-games a").first.press("Enter")
    expect(page.locator("#counter")).to_contain_text("Step 0 of")
    assert page.locator(".seat .card").count() == 15
    assert SHOWN in page.locator(".seat h3").all_inner_texts()
    for key, step in [("ArrowRight", 1), ("ArrowRight", 2), ("ArrowLeft", 1), ("Home", 0), ("ArrowLeft", 0)]:
        page.keyboard.press(key)
        assert page.inner_text("#counter").startswith(f"Step {step} of")
    page.keyboard.press("c")
    assert "challenges" in page.inner_text("#caption")
    assert page.locator(".duel .card").count() == page.locator(".contested").count() == 1
    page.reload()
    expect(page.locator(".contested")).to_have_count(1)  # The address holds the step.
    page.select_option("#speed", "150")
    before = page.inner_text("#counter")
    page.locator("main").press("Space")
    expect(page.locator("#counter")).not_to_have_text(before)
    page.keyboard.press("End")
    assert page.get_attribute("#play", "aria-label") == "Play"
    scores = page.locator("#result tbody td:nth-child(3)").all_inner_texts()
    assert sorted(page.locator(".worth").all_inner_texts()) == sorted(f"${score}" for score in scores)


@pytest.mark.slow
def test_the_other_games_have_replays_and_rules(contest, page):
    page.goto((contest.site / game_of(contest, 2)).as_uri())
    assert page.locator(".worth").all_inner_texts() == ["26 cards"] * 2
    page.keyboard.press("ArrowRight")
    assert page.locator(".laid .card:not(.back)").count() == 2
    page.goto((contest.site / game_of(contest, 1)).as_uri())
    page.keyboard.press("End")
    assert page.inner_text("#table pre").strip() == "<i>5</i>"
    page.get_by_role("link", name="Rules").click()
    expect(page.locator("article")).to_contain_text("Count <b>up</b>, in turn.")
    page.get_by_role("link", name="For bots").click()
    expect(page.locator("article")).to_contain_text("the number so far")


@pytest.mark.slow
def test_the_rules_are_for_people_and_the_page_for_bots_says_how_to_read_a_turn(contest, page):
    for ruleset, rule in (2, "highest card takes all"), (3, "Challenge the top set"):
        page.goto((contest.site / f"rulesets/{ruleset}/rules.html").as_uri())
        text = page.inner_text("main")
        assert rule in text and not re.search(r"Python|[Nn]il\b|arena run|catalogue", text)
    page.get_by_role("link", name="For bots").click()
    expect(page.locator("#reading")).to_contain_text('action.kind or action.cards, and not action["cards"]')
    expect(page.locator("#reading")).to_contain_text('event["kind"], and not event.kind')
    assert {"Actions", "The view", "Events"} <= set(page.locator("h2").all_inner_texts())


@pytest.mark.slow
def test_a_running_tournament_never_has_more_rated_games_than_games(league, page):
    league.rows("UPDATE tournaments SET games = games - 5 WHERE id = 4")
    site = Site(league, Settings(), live=True)
    league.rows("UPDATE tournaments SET games = games + 5 WHERE id = 4")  # They are played before the page is made.
    page.set_content(re.search("<main.*</main>", site.page(league, "tournaments/4.html").decode(), re.S)[0])
    games, rated = re.findall(r"\d+", page.locator(".figures dd").first.inner_text())
    assert games == rated


@pytest.mark.slow
def test_the_menu_of_rulesets_closes_on_escape_and_on_a_click_outside(contest, page):
    page.goto((contest.site / "index.html").as_uri())
    for close in lambda: page.keyboard.press("Escape"), lambda: page.click("h1"):
        page.click(".menu summary")
        expect(page.locator(".menu ul")).to_be_visible()
        close()
        expect(page.locator(".menu ul")).to_be_hidden()
    page.click(".menu summary")
    page.get_by_role("link", name="Cover-cover").click()
    expect(page.locator("h1")).to_have_text("Cover-cover")


@pytest.mark.slow
def test_a_bots_page_shows_its_style_and_names_it_above_its_rivals(contest, page):
    chosen = {}
    for turn in contest.api.turns():
        if turn.bot == "greedy" and len(turn.legal) > 1:
            chosen.setdefault(VERBS[turn.fields["kind"]], []).append(turn)
    total = sum(map(len, chosen.values()))
    page.goto((contest.site / "index.html").as_uri())
    page.locator(".standings").get_by_role("link", name="greedy").click()
    expect(page.locator("#style .note")).to_contain_text(f"from {total:,} decisions")
    rows = [re.split(r"\s*[\t\n]\s*", row) for row in page.locator("#style tbody tr").all_inner_texts()]
    assert {kind: own for kind, own, _ in rows if own != "0%"} == {
        kind: f"{len(turns) / total:.0%}" for kind, turns in chosen.items() if len(turns) / total > 0.005
    }
    assert sum(int(average[:-1]) for *_, average in rows) == pytest.approx(100, abs=3)
    assert any(own != average for _, own, average in rows)
    expect(page.locator("#rivals thead")).to_contain_text("greedy placed higher")


@pytest.mark.slow
def test_under_a_prefix_every_kind_of_page_fits_a_phone_and_keeps_the_theme(contest, page):
    class Files(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=contest.folder)) as host:
        threading.Thread(target=host.serve_forever, args=[0.02], daemon=True).start()
        root = f"http://127.0.0.1:{host.server_port}/my%20site/"
        page.set_viewport_size({"width": 360, "height": 700})
        page.goto(root)
        light = page.evaluate("getComputedStyle(document.body).backgroundColor")
        page.click("#theme")
        sections = [f"rulesets/3/{name}.html" for name in ("index", "games", "tournaments", "rules", "for-bots")]
        for path in [*sections, "bots/index.html", "bots/3.html", "tournaments/4.html", game_of(contest, 3)]:
            assert page.goto(root + path).ok
            assert page.evaluate("document.documentElement.scrollWidth") == 360, path
            assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light, path
        host.shutdown()
