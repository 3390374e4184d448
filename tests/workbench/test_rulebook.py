"""Tests of `arena rules`."""

import json

import pytest

from arena.games import Ruleset
from arena.workbench.rulebook import catalogue_lines, rulebook_lines

NIM = """
from arena.games import Game, Option

class Nim(Game):
    name = "nim"
    settings = [Option("heap", 7, "stones to begin with", minimum=1, maximum=99)]

    def setup(self): self.heap, self.mover = self.options["heap"], 0
    def acting(self): return [self.mover] if self.heap else []
    def legal(self, seat): return [f"take {count}" for count in (1, 2) if count <= self.heap]
    def view(self, seat): return {"stones": self.heap}
    def scores(self): return [self.mover, 1 - self.mover]

    def apply(self, seat, action):
        self.heap, self.mover = self.heap - int(action[-1]), 1 - seat
        self.tell({"kind": "took", "seat": seat})
"""


@pytest.mark.parametrize(
    "ruleset", [Ruleset(players=2, options={"rules": "advanced"}), Ruleset("cover-cover")], ids=str
)
def test_everything_that_a_bot_meets_is_listed(ruleset):
    listed = {line.split()[0] for line in rulebook_lines(ruleset) if line[:2] == "  " and line[2] != " "}
    kinds = {entry["kind"] for entry in ruleset.catalogue} or {"flip", "cover"}
    assert {*ruleset.options, *ruleset.start(b"").view(0), *kinds, *ruleset.game.event_help} <= listed


def test_the_catalogue_is_numbered_as_in_the_protocol():
    ruleset = Ruleset(players=3)
    listed = [line.split(maxsplit=1) for line in catalogue_lines(ruleset)]
    assert [int(number) for number, _ in listed] == list(range(len(ruleset.catalogue)))
    assert [json.loads(entry) for _, entry in listed] == json.loads(json.dumps(ruleset.catalogue))


def test_a_game_from_a_file_needs_no_help_texts(arena):
    text = arena("rules", arena.write("my nim.py", NIM), "--set", "heap=9").stdout
    for part in ("default: 7; set to 9", "from 1 up to 99", "stones  such as", '"take 1", "take 2"', "took  such as"):
        assert part in text


def test_an_option_that_does_not_fit(arena):
    assert "Set rules=advanced" in arena.refuses("rules", "--set", "improve=top")
