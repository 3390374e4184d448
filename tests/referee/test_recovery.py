"""Tests that a fault affects only the game in which it happens."""

from random import Random

import pytest

from arena.games.luck import deal_from, seat_seed
from arena.games.ruleset import RulesetSpec

# A bot that fails partway through some games, chosen by their seed, and otherwise prints how many events it has
# received.
SOMETIMES = """
turn.memory["events"] = turn.memory.get("events", 0) + len(turn.events)
turn.memory.setdefault("doomed", turn.rng.random() < 0.25)
if turn.memory["doomed"] and turn.view["draw"] < 60:
    {}
print(turn.memory["events"])
return turn.legal[-1]
"""


@pytest.mark.parametrize("failure", ["os._exit(1)", "raise ValueError", "return None"])
def test_the_other_games_go_on_from_where_they_stand(failure, play, script):
    healthy = play(script(SOMETIMES.format("pass"), top="import os", play="games=64"), deals=16).records
    broken = play(script(SOMETIMES.format(failure), top="import os", play="games=64"), deals=16).records

    assert 0 < sum(bool(record.faults) for record in broken) < 10
    for before, after in zip(healthy, broken, strict=True):
        if after.faults:
            assert after.logs == before.logs[: len(after.logs)]  # Nothing was rewound.
            assert after.ranks[0] == 3
        else:
            assert (after.moves, after.logs, after.ranks) == (before.moves, before.logs, before.ranks)


def test_a_fault_in_a_simultaneous_game_leaves_the_others_their_places(play, script):
    (record,) = play(script("os._exit(1)", top="import os"), rules=RulesetSpec("cover-cover", 3)).records
    assert [fault.kind for fault in record.faults] == ["crash"]
    assert record.ranks[0] == 3 and 1 in record.ranks


@pytest.mark.parametrize("failure", ["os._exit(1)", "ctypes.string_at(0)", "while True: pass"])
def test_only_the_guilty_game_pays_although_the_kit_was_holding_other_answers(failure, play, script):
    guilty = Random(seat_seed(deal_from("test", 9), 0)).random()
    body = f"if turn.memory.setdefault('draw', turn.rng.random()) == {guilty!r}:\n    {failure}\nreturn turn.legal[0]"
    records, _ = play(script(body, top="import ctypes, os", play="games=64"), deals=12, move_time=0.3)
    assert [record.index for record in records if record.faults] == [9]


def test_a_heat_begins_no_more_games_once_its_time_is_up(play, script):
    assert len(play(script(), deals=50, seconds=0).records) == 1


def test_prints_reach_the_log_even_before_the_kit_is_imported(play, script):
    bot = script("print('thinking')\nreturn turn.legal[0]", top="print('early', flush=True)")
    (record,), report = play(bot)
    assert not record.faults
    assert report.seats[0].log.startswith("early\nthinking\n")
    assert record.logs[0] == (1, 0, "thinking\n")


def test_the_log_of_a_game_is_bounded(play, script):
    (record,), _ = play(script("print('x' * 100_000)\nreturn turn.legal[0]"))
    assert not record.faults
    assert sum(len(text) for *_, text in record.logs) < 17_000
