"""Measure and limit a competitor's disk space: their stored versions, and their bots' builds and packages."""

import functools
from collections import Counter

from arena.hints import hint, pointer
from arena.league.bots import all_versions, folder_of, intact_source, versions_owned_by
from arena.league.database import LeagueDatabase
from arena.programs.cache import FILE_OVERHEAD, bots_by, disk_space, with_packages
from arena.programs.prepare import Preparer
from arena.programs.source import Source
from arena.text import name_key, short_size


def entered_sources(league: LeagueDatabase, competitor: int, other_than: str = "") -> list[Source]:
    """Return the sources of a competitor's entered bots, except for the bot named `other_than`."""
    versions = (one for one in versions_owned_by(league, competitor).values() if one.entered and not one.retired)
    wanted = (one for one in versions if name_key(one.name) != name_key(other_than))
    return [source for version in wanted if (source := intact_source(league, version))]


def disk_use_by_competitor(league: LeagueDatabase) -> Counter[int]:
    """Return the bytes that each competitor uses for stored versions, builds and packages, by competitor id."""
    used, measure = Counter[int](), functools.cache(disk_space)
    for version in all_versions(league).values():
        if version.owner and version.files_submission:
            used[version.owner] += measure(folder_of(league, version.id))
    for competitor in used:
        used[competitor] += sum(map(measure, with_packages(league.cache, bots_by(league.cache, competitor))))
    return used


def quota_problem(league: LeagueDatabase, preparer: Preparer, source: Source) -> str | None:
    """Return an error message if entering a bot would put its competitor over the disk quota, or else None.

    The bot's build and packages count once it has been prepared. Shared packages count in full for each competitor, so
    that the answer does not depend on anybody else.
    """
    if not (source.author and preparer.quota):
        return None
    versions = [one for one in versions_owned_by(league, source.author).values() if one.files_submission]
    same = [one for one in versions if (name_key(one.name), one.digest) == (name_key(source.name), source.digest)]
    if any(one.entered for one in same):
        return None
    stored = sum(disk_space(folder_of(league, one.id)) for one in versions)
    new = 0 if same else sum(len(data) + FILE_OVERHEAD for data in source.files.values())
    others = entered_sources(league, source.author, other_than=source.name)
    if (total := stored + new + preparer.disk_space([source, *others])) <= preparer.quota:
        return None
    raising = f"raise the quota with {hint('`arena contest --quota SIZE`', '`contest(quota=...)`')}"
    return (
        f"The disk quota is {short_size(preparer.quota)} for each competitor, and this version would bring the total to"
        f" {short_size(total)} or more. That counts every stored version, and a second copy of each entered one with"
        f" its build and its packages.{f' The earlier versions take {short_size(stored)}.' if stored else ''}\n"
        f"To fix it: use smaller files or packages, or {pointer(raising, 'ask the organiser for a larger quota')}."
    )
