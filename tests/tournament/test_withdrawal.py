"""Tests that played games always count, and that only a bot that keeps failing is withdrawn."""

import pytest

from arena.records import Assignment, Fault, FinishedGame, GameRecord, Table
from arena.tournament.streaks import LiveStreaks
from tests.support.games import COIN

SOUND = "a=sound.py", "b=sound.py", "c=sound.py"


@pytest.fixture
def coin(arena):
    arena.write("coin.py", COIN)
    arena.bot("sound.py", "return turn.rng.choice(turn.legal)", play="games=64")
    return arena


def withdrawn(standings):
    return [row.bot for row in standings.rows if row.status == "withdrawn"]


@pytest.mark.slow
@pytest.mark.parametrize("length", [{"deals": 200}, {"duration": "1h"}], ids=["deals", "deadline"])
def test_a_bot_that_breaks_during_a_run_voids_nothing(coin, length):
    coin.bot("bomb.py", "assert next(moves) < 40\nreturn 'heads'", "moves = iter(range(10**9))", "games=64")
    standings = coin.run_until(lambda games: games > 2000, "bomb.py", *SOUND, game="coin.py", **length)
    games, bomb = coin.games(), standings.rows[-1]
    assert (bomb.bot, bomb.rank, bomb.status) == ("bomb", None, "withdrawn")
    assert bomb.games - bomb.faults == 80 and bomb.faults >= 30
    assert all(game["rated"] for game in games if "bomb" in game["bots"])
    assert "bomb" not in games[-1]["bots"] and [row.best_rank for row in standings.rows].count(None) == 1


@pytest.mark.slow
@pytest.mark.parametrize(("jobs", "others"), [(1, 3), (2, 4)])
def test_one_that_breaks_amid_long_heats_is_withdrawn_long_before_its_round_ends(coin, jobs, others):
    """Use a round in which the failing bot would play more than 25,000 games."""
    coin.bot("bomb.py", "assert next(moves) < 700\nreturn 'heads'", "moves = iter(range(10**9))", "games=64")
    field = "bomb.py", *(f"sound{number}=sound.py" for number in range(others))
    seen = []

    def has_moved_on(games):
        seen.extend([games] * any("is withdrawn" in note for note in coin.notes))
        return games > 30_000 or (seen and games > seen[0] + 1500)

    bomb = coin.run_until(has_moved_on, *field, game="coin.py", players=4, duration="1h", jobs=jobs).rows[-1]
    assert (bomb.bot, bomb.status) == ("bomb", "withdrawn")
    assert all(game["rated"] for game in coin.games(bot="bomb"))


@pytest.mark.slow
@pytest.mark.parametrize("field", [SOUND, ()], ids=["among others", "alone"])
@pytest.mark.parametrize("length", [{"deals": 60}, {"duration": "1h"}], ids=["deals", "deadline"])
def test_of_two_bots_that_always_crash_both_are_withdrawn(coin, field, length):
    coin.bot("broken.py", "raise ValueError", play="games=64")
    standings = coin.run_until(
        lambda games: games > 1500, "x=broken.py", "y=broken.py", *field, game="coin.py", **length
    )
    assert sorted(withdrawn(standings)) == ["x", "y"]
    assert all(30 <= row.faults == row.games < 200 for row in standings.rows[-2:])


@pytest.mark.slow
@pytest.mark.parametrize("when", ["turn.rng.random() < 0.6", "turn.seat != 2"], ids=["by chance", "in two seats"])
@pytest.mark.parametrize("length", [{"deals": 100}, {"duration": "1h"}], ids=["deals", "deadline"])
def test_a_bot_that_fails_often_but_not_always_stays_in(coin, when, length):
    """Use `games=64`, so that the games with a fault, which end at once, arrive long before the others."""
    body = f"assert not turn.memory.setdefault('fails', {when})\nreturn turn.legal[0]"
    field = coin.bot("flaky.py", body, play="games=64"), *SOUND[:2]
    rules = {"game": "coin.py", "players": 3, "options": {"walk": 9}, "seed": "s"}
    standings = coin.run_until(lambda games: games > 1500, *field, **rules, **length)
    assert not withdrawn(standings) and (standings.rows[-1].bot, standings.rows[-1].rank) == ("flaky", 3)


def test_a_champion_that_crashes_for_a_whole_run_is_last_until_it_plays_soundly_again(arena):
    gate, _ = arena.gate()
    body = f"assert not os.path.exists({str(gate)!r})\nreturn max(turn.legal, key=lambda action: action.kind == 'pair')"
    field = arena.bot("champion.py", body, "import os", "games=64"), arena.bot("idle.py", play="games=64")
    gate.unlink()
    assert arena.run(*field, players=2, deals=60).rows[0].bot == "champion"
    gate.touch()
    first, last = arena.run(*field, players=2, deals=60).rows
    assert (first.bot, first.rank, last.bot, last.rank) == ("idle", 1, "champion", None) and last.elo > first.elo
    assert "None" not in arena("standings").stdout
    assert withdrawn(arena.run(*field, players=2, deals=1)) == ["champion"]
    gate.unlink()
    assert arena.run(*field, players=2, deals=1).rows[0].bot == "champion"
    gate.touch()
    assert [withdrawn(arena.run(*field, players=2, deals=8)) for _ in range(2)] == [[], ["champion"]]


def test_a_bot_that_fails_against_one_opponent_is_tried_at_its_other_tables_first():
    tables = [Table(number, circle, 0, 100, 1) for number, circle in enumerate([(0, 1), (1, 2), (0, 2)])]
    streaks = LiveStreaks()

    def play(place, games, fails):
        for rotation, seating in enumerate(tables[place].seatings):
            heat = Assignment(place, rotation, seating, list(range(games)))
            faults = [Fault(role.seat, "crash", 1, "") for role in seating if role.bot == 0 and fails]
            for index in range(games):
                streaks.add_game(
                    tables[place], FinishedGame(heat, b"", GameRecord(index, b"", [], [], [], [], {}, faults, []))
                )
            streaks.end_heat(heat)

    play(0, 50, fails=True)
    assert streaks.failing == [0] and streaks.tables_to_try(0, tables) == [2]
    play(2, 1, fails=False)
    assert streaks.failing == []
    play(0, 14, fails=True)
    play(2, 1, fails=True)
    assert streaks.failing == [0] and streaks.tables_to_try(0, tables) == []
