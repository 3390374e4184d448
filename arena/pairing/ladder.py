"""A ladder: each round gives its seats to the bots whose ranks are most in doubt.

The doubt is the variance of a bot's rank, over strengths that are drawn from what the games so far leave plausible.
docs/measurements.md has the gain over a round-robin.
"""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil

import numpy as np
from numpy.typing import NDArray

from arena.errors import BadInputError
from arena.hints import setting
from arena.pairing.pairing import Evidence, History, Pairing, Terms
from arena.pairing.round_robin import RoundRobin
from arena.pairing.tables import circles_of, tables_for
from arena.ratings import EloRatings
from arena.ratings.bradley_terry import ELO, MEAN
from arena.ratings.matrices import Floats
from arena.records import Round, Table
from arena.text import counted

# A ladder looks at its leads dozens of times, so the two standard errors of a single look would often settle a tie.
SETTLED_Z = 3.2
_GROWTH = 0.2  # A round has this share of the deals before it.
_FEWEST_TABLES = 8
_DRAWS = 400
_LEAST_DOUBT = 0.05  # As when one draw in twenty has two bots change places.
_UNKNOWN_ELO = 300  # The standard error of a bot that has no games.
_NARROWING = 0.6  # Of the draws' errors. It spends less on long shots, which the floor still gives their chance.
# The weight that every bot has, beside the 1 of that most in doubt. It grows with the cube of how far a bot's meetings
# with the field fall short of the median. Without it a bot that began badly keeps its low rating, and all others' are
# too high.
_FLOOR, _FLOOR_WITH_A_PODIUM, _CATCHING_UP = 0.25, 0.035, 3
# The share of tables whose last seat goes by lot. Else newcomers who can fill a table would meet only each other.
_BY_LOT = 0.5
# The share of tables that seat one bot in doubt among opponents who all go by lot, as a round-robin would.
_FAIR_TABLES = 0.1
_LEAST_SECONDS = 0.05  # For a bot's game. Below it, the arena's own time and the machine's noise would decide.


def _in_doubt(evidence: Evidence, field: Sequence[int], podium: int) -> list[tuple[int, int]]:
    """Return each bot of the podium whose place is not settled, with each bot that may belong above it."""
    ratings, players = evidence.ratings, evidence.players
    values = np.nan_to_num(ratings.value, nan=-np.inf)
    order = sorted(field, key=lambda bot: -values[players[bot]])
    pairs = ((one, other) for place, one in enumerate(order[:podium], 1) for other in order[place:])
    return [(one, other) for one, other in pairs if not ratings.apart(players[one], players[other])]


class Ladder(Pairing):
    """Plays as many deals in all as a round-robin would, or fewer if the first `podium` places are settled."""

    def __init__(self, terms: Terms, history: History) -> None:
        super().__init__(terms, history)
        self._podium = terms.options.get("podium")
        tables = tables_for(len(terms.owners), terms.seats)
        self.budget = None if terms.endless and not terms.deals else (terms.deals or tables.default_deals) * len(tables)

    @classmethod
    def create(cls, terms: Terms, history: History) -> Pairing:
        pairing = (EvenLadder if terms.by_score else Ladder)(terms, history)
        if terms.by_score:
            pairing.note = "Scores compare only if all bots play alike, so this ladder has the tables of a round-robin."
        return pairing

    @classmethod
    def check_options(cls, options: Mapping[str, int], bots: int) -> None:
        if (podium := options.get("podium", 0)) > bots:
            raise BadInputError(
                f"{setting('podium', podium)} is beyond the field of {counted(bots, 'bot')}. Give {bots} or fewer."
            )

    def closing_notes(self, field: Sequence[int], names: Sequence[str], is_final: bool) -> Iterator[str]:
        if not self._podium:
            return
        places = "The first place is" if self._podium == 1 else f"The first {self._podium} places are"
        if doubts := _in_doubt(self._history.evidence(SETTLED_Z), field, self._podium):
            upper, lower = doubts[0]
            more = "A longer final might" if is_final else "Another ladder would go on from here, and might"
            advice = "" if self._history.repetition().exhausted else f" {more} settle it."
            yield (
                f"Warning: {places.lower()} not settled: {names[lower]} may be above {names[upper]}. A ladder needs a"
                f" clearer lead than the table does.{advice}"
            )
        else:
            yield f"{places} settled."

    def next_round(self, field: Sequence[int], last: Round | None, unplayed: int = 0) -> Round | None:
        done, stage = (last.reached - unplayed, last.stage + 1) if last else (0, 0)
        barred = np.array([[one == other or self._are_kept_apart(one, other) for other in field] for one in field])
        if barred.all() or (self.budget is not None and done >= self.budget):
            return None
        evidence = self._history.evidence(SETTLED_Z)
        ratings, unsettled = evidence.ratings, _in_doubt(evidence, field, self._podium or 0)
        assert isinstance(ratings, EloRatings)
        if self._podium and not unsettled:
            return None
        fewest = max(_FEWEST_TABLES, ceil(len(field) / self._seats))
        size = max(fewest * self._terms.at_once, ceil(_GROWTH * done))
        size = size if self.budget is None else min(size, self.budget - done)
        count = min(ceil(size / self._terms.at_once), 8 * fewest)

        rng = np.random.default_rng([stage, *self._key])
        players = [evidence.players[bot] for bot in field]
        strengths = np.nan_to_num(ratings.value[players] - MEAN) / ELO
        doubts = _doubts(strengths, _covariance(ratings, players), self._podium, rng)
        only_to_confirm = bool(unsettled) and all(
            ratings.is_unconfirmed(evidence.players[one], evidence.players[other]) for one, other in unsettled
        )
        if only_to_confirm:
            doubts = np.isin(field, unsettled).astype(float)
        fair_share = 1 if only_to_confirm or ratings.is_evened else _FAIR_TABLES
        floors = _floors(evidence.meetings[list(field)], _FLOOR_WITH_A_PODIUM if self._podium else _FLOOR)
        cheapness = 1 / np.sqrt(cost_classes(evidence.seconds[list(field)]))
        shares = _shares((doubts + floors) * cheapness, self._seats)
        due, tables, exhausted = np.zeros(len(field)), [], self._history.repetition().exhausted
        for number in range(count):
            if rng.random() < fair_share:
                seated = _fair_table(shares, cheapness, barred, self._seats, rng)
            else:
                due += shares
                seated = _next_table(due, cheapness, barred, self._seats, rng)
                due[seated] -= 1
            circle = circles_of([field[one] for one in rng.permutation(seated).tolist()], self._seats)[0]
            if circle not in exhausted:
                tables.append(Table(number, circle, 0, (size + count - 1 - number) // count, 1))
        later = None if self.budget is None else self.budget - done - size
        return Round(stage, list(field), self.budget, done + size, later, tables) if tables else None


class EvenLadder(RoundRobin, Ladder):
    """The ladder for a game that is ranked by score, which depends on the opponents. It only chooses when to stop."""

    _growth = _growth_to_a_deadline = 0.5

    def next_round(self, field: Sequence[int], last: Round | None, unplayed: int = 0) -> Round | None:
        if self._podium and not _in_doubt(self._history.evidence(SETTLED_Z), field, self._podium):
            return None
        return super().next_round(field, last, unplayed)


def _covariance(ratings: EloRatings, players: Sequence[int]) -> Floats:
    """Estimate the covariance of the bots' strengths. Little is known about bots in different groups."""
    variances, groups = (ratings.errors(players) / ELO) ** 2, ratings.group[list(players)]
    information = np.eye(len(players)) * (ELO / _UNKNOWN_ELO) ** 2
    for group in set(groups.tolist()) - {-1}:
        within = np.ix_(groups == group, groups == group)
        centre = np.eye(size := len(variances[within])) - 1 / size
        information[within] += np.linalg.pinv(-centre @ variances[within] @ centre / 2, 1e-9, hermitian=True)
    return np.asarray(np.linalg.inv(information), float)


def _doubts(strengths: Floats, covariance: Floats, podium: int | None, rng: np.random.Generator) -> Floats:
    """Score the doubt about each rank, from 0 to 1. If all draws agree, widen them to find the least sure ranks."""
    errors = rng.multivariate_normal(np.zeros(len(strengths)), covariance, _DRAWS, "ignore", method="eigh")
    for width in _NARROWING * 1.5 ** np.arange(8):
        doubts = (-strengths - width * errors).argsort().argsort().clip(max=podium or len(strengths)).var(axis=0)
        if doubts.max() >= _LEAST_DOUBT:
            break
    return np.asarray(doubts / (doubts.max() or 1))


def _floors(meetings: Floats, usual: float) -> Floats:
    return np.asarray(usual * ((np.median(meetings) + 1) / (meetings + 1)) ** _CATCHING_UP)


def cost_classes(seconds: Floats) -> Floats:
    """Round thinking times down to powers of two, so that the noise of a clock seldom changes a table.

    Time is best spent when a bot that costs four times as much plays half as often.
    """
    return np.asarray(2 ** np.floor(np.log2(np.maximum(seconds / _LEAST_SECONDS, 1))))


def _shares(weights: Floats, seats: int) -> Floats:
    """Return each bot's share of the tables. Shares follow the weights, but none is above 1."""
    full = np.zeros(len(weights), bool)
    while not full.all():
        shares = np.where(full, 1, weights * (seats - full.sum()) / weights[~full].sum())
        if shares.max() <= 1:
            return shares
        full |= shares > 1
    return np.ones(len(weights))


def _next_table(
    due: Floats, cheapness: Floats, barred: NDArray[np.bool_], seats: int, rng: np.random.Generator
) -> list[int]:
    """Seat the bots that are due the most seats. The last seat may go by lot, which favours quick bots.

    If like met like, early luck would sort the field into halves that never meet again, and stretch the ratings.
    """
    claims = due + rng.random(len(due))
    seated = [int(np.where(barred.all(axis=1), -np.inf, claims).argmax())]
    while len(seated) < seats and not (out := barred[seated].any(axis=0)).all():
        seated.append(int(np.where(out, -np.inf, claims).argmax()))
    if rng.random() < _BY_LOT:
        lots = np.where(barred[seated[:-1]].any(axis=0), 0, cheapness)
        seated[-1] = int(rng.choice(len(due), p=lots / lots.sum()))
    return seated


def _fair_table(
    shares: Floats, cheapness: Floats, barred: NDArray[np.bool_], seats: int, rng: np.random.Generator
) -> list[int]:
    """Draw one bot by its share, and give the other seats by lot."""
    seated: list[int] = []
    lots = shares * ~barred.all(axis=1)
    while len(seated) < seats and lots.any():
        seated.append(int(rng.choice(len(lots), p=lots / lots.sum())))
        lots = cheapness * ~barred[seated].any(axis=0)
    return seated
