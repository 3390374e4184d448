"""`arena review`."""

from pathlib import Path
from typing import Any

import click

from arena.api import League
from arena.cli.flags import format_flag, league_flag, setting_flags
from arena.cli.help import GroupedCommand
from arena.cli.progress import ProgressDisplay
from arena.config.settings import FOR_REVIEW
from arena.reports.review import format_review
from arena.reports.tables import result_json
from arena.review.review import ROUNDS, ROUNDS_FOR_ONE_GAME, SECONDS


@click.command("review", cls=GroupedCommand)
@click.argument("bot")
@click.option("--by", metavar="BOT", help="The adviser. Default: the strongest house bot for the game.")
@click.option("--losses", is_flag=True, help="Only games in which BOT was not first.")
@click.option("--opponent", metavar="NAME", help="Only games in which BOT met this bot.")
@click.option("--game", metavar="ID", help="Only this game; `arena games` lists them.")
@click.option("--tournament", type=int, metavar="N", help="Only this tournament; `arena status` lists them.")
@click.option(
    "--playouts",
    metavar="N",
    help=f"Play out each move up to N times. Default: {ROUNDS}, or {ROUNDS_FOR_ONE_GAME} with --game.",
)
@format_flag(["table", "json"])
@setting_flags(
    FOR_REVIEW,
    duration=f"Stop after this long, such as 10m. Default: about {SECONDS} s.",
    param="Give the adviser a value, as KEY=VALUE.",
    seed="Choose the luck of the playouts.",
    **dict.fromkeys(("move_time", "bank", "start_time", "memory"), "Default: as in the reviewed games."),
)
@league_flag
def command(bot: str, form: str, folder: Path, **settings: Any) -> None:
    """Find the habits that cost BOT most in its recorded games.

    An adviser is sent each turn that BOT was sent. Where the two choose differently, both moves are played out many
    times with the same luck. Nothing is recorded.
    """
    with ProgressDisplay() as display:
        result = League(folder).review(bot, progress=display, **settings)
    click.echo(result_json(result) if form == "json" else format_review(result))
