"""Replay a league's stored games to verify that they follow the rules, for `arena replay --verify`."""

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

_GAMES_PER_DATABASE_READ = 500  # Short reads let a running tournament keep its database journal small.
_MAX_MISMATCHES_SHOWN = 50
_MAX_ID_RANGES_SHOWN = 20


@dataclass
class VerificationReport:
    """The result of replaying stored games: how many matched the rules, and which did not or could not be checked.

    Games are identified by id.
    """

    agreeing: int = 0
    mismatches: dict[int, str] = field(default_factory=dict)
    unchecked: dict[str, list[int]] = field(default_factory=dict)  # Game ids, grouped by the reason.

    def __str__(self) -> str:
        lines = [f"Game {game}: {how}." for game, how in list(self.mismatches.items())[:_MAX_MISMATCHES_SHOWN]]
        if rest := list(self.mismatches)[_MAX_MISMATCHES_SHOWN:]:
            lines.append(f"More mismatches: {_format_game_id_ranges(rest)}.")
        lines += [f"Cannot check {_format_game_id_ranges(games)}: {why}" for why, games in self.unchecked.items()]
        wrong, unchecked = len(self.mismatches), sum(map(len, self.unchecked.values()))
        total = f"Replayed {counted(self.agreeing + wrong, 'game')}: "
        total += f"{wrong:,} did not match the rules." if wrong else "every record matches the rules."
        return "\n".join(
            map(escape_controls, [*lines, total + (f" {unchecked:,} could not be checked." if unchecked else "")])
        )


def verify_games(league: LeagueDatabase, games: Sequence[int], progress: Callable[[str], None]) -> VerificationReport:
    """Replay stored games, and report those that do not match the rules. `games` lists their ids in ascending order."""

    @cache
    def rules_of(tournament: int) -> Ruleset | str:
        try:
            return find_tournament(league, tournament, comparisons=True).rules.load()
        except BadInputError as error:
            return f"the rules do not load here: {error}"

    found = VerificationReport()
    for done, (number, game) in enumerate(_read_games_in_batches(league, games)):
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


def _read_games_in_batches(league: LeagueDatabase, games: Sequence[int]) -> Iterator[tuple[int, StoredGame | None]]:
    """Yield each id with its stored game, or with None if the game's record cannot be read."""
    for start in range(0, len(games), _GAMES_PER_DATABASE_READ):
        batch = games[start : start + _GAMES_PER_DATABASE_READ]
        try:
            read = {one.id: one for one in games_by_id(league, batch)}
        except (struct.error, MsgspecError, ValueError, TypeError, KeyError):
            for number in batch:
                yield from _read_games_in_batches(league, [number]) if len(batch) > 1 else [(number, None)]
        else:
            yield from ((number, read.get(number)) for number in batch)


def _format_game_id_ranges(games: Sequence[int]) -> str:
    """Format ascending game ids as ranges, such as `games 1 to 40, 52`."""
    runs: list[list[int]] = []
    for game in games:
        if runs and runs[-1][1] == game - 1:
            runs[-1][1] = game
        else:
            runs.append([game, game])
    shown = ", ".join(
        str(first) if first == last else f"{first} to {last}" for first, last in runs[:_MAX_ID_RANGES_SHOWN]
    )
    more = sum(last - first + 1 for first, last in runs[_MAX_ID_RANGES_SHOWN:])
    return f"game{'s' * (len(games) > 1)} {shown}" + (f" and {more:,} more" if more else "")
