"""Tests of `compare` and of the `arena compare` command."""

import json
import signal
from contextlib import chdir

import psutil
import pytest

from arena import compare
from arena.games import Ruleset
from arena.practice import play_games

# Going for the jackpot scores 20 on average, against 5.5, and places last four times in five.
JACKPOT = """
from arena.games import Game

class Jackpot(Game):
    name = "jackpot"
    max_players = 4

    def setup(self): self.won = []
    def acting(self): return range(self.players)[len(self.won):][:1]
    def legal(self, seat): return ["safe", "jackpot"]
    def view(self, seat): return {}
    def scores(self): return self.won

    def apply(self, seat, action):
        roll = 1 + self.luck.below(10, seat)
        self.won.append(roll if action == "safe" else 100 * (roll > 8))
"""
GAME = ("--game", "jackpot.py")


@pytest.fixture(scope="module")
def bench(module_arena):
    module_arena.write("jackpot.py", JACKPOT)
    for name, action in (("safe.py", "safe"), ("old/safe.py", "safe"), ("gambler.py", "jackpot")):
        module_arena.bot(name, f"return {action!r}", play="games=64")
    return module_arena


def test_a_bot_that_scores_more_and_places_worse_is_the_weaker(bench):
    game = Ruleset(str(bench.folder / "jackpot.py")).game
    results = play_games([lambda turn: "jackpot", lambda turn: "safe"], 200, game=game)
    assert sum(result.scores[0] for result in results) > 2 * sum(result.scores[1] for result in results)
    text = bench("compare", "gambler.py", "safe.py", *GAME, "--seed", 1, "--alpha", 0.01).stdout
    assert text.startswith("safe is stronger than gambler.")
    assert "99% interval" in text
    elo, low, high = (float(word.rstrip(",")) for word in text.splitlines()[1].split() if word[0] in "+-")
    assert low < -241 < high < 0  # Odds of one to four.
    assert low < elo < high
    assert not bench.league.exists()


@pytest.mark.slow
def test_the_verdict_depends_on_the_seed_and_not_on_the_workers(bench):
    settings = {"game": "jackpot.py", "players": 3, "against": "safe.py", "seed": 2}
    one, three = (bench.compare("safe.py", "gambler.py", jobs=jobs, **settings) for jobs in (1, 3))
    assert (one.a, one.b, one.verdict, one.ended_by, one.faults) == ("safe", "gambler", "stronger", "verdict", [])
    assert one == three


def test_equal_bots_are_within_the_margin(bench):
    text = bench("compare", "safe.py", "old=old/safe.py", *GAME, "--margin", 20, "--jobs", 1).stdout
    assert text.startswith("No difference between safe and old beyond the margin of 20 Elo.")


def test_bots_that_play_alike_are_said_to(arena):
    for param, is_alike in ("misspelt", True), ("place", False):
        bot = arena.bot("me.py", "return turn.legal[turn.params.get('place', 0)]", play="games=16")
        arena.compare(f"a={bot}", f"b={bot}", param={"a": {param: -1}}, players=2, deals=10)
        assert any("the same moves in every deal" in note for note in arena.notes) == is_alike


def test_a_cap_leaves_it_undecided_and_faults_are_reported(bench):
    flaky = bench.bot("flaky.py", "assert turn.seat != 3, 'not this seat'\nreturn turn.legal[-1]", play="games=64")
    text = bench("compare", flaky, "greedy", "--deals", 6, "--jobs", 1).stdout
    assert text.startswith("Undecided between flaky and greedy. The deals ran out.")
    assert "6 deals, 12 games" in text
    assert "flaky had a fault in 1 of 6 games: crash" in text
    assert "AssertionError: not this seat" in text


def test_two_bots_that_keep_failing_end_it(bench):
    broken = bench.bot("broken.py", "return None")
    assert "Both keep failing" in bench("compare", broken, f"twin={broken}", *GAME, "--jobs", 1, code=1).stdout


@pytest.mark.slow
def test_the_time_cap_and_ctrl_c_print_what_is_known(bench):
    endless = ["compare", "safe.py", "old=old/safe.py", *GAME, "--margin", 0, "--jobs", 1]
    assert "The time ran out" in bench(*endless, "--for", "0.2s").stdout
    process = bench.start(*endless)
    assert any("so far" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)
    text, _ = process.communicate()
    assert process.returncode == 130
    assert text.startswith("Undecided between safe and old. The test was interrupted.\n  Difference")


def test_a_dead_worker_changes_nothing(bench):
    gate, waiting = bench.gate()
    bench.bot("patient.py", f"{waiting}\nreturn 'safe'")
    settings = {"game": "jackpot.py", "seed": 3, "deals": 30, "move_time": "1h"}
    killed = []

    def kill_once(_):
        for worker in psutil.Process().children():
            if not killed and "arena.workers" in " ".join(worker.cmdline()) and worker.children():
                worker.kill()
                killed.append(gate.unlink())

    with chdir(bench.folder):
        survived = compare("patient.py", "gambler.py", jobs=1, progress=kill_once, **settings)
    assert killed and not survived.faults
    assert survived == bench.compare("patient.py", "gambler.py", **settings)


def test_a_file_gives_its_rules_but_not_its_length(bench):
    file = bench.write("night.toml", 'game = "jackpot.py"\ndeals = 1\nfor = "1ms"')
    assert bench.compare("safe.py", "gambler.py", file=file, seed=1).verdict == "stronger"


def test_bad_input(bench):
    assert "NAME=PATH: arena compare a=safe.py b=old/safe.py" in bench.refuses("compare", "safe.py", "old/safe.py")
    assert "NAME=PATH" in bench.refuses("compare", "safe.py", "greedy", "--against", "old/safe.py")
    assert "between 0 and 1" in bench.refuses("compare", "safe.py", "greedy", "--alpha", 5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("a", "b", "require", "code"),
    [
        ("safe.py", "gambler.py", "stronger", 0),
        ("gambler.py", "safe.py", "not-weaker", 1),
        ("safe.py", "old=old/safe.py", "not-weaker", 0),
        ("safe.py", "old=old/safe.py", "stronger", 1),
    ],
)
def test_a_requirement_sets_the_exit_code_and_json_is_all_of_stdout(bench, a, b, require, code):
    flags = ("--seed", 1, "--jobs", 1, "--margin", 40, "--require", require, "--format", "json")
    result = json.loads(bench("compare", a, b, *GAME, *flags, code=code).stdout)
    assert result.keys() >= {"verdict", "elo", "low", "high", "deals", "games", "faults"}
    assert result["passed"] == (result["low"] > (0 if require == "stronger" else -40)) == (not code)


def test_beating_a_bot_that_keeps_failing_meets_no_requirement(bench):
    arguments = ("compare", "safe.py", bench.bot("broken.py", "1 / 0"), *GAME, "--jobs", 1)
    assert "Failed: broken kept failing" in bench(*arguments, "--require", "stronger", code=1).stdout


def test_json_has_no_infinity(bench):
    done = bench("compare", "safe.py", "gambler.py", *GAME, "--deals", 1, "--jobs", 1, "--format", "json")
    result = json.loads(done.stdout, parse_constant=pytest.fail)
    assert (result["verdict"], result["low"], result["passed"]) == ("undecided", None, None)


@pytest.mark.slow
@pytest.mark.parametrize("seed", "34")
def test_a_bot_that_is_weaker_but_well_within_the_margin_is_not_weaker(bench, seed):
    settings = {"game": "jackpot.py", "seed": seed, "margin": 400}
    result = bench.compare("gambler.py", "safe.py", require="not-weaker", **settings)
    assert (result.verdict, result.passed) == ("weaker", True)
    assert bench.compare("gambler.py", "safe.py", **settings).low < -400
