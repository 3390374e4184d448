"""`arena publish`."""

from pathlib import Path

import click

from arena.cli.flags import PATH, league_flag
from arena.cli.result_flags import anchor_flag
from arena.errors import BadInputError
from arena.league.database import LeagueDatabase
from arena.site.folder import write_site
from arena.site.pages import Site, SiteOptions
from arena.standings.compute import league_standings
from arena.standings.selection import Anchor
from arena.text import counted, escape_controls

title_flag = click.option(
    "--title",
    metavar="TEXT",
    default=SiteOptions().title,
    help="The competition's name, on every page. Default: Arena.",
)


@click.command("publish")
@click.argument("target", metavar="DIR", type=PATH)
@title_flag
@anchor_flag
@league_flag
def command(target: Path, title: str, anchor: Anchor | None, folder: Path) -> None:
    """Write the static site into DIR: standings, bots, tournaments, rules and replays, for every ruleset.

    It opens from a file, or from any web host. Publishing again changes only files that Arena wrote.
    """
    with LeagueDatabase(folder) as league, league.reading():
        if folder.resolve().is_relative_to(target.resolve()):
            raise BadInputError(
                f"{target} holds the league, so hosting it would give away the seeds and the bots' source."
                " Give the site a folder of its own: arena publish site"
            )
        site = Site(league, SiteOptions(title, anchor))
        if anchor and site.featured and not any(board.anchor for board in site.ruleset_pages.values()):
            league_standings(league, site.featured.tournaments, anchor)  # Which says what is wrong with it.
        written = write_site(target, ((path, site.page(league, path) or b"") for path in site.paths()))
    size = f"{counted(written.files, 'file')}, {written.size / 2**20:.1f} MB"
    click.echo(escape_controls(f"Published {size}. Open {target / 'index.html'}"))
