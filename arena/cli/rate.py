"""`arena rate`."""

from pathlib import Path

import click

from arena.api import rate
from arena.cli.flags import PATH, league_flag
from arena.cli.result_flags import anchor_flag, format_flag
from arena.ratings import DEFAULT_PRIOR
from arena.reports.standings import format_standings


@click.command("rate")
@click.argument("file", type=PATH)
@click.option(
    "--prior",
    type=float,
    default=DEFAULT_PRIOR,
    metavar="X",
    help=f"Drawn games added for each player; 0 gives the plain maximum-likelihood fit. Default: {DEFAULT_PRIOR:g}.",
)
@anchor_flag
@format_flag()
@league_flag
def command(file: Path, prior: float, anchor: str | None, form: str, folder: Path) -> None:
    """Rate results from elsewhere. FILE is CSV with the columns winner,loser[,count] or game,player,rank[,deal]."""
    click.echo(format_standings(rate(file, prior=prior, anchor=anchor), form), nl=False)
