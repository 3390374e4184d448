"""Publishing a league as a static site."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from arena.config.settings import Settings
from arena.contest.stored import inherited_settings, stored_settings
from arena.errors import BadInputError
from arena.hints import hint
from arena.league.database import LeagueDatabase, open_if_any
from arena.site.directory import write_site
from arena.site.kept_replays import kept_replays
from arena.site.pages import Site
from arena.standings.options import TableOptions
from arena.standings.overall import overall_standings


@dataclass(frozen=True)
class PublishedSite:
    """The result of `League.publish`: the path of the front page, the number of files, and their size in bytes."""

    index: Path
    files: int
    size: int


def check_target(league_directory: Path, target: Path) -> None:
    """Raise `BadInputError` if the directory to publish to contains the league, whose files are secret."""
    if league_directory.resolve().is_relative_to(target.resolve()):
        example = hint("arena publish site", 'publish("site")')
        raise BadInputError(
            f"{target} holds the league, so hosting it would give away the seeds and the bots' source."
            f" Give the site a directory of its own: {example}"
        )


def check_anchors(league_directory: Path, given: Settings, must_have_played: bool = False) -> None:
    """Raise `BadInputError` if two new anchors are in one group of bots. Call this before storing them.

    With `must_have_played`, also raise it for an anchor that has no games.
    """
    with open_if_any(league_directory) as league:
        if not (league and given.anchor) or given.anchor == stored_settings(league).anchor:
            return
        site = Site(league, given.only(["anchor"]))
        anchorings = [page.anchoring for page in site.ruleset_pages.values()]
        if clash := next((one.clash for one in anchorings if one.clash), None):
            raise BadInputError(clash)
        idle = [one for one in given.anchor if not any(one in anchoring.used for anchoring in anchorings)]
        if must_have_played and idle and site.featured:
            overall_standings(league, site.featured.tournaments, TableOptions(idle))  # This raises the error.


def publish(league_directory: Path, target: Path, unsaved: Settings, no_freeze: bool) -> PublishedSite:
    """Write a league's static site into `target`.

    `unsaved` holds changes to the contest that a read-only league could not store. `no_freeze` also publishes the
    tournaments that the freeze hides.
    """
    with LeagueDatabase(league_directory) as league:
        freeze = (stored_settings(league) | unsaved).freeze
        with league.reading():
            league.hide_private_tournaments(None if no_freeze else freeze)
            site = Site(league, (inherited_settings(league) | unsaved).without(["freeze"] * no_freeze))
            site.is_preview = bool(freeze and no_freeze)
            pages = ((path, site.page(league, path) or b"") for path in site.paths())
            written = write_site(target, pages, partial(kept_replays, site, league))
    return PublishedSite(target / "index.html", *written)
