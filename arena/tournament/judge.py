"""What a comparison makes of its games: by their places, and by their scores where the game is ranked so."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.games import Ruleset
from arena.games.sides import side_scores
from arena.pairing.paired_deals import share_of, shares
from arena.ratings.matrices import Floats
from arena.ratings.scores import LARGEST_SCORE
from arena.ratings.sequential import MARGIN, Estimate, SequentialTest
from arena.ratings.sequential_scores import SequentialScoreTest
from arena.records import GameRecord


class PairedGames(NamedTuple):
    """A deal's two games, in which A and then B had this side."""

    side: int
    records: Sequence[GameRecord]


class Judge:
    """With `direct`, A and B have no opponents: they play each other, or each alone."""

    def __init__(self, ruleset: Ruleset, direct: bool, margin: float | None, alpha: float) -> None:
        self.sides = ruleset.sides
        self._direct = direct
        self.by_score = SequentialScoreTest(margin, alpha) if ruleset.rank_by == "score" else None
        elo_margin = MARGIN if margin is None or self.by_score else margin
        self.by_place = SequentialTest(direct=direct, margin=elo_margin, alpha=alpha)

    @property
    def result(self) -> Estimate:
        """That which decides."""
        return (self.by_score or self.by_place).result

    @property
    def margin(self) -> float:
        return (self.by_score or self.by_place).margin

    def add(self, deals: Sequence[PairedGames]) -> None:
        if self.by_score:
            scores, faults = self._scores_and_faults(deals)
            self.by_score.add(scores, faults)
        if len(self.sides) == 1:  # The higher score on the same deal is the better place.
            a, b = np.where(faults, -np.inf, scores)[:, :, 0].T
            self.by_place.add(won := (a > b) + (a == b) / 2, 1 - won)
        else:
            a, b = np.array([[self._share(one, deal.side) for one in deal.records] for deal in deals]).T
            self.by_place.add(*shares(a, b, self._direct))

    def _share(self, record: GameRecord, side: int) -> float:
        return share_of([record.ranks[seats[0]] for seats in self.sides], side)

    def _scores_and_faults(self, deals: Sequence[PairedGames]) -> tuple[Floats, NDArray[np.bool_]]:
        """By deal, by A and B, and by game."""
        results = np.array([self._own_results(deal) for deal in deals], dtype=float)
        return results[..., 0].clip(-LARGEST_SCORE, LARGEST_SCORE), results[..., 1] > 0

    def _own_results(self, deal: PairedGames) -> list[list[tuple[float, bool]]]:
        """A's and B's. Playing each other, each is also in the other's game."""
        first, second = deal.records
        if self._direct and len(self.sides) == 2:
            return [[self._result(first, side), self._result(second, 1 - side)] for side in (0, 1)]
        return [[self._result(first, deal.side)], [self._result(second, deal.side)]]

    def _result(self, record: GameRecord, side: int) -> tuple[float, bool]:
        """A side's score, and whether it had a fault."""
        faulted = any(fault.seat in self.sides[side] for fault in record.faults)
        return side_scores(record.scores, self.sides)[side], faulted
