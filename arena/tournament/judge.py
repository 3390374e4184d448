"""What a comparison makes of its games: by their places, and by their scores where the game is ranked so."""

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
from arena.ratings.scores import LARGEST_SCORE
from arena.ratings.sequential import MARGIN, Estimate, SequentialTest, verdict_of
from arena.ratings.sequential_scores import SequentialScoreTest
from arena.records import GameRecord
from arena.standings.repeats import Checksums, find_repeats

_DEALS_FOR_REPEATS = 2000  # If none of so many deals is a repeat, no later one is looked at.


class PairedGames(NamedTuple):
    """A deal's two games, in which A and then B had this side."""

    table: int  # Its place in the cycle of seatings.
    side: int
    records: Sequence[GameRecord]


class _Tests:
    """The sequential tests by place and by score, for one series of deals."""

    def __init__(self, by_score: bool, direct: bool, margin: float | None, alpha: float) -> None:
        self.by_score = SequentialScoreTest(margin, alpha) if by_score else None
        elo_margin = MARGIN if margin is None or by_score else margin
        self.by_place = SequentialTest(direct=direct, margin=elo_margin, alpha=alpha)
        self.deciding = self.by_score or self.by_place

    def add(self, places: Floats, results: Floats) -> None:
        """Add deals. `places` are by deal and bot. `results` have a score and a fault, by deal, bot and game."""
        if self.by_score:
            self.by_score.add(results[..., 0], results[..., 1] > 0)
        self.by_place.add(*places.T)


class Judge:
    """Decides a comparison. With `direct`, A and B have no opponents: they play each other, or each alone.

    Where games are repeated move for move, it tests the deals twice: all of them, and without the repeats. Its interval
    covers both results, so that a verdict never rests on repeats.
    """

    def __init__(self, ruleset: Ruleset, direct: bool, margin: float | None, alpha: float) -> None:
        self.sides, self.by_score = ruleset.sides, ruleset.rank_by == "score"
        self.has_repeats = False
        self.is_exhausted = False  # Whether repeats keep any more deals from deciding it.
        self._direct = direct
        self._new_tests = partial(_Tests, self.by_score, direct, margin, alpha)
        self._all = self._new_tests()
        self._without_repeats: _Tests | None = None
        self._figures: list[tuple[Floats, Floats]] = []
        self._checksums: list[tuple[int, ...]] = []  # Of each deal's table, starts, moves and scores.
        self._extra_moves = 0  # Beyond one for each seat.

    @property
    def result(self) -> Estimate:
        """The estimate that decides."""
        return self._covering([one.deciding.result for one in (self._all, self._without_repeats or self._all)])

    @property
    def by_place(self) -> Estimate:
        return self._covering([one.by_place.result for one in (self._all, self._without_repeats or self._all)])

    @property
    def margin(self) -> float:
        return self._all.deciding.margin

    def _covering(self, results: Sequence[Estimate]) -> Estimate:
        low, high = min(one.low for one in results), max(one.high for one in results)
        return replace(results[0], verdict=verdict_of(low, high, self.margin), low=low, high=high)

    def add(self, deals: Sequence[PairedGames]) -> None:
        places, results = self._figures_of(deals)
        self._all.add(places, results)
        if len(self.sides) > 1 and (self._without_repeats or len(self._checksums) < _DEALS_FOR_REPEATS):
            self._figures.append((places, results))
            self._test_without_repeats(deals)

    def leads(self, deals: Sequence[PairedGames]) -> Floats:
        """Return A's lead over B in each of these deals, by what the game is ranked by. The test does not take them."""
        places, results = self._figures_of(deals)
        if self.by_score:
            bots = np.broadcast_to(np.arange(2)[:, None], results.shape[:3])
            places = charge_faults(bots, results[..., 0], results[..., 1] > 0, (0, 1)).mean(axis=2)
        return np.asarray(places[:, 0] - places[:, 1])

    def against(self, deals: Sequence[PairedGames], opponents: Sequence[Sequence[int]]) -> Estimate:
        """Test some deals by themselves. By place, only the given sides of each deal count as its opponents."""
        places, results = self._figures_of(deals)
        for row, deal, sides in zip(places, deals, opponents, strict=True):
            seats = [self.sides[side][0] for side in (deal.side, *sides)]
            row[:] = [share_of([record.ranks[seat] for seat in seats], 0) for record in deal.records]
        (tests := self._new_tests()).add(places, results)
        return tests.deciding.result

    def _figures_of(self, deals: Sequence[PairedGames]) -> tuple[Floats, Floats]:
        """Return the places and the results of some deals, as `_Tests.add` takes them."""
        results = np.zeros((len(deals), 2, 0, 2))
        if self.by_score:
            results = np.array([self._own_results(deal) for deal in deals], float).clip(-LARGEST_SCORE, LARGEST_SCORE)
        if len(self.sides) == 1:  # The higher score on the same deal is the better place.
            a, b = np.where(results[:, :, 0, 1] > 0, -np.inf, results[:, :, 0, 0]).T
            a, b = (a > b) + (a == b) / 2, (a < b) + (a == b) / 2
        else:
            a, b = np.array([[self._share(one, deal.side) for one in deal.records] for deal in deals]).T
            a, b = shares(a, b, self._direct)
        return np.stack([a, b], axis=1), results

    def _test_without_repeats(self, new_deals: Sequence[PairedGames]) -> None:
        for table, _, records in new_deals:
            games = ((one.start, one.moves, tuple(one.scores)) for one in records)
            self._checksums.append((table, *map(hash, zip(*games, strict=True))))
            self._extra_moves += sum(sum(one.decisions) - len(one.decisions) for one in records)
        repeats = partial(find_repeats, Checksums(*np.array(self._checksums).T), self._extra_moves > 0)
        self._without_repeats, self.has_repeats = None, False
        if (is_new := repeats(cautiously=True).is_new).all():
            return
        self._without_repeats = self._new_tests()
        self._without_repeats.add(*(np.concatenate(figures)[is_new] for figures in zip(*self._figures, strict=True)))
        self.has_repeats = not (found := repeats()).is_new.all()
        both_decided = "undecided" not in (one.deciding.result.verdict for one in (self._all, self._without_repeats))
        self.is_exhausted = bool(found.exhausted.all() or (found.exhausted.any() and both_decided))

    def _share(self, record: GameRecord, side: int) -> float:
        return share_of([record.ranks[seats[0]] for seats in self.sides], side)

    def _own_results(self, deal: PairedGames) -> list[list[tuple[float, bool]]]:
        """Return A's results and B's. Playing each other, each is also in the other's game."""
        first, second = deal.records
        if self._direct and len(self.sides) == 2:
            return [[self._result(first, side), self._result(second, 1 - side)] for side in (0, 1)]
        return [[self._result(first, deal.side)], [self._result(second, deal.side)]]

    def _result(self, record: GameRecord, side: int) -> tuple[float, bool]:
        """Return a side's score, and whether it had a fault."""
        faulted = any(fault.seat in self.sides[side] for fault in record.faults)
        return side_scores(record.scores, self.sides)[side], faulted
