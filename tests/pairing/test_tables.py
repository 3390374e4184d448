"""The balance that docs/reference/tournaments.md promises."""

from collections import Counter
from itertools import combinations, permutations
from math import comb

import pytest

from arena.pairing.tables import Tables

FIELDS = [(bots, seats) for bots in (2, 3, 5, 8, 30) for seats in (2, 4, 6)]
FIELDS += [(4, 4), (6, 6), (8, 8), (4, 3), (6, 4), (7, 4), (7, 6), (9, 4), (10, 4), (12, 3), (16, 8), (20, 4), (11, 5)]


def seatings(tables):
    for table in range(len(tables)):
        for deal in range(tables.orders):
            circle = tables.circle(table, deal)
            rotations = {circle[start:] + circle[:start] for start in range(tables.seats)}
            assert len(rotations) == tables.seats
            yield from rotations


@pytest.mark.parametrize(("bots", "seats"), FIELDS)
def test_seats_meetings_and_neighbours_are_balanced(bots, seats):
    tables = Tables(bots, seats)
    games = list(seatings(tables))
    assert all(len(set(game)) == min(bots, seats) for game in games)

    in_seat = Counter((bot, seat) for game in games for seat, bot in enumerate(game))
    assert len(in_seat) == bots * seats and len(set(in_seat.values())) == 1

    met = Counter(pair for game in games for pair in combinations(sorted(game), 2))
    meetings = [met[pair] for pair in combinations(range(bots), 2)]
    if seats == 2 or bots <= seats or len(tables) == comb(bots, seats):
        assert min(meetings) == max(meetings)
    else:
        assert max(meetings) - min(meetings) <= 2 * seats and max(meetings) <= 1.5 * min(meetings)

    followed = Counter((game[seat - 1], game[seat]) for game in games for seat in range(seats))
    follows = [followed[pair] for pair in permutations(range(bots), 2)]
    assert min(follows) > 0 and max(follows) <= 1.5 * min(follows)


@pytest.mark.parametrize(("bots", "seats"), [(5, 4), (8, 4), (8, 2), (30, 2), (30, 4), (30, 6)])
def test_it_is_near_balance_after_every_table(bots, seats):
    tables = Tables(bots, seats)
    sat = Counter(dict.fromkeys(range(bots), 0))
    for table in range(len(tables)):
        sat.update(tables.circle(table, 0))
        assert max(sat.values()) - min(sat.values()) <= seats


@pytest.mark.parametrize(("bots", "seats"), [(2, 2), (3, 4), (4, 4), (8, 4), (30, 2), (30, 4), (1000, 2), (1000, 4)])
def test_the_default_is_about_a_thousand_games_for_each_bot(bots, seats):
    tables = Tables(bots, seats)
    assert 850 <= len(tables) * tables.default_deals * seats * min(bots, seats) / bots <= 1150
