"""What the commands that run bots have in common."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from arena.errors import BadInput
from arena.league.field import Mention
from arena.league.prepare import Preparer
from arena.league.source import Source
from arena.league.store import League, exists
from arena.league.tournaments import latest_tournament
from arena.referee.heat import Program, Unfit
from arena.referee.sandbox import gaps
from arena.text import inert
from arena.tournament.definition import Definition
from arena.workbench.checkup import Trial


def say(line: str) -> None:
    """Progress and warnings go to stderr."""
    print(inert(line), file=sys.stderr, flush=True)


def warn_of_gaps(sandbox: bool) -> None:
    for gap in gaps(sandbox):
        say(f"Warning: {gap}")


def hidden_paths(folder: Path, *others: Path | None) -> list[str]:
    """What no bot may read, even if it lies among a runtime's files: the league, and the files that were named."""
    return [str(path.resolve()) for path in (folder, *others) if path]


def preparer_for(cache: Path, asked: Definition, hidden: list[str]) -> Preparer:
    return Preparer(cache, asked["sandbox"], asked["packages"], hidden, say)


def ready_to_run(preparer: Preparer, source: Source) -> Program:
    try:
        return preparer.prepare(source)
    except Unfit as unfit:
        raise BadInput(f"{source.name}: {unfit}") from None


class Bench(NamedTuple):
    league: League | None
    cache: Path

    def program(self, bot: Mention, asked: Definition, hidden: list[str]) -> Program:
        return ready_to_run(preparer_for(self.cache, asked, hidden), bot.source(self.league))


@contextmanager
def bench(folder: Path) -> Iterator[Bench]:
    """For a command that records nothing: the league and its cache if there is one, else a cache that passes."""
    if exists(folder):
        with League(folder) as league:
            yield Bench(league, league.cache)
    else:
        with tempfile.TemporaryDirectory(prefix="arena-") as cache:
            yield Bench(None, Path(cache))


def submission_trial(league: League, asked: Definition, file: Path | None) -> Trial:
    """A bot is tried as it will play: as the file or the flags say, else as the league's latest tournament did."""
    rules, limits = asked.rules, asked.limits
    if not file and (latest := latest_tournament(league)):
        if not (asked.options or asked.given.keys() & {"game", "players"}):
            rules = latest.rules
        earlier = latest.limits
        usual = {"move-time": earlier.move_time, "start-time": earlier.start_time, "memory": earlier.memory}
        usual |= {} if "move-time" in asked.given else {"bank": earlier.bank}
        limits = replace(asked, given=usual | asked.given).limits
    return Trial(rules, limits, hidden_paths(league.folder, file))
