"""The `arena review` command, which finds the habits that cost a bot most."""

from pathlib import Path
from typing import Any

import click

from arena.api import League
from arena.cli.flags import GroupedCommand, format_flag, league_flag, setting_flags
from arena.cli.progress import ProgressDisplay
from arena.config.settings import FOR_REVIEW
from arena.reports.review import format_review
from arena.reports.tables import result_json
from arena.review.review import DEFAULT_PLAYOUT_ROUNDS, DEFAULT_PLAYOUT_ROUNDS_FOR_ONE_GAME, DEFAULT_REVIEW_SECONDS


@click.command("review", cls=GroupedCommand)
@click.argument("bot")
@click.option(
    "--by",
    metavar="BOT",
    help="The adviser: the bot whose moves are compared with BOT's. Give a path or a name. Default: the strongest"
    " house bot for the game.",
)
@click.option("--losses", is_flag=True, help="Review only the games in which BOT did not finish first.")
@click.option("--opponent", metavar="NAME", help="Review only the games in which BOT played against this opponent.")
@click.option("--game", metavar="ID", help="Review only the game with this id. `arena games` lists the ids.")
@click.option(
    "--tournament",
    type=int,
    metavar="N",
    help="Review only the tournament with this number. `arena status` lists the numbers.",
)
@click.option(
    "--playouts",
    metavar="N",
    help="Play the game to its end up to N times after each move that is compared. More playouts give more precise"
    f" costs. Default: {DEFAULT_PLAYOUT_ROUNDS}, or {DEFAULT_PLAYOUT_ROUNDS_FOR_ONE_GAME} with --game.",
)
@format_flag(["table", "json"])
@setting_flags(
    FOR_REVIEW,
    duration=f"The time limit for the whole review, such as 90s or 10m. Default: about {DEFAULT_REVIEW_SECONDS}"
    " seconds.",
    param="Set a parameter of the adviser, written as KEY=VALUE, such as moves=2000. Repeat it for several.",
    seed="Any text, from which the random numbers of the playouts are derived. Default: the same seed in every review.",
    move_time="The time limit for each move, in seconds or with a unit, such as 50ms. Default: as in the reviewed"
    " games.",
    bank="Extra seconds that a bot may spend in each game on moves that exceed the move time. Default: as in the"
    " reviewed games.",
    start_time="The time limit for a bot's process to start, in seconds. Default: as in the reviewed games.",
    memory="The memory limit for each bot, such as 512MB or 2GB. Default: as in the reviewed games.",
)
@league_flag
def command(bot: str, form: str, folder: Path, **settings: Any) -> None:
    """Find the habits that cost BOT most in its recorded games.

    BOT is the name, NAME@VERSION or path of a bot that has played in this league. Another bot, the adviser, is asked
    what it would have done in each of BOT's turns. Where the two choose differently, Arena plays the game to its end
    many times after each of the two moves, with the same random numbers. It then groups the differences by the kind of
    move, and estimates what each group costs. Nothing is recorded.

    \b
    Examples:
      arena review me
      arena review me --by tactician --game 12
    """
    with ProgressDisplay() as display:
        result = League(folder).review(bot, progress=display, **settings)
    click.echo(result_json(result) if form == "json" else format_review(result))
