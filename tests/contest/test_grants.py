"""A version that lacks a grant that it last played with is left out."""

import pytest

from arena.errors import BadInputError
from tests.support.games import enter_unchecked, throwers

GAME = {"game": "throw.py", "deals": 20}


@pytest.fixture
def league(arena):
    for bot in (
        *throwers(arena, 1, 2),
        arena.bot("engine.py", "return turn.legal[9]", "import os; os.system('true') and 1 / 0"),
    ):
        enter_unchecked(arena, bot)
    arena.run(allow={"engine": "processes"}, **GAME)
    return arena


def test_a_night_without_the_grant_leaves_the_leader_out_with_no_fault(league):
    table = league.run(**GAME)
    assert "give allow='engine=processes'" in league.notes[0]
    assert any(note.startswith("engine was left out") for note in table.notes)
    leader = league.api.standings().rows[0]
    assert (leader.bot, leader.rank, leader.faults, leader.status, leader.games) == ("engine", 1, 0, None, 80)
    assert {row.bot: row.games for row in league.run(allow={"*": "processes"}, **GAME).rows}["engine"] == 160


def test_a_final_stops_and_does_not_play_without_it(league):
    with pytest.raises(BadInputError, match="needs all its bots"):
        league.run(final=True, **GAME)
    assert league.api.standings().final is None


@pytest.mark.slow
def test_the_contest_remembers_a_grant_and_none_takes_it_away(league):
    league.contest(allow={"engine": "processes", "e1": "network"})
    league.run(deals=1)
    assert not any("left out" in note for note in league.notes)
    league.run(deals=1, allow={"e1": "none"})
    assert [note for note in league.notes if "trusted" in note] == ["Warning: engine was trusted with: processes."]
    assert "e1" in {row.bot for row in league.api.standings(tournament=3).rows}


def test_a_house_bot_needs_no_grant(arena):
    arena.run("greedy", "random", deals=1, players=2, allow={"*": "network"})
    assert arena.run("greedy", "random", deals=1, players=2).tournaments == [1, 2]
