"""The base classes of all pairings, and the data that a pairing is given.

Bots are identified by their places in the field, and a team counts as one seat.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from hashlib import blake2b
from itertools import combinations
from typing import ClassVar, NamedTuple, Protocol, TypeVar

import numpy as np

from arena.errors import BadInputError
from arena.pairing.tables import seating_orders_of
from arena.ratings import Ratings, Results, head_to_head
from arena.ratings.matrices import Floats
from arena.records import Circle, Round, Table

T = TypeVar("T")


class Terms(NamedTuple):
    """The settings of a tournament that a pairing needs, such as the number of seats, the seed and the bots' owners."""

    seats: int
    owners: Sequence[int | None]  # The owner of each bot. Two bots with the same owner never share a table.
    seed: str
    deals: int | None = None  # The deals for each table. None means the pairing's default, unless `endless` is set.
    endless: bool = False  # If `deals` is None, play until the deadline.
    at_once: int = 1  # A round gives each seating order of each table at least this many deals, if enough are left.
    by_score: bool = False  # Bots are ranked by their mean scores, and not by their places.
    challengers: Sequence[int] = ()
    options: Mapping[str, int] = {}  # The options that the pairing declares in registry.py.
    separated: Collection[tuple[int, int]] = ()  # Pairs of places, the lower first, that never share a table.


class Played(NamedTuple):
    """The results of one round: the number of complete deals, and each bot's points and faults."""

    deals: int  # The number of complete deals.
    points: Mapping[int, float]  # The share of opponents that each bot placed above, or its mean score.
    faults: Mapping[int, int]
    apart: Callable[[int, int], bool]  # Returns whether two bots differ by more than randomness explains.


class Evidence(NamedTuple):
    """The bots' ratings, meetings and thinking times, from all games in the tournament's standings table.

    The sequences are indexed by place in the field.
    """

    ratings: Ratings
    players: Sequence[int]  # Each bot's index in `ratings`.
    meetings: Floats  # The number of each bot's meetings with the other bots of the field.
    seconds: Floats  # Each bot's thinking time per game.


class Repetition(NamedTuple):
    """A report on whether a tournament's tables play the same few games again and again."""

    is_possible: bool = False  # Some tables repeat games, or the game has so little randomness that they may.
    # The seating orders that clearly only repeat their games. Each is listed in all its rotations.
    exhausted: Collection[Circle] = ()


def meetings_among(results: Results, players: Sequence[int]) -> Floats:
    """Count how often each of these players has met the others among them."""
    wins = head_to_head(results, players)
    return np.asarray((wins + wins.T).sum(axis=1))


class History(Protocol):
    """The interface through which a pairing reads its tournament's stored rounds and results."""

    def rounds(self) -> list[Round]:
        """Return the tournament's rounds so far, oldest first."""

    def played(self, current: Round) -> Played:
        """Return the results of a round's complete deals."""

    def repetition(self) -> Repetition:
        """Report which of the tournament's tables only repeat their games."""

    def evidence(self, z: float) -> Evidence:
        """Rate the games so far. Two bots count as `apart` if their ratings differ by `z` standard errors."""


class Pairing(ABC):
    """The base class of pairings, which choose a tournament's tables one round at a time.

    The caller stores, schedules and resumes the rounds.
    """

    is_uneven: ClassVar[bool] = True  # Some bots may meet stronger opponents than others do.
    is_seeded: ClassVar[bool] = False  # The field comes in the order of the standings.
    needs_every_bot: ClassVar[bool] = False  # The tournament stops if the machine cannot run one of its bots.

    def __init__(self, terms: Terms, history: History) -> None:
        self._terms, self._history, self._seats = terms, history, terms.seats
        self._seed_hash = blake2b(terms.seed.encode("utf-8", "surrogatepass"), person=b"pairing").digest()
        self.note = ""  # A message to show the organiser when play starts.

    @classmethod
    def create(cls, terms: Terms, history: History) -> "Pairing":
        """Create the pairing for a tournament. A subclass may return a variant that suits the game."""
        return cls(terms, history)

    @classmethod
    def split_field(cls, challengers: list[T], named: list[T]) -> tuple[list[T], list[T]]:
        """Divide the bots into challengers and others, and return both lists.

        `challengers` are the bots that the `challenger` option names, and `named` are the bots that were named
        directly.
        """
        return challengers, named

    @classmethod
    def fewest_bots(cls, seats: int) -> int:
        """Return the minimum number of bots that this pairing needs for tables with this many seats."""
        return min(seats, 2)

    @classmethod
    def check_options(cls, options: Mapping[str, int], bots: int) -> None:
        """Raise `BadInputError` if one of the pairing's options is not valid for a field of this many bots."""
        return

    def check_seating(self) -> None:
        """Raise `BadInputError` if no table can be formed."""
        if self._seats > 1 and not self._can_form_any_table():
            raise BadInputError(
                f"every table of {self._seats} would seat two bots of one competitor"
                + (
                    ", or two that you have separated"
                    if self._terms.separated
                    else ", and they could signal to each other"
                )
                + ". Add bots to the field, or retire one of each such pair."
            )

    def _can_form_any_table(self) -> bool:
        return not all(self._are_kept_apart(*two) for two in combinations(range(len(self._terms.owners)), 2))

    @abstractmethod
    def next_round(self, field: Sequence[int], last: Round | None, unplayed: int = 0) -> Round | None:
        """Choose the next round of tables for the bots in `field`, or return None if the tournament is over.

        `last` is the previous round. If it was cut short, `unplayed` is the number of its deals that were not played.
        """

    def is_outdated(self, current: Round, field: Sequence[int]) -> bool:
        """Return whether the current round must be cut short because only the bots in `field` are still playing."""
        return sorted(current.bots) != sorted(field)

    def is_due(self, current: Round, time_gone: float) -> bool:
        """Return whether the current round has used up its time, and must end with the deals that it has.

        `time_gone` is the share of the time to the deadline that has passed.
        """
        return False

    def closing_notes(self, field: Sequence[int], names: Sequence[str], is_final: bool) -> Iterator[str]:
        """Yield the messages to show the organiser when the tournament ends."""
        yield from ()

    def _are_kept_apart(self, one: int, other: int) -> bool:
        """Return whether two bots may not share a table, because they have the same owner or have been separated."""
        owners = self._terms.owners
        share_an_owner = one != other and owners[one] is not None and owners[one] == owners[other]
        return share_an_owner or (min(one, other), max(one, other)) in self._terms.separated

    @property
    def _has_bots_to_keep_apart(self) -> bool:
        known = [owner for owner in self._terms.owners if owner is not None]
        return bool(self._terms.separated) or len(set(known)) < len(known)


class MatchPairing(Pairing):
    """The base class of the knockout and Swiss pairings.

    In each round, a bot sits at one table at most, and each table plays a fixed number of deals.
    """

    is_seeded = True
    _DEFAULT_DEALS_PER_TABLE = 100
    _SHARE_OF_TIME_FOR_ROUNDS = 0.85  # The rest of the time is for completing the deals that the last round has begun.

    @property
    def _deals_per_table(self) -> int:
        return self._terms.deals or self._DEFAULT_DEALS_PER_TABLE

    def is_outdated(self, current: Round, field: Sequence[int]) -> bool:
        return not {bot for table in current.tables for bot in table.circle} <= set(field)

    def is_due(self, current: Round, time_gone: float) -> bool:
        """Return whether the current round has used up its time.

        Each round's share of the time equals its share of the deals, so that the last round is played too.
        """
        return time_gone > self._SHARE_OF_TIME_FOR_ROUNDS * current.reached / (current.reached + (current.later or 0))

    def _make_tables_for_groups(self, groups: Sequence[Sequence[int]]) -> list[Table]:
        """Make the tables for these groups of bots. A group's deals are divided among its different seating orders."""
        deals, tables = self._deals_per_table, list[Table]()
        for group in groups:
            circles = [(bot,) for bot in group] if self._seats == 1 else seating_orders_of(group, self._seats)[:deals]
            for index, circle in enumerate(circles):
                share = deals if self._seats == 1 else len(range(index, deals, len(circles)))
                tables.append(Table(len(tables), circle, 0, share, 1))
        return tables
