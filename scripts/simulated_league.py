"""A simulated league whose bots have known true strengths, played with Arena's real pairings and ratings."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from arena.pairing.pairing import Evidence, Played, Repetition, Terms, meetings_among
from arena.pairing.registry import pairing_class
from arena.ratings import Ratings, Results, ScoreRows, mean_scores, rate_players
from arena.ratings.bradley_terry import ELO_PER_LOG_ODDS, win_probability
from arena.ratings.likelihood import Z_95
from arena.ratings.matrices import Floats, Integers
from arena.ratings.score_rows import mean_by
from arena.records import Round


class World(NamedTuple):
    """A model of the true strengths and matchup effects of some simulated bots.

    A bot's performance in a game is the mean of its row of `against` over its opponents, plus Gumbel noise. The
    performances are the scores, and their order gives the ranks.
    """

    against: Floats
    by_score: bool = False

    @classmethod
    def of_elo(cls, elo: Floats) -> "World":
        """Return a model in which the bots have these Elo ratings, and each pair follows the Elo formula exactly."""
        return cls(np.tile(elo[:, None] / ELO_PER_LOG_ODDS, len(elo)))

    def performances(self, seated: Integers) -> Floats:
        """Return the expected performance of the bot in each seat of each table."""
        pairs = self.against[seated[:, :, None], seated[:, None, :]]
        return np.asarray((pairs.sum(axis=2) - pairs.diagonal(axis1=1, axis2=2)) / (seated.shape[1] - 1))

    def true_order(self, field: Sequence[int], seats: int) -> list[int]:
        """Return the bots in their true order, best first, as an endless round-robin at every table would rank them."""
        tables = np.array([*combinations(field, seats)])
        results = self.performances(tables)
        if not self.by_score:
            results = win_probability(results[:, :, None] - results[:, None, :]).sum(axis=2)
        totals = np.bincount(tables.ravel(), results.ravel())
        return sorted(field, key=lambda bot: -totals[bot])


class SimulatedLeague:
    """A league that plays simulated tournaments among the bots of a `World`. It is also its pairings' `History`."""

    def __init__(self, world: World, rng: np.random.Generator, seats: int) -> None:
        self.world, self._rng, self._seats = world, rng, seats
        self.field: Sequence[int] = range(len(world.against))  # The field of the latest tournament.
        self.players, self._scores = np.zeros((0, seats), int), np.zeros((0, seats))
        self._rounds: list[Round] = []
        # The index of each round's first game, by its stage in the latest tournament.
        self._first_games: dict[int, int] = {}
        self._has_chosen_opponents = False

    def play(self, games: int, pairing: str, field: Sequence[int] = (), **options: int) -> int:
        """Simulate a tournament among the bots in `field`, or all bots, and return the number of games played.

        In a gauntlet, the first bot is the challenger.
        """
        seats, self.field = self._seats, field or range(len(self.world.against))
        self._rounds, self._first_games = [], {}
        terms = Terms(seats, [None] * len(self.field), str(self._rng.random()), None, True, 1, self.world.by_score, [0])
        chooser = pairing_class(pairing).create(terms._replace(options=options), self)
        left = games // seats
        self._has_chosen_opponents |= chooser.is_uneven and pairing != "gauntlet"
        while left and (last := chooser.next_round(range(len(self.field)), self._rounds[-1] if self._rounds else None)):
            if not last.tables:  # A round without tables ends a knockout.
                break
            self._rounds.append(last)
            self._first_games[last.stage] = len(self.players)
            laps = range(min(len(last.tables[0].deals), left))
            places = [table.circle for lap in laps for table in last.tables if lap < len(table.deals)][:left]
            seating_orders = np.array(self.field)[np.array(places)]
            seated = np.stack([np.roll(seating_orders, -turn, 1) for turn in range(seats)], 1).reshape(-1, seats)
            scores = self.world.performances(seated) + self._rng.gumbel(size=seated.shape)
            self.players, self._scores = np.vstack([self.players, seated]), np.vstack([self._scores, scores])
            left -= len(seating_orders)
        return (games // seats - left) * seats

    def _build_results_from_scores(self) -> Results:
        ranks = (-self._scores).argsort().argsort()
        return Results(len(self.world.against), self.players, ranks, np.arange(len(ranks)) // self._seats)

    def ratings(self, field: Sequence[int] | None = None, z: float = Z_95) -> Ratings:
        """Return the ratings from all the games so far, for the bots in `field` or by default for every bot."""
        results, seats = self._build_results_from_scores(), self._seats
        if not self.world.by_score:
            return rate_players(
                results, z=z, shown=field, with_errors=True, assume_untested_matchups=self._has_chosen_opponents
            )
        turns = np.arange(seats)
        scores = self._scores.reshape(-1, seats, seats)[:, turns[:, None], (turns - turns[:, None]) % seats].mean(
            axis=1
        )
        rows = ScoreRows(self.players[::seats], scores, np.arange(len(scores)), np.ones(len(scores)))
        return mean_scores(rows, results.group, (scores.min(initial=0), scores.max(initial=0)), z, field)

    def evidence(self, z: float) -> Evidence:
        field = list(self.field)
        return Evidence(
            self.ratings(field, z),
            field,
            meetings_among(self._build_results_from_scores(), field),
            np.zeros(len(field)),
        )

    def repetition(self) -> Repetition:
        return Repetition()

    def rounds(self) -> list[Round]:
        return self._rounds

    def played(self, current: Round) -> Played:
        games = slice(self._first_games[current.stage], self._first_games.get(current.stage + 1))
        players, scores = self.players[games].ravel(), self._scores[games]
        results = scores if self.world.by_score else scores.argsort().argsort() / (self._seats - 1)
        points = mean_by(players, results.ravel(), 1, len(self.world.against))[list(self.field)]
        faults = dict.fromkeys(range(len(points)), 0)
        return Played(len(scores) // self._seats, dict(enumerate(points.tolist())), faults, lambda *_: False)
