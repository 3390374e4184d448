"""`arena doctor`."""

import platform
from pathlib import Path

import click

from arena import __version__
from arena.cli import CHECK_FAILED
from arena.cli.flags import league_flag
from arena.cli.setting_up import bench, preparer_for
from arena.league.source import house_source
from arena.publish.sheets import Sheet, document
from arena.referee.clock import MEASURES_CPU
from arena.referee.sandbox import gaps, protections
from arena.referee.worker import Worker, cores
from arena.text import counted
from arena.tournament.definition import Definition
from arena.workbench.checkup import Trial, check_bot


@click.command("doctor")
@league_flag
def command(folder: Path) -> None:
    """List the sandbox's protections on this machine, and try a house bot in it. Exit code 1 if one is missing."""
    machine = f"Arena {__version__}, Python {platform.python_version()}, {platform.system()} {platform.release()}"
    rows = [[one.name, "NO" if one.lacking else "yes", one.stops] for one in protections()]
    clock = "CPU time and their own sleep" if MEASURES_CPU else "wall time, so keep this machine quiet during a run"
    sheet = Sheet(["Protection", "On", "It stops a bot from"], rows)
    parts: list[str | Sheet] = [f"{machine} on {platform.machine()}, {counted(cores(), 'core')}", sheet, *gaps()]
    click.echo(document([*parts, f"Bots are charged {clock}."], "table"))
    usual = Definition()
    with bench(folder) as (_, cache), Worker() as worker:
        trial = Trial(usual.rules, usual.limits, [])
        checkup = check_bot(house_source("random"), trial, preparer_for(cache, usual, []), worker)
    click.echo("A house bot plays here without a fault." if checkup.passed else checkup)
    if gaps() or not checkup.passed:
        raise click.exceptions.Exit(CHECK_FAILED)
