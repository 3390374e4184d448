"""A gauntlet: challengers sit at every table, and the others share the other seats as they would in a round-robin."""

from collections.abc import Sequence
from itertools import combinations

from arena.errors import BadInputError
from arena.hints import setting
from arena.pairing.pairing import History, Pairing, T, Terms
from arena.pairing.round_robin import RoundRobin
from arena.pairing.tables import GAMES_FOR_EACH_BOT, TableSet, tables_for
from arena.records import Circle


class Gauntlet(RoundRobin):
    """Challengers sit together if that leaves a seat, and if no two have one owner. Else each has tables of its own."""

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

    def _can_play(self, field: Sequence[int]) -> bool:
        return bool(self._lineups(field))

    def _tables(self, bots: Sequence[int]) -> TableSet:
        return _GauntletTables(len(bots), self._seats, self._lineups(bots))

    def _lineups(self, bots: Sequence[int]) -> list[tuple[Circle, list[int]]]:
        """Return each group of challengers that sits together, with its opponents. All are places in `bots`."""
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
    def __init__(self, bots: int, seats: int, lineups: list[tuple[Circle, list[int]]]) -> None:
        self.bots, self.seats = bots, seats
        self._spare = seats - len(lineups[0][0])
        self._lineups = len(lineups)
        orbits = []
        for group, opponents in lineups:
            theirs = tables_for(len(opponents), self._spare if len(opponents) > 1 else 1)
            orbits += [(place, group, opponents, theirs, orbit) for place, orbit in enumerate(theirs.orbits)]
        self._tables: list[tuple[Circle, list[int], TableSet, int]] = []
        self.orbits = []
        for _, group, opponents, theirs, orbit in sorted(orbits, key=lambda one: one[0]):  # The challengers take turns.
            self.orbits.append(range(len(self._tables), len(self._tables) + len(orbit)))
            self._tables += [(group, opponents, theirs, table) for table in orbit]
        self.orders = max(theirs.orders * theirs.seats for _, _, theirs, _ in self._tables)

    def circle(self, table: int, deal: int) -> Circle:
        """Seat the challengers first. The other bots take turns to sit right after them."""
        group, opponents, theirs, number = self._tables[table]
        order, turn = divmod(deal % self.orders, theirs.seats)
        others = [opponents[place] for place in theirs.circle(number, order)] * (self._spare // theirs.seats)
        return (*group, *others[turn:], *others[:turn])

    @property
    def default_deals(self) -> int:
        """About as many games for each challenger as a round-robin gives each bot."""
        return max(1, round(GAMES_FOR_EACH_BOT * self._lineups / (len(self) * self.seats)))
