"""Recorded games as their decisions, for analysis and training."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any

from arena.errors import BadInputError, HarnessError
from arena.games import Ruleset
from arena.games.game import Action, Game, action_fields
from arena.games.guessing import as_received
from arena.games.outside.base import is_stepped
from arena.games.stepper import ReplayError, replay_steps
from arena.league.database import LeagueDatabase
from arena.league.games import StoredGame, find_stored_game
from arena.league.tournaments import find_tournament
from arena.league.verify import outdated
from arena.standings.games import GameFilter, selected_games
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
    events: list[dict[str, Any]]  # Since the seat's last turn, as its bot was sent them.
    words: str  # The action, as `arena replay` describes it.
    fields: dict[str, Any]  # The action's, such as its kind.
    rank: int  # The seat's, at the end of the game.
    score: float


def turns_of_game(folder: Path, game: str) -> Iterator[Decision]:
    with LeagueDatabase(folder) as league:
        record = find_stored_game(league, game)
    check_current(record, ruleset := _ruleset(folder, record.tournament))
    return _decisions(record, ruleset)


def position_in(folder: Path, game: str, turn: int | None) -> Game:
    """Return a recorded game as it stood before a turn, or at its end. Every seat has all its events so far."""
    with LeagueDatabase(folder) as league:
        record = find_stored_game(league, game)
    check_current(record, ruleset := _ruleset(folder, record.tournament))
    if turn is not None:
        check_turn(record, turn)
    state, done = ruleset.start(record.deal, range(ruleset.players)), 0
    for step in _steps(state, record):
        done += len(step)
        if turn and turn <= done:
            break
    return state


def check_turn(record: StoredGame, turn: object) -> None:
    if not (isinstance(turn, Integral) and 1 <= int(turn) <= sum(record.decisions)):
        raise BadInputError(f"game {record.id} has no turn {turn!r:.80}. Give one from 1 to {sum(record.decisions):,}.")


def check_current(record: StoredGame, ruleset: Ruleset) -> None:
    if why := outdated(record, ruleset):
        raise BadInputError(f"game {record.id} was {why}{' Choose a later game.' * is_stepped(ruleset.game)}")


def list_turns(folder: Path, wanted: Selection, only: GameFilter, say: Callable[[str], None]) -> Iterator[Decision]:
    """Bad input is refused at once."""
    records = selected_games(folder, wanted, only)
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
        return find_tournament(league, tournament, comparisons=True).rules.load()


def _steps(game: Game, record: StoredGame) -> Iterator[Sequence[tuple[int, Action]]]:
    try:
        yield from replay_steps(game, record.moves)
    except ReplayError as error:
        raise HarnessError(f"the record of game {record.id} does not match the rules: {error}.") from None


def _decisions(record: StoredGame, ruleset: Ruleset) -> Iterator[Decision]:
    game, turn, catalogue = ruleset.start(record.deal, range(ruleset.players)), 0, ruleset.catalogue
    stand_ins = {fault.seat: fault.turn for fault in record.faults}
    logs = {(at, seat): text for at, seat, text in record.logs}
    for step in _steps(game, record):
        is_opening = turn < record.openings
        for seat, action in step:
            turn += 1
            legal = None if (listed := game.legal(seat)) is None else [*listed]
            yield Decision(
                game=record.id,
                turn=turn,
                seat=seat,
                bot=record.bots[seat].name if not is_opening and turn < stand_ins.get(seat, turn + 1) else None,
                view=as_received(game.view(seat)),
                legal=legal,
                action=action,
                log=logs.get((turn, seat), ""),
                events=[] if is_opening else as_received(game.events(seat)),
                words=game.describe(seat, action),
                fields=as_received(action_fields(catalogue, action, legal is not None)),
                rank=record.ranks[seat],
                score=record.scores[seat],
            )
