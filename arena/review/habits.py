"""Grouping a review's differences into habits, and estimating what each habit costs.

The fields of `Habit` and `Example` are public.

A habit's cost is how often it occurs in a game, times the mean gain of the advised move. Both are estimates, and the
interval covers the uncertainty of both. The games of one deal share their random numbers, so each deal counts as one
independent sample. In a review of one game, each round of playouts is a sample, and the interval is about that game
alone.

The gains of several moves add up only if the bot that continues the game does not have the habit. Otherwise the gains
may overlap. If the habit occurs k times in a game, curing it then gains between one and k times the mean gain. The
interval spans both cases, and the estimate uses the square root of k.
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
from arena.review.playouts import ComparedMove, SideResult, result_of_side
from arena.review.subject import Subject
from arena.review.wording import ANY_KIND, Wording

# The probability that an interval lies above the true value, and also that it lies below.
_INTERVAL_TAIL_PROBABILITY = 0.025
_MAX_FALSE_DISCOVERY_RATE = 0.05  # The expected share of findings that may be false, however many habits are examined.
_MIN_SAMPLES_FOR_INTERVAL = 5  # The spread of fewer samples is too unreliable.
_MAX_ACTION_KINDS = 20  # With more kinds, the first word of an action is its name and not its kind.
_MAX_EXAMPLES_PER_HABIT = 3
_SCORE_FIELD_INDEX, _PLACES_FIELD_INDEX = map(SideResult._fields.index, ("score", "places"))
# Costs are measured in score only if the ranks follow the scores in at least this share of the games.
_MIN_SHARE_OF_GAMES_RANKED_BY_SCORE = 0.9


@dataclass(frozen=True)
class Example:
    """One turn in which the bot showed a habit. `played` and `advised` describe the two actions in words."""

    game: int
    turn: int
    seat: int
    played: str
    advised: str


@dataclass(frozen=True)
class Habit:
    """A bot's habit of playing one kind of action where the adviser plays another, with its estimated cost.

    `per_game` is how often the habit occurs in a game. `cost` is what the bot loses by it in a game, and `low` and
    `high` are the ends of the 95% interval of that cost.
    """

    played: str
    advised: str
    per_game: float
    cost: float
    low: float
    high: float
    places: float  # The number of places that the habit loses in a game.
    examples: list[Example]
    summary: str


class Habits(NamedTuple):
    """All the habits that a review found, divided into those that are shown to be costly and the others."""

    unit: RankBy  # The unit of the costs.
    findings: list[Habit]  # The habits that are shown to cost something, the costliest first.
    others: list[Habit]
    total: Habit | None  # All the differences, treated as one habit.


class _CostEstimate(NamedTuple):
    """An estimate of how often a habit occurs in a game and what it costs, from a number of independent samples."""

    rate: float
    cost: float
    error: float  # The standard error of the cost.
    samples: int

    def bound(self, tail: float) -> float:
        """Return the value that the true cost lies below with probability `tail`.

        With too few samples, the bound is infinite.
        """
        if self.samples < _MIN_SAMPLES_FOR_INTERVAL:
            return inf if tail > 0.5 else -inf
        return self.cost + float(stdtrit(self.samples - 1, tail)) * self.error

    @property
    def p_value(self) -> float:
        """The one-sided p-value: the probability of so high an estimate if the habit really costs nothing."""
        if self.bound(_INTERVAL_TAIL_PROBABILITY) <= 0:
            return 1.0
        return float(stdtr(self.samples - 1, -self.cost / self.error)) if self.error else 0.0


def estimate(games: Floats, times: Floats, played_out: Floats, gains: Floats) -> _CostEstimate:
    """Estimate how often a habit occurs and what it costs in a game, with the standard error of the cost.

    Each array has one entry for each independent sample, which is normally a deal. `games` counts the selected games,
    once for each side that the bot played. `times` counts the habit's moves in those games. `played_out` counts the
    habit's moves that were played out, in any game, and `gains` is the sum of their mean gains.
    """
    rate, samples = float(times.sum() / games.sum()), int(np.count_nonzero(played_out))
    if not samples:
        return _CostEstimate(rate, 0.0, inf, 0)
    mean_gain = float(gains.sum() / played_out.sum())
    influences = (
        mean_gain * (times - rate * games) / games.sum() + rate * (gains - mean_gain * played_out) / played_out.sum()
    )
    return _CostEstimate(
        rate, rate * mean_gain, float(influences @ influences * samples / max(samples - 1, 1)) ** 0.5, samples
    )


def find_habits(subject: Subject, games: Sequence[StoredGame], moves: Sequence[ComparedMove], adviser: str) -> Habits:
    """Group the differences into habits, estimate each habit's cost, and decide which costs are significant.

    `moves` are all the differences in `games`, whether or not they have been played out.
    """
    unit = _choose_cost_unit(subject, games)
    sides_in_only_game = None if subject.scope.game is None else len(subject.sides_in(games[0]))
    wording = Wording(subject.ruleset.game, adviser, unit, sides_in_only_game)
    estimator, groups = _HabitCostEstimator(subject, games, moves, wording), _group_moves_by_action_kinds(moves)
    habits_with_p = [estimator.habit(kinds, habit_moves) for kinds, habit_moves in groups.items()]
    total, p_of_total = estimator.habit((ANY_KIND, ANY_KIND), moves)
    # The Benjamini-Hochberg procedure limits false findings. The total counts as one more test.
    step = _MAX_FALSE_DISCOVERY_RATE / (len(habits_with_p) + 1)
    highest = max(
        (p for place, p in enumerate(sorted(p for _, p in habits_with_p), 1) if p <= step * place), default=0.0
    )
    findings = [habit for habit, p in habits_with_p if p <= highest]
    others = [habit for habit, p in habits_with_p if p > highest and habit.per_game]
    if not findings and p_of_total <= step:  # The cost is spread over many habits.
        findings.append(total)
    findings, others = (sorted(habits, key=lambda habit: -habit.cost) for habits in (findings, others))
    return Habits(unit, findings, others, total if total.per_game else None)


def _group_moves_by_action_kinds(moves: Sequence[ComparedMove]) -> Mapping[tuple[str, str], Sequence[ComparedMove]]:
    """Group moves by the kinds of the played and the advised action. Return no groups if there are too many kinds."""
    groups: dict[tuple[str, str], list[ComparedMove]] = {}
    for move in moves:
        groups.setdefault(move.difference.kinds, []).append(move)
    return groups if len({kind for kinds in groups for kind in kinds}) <= _MAX_ACTION_KINDS else {}


def _choose_cost_unit(subject: Subject, games: Sequence[StoredGame]) -> RankBy:
    """Choose whether costs are measured in score or in places.

    The unit is the score, unless a higher score does not mean a better place, as when scores are penalties.
    """
    sides = subject.ruleset.sides
    agree = [
        ranks_of(side_scores(game.scores, sides)) == ranks_of([-game.ranks[seats[0]] for seats in sides])
        for game in games
        if not game.faults
    ]
    return (
        "score"
        if subject.ruleset.rank_by == "score" or sum(agree) >= _MIN_SHARE_OF_GAMES_RANKED_BY_SCORE * len(agree)
        else "place"
    )


class _HabitCostEstimator:
    """An estimator that turns a group of differences and their playouts into a `Habit` with a cost."""

    def __init__(
        self, subject: Subject, games: Sequence[StoredGame], moves: Sequence[ComparedMove], wording: Wording
    ) -> None:
        self._subject, self._wording, self._is_one_game = subject, wording, subject.scope.game is not None
        self._result_field_index = _SCORE_FIELD_INDEX if wording.unit == "score" else _PLACES_FIELD_INDEX
        self._selected_game_ids = {game.id for game in games if subject.is_selected(game)}
        self._games_per_deal: Counter[bytes] = Counter(dict.fromkeys((game.deal for game in games), 0))
        sides, own = subject.ruleset.sides, []
        for game in filter(subject.is_selected, games):
            self._games_per_deal[game.deal] += len(own_sides := subject.sides_in(game))
            own += [result_of_side(game, sides, sides.index(side))[self._result_field_index] for side in own_sides]
        seen = [*own, *(result[self._result_field_index] for move in moves for result in move.first_results)]
        # Curing a habit cannot move the bot's mean result beyond the best or the worst result seen.
        self._possible_cost_range = min(seen) - fmean(own), max(seen) - fmean(own)
        if self._is_one_game or subject.scope.losses:  # The results of these games are not the bot's usual ones.
            self._possible_cost_range = min(seen) - max(seen), max(seen) - min(seen)

    def habit(self, kinds: tuple[str, str], moves: Sequence[ComparedMove]) -> tuple[Habit, float]:
        """Estimate the cost of these moves as one habit. Return the habit, and the p-value of its having a cost."""
        powers = (0.0, 0.5, 1.0) if (overlaps := any(move.may_overlap for move in moves)) else (1.0,)
        cases = [estimate(*self._sum_evidence_per_sample(moves, self._result_field_index, power)) for power in powers]
        cost = cases[len(cases) // 2].cost
        places = estimate(*self._sum_evidence_per_sample(moves, _PLACES_FIELD_INDEX, powers[len(powers) // 2]))
        low = min(case.bound(_INTERVAL_TAIL_PROBABILITY) for case in cases)
        high = max(case.bound(1 - _INTERVAL_TAIL_PROBABILITY) for case in cases)
        if overlaps and low > -inf:
            cost, low, high = np.clip([cost, low, high], *self._possible_cost_range).tolist()
        figures = cases[-1].rate, cost, low, high
        habit = Habit(
            *kinds, *figures, places.cost, [*self._pick_example_turns(moves)], self._wording.summary(*kinds, *figures)
        )
        # A move may give up some score and yet finish ahead, by taking more from an opponent.
        gains_places = self._subject.ruleset.rank_by == "place" and places.bound(1 - _INTERVAL_TAIL_PROBABILITY) < 0
        return habit, 1.0 if gains_places or low <= 0 else cases[-1].p_value

    def _sum_evidence_per_sample(self, moves: Sequence[ComparedMove], column: int, power: float) -> Floats:
        """Return the four arrays that `estimate` takes, for these moves.

        If k moves of one seat in one game may overlap, they count as k to the given power.
        """
        unknown = any(move.may_overlap for move in moves)  # This is assumed for the moves that were not played out.
        seats = [
            (one.game.id, one.difference.seat) if (one.may_overlap if one.gains else unknown) else None for one in moves
        ]
        overlapping = Counter(seats)
        weights = [overlapping[seat] ** (power - 1) if seat else 1.0 for seat in seats]
        if self._is_one_game:
            rounds = sorted(set.intersection(*(set(move.gains) for move in moves))) if moves else []
            gains = [sum(move.gains[number][column] for move in moves) for number in rounds]
            rows = [(self._games_per_deal.total(), sum(weights), len(moves), gain) for gain in gains]
            return np.array(rows or [(self._games_per_deal.total(), sum(weights), 0, 0)], float).T
        sums = {deal: [games, 0.0, 0, 0.0] for deal, games in self._games_per_deal.items()}
        for move, weight in zip(moves, weights, strict=True):
            row = sums[move.game.deal]
            row[1] += weight * (move.game.id in self._selected_game_ids)
            if move.gains:
                row[2] += 1
                row[3] += _mean_gain_of_advised_move(move, column)
        return np.array([*sums.values()], float).T

    def _pick_example_turns(self, moves: Sequence[ComparedMove]) -> Iterator[Example]:
        """Yield the few turns in which the advised move gained most, as examples of the habit."""
        played_out = [move for move in moves if move.gains and move.game.id in self._selected_game_ids]
        played_out.sort(key=lambda move: -_mean_gain_of_advised_move(move, self._result_field_index))
        for move in played_out[:_MAX_EXAMPLES_PER_HABIT]:
            yield Example(move.game.id, move.difference.turn, move.difference.seat, *move.difference.words)


def _mean_gain_of_advised_move(move: ComparedMove, column: int) -> float:
    return fmean([gain[column] for gain in move.gains.values()])
