"""The `arena tune` command, which searches for the best values of a bot's params."""

from pathlib import Path
from typing import Any

import click

from arena.api import League
from arena.cli.exits import CHECK_FAILED, INTERRUPTED
from arena.cli.flags import GroupedCommand, against_flag, file_flag, format_flag, league_flag, setting_flags
from arena.cli.progress import ProgressDisplay, say
from arena.config.settings import FOR_TUNE
from arena.reports.tables import result_json
from arena.reports.tuning import format_tuning


@click.command("tune", cls=GroupedCommand)
@click.argument("bot")
@click.option(
    "--range",
    "ranges",
    metavar="KEY=LOW:HIGH",
    multiple=True,
    help="A parameter to tune, with its lowest and highest value. depth=1:5 tries whole numbers, and greed=0.0:2.0"
    " tries fractions too. Repeat it for several parameters.",
)
@against_flag
@click.option("--new", is_flag=True, help="Start the search again instead of continuing an earlier one.")
@format_flag(["table", "json"])
@setting_flags(
    FOR_TUNE,
    deals="The length of the search, in deals. A deal is one shuffle of the cards (or one set of random numbers), and"
    " is played twice. Default: as many as fit in --for, or else 400 for each range and at least 1,000.",
    duration="The total time limit, such as 10m or 2h. The search gets three quarters of it, and measuring the gain"
    " gets the rest.",
    param="Set a parameter of a bot. KEY=VALUE, such as depth=3, is for the bot that is tuned, and also for the"
    " untuned copy with which it is compared. BOT.KEY=VALUE is for an opponent. Repeat it for several.",
)
@file_flag
@league_flag
def command(bot: str, ranges: tuple[str, ...], form: str, folder: Path, **settings: Any) -> None:
    """Search for the values of BOT's parameters that play best, and then measure the gain on new deals.

    BOT is a path, a submitted bot's name or a house bot (one that comes with Arena). The bot must read each parameter
    from turn.params. Give a --range for each parameter to tune. After Ctrl-C, run the same command again to continue
    the search.

    \b
    Examples:
      arena tune me.py --range depth=1:5
      arena tune me.py --range greed=0.0:2.0 --against tactician --for 10m
    """
    with ProgressDisplay() as display:
        try:
            result = League(folder).tune(bot, ranges, progress=display, **settings)
        except KeyboardInterrupt:
            if not (latest := display.latest):
                raise
            result = None
    if not result:
        say(f"Interrupted after {latest}." if latest and not latest.comparison else "Interrupted in the comparison.")
        say(f"The same command{', without --new,' * settings['new']} continues.")
        raise click.exceptions.Exit(INTERRUPTED)
    click.echo(result_json(result) if form == "json" else format_tuning(result))
    if result.comparison.ended_by == "faults":
        raise click.exceptions.Exit(CHECK_FAILED)
