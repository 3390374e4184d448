"""The result of comparing two bots, A and B, and its formatting as text. The dataclasses are public."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from arena.records import RankBy, Verdict

Ending = Literal["verdict", "deals", "duration", "faults", "requirement", "repeats"]
Requirement = Literal["stronger", "not-weaker"]


class Goal(NamedTuple):
    """A requirement that a comparison must show for bot A: that it is stronger than B, or not weaker by the margin."""

    requirement: Requirement
    margin: float

    def is_met(self, low: float) -> bool:
        """Return whether the requirement is met, given the lower end of the interval for A's lead."""
        return low > (0 if self.requirement == "stronger" else -self.margin)

    def could_still_be_met(self, low: float, high: float) -> bool:
        """Return whether more deals could still show that A is "not-weaker", given the interval for its lead.

        A bot that is shown to be weaker may still be within the margin. Once the interval is very narrow the answer is
        False, so that a bot exactly at the margin does not play for ever.
        """
        return self.requirement == "not-weaker" and low <= -self.margin < high and high - low > self.margin / 4


@dataclass(frozen=True)
class FaultSummary:
    """A summary of one bot's faults of one kind in a comparison.

    The fault happened in `times` of the bot's `games`. `message` comes from the first occurrence.
    """

    bot: str
    kind: str
    times: int
    games: int
    message: str


@dataclass(frozen=True)
class OpponentResult:
    """Bot A's lead over bot B in the deals that included one particular opponent.

    The lead and its interval are in Elo, or in points if the game is ranked by score.
    """

    opponent: str
    deals: int
    lead: float
    low: float
    high: float


@dataclass(frozen=True)
class PartedDeal:
    """A deal of a comparison in which bots A and B played differently. Each list has A's entry and then B's.

    `turn`, `seat` and `actions` describe the first difference. They are None or empty for a game with its own referee.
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
    """The result of comparing bot A with bot B.

    `verdict` describes A. `elo` is A's rating minus B's, with an interval from `low` to `high`. An end of the interval
    is infinite until there are enough deals to bound it.

    If the game is ranked by score, the verdict and the margin refer to `score`, which is A's mean score minus B's.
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
    ended_by: Ending | None  # None while the comparison is still running.
    failing: list[str]  # The bots that had a fault in each of their last 30 games, or in all their games.
    passed: bool | None  # True if the requirement was met and no bot is failing. None if there was no requirement.
    margin: float
    rank_by: RankBy = "place"
    score: float | None = None
    score_low: float | None = None
    score_high: float | None = None
    repeats: bool = False  # True if the same few games were played repeatedly. Each such game counts once.
    # The tournament number of a recorded comparison. The fields below are filled in only for a recorded comparison.
    tournament: int | None = None
    by_opponent: list[OpponentResult] = field(default_factory=list)
    parted_deals: int | None = None
    parted: list[PartedDeal] = field(default_factory=list)  # The deals whose results differ most.


def difference(result: Comparison) -> str:
    """Format A's lead over B in the unit that the game is ranked by, such as `+1.52 points, from +0.31 to +2.8`."""
    if result.rank_by == "place":
        return elo_difference(result)
    return lead_text("score", *(one or 0.0 for one in (result.score, result.score_low, result.score_high)))


def lead_text(rank_by: RankBy, lead: float, low: float, high: float) -> str:
    """Format a lead and its interval, in Elo when ranking by place and in points when ranking by score."""
    number, unit = (_format_elo, "Elo") if rank_by == "place" else (_format_points, "points")
    return f"{number(lead)} {unit}, from {number(low)} to {number(high)}"


def _format_points(score: float) -> str:
    return f"{score + 0.0:+,.{'0f' if 99.95 <= abs(score) < 1e15 else '3g'}}".replace("inf", "infinity")


def elo_difference(result: Comparison) -> str:
    """Format A's lead over B in Elo, such as `+31 Elo, from +4 to +58`."""
    return lead_text("place", result.elo, result.low, result.high)


def _format_elo(elo: float) -> str:
    """Format an Elo difference with its sign. A value below 100 gets a decimal, to show which side of zero it is on."""
    return f"{elo + 0.0:+,.{1 if abs(elo) < 99.95 else 0}f}".replace("inf", "infinity")
