"""Decide a comparison from its games: by finishing place, or by score if the game is ranked by score.

The two compared bots are called A and B.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from arena.games import Ruleset
from arena.games.sides import side_scores
from arena.pairing.paired_deals import share_of, shares
from arena.ratings.fault_scores import charge_faults
from arena.ratings.matrices import Floats
from arena.ratings.scores import MAX_SCORE_MAGNITUDE
from arena.ratings.sequential import DEFAULT_MARGIN_ELO, Estimate, SequentialScoreTest, SequentialTest, verdict_of
from arena.records import GameRecord
from arena.standings.repeats import Checksums, find_repeats

_MAX_DEALS_SEARCHED_FOR_REPEATS = (
    2000  # If none of this many deals is a repeat, later deals are not checked for repeats.
)


class PairedGames(NamedTuple):
    """The two games of one deal in a comparison. Bot A plays `side` in the first game, and bot B in the second."""

    table: int  # The table's index in the comparison's cycle of seatings.
    side: int
    records: Sequence[GameRecord]


class _SequentialTests:
    """A pair of sequential statistical tests over the same deals: one by place and, if needed, one by score."""

    def __init__(self, by_score: bool, direct: bool, margin: float | None, alpha: float) -> None:
        self.by_score = SequentialScoreTest(margin, alpha) if by_score else None
        elo_margin = DEFAULT_MARGIN_ELO if margin is None or by_score else margin
        self.by_place = SequentialTest(direct=direct, margin=elo_margin, alpha=alpha)
        self.deciding = self.by_score or self.by_place

    def add(self, places: Floats, results: Floats) -> None:
        """Add the outcomes of some deals to the tests.

        `places` is indexed by deal and bot. `results` is indexed by deal, bot and game, and holds a score and a fault
        flag.
        """
        if self.by_score:
            self.by_score.add(results[..., 0], results[..., 1] > 0)
        self.by_place.add(*places.T)


class Judge:
    """Runs the statistical test that decides which of two bots, A and B, is stronger.

    With `direct`, there are no other opponents: A and B play each other, or each plays alone.

    If some games repeat move for move, the deals are tested twice: with and without the repeats. The reported interval
    covers both results, so that a verdict never depends on repeats.
    """

    def __init__(self, ruleset: Ruleset, direct: bool, margin: float | None, alpha: float) -> None:
        self.sides, self.by_score = ruleset.sides, ruleset.rank_by == "score"
        self.has_repeats = False
        self.is_exhausted = False  # True if the games repeat so much that more deals cannot decide the test.
        self._is_direct = direct
        self._new_tests = partial(_SequentialTests, self.by_score, direct, margin, alpha)
        self._tests_of_all_deals = self._new_tests()
        self._tests_without_repeats: _SequentialTests | None = None
        self._outcome_batches: list[tuple[Floats, Floats]] = []
        # For each deal: its table, and hashes of its starts, moves and scores.
        self._checksums: list[tuple[int, ...]] = []
        self._extra_moves = 0  # The number of moves beyond the first of each seat.

    @property
    def result(self) -> Estimate:
        """The estimate of A's lead over B that decides the comparison, by place or by score as the game is ranked."""
        return self._widen_to_cover_all(
            [
                one.deciding.result
                for one in (self._tests_of_all_deals, self._tests_without_repeats or self._tests_of_all_deals)
            ]
        )

    @property
    def by_place(self) -> Estimate:
        """The estimate of A's lead over B in Elo, from finishing places alone."""
        return self._widen_to_cover_all(
            [
                one.by_place.result
                for one in (self._tests_of_all_deals, self._tests_without_repeats or self._tests_of_all_deals)
            ]
        )

    @property
    def margin(self) -> float:
        return self._tests_of_all_deals.deciding.margin

    def _widen_to_cover_all(self, results: Sequence[Estimate]) -> Estimate:
        """Return the first estimate with its interval widened to cover all the estimates, and its verdict updated."""
        low, high = min(one.low for one in results), max(one.high for one in results)
        return replace(results[0], verdict=verdict_of(low, high, self.margin), low=low, high=high)

    def add(self, deals: Sequence[PairedGames]) -> None:
        """Add some finished deals to the test."""
        places, results = self._places_and_results(deals)
        self._tests_of_all_deals.add(places, results)
        if len(self.sides) > 1 and (
            self._tests_without_repeats or len(self._checksums) < _MAX_DEALS_SEARCHED_FOR_REPEATS
        ):
            self._outcome_batches.append((places, results))
            self._retest_without_repeats(deals)

    def leads(self, deals: Sequence[PairedGames]) -> Floats:
        """Return A's lead over B in each deal, by place or by score as the game is ranked.

        This does not add the deals to the test.
        """
        places, results = self._places_and_results(deals)
        if self.by_score:
            bots = np.broadcast_to(np.arange(2)[:, None], results.shape[:3])
            places = charge_faults(bots, results[..., 0], results[..., 1] > 0, (0, 1)).mean(axis=2)
        return np.asarray(places[:, 0] - places[:, 1])

    def against(self, deals: Sequence[PairedGames], opponents: Sequence[Sequence[int]]) -> Estimate:
        """Estimate A's lead over B from these deals alone, in a separate test.

        When ranking by place, only the sides that `opponents` lists for each deal count as opponents.
        """
        places, results = self._places_and_results(deals)
        for row, deal, sides in zip(places, deals, opponents, strict=True):
            seats = [self.sides[side][0] for side in (deal.side, *sides)]
            row[:] = [share_of([record.ranks[seat] for seat in seats], 0) for record in deal.records]
        (tests := self._new_tests()).add(places, results)
        return tests.deciding.result

    def _places_and_results(self, deals: Sequence[PairedGames]) -> tuple[Floats, Floats]:
        """Convert deals to the arrays of places and results that `_SequentialTests.add` takes."""
        results = np.zeros((len(deals), 2, 0, 2))
        if self.by_score:
            results = np.array([self._scores_and_faults_by_bot(deal) for deal in deals], float).clip(
                -MAX_SCORE_MAGNITUDE, MAX_SCORE_MAGNITUDE
            )
        if len(self.sides) == 1:  # In a game for one player, the higher score on the same deal takes the better place.
            a, b = np.where(results[:, :, 0, 1] > 0, -np.inf, results[:, :, 0, 0]).T
            a, b = (a > b) + (a == b) / 2, (a < b) + (a == b) / 2
        else:
            a, b = np.array(
                [[self._share_of_opponents_beaten(one, deal.side) for one in deal.records] for deal in deals]
            ).T
            a, b = shares(a, b, self._is_direct)
        return np.stack([a, b], axis=1), results

    def _retest_without_repeats(self, new_deals: Sequence[PairedGames]) -> None:
        """Look for repeats among all the deals so far. If there are any, redo the test without them."""
        for table, _, records in new_deals:
            games = ((one.start, one.moves, tuple(one.scores)) for one in records)
            self._checksums.append((table, *map(hash, zip(*games, strict=True))))
            self._extra_moves += sum(sum(one.decisions) - len(one.decisions) for one in records)
        repeats = partial(find_repeats, Checksums(*np.array(self._checksums).T), self._extra_moves > 0)
        self._tests_without_repeats, self.has_repeats = None, False
        if (is_new := repeats(cautiously=True).is_new).all():
            return
        self._tests_without_repeats = self._new_tests()
        self._tests_without_repeats.add(
            *(np.concatenate(figures)[is_new] for figures in zip(*self._outcome_batches, strict=True))
        )
        self.has_repeats = not (found := repeats()).is_new.all()
        both_decided = "undecided" not in (
            one.deciding.result.verdict for one in (self._tests_of_all_deals, self._tests_without_repeats)
        )
        self.is_exhausted = bool(found.exhausted.all() or (found.exhausted.any() and both_decided))

    def _share_of_opponents_beaten(self, record: GameRecord, side: int) -> float:
        return share_of([record.ranks[seats[0]] for seats in self.sides], side)

    def _scores_and_faults_by_bot(self, deal: PairedGames) -> list[list[tuple[float, bool]]]:
        """Return the (score, faulted) results of bot A and of bot B in one deal.

        When the two play each other, each has a result in both games.
        """
        first, second = deal.records
        if self._is_direct and len(self.sides) == 2:
            return [
                [self._side_score_and_fault(first, side), self._side_score_and_fault(second, 1 - side)]
                for side in (0, 1)
            ]
        return [[self._side_score_and_fault(first, deal.side)], [self._side_score_and_fault(second, deal.side)]]

    def _side_score_and_fault(self, record: GameRecord, side: int) -> tuple[float, bool]:
        """Return a side's score in one game, and whether it had a fault."""
        faulted = any(fault.seat in self.sides[side] for fault in record.faults)
        return side_scores(record.scores, self.sides)[side], faulted
