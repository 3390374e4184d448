"""Grouping priced moves into habits, and estimating what each habit costs. `Habit` and `Example` are public.

A habit's cost is how often it occurs in a game, times the mean gain of the advised move. Both are estimates, and the
interval covers both. Games of one deal share their luck, so the deal is the unit of evidence. In a review of one game,
that unit is a round of playouts, and the interval is about that game alone.

The gains of moves add up only if the bot that plays on lacks the habit. Otherwise they may overlap, and curing the
habit gains something between one of a game's gains and the sum of all k of them. The interval then spans both cases,
and the estimate counts the square root of k.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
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
from arena.review.playouts import PricedMove, Result, result_of_side
from arena.review.subject import Subject
from arena.review.wording import ANY_KIND, Wording

_TAIL = 0.025  # The chance that an interval lies above the truth, and also below it.
_FALSE_FINDINGS = 0.05  # The share of findings that may be chance, however many habits are examined.
_FEWEST_UNITS = 5  # With fewer, their spread says too little.
_MOST_KINDS = 20  # With more, the first word of an action is its name and not its kind.
_EXAMPLES = 3
_SCORE, _PLACES = map(Result._fields.index, ("score", "places"))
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
    def p_value(self) -> float:
        """The chance of so high an estimate if the habit costs nothing: a one-sided p-value."""
        if self.bound(_TAIL) <= 0:
            return 1.0
        return float(stdtr(self.units - 1, -self.cost / self.error)) if self.error else 0.0


def estimate(games: Floats, times: Floats, priced: Floats, gains: Floats) -> _Estimate:
    """Estimate a habit's cost. The arrays have a sum for each unit of evidence.

    `games` counts the selected games, once for each side that the bot filled, and `times` the habit's moves in those.
    `priced` counts its moves that were played out, in any game, and `gains` sums their mean gains.
    """
    rate, units = float(times.sum() / games.sum()), int(np.count_nonzero(priced))
    if not units:
        return _Estimate(rate, 0.0, inf, 0)
    price = float(gains.sum() / priced.sum())
    influences = price * (times - rate * games) / games.sum() + rate * (gains - price * priced) / priced.sum()
    return _Estimate(rate, rate * price, float(influences @ influences * units / max(units - 1, 1)) ** 0.5, units)


def find_habits(subject: Subject, games: Sequence[StoredGame], moves: Sequence[PricedMove], adviser: str) -> Habits:
    """`moves` are all the differences in `games`, whether or not they have been played out."""
    unit = _unit(subject, games)
    pricer, groups = _Pricer(subject, games, moves, Wording(subject.ruleset.game, adviser, unit)), _by_kinds(moves)
    priced = [pricer.habit(kinds, its_moves) for kinds, its_moves in groups.items()]
    total, p_of_total = pricer.habit((ANY_KIND, ANY_KIND), moves)
    # Benjamini and Hochberg's rule. The total is one more test.
    step = _FALSE_FINDINGS / (len(priced) + 1)
    highest = max((p for place, p in enumerate(sorted(p for _, p in priced), 1) if p <= step * place), default=0.0)
    findings = [habit for habit, p in priced if p <= highest]
    others = [habit for habit, p in priced if p > highest and habit.per_game]
    if not findings and p_of_total <= step:  # The cost is spread over many habits.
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
    def __init__(
        self, subject: Subject, games: Sequence[StoredGame], moves: Sequence[PricedMove], wording: Wording
    ) -> None:
        self._subject, self._wording, self._is_one_game = subject, wording, subject.scope.game is not None
        self._column = _SCORE if wording.unit == "score" else _PLACES
        self._selected = {game.id for game in games if subject.is_selected(game)}
        self._games: Counter[bytes] = Counter(dict.fromkeys((game.deal for game in games), 0))
        sides, own = subject.ruleset.sides, []
        for game in filter(subject.is_selected, games):
            self._games[game.deal] += len(its_sides := subject.sides_in(game))
            own += [result_of_side(game, sides, sides.index(side))[self._column] for side in its_sides]
        seen = [*own, *(result[self._column] for move in moves for result in move.first_results)]
        # No cure can take the bot's mean result beyond the best or the worst that any game gave it.
        self._possible = min(seen) - fmean(own), max(seen) - fmean(own)
        if self._is_one_game or subject.scope.losses:  # The results of these games are not the bot's usual ones.
            self._possible = min(seen) - max(seen), max(seen) - min(seen)

    def habit(self, kinds: tuple[str, str], moves: Sequence[PricedMove]) -> tuple[Habit, float]:
        """Return a habit, and the p-value of its being costly."""
        powers = (0.0, 0.5, 1.0) if (overlaps := any(move.may_overlap for move in moves)) else (1.0,)
        cases = [estimate(*self._sums(moves, self._column, power)) for power in powers]
        cost, places = cases[len(cases) // 2].cost, estimate(*self._sums(moves, _PLACES, powers[len(powers) // 2]))
        low, high = min(case.bound(_TAIL) for case in cases), max(case.bound(1 - _TAIL) for case in cases)
        if overlaps and low > -inf:
            cost, low, high = np.clip([cost, low, high], *self._possible).tolist()
        figures = cases[-1].rate, cost, low, high
        habit = Habit(*kinds, *figures, places.cost, [*self._examples(moves)], self._wording.summary(*kinds, *figures))
        # A move may give up some score and yet finish ahead, by taking more from an opponent.
        gains_places = self._subject.ruleset.rank_by == "place" and places.bound(1 - _TAIL) < 0
        return habit, 1.0 if gains_places or low <= 0 else cases[-1].p_value

    def _sums(self, moves: Sequence[PricedMove], column: int, power: float) -> Floats:
        """Return the four arrays that `estimate` takes. A seat's k overlapping moves count as k to this power."""
        unknown = any(move.may_overlap for move in moves)  # For the moves that were not played out.
        seats = [
            (one.game.id, one.difference.seat) if (one.may_overlap if one.gains else unknown) else None for one in moves
        ]
        overlapping = Counter(seats)
        weights = [overlapping[seat] ** (power - 1) if seat else 1.0 for seat in seats]
        if self._is_one_game:
            rounds = sorted(set.intersection(*(set(move.gains) for move in moves))) if moves else []
            gains = [sum(move.gains[number][column] for move in moves) for number in rounds]
            rows = [(self._games.total(), sum(weights), len(moves), gain) for gain in gains]
            return np.array(rows or [(self._games.total(), sum(weights), 0, 0)], float).T
        sums = {deal: [games, 0.0, 0, 0.0] for deal, games in self._games.items()}
        for move, weight in zip(moves, weights, strict=True):
            row = sums[move.game.deal]
            row[1] += weight * (move.game.id in self._selected)
            if move.gains:
                row[2] += 1
                row[3] += _mean_gain(move, column)
        return np.array([*sums.values()], float).T

    def _examples(self, moves: Sequence[PricedMove]) -> Iterator[Example]:
        """Yield the turns in which the advised move gained most."""
        priced = [move for move in moves if move.gains and move.game.id in self._selected]
        for move in sorted(priced, key=lambda move: -_mean_gain(move, self._column))[:_EXAMPLES]:
            yield Example(move.game.id, move.difference.turn, move.difference.seat, *move.difference.words)


def _mean_gain(move: PricedMove, column: int) -> float:
    return fmean([gain[column] for gain in move.gains.values()])
