"""Reading the rated games of some tournaments from the league into NumPy arrays."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.league.database import LeagueDatabase
from arena.league.deals import count_deals, disqualified_versions, rated_deals, superseded_deals, versions_in
from arena.league.rulings import separated_versions
from arena.league.tournaments import StoredTournament
from arena.ratings import Results
from arena.ratings.matrices import Flags, Floats, Integers
from arena.ratings.results import row_checksums
from arena.ratings.scores import MAX_SCORE_MAGNITUDE
from arena.records import Sides
from arena.standings.repeats import Checksums, Repeats, find_repeats

_SEAT_RESULT_DTYPE = np.dtype(
    [("rank", "u1"), ("fault", "?"), ("score", "<f8"), ("seconds", "<f4"), ("decisions", "<u4")]
)


@dataclass
class Deals:
    """The results of rated deals, as arrays with a row for each deal that a table of bots played."""

    labels: Integers
    starts: Integers  # A checksum of the deal's random numbers and its opening.
    moves: Integers  # A checksum of the deal's moves.
    tournaments: Integers  # The index of the deal's tournament in the tally. The indexes ascend.
    circles: Integers  # The players in seating order. Each rotation moves them on by one side.
    ranks: Integers  # This and the next two are indexed by deal, rotation and side.
    scores: Floats  # After a fault, the score includes what the stand-in earned.
    faults: Flags


class Tally:
    """The rated games of some tournaments, with each player's totals. A player is an index into `versions`."""

    def __init__(self, versions: list[int], sides: Sides, max_deals: int) -> None:
        self.versions, self.sides = versions, sides
        count, size = len(versions), len(sides)
        self.deals = Deals(
            labels=np.empty(max_deals, np.int64),
            starts=np.empty(max_deals, np.int64),
            moves=np.empty(max_deals, np.int64),
            tournaments=np.empty(max_deals, np.int32),
            circles=np.empty((max_deals, size), np.int32),
            ranks=np.empty((max_deals, size, size), np.uint8),
            scores=np.empty((max_deals, size, size)),
            faults=np.empty((max_deals, size, size), bool),
        )
        self._deals_added = 0
        self.disqualified_games = 0  # The games of the deals in which a disqualified bot sat. They do not count.
        self.separated_games = 0  # The games of the other deals that two separated bots shared. They do not count.
        self.superseded: set[int] = set()  # The tournaments that had deals which were played again later.
        self.games, self.seconds, self.decisions = np.zeros((3, count))
        self.places = np.zeros(count)  # The places that each player filled in all deals. A place plays each side once.
        # These totals are by player and side. `scores` includes what stand-ins earned.
        self._wins_by_side, self.scores, self.faults = np.zeros((3, count, size))
        self.lowest, self.highest = np.inf, -np.inf  # The lowest and the highest score of any side.
        self.top_score_won = 0  # The number of games that the highest score won.
        self.always_level = list(combinations(range(size), 2))  # The pairs of sides with equal scores in every game.
        self.firsts = np.zeros(size)  # How often each side placed first, alone or not.

    @property
    def played(self) -> int:
        """The number of rated games."""
        return self._deals_added * len(self.sides)

    def add(self, sums: Integers, circles: Integers, seats: NDArray[Any]) -> None:
        """Add a batch of deals to the arrays and the totals.

        For each deal, `sums` has its label, its two checksums and its tournament's index. `circles` has its players in
        seating order, and `seats` has its results by rotation and seat.
        """
        count, size, deals = len(self.versions), len(self.sides), self.deals
        ranks, faults, scores, seconds, decisions = self._combine_seats_into_sides(seats)
        these, turns = slice(self._deals_added, self._deals_added + len(circles)), np.arange(size)
        self._deals_added = these.stop
        deals.labels[these], deals.starts[these], deals.moves[these], deals.tournaments[these] = sums.T
        deals.circles[these], deals.ranks[these] = circles, ranks
        deals.scores[these], deals.faults[these] = scores, faults

        ordered = np.sort(circles, axis=1)
        self.games += size * np.bincount(ordered[np.diff(ordered, axis=1, prepend=-1) != 0], minlength=count)
        self.places += np.bincount(circles.ravel(), minlength=count)
        seated, first = seated_players(circles).astype(np.intp), ranks == 1
        for total, figure in (self.seconds, seconds), (self.decisions, decisions):
            total += np.bincount(seated.ravel(), figure.ravel(), count)
        cells, wins = (seated * size + turns).ravel(), first / first.sum(axis=2, keepdims=True)
        for by_seat, figure in (self._wins_by_side, wins), (self.scores, scores), (self.faults, faults):
            by_seat += np.bincount(cells, figure.ravel(), count * size).reshape(count, size)

        self.lowest, self.highest = min(self.lowest, scores.min()), max(self.highest, scores.max())
        winners = np.take_along_axis(scores, ranks.argmin(axis=2)[:, :, None], axis=2)
        self.top_score_won += ranks[:, :, 0].size - int(((scores > winners) & ~faults).any(axis=2).sum())
        self.always_level = [(a, b) for a, b in self.always_level if np.array_equal(scores[..., a], scores[..., b])]
        self.firsts += first.reshape(-1, size).sum(axis=0)

    def _combine_seats_into_sides(self, seats: NDArray[Any]) -> tuple[NDArray[Any], ...]:
        """Return the ranks, faults, scores, seconds and decisions of each side, combining the seats of each team."""
        ranks, faults, scores, seconds, decisions = (
            np.ascontiguousarray(seats[name]) for name in _SEAT_RESULT_DTYPE.names or ()
        )
        scores = scores.clip(-MAX_SCORE_MAGNITUDE, MAX_SCORE_MAGNITUDE)
        if len(self.sides) == seats.shape[2]:
            return ranks, faults, scores, seconds, decisions

        def joined(figures: NDArray[Any], how: Any) -> NDArray[Any]:
            return np.ascontiguousarray(np.stack([how(figures[..., side], axis=2) for side in self.sides], axis=2))

        reducers = np.min, np.any, np.mean, np.sum, np.sum
        return tuple(map(joined, (ranks, faults, scores, seconds, decisions), reducers))

    def close(self) -> None:
        """Trim the arrays to the deals that were added. Call this after the last `add`."""
        self.deals = Deals(**{name: figures[: self._deals_added] for name, figures in vars(self.deals).items()})

    @cached_property
    def results(self) -> Results:
        """The results of all the games, in the form that `arena.ratings` takes."""
        return self.results_of(0, self.deals.tournaments.max(initial=0) + 1)

    def results_of(self, first: int, stop: int) -> Results:
        """Return the results of the tournaments whose indexes run from `first` up to, but not including, `stop`."""
        deals, size = self.deals, len(self.sides)
        rows = slice(*np.searchsorted(deals.tournaments, (first, stop)))
        if size == 1:
            scores = np.where(deals.faults[rows], -np.inf, deals.scores[rows]).ravel()
            return _rank_solo_games_by_deal(len(self.versions), deals.circles[rows, 0], scores, deals.labels[rows])
        players, ranks = seated_players(deals.circles[rows]).reshape(-1, size), deals.ranks[rows].reshape(-1, size)
        results = Results(len(self.versions), players, ranks, deals.labels[rows].repeat(size))
        if np.all((evidence := self.repeats.evidence[rows]) == 1):
            return results
        return replace(results, weights=evidence.repeat(size), repeated=(evidence < 1).repeat(size))

    @cached_property
    def repeats(self) -> Repeats:
        """The deals that only repeat earlier games, with each deal's weight as evidence.

        A one-player game has no repeats, because scores on the same deals compare exactly however few the deals are.
        """
        deals = self.deals
        if len(self.sides) == 1 or not self.played:
            return Repeats.none(len(deals.labels))
        tables = row_checksums(deals.circles).view(np.int64)
        scores = row_checksums(deals.scores.reshape(len(deals.scores), -1).view(np.uint64)).view(np.int64)
        has_many_moves = bool(self.decisions.sum() > self.played * sum(map(len, self.sides)))
        return find_repeats(Checksums(tables, deals.starts, deals.moves, scores), has_many_moves)

    def failing(self, tournaments: int | None = None) -> list[int]:
        """Return the players that had a fault in most of their games, in all tournaments or in the first few."""
        rows = slice(None if tournaments is None else int(np.searchsorted(self.deals.tournaments, tournaments)))
        circles, count, size = self.deals.circles[rows], len(self.versions), len(self.sides)
        deal, rotation, side = np.nonzero(self.deals.faults[rows])
        faults = np.bincount(circles[deal, (rotation + side) % size], minlength=count)
        return [int(one) for one in np.flatnonzero(2 * faults > size * np.bincount(circles.ravel(), minlength=count))]

    @cached_property
    def wins(self) -> Floats:
        """The wins of each player on each side.

        In a one-player game, the highest score on a deal wins it, if two or more bots played that deal.
        """
        if len(self.sides) > 1:
            return self._wins_by_side
        shared = (self.results.players >= 0).sum(axis=1) > 1
        return shares_of_wins(replace(self.results, weights=shared.astype(float)))[:, None]


def seated_players(circles: Integers) -> Integers:
    """Expand each deal's seating order into the player on each side in each rotation."""
    turns = np.arange(circles.shape[1])
    return circles[:, (turns[:, None] + turns) % len(turns)]


def _rank_solo_games_by_deal(count: int, players: Integers, scores: Floats, labels: Integers) -> Results:
    """Turn one-player games into one game for each deal, in which a higher score gets a better place."""
    deals, rows, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    order = np.argsort(rows, kind="stable")
    columns = np.arange(len(order)) - (sizes.cumsum() - sizes)[rows[order]]
    seated = np.full((len(deals), sizes.max(initial=1)), -1, np.int32)
    ranks = np.zeros(seated.shape, np.int32)
    seated[rows[order], columns] = players[order]
    ranks[rows[order], columns] = np.unique(-scores, return_inverse=True)[1][order]
    return Results(count, seated, ranks, deals)


def shares_of_wins(results: Results) -> Floats:
    """Return each player's total wins. Players who tie for first place share the game's one win."""
    seated = results.players >= 0
    ranks = np.where(seated, results.ranks, np.inf)
    first = ranks == ranks.min(axis=1, keepdims=True)
    shares = first / first.sum(axis=1, keepdims=True) * (1 if results.weights is None else results.weights[:, None])
    return np.bincount(results.players[seated], shares[seated], results.count).astype(float)


def tally(
    league: LeagueDatabase,
    tournaments: Sequence[StoredTournament],
    only: Container[int] | None = None,
    with_rulings: bool = True,
) -> Tally:
    """Read the rated deals of tournaments that share a ruleset into a `Tally`. Call this inside `league.reading()`.

    `only` limits it to the deals with these labels. `with_rulings` leaves out the deals of disqualified bots, and those
    that separated bots shared.
    """
    ruleset, ids = tournaments[0].ruleset, [one.id for one in tournaments]
    counted, size = Tally(versions_in(league, ids), ruleset.sides, count_deals(league, ids)), len(ruleset.sides)
    numbers = np.zeros(max(counted.versions) + 1, np.int32)
    numbers[counted.versions] = range(len(counted.versions))
    barred, pairs = (disqualified_versions(league), separated_versions(league)) if with_rulings else ([], [])
    superseded = superseded_deals(league, ids)
    counted.superseded = set(superseded)
    for batch in rated_deals(league, ids, without=superseded):
        if rows := batch if only is None else [row for row in batch if row[0] in only]:
            *sums, circles, results = zip(*rows, strict=True)
            seated = np.frombuffer(b"".join(circles), "<u4").reshape(-1, size)
            seats = np.frombuffer(b"".join(results), _SEAT_RESULT_DTYPE).reshape(-1, size, ruleset.players)
            kept = _mask_deals_allowed_by_rulings(counted, seated, barred, pairs) if barred or pairs else slice(None)
            seated = seated[kept]
            if len(seated):
                counted.add(np.array(sums, np.int64).T[kept], numbers[seated], seats[kept])
    counted.close()
    return counted


def _mask_deals_allowed_by_rulings(
    games: Tally, seated: Integers, barred: list[int], pairs: list[tuple[list[int], list[int]]]
) -> Flags:
    """Return a mask of the deals that no disqualification or separation excludes. Count the excluded games in `games`.

    `seated`, `barred` and `pairs` all hold version ids.
    """

    def has_any(versions: list[int]) -> Flags:
        return np.asarray(np.isin(seated, versions).any(axis=1))

    struck, shared = has_any(barred), np.zeros(len(seated), bool)
    for first, second in pairs:
        shared |= has_any(first) & has_any(second) & ~struck
    games.disqualified_games += int(struck.sum()) * len(games.sides)
    games.separated_games += int(shared.sum()) * len(games.sides)
    return ~(struck | shared)
