"""List the decisions in recorded games, for analysis and for training bots."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from math import inf
from numbers import Integral
from pathlib import Path
from typing import Any

from msgspec import msgpack

from arena.errors import BadInputError, HarnessError
from arena.games import Ruleset
from arena.games.game import Action, Game, action_fields
from arena.games.outside.base import is_stepped
from arena.games.stepper import ReplayError, replay_steps
from arena.league.database import LeagueDatabase
from arena.league.games import StoredGame, find_stored_game
from arena.league.tournaments import find_tournament
from arena.league.verify import outdated
from arena.standings.games import GameFilter, selected_games
from arena.standings.selection import Selection
from arena.text import counted

# The fields of a `Decision`. A row shares its data with the game, so encode or copy it before taking the next one.
TurnRow = dict[str, Any]


@dataclass(frozen=True)
class Decision:
    """One turn of a recorded game: what a seat saw, what it could do, and what it chose. This class is public.

    `bot` is None during a random opening, and when a stand-in played after a fault.
    """

    game: int
    turn: int
    seat: int
    bot: str | None
    view: dict[str, Any]
    legal: list[Any] | None  # None if the actions cannot be listed.
    action: Any
    log: str  # What the bot printed in this turn.
    events: list[dict[str, Any]]  # The events since the seat's last turn, as they were sent to its bot.
    words: str  # The action, as `arena replay` describes it.
    fields: dict[str, Any]  # The action's fields, such as its kind.
    rank: int  # The seat's rank at the end of the game.
    score: float


def turns_of_game(folder: Path, game: str) -> Iterator[Decision]:
    """Return an iterator over the decisions of one stored game."""
    with LeagueDatabase(folder) as league:
        record = find_stored_game(league, game)
    check_current(record, ruleset := _load_tournament_ruleset(folder, record.tournament))
    return as_decisions(_turn_rows_of_game(record, ruleset))


def as_decisions(rows: Iterable[TurnRow]) -> Iterator[Decision]:
    """Convert rows of turn data to `Decision` objects. Each is a deep copy, which the caller may keep and change."""
    return (Decision(**msgpack.decode(msgpack.encode(row))) for row in rows)


def position_in(folder: Path, game: str, turn: int | None) -> Game:
    """Return a recorded game as it stood before a turn, or at its end if `turn` is None.

    Every seat's events so far are still available to read.
    """
    with LeagueDatabase(folder) as league:
        record = find_stored_game(league, game)
    check_current(record, ruleset := _load_tournament_ruleset(folder, record.tournament))
    if turn is not None:
        check_turn(record, turn)
    state, done = ruleset.start(record.deal, range(ruleset.players)), 0
    for step in _replay_steps_or_raise(state, record):
        done += len(step)
        if turn and turn <= done:
            break
    return state


def check_turn(record: StoredGame, turn: object) -> None:
    """Raise `BadInputError` unless `turn` is the number of a turn in the recorded game."""
    if not (isinstance(turn, Integral) and 1 <= int(turn) <= sum(record.decisions)):
        raise BadInputError(f"game {record.id} has no turn {turn!r:.80}. Give one from 1 to {sum(record.decisions):,}.")


def check_current(record: StoredGame, ruleset: Ruleset) -> None:
    """Raise `BadInputError` if a recorded game's moves cannot be replayed with the current rules."""
    if why := outdated(record, ruleset):
        raise BadInputError(f"game {record.id} was {why}{' Choose a later game.' * is_stepped(ruleset.game)}")


def list_turns(folder: Path, wanted: Selection, only: GameFilter, say: Callable[[str], None]) -> Iterator[TurnRow]:
    """Return an iterator over the decisions of the selected games, as dicts.

    Bad input raises an error at once, not when the first row is read.
    """
    records = selected_games(folder, wanted, only)
    ruleset_of = cache(lambda tournament: _load_tournament_ruleset(folder, tournament))

    def read() -> Iterator[TurnRow]:
        left_out = 0
        for record in records:
            if not is_stepped((ruleset := ruleset_of(record.tournament)).game):
                check_current(record, ruleset)
            if outdated(record, ruleset):
                left_out += 1
            else:
                yield from _turn_rows_of_game(record, ruleset)
        if left_out:
            say(f"Warning: left out {counted(left_out, 'game')} played under another version of the rules.")

    return read()


def _load_tournament_ruleset(folder: Path, tournament: int) -> Ruleset:
    with LeagueDatabase(folder) as league:
        return find_tournament(league, tournament, comparisons=True).rules.load()


def _replay_steps_or_raise(game: Game, record: StoredGame) -> Iterator[Sequence[tuple[int, Action]]]:
    try:
        yield from replay_steps(game, record.moves)
    except ReplayError as error:
        raise HarnessError(f"the record of game {record.id} does not match the rules: {error}.") from None


def _turn_rows_of_game(record: StoredGame, ruleset: Ruleset) -> Iterator[TurnRow]:
    game, turn, catalogue = ruleset.start(record.deal, range(ruleset.players)), 0, ruleset.catalogue
    stand_ins = {fault.seat: fault.turn for fault in record.faults}
    logs = {(at, seat): text for at, seat, text in record.logs}
    names = [bot.name for bot in record.bots]
    for step in _replay_steps_or_raise(game, record):
        is_opening = turn < record.openings
        for seat, action in step:
            turn += 1
            legal = None if (listed := game.legal(seat)) is None else [*listed]
            yield {
                "game": record.id,
                "turn": turn,
                "seat": seat,
                "bot": None if is_opening or turn >= stand_ins.get(seat, inf) else names[seat],
                "view": game.view(seat),
                "legal": legal,
                "action": action,
                "log": logs.get((turn, seat), ""),
                "events": [] if is_opening else game.events(seat),
                "words": game.describe(seat, action),
                "fields": action_fields(catalogue, action, legal is not None),
                "rank": record.ranks[seat],
                "score": record.scores[seat],
            }
