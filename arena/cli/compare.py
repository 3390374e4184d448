"""The `arena compare` command, which finds out which of two bots is stronger."""

from pathlib import Path
from typing import Any

import click

from arena.api import compare
from arena.cli.exits import CHECK_FAILED, INTERRUPTED
from arena.cli.flags import GroupedCommand, against_flag, file_flag, format_flag, league_flag, setting_flags
from arena.cli.progress import ProgressDisplay, say
from arena.config.settings import FOR_COMPARE
from arena.reports.comparison import format_comparison, requirement_line
from arena.reports.tables import result_json


@click.command("compare", cls=GroupedCommand)
@click.argument("a")
@click.argument("b")
@against_flag
@click.option(
    "--alpha",
    type=float,
    default=0.05,
    metavar="RATE",
    help="The maximum probability of a wrong verdict, such as 0.01 for 1%. A lower value needs more games. Default:"
    " 0.05.",
)
@click.option(
    "--margin",
    type=float,
    metavar="SIZE",
    help="The difference in strength that is too small to matter, in Elo points. In a game that is ranked by score, it"
    " is in points of score. A smaller margin needs more games. Default: 10 Elo, or 1% of the range of the scores.",
)
@click.option(
    "--require",
    metavar="stronger|not-weaker",
    help="With `stronger`, A must be shown to beat B. With `not-weaker`, A must be shown to be at most the margin"
    " behind B. Otherwise, or if a bot keeps failing, the exit code is 1. Use this in automated tests.",
)
@click.option(
    "--record",
    is_flag=True,
    help="Store the games in the league, without rating them. Running the same command again then continues the"
    " comparison. The result is also split by opponent, and lists deals in which A and B played differently.",
)
@click.option(
    "--new", is_flag=True, help="With --record: start the comparison again instead of continuing the stored one."
)
@format_flag(["table", "json"])
@setting_flags(
    FOR_COMPARE,
    deals="Stop after N deals, even without a verdict. A deal is one shuffle of the cards (or one set of random"
    " numbers), and is played twice. With --record, each run continues until the total is a multiple of N."
    " Default: no limit.",
)
@file_flag
@league_flag
def command(
    a: str, b: str, alpha: float, margin: float | None, require: str | None, form: str, folder: Path, **settings: Any
) -> None:
    """Play until it is clear that bot A or bot B is stronger, or that the difference is too small to matter.

    A and B are each a path, NAME=PATH, a submitted bot's name, NAME@VERSION or a house bot (one that comes with Arena).
    Both bots play the same deals, so that neither gets better cards. Ctrl-C stops the comparison and prints the result
    so far. Nothing is recorded unless you give --record.

    \b
    Examples:
      arena compare me.py greedy
      arena compare new=me.py me --require not-weaker --for 10m
    """
    with ProgressDisplay() as display:
        try:
            result = compare(
                a, b, alpha=alpha, margin=margin, require=require, league=folder, progress=display, **settings
            )
        except KeyboardInterrupt:
            if not (display.latest and display.latest.comparison):
                raise
            result = display.latest.comparison
    click.echo(result_json(result) if form == "json" else format_comparison(result, alpha))
    if result.ended_by is None:
        raise click.exceptions.Exit(INTERRUPTED)
    if require:
        (say if form == "json" else click.echo)(requirement_line(result, require.strip().lower()))
    if result.ended_by == "faults" or result.passed is False:
        raise click.exceptions.Exit(CHECK_FAILED)
