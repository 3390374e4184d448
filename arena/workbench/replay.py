"""A recorded game with its rules: telling it, and readying a script to take one of its seats."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from arena.contest.contest import Contest
from arena.errors import BadInputError
from arena.league.bot_refs import find_bot
from arena.league.database import LeagueDatabase, open_if_any
from arena.league.games import find_stored_game
from arena.league.tournaments import find_tournament
from arena.league.verify import outdated
from arena.programs.source import Source
from arena.workbench.own_replay import find_own_replay, read_own_replay
from arena.workbench.rerun import Rerun
from arena.workbench.seat_record import SeatRecord, asked_turns, seat_record
from arena.workbench.story import Story, bare_facts, heading
from arena.workbench.turns import check_current, check_turn


class Replay:
    def __init__(self, folder: Path, game: str | int) -> None:
        self._folder = folder
        with LeagueDatabase(folder) as league:
            self.record = find_stored_game(league, game)
            self._tournament = find_tournament(league, self.record.tournament, comparisons=True)
        self._ruleset = self._tournament.rules.load()
        self._outdated = outdated(self.record, self._ruleset)

    @property
    def seats(self) -> str:
        return ", ".join(f"{number} ({version.name})" for number, version in enumerate(self.record.bots))

    def story(self, seat: int | None, every_table: bool, turn: int | None = None) -> Iterator[str]:
        """Tell the game, or a few turns from `turn` on, as one seat saw it or else with everything open.

        This may raise `ReplayError`.
        """
        self._check_seat(seat)
        if turn is not None:
            check_turn(self.record, turn)
        yield from heading(self.record, self._ruleset)
        if self._outdated:
            yield from (f"Its turns cannot be told: it was {self._outdated}", "", *bare_facts(self.record, seat))
        else:
            yield from Story(self.record, self._ruleset, seat).lines(every_table, turn)

    def save(self, path: Path) -> Path:
        """Write the game's own viewer or replay file. A path with no suffix gets that of the file."""
        with LeagueDatabase(self._folder) as league:
            rules = self._tournament.rules
            found = find_own_replay(league, self.record, rules)
            if not found or (data := read_own_replay(league, self.record, rules)) is None:
                raise BadInputError(
                    f"game {self.record.id} has no replay file. Only a Kaggle game or a referee has one, and the league"
                    " keeps only the latest. For a referee command, `replay` in the game's file says where it is."
                )
        try:
            with open(path := path.with_suffix(path.suffix or found.suffix), "xb") as file:
                file.write(data)
        except (OSError, ValueError) as error:
            raise BadInputError(
                f"cannot write {path}: {getattr(error, 'strerror', error)}. Choose another name."
            ) from None
        return path

    def rerun(self, seat: int, show: Callable[[Sequence[str]], None]) -> tuple[SeatRecord, Rerun]:
        self._check_seat(seat)
        check_current(self.record, self._ruleset)
        record = seat_record(self.record, self._ruleset, self._tournament.limits, seat)
        game = self._ruleset.start(self.record.deal)
        positions = (game for _ in asked_turns(self.record, game, seat))
        return record, Rerun(record, positions, self._tournament.rules.game, show)

    def _check_seat(self, seat: int | None) -> None:
        if seat is not None and seat not in range(len(self.record.bots)):
            raise BadInputError(f"game {self.record.id} has no seat {seat}. Its seats are {self.seats}.")


def rerun_source(bot: str, seat_params: Mapping[str, Any], contest: Contest) -> tuple[Contest, Source]:
    """Return the contest with this bot, and the bot's source.

    A bot that has no params of its own gets those of the seat. Any that the command gives are added to them.
    """
    with open_if_any(contest.folder) as league:
        ref = find_bot(bot, league, entering=False)
        contest = replace(contest, notes=()).with_bots([ref])  # Earlier notes are about the rules of new games.
        source = ref.source(league, sys.maxsize)
    return contest, contest.equip(source.with_params({} if source.params else seat_params), ref)
