"""`arena tune`."""

from pathlib import Path
from typing import Any

import click

from arena.api import League
from arena.cli.exits import CHECK_FAILED, INTERRUPTED
from arena.cli.flags import against_flag, file_flag, format_flag, league_flag, setting_flags
from arena.cli.help import GroupedCommand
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
    help="A param to tune; repeat it for more. depth=1:5 has whole numbers, and greed=0.0:2.0 has fractions.",
)
@against_flag
@click.option("--new", is_flag=True, help="Begin the search again, and do not continue an earlier one.")
@format_flag(["table", "json"])
@setting_flags(
    FOR_TUNE,
    deals="Search for this many deals, of two games each. Default: 400 for each range, and at least 1,000.",
    duration="Stop after this long, such as 10m. The last quarter is for the comparison.",
    param="Give a bot a value. KEY=VALUE is for the tuned bot: the result is compared with the bot that has it.",
)
@file_flag
@league_flag
def command(bot: str, ranges: tuple[str, ...], form: str, folder: Path, **settings: Any) -> None:
    """Search for the values of BOT's params that play best, and then measure the gain on fresh deals.

    The bot reads each value in turn.params. After Ctrl-C, the same command continues the search.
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
