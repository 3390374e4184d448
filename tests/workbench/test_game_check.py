"""Tests of the game check. Each case edits a correct game, and gives the message that its author must see."""

import pytest

from arena.games import Ruleset
from arena.workbench.game_check import random_play
from arena.workbench.game_check.check import check_game

SOUND = """\
import copy, random
from arena.games import Game

class Race(Game):
    name = "race"
    def setup(self):
        self.steps = []
        self.dice = self.luck.shuffled(range(20))
    def acting(self):
        return [len(self.steps) % 2] if len(self.steps) < 6 else []
    def legal(self, seat):
        return ["walk", "run", "jump", "hop"]
    def apply(self, seat, action):
        self.steps.append(self.dice.pop() + len(action))
        self.tell({"kind": action, "seat": seat})
    def view(self, seat):
        return {"steps": list(self.steps)}
    def scores(self):
        return [sum(self.steps[::2]), sum(self.steps[1::2])]
    # more
"""
LEGAL = '["walk", "run", "jump", "hop"]'
SHALLOW = "def copy(self): twin = copy.copy(self); twin._inboxes = {}; "


def problems(tmp_path, old, new):
    assert old in SOUND
    path = tmp_path / "race.py"
    path.write_text(SOUND.replace(old, new))
    return check_game(Ruleset(str(path)), games=2)


def test_a_sound_game_has_no_problems(tmp_path):
    assert problems(tmp_path, "", "") == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "self.dice.pop() + len(action)",
            "1 // (3 - len(self.steps))",
            "race.py, line 14, in apply: ZeroDivisionError",
        ),
        ("len(action)", "{'walk': 1, 'run': 2, 'jump': 3}[action]", "KeyError: 'hop'"),
        ("list(self.steps)}", "1 // (6 - len(self.steps))}", "shown after its end, as a replay does: "),
        ("def scores", "def score", "no `scores` method"),
        ("[len(self.steps) % 2] if", "len(self.steps) % 2 if", "`acting` must return a list"),
        ("[len(self.steps) % 2] if", "[0, 0] if", "each seat once"),
        (LEGAL, "[]", "no legal action"),
        (LEGAL, '["run", "run"]', "each action once"),
        (LEGAL, "[1, 2]", "must be a string"),
        (LEGAL, f"set({LEGAL})", "a list or a tuple"),
        (LEGAL, f"list(set({LEGAL}))", "Sort a set"),
        ("# more", "catalogue = classmethod(lambda *_: [{'kind': 'go'}])", "an int from 0 to 0"),
        ("# more", "catalogue = classmethod(lambda *_: ['go'])", 'a dict with a "kind"'),
        ("self.luck.shuffled(range(20))", "random.sample(range(20), 20)", "from `self.luck`"),
        ("self.dice.pop()", "random.random()", "from `self.luck`"),
        ("self.dice.pop()", "len(self._inboxes)", "when no seat receives its events"),
        ("# more", SHALLOW + "return twin", "changes the original"),
        (
            "# more",
            SHALLOW + "twin.steps = self.steps[:]; twin.dice = sorted(self.dice); return twin",
            "a copy plays differently",
        ),
        (
            "# more",
            "def describe(self, *_): self.dice.insert(0, self.dice.pop()); return ''",
            "Only `apply` may change",
        ),
        ("list(self.steps)", "self.steps", "the view changes after"),
        ("list(self.steps)", "set(self.steps)", "type set"),
        ("list(self.steps)", "{0: 1}", "Use text for keys"),
        ("list(self.steps)", "2**70", "64 bits"),
        ('"seat": seat', '"seat": seat, "steps": self.steps', "changes after the game returned it"),
        ('"seat": seat', '"who": seat', 'and a "seat"'),
        ("sum(self.steps[1::2])", "float('nan')", "`scores` must give"),
        ("# more", "def ranks(self): return [0, 1]", "`ranks` must give"),
        ("# more", "def stats(self): return {'x': object()}", "`stats` holds"),
        ("# more", "def fallback(self, seat, rng): return 'fly'", "`fallback` chose"),
        ("# more", "pure_luck = classmethod(lambda *_: True)", "a seat has a choice"),
        ("# more", "sampler = classmethod(lambda cls, n, o, *_: lambda rng: cls(n, o, Luck(b'')))", "`sampler` made"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, message):
    if "Luck" in new:
        new += "\nfrom arena.games import Luck"
    found = problems(tmp_path, old, new)
    assert any(message in problem for problem in found), found


def test_a_game_that_never_ends_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(random_play, "MAX_DECISIONS", 10)
    (problem,) = problems(tmp_path, "< 6", ">= 0")
    assert "had not ended after 10 decisions" in problem
