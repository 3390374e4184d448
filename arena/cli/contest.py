"""`arena contest`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from arena.api import League
from arena.cli.flags import PATH, format_flag, league_flag, setting_flags
from arena.cli.help import GroupedCommand
from arena.cli.progress import waiting
from arena.config.settings import FOR_CONTEST
from arena.contest.changing import value_text
from arena.reports.tables import TextTable, document
from arena.text import escape_controls


@click.command("contest", cls=GroupedCommand)
@click.argument("file", metavar="[FILE.toml]", type=PATH, required=False)
@click.option("--unset", metavar="KEY", multiple=True, help="Give this setting its default again.")
@click.option("--same-rules", is_flag=True, help="Keep rating the earlier games with the new game's file or clock.")
@format_flag(["table", "json"])
@setting_flags(FOR_CONTEST - {"bots"})
@league_flag
def command(file: Path | None, form: str, folder: Path, **settings: Any) -> None:
    """Show the contest's settings, or change them from a file or with flags.

    The league stores the settings, and every command and the running server read them from there.
    """
    with waiting("Replaying stored games") as note:
        report = League(folder).contest(file, progress=note, **settings)
    if form == "json":
        click.echo(json.dumps(asdict(report), indent=2))
    elif file or any(value not in (None, (), False) for value in settings.values()):
        click.echo("\n".join(map(escape_controls, report.changes)) or "Nothing has changed.")
    else:
        rows = [[key, one.source, value_text(one.value)] for key, one in report.settings.items()]
        origin = [f"The contest was set from {report.file}."] * bool(report.file)
        click.echo(document([TextTable(["Setting", "Source", "Value"], rows), *origin], form), nl=False)
