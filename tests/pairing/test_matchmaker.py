from collections import Counter

import numpy as np
import pytest

from arena.pairing.matchmaker import CLEAR_GAMES, ENOUGH_GAMES, NEWCOMER_GAMES, QUICK_SHARE, Matchmaker


def matchmaker(bots, seats, met=0.0, apart=(), clear=False):
    """Make a matchmaker for the bots 0, 1, ..., in which every pair has shared `met` games."""
    meetings, kept_apart = met * (1 - np.eye(bots)), np.zeros((bots, bots), bool)
    for one, other in apart:
        kept_apart[one, other] = kept_apart[other, one] = True
    flags, rng = np.full(bots, clear), np.random.default_rng(1)
    return Matchmaker(seats, [*range(bots)], kept_apart, meetings, np.zeros(bots), flags, rng)


def play_out(chooser, slow=(), max_rounds=20_000):
    """Play rounds of two deals until no bot needs games, and return each round's seating orders."""
    rounds = []
    chooser.update_speeds(lambda bot: 15 if bot in slow else 0.01)
    while chooser.has_work and len(rounds) < max_rounds:
        rounds.append(
            chooser.circles_for((chooser.choose_bot_needing_games(True) or chooser.choose_bot_needing_games(False)).bot)
        )
        chooser.count(rounds[-1], 2)
    return rounds


@pytest.mark.parametrize(("bots", "seats"), [(2, 2), (9, 2), (6, 4), (30, 4), (12, 6), (7, 1)])
def test_a_new_field_gets_the_games_of_a_round_robin_and_then_rests(bots, seats):
    chooser = matchmaker(bots, seats)
    games = Counter(bot for circles in play_out(chooser) for circle in circles for bot in circle * 2 * seats)
    assert not chooser.has_work and len(games) == bots
    assert ENOUGH_GAMES <= min(games.values()) <= max(games.values()) < 1.2 * ENOUGH_GAMES
    met = chooser.meetings[~np.eye(bots, dtype=bool)]
    assert met.min() > 0.6 * met.max()


def test_a_replaced_bot_sits_at_every_table_and_meets_everybody_alike():
    chooser = matchmaker(31, 4, met=100)
    chooser.meetings[0] = chooser.meetings[:, 0] = 0
    chooser = chooser.without(())
    rounds = play_out(chooser)
    assert all(0 in circle for (circle,) in rounds[:110]) and len(rounds) < 150
    assert chooser.meetings[0, 1:].min() >= 88


def test_a_bot_whose_rank_is_clear_needs_fewer_games():
    assert not matchmaker(2, 2, met=CLEAR_GAMES, clear=True).has_work
    assert matchmaker(2, 2, met=CLEAR_GAMES - 1, clear=True).has_work
    assert matchmaker(2, 2, met=CLEAR_GAMES).has_work


def test_bots_that_are_kept_apart_never_meet_and_one_with_no_opponent_needs_nothing():
    rounds = play_out(matchmaker(4, 4, apart=[(0, 1)]))
    assert not any({0, 1} <= set(circle) for (circle,) in rounds)
    assert {len(circle) for (circle,) in rounds} == {4}
    assert not matchmaker(2, 2, apart=[(0, 1)]).has_work and not matchmaker(1, 4).has_work


@pytest.mark.parametrize(("bots", "seats"), [(20, 2), (8, 4)])
def test_a_slow_newcomer_does_not_hold_up_a_quick_one(bots, seats):
    chooser = matchmaker(bots, seats, met=600)
    chooser.meetings[:2] = chooser.meetings[:, :2] = 0
    first = play_out(chooser.without(()), slow=[0], max_rounds=NEWCOMER_GAMES // (2 * seats))
    assert all(1 in circle and 0 not in circle for (circle,) in first)


def test_a_newcomer_meets_a_slow_bot_once_it_has_a_rank_or_if_there_is_nobody_else():
    chooser = matchmaker(8, 4, met=600)
    chooser.meetings[1] = chooser.meetings[:, 1] = 0
    has_slow_bot = [0 in circle for (circle,) in play_out(chooser.without(()), slow=[0])]
    assert has_slow_bot.index(True) * 8 == pytest.approx(QUICK_SHARE * ENOUGH_GAMES, abs=8)
    assert all({*circle} == {0, 1, 2, 3} for (circle,) in play_out(matchmaker(4, 4), slow=[0]))


def test_a_newcomer_avoids_another_whose_speed_is_not_known_yet():
    chooser = matchmaker(8, 4, met=600)
    chooser.meetings[:2] = chooser.meetings[:, :2] = 0
    chooser = chooser.without(())
    chooser.update_speeds(lambda bot: None if bot < 2 else 0.01)
    assert 0 not in chooser.circles_for(1)[0]


def test_each_bot_follows_each_other_about_equally_often_at_one_full_table():
    circles = [circle for (circle,) in play_out(matchmaker(4, 4))]
    follows = Counter((circle[seat - 1], circle[seat]) for circle in circles for seat in range(4))
    assert len(follows) == 12 and max(follows.values()) - min(follows.values()) <= 4
