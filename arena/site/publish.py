"""Publishing a league as a static site."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from arena.config.settings import Settings
from arena.contest.stored import inherited_settings, stored_settings
from arena.errors import BadInputError
from arena.hints import hint
from arena.league.database import LeagueDatabase
from arena.site.folder import write_site
from arena.site.kept_replays import kept_replays
from arena.site.pages import Site


@dataclass(frozen=True)
class PublishedSite:
    """This class is public. `size` is in bytes."""

    index: Path
    files: int
    size: int


def check_target(folder: Path, target: Path) -> None:
    if folder.resolve().is_relative_to(target.resolve()):
        example = hint("arena publish site", 'publish("site")')
        raise BadInputError(
            f"{target} holds the league, so hosting it would give away the seeds and the bots' source."
            f" Give the site a folder of its own: {example}"
        )


def publish(folder: Path, target: Path, unsaved: Settings, no_freeze: bool) -> PublishedSite:
    """Write the site. `unsaved` are changes to the contest that a read-only league could not store."""
    with LeagueDatabase(folder) as league:
        if (freeze := (stored_settings(league) | unsaved).freeze) and not no_freeze:
            league.hide_tournaments_after(freeze.timestamp())
        with league.reading():
            site = Site(league, (inherited_settings(league) | unsaved).without(["freeze"] * no_freeze))
            site.is_preview = bool(freeze and no_freeze)
            pages = ((path, site.page(league, path) or b"") for path in site.paths())
            written = write_site(target, pages, partial(kept_replays, site, league))
    return PublishedSite(target / "index.html", *written)
