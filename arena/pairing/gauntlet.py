"""The gauntlet pairing. A challenger sits at every table, and the other bots share the other seats equally."""

from collections.abc import Sequence
from itertools import combinations

from arena.errors import BadInputError
from arena.hints import setting
from arena.pairing.pairing import History, Pairing, T, Terms
from arena.pairing.round_robin import RoundRobin
from arena.pairing.tables import GAMES_FOR_EACH_BOT, TableSet, tables_for
from arena.records import Circle


class Gauntlet(RoundRobin):
    """A pairing in which one or more challengers play against all the other bots.

    The challengers sit together if that leaves a seat free, and no two of them must be kept apart. Otherwise each
    challenger has its own tables.
    """

    is_uneven = True

    @classmethod
    def create(cls, terms: Terms, history: History) -> Pairing:
        if terms.seats > 1:
            return cls(terms, history)
        pairing = RoundRobin(terms, history)
        pairing.note = "Bots play this game alone, so in a gauntlet all get the same deals, as in a round-robin."
        return pairing

    @classmethod
    def split_field(cls, challengers: list[T], named: list[T]) -> tuple[list[T], list[T]]:
        if not (challengers or named):
            raise BadInputError(
                f"a gauntlet needs a challenger. Name it first, or give {setting('challenger', 'me.py')}."
            )
        return (challengers, named) if challengers else (named[:1], named[1:])

    def check_seating(self) -> None:
        if len(self._terms.challengers) == len(self._terms.owners):
            raise BadInputError(f"every bot is a challenger. Add their opponents, as with {setting('also', 'greedy')}.")
        super().check_seating()

    def _has_enough_bots(self, field: Sequence[int]) -> bool:
        return bool(self._challenger_groups_with_opponents(field))

    def _tables_for_field(self, bots: Sequence[int]) -> TableSet:
        return _GauntletTables(len(bots), self._seats, self._challenger_groups_with_opponents(bots))

    def _challenger_groups_with_opponents(self, bots: Sequence[int]) -> list[tuple[Circle, list[int]]]:
        """Return each group of challengers that sits together, with its possible opponents, as indexes into `bots`."""
        challengers = tuple(place for place, bot in enumerate(bots) if bot in self._terms.challengers)
        others = [place for place, bot in enumerate(bots) if bot not in self._terms.challengers]

        def clash(one: int, other: int) -> bool:
            return self._are_kept_apart(bots[one], bots[other])

        together = 0 < len(challengers) < self._seats and not any(clash(*two) for two in combinations(challengers, 2))
        lineups = [
            (group, [other for other in others if not any(clash(one, other) for one in group)])
            for group in ([challengers] if together else [(one,) for one in challengers])
        ]
        return [(group, opponents) for group, opponents in lineups if opponents]


class _GauntletTables(TableSet):
    """The tables of a gauntlet: each group of challengers, combined with every round-robin table of its opponents."""

    def __init__(self, bots: int, seats: int, lineups: list[tuple[Circle, list[int]]]) -> None:
        self.bots, self.seats = bots, seats
        self._opponent_seats = seats - len(lineups[0][0])
        self._group_count = len(lineups)
        orbits = []
        for group, opponents in lineups:
            opponent_tables = tables_for(len(opponents), self._opponent_seats if len(opponents) > 1 else 1)
            orbits += [
                (place, group, opponents, opponent_tables, orbit) for place, orbit in enumerate(opponent_tables.orbits)
            ]
        self._tables: list[tuple[Circle, list[int], TableSet, int]] = []
        self.orbits = []
        # Sorting by the orbit's index makes the groups of challengers take turns.
        for _, group, opponents, opponent_tables, orbit in sorted(orbits, key=lambda one: one[0]):
            self.orbits.append(range(len(self._tables), len(self._tables) + len(orbit)))
            self._tables += [(group, opponents, opponent_tables, table) for table in orbit]
        self.orders = max(opponent_tables.orders * opponent_tables.seats for _, _, opponent_tables, _ in self._tables)

    def circle(self, table: int, deal: int) -> Circle:
        """Return a table's seating order for a deal. Challengers come first, and the others take turns to be next."""
        group, opponents, opponent_tables, number = self._tables[table]
        order, turn = divmod(deal % self.orders, opponent_tables.seats)
        others = [opponents[place] for place in opponent_tables.circle(number, order)] * (
            self._opponent_seats // opponent_tables.seats
        )
        return (*group, *others[turn:], *others[:turn])

    @property
    def default_deals(self) -> int:
        """The number of deals per table that gives each challenger about as many games as in a round-robin."""
        return max(1, round(GAMES_FOR_EACH_BOT * self._group_count / (len(self) * self.seats)))
