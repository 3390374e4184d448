"""`arena publish`."""

from pathlib import Path
from typing import Any

import click

from arena.api import League
from arena.cli.flags import PATH, league_flag
from arena.cli.progress import say, waiting
from arena.cli.result_flags import anchor_flag, min_games_flag, rank_by_flag, time_flags, title_flag
from arena.site.options import read_site_options
from arena.text import counted, escape_controls


@click.command("publish")
@click.argument("target", metavar="DIR", type=PATH)
@title_flag
@rank_by_flag
@anchor_flag
@min_games_flag
@time_flags
@league_flag
def command(target: Path, folder: Path, **options: Any) -> None:
    """Write the static site into DIR: standings, bots, tournaments, rules and replays, for every ruleset.

    It opens from a file, or from any web host. Publishing again changes only files that Arena wrote.
    """
    with waiting("Publishing"):
        site = League(folder).publish(target, **options)
    for line in read_site_options(**options).times():
        say(line)
    size = f"{counted(site.files, 'file')}, {site.size / 2**20:.1f} MB"
    click.echo(escape_controls(f"Published {size}. Open {site.index}"))
