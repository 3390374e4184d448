"""The ladder pairing, which gives each round's seats to the bots whose ranks are most uncertain.

To measure a rank's uncertainty, the ladder samples strengths that are plausible given the games so far. The uncertainty
is the variance of the bot's rank over those samples. docs/measurements.md has the gain over a round-robin.

The *podium* is the first few places, if the organiser asked to settle only those.
"""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil

import numpy as np
from numpy.typing import NDArray

from arena.errors import BadInputError
from arena.hints import setting
from arena.pairing.pairing import Evidence, History, Pairing, Terms
from arena.pairing.round_robin import RoundRobin
from arena.pairing.tables import seating_orders_of, tables_for
from arena.ratings import EloRatings
from arena.ratings.bradley_terry import ELO_PER_LOG_ODDS, MEAN
from arena.ratings.matrices import Floats
from arena.records import Round, Table
from arena.text import counted

# The lead, in standard errors, that settles a place. A ladder tests its leads dozens of times, so the usual two
# standard errors would often settle a tie by accident.
SETTLED_Z = 3.2

_ROUND_SIZE_AS_SHARE_OF_PAST_DEALS = 0.2
_MIN_TABLES_PER_ROUND = 8
_STRENGTH_SAMPLE_COUNT = 400
_MIN_RANK_VARIANCE = 0.05  # About the variance when two bots change places in one sample out of twenty.
_UNPLAYED_BOT_ELO_ERROR = 300  # The standard error of the rating of a bot that has no games.
# Scaling the sampled errors down spends fewer games on unlikely contenders. The base weight still gives them some.
_SAMPLED_ERROR_SCALE = 0.6
# Every bot's base weight is added to its uncertainty, which is 1 for the most uncertain bot. Without it, a bot that
# began badly would keep its low rating, and all other ratings would be too high.
_BASE_SEAT_WEIGHT = 0.25
_BASE_SEAT_WEIGHT_WITH_PODIUM = 0.035
# The base weight is multiplied by this power of the ratio of the median bot's meetings to the bot's own meetings.
_UNDERPLAYED_WEIGHT_EXPONENT = 3
# Without some random seats, newcomers who can fill a table would meet only each other.
_RANDOM_LAST_SEAT_PROBABILITY = 0.5
# These tables seat one uncertain bot among opponents who are all chosen at random, as in a round-robin.
_RANDOM_OPPONENTS_TABLE_PROBABILITY = 0.1
# Below this thinking time per game, Arena's overhead and the machine's noise would decide which bots count as slow.
_MIN_COUNTED_SECONDS_PER_GAME = 0.05


def _unsettled_podium_pairs(evidence: Evidence, field: Sequence[int], podium: int) -> list[tuple[int, int]]:
    """Return the pairs (bot in the first `podium` places, lower bot) whose order the ratings have not settled."""
    ratings, players = evidence.ratings, evidence.players
    values = np.nan_to_num(ratings.value, nan=-np.inf)
    order = sorted(field, key=lambda bot: -values[players[bot]])
    pairs = ((one, other) for place, one in enumerate(order[:podium], 1) for other in order[place:])
    return [(one, other) for one, other in pairs if not ratings.apart(players[one], players[other])]


class Ladder(Pairing):
    """A pairing that gives more games to the bots whose ranks are most uncertain.

    It plays as many deals in total as a round-robin would, or stops sooner once the first `podium` places are settled.
    """

    def __init__(self, terms: Terms, history: History) -> None:
        super().__init__(terms, history)
        self._podium = terms.options.get("podium")
        tables = tables_for(len(terms.owners), terms.seats)
        self.budget = None if terms.endless and not terms.deals else (terms.deals or tables.default_deals) * len(tables)

    @classmethod
    def create(cls, terms: Terms, history: History) -> Pairing:
        pairing = (EvenLadder if terms.by_score else Ladder)(terms, history)
        if terms.by_score:
            pairing.note = (
                "Scores are comparable only if all bots meet the same opponents, so this ladder has the tables of a"
                " round-robin."
            )
        return pairing

    @classmethod
    def check_options(cls, options: Mapping[str, int], bots: int) -> None:
        if (podium := options.get("podium", 0)) > bots:
            raise BadInputError(
                f"{setting('podium', podium)} is more than the field's {counted(bots, 'bot')}. Give {bots} or fewer."
            )

    def closing_notes(self, field: Sequence[int], names: Sequence[str], is_final: bool) -> Iterator[str]:
        if not self._podium:
            return
        places = "The first place is" if self._podium == 1 else f"The first {self._podium} places are"
        if unsettled := _unsettled_podium_pairs(self._history.evidence(SETTLED_Z), field, self._podium):
            upper, lower = unsettled[0]
            more = "A longer final might" if is_final else "Another ladder would go on from here, and might"
            advice = "" if self._history.repetition().exhausted else f" {more} settle it."
            yield (
                f"Warning: {places.lower()} not settled: {names[lower]} may be above {names[upper]}. A ladder needs a"
                f" larger lead to settle a place than the standings do.{advice}"
            )
        else:
            yield f"{places} settled."

    def next_round(self, field: Sequence[int], last: Round | None, unplayed: int = 0) -> Round | None:
        done, stage = (last.reached - unplayed, last.stage + 1) if last else (0, 0)
        barred = np.array([[one == other or self._are_kept_apart(one, other) for other in field] for one in field])
        if barred.all() or (self.budget is not None and done >= self.budget):
            return None
        evidence = self._history.evidence(SETTLED_Z)
        ratings, unsettled = evidence.ratings, _unsettled_podium_pairs(evidence, field, self._podium or 0)
        assert isinstance(ratings, EloRatings)
        if self._podium and not unsettled:
            return None
        min_tables = max(_MIN_TABLES_PER_ROUND, ceil(len(field) / self._seats))
        size = max(min_tables * self._terms.at_once, ceil(_ROUND_SIZE_AS_SHARE_OF_PAST_DEALS * done))
        size = size if self.budget is None else min(size, self.budget - done)
        count = min(ceil(size / self._terms.at_once), 8 * min_tables)

        rng = np.random.default_rng([stage, *self._seed_hash])
        players = [evidence.players[bot] for bot in field]
        strengths = np.nan_to_num(ratings.value[players] - MEAN) / ELO_PER_LOG_ODDS
        uncertainties = _estimate_rank_uncertainties(
            strengths, _estimate_strength_covariance(ratings, players), self._podium, rng
        )
        only_to_confirm = bool(unsettled) and all(
            ratings.is_unconfirmed(evidence.players[one], evidence.players[other]) for one, other in unsettled
        )
        if only_to_confirm:
            uncertainties = np.isin(field, unsettled).astype(float)
        random_table_probability = (
            1 if only_to_confirm or ratings.is_reweighted else _RANDOM_OPPONENTS_TABLE_PROBABILITY
        )
        base_weights = _base_seat_weights(
            evidence.meetings[list(field)], _BASE_SEAT_WEIGHT_WITH_PODIUM if self._podium else _BASE_SEAT_WEIGHT
        )
        cheapness = 1 / np.sqrt(cost_classes(evidence.seconds[list(field)]))
        shares = _table_shares_from_weights((uncertainties + base_weights) * cheapness, self._seats)
        due, tables, exhausted = np.zeros(len(field)), [], self._history.repetition().exhausted
        for number in range(count):
            if rng.random() < random_table_probability:
                seated = _choose_table_with_random_opponents(shares, cheapness, barred, self._seats, rng)
            else:
                due += shares
                seated = _choose_table_of_bots_owed_seats(due, cheapness, barred, self._seats, rng)
                due[seated] -= 1
            circle = seating_orders_of([field[one] for one in rng.permutation(seated).tolist()], self._seats)[0]
            if circle not in exhausted:
                tables.append(Table(number, circle, 0, (size + count - 1 - number) // count, 1))
        later = None if self.budget is None else self.budget - done - size
        return Round(stage, list(field), self.budget, done + size, later, tables) if tables else None


class EvenLadder(RoundRobin, Ladder):
    """The ladder for a game that is ranked by score. It plays a round-robin's tables, and only chooses when to stop.

    A score depends on the opponents, so all bots must meet the same opponents.
    """

    _round_growth = _round_growth_with_only_a_deadline = 0.5

    def next_round(self, field: Sequence[int], last: Round | None, unplayed: int = 0) -> Round | None:
        if self._podium and not _unsettled_podium_pairs(self._history.evidence(SETTLED_Z), field, self._podium):
            return None
        return super().next_round(field, last, unplayed)


def _estimate_strength_covariance(ratings: EloRatings, players: Sequence[int]) -> Floats:
    """Estimate the covariance matrix of the bots' strengths.

    Bots in different rating groups have no games that link them, so their difference stays very uncertain.
    """
    variances, groups = (ratings.errors(players) / ELO_PER_LOG_ODDS) ** 2, ratings.group[list(players)]
    information = np.eye(len(players)) * (ELO_PER_LOG_ODDS / _UNPLAYED_BOT_ELO_ERROR) ** 2
    for group in set(groups.tolist()) - {-1}:
        within = np.ix_(groups == group, groups == group)
        centre = np.eye(size := len(variances[within])) - 1 / size
        information[within] += np.linalg.pinv(-centre @ variances[within] @ centre / 2, 1e-9, hermitian=True)
    return np.asarray(np.linalg.inv(information), float)


def _estimate_rank_uncertainties(
    strengths: Floats, covariance: Floats, podium: int | None, rng: np.random.Generator
) -> Floats:
    """Return the uncertainty of each bot's rank, scaled so that the largest is 1.

    If nearly all samples give the same ranking, the errors are widened until the least certain ranks show.
    """
    errors = rng.multivariate_normal(
        np.zeros(len(strengths)), covariance, _STRENGTH_SAMPLE_COUNT, "ignore", method="eigh"
    )
    for width in _SAMPLED_ERROR_SCALE * 1.5 ** np.arange(8):
        uncertainties = (-strengths - width * errors).argsort().argsort().clip(max=podium or len(strengths)).var(axis=0)
        if uncertainties.max() >= _MIN_RANK_VARIANCE:
            break
    return np.asarray(uncertainties / (uncertainties.max() or 1))


def _base_seat_weights(meetings: Floats, usual: float) -> Floats:
    """Return each bot's base weight for seats. It is above `usual` for a bot with fewer meetings than the median."""
    return np.asarray(usual * ((np.median(meetings) + 1) / (meetings + 1)) ** _UNDERPLAYED_WEIGHT_EXPONENT)


def cost_classes(seconds: Floats) -> Floats:
    """Convert thinking times to relative costs, rounded down to powers of two so that timing noise seldom matters.

    Time is best spent when a bot that costs four times as much plays half as often.
    """
    return np.asarray(2 ** np.floor(np.log2(np.maximum(seconds / _MIN_COUNTED_SECONDS_PER_GAME, 1))))


def _table_shares_from_weights(weights: Floats, seats: int) -> Floats:
    """Return the share of the tables at which each bot should sit. Shares follow the weights, but are capped at 1."""
    full = np.zeros(len(weights), bool)
    while not full.all():
        shares = np.where(full, 1, weights * (seats - full.sum()) / weights[~full].sum())
        if shares.max() <= 1:
            return shares
        full |= shares > 1
    return np.ones(len(weights))


def _choose_table_of_bots_owed_seats(
    due: Floats, cheapness: Floats, barred: NDArray[np.bool_], seats: int, rng: np.random.Generator
) -> list[int]:
    """Choose a table of the bots that are owed the most seats. The last seat may be random, favouring quick bots.

    If bots met only similar bots, early results would split the field into halves that never meet again. That would
    exaggerate the differences between the ratings.
    """
    claims = due + rng.random(len(due))
    seated = [int(np.where(barred.all(axis=1), -np.inf, claims).argmax())]
    while len(seated) < seats and not (out := barred[seated].any(axis=0)).all():
        seated.append(int(np.where(out, -np.inf, claims).argmax()))
    if rng.random() < _RANDOM_LAST_SEAT_PROBABILITY:
        odds = np.where(barred[seated[:-1]].any(axis=0), 0, cheapness)
        seated[-1] = int(rng.choice(len(due), p=odds / odds.sum()))
    return seated


def _choose_table_with_random_opponents(
    shares: Floats, cheapness: Floats, barred: NDArray[np.bool_], seats: int, rng: np.random.Generator
) -> list[int]:
    """Choose a table at random: one bot in proportion to its share, and its opponents in favour of quick bots."""
    seated: list[int] = []
    odds = shares * ~barred.all(axis=1)
    while len(seated) < seats and odds.any():
        seated.append(int(rng.choice(len(odds), p=odds / odds.sum())))
        odds = cheapness * ~barred[seated].any(axis=0)
    return seated
