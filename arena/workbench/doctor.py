"""Looking for what would keep bots from running on this machine, or in this league."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from arena.config.tournament import TournamentConfig
from arena.errors import BadInputError
from arena.league.bots import stored_source, submitted
from arena.programs.errors import BuildError
from arena.programs.prepare import Preparer
from arena.sandbox.errors import MachineError
from arena.tournament.conditions import cache_of, hidden_paths, league_if_any, warn_of_temporary_folder
from arena.workbench.bot_check.report import check
from arena.workbench.probes import Toolchain, try_toolchains


async def examine(folder: Path, say: Callable[[str], None]) -> list[str]:
    """A sentence for each problem. What is damaged in the league's cache is made again, and `say` is told."""
    problems: list[str] = []
    config = TournamentConfig()
    try:
        warn_of_temporary_folder(problems.append)
        with league_if_any(folder, problems.append) as (league, cache):
            preparer = Preparer(cache, config, hidden_paths(folder), say)
            for version in submitted(league) if league else []:
                assert league
                try:
                    await preparer.prepare_for_here(stored_source(league, version))
                except (BuildError, BadInputError) as error:
                    problems.append(f"{version.name} would be left out: {error}")
        if not (report := await check("random", config, folder, lambda _: None)).passed:
            problems.append(str(report))
    except MachineError as error:
        problems.append(f"No bot can run here: {error}")
    return problems


async def examine_toolchains(folder: Path) -> list[Toolchain]:
    """Nothing is taken from the league's cache, which would tell of an earlier day. Empty if no bot can run."""
    with suppress(MachineError), cache_of(None, lambda _: None) as cache:
        return await try_toolchains(cache, hidden_paths(folder))
    return []
