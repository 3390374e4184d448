"""The `arena contest` command, which shows or changes the settings that a league stores."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from arena.api import League
from arena.cli.flags import PATH, GroupedCommand, format_flag, league_flag, setting_flags
from arena.cli.progress import waiting
from arena.config.settings import FOR_CONTEST
from arena.contest.changing import value_text
from arena.reports.tables import TextTable, document
from arena.text import escape_controls


@click.command("contest", cls=GroupedCommand)
@click.argument("file", metavar="[FILE.toml]", type=PATH, required=False)
@click.option(
    "--unset",
    metavar="KEY",
    multiple=True,
    help="Reset a setting to its default. KEY is the setting's flag without the dashes, such as move-time. Repeat it"
    " for several settings.",
)
@click.option(
    "--same-rules",
    is_flag=True,
    help="Keep rating the earlier games together with new ones, although this change alters the move time, the bank or"
    " the game's code. Without this flag, such a change starts a new standings table.",
)
@format_flag(["table", "json"])
@setting_flags(FOR_CONTEST - {"bots"})
@league_flag
def command(file: Path | None, form: str, folder: Path, **settings: Any) -> None:
    """Show or change the contest: the settings that the league stores, such as the game and the time limits.

    With no arguments, print every setting. To change settings, give flags, or a tournament file (FILE.toml) such as
    `arena new cup.toml` creates. The other commands and a running server use the stored settings.

    \b
    Examples:
      arena contest cup.toml
      arena contest --move-time 0.5 --unset freeze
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
