"""The `arena bots` command, which lists the stored bots and their versions."""

import json
from datetime import datetime
from pathlib import Path

import click

from arena.cli.flags import format_flag, league_flag
from arena.league.bots import Version, all_versions
from arena.league.competitors import all_competitors
from arena.league.database import LeagueDatabase
from arena.reports.tables import TextTable, csv_lines, document

_COLUMN_NAMES = ("bot", "version", "stored", "status", "competitor", "params")


@click.command("bots")
@format_flag()
@league_flag
def command(form: str, folder: Path) -> None:
    """List every stored version of every bot in the league.

    Each row shows the bot's name, the version's hash, when it was stored, its status, its competitor and its
    parameters. The versions with the status `entered` play when `arena run` is given no bots.

    \b
    Examples:
      arena bots
      arena bots --format csv
    """
    with LeagueDatabase(folder) as league, league.reading():
        competitors = {one.id: one.name for one in all_competitors(league)}
        rows = [
            [
                one.name,
                one.short,
                f"{datetime.fromtimestamp(one.created):%Y-%m-%d %H:%M}",
                _describe_version_status(one),
                competitors[one.owner] if one.owner else "",
                json.loads(one.params) if form == "json" else one.params.removeprefix("{}"),
            ]
            for one in all_versions(league).values()
        ]
    if form == "json":
        click.echo(json.dumps([dict(zip(_COLUMN_NAMES, row, strict=True)) for row in rows], indent=2))
    elif form == "csv":
        click.echo("".join(csv_lines([_COLUMN_NAMES, *rows])), nl=False)
    else:
        click.echo(document([TextTable([key.title() for key in _COLUMN_NAMES], rows)], form), nl=False)


def _describe_version_status(version: Version) -> str:
    if not version.entered:
        return "not entered"
    return "disqualified" if version.disqualified else "retired" if version.retired else "entered"
