"""The house bots and the starter: every ruleset, games that they have never heard of, and their order."""

import re
import runpy
from pathlib import Path
from statistics import mean

import pytest

from arena.games import Game, Ruleset
from arena.practice import make_turn, play_games

ROOT = Path(__file__).parents[2]
SCRIPTS = {name: ROOT / "bots" / f"{name}.py" for name in ("search", "tactician", "greedy", "random")}
SCRIPTS["starter"] = ROOT / "protocol" / "kits" / "python" / "bot.py"
BOTS = {name: runpy.run_path(str(path))["choose"] for name, path in SCRIPTS.items()}
FREE = {card: 0 for card in Ruleset().options["values"] if card != "penny_jar"}

RULESETS = [
    *[("cover-your-assets", players, {"rules": rules}) for players in range(2, 7) for rules in ("classic", "advanced")],
    ("cover-your-assets", 2, {"draft": False}),
    ("cover-your-assets", 2, {"rules": "advanced", "improve": "top", "draft": False}),
    ("cover-your-assets", 3, {"rounds": 2, "values": FREE}),
    ("cover-your-assets", 4, {"ending": "million", "values": {"gold": 1, "car": 10_000_000}}),
    ("cover-your-assets", 2, {"ending": "two-wins", "winner": "rounds"}),
    ("cover-cover", 8, {}),
    ("cover-cover", 3, {"pickup": "choose", "pile": "shuffle"}),
    ("cover-cover", 2, {"pickup": "choose", "pile": "queue"}),
]


@pytest.fixture
def hasty(monkeypatch):
    """`search` with less work for each decision, which leaves its paths the same."""
    monkeypatch.setitem(BOTS["search"].__globals__, "ASSETS_MOVES", 40)
    monkeypatch.setitem(BOTS["search"].__globals__, "MOVES", 60)
    monkeypatch.setitem(BOTS["search"].__globals__, "LONGEST_HISTORY", 600)


@pytest.mark.parametrize(("game", "players", "options"), RULESETS, ids=lambda one: str(one)[:40])
@pytest.mark.slow
def test_every_bot_plays_every_ruleset(hasty, game, players, options):
    bots = list(BOTS.values())
    for start in range(0, len(bots), players):
        table = (bots * 3)[start : start + players]
        [result] = play_games(table, game=game, options=options, rotate=False)  # A fault would raise.
        assert min(result.ranks) == 1


class Nim(Game):
    """Take one or two of seven stones. Whoever takes the last wins, so the first seat can always win."""

    name = "nim"

    def setup(self):
        self.stones, self.mover = 7, 0

    def acting(self):
        return [self.mover] if self.stones else []

    def legal(self, seat):
        return ["take 1", "take 2"][: self.stones]

    def apply(self, seat, action):
        self.stones -= int(action[-1])
        self.mover = 1 - seat
        self.tell({"kind": action, "seat": seat})

    def view(self, seat):
        return {"stones": self.stones}

    def scores(self):
        return [self.mover, 1 - self.mover]


class Dice(Game):
    """A catalogue with no cards, seats that act at once, and a view that no sampler could guess."""

    name = "dice"

    @classmethod
    def catalogue(cls, players, options):
        return [{"kind": "challenge"}, {"kind": "pair", "odd": True}]

    def setup(self):
        self.secret, self.calls = self.luck.below(10**12), []

    def acting(self):
        return [0, 1] if len(self.calls) < 4 else []

    def legal(self, seat):
        return [0, 1]

    def apply(self, seat, action):
        self.calls.append(action)

    def view(self, seat):
        return {"hand": self.secret}

    def scores(self):
        return self.calls[:2]


class Unsampled(Dice):
    name = "unsampled"

    @classmethod
    def sampler(cls, players, options, seat, view, events):
        raise NotImplementedError


@pytest.mark.parametrize("game", [Nim, Dice, Unsampled])
@pytest.mark.parametrize("name", BOTS)
@pytest.mark.slow
def test_every_bot_plays_a_game_that_it_does_not_know(hasty, name, game):
    assert len(play_games([BOTS[name], "random"], game=game)) == 2


def test_search_finds_the_winning_line_of_a_game_that_it_does_not_know():
    def perfect(turn):
        return f"take {turn.view['stones'] % 3 or 1}"

    assert [one.ranks for one in play_games(["search", perfect], 2, game=Nim, rotate=False)] == [[1, 2]] * 2


def test_search_does_not_think_about_a_forced_move():
    turn = make_turn({"hand": ["car"]})  # It has no events, so sampling would fail.
    assert BOTS["search"](turn) is turn.legal[0]


def test_search_answers_when_it_has_no_time():
    for game in (Ruleset().start(b"", [0]), Ruleset(Nim).start(b"", [0])):
        turn = make_turn(game)
        turn.time = 0
        assert BOTS["search"](turn) in turn.legal


def test_the_bots_play_the_same_in_the_sandbox_as_in_this_process(arena):
    arena.write("quick.py", re.sub(r"ASSETS_MOVES = \d+", "ASSETS_MOVES = 200", SCRIPTS["search"].read_text()))
    arena.run("quick.py", "tactician", "greedy", "random", deals=1, seed="house")
    games = arena.games()
    assert len(games) == 4
    assert not any(game["faults"] for game in games)
    quick = runpy.run_path(str(arena.folder / "quick.py"))["choose"]
    assert (
        play_games([BOTS.get(name, quick) for name in games[0]["bots"]], seed="house", rotate=False)[0].scores
        == games[0]["scores"]
    )


STACKS = [[["piano", 10_000, 2], ["car", 30_000, 2]], [["train", 10_000, 2], ["cabin", 90_000, 3]], [], []]
ONE_SET = [[["train", 10_000, 2]], [], [], []]
DEFENCE = {"attacker": 1, "defender": 0, "asset": "car", "depth": 1, "value": 45_000, "need": 1}


@pytest.mark.parametrize(
    ("name", "view", "expected"),
    [
        ("greedy", {"hand": ["piano", "piano", "car", "gold"]}, ("pair", "car", "gold")),
        ("greedy", {"hand": ["car", "piano"]}, ("discard", "piano")),
        ("greedy", {"hand": ["cabin", "gold"], "stacks": STACKS}, ("challenge", "cabin")),
        ("greedy", {"hand": ["car", "gold"], "stacks": STACKS, "challenge": DEFENCE}, ("answer", "car")),
        ("tactician", {"hand": ["piano", "piano", "car", "gold"]}, ("pair", "car", "gold")),  # A bottom set is safe.
        ("tactician", {"hand": ["piano", "piano", "car", "gold"], "stacks": ONE_SET}, ("pair", "piano", "piano")),
        ("tactician", {"hand": ["car", "car"], "discard": "car"}, ("take", "car")),
        ("tactician", {"hand": ["cabin", "silver", "cash", "cash"], "stacks": STACKS}, ("challenge", "cabin")),
    ],
)
def test_a_bot_plays_in_character(name, view, expected):
    action = BOTS[name](make_turn(view))
    assert (action.kind, *action.cards) == expected


@pytest.mark.parametrize(("upper", "lower", "deals"), [("greedy", "random", 5), ("tactician", "greedy", 30)])
def test_each_quick_bot_is_above_the_one_below(upper, lower, deals):
    assert mean(game.ranks[0] for game in play_games([upper, lower, lower, lower], deals)) < 2.35


class Offers(Nim):
    """The view does not show which actions are on offer."""

    name = "offers"

    def setup(self):
        self.stones, self.mover, self.word = 4, 0, "abc"[self.luck.below(3)]

    def legal(self, seat):
        return [f"{self.word} 1", f"{self.word} 2"][: self.stones]

    def apply(self, seat, action):
        assert action.startswith(self.word)
        super().apply(seat, f"take {action[-1]}")


def test_search_tries_only_states_that_offer_its_own_actions(hasty):
    assert len(play_games(["random", BOTS["search"]], 5, game=Offers)) == 10
