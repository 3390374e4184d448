"""`arena doctor`."""

import platform
from functools import partial
from pathlib import Path

import click

from arena.blocking import run_blocking
from arena.cli.exits import CHECK_FAILED
from arena.cli.flags import league_flag
from arena.config.tournament import TournamentConfig
from arena.reports.tables import TextTable, document
from arena.sandbox.clock import MEASURES_CPU
from arena.sandbox.confinement import gaps, protections
from arena.text import counted
from arena.version import __version__
from arena.workbench.bot_check import check
from arena.workers.worker import cores


@click.command("doctor")
@league_flag
def command(folder: Path) -> None:
    """List the sandbox's protections on this machine, and try a house bot in it. Exit code 1 if one is missing."""
    machine = f"Arena {__version__}, Python {platform.python_version()}, {platform.system()} {platform.release()}"
    rows = [[one.name, "NO" if one.lacking else "yes", one.stops] for one in protections()]
    clock = "CPU time and their own sleep" if MEASURES_CPU else "wall time, so keep this machine quiet during a run"
    table = TextTable(["Protection", "On", "It stops a bot from"], rows)
    parts: list[str | TextTable] = [f"{machine} on {platform.machine()}, {counted(cores(), 'core')}", table, *gaps()]
    click.echo(document([*parts, f"Bots are charged {clock}."], "table"))
    report = run_blocking(partial(check, "random", TournamentConfig(), folder))
    click.echo("A house bot plays here without a fault." if report.passed else report)
    if gaps() or not report.passed:
        raise click.exceptions.Exit(CHECK_FAILED)
