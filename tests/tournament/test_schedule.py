from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.pairing.tables import tables_for
from arena.tournament.schedule import Schedule, Stage


def simulate(schedule, workers=2, start=0.03, game=0.002, deadline=float("inf")):
    """Yield each heat, with a clock that runs as if heats cost this much."""
    now = 0.0
    while now < deadline and (heat := schedule.take(workers, deadline - now)):
        pace = schedule.pace
        pace.heats += 1
        pace.games += len(heat.numbers)
        pace.starting += start
        pace.playing += game * len(heat.numbers)
        now += (start + game * len(heat.numbers)) / workers
        yield heat


def games(heats):
    return [(heat.table, number, heat.seating) for heat in heats for number in heat.numbers]


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(
    st.sampled_from([(2, 2), (3, 4), (4, 4), (5, 4), (7, 2)]),
    st.integers(1, 300),
    st.integers(1, 16),
    st.sampled_from([1e-4, 1e-2, 10]),
)
def test_timing_never_changes_which_games_are_played(field, deals, workers, game):
    bots, seats = field
    tables = tables_for(bots, seats)
    circles = {(table, deal): tables.circle(table, deal) for table in range(len(tables)) for deal in range(deals)}
    expected = [(*key, circle[turn:] + circle[:turn]) for key, circle in circles.items() for turn in range(seats)]
    schedule = Schedule(Stage(0, list(range(bots)), deals), seats)
    assert schedule.games_left == len(expected)
    assert sorted(games(simulate(schedule, workers, game=game))) == sorted(expected)
    assert schedule.games_left == 0


def test_it_resumes_with_what_is_missing():
    stage = Stage(0, [0, 1], 5, reached={0: 3}, missing=[(0, 1, 1), (0, 2, 0)])
    played = sorted((number, seating) for _, number, seating in games(simulate(Schedule(stage, 2))))
    assert played == [(1, (1, 0)), (2, (0, 1)), (3, (0, 1)), (3, (1, 0)), (4, (0, 1)), (4, (1, 0))]


@pytest.mark.parametrize("seconds", [20, 300, 3600])
@pytest.mark.parametrize(("bots", "seats"), [(3, 4), (5, 4), (8, 4), (8, 2), (30, 2), (30, 4)])
def test_a_deadline_finds_it_balanced_with_little_spent_on_starting(bots, seats, seconds):
    schedule = Schedule(Stage(0, list(range(bots)), None), seats)
    played = Counter()
    for heat in simulate(schedule, deadline=seconds):
        played.update(dict.fromkeys(heat.circle, len(heat.numbers)))
    assert len(played) == bots and max(played.values()) <= 1.1 * min(played.values())
    assert schedule.pace.starting / (2 * seconds) < {20: 0.4, 300: 0.06, 3600: 0.05}[seconds]


@pytest.mark.parametrize(("bots", "seats"), [(5, 4), (8, 4), (30, 4)])
def test_an_interruption_after_the_first_lap_finds_it_within_a_factor_of_two(bots, seats):
    schedule = Schedule(Stage(0, list(range(bots)), 5000), seats)
    played, visits = Counter(), Counter()
    for heat in simulate(schedule):
        played.update(dict.fromkeys(heat.circle, len(heat.numbers)))
        visits[heat.table] += 1
        if len(visits) == len(tables_for(bots, seats)) and min(visits.values()) > 2 * seats:
            assert max(played.values()) <= 2 * min(played.values())
        if schedule.pace.heats > 6000:
            break


def test_the_last_heats_are_shared_among_the_workers():
    heats = list(simulate(Schedule(Stage(0, [0, 1], 2000), 2), workers=8))
    assert max(len(heat.numbers) for heat in heats[-8:]) <= 100


@pytest.mark.parametrize("deals", [2, None])
def test_two_bots_of_one_competitor_never_share_a_table(deals):
    stage = Stage(0, list(range(7)), deals, owners=[1, 1, 2, 2, 3, None, None])
    tables = {frozenset(heat.circle) for heat in simulate(Schedule(stage, 4), deadline=300)}
    assert len(tables) == 16 and not any(table >= {0, 1} or table >= {2, 3} for table in tables)
    assert Schedule(Stage(0, [0, 1, 2], deals, owners=[1, 1, 2]), 4).take(1) is None
