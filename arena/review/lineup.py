"""Who plays on after a move that is being priced.

What a move is worth depends on how the game goes on. A saved wild is worth nothing to a player who will waste it in the
next turn. So the opponents are the bots that really sat there, and the adviser takes the reviewed seat. The costs of
all differences then add up to the adviser's whole lead. A bot that is too slow, or that fails, is replaced.

A bot may remember its earlier turns, so it is sent those again before it plays on.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from arena.errors import BadInputError
from arena.games.cover_your_assets import CoverYourAssets
from arena.league.bot_refs import BotRef
from arena.league.bots import Version, stored_source
from arena.league.database import LeagueDatabase
from arena.league.games import StoredGame
from arena.programs.errors import BuildError, UnconfinedError
from arena.programs.prepare import Preparer
from arena.programs.source import Source, house_source
from arena.records import GameRecord, Program, Role, Seating
from arena.review.subject import Subject
from arena.text import listed

ADVISER, STAND_IN = 0, -1  # Their numbers among the programs. A recorded bot has its version's id.
_STAND_INS = {CoverYourAssets.name: "tactician"}  # A quick house bot that plays better than the game's fallback.
_WITHOUT_MEMORY = "random", "greedy", "tactician"  # These house bots need no earlier turns, which halves their work.
_QUICK_SECONDS = 0.0005  # For a decision. With more time, a slower bot will do if it leaves room for so many playouts:
_FEWEST_PLAYOUTS = 8000
_MOST_BOTS = 9  # Of the recorded ones. Each needs a process for every seat on every worker.
_FEWEST_FAULTS, _FAULT_SHARE = 4, 0.1  # A bot is replaced once its faults pass both.


class Seats(NamedTuple):
    """Who sits where in a playout. `following` and `without_bot` are as in a `Script`."""

    seating: Seating
    following: list[int]
    without_bot: list[int]
    own: int | None  # The bot in the reviewed seat, or None for the game's fallback.


class Lineup:
    """Chooses a bot for each seat of a playout. `programs` has them all by number."""

    def __init__(self, subject: Subject, adviser: Source, program: Program) -> None:
        self._subject = subject
        self.programs = {ADVISER: program}
        self._sources = {ADVISER: adviser}
        self._without_memory = {house_source(name).files_digest for name in _WITHOUT_MEMORY}
        self._usable: set[int] = set()
        self._playouts: Counter[int] = Counter()
        self._faults: Counter[int] = Counter()
        self._own: dict[int | None, None] = {}  # The bots that have taken the reviewed seat.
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
            self._add(STAND_IN, source := house_source(name), await preparer.require(source))
        contest = self._subject.contest
        with LeagueDatabase(contest.folder) as league:
            for version in _quick_bots(games, slowest)[:_MOST_BOTS]:
                with suppress(BadInputError, BuildError, UnconfinedError):
                    grants = contest.grants_of(BotRef(version.name, None, version)) & {"processes"}
                    source = replace(stored_source(league, version), grants=grants)
                    self._add(version.id, source, await preparer.prepare_for_here(source))

    def _add(self, number: int, source: Source, program: Program) -> None:
        self.programs[number], self._sources[number] = program, source
        self._usable.add(number)

    def seats_for(self, game: StoredGame, own: Sequence[int]) -> Seats:
        """Choose the bots of a playout. `own` are the reviewed side's seats."""
        bots = []
        for seat, version in enumerate(game.bots):
            wanted = (ADVISER, STAND_IN, version.id) if seat in own else (version.id, STAND_IN)
            bots.append(bot := next((one for one in wanted if one in self._usable), None))
            if seat not in own and bot != version.id:
                self._replaced[version.name] = None
        self._own[bots[own[0]]] = None
        return Seats(
            tuple(Role(ADVISER if bot is None else bot, seat, 0) for seat, bot in enumerate(bots)),
            [seat for seat, bot in enumerate(bots) if bot is not None and self._may_remember(bot)],
            [seat for seat, bot in enumerate(bots) if bot is None],
            bots[own[0]],
        )

    def _may_remember(self, bot: int) -> bool:
        return self._sources[bot].files_digest not in self._without_memory

    def note(self, seating: Seating, record: GameRecord) -> None:
        """Count a playout's faults, and stop using a bot that has too many."""
        self._playouts.update(role.bot for role in seating)
        for bot in (seating[fault.seat].bot for fault in record.faults):
            self._faults[bot] += 1
            if self._faults[bot] >= max(_FEWEST_FAULTS, _FAULT_SHARE * self._playouts[bot]):
                self._usable.discard(bot)

    def _name(self, bot: int | None) -> str:
        return "the game's fallback" if bot is None else self._sources[bot].name

    def describe(self) -> Iterator[str]:
        """Say who played on, since the costs depend on it."""
        adviser, others = self._name(ADVISER), [self._name(bot) for bot in self._own if bot != ADVISER]
        if not others:
            yield f"In the playouts, {adviser} took the reviewed seat."
        else:
            why = "had faults in the playouts" if ADVISER in self._own else "is too slow for the playouts"
            yield (
                f"{adviser} {why}, so {listed(others, ' and ')} took the reviewed seat. The costs are therefore rough."
                " One missed opportunity can count in several turns, so a range may be wider than a plain 95% interval."
            )
        if self._replaced:
            stand_in = self._name(STAND_IN if STAND_IN in self._usable else None)
            yield f"To save time or to avoid faults, {stand_in} stood in for {listed([*self._replaced])}."


def _quick_bots(games: Sequence[StoredGame], slowest: float) -> list[Version]:
    """Return the bots whose mean decision took at most so long, with the most frequent first."""
    decisions, seconds = Counter[Version](), dict[Version, float]()
    for game in games:
        for version, made, spent in zip(game.bots, game.decisions, game.seconds, strict=True):
            decisions[version] += made
            seconds[version] = seconds.get(version, 0.0) + spent
    return [version for version, made in decisions.most_common() if seconds[version] <= slowest * made]
