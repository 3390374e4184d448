"""The `arena publish` command, which writes the static web site."""

from pathlib import Path
from typing import Any

import click

from arena.api import League
from arena.cli.flags import PATH, GroupedCommand, file_flag, league_flag, setting_flags
from arena.cli.progress import say, waiting
from arena.config.settings import FOR_PUBLISH
from arena.contest.stored import describe_times
from arena.text import counted, escape_controls


@click.command("publish", cls=GroupedCommand)
@click.argument("target", metavar="DIR", type=PATH)
@setting_flags(FOR_PUBLISH)
@click.option(
    "--no-freeze",
    is_flag=True,
    help="Write a private preview that includes the tournaments which --freeze hides. The freeze itself stays set.",
)
@file_flag
@league_flag
def command(target: Path, no_freeze: bool, folder: Path, **settings: Any) -> None:
    """Write the results as a static web site, with standings, bots, tournaments, rules and replays.

    DIR is the directory for the site. You can open the site straight from the disk, or copy it to any web host.
    Publishing into the same directory again changes only the files that Arena wrote. Settings that you give here are
    stored in the contest.

    \b
    Examples:
      arena publish site
      arena publish site --title "Spring Cup"
    """
    with waiting("Publishing") as note:
        site = League(folder).publish(target, no_freeze=no_freeze, progress=note, **settings)
    for line in describe_times(folder, no_freeze):
        say(line)
    size = f"{counted(site.files, 'file')}, {site.size / 2**20:.1f} MB"
    click.echo(escape_controls(f"Published {size}. Open {site.index}"))
