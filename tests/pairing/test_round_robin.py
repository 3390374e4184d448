"""The rounds of a round-robin."""

from collections import Counter

import pytest

from arena.pairing.pairing import Terms
from arena.pairing.round_robin import RoundRobin
from arena.pairing.tables import tables_for
from arena.withdrawal import STREAK_LIMIT
from tests.support.nights import NO_REPEATS


def rounds(bots, seats, deals, seed="s", owners=None):
    pairing, last = RoundRobin(Terms(seats, owners or [None] * bots, seed, deals), NO_REPEATS), None
    while last := pairing.next_round(range(bots), last):
        yield last


def in_order(rounds):
    """Yield the seating order of each deal of these rounds, in order of play."""
    for one in rounds:
        for lap in range(len(one.tables[0].deals)):
            yield from (table.circle for table in one.tables if lap < len(table.deals))


@pytest.mark.parametrize(("bots", "seats"), [(5, 4), (8, 4), (12, 4), (24, 4), (8, 2), (40, 2), (30, 4), (30, 6)])
def test_any_beginning_is_near_balance_and_the_end_is_exact(bots, seats):
    sat = Counter(dict.fromkeys(range(bots), 0))
    for circle in in_order(rounds(bots, seats, 2)):
        sat.update(circle)
        assert max(sat.values()) - min(sat.values()) <= max(2, min(sat.values()) // 4)
    assert set(sat.values()) == {2 * len(tables_for(bots, seats)) * seats // bots}


@pytest.mark.parametrize(("bots", "seats"), [(2, 2), (3, 4), (5, 4), (12, 4), (35, 4), (30, 2), (9, 6)])
def test_the_first_round_is_long_enough_to_withdraw_a_bot_and_none_much_more_than_doubles_the_games(bots, seats):
    first, *later = rounds(bots, seats, None)
    deals = Counter(bot for circle in in_order([first]) for bot in set(circle))
    assert seats * min(deals.values()) >= STREAK_LIMIT and seats * max(deals.values()) < 2 * STREAK_LIMIT
    assert all(after.reached <= 2.5 * before.reached for before, after in zip([first, *later], later, strict=False))
    assert later[-1].later == 0


def test_the_seed_decides_who_meets():
    def tables(seed):
        return {frozenset(circle) for circle in in_order(rounds(24, 4, 1, seed))}

    assert tables("a") == tables("a") and len(tables("a") & tables("b")) < len(tables("a")) / 10


@pytest.mark.slow
@pytest.mark.parametrize("seats", range(2, 9))
@pytest.mark.parametrize("bots", range(2, 10))
def test_no_role_meets_a_deal_twice(bots, seats):
    """Check that no role is in two seatings of one table. That is enough, because each deal belongs to one table."""
    for table in next(rounds(bots, seats, 1)).tables:
        roles = [role for seating in table.seatings for role in seating]
        assert len(set(roles)) == seats**2
        assert all(role.seat == seat for seating in table.seatings for seat, role in enumerate(seating))


def test_after_a_withdrawal_the_others_play_the_share_that_was_left():
    pairing = RoundRobin(Terms(2, [None] * 4, "s", 100), NO_REPEATS)
    first = pairing.next_round(range(4), None)
    second = pairing.next_round([0, 2, 3], first)
    assert (first.reached, second.stage, second.deals) == (34, 1, 95)
    assert {bot for table in second.tables for bot in table.circle} == {0, 2, 3}
    assert pairing.next_round([2], second) is None


def test_two_bots_of_one_competitor_never_share_a_table():
    tables = {frozenset(circle) for circle in in_order(rounds(7, 4, 2, owners=[1, 1, 2, 2, 3, None, None]))}
    assert len(tables) == 16 and not any(table >= {0, 1} or table >= {2, 3} for table in tables)
    assert not list(rounds(3, 4, 2, owners=[1, 1, 2]))


@pytest.mark.parametrize("bots", [2, 4, 6])
def test_a_first_round_can_fill_the_heats_of_a_bot_that_waits(bots):
    first = RoundRobin(Terms(4, [None] * bots, "seed", 1000, at_once=64), NO_REPEATS).next_round(range(bots), None)
    assert min(len(table.deals) for table in first.tables) >= 64
