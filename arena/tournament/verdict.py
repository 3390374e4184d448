"""What a comparison found. These classes are public."""

from dataclasses import dataclass
from typing import Literal

from arena.records import Verdict

Ending = Literal["verdict", "deals", "duration", "faults"]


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
    """`verdict` is said of A, and `elo` is A's less B's. An end that the deals do not yet bound is infinite."""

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


def difference(result: Comparison) -> str:
    """`+31 Elo, from +4 to +58`."""
    return f"{_elo(result.elo)} Elo, from {_elo(result.low)} to {_elo(result.high)}"


def _elo(elo: float) -> str:
    """Near zero a decimal shows on which side an end lies."""
    return f"{elo + 0.0:+,.{1 if abs(elo) < 99.95 else 0}f}".replace("inf", "infinity")
