"""What the commands that run bots have in common."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from arena.config.tournament import TournamentConfig
from arena.errors import BadInputError
from arena.league.bot_refs import BotRef
from arena.league.database import LeagueDatabase, exists
from arena.league.tournaments import latest_tournament
from arena.programs.prepare import Preparer
from arena.programs.source import Source
from arena.referee.heat import BuildError, Program
from arena.sandbox.confinement import gaps
from arena.text import escape_controls
from arena.workbench.bot_check import Conditions


def say(line: str) -> None:
    """Progress and warnings go to stderr."""
    print(escape_controls(line), file=sys.stderr, flush=True)


def warn_of_gaps(sandbox: bool) -> None:
    for gap in gaps(sandbox):
        say(f"Warning: {gap}")


def hidden_paths(folder: Path, *others: Path | None) -> list[str]:
    """What no bot may read, even if it lies among a runtime's files: the league, and the files that were named."""
    return [str(path.resolve()) for path in (folder, *others) if path]


def preparer_for(cache: Path, config: TournamentConfig, hidden: list[str]) -> Preparer:
    return Preparer(cache, config["sandbox"], config["packages"], hidden, say)


def ready_to_run(preparer: Preparer, source: Source) -> Program:
    try:
        return preparer.prepare(source)
    except BuildError as unfit:
        raise BadInputError(f"{source.name}: {unfit}") from None


class Bench(NamedTuple):
    league: LeagueDatabase | None
    cache: Path

    def program(self, bot: BotRef, config: TournamentConfig, hidden: list[str]) -> Program:
        return ready_to_run(preparer_for(self.cache, config, hidden), bot.source(self.league))


@contextmanager
def bench(folder: Path) -> Iterator[Bench]:
    """For a command that records nothing: the league and its cache if there is one, else a cache that passes."""
    if exists(folder):
        with LeagueDatabase(folder) as league:
            yield Bench(league, league.cache)
    else:
        with tempfile.TemporaryDirectory(prefix="arena-") as cache:
            yield Bench(None, Path(cache))


def submission_trial(league: LeagueDatabase, config: TournamentConfig, file: Path | None) -> Conditions:
    """A bot is tried as it will play: as the file or the flags say, else as the league's latest tournament did."""
    rules, limits = config.rules, config.limits
    if not file and (latest := latest_tournament(league)):
        if not (config.options or config.given.keys() & {"game", "players"}):
            rules = latest.rules
        earlier = latest.limits
        usual = {"move-time": earlier.move_time, "start-time": earlier.start_time, "memory": earlier.memory}
        usual |= {} if "move-time" in config.given else {"bank": earlier.bank}
        limits = replace(config, given=usual | config.given).limits
    return Conditions(rules, limits, hidden_paths(league.folder, file))
