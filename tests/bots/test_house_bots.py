"""Tests of the house bots and the starter: in every ruleset, in games that they do not know, and in strength."""

import re
import runpy
from pathlib import Path
from random import Random
from statistics import mean

import pytest

from arena.games import Game, Ruleset
from arena.games.cover_your_assets import CoverYourAssets
from arena.games.cover_your_assets.cards import WILDS, cards_in
from arena.practice import make_turn, play_games

ROOT = Path(__file__).parents[2]
SCRIPTS = {name: ROOT / "bots" / f"{name}.py" for name in ("search", "tactician", "greedy", "random")}
SCRIPTS["starter"] = ROOT / "protocol" / "kits" / "python" / "bot.py"
BOTS = {name: runpy.run_path(str(path))["choose"] for name, path in SCRIPTS.items()}
SEARCH, TACTICIAN = BOTS["search"].__globals__, BOTS["tactician"].__globals__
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
    """Give `search` less work for each decision. It still takes the same code paths."""
    monkeypatch.setitem(SEARCH, "ASSETS_MOVES", 40)
    monkeypatch.setitem(SEARCH, "MOVES", 60)
    monkeypatch.setitem(SEARCH, "MAX_HISTORY_EVENTS", 600)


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
    """A game with a catalogue but no cards, seats that act at once, and a view that no sampler could reproduce."""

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
    """A game whose view does not show which actions are legal."""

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


def decisions(players, options, check):
    """Play games between `tactician` bots, calling `check(turn, history, sample)` in each turn of the first bot."""

    def choose(turn):
        history = turn.memory.setdefault("history", [])
        history += turn.events
        check(turn, history, CoverYourAssets.sampler(players, turn.options, turn.seat, turn.view, history))
        return BOTS["tactician"](turn)

    play_games([choose, *["tactician"] * (players - 1)], 2, options=options)


@pytest.mark.parametrize(("players", "rules"), [(4, "classic"), (3, "advanced"), (2, "classic"), (2, "advanced")])
def test_the_policy_of_search_gives_the_same_merits_as_tactician(players, rules):
    def check(turn, history, sample):
        state, position = sample(turn.rng), TACTICIAN["Position"](turn)
        policy = SEARCH["policy_for"](state.actions.plays, tuple(state.values.items()), SEARCH["weights_for"](turn))
        expected = [position.gain(action) - position.cost(action) for action in turn.legal]
        assert policy.merits(state, turn.seat, turn.legal) == pytest.approx(expected)

    decisions(players, {"rules": rules}, check)


@pytest.mark.parametrize(("players", "rules"), [(4, "classic"), (2, "advanced")])
def test_likely_hands_hold_only_the_unseen_cards(players, rules):
    def unseen(state):
        return sorted([*filter(None, state.pile), *(card for hand in state.hands for card in cards_in(hand))])

    def check(turn, history, sample):
        fair = sample(turn.rng)
        likely = SEARCH["with_likely_hands"](lambda rng: fair.copy(), SEARCH["read_hands"](turn, history), turn.rng)
        assert unseen(likely) == unseen(fair) and likely.view(turn.seat) == fair.view(turn.seat)
        assert [len(cards_in(hand)) for hand in likely.hands] == likely.sizes

    decisions(players, {"rules": rules}, check)


def test_search_reads_a_lost_fight_a_discard_and_a_spent_wild():
    history = [
        {"kind": "pair", "seat": 3, "cards": ["car", "gold"]},  # A wild in a bottom set says nothing.
        {"kind": "pair", "seat": 2, "cards": ["cash", "cash"]},
        {"kind": "pair", "seat": 2, "cards": ["train", "silver"]},
        {"kind": "discard", "seat": 3, "cards": ["piano"]},  # The cabins were not there yet.
        {"kind": "steal", "seat": 1, "loser": 2, "asset": "cabin", "value": 60_000},
        {"kind": "draw", "seat": 3, "count": 1},
    ]
    stacks = [*STACKS[:2], [["cash", 20_000, 2]], [["car", 65_000, 2]]]
    likelihoods = SEARCH["read_hands"](make_turn({"hand": ["car"], "stacks": stacks}), history)
    unusual = {seat: {card: one for card, one in cards.items() if one != 1} for seat, cards in likelihoods.items()}
    assert unusual == {1: {}, 2: {"cabin": 0.05, **dict.fromkeys(WILDS, 0.6)}, 3: {"car": 0.25}}


def test_an_unlikely_card_is_dealt_to_its_seat_less_often():
    game, rng = Ruleset().start(b"", [0]), Random(1)
    turn = make_turn(game)
    sample = CoverYourAssets.sampler(4, turn.options, 0, turn.view, turn.events)
    states = [SEARCH["with_likely_hands"](sample, {1: {"silver": 0.25}, 2: {}, 3: {}}, rng) for _ in range(2000)]
    unlikely, usual = (sum(cards_in(state.hands[seat]).count("silver") for state in states) for seat in (1, 2))
    assert 0.2 < unlikely / usual < 0.35


def test_search_reads_no_event_of_an_earlier_round(hasty, monkeypatch):
    read_hands, rounds = SEARCH["read_hands"], set()

    def checked(turn, history):
        assert [history[0]] == [event for event in history if event["kind"] == "round"]
        rounds.add(history[0]["round"])
        return read_hands(turn, history)

    monkeypatch.setitem(SEARCH, "read_hands", checked)
    play_games([BOTS["search"], "greedy", "greedy"], options={"rounds": 3}, rotate=False)
    assert rounds == {1, 2, 3}
