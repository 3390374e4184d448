"""The Swiss pairing. In each round, bots with similar results meet, if possible for the first time.

The bots are sorted by their results and divided into tables. Bots are then swapped between tables to remove rematches.
Empty seats fill the last table, and count as bots. So avoiding a rematch with an empty seat keeps a bot from sitting
out twice.
"""

from collections.abc import Sequence
from itertools import permutations
from math import ceil, log2

import numpy as np

from arena.pairing.pairing import History, MatchPairing, Terms
from arena.ratings.matrices import Floats, Integers
from arena.records import Round

_FORBIDDEN_PAIR_MEETING_COUNT = 1e6  # Two bots that must be kept apart count as having met this many times.
_MAX_SWAPS_PER_BOT, _MAX_PAIRING_ATTEMPTS = 12, 60


class Swiss(MatchPairing):
    """A pairing in which bots with similar results meet, for a fixed number of rounds.

    Points only choose the tables. The ranks come from the ratings, which allow for the opponents' strength.
    """

    def __init__(self, terms: Terms, history: History) -> None:
        super().__init__(terms, history)
        bots, seats = len(terms.owners), terms.seats
        to_meet_all = 1 if bots <= seats or seats == 1 else ceil((bots - 1 + -bots % seats) / (seats - 1))
        self._round_count = terms.options.get("rounds", min(ceil(log2(bots)) + 2, to_meet_all))
        self._points_by_stage: dict[int, dict[int, float]] = {}  # The points by stage and bot.
        if terms.by_score and seats > 1:
            self.note = "Strong opponents would lower a mean score, so these Swiss tables are chosen at random."

    def next_round(self, field: Sequence[int], last: Round | None, unplayed: int = 0) -> Round | None:
        earlier = self._history.rounds()
        if (later := self._round_count - len(earlier) - 1) < 0 or len(field) < self.fewest_bots(self._seats):
            return None
        rng = np.random.default_rng([len(earlier), *self._seed_hash])
        groups = [list(field)]
        if self._seats > 1:
            order = self._sort_bots_for_pairing(field, earlier, rng)
            tables = _choose_tables_avoiding_rematches(
                self._count_past_meetings(order, earlier), self._seats, later, rng
            )
            groups = [
                self._drop_bots_that_may_not_meet([order[at] for at in table if at < len(order)]) for table in tables
            ]
        if not (
            seated := self._make_tables_for_groups([group for group in groups if len(group) >= min(self._seats, 2)])
        ):
            return None
        deals = sum(len(table.deals) for table in seated)
        reached = (last.reached if last else 0) + deals
        return Round(len(earlier), list(field), self._deals_per_table, reached, later * deals, seated)

    def _sort_bots_for_pairing(self, field: Sequence[int], earlier: list[Round], rng: np.random.Generator) -> list[int]:
        """Sort the bots so that neighbours in the list should meet. The first round spreads out the best seeds."""
        if self._terms.by_score:
            return [int(bot) for bot in rng.permutation(field)]
        if not earlier:
            return sorted(field, key=lambda bot: field.index(bot) % ceil(len(field) / self._seats))
        for one in (one for one in earlier if one.stage not in self._points_by_stage):
            points = self._history.played(one).points
            self._points_by_stage[one.stage] = {bot: points[bot] for table in one.tables for bot in table.circle}
        own = {
            bot: [points[bot] for points in self._points_by_stage.values() if bot in points] or [0.5] for bot in field
        }
        return sorted(field, key=lambda bot: -round(sum(own[bot]) / len(own[bot]), 12))

    def _count_past_meetings(self, order: list[int], earlier: list[Round]) -> Floats:
        """Return a matrix of how often each pair of bots has met, minus the smallest such count.

        The rows and columns follow `order`, and then come the empty seats.
        """
        bots, index = len(order), {bot: at for at, bot in enumerate(order)}
        met = np.zeros((size := bots + -bots % self._seats, size))
        for one in earlier:
            groups = {frozenset(table.circle) for table in one.tables}
            for first, second in (two for group in groups for two in permutations(group & index.keys(), 2)):
                met[index[first], index[second]] += 1
            at_full_tables = {bot for group in groups if len(group) == self._seats for bot in group}
            met[[index[bot] for bot in order if bot not in at_full_tables], bots:] += 1
        owners = np.array([self._terms.owners[bot] or -1 - bot for bot in order])
        met[:bots, :bots][owners[:, None] == owners] = _FORBIDDEN_PAIR_MEETING_COUNT
        for first, second in (two for two in self._terms.separated if index.keys() >= set(two)):
            met[index[first], index[second]] = met[index[second], index[first]] = _FORBIDDEN_PAIR_MEETING_COUNT
        met[:bots] -= met[:bots].min()
        met[bots:, :bots] = met[:bots, bots:].T
        np.fill_diagonal(met, 0)
        return met

    def _drop_bots_that_may_not_meet(self, group: list[int]) -> list[int]:
        """Drop the lower bot of any pair in the group that may not share a table. That bot sits the round out."""
        return [bot for at, bot in enumerate(group) if not any(self._are_kept_apart(bot, one) for one in group[:at])]


def _choose_tables_avoiding_rematches(met: Floats, seats: int, later: int, rng: np.random.Generator) -> Integers:
    """Choose a round's tables with as few rematches as possible.

    When few new pairs are left, prefer tables that leave new pairs for the `later` rounds.
    """
    new_opponents = int((met == 0).sum(axis=1).min()) - 1
    ahead = min(later, new_opponents - 1) if seats == 2 and new_opponents <= len(met) / 2 + 1 else 0
    attempts = []
    for attempt in range(_MAX_PAIRING_ATTEMPTS):
        tables, rematches = _swap_bots_to_remove_rematches(
            met, (np.arange(len(met)) + attempt // 4 * rng.random(len(met))).argsort(), seats, rng
        )
        attempts.append(
            (rematches, blocked := _count_rounds_left_at_first_rematch(met, tables, ahead, rng), attempt, tables)
        )
        if not blocked:
            break
    return min(attempts)[-1]


def _count_rounds_left_at_first_rematch(met: Floats, pairs: Integers, rounds: int, rng: np.random.Generator) -> int:
    """Simulate `rounds` more rounds with random pairs, and return how many are left at the first rematch, or 0."""
    met = met.copy()
    for left in range(rounds, 0, -1):
        met[pairs, pairs[:, ::-1]] += 1
        pairs, rematches = _swap_bots_to_remove_rematches(met, rng.permutation(len(met)), 2, rng)
        if rematches:
            return left
    return 0


def _swap_bots_to_remove_rematches(
    met: Floats, order: Integers, seats: int, rng: np.random.Generator
) -> tuple[Integers, float]:
    """Divide an ordered list of bots into tables, and swap bots between tables to remove rematches.

    Return the tables, and a count of the rematches that remain.
    """
    met, bots = met[np.ix_(order, order)], np.arange(len(order))
    # `load[bot, table]` counts the bot's past meetings with the bots at that table.
    table_of, load = bots // seats, met.reshape(len(bots), -1, seats).sum(axis=2)
    best, fewest = table_of.copy(), np.inf
    for _ in range(_MAX_SWAPS_PER_BOT * len(bots)):
        if (rematches := load[bots, table_of]).sum() < fewest:
            best, fewest = table_of.copy(), rematches.sum()
        if not fewest or len(bots) == seats:
            break
        bot = rng.choice(np.flatnonzero(rematches))
        change = load[bot, table_of] + load[:, table_of[bot]] - 2 * met[bot] - rematches[bot] - rematches
        change[table_of == table_of[bot]] = np.inf
        choices = np.flatnonzero(change == change.min())
        # With two seats, a swap that gains nothing moves the rematch on, until it reaches a bot that can avoid it.
        if change.min() < 0 or seats == 2:
            other = choices[abs(choices - bot).argmin()] if change.min() < 0 else rng.choice(choices)
            load[:, table_of[bot]] += met[other] - met[bot]
            load[:, table_of[other]] += met[bot] - met[other]
            table_of[[bot, other]] = table_of[[other, bot]]
    return order[best.argsort(kind="stable")].reshape(-1, seats), fewest
