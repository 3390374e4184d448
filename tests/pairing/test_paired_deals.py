from collections import Counter

import pytest

from arena.pairing.paired_deals import deal_cycle


@pytest.mark.parametrize(("players", "opponents"), [(2, 3), (3, 1), (4, 2), (4, 5), (6, 10)])
def test_a_and_b_take_each_seat_equally_often_among_the_same_opponents(players, opponents):
    cycle = deal_cycle(players, opponents)
    for seat, (with_a, with_b) in cycle:
        assert (with_a[seat], with_b[seat], len(with_a)) == (0, 1, players)
        assert [bot or 1 for bot in with_a] == list(with_b)
    assert Counter(pairing.seat for pairing in cycle) == dict.fromkeys(range(players), len(cycle) // players)
    assert {bot for pairing in cycle for bot in pairing.seatings[0]} == {0, *range(2, 2 + opponents)}


@pytest.mark.parametrize(("players", "opponents"), [(2, 0), (2, 1), (2, 3), (3, 1), (4, 2), (4, 5), (6, 2)])
def test_no_role_meets_a_deal_twice(players, opponents):
    for deal in deal_cycle(players, opponents):
        assert len({role for seating in deal.roles for role in seating}) == 2 * players
