"""Replaying a league's records against the rules."""

import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from msgspec import MsgspecError

from arena.errors import BadInputError
from arena.games import Ruleset
from arena.league.database import LeagueDatabase
from arena.league.games import StoredGame, games_by_id
from arena.league.tournaments import find_tournament
from arena.league.verify import discrepancy, outdated
from arena.text import counted, escape_controls

_BATCH = 500  # Games read at once. Short reads let a running tournament keep its journal small.
_MISMATCHES_SHOWN = 50
_RUNS_SHOWN = 20


@dataclass
class Audit:
    """Games are named by their ids."""

    agreeing: int = 0
    mismatches: dict[int, str] = field(default_factory=dict)
    unchecked: dict[str, list[int]] = field(default_factory=dict)  # By the reason.

    def __str__(self) -> str:
        lines = [f"Game {game}: {how}." for game, how in list(self.mismatches.items())[:_MISMATCHES_SHOWN]]
        if rest := list(self.mismatches)[_MISMATCHES_SHOWN:]:
            lines.append(f"More mismatches: {_named(rest)}.")
        lines += [f"Cannot check {_named(games)}: {why}" for why, games in self.unchecked.items()]
        wrong, unchecked = len(self.mismatches), sum(map(len, self.unchecked.values()))
        total = f"Replayed {counted(self.agreeing + wrong, 'game')}: "
        total += f"{wrong:,} did not match the rules." if wrong else "every record matches the rules."
        return "\n".join(
            map(escape_controls, [*lines, total + (f" {unchecked:,} could not be checked." if unchecked else "")])
        )


def audit(league: LeagueDatabase, games: Sequence[int], progress: Callable[[str], None]) -> Audit:
    """`games` are ids, in rising order."""

    @cache
    def rules_of(tournament: int) -> Ruleset | str:
        try:
            return find_tournament(league, tournament, comparisons=True).rules.load()
        except BadInputError as error:
            return f"the rules do not load here: {error}"

    found = Audit()
    for done, (number, game) in enumerate(_read(league, games)):
        progress(f"Replayed {done:,} of {counted(len(games), 'game')}")
        if game is None:
            found.mismatches[number] = "its record is damaged"
        elif isinstance(ruleset := rules_of(game.tournament), str):
            found.unchecked.setdefault(ruleset, []).append(number)
        elif why := outdated(game, ruleset):
            found.unchecked.setdefault(why, []).append(number)
        elif how := discrepancy(game, ruleset):
            found.mismatches[number] = how
        else:
            found.agreeing += 1
    return found


def _read(league: LeagueDatabase, games: Sequence[int]) -> Iterator[tuple[int, StoredGame | None]]:
    """None stands for a record that cannot be read."""
    for start in range(0, len(games), _BATCH):
        batch = games[start : start + _BATCH]
        try:
            read = {one.id: one for one in games_by_id(league, batch)}
        except (struct.error, MsgspecError, ValueError, TypeError, KeyError):
            for number in batch:
                yield from _read(league, [number]) if len(batch) > 1 else [(number, None)]
        else:
            yield from ((number, read.get(number)) for number in batch)


def _named(games: Sequence[int]) -> str:
    """`games 1 to 40, 52`."""
    runs: list[list[int]] = []
    for game in games:
        if runs and runs[-1][1] == game - 1:
            runs[-1][1] = game
        else:
            runs.append([game, game])
    shown = ", ".join(str(first) if first == last else f"{first} to {last}" for first, last in runs[:_RUNS_SHOWN])
    more = sum(last - first + 1 for first, last in runs[_RUNS_SHOWN:])
    return f"game{'s' * (len(games) > 1)} {shown}" + (f" and {more:,} more" if more else "")
