"""Tests of free-form games, whose legal actions cannot be listed."""

import csv
import json

import numpy as np
import pytest

from arena.errors import BadInputError, HarnessError
from arena.games import Ruleset
from arena.games.free_form import encode_valid
from arena.practice import make_turn, play_games
from arena.workbench.game_check.check import check_game
from tests.support.games import AUCTION

# A game that accepts any action but "no", and then clears the action if it is a dict.
DIARY = """
from arena.games import Game, Option

class Diary(Game):
    name = "diary"
    settings = (Option("turns", 2, "turns"),)

    def setup(self): self.told = []
    def acting(self): return [len(self.told) % 2] * (len(self.told) < self.options["turns"])
    def legal(self, seat): return None
    def fallback(self, seat, rng): return {"roll": [rng.randrange(10**6), -1.5, None, True, "é"]}
    def view(self, seat): return {}
    def scores(self): return [0, 0]
    def stats(self): return {"told": [text[:200] for text in self.told]}

    def validate(self, seat, action):
        if action == "no":
            raise ValueError("say anything else")
        if action == "trip":
            compile("(" + action, "", "eval")

    def apply(self, seat, action):
        self.told.append(repr(action))
        if isinstance(action, dict):
            action.clear()
"""
ORDERS = {"units": [[1, "N"], [2, None]], "3": -2.5, "say": "é <b>"}


def nested(depth):
    return [nested(depth - 1)] if depth else 0


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        (float("nan"), "finite"),
        ([2**63], "64 bits"),
        ({"a": b"x"}, "type bytes"),
        ({1.5: 0}, "keys"),
        (["\ud800"], "a lone surrogate"),
        ("x" * 65_535, "65,537 bytes as JSON"),
        (nested(33), "nested more than 32"),
    ],
    ids=lambda one: one[:20] if isinstance(one, str) else "",
)
def test_only_plain_data_within_the_limits_reaches_a_game(action, reason):
    with pytest.raises(ValueError, match=reason):
        encode_valid(Ruleset().start(b""), 0, action)
    assert len(encode_valid(Ruleset().start(b""), 0, "x" * 65_534)) == 65_536 and encode_valid(
        Ruleset().start(b""), 0, nested(32)
    )


def test_actions_are_checked_recorded_and_replayed(arena):
    orders = '{"units": [(np.int64(1), "N"), (2, None)], 3: np.float32(-2.5), "say": "é <b>"}'
    bots = [arena.bot("orders.py", f"assert turn.legal is None\nreturn {orders}", "import numpy as np")]
    answers = ["'no'", "'trip'", "'x' * 70_000", "{1, 2}"]
    bots.append(
        arena.bot(
            "bad.py", f"return [{', '.join(answers)}][2 * next(count) % 4 + turn.seat]", "count = iter(range(99))"
        )
    )
    arena.run(*bots, game=arena.write("diary.py", DIARY), deals=2)
    games = arena.games()
    assert sorted(
        (fault["kind"], fault["message"].partition(": ")[2][:22]) for g in games for fault in g["faults"]
    ) == [
        ("crash", "it holds a value of ty"),
        ("illegal", "it takes 70,002 bytes "),
        ("illegal", "say anything else. The"),
        ("illegal", "the game cannot read i"),
    ]
    messages = "\n".join(fault["message"] for game in games for fault in game["faults"])
    assert "it holds a value of type set. Use only" in messages and "SyntaxError: '(' was never closed" in messages
    assert all(repr(ORDERS) in game["stats"]["told"] for game in games)
    assert [(turn.legal, turn.action) for turn in arena.api.turns() if turn.bot] == [(None, ORDERS)] * 4
    turns = csv.DictReader(arena("games", "--turns", "--format", "csv").stdout.splitlines())
    assert [json.loads(turn["action"]) for turn in turns if turn["bot"]] == [ORDERS] * 4
    assert arena("games", "--turns").stdout.isascii()
    assert "every record matches" in arena("replay", "--verify").stdout
    page = next(arena.api.publish(arena.folder / "site").index.with_name("games").iterdir()).read_text()
    assert "\\u00e9 \\u003cb\\u003e" in page


def test_one_seat_s_actions_in_a_game_are_bounded(arena):
    bot = arena.bot("long.py", "return 'x' * 60_000")
    arena.run(bot, "random", game=arena.write("diary.py", DIARY), options={"turns": 150}, deals=1)
    faults = [fault for game in arena.games() for fault in game["faults"]]
    assert sorted(fault["turn"] for fault in faults) == [139, 140] and "4 MiB" in faults[0]["message"]


def test_the_offered_fallback_is_the_same_in_a_rerun_and_in_practice(arena):
    arena.write(
        "later.py", "from arena_protocol import play\nasync def choose(turn): return turn.fallback\nplay(choose, 4)"
    )
    game = str(arena.folder / arena.write("diary.py", DIARY))
    arena.run("later.py", "search", game=game, deals=3, seed="s")
    games = arena.games()
    assert not any(one["faults"] for one in games)
    practised = play_games(["greedy", "tactician"], 3, game=game, seed="s")
    assert sorted(one.stats["told"] for one in practised) == sorted(one["stats"]["told"] for one in games)
    assert "none of its choices differs" in arena("replay", 1, "--seat", 1, "--bot", "later.py").stdout


def test_practice_and_play_check_an_action(arena):
    ruleset = Ruleset(str(arena.folder / arena.write("auction.py", AUCTION)))
    turn = make_turn(game := ruleset.start(b""))
    assert (turn.legal, turn.fallback) == (None, turn.view["value"] * 0.6)
    with pytest.raises(ValueError, match="a number from 0"):
        game.play(0, -1)
    with pytest.raises(BadInputError, match="returned 'all', which is not valid: a bid is a number"):
        play_games([lambda turn: np.float64(3), lambda turn: "all"], game=ruleset.game)


def test_the_check_of_a_bot_says_what_is_wanted(arena):
    report = arena.submit(arena.bot("me.py"), game=arena.write("auction.py", AUCTION)).report
    assert "turn.legal is None" in report and "turn.fallback" in report
    assert "turn.fallback is one such action" in arena("rules", "auction.py").stdout


@pytest.mark.slow
def test_a_human_types_an_action(arena):
    game = arena.write("auction.py", AUCTION)
    said = arena.process("play", "random", "--game", game, input="[1,\n-4\n1e6\n").stdout
    assert "not JSON" in said and "That is not valid: a bid is a number from 0" in said
    assert "2. human (seat 0): score -999," in said


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("def fallback", "def other", "the game has no `fallback`"),
        ("self.values[seat] * 0.6", "-1", "`fallback` must choose a valid action, not -1: a bid is a number from 0"),
        ("type(action) not in (int, float) or ", "", "`validate` crashes on the action None"),
        ('raise ValueError("a bid is a number from 0")', "return 'a number'", "`validate` returns the text 'a number'"),
        ("def validate", "def other", "the game accepts the action None, and then fails"),
        ("        if type(action)", "        self.values[seat] += 1\n        if type(action)", "changes the game"),
    ],
)
def test_the_check_of_a_game_says_what_to_mend(arena, old, new, problem):
    assert old in AUCTION
    assert problem in " ".join(
        check_game(Ruleset(str(arena.folder / arena.write("a.py", AUCTION.replace(old, new)))), 1)
    )


def test_a_missing_fallback_stops_a_tournament_at_once(arena):
    with pytest.raises(HarnessError, match=r"no bot is charged.*no `fallback`"):
        arena.run("random", "greedy", game=arena.write("a.py", AUCTION.replace("def fallback", "def other")), deals=1)
