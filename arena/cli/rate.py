"""The `arena rate` command, which rates a file of results."""

from pathlib import Path
from typing import Any

import click

from arena.api import rate
from arena.cli.flags import PATH, details_flag, format_flag, ignored_league_flag, setting_flags
from arena.cli.progress import waiting
from arena.cli.standings import CommandWithArguments, print_standings
from arena.config.settings import FOR_RATE
from arena.ratings import DEFAULT_PRIOR


@click.command("rate", cls=CommandWithArguments)
@click.argument("file", type=PATH)
@click.option(
    "--prior",
    type=float,
    default=DEFAULT_PRIOR,
    metavar="X",
    help="Add this many drawn games for each player. 0 gives the plain maximum-likelihood fit."
    f" Default: {DEFAULT_PRIOR:g}.",
)
@click.option(
    "--columns",
    metavar="ROLE=NAME,...",
    multiple=True,
    help="Say which column has which role, as in a=p1,b=p2,result=outcome or a=x,b=y,score_a=xs,score_b=ys."
    " ignore=NAME leaves a column unread.",
)
@setting_flags(FOR_RATE)
@format_flag()
@details_flag
@ignored_league_flag
def command(file: Path, form: str, details: bool | None, **settings: Any) -> None:
    """Rate games that were played outside Arena. FILE is PGN, or CSV or JSON lines with one of these sets of columns:

    \b
      winner,loser[,count[,draws]]     white,black,result
      game,player,rank[,deal]          model_a,model_b,winner
      players,ranks (lists, in JSON)   home_team,away_team,home_score,away_score
      a,b,wins,draws,losses            player1,player2,player3,score1,score2,score3

    It also reads what `arena games` prints as CSV or JSON.
    """
    with waiting("Rating"):
        standings = rate(file, **settings)
    print_standings(standings, form, details)
