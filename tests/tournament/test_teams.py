"""Tests of games with teams, in which one bot fills every seat of a side."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.games import PAIRS

NO_TEAMS = PAIRS.replace("((0, 2), (1, 3))", "False")


def test_a_good_bot_is_clearly_ahead_and_games_from_before_the_teams_stay_apart(arena):
    bots = arena.bot("good.py", "print(os.getpid())\nreturn max(turn.legal)", "import os", "games=16"), "random"
    before = arena.run(*bots, game=arena.write("pairs.py", NO_TEAMS), deals=30, seed="s")
    assert [round(row.elo) for row in before.rows] == [1500, 1500]
    assert before.caveats == []  # The game says that it has no teams.
    with closing(sqlite3.connect(arena.league / "league.sqlite")) as db, db:
        db.execute("UPDATE tournaments SET settings = '{}'")  # As after a migration from release 1.
    assert "declares teams=((0, 2), (1, 3))" in arena.api.standings().caveats[0]

    after = arena.run(*bots, game=arena.write("pairs.py", PAIRS), deals=60, seed="s", same_rules=True)
    good, other = after.rows
    assert (good.bot, good.games, after.games, after.tournaments, after.caveats) == ("good", 120, 120, [2], [])
    assert good.low > other.high and good.wins + other.wins == 120
    assert (after.sides, len(after.seats)) == ([[0, 2], [1, 3]], 2)
    games = arena.games()
    assert {tuple(game["bots"]) for game in games} == {("good", "random") * 2, ("random", "good") * 2}
    # Each seat has its own process.
    assert len({turn.log for turn in arena.api.turns(games[0]["id"]) if turn.bot == "good"}) == 2
    assert arena.api.standings(tournament=1).games == 120
    assert "Replayed 240 games: every record matches" in arena("replay", "--verify").stdout
    assert "Seats 0+2    Seats 1+3" in arena("standings").stdout


def test_a_league_of_release_1_warns_of_partners_that_always_won(arena):
    lopsided = NO_TEAMS.replace("return [sum(", "return [99 * (seat % 2) + sum(")
    arena.run(
        arena.bot("good.py", "return max(turn.legal)"), "random", game=arena.write("pairs.py", lopsided), deals=10
    )
    assert {tuple(game["ranks"]) for game in arena.games()} == {(3, 1, 3, 1)}
    with closing(sqlite3.connect(arena.league / "league.sqlite")) as db, db:
        db.execute("UPDATE tournaments SET settings = '{}'")
    assert "declares teams=((0, 2), (1, 3))" in arena.api.standings().caveats[0]


def test_a_fault_in_one_seat_costs_the_side_and_a_side_that_always_fails_is_withdrawn(arena):
    half = arena.bot("half.py", "assert turn.seat != 2\nreturn max(turn.legal)")
    broken = arena.bot("broken.py", "raise ValueError")
    arena.run(half, broken, "random", game=arena.write("pairs.py", PAIRS), deals=40, seed="s")
    for game in arena.games():
        if game["bots"] == ["half", "random"] * 2:
            assert (game["ranks"], [fault["seat"] for fault in game["faults"]]) == ([3, 1, 3, 1], [2])
    rows = arena.standings()
    assert (rows["half"]["faults"], rows["half"]["status"]) == (rows["half"]["games"] / 2, None)
    assert (rows["broken"]["faults"], rows["broken"]["status"]) == (rows["broken"]["games"], "withdrawn")
    assert "every record matches" in arena("replay", "--verify").stdout


def test_compare_and_check_fill_a_side(arena):
    game, good = arena.write("pairs.py", PAIRS), arena.bot("good.py", "return max(turn.legal)", play="games=16")
    assert arena.compare(good, "random", game=game, seed="s").verdict == "stronger"
    assert any("against each other" in note for note in arena.notes)
    report = arena.submit(arena.bot("half.py", "assert turn.seat != 2\nreturn turn.legal[0]"), game=game).report
    assert "played 1 game" in report and "Fault: crash, in turn 3, in seat 2" in report


def test_teams_that_are_not_those_of_the_scores_fail_the_check(arena):
    game = arena.write("pairs.py", PAIRS.replace("((0, 2), (1, 3))", "((0, 1), (2, 3))"))
    assert "teams=((0, 2), (1, 3))" in arena("check-game", game, code=1).stdout
    assert "other teams than it scores" in arena.run("random", "greedy", game=game, deals=20).caveats[0]
    assert "passed the check" in arena("check-game", arena.write("right.py", PAIRS)).stdout


# A bot that bids low and plays its highest card.
CAREFUL = """
names = dict(zip(turn.view["names"], turn.legal))
for wanted in ("Pass", "3"):
    if wanted in names:
        return names[wanted]
return max(names.items(), key=lambda one: "23456789TQKAJ".find(one[0][-1]))[1]
"""


@pytest.mark.slow
@pytest.mark.parametrize(("game", "deals"), [("euchre", 200), ("spades", 20), ("bridge", 20)])
def test_in_openspiel_s_partnership_games_a_careful_bot_is_ahead(arena, game, deals):
    options = {"use_double_dummy_result": False} if game == "bridge" else {}
    bot = arena.bot("careful.py", CAREFUL, play="games=32")
    careful, other = arena.run(bot, "random", game=f"openspiel:{game}", options=options, deals=deals, seed="s").rows
    assert (careful.bot, careful.games, careful.faults) == ("careful", 2 * deals, 0)
    assert careful.low > other.high
