"""Choosing the bots that play a review's playouts.

The value of a move depends on how the game continues. For example, saving a wild card is worth nothing to a player who
wastes it in the next turn. So the opponents are the bots that really played the game, and the adviser takes the
reviewed bot's seat. The costs of all differences then add up to the adviser's whole lead. A bot that is too slow, or
that has too many faults, is replaced.

A bot may remember its earlier turns, so it is sent those turns again before it continues the game.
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

# The numbers of these two bots among the programs. A recorded bot's number is its version's id.
ADVISER, STAND_IN = 0, -1
# A stand-in is a fast house bot that plays better than the game's fallback.
_STAND_IN_BOT_BY_GAME = {CoverYourAssets.name: "tactician"}
# These house bots need not be sent their earlier turns, which halves their work.
_STATELESS_HOUSE_BOTS = "random", "greedy", "tactician"
# A bot with this mean time for a decision is always fast enough. A slower bot is used only if the review still has
# time for the minimum number of playouts.
_ALWAYS_FAST_ENOUGH_DECISION_SECONDS = 0.0005
_MIN_PLAYOUTS_WITH_SLOW_BOT = 8000
_MAX_RECORDED_BOTS_IN_PLAYOUTS = 9  # Each bot needs a process for every seat on every worker.
# A bot is replaced once its faults reach both this number and this share of its playouts.
_MIN_FAULTS_TO_REPLACE_BOT, _MIN_FAULT_SHARE_TO_REPLACE_BOT = 4, 0.1


class PlayoutSeats(NamedTuple):
    """The bots in the seats of one playout. `following` and `without_bot` have the same meanings as in `Script`."""

    seating: Seating
    following: list[int]
    without_bot: list[int]
    own: int | None  # The bot in the reviewed seat, or None for the game's fallback.


class Lineup:
    """The set of bots that are available for playouts, from which one is chosen for each seat.

    `programs` maps each bot's number to its program.
    """

    def __init__(self, subject: Subject, adviser: Source, program: Program) -> None:
        self._subject = subject
        self.programs = {ADVISER: program}
        self._sources = {ADVISER: adviser}
        self._stateless_bot_digests = {house_source(name).files_digest for name in _STATELESS_HOUSE_BOTS}
        self._usable_bots: set[int] = set()
        self._playout_counts: Counter[int] = Counter()
        self._fault_counts: Counter[int] = Counter()
        self._bots_in_reviewed_seat: dict[int | None, None] = {}  # The bots that have taken the reviewed seat.
        self._replaced_opponents: dict[str, None] = {}  # The opponents that have been replaced.

    async def prepare(
        self, preparer: Preparer, games: Sequence[StoredGame], adviser_pace: float, seconds: float
    ) -> None:
        """Build the bots that are fast enough for playouts.

        `adviser_pace` is the adviser's mean time for a decision. `seconds` is the time that is available for playouts,
        summed over the workers.
        """
        decisions = sum(sum(game.decisions) for game in games) / len(games)
        slowest = max(
            _ALWAYS_FAST_ENOUGH_DECISION_SECONDS, seconds / _MIN_PLAYOUTS_WITH_SLOW_BOT / max(decisions / 2, 1)
        )
        if adviser_pace <= slowest:
            self._usable_bots.add(ADVISER)
        if name := _STAND_IN_BOT_BY_GAME.get(self._subject.ruleset.game.name):
            self._add_usable_bot(STAND_IN, source := house_source(name), await preparer.require(source))
        contest = self._subject.contest
        with LeagueDatabase(contest.folder) as league:
            for version in _find_fast_enough_bots(games, slowest)[:_MAX_RECORDED_BOTS_IN_PLAYOUTS]:
                with suppress(BadInputError, BuildError, UnconfinedError):
                    grants = contest.grants_of(BotRef(version.name, None, version)) & {"processes"}
                    source = replace(stored_source(league, version), grants=grants)
                    self._add_usable_bot(version.id, source, await preparer.prepare_for_here(source))

    def _add_usable_bot(self, number: int, source: Source, program: Program) -> None:
        self.programs[number], self._sources[number] = program, source
        self._usable_bots.add(number)

    def seats_for(self, game: StoredGame, own: Sequence[int]) -> PlayoutSeats:
        """Choose the bot for each seat in a playout of this game. `own` are the seats of the reviewed side."""
        bots = []
        for seat, version in enumerate(game.bots):
            wanted = (ADVISER, STAND_IN, version.id) if seat in own else (version.id, STAND_IN)
            bots.append(bot := next((one for one in wanted if one in self._usable_bots), None))
            if seat not in own and bot != version.id:
                self._replaced_opponents[version.name] = None
        self._bots_in_reviewed_seat[bots[own[0]]] = None
        return PlayoutSeats(
            tuple(Role(ADVISER if bot is None else bot, seat, 0) for seat, bot in enumerate(bots)),
            [seat for seat, bot in enumerate(bots) if bot is not None and self._may_remember_earlier_turns(bot)],
            [seat for seat, bot in enumerate(bots) if bot is None],
            bots[own[0]],
        )

    def _may_remember_earlier_turns(self, bot: int) -> bool:
        return self._sources[bot].files_digest not in self._stateless_bot_digests

    def count_faults(self, seating: Seating, record: GameRecord) -> None:
        """Count the faults in a finished playout, and stop using any bot that has too many."""
        self._playout_counts.update(role.bot for role in seating)
        for bot in (seating[fault.seat].bot for fault in record.faults):
            self._fault_counts[bot] += 1
            if self._fault_counts[bot] >= max(
                _MIN_FAULTS_TO_REPLACE_BOT, _MIN_FAULT_SHARE_TO_REPLACE_BOT * self._playout_counts[bot]
            ):
                self._usable_bots.discard(bot)

    def _bot_display_name(self, bot: int | None) -> str:
        return "the game's fallback" if bot is None else self._sources[bot].name

    def describe(self) -> Iterator[str]:
        """Yield notes that say which bots played the playouts, because the estimated costs depend on that."""
        adviser = self._bot_display_name(ADVISER)
        others = [self._bot_display_name(bot) for bot in self._bots_in_reviewed_seat if bot != ADVISER]
        if not others:
            yield f"In the playouts, {adviser} took the reviewed seat."
        else:
            why = (
                "had faults in the playouts"
                if ADVISER in self._bots_in_reviewed_seat
                else "is too slow for the playouts"
            )
            yield (
                f"{adviser} {why}, so {listed(others, ' and ')} took the reviewed seat. The costs are therefore rough."
                " One missed opportunity can count in several turns, so a range may be wider than a plain 95% interval."
            )
        if self._replaced_opponents:
            stand_in = self._bot_display_name(STAND_IN if STAND_IN in self._usable_bots else None)
            yield f"To save time or to avoid faults, {stand_in} stood in for {listed([*self._replaced_opponents])}."


def _find_fast_enough_bots(games: Sequence[StoredGame], slowest: float) -> list[Version]:
    """Return the bots whose mean time for a decision is at most `slowest` seconds, those with most decisions first."""
    decisions, seconds = Counter[Version](), dict[Version, float]()
    for game in games:
        for version, made, spent in zip(game.bots, game.decisions, game.seconds, strict=True):
            decisions[version] += made
            seconds[version] = seconds.get(version, 0.0) + spent
    return [version for version, made in decisions.most_common() if seconds[version] <= slowest * made]
