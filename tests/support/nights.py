"""A tournament on a simulated clock, using the real pairing, schedule and costs, but simulated workers."""

import heapq
from collections import Counter
from dataclasses import dataclass, field
from itertools import count
from math import ceil, inf
from random import Random
from types import SimpleNamespace

from arena.pairing.pairing import Repetition, Terms
from arena.pairing.round_robin import RoundRobin
from arena.referee.heat import HeatReport, SeatReport
from arena.tournament.costs import Costs
from arena.tournament.heat_queue import Capacity
from arena.tournament.rounds import lap_growth_for
from arena.tournament.runner import heat_time_limit
from arena.tournament.schedule import Schedule


@dataclass(frozen=True)
class Bot:
    """A simulated bot, with its seconds to start and its seconds for one game.

    It plays up to `at_once` games in the time of one.
    """

    start: float = 0.01
    game: float = 0.0005
    at_once: int = 1


HEAVY = Bot(1.0, 0.04)
NO_REPEATS = SimpleNamespace(repetition=Repetition)  # The history of a pairing that looks at no results.


@dataclass
class Night:
    """A round-robin tournament on a simulated clock. Call `play`, and then inspect the heats that were played."""

    bots: list[Bot]
    seats: int = 4
    seconds: float = inf
    deals: int | None = None
    workers: int = 2
    room: float = inf  # The maximum number of idle processes on each worker.
    seed: str = "s"
    now: float = 0.0
    costs: Costs = field(default_factory=Costs)
    heats: list = field(default_factory=list)  # Each entry is (end time, table, heat, deal numbers played).

    def play(self):
        pairing = RoundRobin(
            Terms(self.seats, [None] * len(self.bots), self.seed, self.deals, self.seconds < inf), NO_REPEATS
        )
        self._kept, self._rng, current = [{} for _ in range(self.workers)], Random(0), None
        while current := pairing.next_round(range(len(self.bots)), current):
            schedule = Schedule(current.tables, self.costs, lap_growth_for(current))
            self._play_round(current, schedule)
            if not schedule.is_done:
                break
        return self

    def _play_round(self, current, schedule):
        idle, playing, order = list(range(self.workers)), [], count()
        while True:
            kept = [one.keys() for one in self._kept]
            for worker in list(idle):
                if heat := schedule.take(Capacity(kept[worker], kept, self.seconds - self.now)):
                    idle.remove(worker)
                    games, report = self._simulate_heat(heat, self._kept[worker])
                    seconds = report.start_seconds + report.play_seconds + 0.001
                    heapq.heappush(playing, (self.now + seconds, next(order), worker, heat, games, report, seconds))
            if not playing or playing[0][0] > self.seconds:
                return
            self.now, _, worker, heat, games, report, seconds = heapq.heappop(playing)
            idle.append(worker)
            self.costs.add(heat.seating, games, report, seconds)
            schedule.end(heat, heat.numbers[games:])
            self.heats.append((self.now, current.tables[heat.table], heat, heat.numbers[:games]))

    def _simulate_heat(self, heat, kept):
        bots, noise = [self.bots[role.bot] for role in heat.seating], self._rng.uniform(0.85, 1.15)
        window = min(bot.at_once for bot in bots)
        each = noise * sum(bot.game for bot in bots) / window
        games = min(len(heat.numbers), max(window, ceil(heat_time_limit(heat) / each)))
        seats = []
        for role, bot in zip(heat.seating, bots, strict=True):
            starts = kept.pop(role, True)
            kept[role] = False
            seconds = noise * bot.game * ceil(games / min(window, bot.at_once))
            seats.append(
                SeatReport(
                    starts=int(starts), start_seconds=bot.start * starts, seconds=seconds, thinking_seconds=seconds
                )
            )
        crowded = len(kept) > self.room
        while len(kept) > self.room:
            del kept[next(iter(kept))]
        starting, playing = sum(seat.start_seconds for seat in seats), sum(seat.seconds for seat in seats)
        return games, HeatReport(seats, starting, playing, crowded=crowded)

    def games(self, until=inf):
        """Return (table, deal number, rotation) for each game that was played by the time `until`."""
        return [
            (table, number, heat.rotation)
            for end, table, heat, numbers in self.heats
            if end <= until
            for number in numbers
        ]

    def complete(self, until=inf):
        """Return the number of deals that each table had completed by the time `until`."""
        played = Counter()
        for end, table, heat, numbers in self.heats:
            played[table, heat.rotation] += len(numbers) * (end <= until)
        return {table: min(played[table, turn] for turn in range(self.seats)) for table, _ in list(played)}

    def rated(self, until=inf):
        """Return each bot's number of rated games at the time `until`."""
        games = [0] * len(self.bots)
        for table, deals in self.complete(until).items():
            for bot in set(table.circle):
                games[bot] += deals * self.seats
        return games

    @property
    def unrated(self):
        return sum(len(numbers) for *_, numbers in self.heats) - self.seats * sum(self.complete().values())

    @property
    def thinking(self):
        """The share of the workers' time that the bots spent thinking."""
        return sum(self.costs.thinking_seconds.values()) / (self.seconds * self.workers)
