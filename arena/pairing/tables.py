"""Who sits with whom, and in what order.

Bots are numbered, and tables come in orbits: one table and all its shifts (each number plus one, plus two...). In an
orbit every bot plays equally often. Who meets whom then depends only on the differences between the numbers, which
makes a large field quick to balance and cheap to hold.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations, count, permutations
from math import ceil, comb, gcd
from random import Random
from typing import NamedTuple

from arena.records import Circle

_ALL_COMBINATIONS = 130  # With more tables than this, starting their processes would cost more than their games.
GAMES_FOR_EACH_BOT = 1000
_TRIES = 100_000  # Of the search for even tables, which mostly ends long before. All of them take about a second.


class TableSet(ABC):
    """Numbered tables. Each has `orders` circles, which take its deals in turn. A team is one seat here."""

    bots: int
    seats: int
    orders: int
    orbits: list[range]

    def __len__(self) -> int:
        return self.orbits[-1].stop

    @abstractmethod
    def circle(self, table: int, deal: int) -> Circle: ...

    @property
    @abstractmethod
    def default_deals(self) -> int: ...

    def with_a_clash(self, clash: Callable[[int, int], bool]) -> set[int]:
        """Return the tables that seat two bots for which `clash` is true."""
        return {
            table for table in range(len(self)) if any(clash(*two) for two in combinations(self.circle(table, 0), 2))
        }


class Tables(TableSet):
    """Those of a round-robin."""

    def __init__(self, bots: int, seats: int) -> None:
        self.bots, self.seats = bots, seats
        self._listed: list[list[Circle]] = []
        self._shifted: list[tuple[Circle, int]] = []  # Each orbit's first circle and its number of tables.
        if seats == 1:
            self._listed, lengths = [[(bot,)] for bot in range(bots)], [bots]
        elif bots <= seats:
            self._listed = _everyone_at_once(bots, seats)
            lengths = [len(self._listed)]
        elif seats > 2 and comb(bots, seats) <= _ALL_COMBINATIONS:
            orbits = _all_orbits(bots, seats)
            self._listed = _ordered([table for orbit in orbits for table in orbit], bots)
            lengths = [len(orbit) for orbit in orbits]
        else:
            self._shifted = _pair_orbits(bots) if seats == 2 else _chosen_orbits(bots, seats)
            lengths = [length for _, length in self._shifted]
        self.orders = len(self._listed[0]) if self._listed else 1
        self.orbits = [range(start := sum(lengths[:index]), start + length) for index, length in enumerate(lengths)]
        self._spreads: dict[int, list[int]] = {}

    def circle(self, table: int, deal: int) -> Circle:
        if self._listed:
            return self._listed[table][deal % self.orders]
        orbit, place = divmod(table, self.bots)  # Only the last orbit can be short.
        first, length = self._shifted[orbit]
        spreads = self._spreads  # Another thread's tournament may replace it meanwhile.
        if orbit not in spreads:
            spreads = self._spreads = {orbit: _spread(first, length, self.bots)}
        return _shift(first, spreads[orbit][place], self.bots)

    @property
    def default_deals(self) -> int:
        games_for_each_deal = len(self) * self.seats * min(self.bots, self.seats) / self.bots
        return self.orders * max(1, round(GAMES_FOR_EACH_BOT / games_for_each_deal / self.orders))


@lru_cache(maxsize=2)
def tables_for(bots: int, seats: int) -> Tables:
    """Choosing the tables of a large field takes some tenths of a second."""
    return Tables(bots, seats)


def circles_of(bots: Sequence[int], seats: int) -> list[Circle]:
    """The ways in which these bots sit down together, to be taken in turn. They are two or more, and fit one table."""
    tables = tables_for(len(bots), seats)
    orders = [tables.circle(table, order) for order in range(tables.orders) for table in range(len(tables))]
    return [tuple(bots[place] for place in circle) for circle in orders]


def _shift(circle: Circle, by: int, bots: int) -> Circle:
    return tuple((bot + by) % bots for bot in circle)


def _spread(first: Circle, length: int, bots: int) -> list[int]:
    """An orbit's shifts, in sweeps in which no bot sits twice, so that it is near balance wherever it stops."""
    left, order = list(range(length)), []
    while left:
        seated: set[int] = set()
        later = []
        for by in left:
            table = _shift(first, by, bots)
            if seated.isdisjoint(table):
                seated.update(table)
                order.append(by)
            else:
                later.append(by)
        left = later
    return order


def _everyone_at_once(bots: int, seats: int) -> list[list[Circle]]:
    """Each bot in turn takes a spare seat. A bot's seats are adjacent, so that no two rotations are the same."""
    spare = seats % bots
    tables = []
    for start in range(0, bots, gcd(bots, spare)):
        copies = [seats // bots + ((bot - start) % bots < spare) for bot in range(bots)]
        tables.append([tuple(bot for bot in order for _ in range(copies[bot])) for order in _zigzags(bots)])
    return tables


def _zigzags(bots: int) -> list[Circle]:
    """Circles in which each bot follows each other equally often (Walecki's construction)."""
    if bots == 2:
        return [(0, 1)]
    rest = bots - 1
    path = [(step + 1) // 2 * (1 if step % 2 else -1) for step in range(rest)]
    circles = [(rest, *_shift(tuple(path), by, rest)) for by in range(rest)]
    return circles if bots % 2 else [one for circle in circles for one in (circle, circle[::-1])]


def _all_orbits(bots: int, seats: int) -> list[list[Circle]]:
    firsts = {_least_shift(table, bots) for table in combinations(range(bots), seats)}
    orbits = []
    for first in _evenest_first(sorted(firsts), bots):
        length = next(by for by in count(1) if set(_shift(first, by, bots)) == set(first))
        orbits.append([_shift(first, by, bots) for by in _spread(first, length, bots)])
    return orbits


def _least_shift(table: Circle, bots: int) -> Circle:
    return min(tuple(sorted(_shift(table, -bot, bots))) for bot in table)


def _pair_orbits(bots: int) -> list[tuple[Circle, int]]:
    gaps = range(1, min(bots // 2, GAMES_FOR_EACH_BOT // 4) + 1)
    return [((0, gap), gap if 2 * gap == bots else bots) for gap in gaps]


def _neighbours(circle: Circle) -> Iterator[tuple[int, int]]:
    return zip(circle, circle[1:] + circle[:1], strict=True)


def _gaps(pairs: Iterable[Sequence[int]], bots: int) -> list[int]:
    return [(pair[1] - pair[0]) % bots for pair in pairs]


class _Search(NamedTuple):
    counted: Callable[[Circle], list[Hashable]]  # What should occur equally often.
    varied: Callable[[Circle, Random], Circle]
    even: Callable[[Counter[Hashable]], bool]

    def even_out(self, circles: list[Circle], tries: int) -> Counter[Hashable]:
        """Vary the circles one at a time to lower the sum of squared counts, until they are even enough.

        It is annealing at one temperature: a change for the worse is sometimes kept, to get out of a dead end.
        """
        rng = Random(0)  # Only `random()` is used, whose sequence Python promises to keep.
        counts = Counter(key for circle in circles for key in self.counted(circle))

        def exchange(old: list[Hashable], new: list[Hashable]) -> int:
            change = 0
            for key in old:
                counts[key] -= 1
                change -= counts[key]
            for key in new:
                change += counts[key]
                counts[key] += 1
            return change

        for attempt in range(tries):
            index = attempt % len(circles)
            if index == 0 and self.even(counts):
                break
            varied = self.varied(circles[index], rng)
            old, new = self.counted(circles[index]), self.counted(varied)
            if rng.random() < 0.05 ** max(exchange(old, new), 0):
                circles[index] = varied
            else:
                exchange(new, old)
        return counts


def _extremes(counts: Counter[Hashable], keys: Iterable[Hashable]) -> tuple[int, int]:
    numbers = [counts[key] for key in keys]
    return min(numbers), max(numbers)


def _reseated(circle: Circle, rng: Random) -> Circle:
    bots = list(circle)
    bots.insert(int(rng.random() * len(circle)), bots.pop(int(rng.random() * len(circle))))
    return tuple(bots)


def _ordered(tables: list[Circle], bots: int) -> list[list[Circle]]:
    """As few circles for each table as even out who follows whom."""

    def even(counts: Counter[Hashable]) -> bool:
        least, most = _extremes(counts, permutations(range(bots), 2))
        return most - least <= 1

    search = _Search(lambda circle: list(_neighbours(circle)), _reseated, even)
    for orders in range(1, 7):
        circles = [table if order % 2 else table[::-1] for table in tables for order in range(orders)]
        least, most = _extremes(search.even_out(circles, _TRIES // 20), permutations(range(bots), 2))
        if most <= 1.5 * least:
            break
    return [circles[start : start + orders] for start in range(0, len(circles), orders)]


def _chosen_orbits(bots: int, seats: int) -> list[tuple[Circle, int]]:
    """Enough orbits for each bot to follow each other at two or three tables, within a bot's usual number of games."""
    wanted = max(1, min(ceil(2.3 * (bots - 1) / seats), GAMES_FOR_EACH_BOT // seats**2))

    def counted(circle: Circle) -> list[Hashable]:
        # Who follows whom is counted under the negative gaps, and twice over, as it is the harder to even out.
        follows = [-gap for gap in _gaps(_neighbours(circle), bots)]
        return [*_gaps(permutations(circle, 2), bots), *follows, *follows]

    def varied(circle: Circle, rng: Random) -> Circle:
        newcomer, place = int(rng.random() * bots), int(rng.random() * seats)
        if newcomer in circle or rng.random() < 0.3:
            return _reseated(circle, rng)
        return (*circle[:place], newcomer, *circle[place + 1 :])

    def even(counts: Counter[Hashable]) -> bool:
        (met, most_met), (followed, most_followed) = (_extremes(counts, range(way, way * bots, way)) for way in (1, -1))
        return most_met - met <= (2 if met > 3 else 1) and most_followed - followed <= 2

    circles = [tuple(range(seats))] * wanted
    _Search(counted, varied, even).even_out(circles, _TRIES * 6 // seats**2)
    return [(circle, bots) for circle in _evenest_first(circles, bots)]


def _evenest_first(circles: list[Circle], bots: int) -> Iterator[Circle]:
    """Orbits in the order that keeps meetings most even on the way."""
    met: Counter[int] = Counter()
    left = [(circle, Counter(_gaps(permutations(circle, 2), bots))) for circle in circles]
    while left:
        best = min(left, key=lambda one: sum(times * (2 * met[gap] + times) for gap, times in one[1].items()))
        left.remove(best)
        met += best[1]
        yield best[0]
