"""The `arena logs` command, which shows what a bot's processes printed."""

import shlex
from pathlib import Path

import click

from arena.cli.flags import league_flag
from arena.cli.progress import say
from arena.hints import unknown
from arena.league.bot_refs import versions_called
from arena.league.bots import all_versions
from arena.league.database import LeagueDatabase
from arena.league.logs import latest_entry_with_output, latest_logs
from arena.text import escape_controls_in_lines


@click.command("logs")
@click.argument("name")
@click.option(
    "--heats",
    type=click.IntRange(1, 10**6),
    default=5,
    metavar="N",
    help="Show the N most recent logs. A log has what one of the bot's processes printed in one heat (a batch of"
    " games). Default: 5.",
)
@league_flag
def command(name: str, heats: int, folder: Path) -> None:
    """Show what a bot's processes printed in its most recent games.

    NAME is the name of a bot that has played in this league. To see what a bot printed in each turn of a game, use
    `arena replay`.

    \b
    Example:
      arena logs me --heats 20
    """
    with LeagueDatabase(folder) as league, league.reading():
        versions = all_versions(league)
        if not (called := versions_called(league, name)):
            raise unknown("bot", name, [version.name for version in versions.values()])
        logs, has_printed = latest_logs(league, called, heats), latest_entry_with_output(league, called)
    for tournament, version, text in reversed(logs):
        click.echo(f"==== tournament {tournament}, version {versions[version].short}")
        click.echo(escape_controls_in_lines(text.rstrip()))
    if has_printed and not logs:
        list_games = f"arena games --bot {shlex.quote(called[-1].name)}"
        say(f"This bot's output is stored with its games. List them with `{list_games}`, then use `arena replay ID`.")
    elif not logs:
        say(f"{called[-1].name} has printed nothing.")
