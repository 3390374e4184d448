"""The league's bots and their versions."""

import os
import time
from pathlib import Path
from typing import NamedTuple

from arena.disk import atomic_path
from arena.errors import BadInputError
from arena.hints import unknown
from arena.league.database import LeagueDatabase
from arena.programs.files import read_files, write_files
from arena.programs.source import Source, source_of
from arena.text import name_key

_SHORT_DIGEST = 12
_SELECT = """
SELECT versions.id, bot, name, digest, created, entered IS versions.id, retired, owner
FROM versions JOIN bots ON bots.id = bot
"""


class Version(NamedTuple):
    id: int
    bot_id: int
    name: str
    digest: str
    created: float
    entered: bool  # It is its bot's current submission.
    retired: bool
    owner: int | None

    @property
    def short(self) -> str:
        return self.digest[:_SHORT_DIGEST]


def all_versions(league: LeagueDatabase) -> dict[int, Version]:
    """By id, in order of name and then of age."""
    return _select(league, "1")


def versions_owned_by(league: LeagueDatabase, competitor: int) -> dict[int, Version]:
    return _select(league, "owner = ?", competitor)


def versions_in_field(league: LeagueDatabase, tournament: int) -> dict[int, Version]:
    return _select(league, "versions.id IN (SELECT version FROM entries WHERE tournament = ?)", tournament)


def _select(league: LeagueDatabase, where: str, *values: int) -> dict[int, Version]:
    rows = league.rows(f"{_SELECT} WHERE {where} ORDER BY key, versions.id", *values)
    return {row[0]: Version(*row) for row in rows}


def submitted(league: LeagueDatabase) -> list[Version]:
    """The field of a tournament that names no bots."""
    return [version for version in all_versions(league).values() if version.entered and not version.retired]


def find_submitted(league: LeagueDatabase, name: str) -> Version | None:
    row = league.one(_SELECT + "WHERE key = ? AND entered = versions.id", name_key(name))
    return Version(*row) if row else None


def has_version(league: LeagueDatabase, digest: str) -> bool:
    """Whether any bot has a version with these files."""
    return bool(league.one("SELECT 1 FROM versions WHERE digest = ?", digest))


def keep_version(league: LeagueDatabase, source: Source) -> Version:
    """Store a copy of the source, unless this bot already has that version, whole."""
    key = name_key(source.name)
    with league.writing():
        league.rows("INSERT OR IGNORE INTO bots (name, key) VALUES (?, ?)", source.name, key)
        add = "INSERT OR IGNORE INTO versions (bot, digest, created) SELECT id, ?, ? FROM bots WHERE key = ?"
        league.rows(add, source.digest, time.time(), key)
        version = Version(*league.one(_SELECT + "WHERE key = ? AND digest = ?", key, source.digest))
        if is_damaged(league, version):
            folder = _folder(league, version.id)
            if os.path.lexists(folder):  # Edited, or of a bot that the database has forgotten: it may be the only copy.
                folder.rename(folder.with_name(f"{folder.name}.set-aside-{os.urandom(4).hex()}"))
            with atomic_path(folder) as draft:
                write_files(source.files, draft)
        return version


def stored_source(league: LeagueDatabase, version: Version) -> Source:
    if source := _whole_source(league, version):
        return source
    raise BadInputError(
        f"the stored files of {version.name}, version {version.short}, in {_folder(league, version.id)}, were edited"
        " or deleted, or cannot be read. Submit the same files again to restore them."
    )


def is_damaged(league: LeagueDatabase, version: Version) -> bool:
    return _whole_source(league, version) is None


def _whole_source(league: LeagueDatabase, version: Version) -> Source | None:
    folder = _folder(league, version.id)
    try:
        source = source_of(version.name, read_files(folder, as_stored=True), str(folder))
    except BadInputError:
        return None
    return source if source.digest == version.digest else None


def _folder(league: LeagueDatabase, version: int) -> Path:
    return league.folder / "bots" / str(version)


def check_may_enter(league: LeagueDatabase, name: str, owner: int | None) -> None:
    """A competitor may replace only their own bots, and have only so many. The organiser, None, may do anything."""
    if owner is None:
        return
    key = name_key(name)
    if league.one("SELECT 1 FROM bots WHERE key = ? AND owner IS NOT ?", key, owner):
        raise BadInputError(f'the name "{name}" belongs to somebody else\'s bot. Choose another name.')
    others = [
        row[0] for row in league.rows("SELECT name FROM bots WHERE owner = ? AND NOT retired AND key != ?", owner, key)
    ]
    (most,) = league.one("SELECT most_bots FROM competitors WHERE id = ?", owner)
    if len(others) >= most:
        raise BadInputError(
            f"you may have {most} active bot{'s' * (most > 1)}, and you have {', '.join(others)}."
            " Submit under that name to replace it, or ask the organiser."
        )


def enter(league: LeagueDatabase, source: Source, owner: int | None = None) -> tuple[Version, bool]:
    """Make this its bot's current submission. Returns the version, and whether that changed anything."""
    with league.writing():
        check_may_enter(league, source.name, owner)
        version = keep_version(league, source)
        update = "UPDATE bots SET entered = ?, retired = 0, owner = coalesce(?, owner) WHERE key = ?"
        league.rows(update, version.id, owner, name_key(source.name))
    return version, not version.entered or bool(version.retired)


def retire(league: LeagueDatabase, name: str) -> Version:
    """Leave a bot out of later tournaments. Its games stay."""
    with league.writing():
        version = find_submitted(league, name)
        if version is None:
            raise unknown("submitted bot", name, [one.name for one in submitted(league)])
        league.rows("UPDATE bots SET retired = 1 WHERE key = ?", name_key(name))
    return version
