"""`arena bots`."""

import json
from datetime import datetime
from pathlib import Path

import click

from arena.cli.flags import format_flag, league_flag
from arena.league.bots import Version, all_versions
from arena.league.competitors import all_competitors
from arena.league.database import LeagueDatabase
from arena.reports.tables import TextTable, csv_lines, document

_KEYS = ("bot", "version", "stored", "status", "competitor", "params")


@click.command("bots")
@format_flag()
@league_flag
def command(form: str, folder: Path) -> None:
    """List the bots and their versions. Those that are `entered` play when a tournament names no field."""
    with LeagueDatabase(folder) as league, league.reading():
        competitors = {one.id: one.name for one in all_competitors(league)}
        rows = [
            [
                one.name,
                one.short,
                f"{datetime.fromtimestamp(one.created):%Y-%m-%d %H:%M}",
                _status(one),
                competitors[one.owner] if one.owner else "",
                json.loads(one.params) if form == "json" else one.params.removeprefix("{}"),
            ]
            for one in all_versions(league).values()
        ]
    if form == "json":
        click.echo(json.dumps([dict(zip(_KEYS, row, strict=True)) for row in rows], indent=2))
    elif form == "csv":
        click.echo("".join(csv_lines([_KEYS, *rows])), nl=False)
    else:
        click.echo(document([TextTable([key.title() for key in _KEYS], rows)], form), nl=False)


def _status(version: Version) -> str:
    if not version.entered:
        return "not entered"
    return "disqualified" if version.disqualified else "retired" if version.retired else "entered"
