"""The league's bots and their versions."""

import json
import os
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from arena.disk import atomic_path
from arena.errors import BadInputError
from arena.league.database import LeagueDatabase, id_list
from arena.programs.files import stored_files, write_files
from arena.programs.source import Source, source_of
from arena.programs.starters import is_starter
from arena.text import counted, name_key
from arena.withdrawal import STREAK_LIMIT

_SHORT_DIGEST, _SHORTEST_DIGEST = 12, 4
SHOWN_DIGEST = 7  # Characters of it in a table, or in a name such as me@3f6bc05.
AT_VERSION = re.compile(r"(.+)@(-[0-9]+|[0-9a-fA-F]{4,})")
WITHDRAWN = (
    f"It had a fault in each of its last {STREAK_LIMIT} games. Look at its logs or its practice games, and upload a"
    " corrected version."
)
_SELECT = """
SELECT versions.id, bot, name, digest, created, entered IS versions.id, retired, owner, params, submission,
    coalesce(submission, (
        SELECT max(submission) FROM versions AS other WHERE bot = bots.id AND files_digest = versions.files_digest
    )),
    entered IS NOT NULL, disqualified, forgotten, coalesce(owner, copied_from), named_by_competitor, saw_game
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
    params: str  # As JSON.
    submission: int | None  # It rises with each version that is entered.
    files_submission: int | None  # Its own, or else that of its files with other params.
    bot_is_submitted: bool
    disqualified: bool
    forgotten: bool
    author: int | None = None  # The competitor whose code it is: its owner, or that of the bot that it was copied from.
    named_by_competitor: bool = False  # Its competitor chose its bot's name.
    saw_game: bool = False  # At its check, it could load the game's code.

    @classmethod
    def unstored(cls, name: str) -> "Version":
        """Make a version for a player that the league does not store, such as a house bot in a practice game."""
        return cls(0, 0, name, "", 0.0, False, False, None, "{}", None, None, False, False, False)

    @property
    def is_trial(self) -> bool:
        """Whether it was only run from a path, under the name of a bot that has been submitted."""
        return self.bot_is_submitted and not self.files_submission

    @property
    def is_barred(self) -> bool:
        return self.disqualified or self.forgotten

    @property
    def short(self) -> str:
        return self.digest[:_SHORT_DIGEST]

    @property
    def label(self) -> str:
        return version_label(self.name, self.digest)


def version_label(name: str, digest: str) -> str:
    """Name one version of a bot, as in me@3f6bc05."""
    return f"{name}@{digest[:SHOWN_DIGEST]}"


def all_versions(league: LeagueDatabase) -> dict[int, Version]:
    """Return the versions by id, in order of name and then of age."""
    return _select(league, "1")


def versions_by_bot(league: LeagueDatabase) -> dict[str, list[Version]]:
    """Return each bot's versions, the oldest first, by its name."""
    found: dict[str, list[Version]] = {}
    for version in all_versions(league).values():
        found.setdefault(version.name, []).append(version)
    return found


def versions_by_id(league: LeagueDatabase, ids: Iterable[int]) -> dict[int, Version]:
    return _select(league, f"versions.id IN ({id_list(ids)})")


def versions_owned_by(league: LeagueDatabase, competitor: int) -> dict[int, Version]:
    return _select(league, "owner = ?", competitor)


def versions_with_files(league: LeagueDatabase, files_digest: str) -> dict[int, Version]:
    return _select(league, "files_digest = ?", files_digest)


def groups_with_same_files(league: LeagueDatabase) -> Iterator[list[Version]]:
    """Yield the competitors' active bots that have the same files, oldest first. Unchanged starters are left out."""
    digests, groups = dict(league.rows("SELECT id, files_digest FROM versions")), dict[str, list[Version]]()
    for version in sorted(one for one in submitted(league) if one.owner):
        groups.setdefault(digests[version.id], []).append(version)
    for group in groups.values():
        if len(group) > 1 and not ((source := whole_source(league, group[0])) and is_starter(source.files)):
            yield group


def versions_in_fields(league: LeagueDatabase, tournaments: Iterable[int]) -> dict[int, Version]:
    return _select(league, f"versions.id IN (SELECT version FROM entries WHERE tournament IN ({id_list(tournaments)}))")


def _select(league: LeagueDatabase, where: str, *values: int | str) -> dict[int, Version]:
    rows = league.rows(f"{_SELECT} WHERE {where} ORDER BY key, versions.id", *values)
    return {row[0]: Version(*row) for row in rows}


def submitted(league: LeagueDatabase) -> list[Version]:
    """Return the field of a tournament that names no bots."""
    return [*_select(league, "entered = versions.id AND NOT retired AND NOT disqualified").values()]


def find_submitted(league: LeagueDatabase, name: str) -> Version | None:
    row = league.one(_SELECT + "WHERE key = ? AND entered = versions.id", name_key(name))
    return Version(*row) if row else None


def versions_of(league: LeagueDatabase, name: str) -> list[Version]:
    return list(_select(league, "key = ?", name_key(name)).values())


def pick_version(versions: list[Version], which: str) -> Version:
    """Choose one of a bot's versions. `which` is -N for so many submissions back, or the beginning of a hash."""
    name, which = versions[0].name, which.strip().lower()
    earlier = sorted((one for one in versions if one.submission), key=lambda one: -(one.submission or 0))
    if re.fullmatch(r"-[0-9]{1,9}", which):
        found = earlier[-int(which) :][:1]
        problem = f"{name} has no version {which}: it has had {counted(len(earlier), 'submission')}."
    else:
        found = [one for one in versions if one.digest.startswith(which) and len(which) >= _SHORTEST_DIGEST]
        problem = f'{name} has {"several versions" if found else "no version"} "{which[:80]}".'
    if len(found) != 1:
        hashes = ", ".join(one.short for one in versions[::-1][:10])
        raise BadInputError(
            f"{problem} After the @, give -1 for the previous submission, or {_SHORTEST_DIGEST} characters or more of"
            f" a hash. Its latest: {hashes}."
        )
    return found[0]


def has_files(league: LeagueDatabase, source: Source) -> bool:
    """Return whether the source's bot has a version with these files, whatever the params."""
    versions = versions_of(league, source.name)
    return any(source.digest_with(json.loads(one.params)) == one.digest for one in versions)


def keep_version(league: LeagueDatabase, source: Source) -> Version:
    """Store a copy of the source, unless this bot already has that version, whole."""
    key = name_key(source.name)
    with league.writing():
        league.rows("INSERT OR IGNORE INTO bots (name, key) VALUES (?, ?)", source.name, key)
        league.rows(
            "INSERT OR IGNORE INTO versions (bot, digest, files_digest, created, params, copied_from, saw_game)"
            " SELECT id, ?, ?, ?, ?, ?, ? FROM bots WHERE key = ?",
            *(source.digest, source.files_digest, time.time(), json.dumps(source.params)),
            *(source.author, source.saw_game, key),
        )
        version = Version(*league.one(_SELECT + "WHERE key = ? AND digest = ?", key, source.digest))
        if is_damaged(league, version):
            folder = folder_of(league, version.id)
            if os.path.lexists(folder):  # Edited, or of a bot that the database has forgotten: it may be the only copy.
                folder.rename(folder.with_name(f"{folder.name}.set-aside-{os.urandom(4).hex()}"))
            with atomic_path(folder) as draft:
                write_files(source.files, draft)
        return version


def set_left_out(league: LeagueDatabase, version: int, reason: str | None) -> None:
    """Record for its competitor why a version cannot play, or with None that it can."""
    if league.one("SELECT 1 FROM versions WHERE id = ? AND left_out IS NOT ?", version, reason):
        with league.writing():
            league.rows("UPDATE versions SET left_out = ? WHERE id = ?", reason, version)


def left_out_reasons(league: LeagueDatabase) -> dict[int, str]:
    """Return why each entered version that was left out or withdrawn cannot play, by its id."""
    query = "SELECT id, left_out FROM versions WHERE id IN (SELECT entered FROM bots) AND left_out IS NOT NULL"
    withdrawn = """
    SELECT version FROM entries AS own WHERE withdrawn AND version IN (SELECT entered FROM bots)
        AND tournament = (SELECT max(tournament) FROM entries WHERE version = own.version
            AND tournament NOT IN (SELECT id FROM tournaments WHERE is_comparison))
        AND tournament NOT IN (SELECT id FROM tournaments WHERE void)
    """
    return {version: WITHDRAWN for (version,) in league.rows(withdrawn)} | dict(league.rows(query))


def stored_source(league: LeagueDatabase, version: Version) -> Source:
    if version.forgotten:
        raise BadInputError(f"{version.name} is of a competitor who was forgotten, so its files are gone.")
    if source := whole_source(league, version):
        return source
    raise BadInputError(
        f"the stored files of {version.name}, version {version.short}, in {folder_of(league, version.id)}, were edited"
        " or deleted, or cannot be read by this release. Submit the same files again to restore them."
    )


def is_damaged(league: LeagueDatabase, version: Version) -> bool:
    return whole_source(league, version) is None


def whole_source(league: LeagueDatabase, version: Version) -> Source | None:
    """Return a version's source, or None if its stored files were edited or deleted."""
    folder = folder_of(league, version.id)
    try:
        source = source_of(version.name, stored_files(folder), str(folder))
    except BadInputError:
        return None
    source = replace(source, author=version.author, saw_game=version.saw_game).with_params(json.loads(version.params))
    return source if source.digest == version.digest else None


def folder_of(league: LeagueDatabase, version: int) -> Path:
    return league.folder / "bots" / str(version)
