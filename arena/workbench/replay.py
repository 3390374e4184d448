"""Load a recorded game for `arena replay`: describe it, save its replay file, or run a bot in one of its seats."""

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
    """A recorded game, loaded from a league together with its rules."""

    def __init__(self, folder: Path, game: str | int) -> None:
        self._folder = folder
        with LeagueDatabase(folder) as league:
            self.record = find_stored_game(league, game)
            self._tournament = find_tournament(league, self.record.tournament, comparisons=True)
            self._has_own_replay = bool(find_own_replay(league, self.record, self._tournament.rules))
        self._ruleset = self._tournament.rules.load()
        self._why_outdated = outdated(self.record, self._ruleset)

    @property
    def seats(self) -> str:
        """The game's seats as text, each with its number and its bot's name."""
        return ", ".join(f"{number} ({version.name})" for number, version in enumerate(self.record.bots))

    def story(self, seat: int | None, every_table: bool, turn: int | None = None) -> Iterator[str]:
        """Yield lines that describe the game, or only a few turns starting at `turn`.

        They show what `seat` saw, or all hidden information if `seat` is None. With `every_table`, the position is
        shown before every turn. This may raise `ReplayError`.
        """
        self._raise_if_no_such_seat(seat)
        if turn is not None:
            check_turn(self.record, turn)
        yield from heading(self.record, self._ruleset)
        if self._why_outdated:
            yield from (f"Its turns cannot be shown: it was {self._why_outdated}", "", *bare_facts(self.record, seat))
            if self._has_own_replay:
                yield from ("", f"To save the referee's own replay file: arena replay {self.record.id} --save game")
        else:
            yield from Story(self.record, self._ruleset, seat).lines(every_table, turn)

    def save(self, path: Path) -> Path:
        """Write the game's Kaggle viewer page or its referee's replay file, and return the path written.

        If `path` has no suffix, the replay's own suffix is added.
        """
        with LeagueDatabase(self._folder) as league:
            rules = self._tournament.rules
            found = find_own_replay(league, self.record, rules)
            if not found or (data := read_own_replay(league, self.record, rules)) is None:
                raise BadInputError(
                    f"game {self.record.id} has no replay file. Only Kaggle games and games with their own referee have"
                    " one, and the league keeps only the latest files. For a referee command, `replay` in the game's"
                    " file says where the referee writes it."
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
        """Return the record of one seat, and a `Rerun` that can send that seat's turns to a bot again."""
        self._raise_if_no_such_seat(seat)
        check_current(self.record, self._ruleset)
        record = seat_record(self.record, self._ruleset, self._tournament.limits, seat)
        game = self._ruleset.start(self.record.deal)
        positions = (game for _ in asked_turns(self.record, game, seat))
        return record, Rerun(record, positions, self._tournament.rules.game, show)

    def _raise_if_no_such_seat(self, seat: int | None) -> None:
        if seat is not None and seat not in range(len(self.record.bots)):
            raise BadInputError(f"game {self.record.id} has no seat {seat}. Its seats are {self.seats}.")


def rerun_source(bot: str, seat_params: Mapping[str, Any], contest: Contest) -> tuple[Contest, Source]:
    """Load the bot for `arena replay --bot`. Return a contest that includes it, and its source.

    A bot with no params of its own gets those of the recorded seat. Params from the command are added to them.
    """
    with open_if_any(contest.folder) as league:
        ref = find_bot(bot, league, entering=False)
        # The dropped notes are about the rules of new games, which do not apply here.
        contest = replace(contest, notes=()).with_bots([ref])
        source = ref.source(league, sys.maxsize)
    return contest, contest.add_params_and_grants(source.with_params({} if source.params else seat_params), ref)
