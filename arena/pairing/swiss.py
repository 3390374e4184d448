"""A Swiss tournament: in each round, bots with similar results meet, if possible for the first time.

The bots are lined up by their results and cut into tables. Bots are then swapped between tables to remove repeated
meetings. Empty seats fill the last table, and count as bots: to meet one twice is to sit out twice.
"""

from collections.abc import Sequence
from itertools import permutations
from math import ceil, log2

import numpy as np

from arena.pairing.pairing import History, MatchPairing, Terms
from arena.ratings.matrices import Floats, Integers
from arena.records import Round

_KEPT_APART = 1e6  # As a number of meetings.
_SWAPS_FOR_EACH_BOT, _ATTEMPTS = 12, 60


class Swiss(MatchPairing):
    """Points only choose the tables. The ranks come from the ratings, which allow for the opponents' strength."""

    def __init__(self, terms: Terms, history: History) -> None:
        super().__init__(terms, history)
        bots, seats = len(terms.owners), terms.seats
        to_meet_all = 1 if bots <= seats or seats == 1 else ceil((bots - 1 + -bots % seats) / (seats - 1))
        self._rounds = terms.options.get("rounds", min(ceil(log2(bots)) + 2, to_meet_all))
        self._points: dict[int, dict[int, float]] = {}  # By stage and bot.
        if terms.by_score and seats > 1:
            self.note = "Strong opponents would lower a mean score, so these Swiss tables are drawn by lot."

    def next_round(self, field: Sequence[int], last: Round | None, unplayed: int = 0) -> Round | None:
        earlier = self._history.rounds()
        if (later := self._rounds - len(earlier) - 1) < 0 or len(field) < self.fewest_bots(self._seats):
            return None
        rng = np.random.default_rng([len(earlier), *self._key])
        groups = [list(field)]
        if self._seats > 1:
            order = self._order(field, earlier, rng)
            tables = _draw(self._meetings(order, earlier), self._seats, later, rng)
            groups = [self._without_clashes([order[at] for at in table if at < len(order)]) for table in tables]
        if not (seated := self._tables_of([group for group in groups if len(group) >= min(self._seats, 2)])):
            return None
        deals = sum(len(table.deals) for table in seated)
        reached = (last.reached if last else 0) + deals
        return Round(len(earlier), list(field), self._deals_each, reached, later * deals, seated)

    def _order(self, field: Sequence[int], earlier: list[Round], rng: np.random.Generator) -> list[int]:
        """Line the bots up so that neighbours should meet. In the first round, the best seeds are kept apart."""
        if self._terms.by_score:
            return [int(bot) for bot in rng.permutation(field)]
        if not earlier:
            return sorted(field, key=lambda bot: field.index(bot) % ceil(len(field) / self._seats))
        for one in (one for one in earlier if one.stage not in self._points):
            points = self._history.played(one).points
            self._points[one.stage] = {bot: points[bot] for table in one.tables for bot in table.circle}
        own = {bot: [points[bot] for points in self._points.values() if bot in points] or [0.5] for bot in field}
        return sorted(field, key=lambda bot: -round(sum(own[bot]) / len(own[bot]), 12))

    def _meetings(self, order: list[int], earlier: list[Round]) -> Floats:
        """Count how often each pair has met, less the count of the rarest pair. The empty seats come last."""
        bots, index = len(order), {bot: at for at, bot in enumerate(order)}
        met = np.zeros((size := bots + -bots % self._seats, size))
        for one in earlier:
            groups = {frozenset(table.circle) for table in one.tables}
            for first, second in (two for group in groups for two in permutations(group & index.keys(), 2)):
                met[index[first], index[second]] += 1
            at_full_tables = {bot for group in groups if len(group) == self._seats for bot in group}
            met[[index[bot] for bot in order if bot not in at_full_tables], bots:] += 1
        owners = np.array([self._terms.owners[bot] or -1 - bot for bot in order])
        met[:bots, :bots][owners[:, None] == owners] = _KEPT_APART
        for first, second in (two for two in self._terms.separated if index.keys() >= set(two)):
            met[index[first], index[second]] = met[index[second], index[first]] = _KEPT_APART
        met[:bots] -= met[:bots].min()
        met[bots:, :bots] = met[:bots, bots:].T
        np.fill_diagonal(met, 0)
        return met

    def _without_clashes(self, group: list[int]) -> list[int]:
        """Drop the lower bot of any pair that could not be kept apart. It sits the round out."""
        return [bot for at, bot in enumerate(group) if not any(self._are_kept_apart(bot, one) for one in group[:at])]


def _draw(met: Floats, seats: int, later: int, rng: np.random.Generator) -> Integers:
    """Choose a round's tables. Once few new pairs are left, prefer tables that leave new pairs for the later rounds."""
    new_opponents = int((met == 0).sum(axis=1).min()) - 1
    ahead = min(later, new_opponents - 1) if seats == 2 and new_opponents <= len(met) / 2 + 1 else 0
    attempts = []
    for attempt in range(_ATTEMPTS):
        tables, repeats = _arrange(
            met, (np.arange(len(met)) + attempt // 4 * rng.random(len(met))).argsort(), seats, rng
        )
        attempts.append((repeats, blocked := _blocked_rounds(met, tables, ahead, rng), attempt, tables))
        if not blocked:
            break
    return min(attempts)[-1]


def _blocked_rounds(met: Floats, pairs: Integers, rounds: int, rng: np.random.Generator) -> int:
    """Pair some more rounds at random, and return how many of them are left when a repeat first comes."""
    met = met.copy()
    for left in range(rounds, 0, -1):
        met[pairs, pairs[:, ::-1]] += 1
        pairs, repeats = _arrange(met, rng.permutation(len(met)), 2, rng)
        if repeats:
            return left
    return 0


def _arrange(met: Floats, order: Integers, seats: int, rng: np.random.Generator) -> tuple[Integers, float]:
    """Cut a line of bots into tables, and swap bots to remove repeats. Return the tables and their repeats."""
    met, bots = met[np.ix_(order, order)], np.arange(len(order))
    table_of, load = bots // seats, met.reshape(len(bots), -1, seats).sum(axis=2)  # `load` is by bot and table.
    best, fewest = table_of.copy(), np.inf
    for _ in range(_SWAPS_FOR_EACH_BOT * len(bots)):
        if (repeats := load[bots, table_of]).sum() < fewest:
            best, fewest = table_of.copy(), repeats.sum()
        if not fewest or len(bots) == seats:
            break
        bot = rng.choice(np.flatnonzero(repeats))
        change = load[bot, table_of] + load[:, table_of[bot]] - 2 * met[bot] - repeats[bot] - repeats
        change[table_of == table_of[bot]] = np.inf
        choices = np.flatnonzero(change == change.min())
        # At two seats a swap that gains nothing passes the repeat on, until it reaches a bot that can get rid of it.
        if change.min() < 0 or seats == 2:
            other = choices[abs(choices - bot).argmin()] if change.min() < 0 else rng.choice(choices)
            load[:, table_of[bot]] += met[other] - met[bot]
            load[:, table_of[other]] += met[bot] - met[other]
            table_of[[bot, other]] = table_of[[other, bot]]
    return order[best.argsort(kind="stable")].reshape(-1, seats), fewest
