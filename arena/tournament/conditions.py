"""What everything that runs bots has in common."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from arena.games.ruleset import RulesetSpec
from arena.league.database import LeagueDatabase, league_exists
from arena.records import Limits, Program
from arena.referee.heat import Heat
from arena.sandbox.confinement import gaps


@dataclass(frozen=True)
class Conditions:
    """What is the same for every heat of a tournament, a comparison or a check."""

    rules: RulesetSpec
    limits: Limits
    hidden: list[str]

    def heat(self, seats: Sequence[Program], deals: Sequence[bytes]) -> Heat:
        return Heat(self.rules, self.limits, list(seats), list(deals), self.hidden)


def hidden_paths(folder: Path, *others: Path | None) -> list[str]:
    """What no bot may read, even if it lies among a runtime's files: the league, and the files that were named."""
    return [str(path.resolve()) for path in (folder, *others) if path]


def warn_of_gaps(sandbox: bool, say: Callable[[str], None]) -> None:
    for gap in gaps(sandbox):
        say(f"Warning: {gap}")


@contextmanager
def league_if_any(folder: Path) -> Iterator[tuple[LeagueDatabase | None, Path]]:
    """For work that records nothing: the league and its cache if there is one, and else a cache that passes."""
    if league_exists(folder):
        with LeagueDatabase(folder) as league:
            yield league, league.cache
    else:
        with tempfile.TemporaryDirectory(prefix="arena-") as cache:
            yield None, Path(cache)
