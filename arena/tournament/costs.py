"""What each bot has cost in heats so far: for guessing at the next heat, and for saying where the time went."""

from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass

from arena.records import Program, Seating
from arena.referee.heat import HeatReport

_DEALS_FOR_A_WAITING_BOT = 64
_OVERLAP = 0.6  # Of the time that its games would have taken one by one.
_MEMORY = 0.7  # The weight that earlier heats keep when another ends.


@dataclass
class _Recent:
    """A mean in which later heats, and larger ones, count for more."""

    seconds: float = 0.0
    count: float = 0.0

    def add(self, seconds: float, count: float = 1) -> None:
        self.seconds, self.count = _MEMORY * self.seconds + seconds, _MEMORY * self.count + count

    @property
    def mean(self) -> float:
        return self.seconds / self.count


class _ByBot:
    """A bot that has not been measured is taken to be like those that have."""

    def __init__(self) -> None:
        self.known: dict[int, _Recent] = {}
        self._sum = 0.0

    def add(self, bot: int, seconds: float, count: float = 1) -> None:
        recent = self.known.get(bot) or _Recent()
        self.forget(bot)
        recent.add(seconds, count)
        self.known[bot] = recent
        self._sum += recent.mean

    def forget(self, bot: int) -> None:
        if recent := self.known.pop(bot, None):
            self._sum -= recent.mean

    @property
    def mean(self) -> float:
        return max(self._sum, 0.0) / (len(self.known) or 1)

    def __getitem__(self, bot: int) -> float:
        return self.known[bot].mean if bot in self.known else self.mean


class Costs:
    """In seconds of one worker. Bots go by number."""

    def __init__(self) -> None:
        self.start = _ByBot()
        self._game = _ByBot()  # Of one seat.
        self._lone_game = _ByBot()  # In a heat of one game. It is far more for a bot that answers many turns at once.
        self._delays: deque[float] = deque(maxlen=9)
        self._restarting = _Recent(0.0, 1.0)
        self.crowded = False  # Processes have been ended for want of room.
        self.starts = 0
        self._games = 0
        self.total_seconds = self.start_seconds = 0.0
        self.core_wait = 0.0  # The time in which a worker and its bots were ready to run, and had no core.
        self.thinking_seconds: defaultdict[int, float] = defaultdict(float)
        self.waiting: set[int] = set()  # Bots that are taken to wait for a server in most of their time.
        self.games_offered: dict[int, int] = {}  # To play at once.

    def note_programs(self, programs: Mapping[int, Program]) -> None:
        self.waiting = {bot for bot, program in programs.items() if program.grants.network}

    @property
    def least_deals(self) -> int:
        """For a heat. A bot that waits takes no longer for many games than for one."""
        return _DEALS_FOR_A_WAITING_BOT if self.waiting else 1

    def add(self, seating: Seating, games: int, report: HeatReport, seconds: float) -> None:
        """Count a heat that took `seconds` as the arena saw it."""
        self.crowded |= report.crowded
        starting = report.start_seconds if any(seat.starts for seat in report.seats) else 0.0  # Otherwise only waking.
        self._delays.append(max(seconds - starting - report.play_seconds, 0.0))
        # Where all processes are kept, a start is paid once, however the heats are cut.
        self._restarting.add(report.start_seconds * self.crowded)
        between_turns = max(report.play_seconds - sum(seat.seconds for seat in report.seats), 0.0) / len(seating)
        self.games_offered |= {
            role.bot: seat.games for role, seat in zip(seating, report.seats, strict=True) if seat.games
        }
        at_once = min(self.least_deals, *(self.games_offered.get(role.bot, 1) for role in seating))
        for (bot, _, _), seat in zip(seating, report.seats, strict=True):
            if seat.start_seconds:
                self.start.add(bot, seat.start_seconds)
            cost = seat.seconds + between_turns
            # A bot that has been seen to wait for several games together would have played a full heat in that time.
            overlaps = bot in self.waiting and games > 1 and cost < _OVERLAP * games * self._lone_game[bot]
            self._game.add(bot, cost, max(games, at_once * overlaps))
            if games == 1:
                self._lone_game.add(bot, cost)
            self.thinking_seconds[bot] += seat.thinking_seconds
            self.starts += seat.starts
        self._games += games
        self.total_seconds += seconds
        self.start_seconds += (
            report.start_seconds - report.start_wait + sum(one.restart_seconds for one in report.seats)
        )
        self.core_wait += report.start_wait + report.play_wait

    def forget(self, bot: int) -> None:
        """It plays no more, so it says nothing of the heats to come."""
        for costs in (self.start, self._game, self._lone_game):
            costs.forget(bot)

    @property
    def overhead(self) -> float:
        """Of any heat, however few its games."""
        return min(self._delays, default=0.0) + self._restarting.mean

    @property
    def deals_per_bot(self) -> float:
        """The mean of the bots' deals so far. A deal of n bots adds n games, and adds one deal to each of the n."""
        return self._games / max(len(self._game.known), 1)

    def is_measured(self, seating: Seating) -> bool:
        return all(role.bot in self._game.known for role in seating)

    def play(self, seating: Seating, games: int) -> float:
        each = sum(self._game[role.bot] for role in seating)
        return max(sum(self._lone_game[role.bot] for role in seating), each) + (games - 1) * each

    def game_of(self, bot: int) -> float | None:
        """Return the seconds that one seat of this bot adds to a game, or None if it has not been measured."""
        return self._game[bot] if bot in self._game.known else None

    def mean_game(self, seats: int) -> float:
        return max(seats * self._game.mean, 1e-6)

    def mean_lone_game(self, seats: int) -> float:
        return seats * self._lone_game.mean
