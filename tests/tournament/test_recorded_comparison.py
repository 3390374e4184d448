"""Tests of `arena compare --record`."""

import json
import re
from dataclasses import replace

import pytest

from arena.contest.stored import public_league
from tests.support.games import throwers

pytestmark = pytest.mark.slow


def compare(arena, a="e5.py", b="e4.py", **settings):
    return arena.compare(a, b, **{"game": "throw.py", "record": True, "seed": "pairs"} | settings)


def figures(result):
    """Return a comparison as text, without its game ids and with rounded floats.

    Sums taken in a different order differ in their last digits.
    """
    parted = [(one.turn, one.ranks, one.scores) for one in result.parted]
    return re.sub(r"(\.\d{6})\d+", r"\1", repr(replace(result, tournament=None, parted=parted)))


@pytest.mark.parametrize("settings", [{}, {"players": 3, "against": ["e3.py", "e6.py"]}, {"players": 1}])
def test_the_same_command_continues_to_what_one_long_test_gives(arena, settings):
    throwers(arena, 3, 4, 5, 6)
    settings |= {"alpha": 1e-9}
    assert [compare(arena, deals=7, **settings).deals for _ in range(2)] == [7, 14]
    continued, whole = (compare(arena, deals=20, new=new, **settings) for new in (False, True))
    assert (continued.tournament, whole.tournament, continued.games) == (1, 2, 40)
    assert figures(continued) == figures(whole)
    games = arena.games(tournament=1)
    assert len(games) == 40 and len({game["deal"] for game in games}) == 20 and not any(one["rated"] for one in games)
    assert "80 games" in arena("replay", "--verify").stdout


def test_a_decided_test_plays_no_more_and_an_edited_bot_begins_another(arena):
    throwers(arena, 1, 9)
    first = compare(arena, "e9.py", "e1.py")
    assert first.verdict == "stronger" and compare(arena, "e9.py", "e1.py") == first
    assert "already decided" in str(arena.notes) and len(arena.games()) == first.games
    arena.bot("e9.py", "return turn.legal[8]")
    assert compare(arena, "e9.py", "e1.py").tournament == 2


def test_the_split_shows_whom_a_change_helps_against_and_the_parted_deals_name_the_move(arena):
    """Use a die with two faces, so that an effort of 5 always beats 3, and neither 5 nor 1 beats 9."""
    throwers(arena, 1, 3, 5, 9)
    flags = "--game", "throw.py", "--set", "die=2", "--players", 3, "--against", "e3.py", "--against", "e9.py"
    command = "compare", "e5.py", "e1.py", *flags, "--record", "--jobs", 1, "--seed", 1
    found = json.loads(arena(*command, "--format", "json").stdout)
    weak, strong = found["by_opponent"]
    assert (weak["opponent"], strong["opponent"], strong["lead"]) == ("e3", "e9", 0) and weak["low"] > 0
    assert found["parted_deals"] == found["deals"] == len(found["parted"])
    deal = found["parted"][0]
    assert (deal["actions"], deal["ranks"], deal["turn"]) == (["5", "1"], [2, 3], deal["seat"] + 1)
    assert [list(arena.api.turns(game))[deal["seat"]].bot for game in deal["games"]] == ["e5", "e1"]
    assert f"arena replay {deal['games'][0]} --turn {deal['turn']}" in arena(*command).stdout


def test_at_a_table_of_two_each_move_is_put_down_to_the_bot_that_made_it(arena):
    throwers(arena, 4)
    arena.bot("late.py", "return turn.legal[9 if turn.seat else 4]")
    deal = compare(arena, "late.py", "e4.py", deals=4).parted[0]
    assert (deal.seat, deal.actions) == (1, ["9", "4"]) and deal.scores[0] == deal.scores[1] + 5


def test_it_changes_no_table_no_check_and_no_page(arena):
    arena.run(*throwers(arena, 3, 4, 5), game="throw.py", deals=3, seed="pairs")

    def everything():
        arena("publish", "site")
        pages = {path: path.read_bytes() for path in (arena.folder / "site").rglob("*") if path.is_file()}
        return pages, arena("standings", "--all-versions").stdout, arena("contest").stdout

    before = everything()
    arena.bot("e5.py", "return 1 / 0")
    compare(arena, "e5.py", "secret=e4.py", deals=3)
    compare(arena, deals=3, players=1, move_time=0.5)
    assert everything() == before
    assert "comparison" in arena("status").stdout
    for command in ("standings", "--tournament", 2), ("league", "void", 2), ("league", "same-rules", 3):
        assert "is a comparison, which is never rated" in arena.refuses(*command)


def test_refusals(arena):
    assert "only a recorded comparison is continued" in arena.refuses("compare", "random", "greedy", "--new")
    assert not arena.league.exists()


def test_a_reader_of_the_site_does_not_see_a_first_comparison_that_begins_meanwhile(arena):
    throwers(arena, 4, 5)
    arena.api.contest(players=2)
    with public_league(arena.league) as league:
        compare(arena, deals=2)
        assert league.one("SELECT count(*) FROM games") == (0,)
    assert len(arena.games(tournament=1)) == 4
