"""Who plays on after a move that is being priced.

What a move is worth depends on how the game goes on. A saved wild is worth nothing to a player who will waste it in the
next turn. So the opponents are the bots that really sat there, and the adviser takes the reviewed seat. The costs of
all differences then add up to the adviser's whole lead. A bot that is too slow, or that fails, is replaced.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from arena.errors import BadInputError
from arena.games.cover_your_assets import CoverYourAssets
from arena.league.bot_refs import BotRef
from arena.league.bots import Version, stored_source
from arena.league.database import LeagueDatabase
from arena.league.games import StoredGame
from arena.programs.errors import BuildError, UnconfinedError
from arena.programs.prepare import Preparer
from arena.programs.source import house_source
from arena.records import GameRecord, Program, Role, Seating
from arena.review.subject import Subject
from arena.text import listed

ADVISER, _STAND_IN = 0, -1  # Their numbers among the programs. A recorded bot has its version's id.
_STAND_INS = {CoverYourAssets.name: "tactician"}  # A quick house bot that plays better than the game's fallback.
_QUICK_SECONDS = 0.0005  # For a decision. With more time, a slower bot will do if it leaves room for so many playouts:
_FEWEST_PLAYOUTS = 8000
_MOST_BOTS = 9  # Of the recorded ones. Each needs a process for every seat on every worker.
_FEWEST_FAULTS, _FAULT_SHARE = 4, 0.1  # A bot is replaced once its faults pass both.


class Lineup:
    """Chooses a bot for each seat of a playout. `programs` has them all by number."""

    def __init__(self, subject: Subject, adviser: str, program: Program) -> None:
        self._subject = subject
        self.programs = {ADVISER: program}
        self._names = {ADVISER: adviser}
        self._usable: set[int] = set()
        self._playouts: Counter[int] = Counter()
        self._faults: Counter[int] = Counter()
        self._own: dict[str, None] = {}  # The names of those that have taken the reviewed seat.
        self._replaced: dict[str, None] = {}  # The opponents that have been replaced.

    async def prepare(
        self, preparer: Preparer, games: Sequence[StoredGame], adviser_pace: float, seconds: float
    ) -> None:
        """Prepare the bots that are quick enough. `seconds` is the time for playouts, summed over the workers."""
        decisions = sum(sum(game.decisions) for game in games) / len(games)
        slowest = max(_QUICK_SECONDS, seconds / _FEWEST_PLAYOUTS / max(decisions / 2, 1))
        if adviser_pace <= slowest:
            self._usable.add(ADVISER)
        if name := _STAND_INS.get(self._subject.ruleset.game.name):
            self._add(_STAND_IN, name, await preparer.require(house_source(name)))
        contest = self._subject.contest
        with LeagueDatabase(contest.folder) as league:
            for version in _quick_bots(games, slowest)[:_MOST_BOTS]:
                with suppress(BadInputError, BuildError, UnconfinedError):
                    grants = contest.grants_of(BotRef(version.name, None, version)) & {"processes"}
                    source = replace(stored_source(league, version), grants=grants)
                    self._add(version.id, version.name, await preparer.prepare_for_here(source))

    def _add(self, number: int, name: str, program: Program) -> None:
        self.programs[number], self._names[number] = program, name
        self._usable.add(number)

    def seats_for(self, game: StoredGame, own: Sequence[int]) -> tuple[Seating, list[int]]:
        """Return the seating of a playout, and the seats that the game's fallback plays in place of a bot."""
        roles, unmanned = [], []
        for seat, version in enumerate(game.bots):
            wanted = (ADVISER, _STAND_IN, version.id) if seat in own else (version.id, _STAND_IN)
            bot = next((one for one in wanted if one in self._usable), None)
            if seat in own:
                self._own[self._name(bot)] = None
            elif bot != version.id:
                self._replaced[version.name] = None
            unmanned += [seat] * (bot is None)
            roles.append(Role(ADVISER if bot is None else bot, seat, 0))  # An unmanned seat's process is sent nothing.
        return tuple(roles), unmanned

    def note(self, seating: Seating, record: GameRecord) -> None:
        """Count a playout's faults, and stop using a bot that has too many."""
        self._playouts.update(role.bot for role in seating)
        for bot in (seating[fault.seat].bot for fault in record.faults):
            self._faults[bot] += 1
            if self._faults[bot] >= max(_FEWEST_FAULTS, _FAULT_SHARE * self._playouts[bot]):
                self._usable.discard(bot)

    def _name(self, bot: int | None) -> str:
        return "the game's fallback" if bot is None else self._names[bot]

    def describe(self) -> Iterator[str]:
        """Say who played on, since the costs depend on it."""
        text = f"After each move, {' and then '.join(self._own)} played on in the seat of {self._subject.version.name}"
        if self._replaced:
            stand_in = self._name(_STAND_IN if _STAND_IN in self._usable else None)
            yield f"{text}. To save time or to avoid faults, {stand_in} stood in for {listed([*self._replaced])}."
        else:
            yield f"{text}{', against the same opponents as in the game' * (len(self._subject.ruleset.sides) > 1)}."
        if ADVISER not in self._usable:
            yield (
                f"{self._names[ADVISER]} is too slow to play on, or failed at it. So the costs are rough, and they"
                " overlap: curing all habits gains less than their sum."
            )


def _quick_bots(games: Sequence[StoredGame], slowest: float) -> list[Version]:
    """Return the bots whose mean decision took at most so long, with the most frequent first."""
    decisions, seconds = Counter[Version](), dict[Version, float]()
    for game in games:
        for version, made, spent in zip(game.bots, game.decisions, game.seconds, strict=True):
            decisions[version] += made
            seconds[version] = seconds.get(version, 0.0) + spent
    return [version for version, made in decisions.most_common() if seconds[version] <= slowest * made]
