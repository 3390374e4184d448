"""Recorded games as their decisions, for analysis and training."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from arena.errors import BadInputError, HarnessError
from arena.games import Ruleset
from arena.games.guessing import as_received
from arena.games.outside.base import is_stepped
from arena.games.stepper import ReplayError, replay_steps
from arena.league.database import LeagueDatabase
from arena.league.games import StoredGame, find_stored_game
from arena.league.tournaments import find_tournament
from arena.league.verify import outdated
from arena.standings.games import selected_games
from arena.standings.selection import Selection
from arena.text import counted


@dataclass(frozen=True)
class Decision:
    """This class is public. `bot` is None in a random opening, and where a stand-in decided after a fault."""

    game: int
    turn: int
    seat: int
    bot: str | None
    view: dict[str, Any]
    legal: list[Any] | None  # None where the actions cannot be listed.
    action: Any
    log: str  # What the bot printed in this turn.


def turns_of_game(folder: Path, game: str) -> Iterator[Decision]:
    with LeagueDatabase(folder) as league:
        record = find_stored_game(league, game)
    check_current(record, ruleset := _ruleset(folder, record.tournament))
    return _decisions(record, ruleset)


def check_current(record: StoredGame, ruleset: Ruleset) -> None:
    if why := outdated(record, ruleset):
        raise BadInputError(f"game {record.id} was {why}{' Choose a later game.' * is_stepped(ruleset.game)}")


def list_turns(
    folder: Path, wanted: Selection, bot: str | None, with_faults: bool, say: Callable[[str], None]
) -> Iterator[Decision]:
    """Bad input is refused at once."""
    records = selected_games(folder, wanted, bot, with_faults)
    ruleset_of = cache(lambda tournament: _ruleset(folder, tournament))

    def read() -> Iterator[Decision]:
        left_out = 0
        for record in records:
            if not is_stepped((ruleset := ruleset_of(record.tournament)).game):
                check_current(record, ruleset)
            if outdated(record, ruleset):
                left_out += 1
            else:
                yield from _decisions(record, ruleset)
        if left_out:
            say(f"Warning: left out {counted(left_out, 'game')} of another version of the rules, whose turns are lost.")

    return read()


def _ruleset(folder: Path, tournament: int) -> Ruleset:
    with LeagueDatabase(folder) as league:
        return find_tournament(league, tournament).rules.load()


def _decisions(record: StoredGame, ruleset: Ruleset) -> Iterator[Decision]:
    game, turn = ruleset.start(record.deal), 0
    stand_ins = {fault.seat: fault.turn for fault in record.faults}
    logs = {(at, seat): text for at, seat, text in record.logs}
    try:
        for step in replay_steps(game, record.moves):
            is_opening = turn < record.openings
            for seat, action in step:
                turn += 1
                bot = record.bots[seat].name if not is_opening and turn < stand_ins.get(seat, turn + 1) else None
                view, legal = as_received(game.view(seat)), None if (listed := game.legal(seat)) is None else [*listed]
                yield Decision(record.id, turn, seat, bot, view, legal, action, logs.get((turn, seat), ""))
    except ReplayError as error:
        raise HarnessError(f"the record of game {record.id} does not match the rules: {error}.") from None
