"""`arena review`, mostly in a small game in which the cost of each habit is known exactly."""

import json
import re
from statistics import mean

import pytest

from arena.games import Game
from arena.review.wording import Wording
from arena.shipped import shipped
from tests.support.games import AUCTION, PAIRS

pytestmark = pytest.mark.slow

MARKET = '''
from arena.games import Game, Option

class Market(Game, score_format="{} coins", verbs={"take": "takes", "pass": "passes"}):
    """Each seat has six offers. A `take` is worth 10 if the seat cashes it at the end, and a `sell` is worth 4.

    Every choice also brings 0 to 4 by a die of its own. All dice are thrown before the game.
    """

    name = "market"
    settings = (Option("penalties", False, "scores count against a seat"),)
    OFFERS = ["take", "pass"], ["sell", "hold"], ["smile", "wave"]

    def setup(self):
        self.offers = [self.luck.below(3) for _ in range(12)]
        self.dice = [[self.luck.below(5) for _ in range(2)] for _ in range(12)]
        self.turn, self.coins, self.tokens = 0, [0, 0], [0, 0]

    def acting(self): return [self.turn % 2] * (self.turn < 14)
    def legal(self, seat): return self.OFFERS[self.offers[self.turn]] if self.turn < 12 else ["cash", "waste"]
    def view(self, seat): return {"turn": self.turn}
    def fallback(self, seat, rng): return self.legal(seat)[1]
    def scores(self): return [-coins if self.options["penalties"] else coins for coins in self.coins]

    def ranks(self):
        return [1 + (max(self.coins) > coins) for coins in self.coins]

    def apply(self, seat, action):
        if self.turn < 12:
            self.coins[seat] += self.dice[self.turn][self.legal(seat).index(action)] + 4 * (action == "sell")
        self.tokens[seat] += action == "take"
        self.coins[seat] += 10 * self.tokens[seat] * (action == "cash")
        self.turn += 1
'''
FLAWED = "return turn.legal[any(one in turn.params.get('habits', 'pass hold wave') for one in turn.legal)]"


def market(arena, deals=60, habits="pass hold wave", **settings):
    arena.write("market.py", MARKET)
    bots = arena.bot("me.py", FLAWED, play="games=64"), arena.bot("good.py", play="games=64")
    arena.run(*bots, game="market.py", deals=deals, seed="market", param={"me": {"habits": habits}}, **settings)


def review(arena, bot="me", by="good.py", playouts=1, **settings):
    return arena._call(arena.api.review, bot, by=by, playouts=playouts, jobs=1, **settings)


def kinds(habits):
    return [(habit.played, habit.advised) for habit in habits]


@pytest.fixture(scope="module")
def league(module_arena):
    market(module_arena)
    return module_arena


def test_the_costly_habits_come_first_at_their_true_cost_and_the_harmless_one_is_no_finding(league):
    """The game's fallback never cashes, so playouts by the fallback would estimate that a `pass` costs nothing."""
    found = json.loads(
        league("review", "me", "--by", "good.py", "--playouts", 1, "--jobs", 1, "--format", "json").stdout
    )
    passes, holds = found["findings"]
    for habit, played, advised, cost in (passes, "pass", "take", 20), (holds, "hold", "sell", 8):
        assert (habit["played"], habit["advised"]) == (played, advised)
        assert 0.75 * cost < habit["low"] < cost < habit["high"] < 1.25 * cost
        assert habit["per_game"] == pytest.approx(2, abs=0.3)
        turns = [list(league.api.turns(one["game"]))[one["turn"] - 1] for one in habit["examples"]]
        assert [(turn.bot, turn.action) for turn in turns] == [("me", played)] * 3
    assert [(one["played"], one["low"] < 0 < one["high"]) for one in found["others"]] == [("wave", True)]
    assert (found["games"], found["decisions"], found["differences"]) == (120, 120 * 7, 120 * 6)


def test_it_speaks_in_the_games_words_and_its_examples_open(league):
    printed = league("review", "me.py", "--by", "good.py", "--playouts", 1, "--jobs", 1).stdout
    assert re.search(r"1\. me passes where good takes: \d\.\d times a game, and costs \d\d coins a game \(\d", printed)
    assert '2. me plays "hold" where good plays "sell"' in printed
    command = next(line for line in printed.splitlines() if "arena replay" in line).split()
    told = [line for line in league(*command[1:]).stdout.splitlines() if line.startswith("Turn")]
    assert told[0].startswith(f"Turn {command[-1]} ") and "me (seat" in told[0] and "pass" in told[0]


def test_a_bot_reviewed_by_itself_has_no_finding_even_if_it_plays_by_chance(arena):
    arena.write("market.py", MARKET)
    arena.bot("me.py", "return random.choice(turn.legal)", "import random", "games=64")
    arena.run("me.py", "random", game="market.py", deals=30)
    printed = arena("review", "me", "--by", "me.py", "--jobs", 1).stdout
    assert "Found no habit" in printed and "it is by chance" in printed


def test_the_adviser_is_sent_exactly_what_the_seat_was_sent(arena):
    """Each choice depends on all that the bot has been sent, so a twin agrees only if it is sent the same."""
    body = """
    sent = repr([turn.seat, turn.view, turn.events, turn.legal, turn.rng.random()])
    turn.memory["all"] = zlib.crc32(sent.encode(), turn.memory.get("all", 0))
    return turn.legal[turn.memory["all"] % len(turn.legal)]
    """
    arena.run(arena.bot("me.py", body, "import zlib"), "greedy", deals=2, openings=3)
    found = review(arena, by=arena.bot("twin.py", body, "import zlib  # Another version."))
    assert found.decisions > 200 and (found.differences, found.findings) == (0, [])


def test_lost_games_do_not_make_a_harmless_habit_look_costly(arena):
    """Here the bot loses exactly when its waves were unlucky."""
    market(arena, deals=100, habits="wave")
    found = review(arena, losses=True)
    lost = {game["id"] for game in arena.games(bot="me", losses=True)}
    assert found.games == len(lost) and 60 < len(lost) < 140
    assert found.findings == [] and {one.game for one in found.others[0].examples} <= lost


def test_one_game_is_priced_exactly_where_no_luck_is_left(league):
    game = next(turn.game for turn in league.api.turns() if turn.action == "pass")
    found = review(league, game=game, playouts=6)
    passes = next(habit for habit in found.findings if habit.played == "pass")
    assert (found.games, {one.game for one in passes.examples}) == (1, {game})
    assert passes.low == pytest.approx(passes.high) and 6 <= passes.cost / passes.per_game <= 14


def test_a_review_of_one_game_gives_counts_and_costs_for_that_game(league):
    game = next(turn.game for turn in league.api.turns() if turn.action == "pass")
    passes = sum((turn.bot, turn.action) == ("me", "pass") for turn in league.api.turns(game))
    printed = league("review", "me", "--by", "good.py", "--game", game, "--playouts", 6, "--jobs", 1).stdout
    times = "once" if passes == 1 else f"{passes} times"
    assert re.search(rf"me passes where good takes: {times} in this game, and costs \d+ coins \(\d", printed)
    assert " a game" not in printed


def test_a_review_of_one_game_gives_means_if_the_bot_played_several_sides():
    wording = Wording(Game, "good", "score", sides_in_only_game=2)
    assert wording.summary("move", "move", 1.5, 4, 3, 5) == (
        "chooses differently from good: 1.5 times per side in this game, and costs 4 points per side (3 to 5)"
    )


def test_where_a_high_score_is_bad_the_costs_are_in_places(arena):
    market(arena, habits="hold", options={"penalties": True})
    found = review(arena)
    assert (found.unit, kinds(found.findings)) == ("place", [("hold", "sell")])
    assert 0 < found.findings[0].cost == found.findings[0].places and "places a game" in found.findings[0].summary


def test_free_form_moves_at_the_same_time(arena):
    arena.write("auction.py", AUCTION)
    shy, bold = (
        arena.bot(f"{name}.py", f"return turn.view['value'] * {share}") for name, share in [("me", 0), ("by", 0.6)]
    )
    arena.run(shy, arena.bot("other.py", "return 20"), game="auction.py", deals=30, seed="bids")
    (habit,) = review(arena, by=bold).findings
    values = [turn.view["value"] for turn in arena.api.turns(bot="me") if turn.bot == "me"]
    assert habit.cost == pytest.approx(sum(0.4 * value for value in values if 0.6 * value > 20) / len(values))
    assert habit.summary.startswith("chooses differently from by: 1.0 times a game")


def test_a_team_is_priced_as_one_side(arena):
    arena.write("pairs.py", PAIRS)
    arena.run(arena.bot("me.py", "return min(turn.legal)"), "random", game="pairs.py", deals=20, seed="teams")
    found = review(arena, by=arena.bot("by.py", "return max(turn.legal)"))
    lost = [int(max(turn.legal)) - int(turn.action) for turn in arena.api.turns() if turn.bot == "me"]
    assert (found.total.per_game, found.total.cost) == (2, pytest.approx(sum(lost) / 40)) and found.findings


def test_a_bot_that_fails_in_playouts_is_replaced(arena):
    market(arena, deals=1)
    once = "assert (key := (turn.rng.random(), turn.view['turn'])) not in seen\nseen.add(key)\nreturn turn.legal[0]"
    arena.run("me.py", arena.bot("once.py", once, "seen = set()"), game="market.py", deals=20, seed="x")
    found = review(arena, opponent="once")
    assert found.games == 40 and kinds(found.findings)[0] == ("pass", "take")
    assert any("the game's fallback stood in for once" in note for note in found.notes)


@pytest.mark.parametrize("memory", ["turn.memory", "everything"])
def test_an_opponent_keeps_its_grudge_in_the_playouts(arena, memory):
    """If it forgot an early defection, each later one would seem to be the move that spoils the game."""
    arena("new", "--example", "dilemma")
    grudge = f"""
    if not turn.view["theirs"]:
        {memory}.clear()
    if "defect" in turn.view["theirs"][-1:]:
        {memory}["angry"] = True
    return "defect" if {memory} else "cooperate"
    """
    settings = {"game": next(arena.folder.rglob("dilemma.py")), "options": {"rounds": 4, "noise": 0}, "deals": 3}
    arena.run(arena.bot("me.py", "return 'defect'"), arena.bot("grim.py", grudge, "everything = {}"), **settings)
    scores = [game["scores"][game["bots"].index("me")] for game in arena.games()]
    found = review(arena, by=arena.bot("kind.py", "return 'cooperate'"))
    assert found.total.cost == pytest.approx(3 - mean(scores))  # Two that cooperate score 3.


def test_a_slow_adviser_gives_a_wider_range_and_no_impossible_cost(arena):
    """One `take` wins the game, so each of about four passes costs the whole of it when the bot itself plays on."""
    once = MARKET.replace(
        '[-coins if self.options["penalties"] else coins for coins in self.coins]', "[min(n, 1) for n in self.tokens]"
    )
    arena.write(
        "market.py", once.replace("self.luck.below(3)", "self.luck.below(3) // 2").replace("def ranks", "def unused")
    )
    arena.run(arena.bot("me.py", FLAWED), "random", game="market.py", deals=15, seed=1)
    think = "until = process_time() + 0.002\nwhile process_time() < until: pass\nreturn turn.legal[0]"
    found = review(arena, by=arena.bot("slow.py", think, "from time import process_time"))
    (habit,) = found.findings
    assert habit.per_game > 3 and 0.8 < habit.low <= habit.cost == habit.high == 1
    assert any("slow is too slow for the playouts, so me took" in note for note in found.notes)


def test_a_game_that_several_comparisons_stored_counts_once(arena):
    market(arena, deals=1)
    for number in range(3):
        settings = {"game": "market.py", "deals": 4, "seed": 1, "record": True, "param": {"good": {"unread": number}}}
        arena.compare("good.py", "old=me.py", **settings)
    assert len(arena.games(bot="old")) == 24 and review(arena, "old").games == 8


def test_cover_your_assets_by_default_asks_search_and_plays_out_with_new_luck(arena):
    source = shipped("bots/tactician.py").read_text()
    arena.write("me.py", source)
    arena.run("me.py", "greedy", players=2, deals=1, seed="folds", param={"me": {"answer": -1}})
    found = review(arena, by=None, game=1, playouts=8, param={"moves": 60})
    habit = next(one for one in (*found.findings, *found.others) if one.played == "fold")
    assert habit.summary.startswith("folds where search answers: ") and "$" in habit.summary
    assert habit.low < habit.cost < habit.high  # The same cards every time would give no spread.


def test_refusals(league, arena):
    assert "needs recorded games. To record games" in arena.refuses("review", "me.py")
    assert "greedy has no recorded games" in league.refuses("review", "greedy")
    assert 'unknown bot "mee"' in league.refuses("review", "mee")
    assert 'unknown bot "nobody"' in league.refuses("review", "me", "--opponent", "nobody")
    assert "there is no tournament 9" in league.refuses("review", "good", "--tournament", 9)
    assert "chooses one game" in league.refuses("review", "me", "--game", 1, "--losses")
    assert "there is no game" in league.refuses("review", "me", "--game", "chess")
    assert "--playouts takes a whole number" in league.refuses("review", "me", "--playouts", 0)
    broken = league("review", "me", "--jobs", 1, "--by", league.bot("broken.py", "return 1 / 0"), code=2).stderr
    assert "the adviser broken fails in every game" in broken and "ZeroDivisionError" in broken
