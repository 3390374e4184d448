from collections import Counter

import pytest

from arena.pairing.gauntlet import Gauntlet
from arena.pairing.pairing import Terms
from tests.support.nights import NO_REPEATS


def circles(bots, seats, challengers, deals, owners=None):
    """Play a gauntlet through, and return the seating order of each deal."""
    pairing, last, found = (
        Gauntlet(Terms(seats, owners or [None] * bots, "s", deals, challengers=challengers), NO_REPEATS),
        None,
        {},
    )
    while last := pairing.next_round(range(bots), last):
        for table in last.tables:
            assert not found.keys() & {(table.number, deal) for deal in table.deals}
            found |= {(table.number, deal): table.circle for deal in table.deals}
    return list(found.values())


@pytest.mark.parametrize("seats", [2, 3, 4, 6])
@pytest.mark.parametrize("bots", [2, 3, 5, 9, 14])
def test_the_challenger_is_at_every_table_and_the_others_play_equally(bots, seats):
    played = circles(bots, seats, [1], 6)
    assert {(len(circle), circle.count(1)) for circle in played} == {(seats, 1)}
    others = Counter(bot for circle in played for bot in circle if bot != 1)
    assert len(others) == bots - 1 and len(set(others.values())) == 1


def test_each_of_the_others_sits_after_the_challenger_equally():
    played = circles(6, 4, [0], None)
    followers = Counter(circle[1] for circle in played)
    assert len(followers) == 5 and max(followers.values()) < 1.3 * min(followers.values())
    assert 900 <= 4 * len(played) <= 1100


@pytest.mark.parametrize(("seats", "owners", "together"), [(4, None, 2), (2, None, 1), (4, [7, 7, *[None] * 6], 1)])
def test_challengers_sit_together_if_they_can(seats, owners, together):
    played = circles(8, seats, [0, 1], 2, owners)
    assert {sum(bot < 2 for bot in circle) for circle in played} == {together}
    assert sum(0 in circle for circle in played) == sum(1 in circle for circle in played)


def test_one_competitors_bots_never_meet():
    played = circles(7, 3, [0], 2, [1, 1, 2, 2, None, None, None])
    assert {bot for circle in played for bot in circle} == {0, 2, 3, 4, 5, 6}
    assert not any({2, 3} <= set(circle) for circle in played)


def test_it_ends_when_its_challenger_is_out():
    pairing = Gauntlet(Terms(2, [None] * 4, "s", endless=True, challengers=[0]), NO_REPEATS)
    assert pairing.next_round([1, 2, 3], pairing.next_round(range(4), None)) is None
