"""Ranking by score, for games of several players and for tasks of one."""

import json
from statistics import mean

import pytest

from arena.errors import BadInputError
from arena.practice import play_games
from tests.support.games import AUCTION, PICK


def bidder(arena, name, share, before=""):
    return arena.bot(f"{name}.py", f"{before}\nreturn turn.view['value'] * {share}", play="games=64")


def scores_of(games, bot):
    return [game["scores"][game["bots"].index(bot)] for game in games if bot in game["bots"]]


@pytest.fixture(scope="module")
def auction(module_arena):
    bots = [bidder(module_arena, name, share) for name, share in [("half", 0.6), ("most", 0.8), ("all", 0.99)]]
    module_arena.run(*bots, game=module_arena.write("auction.py", AUCTION), deals=300, seed="s")
    return module_arena


def test_the_bot_that_earns_most_is_first(auction):
    standings, games = auction.api.standings(), auction.games()
    assert [(row.bot, row.rank, row.level_with_next) for row in standings.rows] == [
        ("half", 1, False),
        ("most", 2, False),
        ("all", 3, False),
    ]
    for row in standings.rows:
        assert row.score_low < row.mean_score == pytest.approx(mean(scores_of(games, row.bot)), abs=1e-4)
        assert row.mean_score < row.score_high
    assert standings.caveats == [] and "all is first by place" in standings.notes[-1]


def test_by_place_it_is_last_and_the_table_says_so(auction):
    standings = auction.api.standings(rank_by="Place")
    assert [(row.bot, row.score_low) for row in standings.rows] == [("all", None), ("most", None), ("half", None)]
    (caveat,) = standings.caveats
    assert caveat.startswith("Place and score disagree: all is first by place, but by score it is behind half")
    assert 'one of place, score, not "elo"' in auction.refuses("standings", "--rank-by", "elo")


@pytest.mark.parametrize("form", ["table", "github", "html", "latex", "csv", "json"])
def test_every_format_has_the_interval(auction, form):
    row, text = auction.api.standings().rows[0], auction("standings", "--format", form).stdout
    if form == "json":
        assert (json.loads(text)["rank_by"], json.loads(text)["standings"][0]["score_low"]) == ("score", row.score_low)
    elif form == "csv":
        assert text.splitlines()[1].endswith(f",{row.score_low},{row.score_high},False")
    else:
        assert f"{row.score_low:.2f} to {row.score_high:.2f}" in text and "ranked by mean score" in text


def test_the_site_follows_the_game_unless_it_is_told_otherwise(auction):
    row = auction.api.standings().rows[0]
    for rank_by, first in [(None, "half"), ("place", "all")]:
        site = auction.api.publish(auction.folder / "site", rank_by=rank_by).index.parent
        for page in ("index.html", "tournaments/1.html"):
            text = (site / page).read_text()
            assert min(("half", "all"), key=lambda bot: text.index(f"<bdi>{bot}</bdi>")) == first
            assert (f"{row.score_low:.2f} to {row.score_high:.2f}" in text) == (rank_by is None)


def test_each_bot_s_result_by_seat(auction):
    games = auction.games()
    results = auction.api.standings().by_seat
    assert len(results) == 6
    for one in results:
        own = [game for game in games if game["bots"][one.seat] == one.bot]
        assert (one.games, one.wins) == (600, sum(1 / g["ranks"].count(1) for g in own if g["ranks"][one.seat] == 1))
        assert one.mean_score == pytest.approx(mean(game["scores"][one.seat] for game in own), abs=1e-4)


def test_compare_follows_the_score(auction):
    result = auction.compare("most.py", "all.py", game="auction.py", seed="s")
    assert (result.verdict, result.rank_by) == ("stronger", "score")
    assert 0 < result.score_low < result.score < result.score_high and result.elo < 0


def test_failing_never_pays_though_the_stand_in_bids_better(arena):
    game = arena.write("auction.py", AUCTION)
    bots = bidder(arena, "honest", 0.99), bidder(arena, "quitter", 0.99, "assert turn.view['value'] < 50")
    standings, games = arena.run(*bots, game=game, deals=50, seed="s"), arena.games()
    assert mean(scores_of(games, "quitter")) > mean(scores_of(games, "honest"))
    assert [row.bot for row in standings.rows] == ["honest", "quitter"]
    sound = scores_of([one for one in games if not one["faults"]], "quitter")
    assert standings.rows[1].mean_score == pytest.approx(sum(sound) / 100, abs=1e-4)
    assert (
        "A game with a fault scores 0 for that bot. That is the lowest score that is not an outlier."
        in standings.details
    )
    assert arena.compare(*bots, game=game, deals=50, seed="s").score > 0


def test_a_ruinous_bid_spoils_no_other_figure(arena):
    game = arena.write("auction.py", AUCTION)
    bots = [bidder(arena, name, share) for name, share in [("half", 0.6), ("all", 0.99)]]
    ruin = arena.bot("ruin.py", "return 1e308", play="games=64")
    half, most, last = arena.run(*bots, ruin, game=game, deals=40, seed="s").rows
    assert (half.bot, half.level_with_next, most.level_with_next, last.mean_score) == ("half", False, False, -1e50)
    text = arena("standings").stdout
    assert f" {half.mean_score:.2f} " in text and " -1e+50 " in text
    assert "-1e+50" in arena.api.publish(arena.folder / "site").index.read_text()
    result = arena.compare(*reversed(bots), game=game, against=[ruin, "random"], require="not-weaker", seed="s")
    assert (result.verdict, result.passed) == ("weaker", False) and result.margin < 1


def test_a_few_deals_against_other_opponents_settle_nothing(arena):
    game, (a, b, c) = arena.write("auction.py", AUCTION), (bidder(arena, name, 0.5) for name in "abc")
    arena.run(a, b, game=game, deals=2)
    standings = arena.run(a, c, game=game, deals=2)
    assert [(row.score_low, row.best_rank, row.worst_rank) for row in standings.rows] == [(None, 1, 3)] * 3


def test_where_a_low_score_wins_that_is_no_disagreement(arena):
    source = (
        AUCTION.replace(', rank_by="score"', "") + "    def ranks(self): return ranks_of([-s for s in self.scores()])"
    )
    game = arena.write("auction.py", f"from arena.games.game import ranks_of{source}")
    assert arena.run(bidder(arena, "a", 0.1), bidder(arena, "b", 0.8), game=game, deals=40, seed="s").caveats == []
    assert "upside down" in arena.api.standings(rank_by="score").caveats[0]


def pickers(arena):
    return [arena.bot(f"{name}.py", f"return '{prize}'", play="games=8") for prize, name in enumerate(["poor", "fair"])]


def test_bots_that_play_alone_compare_on_the_same_deals(arena):
    game = arena.write("pick.py", PICK)
    fair, poor = arena.run(*pickers(arena), game=game, deals=41, seed="s").rows
    assert (fair.bot, fair.rank, fair.wins, poor.rank, poor.games) == ("fair", 1, 41, 2, 41)
    assert fair.mean_score == pytest.approx(poor.mean_score + 1)
    assert fair.score_low < poor.mean_score and not fair.level_with_next  # Only the pairing can show so small a lead.
    assert len({one["deal"] for one in arena.games()}) == 41
    assert "A high score for fair" in arena.api.publish(arena.folder / "site").index.read_text()

    result = arena.compare("poor.py", "fair.py", game=game, seed="s", deals=40)
    assert (result.score, result.games) == (-1, 80)
    with pytest.raises(BadInputError, match="each bot plays alone"):
        arena.compare("poor.py", "fair.py", game=game, against="random")

    small = arena.api.standings(where={"size": "Small"})
    assert small.games == sum(one["stats"]["size"] == "small" for one in arena.games()) and small.title.endswith(
        "Small"
    )
    assert small.rows[0].mean_score < 501
    assert arena.api.standings(where=["SIZE = large"]).games == 82 - small.games
    for where, message in [
        ("size=huge", "size is large, small"),
        ("sise=small", 'Did you mean "size"'),
        ("prize=1.0", "no deal has it in all its games"),
        ("small", "KEY=VALUE"),
    ]:
        assert message in arena.refuses("standings", "--where", where)


@pytest.mark.slow
def test_alone_an_interruption_or_a_withdrawal_leaves_all_with_the_same_deals(arena):
    game, bots = arena.write("pick.py", PICK), [*pickers(arena), arena.bot("broken.py", "raise ValueError")]
    bots.append(arena.bot("slow.py", "time.sleep(0.01)\nreturn '2'", "import time"))
    settings = {"game": game, "deals": 100, "seed": "s"}
    so_far = arena.run_until(lambda games: games > 150, *bots, **settings)
    assert len({row.games for row in so_far.rows if row.bot != "broken"}) == 1
    rows = arena.run(*bots, **settings).rows
    assert [(row.bot, row.rank) for row in rows] == [("slow", 1), ("fair", 2), ("poor", 3), ("broken", None)]
    assert [row.games for row in rows[:3]] == [100] * 3
    assert "score for broken" not in arena.api.publish(arena.folder / "site").index.read_text()


def test_search_looks_for_the_score(arena):
    game = str(arena.folder / arena.write("pick.py", PICK.replace("below(1000)", "below(2)")))
    assert [one.stats["prize"] for one in play_games(["search"], 2, game=game)] == [2, 2]


def test_one_bot_is_a_field_for_a_task(arena):
    (row,) = arena.run("random", game=arena.write("pick.py", PICK), deals=6).rows
    assert (row.rank, row.games, row.elo) == (1, 6, None) and row.score_low < row.score_high
    assert row.wins == 0 and "Wins" not in arena("standings").stdout  # There was nobody to beat.
    assert arena.api.publish(arena.folder / "site").files > 10
