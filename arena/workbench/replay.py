"""A recorded game with its rules: telling it, listing its decisions, and readying a script to take one of its seats."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arena.config.tournament import TournamentConfig
from arena.errors import BadInputError, HarnessError
from arena.games.guessing import as_received
from arena.games.stepper import ReplayError, replay_steps
from arena.league.bot_refs import find_bot
from arena.league.database import LeagueDatabase
from arena.league.games import find_stored_game
from arena.league.tournaments import find_tournament
from arena.programs.prepare import Preparer
from arena.records import Program
from arena.tournament.conditions import cache_of, hidden_paths
from arena.workbench.rerun import Rerun
from arena.workbench.story import Story, bare_facts, heading
from arena.workbench.verify import outdated


@dataclass(frozen=True)
class Decision:
    """This class is public. `bot` is None where a stand-in decided, after the bot's fault."""

    game: int
    turn: int
    seat: int
    bot: str | None
    view: dict[str, Any]
    legal: list[Any]
    action: Any
    log: str  # What the bot printed in this turn.


class Replay:
    def __init__(self, folder: Path, game: str | int) -> None:
        self._folder = folder
        with LeagueDatabase(folder) as league:
            self.record = find_stored_game(league, game)
            self._tournament = find_tournament(league, self.record.tournament)
        self._ruleset = self._tournament.rules.load()
        self._outdated = outdated(self.record, self._ruleset)

    @property
    def seats(self) -> str:
        return ", ".join(f"{number} ({version.name})" for number, version in enumerate(self.record.bots))

    def story(self, seat: int | None, every_table: bool) -> Iterator[str]:
        """As one seat saw it or, for None, with everything open. It may raise `ReplayError`."""
        self._check_seat(seat)
        yield from heading(self.record, self._ruleset)
        if self._outdated:
            yield from (f"Its turns cannot be told: it was {self._outdated}", "", *bare_facts(self.record))
        else:
            yield from Story(self.record, self._ruleset, seat).lines(every_table)

    def decisions(self) -> Iterator[Decision]:
        self._check_current()
        return self._decisions()

    def _decisions(self) -> Iterator[Decision]:
        record, game, turn = self.record, self._ruleset.start(self.record.deal), 0
        stand_ins = {fault.seat: fault.turn for fault in record.faults}
        logs = {(at, seat): text for at, seat, text in record.logs}
        try:
            for step in replay_steps(game, record.moves):
                for seat, action in step:
                    turn += 1
                    bot = record.bots[seat].name if turn < stand_ins.get(seat, turn + 1) else None
                    view, legal = as_received(game.view(seat)), list(game.legal(seat))
                    yield Decision(record.id, turn, seat, bot, view, legal, action, logs.get((turn, seat), ""))
        except ReplayError as error:
            raise HarnessError(f"the record of game {record.id} does not match the rules: {error}.") from None

    def rerun(self, seat: int, show: Callable[[Sequence[str]], None]) -> Rerun:
        self._check_seat(seat)
        self._check_current()
        return Rerun(self.record, self._tournament, self._ruleset, seat, show)

    async def prepare(self, bot: str, cache: Path, say: Callable[[str], None]) -> tuple[str, Program]:
        """The name and the program of a bot for `rerun`."""
        with LeagueDatabase(self._folder) as league:
            source = find_bot(bot, league, entering=False).source(league)
        preparer = Preparer(cache, TournamentConfig(), hidden_paths(self._folder), say)
        return source.name, await preparer.require(source)

    def cache(self, say: Callable[[str], None]) -> AbstractContextManager[Path]:
        """For `prepare`."""
        return cache_of(self._folder, say)

    def _check_seat(self, seat: int | None) -> None:
        if seat is not None and seat not in range(len(self.record.bots)):
            raise BadInputError(f"game {self.record.id} has no seat {seat}. Its seats are {self.seats}.")

    def _check_current(self) -> None:
        if self._outdated:
            raise BadInputError(f"game {self.record.id} was {self._outdated} Choose a later game.")
