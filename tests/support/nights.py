"""A night on a simulated clock: the real pairing, schedule and costs, with workers that only pretend to play."""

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
from arena.tournament.rounds import growth_for
from arena.tournament.runner import time_allowed
from arena.tournament.schedule import Schedule


@dataclass(frozen=True)
class Bot:
    """Seconds to start, and for one seat of one game. `at_once` games cost it no more than one."""

    start: float = 0.01
    game: float = 0.0005
    at_once: int = 1


HEAVY = Bot(1.0, 0.04)
NO_REPEATS = SimpleNamespace(repetition=Repetition)  # The history of a pairing that looks at no results.


@dataclass
class Night:
    bots: list[Bot]
    seats: int = 4
    seconds: float = inf
    deals: int | None = None
    workers: int = 2
    room: float = inf  # For this many idle processes on each worker.
    seed: str = "s"
    now: float = 0.0
    costs: Costs = field(default_factory=Costs)
    heats: list = field(default_factory=list)  # (its end, its table, the heat, the numbers that it played)

    def play(self):
        pairing = RoundRobin(
            Terms(self.seats, [None] * len(self.bots), self.seed, self.deals, self.seconds < inf), NO_REPEATS
        )
        self._kept, self._chance, current = [{} for _ in range(self.workers)], Random(0), None
        while current := pairing.next_round(range(len(self.bots)), current):
            schedule = Schedule(current.tables, self.costs, growth_for(current))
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
                    games, report = self._pretend(heat, self._kept[worker])
                    seconds = report.start_seconds + report.play_seconds + 0.001
                    heapq.heappush(playing, (self.now + seconds, next(order), worker, heat, games, report, seconds))
            if not playing or playing[0][0] > self.seconds:
                return
            self.now, _, worker, heat, games, report, seconds = heapq.heappop(playing)
            idle.append(worker)
            self.costs.add(heat.seating, games, report, seconds)
            schedule.end(heat, heat.numbers[games:])
            self.heats.append((self.now, current.tables[heat.table], heat, heat.numbers[:games]))

    def _pretend(self, heat, kept):
        bots, luck = [self.bots[role.bot] for role in heat.seating], self._chance.uniform(0.85, 1.15)
        window = min(bot.at_once for bot in bots)
        each = luck * sum(bot.game for bot in bots) / window
        games = min(len(heat.numbers), max(window, ceil(time_allowed(heat) / each)))
        seats = []
        for role, bot in zip(heat.seating, bots, strict=True):
            starts = kept.pop(role, True)
            kept[role] = False
            seconds = luck * bot.game * ceil(games / min(window, bot.at_once))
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
        """(table, the deal's number, rotation) of each game."""
        return [
            (table, number, heat.rotation)
            for end, table, heat, numbers in self.heats
            if end <= until
            for number in numbers
        ]

    def complete(self, until=inf):
        """For each table, how many deals it has completed."""
        played = Counter()
        for end, table, heat, numbers in self.heats:
            played[table, heat.rotation] += len(numbers) * (end <= until)
        return {table: min(played[table, turn] for turn in range(self.seats)) for table, _ in list(played)}

    def rated(self, until=inf):
        """Games, by bot."""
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
        return sum(self.costs.thinking_seconds.values()) / (self.seconds * self.workers)
