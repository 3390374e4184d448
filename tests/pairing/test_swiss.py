from collections import Counter
from itertools import combinations
from random import Random
from types import SimpleNamespace

import pytest

from arena.pairing.pairing import Played, Terms
from arena.pairing.swiss import Swiss


def play(bots, seats, rounds=None, owners=None, seed="s", leaving={}, resumed=False, **terms):  # noqa: B006
    """Play a Swiss tournament and return its rounds and the bots' strengths.

    The stronger bot always wins, and strength is independent of the seeding.
    """
    strength, stored = Random(seed).sample(range(bots), bots), []

    def played(current):
        points = {
            bot: sum(strength[bot] > strength[other] for other in set(table.circle))
            / max(len(set(table.circle)) - 1, 1)
            for table in current.tables
            for bot in table.circle
        }
        return Played(0, points, {}, None)

    terms = Terms(seats, owners or [None] * bots, seed, 6, options={"rounds": rounds} if rounds else {}, **terms)
    history = SimpleNamespace(rounds=lambda: list(stored), played=played)
    pairing = Swiss(terms, history)
    while following := (Swiss(terms, history) if resumed else pairing).next_round(
        [bot for bot in range(bots) if leaving.get(bot, 99) > len(stored)], stored[-1] if stored else None
    ):
        stored.append(following)
    return stored, strength


def groups(current):
    return {frozenset(table.circle) for table in current.tables}


def has_new_pairs_for_all(bots, met):
    """Return whether all bots can be paired without a rematch, by trying every way."""
    return not bots or any(
        frozenset((bots[0], other)) not in met and has_new_pairs_for_all([one for one in bots[1:] if one != other], met)
        for other in bots[1:]
    )


@pytest.mark.slow
@pytest.mark.parametrize("bots", [*range(2, 15), 20, 31])
@pytest.mark.parametrize("seed", "abc")
def test_at_two_seats_no_pairing_repeats_until_everybody_has_met(bots, seed):
    rounds, _ = play(bots, 2, bots - 1 + bots % 2, seed=seed)
    met = Counter(group for one in rounds for group in groups(one))
    assert met == Counter(map(frozenset, combinations(range(bots), 2)))


def test_a_second_cycle_repeats_each_pairing_once():
    met = Counter(group for one in play(6, 2, 10)[0] for group in groups(one))
    assert set(met.values()) == {2} and len(met) == 15


@pytest.mark.parametrize("seed", range(20))
def test_after_withdrawals_a_pairing_repeats_only_if_every_draw_would_repeat_one(seed):
    leaving = dict.fromkeys(Random(seed).sample(range(10), 2), 3)
    met = set()
    for one in play(10, 2, 8, seed=str(seed), leaving=leaving)[0]:
        assert {bot for group in groups(one) for bot in group} == set(one.bots)
        assert not groups(one) & met or not has_new_pairs_for_all(one.bots, met)
        met |= groups(one)


def test_the_best_seeds_are_kept_apart_and_then_winners_meet_winners():
    (first, second, *_, last), strength = play(16, 2, 4)
    assert groups(first) == {frozenset((bot, bot + 8)) for bot in range(8)}
    winners = {max(group, key=strength.__getitem__) for group in groups(first)}
    assert all(group <= winners or not group & winners for group in groups(second))
    assert last.later == 0 and last.reached == 4 * 8 * 6


@pytest.mark.slow
@pytest.mark.parametrize("seats", range(1, 9))
def test_any_field_fills_any_table_and_bots_take_turns_to_sit_out(seats):
    for bots in range(2, 26):
        rounds, _ = play(bots, seats, 4)
        assert len(rounds) == 4 and {len(table.circle) for one in rounds for table in one.tables} == {seats}
        for one in rounds:
            seated = [bot for group in groups(one) for bot in group]
            assert len(seated) == len(set(seated)) >= bots - 1
        sat = Counter(bot for one in rounds for group in groups(one) for bot in group)
        assert min(sat[bot] for bot in range(bots)) >= (3 if bots > 3 else 2)


def test_larger_tables_avoid_repeats_too():
    met = Counter(two for one in play(64, 4, 4)[0] for group in groups(one) for two in combinations(sorted(group), 2))
    assert set(met.values()) == {1}


@pytest.mark.parametrize("seats", [2, 3, 4])
@pytest.mark.parametrize("owners", [[1, 1, 2, 2, 3, 3, None, None], [1, 1, 1, 1, 1, 2]])
def test_two_bots_of_one_competitor_never_meet(seats, owners):
    rounds, _ = play(len(owners), seats, 5, owners)
    assert len(rounds) == 5
    for group in (group for one in rounds for group in groups(one)):
        known = [owners[bot] for bot in group if owners[bot]]
        assert len(known) == len(set(known))


def test_a_resumed_tournament_draws_the_same_rounds():
    assert play(11, 2, 7) == play(11, 2, 7, resumed=True)


def test_the_number_of_rounds_follows_the_field():
    assert [len(play(bots, seats)[0]) for bots, seats in ((2, 2), (4, 2), (5, 2), (30, 2), (4, 4), (30, 4))] == [
        1,
        3,
        5,
        7,
        1,
        7,
    ]


def test_where_scores_rank_the_results_do_not_choose_the_tables():
    terms = Terms(2, [None] * 8, "s", 6, by_score=True)
    first = Swiss(terms, SimpleNamespace(rounds=list)).next_round(range(8), None)
    second = Swiss(terms, SimpleNamespace(rounds=lambda: [first])).next_round(range(8), first)
    assert len(groups(first) | groups(second)) == 8
