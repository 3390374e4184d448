from collections import Counter
from itertools import combinations
from random import Random
from types import SimpleNamespace

import pytest

from arena.pairing.knockout import Knockout
from arena.pairing.pairing import Played, Terms


def play(bots, seats, points=None, owners=None, faults=(), deals=6):
    """Play a knockout through, and return its rounds. By default, the better seed gets more points."""

    def results(current):
        complete = sum(len(table.deals) for table in current.tables)
        return Played(complete, points or {bot: -bot for bot in range(bots)}, Counter(faults), lambda *_: True)

    pairing, rounds = Knockout(Terms(seats, owners or [None] * bots, "s", deals), SimpleNamespace(played=results)), []
    while following := pairing.next_round(range(bots), rounds[-1] if rounds else None):
        rounds.append(following)
    return rounds


@pytest.mark.parametrize("seats", range(1, 9))
def test_any_field_comes_down_to_its_best_bot(seats):
    for bots in range(2, 40):
        points = dict(enumerate(Random(bots).sample(range(bots), bots)))
        *rounds, end = play(bots, seats, points)
        assert (end.tables, end.bots) == ([], [max(points, key=points.get)])
        assert len(rounds[-1].bots) == min(bots, max(seats, 2))
        assert {len(table.circle) for one in rounds for table in one.tables} == {seats}
        assert {one.reached + one.later for one in rounds} == {end.reached}
        for number, one in enumerate(rounds, 1):
            matches = [match for match in end.bracket if match.round == number]
            assert sorted(bot for match in matches for bot in match.bots) == one.bots
            byes = [match.bots[0] for match in matches if match.remark == "bye"]
            assert byes == one.bots[: len(byes)]
            if one is not rounds[-1]:
                assert all(match.through == (len(match.bots) + 1) // 2 for match in matches)
            if seats > 1:
                assert sum(len(table.deals) for table in one.tables) == 6 * (len(matches) - len(byes))


def test_the_seeds_are_dealt_to_and_fro():
    assert [match.bots for match in play(8, 2)[0].bracket] == [[0, 7], [1, 6], [2, 5], [3, 4]]
    assert [match.bots for match in play(8, 4)[0].bracket] == [[0, 3, 4, 7], [1, 2, 5, 6]]
    assert [match.bots for match in play(6, 2)[0].bracket] == [[0], [1], [2, 5], [3, 4]]


@pytest.mark.parametrize(("faults", "winner", "cause"), [((), 0, "seed"), ((0,), 1, "faults")])
def test_a_tie_goes_by_faults_and_then_by_seed(faults, winner, cause):
    (match,) = play(2, 2, {0: 0.1 + 0.2, 1: 0.3}, faults=faults)[-1].bracket
    assert (match.bots[0], match.remark) == (winner, f"level, and decided by {cause}")


def test_a_tie_for_a_lower_place_of_the_last_table_is_named():
    assert play(4, 4, {0: 1, 1: 1, 2: 5, 3: 3})[-1].bracket[0].remark == "places 3-4 are level, and decided by seed"


@pytest.mark.parametrize("seats", [2, 3, 4, 6])
def test_one_competitors_bots_never_meet(seats):
    for trial in range(60):
        rng = Random(trial)
        owners = [rng.choice([None, 1, 2, 3, 4, 5]) for _ in range(rng.randrange(3, 20))]
        rounds = play(len(owners), seats, owners=owners)
        pairs = {two for one in rounds for table in one.tables for two in combinations(set(table.circle), 2)}
        assert not any(owners[one] and owners[one] == owners[other] for one, other in pairs)
        assert rounds[-1].bots == [0]


def test_they_change_places_while_they_can_and_then_the_lower_seed_gives_way():
    bracket = play(4, 2, {0: 4, 1: 1, 2: 2, 3: 3}, [1, None, None, 1])[-1].bracket
    assert [(match.bots, match.through) for match in bracket] == [([0, 2], 1), ([3, 1], 1), ([3], 0)]


def test_a_round_that_a_bot_leaves_unfinished_is_drawn_again():
    pairing = Knockout(Terms(2, [None] * 4, "s", 5), SimpleNamespace(played=lambda _: Played(3, {}, {}, None)))
    first = pairing.next_round(range(4), None)
    assert pairing.is_outdated(first, [0, 1, 3]) and not pairing.is_outdated(first, range(4))
    again = pairing.next_round([0, 1, 3], first, 4)
    assert again.stage != first.stage
    assert [(one.round, one.bots, one.through) for one in again.bracket] == [(1, [2], 0), (1, [0], 1), (1, [1, 3], 1)]
