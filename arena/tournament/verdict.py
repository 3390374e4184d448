"""What a comparison found. `Comparison` and `FaultSummary` are public."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from arena.records import RankBy, Verdict

Ending = Literal["verdict", "deals", "duration", "faults", "requirement", "repeats"]
Requirement = Literal["stronger", "not-weaker"]


class Goal(NamedTuple):
    """What A is required to be."""

    requirement: Requirement
    margin: float

    def is_shown_by(self, low: float) -> bool:
        """By the lower end of the interval."""
        return low > (0 if self.requirement == "stronger" else -self.margin)

    def is_open(self, low: float, high: float) -> bool:
        """A bot that is shown to be weaker may yet be within the margin. One right at it must not play for ever."""
        return self.requirement == "not-weaker" and low <= -self.margin < high and high - low > self.margin / 4


@dataclass(frozen=True)
class FaultSummary:
    """One bot's faults of one kind: in `times` of its `games`. `message` is that of the first."""

    bot: str
    kind: str
    times: int
    games: int
    message: str


@dataclass(frozen=True)
class Comparison:
    """`verdict` is said of A, and `elo` is A's less B's. An end that the deals do not yet bound is infinite.

    In a game that is ranked by score, the verdict and the margin are of `score`, which is A's mean less B's.
    """

    a: str
    b: str
    verdict: Verdict
    elo: float
    low: float
    high: float
    deals: int
    games: int
    faults: list[FaultSummary]
    ended_by: Ending | None  # None while it goes on.
    failing: list[str]  # The bots that had a fault in each of their last 30 games, or in all.
    passed: bool | None  # Whether what was required is shown, with no bot failing. None if nothing was.
    margin: float
    rank_by: RankBy = "place"
    score: float | None = None
    score_low: float | None = None
    score_high: float | None = None
    repeats: bool = False  # Whether the same few games were played again and again. Each counts once.


def difference(result: Comparison) -> str:
    """By what the game is ranked by: `+1.52 points, from +0.31 to +2.8`."""
    if result.rank_by == "place":
        return elo_difference(result)
    score, low, high = (_points(one or 0.0) for one in (result.score, result.score_low, result.score_high))
    return f"{score} points, from {low} to {high}"


def _points(score: float) -> str:
    return f"{score + 0.0:+,.{'0f' if 99.95 <= abs(score) < 1e15 else '3g'}}".replace("inf", "infinity")


def elo_difference(result: Comparison) -> str:
    """`+31 Elo, from +4 to +58`."""
    return f"{_elo(result.elo)} Elo, from {_elo(result.low)} to {_elo(result.high)}"


def _elo(elo: float) -> str:
    """Near zero a decimal shows on which side an end lies."""
    return f"{elo + 0.0:+,.{1 if abs(elo) < 99.95 else 0}f}".replace("inf", "infinity")
