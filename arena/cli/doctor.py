"""The `arena doctor` command, which checks that this machine can build, run and sandbox bots."""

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
from arena.workbench.doctor import Toolchain, examine, try_toolchains
from arena.workers.worker import cores


@click.command("doctor")
@league_flag
def command(folder: Path) -> None:
    """Check that this machine can build, run and sandbox bots.

    The command lists the sandbox's protections, and the compilers and interpreters that work here. It then plays a
    house bot (one that comes with Arena), and builds each submitted bot. The exit code is 1 if it finds a problem. A
    missing language is a problem only if a submitted bot needs it.

    \b
    Example:
      arena doctor
    """
    machine = f"Arena {__version__}, Python {platform.python_version()}, {platform.system()} {platform.release()}"
    rows = [[one.name, "NO" if one.lacking else "yes", one.stops] for one in protections()]
    clock = "CPU time and their own sleep" if MEASURES_CPU else "wall time, so run no other work during a tournament"
    table = TextTable(["Protection", "On", "It stops a bot from"], rows)
    parts: list[str | TextTable] = [f"{machine} on {platform.machine()}, {counted(cores(), 'core')}", table, *gaps()]
    click.echo(document([*parts, f"Bots are charged {clock}."], "table"))
    with waiting("Trying each language"):
        toolchains = run_blocking(lambda _: try_toolchains(folder))
    if toolchains:
        click.echo(_format_toolchain_report(toolchains))
    with waiting("Trying the bots") as say:
        problems = run_blocking(partial(examine, folder), say)
    click.echo(escape_controls_in_lines("\n".join(problems)) or "A house bot plays here without a fault.")
    if gaps() or problems:
        raise click.exceptions.Exit(CHECK_FAILED)


def _format_toolchain_report(toolchains: list[Toolchain]) -> str:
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
