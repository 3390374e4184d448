"""Tests of running tournaments through the API."""

import json
import re
from dataclasses import replace

import pytest

from arena.league.database import LeagueDatabase
from arena.league.tournaments import entries, find_tournament
from arena.reports.standings import format_standings
from arena.tournament.costs import Costs
from arena.tournament.summary import coverage_warnings
from tests.support.games import COIN

RANDOM = "return turn.rng.choice(turn.legal)"


def essence(games):
    return sorted((game["deal"], game["bots"], game["scores"], game["ranks"], game["decisions"]) for game in games)


@pytest.mark.slow
def test_the_same_seed_gives_the_same_games_on_any_number_of_workers_and_games_at_once(arena):
    played = []
    for jobs, at_once in ((1, 1), (3, 1), (2, 64)):
        arena.bot("me.py", RANDOM, play=f"games={at_once}")
        league = f"league {jobs} {at_once}"
        arena.run("me.py", "random", "greedy", players=3, seed="s", deals=80, jobs=jobs, league=league)
        played.append(essence(arena.games(league)))
    assert len(played[0]) == 240 and played[0] == played[1] == played[2]


def test_no_game_is_recorded_twice_and_a_fresh_seed_gives_new_ones(arena):
    arena.run("random", "greedy", players=2, deals=3, seed="s")
    assert any("for testing only" in note for note in arena.notes)
    arena.run("greedy", "random", players=2, deals=3, seed="s")
    assert "already had 6 games" in arena.notes[-1]
    assert len(arena.games()) == 6
    arena.run("random", "greedy", players=2, deals=3)
    assert len(arena.games()) == arena.standings()["random"]["games"] == 12


@pytest.mark.slow
@pytest.mark.parametrize("players", [2, 3])
def test_all_bots_are_exactly_level_in_cover_cover(arena, players):
    standings = arena.run("random", "greedy", "tactician", game="cover-cover", players=players, deals=4)
    table = format_standings(standings, "table")
    assert table.index("pure luck") < table.index("Rank")
    assert {(row["rank"], row["elo"]) for row in arena.standings().values()} == {(1, 1500)}


@pytest.mark.slow
def test_a_run_with_no_field_plays_the_submitted_bots_and_a_path_replaces_none(arena):
    arena.bot("class/ann.py")
    arena.bot("class/bob.py", RANDOM)
    arena.bot("class/cy.py", RANDOM)
    arena.api.submit_all(arena.folder / "class", players=2)
    arena("retire", "CY")
    entered = {bot["bot"]: bot["version"] for bot in json.loads(arena("bots", "--format", "json").stdout)}
    assert entered["bob"] == entered["cy"]

    arena.run(arena.bot("ann.py", "return turn.legal[-1]"), "bob", players=2, deals=2)
    assert arena.standings()["ann"]["version"] != entered["ann"]
    arena("new", "night.toml")
    arena.run("night.toml", players=2, deals=2)
    assert {name: row["version"] for name, row in arena.standings().items()} == {
        name: entered[name] for name in ("ann", "bob")
    }


# A bot's seed follows from the deal and the seat, so a process that met a deal twice would draw the same number.
REMEMBERS = """
if not turn.memory:
    turn.memory["draw"] = draw = turn.rng.random()
    assert draw not in draws and seats.setdefault("own", turn.seat) == turn.seat
    draws.add(draw)
return turn.legal[0]
"""


@pytest.fixture
def wary(arena):
    arena.write("coin.py", COIN)
    arena.bot("wary.py", REMEMBERS, "draws, seats = set(), {}", "games=8")
    return [f"{name}=wary.py" for name in "abcde"]


def starts(arena):
    return int(re.search(r"\((\d+) starts\)", "".join(arena.notes))[1])


@pytest.mark.slow
@pytest.mark.parametrize(("bots", "seats", "roles"), [(2, 2, 4), (2, 3, 12), (2, 6, 36), (3, 4, 24), (5, 3, 15)])
def test_processes_are_kept_and_none_meets_a_deal_twice(arena, wary, bots, seats, roles):
    standings = arena.run(*wary[:bots], game="coin.py", players=seats, deals=20)
    assert [row.faults for row in standings.rows] == [0] * bots and starts(arena) == roles


@pytest.mark.parametrize(("seats", "against", "roles"), [(2, 0, 4), (2, 1, 8), (3, 1, 12)])
def test_nor_does_any_in_a_comparison(arena, wary, seats, against, roles):
    found = arena.compare(*wary[:2], against=wary[2:][:against], game="coin.py", players=seats, deals=24, margin=0)
    assert (found.deals, found.faults, starts(arena)) == (24, [], roles)


def test_with_no_room_to_keep_them_processes_start_afresh(arena, wary):
    arena.run(*wary[:2], game="coin.py", deals=1, keep=0)
    arena.run(*wary[:2], game="coin.py", deals=40, keep=0)
    assert starts(arena) >= 8
    assert "0, or a size" in arena.refuses("run", "--keep", "8")


def test_a_run_says_where_the_time_went_and_that_its_games_are_few(arena, wary):
    slow = arena.bot("slow.py", "time.sleep(0.5)\nreturn 'heads'", "import time")
    arena.run(slow, wary[0], game="coin.py", deals=1)
    spent, few = arena.notes[-2:]
    assert re.match(r"Where the time went: thinking \d+% \(slow \d+%\), start-up \d+% \(4 starts\), Arena", spent)
    assert few.startswith("Warning: a typical bot has only 2 rated games") and "Raise `deals`" in few


def test_uneven_games_are_warned_of_with_the_bot_that_took_the_time(arena, wary):
    stuck = arena.bot("stuck.py", "time.sleep(1e6)", "import time")

    def is_rated(games):  # The first game may be stored before the other rotation of its deal.
        return games and arena.api.standings().games

    arena.run_until(is_rated, *wary[:2], stuck, *wary[2:], game="coin.py", duration="1h", move_time=60, seed="s")
    (uneven,) = [note for note in arena.notes if "uneven" in note]
    assert re.search("stuck.* 0 rated games, and others have up to 2. Resume the tournament", uneven)

    costs = Costs()
    costs.total_seconds, costs.thinking_seconds[2] = 10, 9
    with LeagueDatabase(arena.league) as league, league.reading():
        at_its_deadline = replace(find_tournament(league, 1), finished=1.0)
        uneven = coverage_warnings(league, at_its_deadline, entries(league, 1), costs, [])[0]
    assert uneven.endswith("Run for longer or on more cores, or lower `move_time`: stuck took most of the time.")


def test_a_run_with_enough_even_games_warns_of_nothing(arena, wary):
    arena.run(*wary[:3], game="coin.py", deals=25)
    assert not [note for note in arena.notes if "Warning" in note]
