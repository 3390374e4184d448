"""`arena doctor`."""

import platform
from functools import partial
from pathlib import Path

import click

from arena.blocking import run_blocking
from arena.cli.exits import CHECK_FAILED
from arena.cli.flags import league_flag
from arena.cli.progress import waiting
from arena.reports.tables import TextTable, document
from arena.sandbox.clock import MEASURES_CPU
from arena.sandbox.confinement import gaps, protections
from arena.text import counted, escape_controls_in_lines
from arena.version import __version__
from arena.workbench.doctor import examine
from arena.workbench.probes import Toolchain, try_toolchains
from arena.workers.worker import cores


@click.command("doctor")
@league_flag
def command(folder: Path) -> None:
    """List the sandbox's protections and the toolchains that work here, and look for what would stop a bot.

    It tries a house bot, and makes each submitted bot ready to run. The exit code is 1 if anything is amiss, other than
    a toolchain that no submitted bot needs.
    """
    machine = f"Arena {__version__}, Python {platform.python_version()}, {platform.system()} {platform.release()}"
    rows = [[one.name, "NO" if one.lacking else "yes", one.stops] for one in protections()]
    clock = "CPU time and their own sleep" if MEASURES_CPU else "wall time, so keep this machine quiet during a run"
    table = TextTable(["Protection", "On", "It stops a bot from"], rows)
    parts: list[str | TextTable] = [f"{machine} on {platform.machine()}, {counted(cores(), 'core')}", table, *gaps()]
    click.echo(document([*parts, f"Bots are charged {clock}."], "table"))
    with waiting("Trying each language"):
        toolchains = run_blocking(lambda _: try_toolchains(folder))
    if toolchains:
        click.echo(_toolchain_report(toolchains))
    with waiting("Trying the bots") as say:
        problems = run_blocking(partial(examine, folder), say)
    click.echo(escape_controls_in_lines("\n".join(problems)) or "A house bot plays here without a fault.")
    if gaps() or problems:
        raise click.exceptions.Exit(CHECK_FAILED)


def _toolchain_report(toolchains: list[Toolchain]) -> str:
    rows = [
        [
            one.language,
            one.program,
            "not on the PATH" if not one.is_installed else "NO" if one.problem else "yes",
            one.version,
        ]
        for one in toolchains
    ]
    problems = "".join(f"\n{one.language}: {one.problem}\n" for one in toolchains if one.problem)
    table = document([TextTable(["Language", "Program", "Works", "Version"], rows)], "table")
    return table + escape_controls_in_lines(problems)
