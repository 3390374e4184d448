"""Publishing a league as a static site."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from arena.errors import BadInputError
from arena.hints import hint
from arena.league.database import LeagueDatabase, league_exists
from arena.site.folder import write_site
from arena.site.kept_replays import kept_replays
from arena.site.options import SiteOptions
from arena.site.pages import Site
from arena.standings.options import TableOptions
from arena.standings.season import season_standings


@dataclass(frozen=True)
class PublishedSite:
    """This class is public. `size` is in bytes."""

    index: Path
    files: int
    size: int


def publish(folder: Path, target: Path, options: SiteOptions) -> PublishedSite:
    with LeagueDatabase(folder, freeze=options.frozen_at) as league, league.reading():
        if folder.resolve().is_relative_to(target.resolve()):
            example = hint("arena publish site", 'publish("site")')
            raise BadInputError(
                f"{target} holds the league, so hosting it would give away the seeds and the bots' source."
                f" Give the site a folder of its own: {example}"
            )
        site = Site(league, options)
        _refuse_clash(site)
        used = {one for page in site.ruleset_pages.values() for one in page.anchoring.used}
        if site.featured and (idle := [one for one in options.anchors if one not in used]):
            season_standings(league, site.featured.tournaments, TableOptions(idle))  # Which says what is wrong.
        pages = ((path, site.page(league, path) or b"") for path in site.paths())
        written = write_site(target, pages, partial(kept_replays, site, league))
    return PublishedSite(target / "index.html", *written)


def check_anchors(folder: Path, options: SiteOptions) -> None:
    """For a live site, whose anchors need not have played yet."""
    if league_exists(folder):
        with LeagueDatabase(folder, freeze=options.frozen_at) as league:
            _refuse_clash(Site(league, options))


def _refuse_clash(site: Site) -> None:
    for page in site.ruleset_pages.values():
        if page.anchoring.clash:
            raise BadInputError(page.anchoring.clash)
