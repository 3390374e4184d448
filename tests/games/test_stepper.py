"""Where seats act at once, each gets the action that it chose, wherever the game is played."""

import pytest

from arena.games import Ruleset
from arena.games.stepper import Stepper, replay_steps
from arena.practice import play_games

# Both `legal` and `acting` return a list that `apply` changes.
PICKING = """
from arena.games import Game

class Picking(Game):
    name = "picking"

    def setup(self): self.left, self.waiting, self.taken = list(self.cards), [0, 1], [None, None]
    def acting(self): return self.waiting
    def legal(self, seat): return self.left
    def view(self, seat): return {}
    def scores(self): return ["abcde".index(card) for card in self.taken]

    def apply(self, seat, action):
        self.taken[seat] = action
        self.waiting.remove(seat)
        if action in self.left:
            self.left.remove(action)
"""


@pytest.fixture
def game(arena):
    return str(arena.folder / arena.write("picking.py", PICKING + "    cards = 'abcde'"))


@pytest.mark.parametrize(("cards", "chosen"), [("abcde", "ac"), ("abcde", "ae"), ("ab", "ab"), ("ab", "aa")])
def test_what_was_chosen_is_applied_and_replays(arena, cards, chosen):
    ruleset = Ruleset(str(arena.folder / arena.write("picking.py", f"{PICKING}    cards = {cards!r}")))
    stepper = Stepper(ruleset.start(b""))
    assert not stepper.choose(1, stepper.legal(1), cards.index(chosen[1])) and stepper.turn == 0
    assert stepper.choose(0, stepper.legal(0), cards.index(chosen[0])) and not stepper.acting
    assert stepper.game.taken == list(chosen)
    assert list(replay_steps(ruleset.start(b""), bytes(stepper.moves))) == [list(enumerate(chosen))]


def test_in_a_tournament_and_in_its_replay(arena, game):
    arena.run(arena.bot("a.py", "return 'a'"), arena.bot("c.py", "return 'c'"), game=game, deals=1)
    assert [dict(zip(one["bots"], one["scores"], strict=True)) for one in arena.games()] == [{"a": 0, "c": 2}] * 2
    assert {(turn.bot, turn.action, len(turn.legal)) for turn in arena.api.turns(1)} == {("a", "a", 5), ("c", "c", 5)}
    assert "every record matches" in arena("replay", "--verify").stdout


def test_in_practice(game):
    assert [one.scores for one in play_games([lambda turn: "a", lambda turn: "c"], game=game)] == [[0, 2]] * 2


@pytest.mark.slow
def test_with_a_human(arena, game):
    said = arena.process("play", arena.bot("a.py", "return 'a'"), "--game", game, "--seat", 1, input="3\n").stdout
    assert "1. human (seat 1): score 2" in said
