"""The rated games of some tournaments, as arrays."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.league.database import LeagueDatabase
from arena.league.deals import count_deals, disqualified_versions, rated_deals, superseded_deals, versions_in
from arena.league.pairs import separated_versions
from arena.league.tournaments import StoredTournament
from arena.ratings import Results
from arena.ratings.matrices import Flags, Floats, Integers
from arena.ratings.results import row_checksums
from arena.ratings.scores import LARGEST_SCORE
from arena.records import Sides
from arena.standings.repeats import Checksums, Repeats, find_repeats

_SEAT = np.dtype([("rank", "u1"), ("fault", "?"), ("score", "<f8"), ("seconds", "<f4"), ("decisions", "<u4")])


@dataclass
class Deals:
    """A row for each deal at each table."""

    labels: Integers
    starts: Integers  # A checksum of its luck and its opening,
    moves: Integers  # and of its moves.
    tournaments: Integers  # Its place among those of the tally. They ascend.
    circles: Integers
    ranks: Integers  # These three are by rotation and side.
    scores: Floats  # After a fault, with what the stand-in made.
    faults: Flags


class Tally:
    """Players are numbered by their place in `versions`. The totals are of their rated games."""

    def __init__(self, versions: list[int], sides: Sides, most_deals: int) -> None:
        self.versions, self.sides = versions, sides
        count, size = len(versions), len(sides)
        self.deals = Deals(
            labels=np.empty(most_deals, np.int64),
            starts=np.empty(most_deals, np.int64),
            moves=np.empty(most_deals, np.int64),
            tournaments=np.empty(most_deals, np.int32),
            circles=np.empty((most_deals, size), np.int32),
            ranks=np.empty((most_deals, size, size), np.uint8),
            scores=np.empty((most_deals, size, size)),
            faults=np.empty((most_deals, size, size), bool),
        )
        self._done = 0
        self.struck_out = 0  # Games of the deals in which a disqualified bot sat. They count for nothing.
        self.separated = 0  # Likewise, of the other deals that two separated bots shared.
        self.superseded: set[int] = set()  # The tournaments that had deals which were played again later.
        self.games, self.seconds, self.decisions = np.zeros((3, count))
        self.places = np.zeros(count)  # In circles. It had each side once for each.
        # These are by player and side. `scores` has what stand-ins made too.
        self._wins, self.scores, self.faults = np.zeros((3, count, size))
        self.lowest, self.highest = np.inf, -np.inf  # Of any side's scores.
        self.top_score_won = 0  # In so many games.
        self.always_level = list(combinations(range(size), 2))  # Sides that had one score in every game.
        self.firsts = np.zeros(size)  # How often each side placed first, alone or not.

    @property
    def played(self) -> int:
        return self._done * len(self.sides)

    def add(self, sums: Integers, circles: Integers, seats: NDArray[Any]) -> None:
        """Of each of some deals: label, starts, moves and tournament; circle; and results by rotation and seat."""
        count, size, deals = len(self.versions), len(self.sides), self.deals
        ranks, faults, scores, seconds, decisions = self._by_side(seats)
        these, turns = slice(self._done, self._done + len(circles)), np.arange(size)
        self._done = these.stop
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
        for by_seat, figure in (self._wins, wins), (self.scores, scores), (self.faults, faults):
            by_seat += np.bincount(cells, figure.ravel(), count * size).reshape(count, size)

        self.lowest, self.highest = min(self.lowest, scores.min()), max(self.highest, scores.max())
        winners = np.take_along_axis(scores, ranks.argmin(axis=2)[:, :, None], axis=2)
        self.top_score_won += ranks[:, :, 0].size - int(((scores > winners) & ~faults).any(axis=2).sum())
        self.always_level = [(a, b) for a, b in self.always_level if np.array_equal(scores[..., a], scores[..., b])]
        self.firsts += first.reshape(-1, size).sum(axis=0)

    def _by_side(self, seats: NDArray[Any]) -> tuple[NDArray[Any], ...]:
        ranks, faults, scores, seconds, decisions = (np.ascontiguousarray(seats[name]) for name in _SEAT.names or ())
        scores = scores.clip(-LARGEST_SCORE, LARGEST_SCORE)
        if len(self.sides) == seats.shape[2]:
            return ranks, faults, scores, seconds, decisions

        def joined(figures: NDArray[Any], how: Any) -> NDArray[Any]:
            return np.ascontiguousarray(np.stack([how(figures[..., side], axis=2) for side in self.sides], axis=2))

        hows = np.min, np.any, np.mean, np.sum, np.sum
        return tuple(map(joined, (ranks, faults, scores, seconds, decisions), hows))

    def close(self) -> None:
        self.deals = Deals(**{name: figures[: self._done] for name, figures in vars(self.deals).items()})

    @cached_property
    def results(self) -> Results:
        return self.results_of(0, self.deals.tournaments.max(initial=0) + 1)

    def results_of(self, first: int, stop: int) -> Results:
        """Of some of the tournaments, by their places among them."""
        deals, size = self.deals, len(self.sides)
        rows = slice(*np.searchsorted(deals.tournaments, (first, stop)))
        if size == 1:
            scores = np.where(deals.faults[rows], -np.inf, deals.scores[rows]).ravel()
            return _placed_by_deal(len(self.versions), deals.circles[rows, 0], scores, deals.labels[rows])
        players, ranks = seated_players(deals.circles[rows]).reshape(-1, size), deals.ranks[rows].reshape(-1, size)
        results = Results(len(self.versions), players, ranks, deals.labels[rows].repeat(size))
        if np.all((evidence := self.repeats.evidence[rows]) == 1):
            return results
        return replace(results, weights=evidence.repeat(size), repeated=(evidence < 1).repeat(size))

    @cached_property
    def repeats(self) -> Repeats:
        """Bots that play alone have none: their scores on the same deals compare exactly, however few those are."""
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
        """By player and side. Alone, the highest score on a deal wins it, if two or more played that deal."""
        if len(self.sides) > 1:
            return self._wins
        shared = (self.results.players >= 0).sum(axis=1) > 1
        return shares_of_wins(replace(self.results, weights=shared.astype(float)))[:, None]


def seated_players(circles: Integers) -> Integers:
    """The players by deal, rotation and side."""
    turns = np.arange(circles.shape[1])
    return circles[:, (turns[:, None] + turns) % len(turns)]


def _placed_by_deal(count: int, players: Integers, scores: Floats, labels: Integers) -> Results:
    """Games that were played alone, as one game for each deal, in which the higher score is the better place."""
    deals, rows, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    order = np.argsort(rows, kind="stable")
    columns = np.arange(len(order)) - (sizes.cumsum() - sizes)[rows[order]]
    seated = np.full((len(deals), sizes.max(initial=1)), -1, np.int32)
    ranks = np.zeros(seated.shape, np.int32)
    seated[rows[order], columns] = players[order]
    ranks[rows[order], columns] = np.unique(-scores, return_inverse=True)[1][order]
    return Results(count, seated, ranks, deals)


def shares_of_wins(results: Results) -> Floats:
    """By player. Those who place first share a game's one win."""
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
    """Read the rated deals of tournaments that share a ruleset. Call it while `league.reading()`.

    `only` has the labels of deals to count. `with_rulings` leaves out the deals of disqualified and separated bots.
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
            seats = np.frombuffer(b"".join(results), _SEAT).reshape(-1, size, ruleset.players)
            kept = _deals_left_by_rulings(counted, seated, barred, pairs) if barred or pairs else slice(None)
            seated = seated[kept]
            if len(seated):
                counted.add(np.array(sums, np.int64).T[kept], numbers[seated], seats[kept])
    counted.close()
    return counted


def _deals_left_by_rulings(
    games: Tally, seated: Integers, barred: list[int], pairs: list[tuple[list[int], list[int]]]
) -> Flags:
    """Mark the deals that no ruling has struck out, and count the games of the others. All lists are of version ids."""

    def has_any(versions: list[int]) -> Flags:
        return np.asarray(np.isin(seated, versions).any(axis=1))

    struck, shared = has_any(barred), np.zeros(len(seated), bool)
    for first, second in pairs:
        shared |= has_any(first) & has_any(second) & ~struck
    games.struck_out += int(struck.sum()) * len(games.sides)
    games.separated += int(shared.sum()) * len(games.sides)
    return ~(struck | shared)
