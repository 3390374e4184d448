"""`arena standings`."""

from pathlib import Path
from typing import Any

import click

from arena.cli.flags import league_flag
from arena.cli.result_flags import anchor_flag, format_flag, selection, selection_flags
from arena.league.database import LeagueDatabase
from arena.reports.standings import format_standings
from arena.standings.compute import league_standings
from arena.standings.selection import Anchor, select


@click.command("standings")
@format_flag
@selection_flags
@anchor_flag
@click.option("--all-versions", is_flag=True, help="Show each bot's older versions too.")
@click.option(
    "--details/--brief", default=None, help="With or without the head-to-head and seat tables. Default: those that fit."
)
@league_flag
def command(
    form: str, anchor: Anchor | None, all_versions: bool, details: bool | None, folder: Path, **flags: Any
) -> None:
    """Print the ratings, over all tournaments of the latest one's ruleset. It works during a run too."""
    wanted = selection(flags)
    with LeagueDatabase(folder) as league:
        standings = league_standings(league, select(league, wanted), anchor, all_versions)
    click.echo(format_standings(standings, form, details), nl=False)
