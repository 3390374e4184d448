"""The ladder on simulated games. scripts/simulate_ladder.py measures its gain in full."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from arena.pairing.ladder import Ladder
from arena.pairing.pairing import Repetition, Terms
from scripts.simulate_ladder import league_with_elo, newcomers_trial, play, short_trial


def season(elo, seats=4):
    return league_with_elo(np.array(elo, float), np.random.default_rng(1), seats)


def seats_of(rounds):
    return Counter(bot for one in rounds for table in one.tables for bot in table.circle for _ in table.deals)


def rounds_of(ladder, bots):
    rounds = []
    while following := ladder.next_round(range(bots), rounds[-1] if rounds else None):
        rounds.append(following)
    return rounds


@pytest.mark.parametrize("seats", [2, 3, 4, 6])
def test_it_stops_once_the_podium_is_settled_and_that_is_right(seats):
    simulation = season([0, 20, 40, 60, 80, 100, 200, 300, 400], seats)
    assert play(simulation, 100_000, True, 3) < 10_000
    assert np.argsort(-simulation.ratings().value)[:3].tolist() == [8, 7, 6]
    assert play(simulation, 100_000, True, 3) == 0


def test_a_clean_sweep_is_settled_too():
    """One seed's result depends on the build of NumPy, through the signs of eigenvectors. So this takes the mean."""
    leagues = (league_with_elo(np.arange(12) * 3000.0, np.random.default_rng(seed), 2) for seed in range(10))
    assert np.mean([play(league, 100_000, True, 3) for league in leagues]) < 3000


def test_a_tie_is_not_settled_and_gets_most_of_the_seats():
    simulation = season([200, 200, *[0] * 18])
    assert play(simulation, 4000, True, 1) == 4000
    games = np.bincount(simulation.players.ravel())
    assert games[:2].min() > 3000 and 100 < games[2:].min() <= games[2:].max() < 1200


@pytest.mark.slow
@pytest.mark.parametrize("podium", [None, 3])
def test_new_versions_are_known_as_well_with_a_third_of_the_games(podium):
    assert newcomers_trial(1000, True, podium, 0)[0] < newcomers_trial(3000, False, None, 0)[0]


@pytest.mark.slow
@pytest.mark.parametrize("podium", [None, 3])
def test_early_luck_does_not_split_the_field_or_stretch_its_ratings(podium):
    held, scale = np.mean([short_trial(podium, trial) for trial in range(10)], axis=0)
    assert held > 93 and scale < 125


@pytest.mark.slow
@pytest.mark.parametrize(("seats", "old", "new"), [(2, 12, 2), (2, 6, 6), (4, 20, 10)])
def test_newcomers_who_can_fill_a_table_meet_the_others_too(seats, old, new):
    def width(ladder):
        simulation = season(np.zeros(old + new), seats)
        simulation.play(8000, "round-robin", range(old))
        play(simulation, 1000, ladder)
        ratings = simulation.ratings()
        return (ratings.high - ratings.low)[old:].mean()

    assert width(True) < 1.1 * width(False)


def test_a_bot_that_thinks_sixteen_times_as_long_gets_far_fewer_seats():
    evidence = season([0] * 12).evidence(2)._replace(seconds=np.array([1.6, *[0.1] * 11]))
    history = SimpleNamespace(evidence=lambda _: evidence, repetition=Repetition)
    seats = seats_of(rounds_of(Ladder(Terms(4, [None] * 12, "s", 5), history), 12))
    assert 0.15 < seats[0] / seats[1] < 0.4


@pytest.mark.parametrize(
    ("seats", "owners"), [(2, [1, 1, 1, 2]), (4, [1, 1, 2, 2, 3, None, None]), (4, [1, 1, 2]), (5, [None, None])]
)
def test_it_plays_a_round_robins_deals_and_keeps_one_competitors_bots_apart(seats, owners):
    ladder = Ladder(Terms(seats, owners, "s", 7), season([0] * len(owners), seats))
    rounds = rounds_of(ladder, len(owners))
    assert seats_of(rounds).total() == seats * ladder.budget and len(seats_of(rounds)) == len(owners)
    for table in (table for one in rounds for table in one.tables):
        known = [owners[bot] for bot in set(table.circle) if owners[bot]]
        assert len(known) == len(set(known)) and len(set(table.circle)) > 1


@pytest.mark.parametrize("podium", [None, 3])
def test_a_clear_leader_that_alone_links_two_tournaments_is_not_left_out(podium):
    simulation = season([400, *np.linspace(-200, 100, 23), *np.linspace(-150, 150, 23)], 2)
    simulation.play(552, "round-robin", range(24))
    simulation.play(552, "ladder", [0, *range(24, 47)], **({"podium": podium} if podium else {}))
    games = np.bincount(simulation.players[552:].ravel())
    assert games[0] > 0.6 * np.median(games[24:])
