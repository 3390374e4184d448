"""What a comparison found. The dataclasses are public."""

from dataclasses import dataclass, field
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
class OpponentResult:
    """A's lead over B in the deals that had one opponent: in Elo or, in a game ranked by score, in points."""

    opponent: str
    deals: int
    lead: float
    low: float
    high: float


@dataclass(frozen=True)
class PartedDeal:
    """A deal whose two games differ. The lists have A's entry, and then B's.

    `turn`, `seat` and `actions` tell of the first difference. They are unknown in a game with its own referee.
    """

    deal: str
    games: list[int]
    turn: int | None
    seat: int | None
    actions: list[str]
    ranks: list[int]
    scores: list[float]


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
    tournament: int | None = None  # The number under which its games are recorded. Only then are the rest filled in.
    by_opponent: list[OpponentResult] = field(default_factory=list)
    parted_deals: int | None = None
    parted: list[PartedDeal] = field(default_factory=list)  # Those whose results differ most.


def difference(result: Comparison) -> str:
    """By what the game is ranked by: `+1.52 points, from +0.31 to +2.8`."""
    if result.rank_by == "place":
        return elo_difference(result)
    return lead_text("score", *(one or 0.0 for one in (result.score, result.score_low, result.score_high)))


def lead_text(rank_by: RankBy, lead: float, low: float, high: float) -> str:
    number, unit = (_elo, "Elo") if rank_by == "place" else (_points, "points")
    return f"{number(lead)} {unit}, from {number(low)} to {number(high)}"


def _points(score: float) -> str:
    return f"{score + 0.0:+,.{'0f' if 99.95 <= abs(score) < 1e15 else '3g'}}".replace("inf", "infinity")


def elo_difference(result: Comparison) -> str:
    """`+31 Elo, from +4 to +58`."""
    return lead_text("place", result.elo, result.low, result.high)


def _elo(elo: float) -> str:
    """Near zero a decimal shows on which side an end lies."""
    return f"{elo + 0.0:+,.{1 if abs(elo) < 99.95 else 0}f}".replace("inf", "infinity")
