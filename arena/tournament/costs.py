"""Measure how long each bot takes to start and to play.

The schedule uses these timings to estimate the length of a heat, and the final report uses them to say where the time
went.
"""

from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass

from arena.records import Program, Seating
from arena.referee.heat import HeatReport

_MIN_DEALS_PER_HEAT_WITH_NETWORK_BOT = 64
# A bot counts as playing games concurrently if a heat takes less than this share of the time that its games would take
# one by one.
_MAX_TIME_RATIO_FOR_CONCURRENT_GAMES = 0.6
_WEIGHT_OF_EARLIER_HEATS = 0.7  # The weight that earlier heats keep each time another heat ends.


@dataclass
class _DecayingMean:
    """A running mean of seconds in which recent heats and larger heats have more weight."""

    seconds: float = 0.0
    count: float = 0.0

    def add(self, seconds: float, count: float = 1) -> None:
        self.seconds, self.count = (
            _WEIGHT_OF_EARLIER_HEATS * self.seconds + seconds,
            _WEIGHT_OF_EARLIER_HEATS * self.count + count,
        )

    @property
    def mean(self) -> float:
        return self.seconds / self.count


class _MeanSecondsByBot:
    """A running mean of seconds for each bot. A bot that has not been measured gets the average of the others."""

    def __init__(self) -> None:
        self.known: dict[int, _DecayingMean] = {}
        self._sum_of_means = 0.0

    def add(self, bot: int, seconds: float, count: float = 1) -> None:
        recent = self.known.get(bot) or _DecayingMean()
        self.forget(bot)
        recent.add(seconds, count)
        self.known[bot] = recent
        self._sum_of_means += recent.mean

    def forget(self, bot: int) -> None:
        if recent := self.known.pop(bot, None):
            self._sum_of_means -= recent.mean

    @property
    def mean(self) -> float:
        return max(self._sum_of_means, 0.0) / (len(self.known) or 1)

    def __getitem__(self, bot: int) -> float:
        return self.known[bot].mean if bot in self.known else self.mean


class Costs:
    """The measured times of the bots in a run, and estimates for future heats.

    All times are in seconds on one worker. Bots are identified by number.
    """

    def __init__(self) -> None:
        self.start = _MeanSecondsByBot()
        self._seat_seconds = _MeanSecondsByBot()  # The time that one seat of each bot adds to a game.
        # The same time in a heat of only one game. It is far higher for a bot that answers many turns at once.
        self._single_game_seat_seconds = _MeanSecondsByBot()
        self._recent_dispatch_seconds: deque[float] = deque(maxlen=9)
        self._restart_seconds_per_heat = _DecayingMean(0.0, 1.0)
        self.crowded = False  # True once idle processes have been ended to free memory.
        self.starts = 0
        self._games_played = 0
        self.total_seconds = self.start_seconds = 0.0
        self.core_wait = 0.0  # The time in which a worker and its bots were ready to run but had no free core.
        self.thinking_seconds: defaultdict[int, float] = defaultdict(float)
        self.network_bots: set[int] = set()  # Bots that are assumed to spend most of their time waiting for a server.
        self.games_offered: dict[int, int] = {}  # How many games each bot has offered to play at once.

    def note_programs(self, programs: Mapping[int, Program]) -> None:
        """Record which bots have network access. Those bots are assumed to spend most of their time waiting."""
        self.network_bots = {bot for bot, program in programs.items() if program.grants.network}

    @property
    def min_deals_per_heat(self) -> int:
        """The minimum number of deals for a heat.

        It is higher if a bot uses the network, because such a bot waits no longer for many games than for one.
        """
        return _MIN_DEALS_PER_HEAT_WITH_NETWORK_BOT if self.network_bots else 1

    def add(self, seating: Seating, games: int, report: HeatReport, seconds: float) -> None:
        """Update the timings with a finished heat. `seconds` is the heat's duration, as the runner measured it."""
        self.crowded |= report.crowded
        # If no process was started, the reported start time was only spent waking processes.
        starting = report.start_seconds if any(seat.starts for seat in report.seats) else 0.0
        self._recent_dispatch_seconds.append(max(seconds - starting - report.play_seconds, 0.0))
        # Start time is an overhead of each heat only when memory is short. Otherwise each process starts once, however
        # the deals are divided.
        self._restart_seconds_per_heat.add(report.start_seconds * self.crowded)
        between_turns = max(report.play_seconds - sum(seat.seconds for seat in report.seats), 0.0) / len(seating)
        self.games_offered |= {
            role.bot: seat.games for role, seat in zip(seating, report.seats, strict=True) if seat.games
        }
        at_once = min(self.min_deals_per_heat, *(self.games_offered.get(role.bot, 1) for role in seating))
        for (bot, _, _), seat in zip(seating, report.seats, strict=True):
            if seat.start_seconds:
                self.start.add(bot, seat.start_seconds)
            cost = seat.seconds + between_turns
            # A network bot that handled these games concurrently would have played a full heat in the same time.
            overlaps = (
                bot in self.network_bots
                and games > 1
                and cost < _MAX_TIME_RATIO_FOR_CONCURRENT_GAMES * games * self._single_game_seat_seconds[bot]
            )
            self._seat_seconds.add(bot, cost, max(games, at_once * overlaps))
            if games == 1:
                self._single_game_seat_seconds.add(bot, cost)
            self.thinking_seconds[bot] += seat.thinking_seconds
            self.starts += seat.starts
        self._games_played += games
        self.total_seconds += seconds
        self.start_seconds += (
            report.start_seconds - report.start_wait + sum(seat.restart_seconds for seat in report.seats)
        )
        self.core_wait += report.start_wait + report.play_wait

    def forget(self, bot: int) -> None:
        """Discard the timings of a bot that will not play again, so that they do not affect later estimates."""
        for costs in (self.start, self._seat_seconds, self._single_game_seat_seconds):
            costs.forget(bot)

    @property
    def overhead(self) -> float:
        """The fixed time in seconds that every heat takes, however few games it has."""
        return min(self._recent_dispatch_seconds, default=0.0) + self._restart_seconds_per_heat.mean

    @property
    def deals_per_bot(self) -> float:
        """The average number of deals that a bot has played so far.

        This equals the games divided by the bots, because a deal among n bots adds n games and gives each bot one deal.
        """
        return self._games_played / max(len(self._seat_seconds.known), 1)

    def is_measured(self, seating: Seating) -> bool:
        """Return whether the playing time of every bot in a seating has been measured."""
        return all(role.bot in self._seat_seconds.known for role in seating)

    def estimate_play_seconds(self, seating: Seating, games: int) -> float:
        """Estimate the seconds that a seating needs to play a number of games, not counting start-up."""
        each = sum(self._seat_seconds[role.bot] for role in seating)
        return max(sum(self._single_game_seat_seconds[role.bot] for role in seating), each) + (games - 1) * each

    def seconds_per_game(self, bot: int) -> float | None:
        """Return the seconds that one seat of this bot adds to a game, or None if it has not been measured."""
        return self._seat_seconds[bot] if bot in self._seat_seconds.known else None

    def mean_game_seconds(self, seats: int) -> float:
        """Return the estimated seconds for one game between average bots in a heat of many games."""
        return max(seats * self._seat_seconds.mean, 1e-6)

    def mean_single_game_seconds(self, seats: int) -> float:
        """Return the estimated seconds for one game between average bots in a heat of only that game."""
        return seats * self._single_game_seat_seconds.mean
