"""Recorded games as their decisions."""

import csv
import io
import json
from dataclasses import asdict

import pytest


@pytest.fixture(scope="module")
def league(module_arena):
    module_arena.bot("me.py", "print('=' + json.dumps(turn.view))\nreturn turn.legal[-1]", "import json")
    module_arena.run("me.py", "random", "greedy", players=2, deals=1)
    return module_arena


def test_a_turn_has_the_view_that_its_bot_was_sent_and_what_it_chose(league):
    turns = [json.loads(line) for line in league("games", "--turns").stdout.splitlines()]
    assert list(turns[0]) == ["game", "turn", "seat", "bot", "view", "legal", "action", "log"]
    assert len(turns) == sum(game["decisions"] for game in league.games())
    mine = [turn for turn in turns if turn["bot"] == "me" and turn["log"].endswith("\n")]
    assert len(mine) > 20
    assert all(json.loads(turn["log"][1:]) == turn["view"] and turn["action"] == turn["legal"][-1] for turn in mine)
    assert turns == [asdict(turn) for turn in league.api.turns()]


def test_the_filters_choose_games_and_are_checked_before_the_first_turn(league):
    assert {turn.game for turn in league.api.turns(bot="me")} == {game["id"] for game in league.games(bot="me")}
    assert {turn.game for turn in league.api.turns(2)} == {2}
    with pytest.raises(ValueError, match="unknown bot"):
        league.api.turns(bot="nobody")


def test_csv_keeps_a_print_as_text(league):
    rows = list(csv.DictReader(io.StringIO(league("games", "--turns", "--format", "csv").stdout)))
    first = next(row for row in rows if row["bot"] == "me")
    assert first["log"].startswith("'={") and json.loads(first["view"])["hand"]


def test_the_csv_of_games_has_the_version_and_the_tournament(league):
    rows = csv.DictReader(io.StringIO(league("games", "--format", "csv").stdout))
    versions = {
        (bot, version, "1")
        for game in league.games()
        for bot, version in zip(game["bots"], game["versions"], strict=True)
    }
    assert {(row["player"], row["version"], row["tournament"]) for row in rows} == versions
