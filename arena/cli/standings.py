"""`arena standings`."""

from pathlib import Path
from typing import Any

import click

from arena.api import League
from arena.cli.flags import league_flag
from arena.cli.result_flags import anchor_flag, format_flag, rank_by_flag, selection_flags
from arena.reports.standings import format_standings


@click.command("standings")
@format_flag()
@selection_flags
@click.option(
    "--where", metavar="KEY=VALUE", multiple=True, help="Only deals in all of whose games this stat has this value."
)
@rank_by_flag
@anchor_flag
@click.option("--all-versions", is_flag=True, help="Show each bot's older versions too.")
@click.option(
    "--details/--brief", default=None, help="With or without the head-to-head and seat tables. Default: those that fit."
)
@league_flag
def command(form: str, details: bool | None, folder: Path, **settings: Any) -> None:
    """Print the ratings, over all tournaments of the latest one's ruleset. It works during a run too."""
    click.echo(format_standings(League(folder).standings(**settings), form, details), nl=False)
