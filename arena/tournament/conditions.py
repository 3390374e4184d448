"""What everything that runs bots has in common."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random

from arena.config.tournament import TournamentConfig
from arena.errors import BadInputError
from arena.games.luck import deal_from
from arena.games.ruleset import RulesetSpec
from arena.games.stepper import Stepper
from arena.hints import setting
from arena.league.database import CACHE, LeagueDatabase, open_if_any
from arena.league.tournaments import current_tournament
from arena.records import Limits, Program
from arena.referee.heat import Heat
from arena.sandbox.confinement import gaps
from arena.sandbox.machine import is_noexec, temporary_folder, temporary_folder_warning

_OPENINGS_TRIED = 20


@dataclass(frozen=True)
class Conditions:
    """What is the same for every heat of a tournament, a comparison or a check."""

    rules: RulesetSpec
    limits: Limits
    hidden: list[str]

    def heat(self, seats: Sequence[Program], deals: Sequence[bytes]) -> Heat:
        return Heat(self.rules, self.limits, list(seats), list(deals), self.hidden)


def check_openings(rules: RulesetSpec) -> None:
    """Also loads the rules. Openings that leave the bots little to play would make them all look equal."""
    ruleset, ended = rules.load(), 0
    for number in range(_OPENINGS_TRIED * bool(rules.openings)):
        stepper = Stepper(ruleset.start(deal_from("openings", number)))
        stepper.play_opening(rules.openings, Random(number))
        ended += not stepper.acting
    if ended > _OPENINGS_TRIED / 2:
        raise BadInputError(
            f"with {setting('openings', rules.openings)}, {ended} of {_OPENINGS_TRIED} games of {ruleset.game.name}"
            " were over before a bot had a turn. Give fewer."
        )


def hidden_paths(folder: Path, *others: Path | None) -> list[str]:
    """What no bot may read, even if it lies among a runtime's files: the league, and the files that were named."""
    return [str(path.resolve()) for path in (folder, *others) if path]


def warn_of_gaps(sandbox: bool, say: Callable[[str], None]) -> None:
    for gap in gaps(sandbox):
        say(f"Warning: {gap}")
    warn_of_temporary_folder(say)


def warn_of_default_rules(league: LeagueDatabase | None, config: TournamentConfig, say: Callable[[str], None]) -> None:
    """Standings and submissions follow the league's ruleset, so it is easy to forget that nothing else does."""
    is_chosen = config.file or config.options or config.given & {"game", "players", "openings"}
    latest = None if is_chosen or not league else current_tournament(league)
    if latest and str(latest.ruleset) != str(default := config.rules.load()):
        say(
            f"Warning: this is the default ruleset ({default}), but the league last played {latest.ruleset}. For that,"
            " give its settings or its tournament file."
        )


def warn_of_temporary_folder(say: Callable[[str], None]) -> None:
    """Raises `MachineError` if there is none with room."""
    if warning := temporary_folder_warning():
        say(f"Warning: {warning}")


@contextmanager
def cache_of(league: Path | None, say: Callable[[str], None]) -> Iterator[Path]:
    """Where to prepare bots: the league's cache if it can be written to and run from, and else one that passes."""
    if league:
        nearest = league / CACHE if (league / CACHE).exists() else league
        if is_noexec(nearest):
            say(f"Warning: {nearest} is mounted noexec, so bots are made ready afresh in the temporary folder.")
        elif os.access(nearest, os.W_OK):
            yield league / CACHE
            return
    with tempfile.TemporaryDirectory(prefix="arena-", dir=temporary_folder()) as cache:
        yield Path(cache)


@contextmanager
def league_if_any(folder: Path, say: Callable[[str], None]) -> Iterator[tuple[LeagueDatabase | None, Path]]:
    """For work that records nothing: the league if there is one, and a cache."""
    with (
        open_if_any(folder) as league,
        cache_of(league.folder if league else None, say) as cache,
    ):
        yield league, cache
