"""The tables of a round-robin: which bots sit together, and in what seating order.

Bots are numbered from 0. To *shift* a table is to add the same amount to each bot's number, modulo the number of bots.
An *orbit* is one table together with all its shifts. Every bot plays equally often within an orbit. Who meets whom then
depends only on the *gaps*, which are the differences between the bots' numbers. So even a large field is quick to
balance, and takes little memory.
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

_MAX_TABLES_TO_PLAY_ALL_COMBINATIONS = (
    130  # With more tables than this, starting their processes would cost more than their games.
)
GAMES_FOR_EACH_BOT = 1000
_MAX_BALANCE_SEARCH_STEPS = (
    100_000  # The search for balanced tables usually ends much sooner. This many steps take about a second.
)


class TableSet(ABC):
    """A numbered set of tables for a field. A team counts as one seat.

    Each table has `orders` seating orders, which take turns to play its deals.
    """

    bots: int
    seats: int
    orders: int
    orbits: list[range]

    def __len__(self) -> int:
        return self.orbits[-1].stop

    @abstractmethod
    def circle(self, table: int, deal: int) -> Circle:
        """Return the seating order in which a table plays the deal with this number."""

    @property
    @abstractmethod
    def default_deals(self) -> int:
        """The number of deals that each table plays if the organiser gives no number."""

    def tables_with_clash(self, clash: Callable[[int, int], bool]) -> set[int]:
        """Return the numbers of the tables that seat two bots for which `clash` returns True."""
        return {
            table for table in range(len(self)) if any(clash(*two) for two in combinations(self.circle(table, 0), 2))
        }


class Tables(TableSet):
    """The tables of a round-robin, chosen so that the bots' games, meetings and neighbours are balanced."""

    def __init__(self, bots: int, seats: int) -> None:
        self.bots, self.seats = bots, seats
        self._seating_orders_by_table: list[list[Circle]] = []
        self._orbit_starts: list[tuple[Circle, int]] = []  # Each orbit's first seating order and its number of tables.
        if seats == 1:
            self._seating_orders_by_table, lengths = [[(bot,)] for bot in range(bots)], [bots]
        elif bots <= seats:
            self._seating_orders_by_table = _tables_seating_every_bot(bots, seats)
            lengths = [len(self._seating_orders_by_table)]
        elif seats > 2 and comb(bots, seats) <= _MAX_TABLES_TO_PLAY_ALL_COMBINATIONS:
            orbits = _all_tables_by_orbit(bots, seats)
            self._seating_orders_by_table = _choose_seating_orders_for_tables(
                [table for orbit in orbits for table in orbit], bots
            )
            lengths = [len(orbit) for orbit in orbits]
        else:
            self._orbit_starts = (
                _orbits_for_two_seats(bots) if seats == 2 else _choose_balanced_sample_of_orbits(bots, seats)
            )
            lengths = [length for _, length in self._orbit_starts]
        self.orders = len(self._seating_orders_by_table[0]) if self._seating_orders_by_table else 1
        self.orbits = [range(start := sum(lengths[:index]), start + length) for index, length in enumerate(lengths)]
        self._cached_shift_orders: dict[int, list[int]] = {}

    def circle(self, table: int, deal: int) -> Circle:
        if self._seating_orders_by_table:
            return self._seating_orders_by_table[table][deal % self.orders]
        orbit, place = divmod(table, self.bots)  # Only the last orbit can be short.
        first, length = self._orbit_starts[orbit]
        spreads = self._cached_shift_orders  # A tournament in another thread may replace the attribute.
        if orbit not in spreads:
            spreads = self._cached_shift_orders = {orbit: _order_shifts_for_balance(first, length, self.bots)}
        return _shift_bot_numbers(first, spreads[orbit][place], self.bots)

    @property
    def default_deals(self) -> int:
        """The number of deals per table that gives each bot about `GAMES_FOR_EACH_BOT` games."""
        games_for_each_deal = len(self) * self.seats * min(self.bots, self.seats) / self.bots
        return self.orders * max(1, round(GAMES_FOR_EACH_BOT / games_for_each_deal / self.orders))


@lru_cache(maxsize=2)
def tables_for(bots: int, seats: int) -> Tables:
    """Return the tables of a round-robin. They are cached, because a large field takes tenths of a second."""
    return Tables(bots, seats)


def seating_orders_of(bots: Sequence[int], seats: int) -> list[Circle]:
    """Return the different seating orders in which these bots can fill one table, to be used in turn.

    There must be at least two bots, and no more bots than seats.
    """
    tables = tables_for(len(bots), seats)
    orders = [tables.circle(table, order) for order in range(tables.orders) for table in range(len(tables))]
    return [tuple(bots[place] for place in circle) for circle in orders]


def _shift_bot_numbers(circle: Circle, by: int, bots: int) -> Circle:
    return tuple((bot + by) % bots for bot in circle)


def _order_shifts_for_balance(first: Circle, length: int, bots: int) -> list[int]:
    """Return the shifts of an orbit in an order that keeps the bots' games nearly equal wherever play stops.

    The shifts are grouped into passes in which no bot sits twice.
    """
    left, order = list(range(length)), []
    while left:
        seated: set[int] = set()
        later = []
        for by in left:
            table = _shift_bot_numbers(first, by, bots)
            if seated.isdisjoint(table):
                seated.update(table)
                order.append(by)
            else:
                later.append(by)
        left = later
    return order


def _tables_seating_every_bot(bots: int, seats: int) -> list[list[Circle]]:
    """Return the seating orders of each table for a field that has no more bots than seats.

    The bots take turns to fill the spare seats. A bot's seats are adjacent, so that no two rotations are the same.
    """
    spare = seats % bots
    tables = []
    for start in range(0, bots, gcd(bots, spare)):
        copies = [seats // bots + ((bot - start) % bots < spare) for bot in range(bots)]
        tables.append(
            [
                tuple(bot for bot in order for _ in range(copies[bot]))
                for order in _seating_orders_with_balanced_neighbours(bots)
            ]
        )
    return tables


def _seating_orders_with_balanced_neighbours(bots: int) -> list[Circle]:
    """Return seating orders in which each bot follows each other bot equally often (Walecki's construction)."""
    if bots == 2:
        return [(0, 1)]
    rest = bots - 1
    path = [(step + 1) // 2 * (1 if step % 2 else -1) for step in range(rest)]
    circles = [(rest, *_shift_bot_numbers(tuple(path), by, rest)) for by in range(rest)]
    return circles if bots % 2 else [one for circle in circles for one in (circle, circle[::-1])]


def _all_tables_by_orbit(bots: int, seats: int) -> list[list[Circle]]:
    """Return every possible table, grouped into orbits."""
    firsts = {_canonical_table_of_orbit(table, bots) for table in combinations(range(bots), seats)}
    orbits = []
    for first in _order_orbits_for_even_meetings(sorted(firsts), bots):
        length = next(by for by in count(1) if set(_shift_bot_numbers(first, by, bots)) == set(first))
        orbits.append([_shift_bot_numbers(first, by, bots) for by in _order_shifts_for_balance(first, length, bots)])
    return orbits


def _canonical_table_of_orbit(table: Circle, bots: int) -> Circle:
    return min(tuple(sorted(_shift_bot_numbers(table, -bot, bots))) for bot in table)


def _orbits_for_two_seats(bots: int) -> list[tuple[Circle, int]]:
    """Return the first table and the length of each orbit, for a game with two seats."""
    gaps = range(1, min(bots // 2, GAMES_FOR_EACH_BOT // 4) + 1)
    return [((0, gap), gap if 2 * gap == bots else bots) for gap in gaps]


def adjacent_pairs(circle: Circle) -> Iterator[tuple[int, int]]:
    """Return each pair (bot, the bot that sits after it) in a seating order, including the last bot with the first."""
    return zip(circle, circle[1:] + circle[:1], strict=True)


def _bot_number_differences(pairs: Iterable[Sequence[int]], bots: int) -> list[int]:
    return [(pair[1] - pair[0]) % bots for pair in pairs]


class _SeatingBalanceSearch(NamedTuple):
    """A random search for seating orders in which certain things, such as pairs of neighbours, occur equally often."""

    keys_to_count: Callable[[Circle], list[Hashable]]  # Lists the things that should occur equally often.
    vary: Callable[[Circle, Random], Circle]  # Makes a small random change to a seating order.
    is_even_enough: Callable[[Counter[Hashable]], bool]  # Says whether the counts are even enough to stop.

    def even_out(self, circles: list[Circle], tries: int) -> Counter[Hashable]:
        """Change the seating orders in place, one at a time, until the counts are even enough. Return the counts.

        The search lowers the sum of the squared counts. It is simulated annealing at a fixed temperature: a change for
        the worse is sometimes kept, to escape a local minimum.
        """
        rng = Random(0)  # Only `random()` is used, because Python keeps its sequence the same in every release.
        counts = Counter(key for circle in circles for key in self.keys_to_count(circle))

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
            if index == 0 and self.is_even_enough(counts):
                break
            changed = self.vary(circles[index], rng)
            old, new = self.keys_to_count(circles[index]), self.keys_to_count(changed)
            if rng.random() < 0.05 ** max(exchange(old, new), 0):
                circles[index] = changed
            else:
                exchange(new, old)
        return counts


def _min_and_max_count(counts: Counter[Hashable], keys: Iterable[Hashable]) -> tuple[int, int]:
    numbers = [counts[key] for key in keys]
    return min(numbers), max(numbers)


def _move_one_bot_at_random(circle: Circle, rng: Random) -> Circle:
    bots = list(circle)
    bots.insert(int(rng.random() * len(circle)), bots.pop(int(rng.random() * len(circle))))
    return tuple(bots)


def _choose_seating_orders_for_tables(tables: list[Circle], bots: int) -> list[list[Circle]]:
    """Choose seating orders for each table, using as few as it takes to balance which bot follows which."""

    def is_even_enough(counts: Counter[Hashable]) -> bool:
        least, most = _min_and_max_count(counts, permutations(range(bots), 2))
        return most - least <= 1

    search = _SeatingBalanceSearch(lambda circle: list(adjacent_pairs(circle)), _move_one_bot_at_random, is_even_enough)
    for orders in range(1, 7):
        circles = [table if order % 2 else table[::-1] for table in tables for order in range(orders)]
        least, most = _min_and_max_count(
            search.even_out(circles, _MAX_BALANCE_SEARCH_STEPS // 20), permutations(range(bots), 2)
        )
        if most <= 1.5 * least:
            break
    return [circles[start : start + orders] for start in range(0, len(circles), orders)]


def _choose_balanced_sample_of_orbits(bots: int, seats: int) -> list[tuple[Circle, int]]:
    """Choose a balanced sample of orbits for a field that is too large to play every possible table.

    There are enough for each bot to follow each other bot at two or three tables, if that fits within a bot's default
    number of games. Return each orbit's first table and its length.
    """
    wanted = max(1, min(ceil(2.3 * (bots - 1) / seats), GAMES_FOR_EACH_BOT // seats**2))

    def keys_to_count(circle: Circle) -> list[Hashable]:
        # Neighbours are counted under negative gaps. They count double, because they are harder to balance.
        follows = [-gap for gap in _bot_number_differences(adjacent_pairs(circle), bots)]
        return [*_bot_number_differences(permutations(circle, 2), bots), *follows, *follows]

    def vary(circle: Circle, rng: Random) -> Circle:
        newcomer, place = int(rng.random() * bots), int(rng.random() * seats)
        if newcomer in circle or rng.random() < 0.3:
            return _move_one_bot_at_random(circle, rng)
        return (*circle[:place], newcomer, *circle[place + 1 :])

    def is_even_enough(counts: Counter[Hashable]) -> bool:
        (met, most_met), (followed, most_followed) = (
            _min_and_max_count(counts, range(way, way * bots, way)) for way in (1, -1)
        )
        return most_met - met <= (2 if met > 3 else 1) and most_followed - followed <= 2

    circles = [tuple(range(seats))] * wanted
    _SeatingBalanceSearch(keys_to_count, vary, is_even_enough).even_out(
        circles, _MAX_BALANCE_SEARCH_STEPS * 6 // seats**2
    )
    return [(circle, bots) for circle in _order_orbits_for_even_meetings(circles, bots)]


def _order_orbits_for_even_meetings(circles: list[Circle], bots: int) -> Iterator[Circle]:
    """Yield the orbits' first tables in the order that keeps the bots' meetings most even at every point."""
    met: Counter[int] = Counter()
    left = [(circle, Counter(_bot_number_differences(permutations(circle, 2), bots))) for circle in circles]
    while left:
        best = min(left, key=lambda one: sum(times * (2 * met[gap] + times) for gap, times in one[1].items()))
        left.remove(best)
        met += best[1]
        yield best[0]
