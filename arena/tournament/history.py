"""Create the pairing of a stored tournament, and supply it with the results so far."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arena.league.database import LeagueDatabase
from arena.league.rounds import labels_of_stage, rounds_backwards
from arena.league.tournaments import StoredTournament, entries, seed_and_deals
from arena.pairing.pairing import Evidence, Pairing, Played, Repetition, Terms, meetings_among
from arena.pairing.registry import pairing_class
from arena.ratings import Ratings, head_to_head, rate_players
from arena.ratings.likelihood import Z_95
from arena.records import RankBy, Round
from arena.standings.by_score import charged_scores, charged_totals, rate_scores
from arena.standings.overall import rated_with
from arena.standings.repeats import FEW_STARTS
from arena.standings.tally import Tally, tally


def load_pairing(league: LeagueDatabase, stored: StoredTournament, rank_by: RankBy | None, at_once: int = 1) -> Pairing:
    """Create the `Pairing` for a stored tournament, with access to its stored rounds and results.

    `at_once` is the minimum number of deals in a heat.
    """
    field = [entry.version for entry in entries(league, stored.id)]
    # Two versions of one bot may meet, since the organiser asked for both. Bots with the same owner never meet, so only
    # one of the versions is given an owner.
    owned = {version.bot_id: version.id for version in sorted(field, key=lambda one: one.entered)}
    owners = [version.owner if owned[version.bot_id] == version.id else None for version in field]
    plan, seats, (seed, deals) = stored.pairing, len(stored.ruleset.sides), seed_and_deals(league, stored.id)
    by_score = seats == 1 or (rank_by or stored.ruleset.rank_by) == "score"
    rules = plan.challengers, plan.options, set(plan.separated)
    terms = Terms(seats, owners, seed, deals, bool(stored.deadline), at_once, by_score, *rules)
    return pairing_class(plan.name).create(terms, _StoredResultsHistory(league, stored, by_score))


@dataclass
class _StoredResultsHistory:
    """A pairing's `History`, read from the league's database."""

    league: LeagueDatabase
    tournament: StoredTournament
    by_score: bool

    def rounds(self) -> list[Round]:
        return [*rounds_backwards(self.league, self.tournament.id)][::-1]

    def repetition(self) -> Repetition:
        """Return whether the tournament's games tend to repeat, and which seating orders produce no new games."""
        with self.league.reading():
            games = tally(self.league, [self.tournament])
            places = {player: place for place, player in enumerate(self._tally_indexes_of_field(games))}
        circles = {tuple(map(places.__getitem__, one)) for one in games.deals.circles[games.repeats.exhausted].tolist()}
        exhausted = {circle[turn:] + circle[:turn] for circle in circles for turn in range(len(circle))}
        starts = len(np.unique(games.deals.starts))
        has_few_starts = starts <= FEW_STARTS and starts < len(np.unique(games.deals.labels))
        return Repetition(has_few_starts or bool((games.repeats.evidence < 1).any()), exhausted)

    def evidence(self, z: float) -> Evidence:
        """Return the ratings, meetings and thinking times of the field, from all tournaments rated with this one."""
        with self.league.reading():
            pooled = {one.id: one for one in (*rated_with(self.league, self.tournament), self.tournament)}
            games = tally(self.league, [*pooled.values()])
            players = self._tally_indexes_of_field(games)
        seconds = games.seconds / np.maximum(games.places * len(games.sides), 1)
        return Evidence(
            self._rate_against_active_bots(games, players, z),
            players,
            meetings_among(games.results, players),
            seconds[players],
        )

    def played(self, current: Round) -> Played:
        """Return each bot's points and faults in the stage that a round belongs to."""
        with self.league.reading():
            labels = labels_of_stage(self.league, self.tournament.id, current.stage)
            games = tally(self.league, [self.tournament], labels, with_rulings=False)
            players = self._tally_indexes_of_field(games)
        if self.by_score:
            points = charged_totals(games, charged_scores(games, players)).mean(axis=1) / np.maximum(games.places, 1)
        else:
            wins = head_to_head(games.results, range(games.results.count))
            points = wins.sum(axis=1) / np.maximum((wins + wins.T).sum(axis=1), 1)
        ratings = self._rate_against_active_bots(games, players, Z_95)
        return Played(
            len(games.deals.labels),
            dict(enumerate(points[players].tolist())),
            dict(enumerate(games.faults.sum(axis=1).astype(int)[players].tolist())),
            lambda one, other: ratings.apart(players[one], players[other]),
        )

    def _tally_indexes_of_field(self, games: Tally) -> list[int]:
        """Return each bot's player index in the tally, in the order of the field."""
        numbers = {version: player for player, version in enumerate(games.versions)}
        return [numbers[entry.version.id] for entry in entries(self.league, self.tournament.id)]

    def _rate_against_active_bots(self, games: Tally, players: Sequence[int], z: float) -> Ratings:
        listed = zip(players, entries(self.league, self.tournament.id), strict=True)
        field = [player for player, entry in listed if not entry.withdrawn]
        return rate_field(games, players, field, self.by_score, z)


def rate_field(games: Tally, players: Sequence[int], field: Sequence[int], by_score: bool, z: float) -> Ratings:
    """Estimate the ratings that `players` would get in a round-robin among `field`.

    The result treats two players as `apart` if they differ by `z` standard errors.
    """
    if by_score:
        return rate_scores(games, charged_scores(games, field), players, field, z)
    return rate_players(games.results, z=z, shown=players, with_errors=True, field=field, assume_untested_matchups=True)
