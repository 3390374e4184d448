"""The interface of a pairing. Bots are identified by their places in the field, and a team counts as one seat."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from hashlib import blake2b
from itertools import combinations
from typing import ClassVar, NamedTuple, Protocol, TypeVar

import numpy as np

from arena.errors import BadInputError
from arena.pairing.tables import circles_of
from arena.ratings import Ratings, Results, head_to_head
from arena.ratings.matrices import Floats
from arena.records import Circle, Round, Table

T = TypeVar("T")


class Terms(NamedTuple):
    """What a pairing is told about its tournament."""

    seats: int
    owners: Sequence[int | None]  # By place in the field. Two bots with one owner never share a table.
    seed: str
    deals: int | None = None  # For each table. None means the pairing's usual number,
    endless: bool = False  # unless this says to play until the deadline.
    at_once: int = 1  # A round gives each order of each table at least this many deals, if there are so many.
    by_score: bool = False  # Bots are ranked by their mean scores, and not by their places.
    challengers: Sequence[int] = ()
    options: Mapping[str, int] = {}  # Those that the pairing declares in registry.py.
    separated: Collection[tuple[int, int]] = ()  # Pairs of places, the lower first, that never share a table.


class Played(NamedTuple):
    """The results of one round."""

    deals: int  # How many are complete.
    points: Mapping[int, float]  # The share of opponents that each bot placed above, or its mean score.
    faults: Mapping[int, int]
    apart: Callable[[int, int], bool]  # Whether two bots differ by more than luck.


class Evidence(NamedTuple):
    """What all games in the tournament's standings say. The lists are by place in the field."""

    ratings: Ratings
    players: Sequence[int]  # Each bot's index in `ratings`.
    meetings: Floats  # With the other bots of the field.
    seconds: Floats  # Each bot's thinking time in a game.


class Repetition(NamedTuple):
    """Whether the tournament's tables play the same few games again and again."""

    is_possible: bool = False  # Some do, or the game has so little luck that they may.
    exhausted: Collection[Circle] = ()  # These have shown it beyond doubt. Each is listed in all its rotations.


def meetings_among(results: Results, players: Sequence[int]) -> Floats:
    wins = head_to_head(results, players)
    return np.asarray((wins + wins.T).sum(axis=1))


class History(Protocol):
    """The stored results, for a pairing that goes by them."""

    def rounds(self) -> list[Round]:
        """Return the tournament's rounds so far, the first one first."""

    def played(self, current: Round) -> Played: ...

    def repetition(self) -> Repetition: ...

    def evidence(self, z: float) -> Evidence:
        """Rate the games so far. Two bots are `apart` at `z` standard errors."""


class Pairing(ABC):
    """Chooses a tournament's tables, one round at a time. Storing, scheduling and resuming are done for it."""

    is_uneven: ClassVar[bool] = True  # Some bots may meet stronger opponents than others do.
    is_seeded: ClassVar[bool] = False  # The field comes in the order of the standings.
    needs_every_bot: ClassVar[bool] = False  # The tournament stops if the machine cannot run one of its bots.

    def __init__(self, terms: Terms, history: History) -> None:
        self._terms, self._history, self._seats = terms, history, terms.seats
        self._key = blake2b(terms.seed.encode("utf-8", "surrogatepass"), person=b"pairing").digest()
        self.note = ""  # For the organiser, when play starts.

    @classmethod
    def create(cls, terms: Terms, history: History) -> "Pairing":
        """Return the pairing for a tournament. A subclass may choose a variant that suits the game."""
        return cls(terms, history)

    @classmethod
    def split_field(cls, challengers: list[T], named: list[T]) -> tuple[list[T], list[T]]:
        """Return the challengers and the other bots, given those that an option names and those named directly."""
        return challengers, named

    @classmethod
    def fewest_bots(cls, seats: int) -> int:
        return min(seats, 2)

    @classmethod
    def check_options(cls, options: Mapping[str, int], bots: int) -> None:
        """Raise `BadInputError` if an option does not fit a field of this size."""
        return

    def check_seating(self) -> None:
        """Raise `BadInputError` if no table can be formed."""
        if self._seats > 1 and not self._can_be_seated():
            raise BadInputError(
                f"every table of {self._seats} would seat two bots of one competitor"
                + (
                    ", or two that you have separated"
                    if self._terms.separated
                    else ", and they could signal to each other"
                )
                + ". Add bots to the field, or retire one of each such pair."
            )

    def _can_be_seated(self) -> bool:
        return not all(self._are_kept_apart(*two) for two in combinations(range(len(self._terms.owners)), 2))

    @abstractmethod
    def next_round(self, field: Sequence[int], last: Round | None, unplayed: int = 0) -> Round | None:
        """Choose the next tables for the bots that are still in. If `last` was cut short, `unplayed` deals are left."""

    def is_outdated(self, current: Round, field: Sequence[int]) -> bool:
        """Return whether a round must be cut short, now that only these bots are in."""
        return sorted(current.bots) != sorted(field)

    def is_due(self, current: Round, time_gone: float) -> bool:
        """Return whether a round must end with the deals that it has, now that this share of the time is gone."""
        return False

    def closing_notes(self, field: Sequence[int], names: Sequence[str], is_final: bool) -> Iterator[str]:
        """Yield what the organiser should be told when play ends."""
        yield from ()

    def _are_kept_apart(self, one: int, other: int) -> bool:
        """Return whether two bots may not share a table: they have one owner, or the organiser has separated them."""
        owners = self._terms.owners
        share_an_owner = one != other and owners[one] is not None and owners[one] == owners[other]
        return share_an_owner or (min(one, other), max(one, other)) in self._terms.separated

    @property
    def _keeps_any_apart(self) -> bool:
        known = [owner for owner in self._terms.owners if owner is not None]
        return bool(self._terms.separated) or len(set(known)) < len(known)


class MatchPairing(Pairing):
    """A pairing in whose rounds each bot sits at one table at most, and each table plays a set number of deals."""

    is_seeded = True
    _DEFAULT_DEALS = 100
    _TIME_SHARED = 0.85  # Among the rounds. The rest is for completing the deals that the last round has begun.

    @property
    def _deals_each(self) -> int:
        return self._terms.deals or self._DEFAULT_DEALS

    def is_outdated(self, current: Round, field: Sequence[int]) -> bool:
        return not {bot for table in current.tables for bot in table.circle} <= set(field)

    def is_due(self, current: Round, time_gone: float) -> bool:
        """Give each round the same share of the time as it has of the deals, so that the last one is played too."""
        return time_gone > self._TIME_SHARED * current.reached / (current.reached + (current.later or 0))

    def _tables_of(self, groups: Sequence[Sequence[int]]) -> list[Table]:
        """Seat each group of bots. The different orders in which a group can sit share its deals."""
        deals, tables = self._deals_each, list[Table]()
        for group in groups:
            circles = [(bot,) for bot in group] if self._seats == 1 else circles_of(group, self._seats)[:deals]
            for index, circle in enumerate(circles):
                share = deals if self._seats == 1 else len(range(index, deals, len(circles)))
                tables.append(Table(len(tables), circle, 0, share, 1))
        return tables
