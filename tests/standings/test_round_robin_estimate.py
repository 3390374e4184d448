"""Standings estimate a full round-robin of their bots, whoever met whom, whoever failed, and whatever the deals."""

from shutil import copytree

import pytest

from arena.shipped import shipped
from tests.support.games import PICK

pytestmark = pytest.mark.slow
ROUND_ROBIN = ["defector", "wary", "tit_for_tat", "random", "nice"]  # The true order of the dilemma.
SHOP = """
from arena.games import Game

class Shop(Game):
    "Each item costs 1. The first ten sell for 2."

    name = "shop"
    min_players = max_players = 1

    def setup(self): self.day, self.order = self.luck.below(100), None
    def acting(self): return [0] * (self.order is None)
    def legal(self, seat): return ["0", "4", "5", "10", "100000"]
    def fallback(self, seat, rng): return "0"
    def apply(self, seat, action): self.order = int(action)
    def view(self, seat): return {"day": self.day}
    def scores(self): return [2 * min(self.order, 10) - self.order]
"""
BULLY = """
from arena.games import Game

def odds(one, other):
    if one > other:
        return 100 - odds(other, one)
    return {(0, 1): 35, (0, 2): 35, (1, 2): 55}.get((one, other), [99, 68, 65, 50, 50, 50, 50][one])

class Bully(Game):
    "Each seat names a fighter. Fighter 0 nearly always beats the weak ones, and mostly loses to 1 and 2."

    name = "bully"

    def setup(self): self.roll, self.fighters = self.luck.below(100), []
    def acting(self): return [len(self.fighters)] * (len(self.fighters) < 2)
    def legal(self, seat): return [str(number) for number in range(8)]
    def apply(self, seat, action): self.fighters.append(int(action))
    def view(self, seat): return {}
    def scores(self): return [1, 0] if self.roll < odds(*self.fighters) else [0, 1]
"""


@pytest.fixture
def dilemma(arena):
    copytree(shipped("examples/dilemma"), arena.folder, dirs_exist_ok=True)
    arena.bot("nice.py", "return 'cooperate'", play="games=64")
    return lambda *bots, **settings: arena.run(
        *(bot if bot == "random" else f"{bot}.py" for bot in bots), game="dilemma.py", deals=20, **settings
    )


def holds_the_true_ranks(standings):
    return all(row.best_rank <= ROUND_ROBIN.index(row.bot) + 1 <= row.worst_rank for row in standings.rows)


def test_a_bot_that_met_only_kind_opponents_does_not_come_first(dilemma):
    dilemma("wary", "defector", "random", "tit_for_tat", seed="a")
    standings = dilemma("wary", "nice", "tit_for_tat", seed="b")
    assert holds_the_true_ranks(standings) and standings.caveats == []
    assert [(row.bot, row.provisional) for row in standings.rows if row.provisional or row.rank == 5] == [
        ("nice", True)
    ]
    assert any("Some bots have not met" in note for note in standings.notes)

    standings = dilemma(*ROUND_ROBIN, seed="c")
    assert [(row.bot, row.best_rank) for row in standings.rows] == [*zip(ROUND_ROBIN, range(1, 6), strict=True)]
    assert not any("not met" in note for note in standings.notes + standings.details)


def test_a_gauntlet_by_score_leaves_the_order_of_the_others_open(dilemma):
    standings = dilemma("wary", "nice", "defector", "random", "tit_for_tat", pairing="gauntlet", seed="a")
    assert holds_the_true_ranks(standings) and standings.caveats == []


def test_submitting_the_same_code_again_gains_nothing_on_a_twin(arena, dilemma):
    for name in "twin", "again":
        arena.bot(f"{name}.py", "return 'cooperate'", play="games=64")
    arena.bot("mended.py", "return 'defect'", play="games=64")
    dilemma("twin", "again", "mended", seed="a")
    arena.bot("again.py", "return 'cooperate'  # Now with a comment.", play="games=64")
    arena.bot("mended.py", "return 'cooperate'", play="games=64")
    rows = dilemma("twin", "again", "mended", seed="b").rows
    assert [row.mean_score for row in rows] == pytest.approx([2.99] * 3, abs=0.03)


@pytest.mark.parametrize("seed", "abc")
def test_alone_a_night_of_other_deals_does_not_change_a_lead(arena, seed):
    game = arena.write("pick.py", PICK)
    better, worse = (
        arena.bot(f"{name}.py", f"return '{prize}'", play="games=64") for name, prize in [("b", 2), ("w", 1)]
    )
    arena.run(better, game=game, deals=40, seed=seed)
    first, second = arena.run(better, worse, game=game, deals=40, seed=2 * seed).rows
    assert (first.bot, first.worst_rank, first.mean_score - second.mean_score) == ("b", 1, pytest.approx(1, abs=1e-3))


def test_another_bot_s_ruin_does_not_set_the_price_of_a_fault(arena):
    plays = {"good": "'10' if day > 3 else 1 / 0", "plain": "'5'", "reckless": "'100000' if day == 7 else '4'"}
    bots = [
        arena.bot(f"{name}.py", f"day = turn.view['day']\nreturn {play}", play="games=64")
        for name, play in plays.items()
    ]
    settings = {"game": arena.write("shop.py", SHOP), "deals": 400, "seed": "s"}
    good, plain, reckless = arena.run(*bots, **settings).rows
    assert (good.bot, plain.bot, reckless.mean_score < -100) == ("good", "plain", True)
    assert good.faults and good.mean_score == pytest.approx(10 * (1 - good.faults / 400))
    assert arena.compare("good.py", "reckless.py", **settings).score > 5


@pytest.mark.parametrize("seed", "ab")
def test_a_ladder_settles_the_winner_of_a_round_robin_and_not_of_its_own_tables(arena, seed):
    bots = [arena.bot(f"f{number}.py", f"return '{number}'", play="games=64") for number in range(8)]
    flags = "--pairing", "ladder", "--podium", 1, "--deals", 200, "--seed", seed, "--jobs", 1
    done = arena("run", *bots, "--game", arena.write("bully.py", BULLY), *flags)
    assert "The first place is settled." in done.stderr
    first, second, *_ = arena.api.standings().rows
    assert (first.bot, first.worst_rank) == ("f0", 1) and first.elo - second.elo == pytest.approx(125, abs=70)


def test_a_bot_that_always_fails_is_not_in_the_mean(arena):
    broken = arena.bot("broken.py", "raise ValueError")
    standings = arena.run("greedy", "tactician", "random", broken, players=2, deals=20, seed="s")
    assert sum(row.elo for row in standings.rows[:3]) == pytest.approx(3 * 1500, abs=0.01)
    assert standings.rows[3].bot == "broken" and not any("too high or too low" in note for note in standings.details)


def test_a_knockout_s_games_do_not_rank_bots_that_never_met(arena):
    bots = [arena.bot(f"f{number}.py", f"return '{number}'", play="games=64") for number in range(4)]
    arena.run(*bots, game=arena.write("bully.py", BULLY), pairing="knockout", deals=200, seed="s")
    rows = arena.api.standings(beats="f0").rows
    assert all(row.best_rank < row.worst_rank for row in rows) and "yes" not in [row.beats for row in rows]
