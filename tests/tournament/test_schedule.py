"""Tests of the schedule, on a simulated clock."""

from collections import Counter
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.pairing.tables import tables_for
from arena.records import Grants, Program, Role, Table
from arena.referee.heat import HeatReport, SeatReport
from arena.tournament.costs import Costs
from arena.tournament.heat_queue import Capacity
from arena.tournament.schedule import Schedule, TableProgress
from tests.support.nights import HEAVY, Bot, Night

HOURS = 3600
ALONE = Capacity(set(), [set()])


def spread(night, until=float("inf")):
    games = night.rated(until)
    return max(games) / min(games)


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(
    st.sampled_from([(2, 2), (3, 4), (4, 4), (5, 4), (7, 2)]),
    st.integers(1, 100),
    st.integers(1, 16),
    st.lists(st.builds(Bot, st.sampled_from([0.01, 3]), st.sampled_from([1e-4, 1e-2, 10])), min_size=7, max_size=7),
    st.sampled_from([0, 6, 100]),
)
def test_timing_never_changes_which_games_are_played(field, deals, workers, costs, room):
    bots, seats = field
    tables = tables_for(bots, seats)
    expected = [
        (table, tables.circle(table, deal), deal, turn)
        for table in range(len(tables))
        for deal in range(deals)
        for turn in range(seats)
    ]
    games = Night(costs[:bots], seats, deals=deals, workers=workers, room=room).play().games()
    assert sorted((table.number, table.circle, deal, turn) for table, deal, turn in games) == sorted(expected)


@pytest.mark.parametrize(("seconds", "thinking"), [(120, 0.55), (300, 0.8)])
def test_bots_that_start_slowly_start_at_most_once_for_each_seat_and_worker(seconds, thinking):
    night = Night([HEAVY] * 12, seconds=seconds).play()
    assert night.costs.starts <= 90 and night.thinking > thinking
    assert spread(night) <= 1.1 and night.unrated == 0


@pytest.mark.slow
@pytest.mark.parametrize("place", range(12))
@pytest.mark.parametrize("slow", [Bot(3, 0.04), Bot(1, 2.0)], ids=["starts in 3 s", "thinks 100 ms"])
def test_one_slow_bot_in_any_place_leaves_the_games_even(slow, place):
    bots = [slow if one == place else HEAVY for one in range(12)]
    night = Night(bots, seconds=120, seed=str(place)).play()
    assert spread(night) <= 1.25 and night.unrated == 0


@pytest.mark.slow
@pytest.mark.parametrize("place", [0, 29])
def test_an_eight_hour_run_plays_every_table_whoever_starts_slowly(place):
    night = Night([Bot(3 if one == place else 0.01, 0.04) for one in range(30)], seconds=8 * HOURS).play()
    deals = Counter()
    for table, complete in night.complete().items():
        deals[table.number] += complete
    assert len(deals) == 510 and max(deals.values()) <= 1.1 * min(deals.values())
    assert spread(night) <= 1.01 and night.unrated == 0 and night.thinking > 0.98


@pytest.mark.slow
@pytest.mark.parametrize("seconds", [20, 100])
@pytest.mark.parametrize(("bots", "seats"), [(3, 4), (5, 4), (8, 4), (8, 2), (30, 2), (30, 4)])
def test_a_deadline_finds_quick_bots_even_with_every_game_rated_and_little_time_unused(bots, seats, seconds):
    night = Night([Bot()] * bots, seats, seconds).play()
    assert spread(night) <= 1.1 and night.unrated == 0 and night.now > seconds - 0.5


@pytest.mark.parametrize(("seats", "seconds", "tables"), [(4, 20, 510), (2, 8, 435)])
def test_a_short_run_of_many_quick_bots_has_long_heats_and_even_tables(seats, seconds, tables):
    """Simulate bots for which a single game costs several times as much as one among many, as with real bots."""
    night = Night([Bot(game=0.0008, at_once=4)] * 30, seats, seconds).play()
    deals = Counter()
    for table, complete in night.complete().items():
        deals[table.number] += complete
    assert len(deals) == tables and max(deals.values()) <= 1.5 * min(deals.values())
    assert len(night.games()) > 8 * len(night.heats)
    assert spread(night) <= 1.1 and night.unrated == 0
    assert max(spread(night, until / 4) for until in range(4, 4 * seconds, 3)) <= 2


@pytest.mark.parametrize(("bots", "seats"), [(3, 2), (5, 4), (8, 4), (12, 4)])
def test_an_interruption_finds_it_within_a_factor_of_two(bots, seats):
    night = Night([Bot(game=0.01)] * bots, seats, 600).play()
    assert max(spread(night, until) for until in range(2, 300, 7)) <= 2


@pytest.mark.parametrize("seats", [2, 4])
def test_short_runs_rate_other_bots_at_other_tables(seats):
    nights = [Night([Bot(1, 2.0)] * 24, seats, 45, seed=seed).play() for seed in "abc"]
    met = [{pair for table in night.complete() for pair in combinations(sorted(table.circle), 2)} for night in nights]
    assert not set.intersection(*met)
    assert len({second - first for pairs in met for first, second in pairs}) > 8


def test_heats_grow_for_a_slow_bot_that_answers_many_turns_at_once():
    night = Night([Bot(1, 2.0, at_once=64), Bot(at_once=64)], 2, 60).play()
    assert max(len(numbers) for *_, numbers in night.heats) >= 64 and min(night.rated()) > 1000  # One at a time: 60.
    assert night.unrated == 0


def test_with_little_room_heats_are_ordered_to_share_processes():
    """Leave memory for 32 of 120 roles. In a random order, about 6,000 of the 8,160 seats would then need a start."""
    night = Night([HEAVY] * 30, deals=1, workers=1, room=32).play()
    assert len(night.heats) == 2040 and night.costs.starts < 3300


def test_with_no_room_heats_grow_until_starting_costs_little():
    night = Night([HEAVY] * 5, seconds=8 * HOURS, room=0).play()
    assert night.thinking > 0.9 and spread(night) <= 1.05


def test_many_workers_share_a_single_table():
    night = Night([Bot(game=0.01)] * 2, 2, deals=4000, workers=16).play()
    assert night.now < 1.5 * (8000 * 0.02 / 16)


def drain(schedule):
    while heat := schedule.take(ALONE):
        schedule.end(heat, [])
        yield from ((heat.table, number, heat.rotation) for number in heat.numbers)


def test_it_resumes_with_what_is_missing_before_anything_new():
    schedule = Schedule([Table(0, (0, 1), 0, 5, 1)], Costs(), 1, {0: TableProgress(3, {1: {1}, 2: {0}})})
    assert schedule.games_left == 6
    assert list(drain(schedule)) == [(0, 1, 1), (0, 2, 0), (0, 3, 0), (0, 3, 1), (0, 4, 0), (0, 4, 1)]


@pytest.mark.parametrize(("worth_it", "rest"), [(True, [(0, 100, 1), (0, 101, 1)]), (False, [])])
def test_closing_completes_only_the_deals_that_were_begun(worth_it, rest):
    costs, table = Costs(), Table(0, (0, 1), 100, 1000, 1)
    costs.add(table.seatings[0], 100, HeatReport([SeatReport(seconds=0.1)] * 2, 0, 0.2), 0.2)
    schedule = Schedule([table], costs, 1)
    heat = schedule.take(ALONE)
    schedule.end(heat, heat.numbers[2:])
    schedule.close(lambda table, seconds: worth_it)
    assert list(drain(schedule)) == rest and schedule.is_done and schedule.unopened == 898


def test_a_probe_plays_every_rotation_of_one_deal_however_often_it_is_asked_for():
    schedule = Schedule([Table(number, (0, 1, 2), 0, 1000, 1) for number in range(3)], Costs(), 1)
    played = []
    for _ in range(6):
        schedule.probe([1, 2])
        schedule.end(heat := schedule.take(ALONE), [])
        played.append((heat.table, heat.numbers, heat.rotation))
    assert played == [(table, [0], rotation) for table in (1, 2) for rotation in range(3)]


@pytest.mark.parametrize(("seconds_for_four", "at_most", "at_least"), [(12, 50, 0), (40, 1000, 600)])
def test_only_a_bot_that_was_seen_to_wait_for_games_together_is_expected_to(seconds_for_four, at_most, at_least):
    costs, seating = Costs(), (Role(0, 0, 0), Role(1, 1, 0))
    costs.note_programs({0: Program("", [], grants=Grants(network=True))})
    for games, seconds in ((1, 10), (4, seconds_for_four)):
        report = HeatReport([SeatReport(games=64, seconds=seconds), SeatReport(games=64)], play_seconds=seconds)
        costs.add(seating, games, report, seconds)
    assert at_least < costs.estimate_play_seconds(seating, 64) < at_most
