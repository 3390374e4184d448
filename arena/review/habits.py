"""Grouping priced moves into habits, and estimating what each habit costs. `Habit` and `Example` are public.

A habit's cost is how often it occurs in a game, times the mean gain of the advised move. Both are estimates, and the
interval covers both. Games of one deal share their luck, so the deal is the unit of evidence. In a review of one game,
that unit is a round of playouts, and the interval is about that game alone.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from arena.games.game import ranks_of
from arena.games.sides import side_scores
from arena.league.games import StoredGame
from arena.ratings.matrices import Floats
from arena.records import RankBy
from arena.review.playouts import PricedMove, Result
from arena.review.subject import Subject
from arena.review.wording import ANY_KIND, Wording

_TAIL = 0.025  # The chance that an interval lies above the truth, and also below it.
_FALSE_FINDINGS = 0.05  # The share of findings that may be chance, however many habits are examined.
_FEWEST_UNITS = 5  # With fewer, their spread says too little.
_MOST_KINDS = 20  # With more, the first word of an action is its name and not its kind.
_EXAMPLES = 3
_USUAL_AGREEMENT = 0.9  # The share of games in which the ranks must follow the scores, for a score to be a fair price.


@dataclass(frozen=True)
class Example:
    """One turn that shows a habit. `played` and `advised` are the two actions in words."""

    game: int
    turn: int
    seat: int
    played: str
    advised: str


@dataclass(frozen=True)
class Habit:
    """Playing one kind of action where the adviser plays another. `cost` is what that loses in a game."""

    played: str
    advised: str
    per_game: float
    cost: float
    low: float
    high: float
    places: float  # The places that it loses in a game.
    examples: list[Example]
    summary: str


class Habits(NamedTuple):
    unit: RankBy  # Of the costs.
    findings: list[Habit]  # Those that are shown to cost something, the costliest first.
    others: list[Habit]
    total: Habit | None  # All differences together.


class _Estimate(NamedTuple):
    rate: float
    cost: float
    error: float  # The standard error of the cost.
    units: int

    def bound(self, tail: float) -> float:
        """Return the value that the true cost lies below with this chance."""
        if self.units < _FEWEST_UNITS:
            return inf if tail > 0.5 else -inf
        return self.cost + float(stdtrit(self.units - 1, tail)) * self.error

    @property
    def chance(self) -> float:
        """The chance of so high an estimate if the habit costs nothing: a one-sided p-value."""
        if self.bound(_TAIL) <= 0:
            return 1.0
        return float(stdtr(self.units - 1, -self.cost / self.error)) if self.error else 0.0


def estimate(sides: Floats, times: Floats, priced: Floats, gains: Floats) -> _Estimate:
    """Estimate a habit's cost. The arrays have a sum for each unit of evidence.

    `sides` counts the bot's seats or teams in the games that count, and `times` the habit's moves in those. `priced`
    counts its moves that were played out, in any game, and `gains` sums their mean gains.
    """
    rate, units = float(times.sum() / sides.sum()), int(np.count_nonzero(priced))
    if not units:
        return _Estimate(rate, 0.0, inf, 0)
    price = float(gains.sum() / priced.sum())
    influences = price * (times - rate * sides) / sides.sum() + rate * (gains - price * priced) / priced.sum()
    return _Estimate(rate, rate * price, float(influences @ influences * units / max(units - 1, 1)) ** 0.5, units)


def find_habits(subject: Subject, games: Sequence[StoredGame], moves: Sequence[PricedMove], adviser: str) -> Habits:
    """`moves` are all the differences in `games`, whether or not they have been played out."""
    unit = _unit(subject, games)
    pricer, groups = _Pricer(subject, games, Wording(subject.ruleset.game, adviser, unit)), _by_kinds(moves)
    priced = [pricer.habit(kinds, its_moves) for kinds, its_moves in groups.items()]
    total, its_chance = pricer.habit((ANY_KIND, ANY_KIND), moves)
    # Benjamini and Hochberg's rule.
    chances = sorted(chance for _, chance in priced)
    passing = (one for place, one in enumerate(chances, 1) if one <= _FALSE_FINDINGS * place / (len(chances) + 1))
    highest = max(passing, default=0.0)
    findings = [habit for habit, chance in priced if chance <= highest]
    others = [habit for habit, chance in priced if chance > highest and habit.per_game]
    if not findings and its_chance <= _FALSE_FINDINGS / (len(chances) + 1):  # The cost is spread over many habits.
        findings.append(total)
    findings, others = (sorted(habits, key=lambda habit: -habit.cost) for habits in (findings, others))
    return Habits(unit, findings, others, total if total.per_game else None)


def _by_kinds(moves: Sequence[PricedMove]) -> Mapping[tuple[str, str], Sequence[PricedMove]]:
    groups: dict[tuple[str, str], list[PricedMove]] = {}
    for move in moves:
        groups.setdefault(move.difference.kinds, []).append(move)
    return groups if len({kind for kinds in groups for kind in kinds}) <= _MOST_KINDS else {}


def _unit(subject: Subject, games: Sequence[StoredGame]) -> RankBy:
    """Price by score, unless a higher score does not mean a better place, as where scores are penalties."""
    sides = subject.ruleset.sides
    agree = [
        ranks_of(side_scores(game.scores, sides)) == ranks_of([-game.ranks[seats[0]] for seats in sides])
        for game in games
        if not game.faults
    ]
    return "score" if subject.ruleset.rank_by == "score" or sum(agree) >= _USUAL_AGREEMENT * len(agree) else "place"


class _Pricer:
    def __init__(self, subject: Subject, games: Sequence[StoredGame], wording: Wording) -> None:
        self._subject, self._wording, self._is_one_game = subject, wording, subject.scope.game is not None
        self._column = Result._fields.index("score" if wording.unit == "score" else "places")
        self._counted = {game.id for game in games if subject.is_counted(game)}
        self._sides: Counter[Hashable] = Counter(dict.fromkeys((game.label for game in games), 0))
        for game in games:
            self._sides[game.label] += len(subject.sides_in(game)) * (game.id in self._counted)

    def habit(self, kinds: tuple[str, str], moves: Sequence[PricedMove]) -> tuple[Habit, float]:
        """Return a habit, and the chance that it only seems to be costly."""
        estimates = [estimate(*self._sums(moves, column)) for column in range(len(Result._fields))]
        (_, places), cost = estimates, estimates[self._column]
        figures = cost.rate, cost.cost, cost.bound(_TAIL), cost.bound(1 - _TAIL)
        # A move may give up some score and yet finish ahead, by taking more from an opponent.
        gains_places = self._subject.ruleset.rank_by == "place" and places.bound(1 - _TAIL) < 0
        summary = self._wording.summary(*kinds, *figures)
        habit = Habit(*kinds, *figures, places.cost, [*self._examples(moves)], summary)
        return habit, 1.0 if gains_places else cost.chance

    def _sums(self, moves: Sequence[PricedMove], column: int) -> Floats:
        """Return the four arrays that `estimate` takes."""
        if self._is_one_game:
            rounds = set.intersection(*(set(move.gains) for move in moves)) if moves else set()
            gains = [sum(move.gains[number][column] for move in moves) for number in sorted(rounds)]
            rows = [(self._sides.total(), len(moves), len(moves), gain) for gain in gains]
            return np.array(rows or [(self._sides.total(), len(moves), 0, 0)], float).T
        sums = {label: [sides, 0, 0, 0.0] for label, sides in self._sides.items()}
        for move in moves:
            row = sums[move.game.label]
            row[1] += move.game.id in self._counted
            if move.gains:
                row[2] += 1
                row[3] += _mean_gain(move, column)
        return np.array([*sums.values()], float).T

    def _examples(self, moves: Sequence[PricedMove]) -> Iterator[Example]:
        """Yield the turns in which the advised move gained most."""
        priced = [move for move in moves if move.gains and move.game.id in self._counted]
        for move in sorted(priced, key=lambda move: -_mean_gain(move, self._column))[:_EXAMPLES]:
            yield Example(move.game.id, move.difference.turn, move.difference.seat, *move.difference.words)


def _mean_gain(move: PricedMove, column: int) -> float:
    return fmean([gain[column] for gain in move.gains.values()])
