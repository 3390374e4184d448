"""`arena publish`."""

from pathlib import Path

import click

from arena.api import League
from arena.cli.flags import PATH, league_flag
from arena.cli.result_flags import anchor_flag, rank_by_flag, title_flag
from arena.text import counted, escape_controls


@click.command("publish")
@click.argument("target", metavar="DIR", type=PATH)
@title_flag
@rank_by_flag
@anchor_flag
@league_flag
def command(target: Path, title: str, anchor: str | None, rank_by: str | None, folder: Path) -> None:
    """Write the static site into DIR: standings, bots, tournaments, rules and replays, for every ruleset.

    It opens from a file, or from any web host. Publishing again changes only files that Arena wrote.
    """
    site = League(folder).publish(target, title=title, anchor=anchor, rank_by=rank_by)
    size = f"{counted(site.files, 'file')}, {site.size / 2**20:.1f} MB"
    click.echo(escape_controls(f"Published {size}. Open {site.index}"))
