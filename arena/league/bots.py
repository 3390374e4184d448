"""Storage and lookup of the league's bots and their versions."""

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

_SHORT_DIGEST_LENGTH = 12
_MIN_DIGEST_PREFIX_LENGTH = 4
SHOWN_DIGEST_LENGTH = 7  # The number of characters of a hash in the standings, or in a name such as me@3f6bc05.
VERSION_LABEL_PATTERN = re.compile(r"(.+)@(-[0-9]+|[0-9a-fA-F]{4,})")
WITHDRAWN = (
    f"It had a fault in each of its last {STREAK_LIMIT} games. Look at its logs or its practice games, and upload a"
    " corrected version."
)
_SELECT_VERSIONS_SQL = """
SELECT versions.id, bot, name, digest, created, entered IS versions.id, retired, owner, params, submission,
    coalesce(submission, (
        SELECT max(submission) FROM versions AS other WHERE bot = bots.id AND files_digest = versions.files_digest
    )),
    entered IS NOT NULL, disqualified, forgotten, coalesce(owner, copied_from), named_by_competitor, saw_game
FROM versions JOIN bots ON bots.id = bot
"""


class Version(NamedTuple):
    """One stored version of a bot, together with the status of that bot."""

    id: int
    bot_id: int
    name: str
    digest: str
    created: float
    entered: bool  # This version is the bot's current submission.
    retired: bool
    owner: int | None
    params: str  # The params, as JSON.
    submission: int | None  # A serial number that rises with each submission. None if never submitted.
    files_submission: int | None  # `submission`, or else that of the same files with other params.
    bot_is_submitted: bool
    disqualified: bool
    forgotten: bool
    # The competitor whose code this is: its owner, or the owner of the bot that it was copied from.
    author: int | None = None
    named_by_competitor: bool = False  # The competitor chose the bot's name, and not the organiser.
    saw_game: bool = False  # The bot could load the game's code when it was checked.

    @classmethod
    def unstored(cls, name: str) -> "Version":
        """Make a placeholder version for a bot that is not stored, such as a house bot in a practice game."""
        return cls(0, 0, name, "", 0.0, False, False, None, "{}", None, None, False, False, False)

    @property
    def is_trial(self) -> bool:
        """True if this version ran under a submitted bot's name, but its files were never submitted."""
        return self.bot_is_submitted and not self.files_submission

    @property
    def is_barred(self) -> bool:
        """True if the bot may not play, because it is disqualified or its competitor was forgotten."""
        return self.disqualified or self.forgotten

    @property
    def short(self) -> str:
        """The first 12 characters of the version's hash."""
        return self.digest[:_SHORT_DIGEST_LENGTH]

    @property
    def label(self) -> str:
        """The bot's name with the start of the version's hash, such as me@3f6bc05."""
        return version_label(self.name, self.digest)


def version_label(name: str, digest: str) -> str:
    """Format a bot's name and a version's hash as a label, such as me@3f6bc05."""
    return f"{name}@{digest[:SHOWN_DIGEST_LENGTH]}"


def all_versions(league: LeagueDatabase) -> dict[int, Version]:
    """Return every stored version, keyed by id. They are sorted by bot name, and then oldest first."""
    return _select_versions(league, "1")


def versions_by_bot(league: LeagueDatabase) -> dict[str, list[Version]]:
    """Map each bot's name to its versions, oldest first."""
    found: dict[str, list[Version]] = {}
    for version in all_versions(league).values():
        found.setdefault(version.name, []).append(version)
    return found


def versions_by_id(league: LeagueDatabase, ids: Iterable[int]) -> dict[int, Version]:
    return _select_versions(league, f"versions.id IN ({id_list(ids)})")


def versions_owned_by(league: LeagueDatabase, competitor: int) -> dict[int, Version]:
    return _select_versions(league, "owner = ?", competitor)


def versions_with_files(league: LeagueDatabase, files_digest: str) -> dict[int, Version]:
    return _select_versions(league, "files_digest = ?", files_digest)


def groups_with_same_files(league: LeagueDatabase) -> Iterator[list[Version]]:
    """Yield each group of competitors' active bots that have identical files, oldest version first.

    Unchanged starter bots are left out.
    """
    digests, groups = dict(league.rows("SELECT id, files_digest FROM versions")), dict[str, list[Version]]()
    for version in sorted(version for version in submitted(league) if version.owner):
        groups.setdefault(digests[version.id], []).append(version)
    for group in groups.values():
        if len(group) > 1 and not ((source := intact_source(league, group[0])) and is_starter(source.files)):
            yield group


def versions_in_fields(league: LeagueDatabase, tournaments: Iterable[int]) -> dict[int, Version]:
    """Return the versions that were entered in any of these tournaments, keyed by id."""
    return _select_versions(
        league, f"versions.id IN (SELECT version FROM entries WHERE tournament IN ({id_list(tournaments)}))"
    )


def _select_versions(league: LeagueDatabase, where: str, *values: int | str) -> dict[int, Version]:
    rows = league.rows(f"{_SELECT_VERSIONS_SQL} WHERE {where} ORDER BY key, versions.id", *values)
    return {row[0]: Version(*row) for row in rows}


def submitted(league: LeagueDatabase) -> list[Version]:
    """Return the current version of every submitted bot that is neither retired nor disqualified.

    These are the bots that play in a tournament that names none.
    """
    return [*_select_versions(league, "entered = versions.id AND NOT retired AND NOT disqualified").values()]


def find_submitted(league: LeagueDatabase, name: str) -> Version | None:
    """Return the current submission of the bot with this name, or None if it has none."""
    row = league.one(_SELECT_VERSIONS_SQL + "WHERE key = ? AND entered = versions.id", name_key(name))
    return Version(*row) if row else None


def versions_of(league: LeagueDatabase, name: str) -> list[Version]:
    """Return all versions of the bot with this name, oldest first."""
    return list(_select_versions(league, "key = ?", name_key(name)).values())


def pick_version(versions: list[Version], which: str) -> Version:
    """Return the version that the part after the @ in NAME@VERSION selects, or raise `BadInputError`.

    `which` is either -N, for N submissions ago, or the start of a hash.
    """
    name, which = versions[0].name, which.strip().lower()
    earlier = sorted(
        (version for version in versions if version.submission), key=lambda version: -(version.submission or 0)
    )
    if re.fullmatch(r"-[0-9]{1,9}", which):
        found = earlier[-int(which) :][:1]
        problem = f"{name} has no version {which}: it has had {counted(len(earlier), 'submission')}."
    else:
        found = [
            version
            for version in versions
            if version.digest.startswith(which) and len(which) >= _MIN_DIGEST_PREFIX_LENGTH
        ]
        problem = f'{name} has {"several versions" if found else "no version"} "{which[:80]}".'
    if len(found) != 1:
        hashes = ", ".join(version.short for version in versions[::-1][:10])
        raise BadInputError(
            f"{problem} After the @, give -1 for the previous submission, or at least {_MIN_DIGEST_PREFIX_LENGTH}"
            f" characters of a version's hash. The latest versions are: {hashes}."
        )
    return found[0]


def has_files(league: LeagueDatabase, source: Source) -> bool:
    """Return whether the bot with the source's name already has a version with the same files, with any params."""
    versions = versions_of(league, source.name)
    return any(source.digest_with(json.loads(version.params)) == version.digest for version in versions)


def store_version(league: LeagueDatabase, source: Source) -> Version:
    """Store the source as a version of its bot, and return that version.

    If the version is already stored, its files are written again only if they are damaged.
    """
    key = name_key(source.name)
    with league.writing():
        league.rows("INSERT OR IGNORE INTO bots (name, key) VALUES (?, ?)", source.name, key)
        league.rows(
            "INSERT OR IGNORE INTO versions (bot, digest, files_digest, created, params, copied_from, saw_game)"
            " SELECT id, ?, ?, ?, ?, ?, ? FROM bots WHERE key = ?",
            *(source.digest, source.files_digest, time.time(), json.dumps(source.params)),
            *(source.author, source.saw_game, key),
        )
        version = Version(*league.one(_SELECT_VERSIONS_SQL + "WHERE key = ? AND digest = ?", key, source.digest))
        if is_damaged(league, version):
            folder = folder_of(league, version.id)
            # These files were edited, or belong to a bot that the database has lost. They may be the only copy.
            if os.path.lexists(folder):
                folder.rename(folder.with_name(f"{folder.name}.set-aside-{os.urandom(4).hex()}"))
            with atomic_path(folder) as draft:
                write_files(source.files, draft)
        return version


def set_left_out(league: LeagueDatabase, version: int, reason: str | None) -> None:
    """Record why a version cannot play, in words for its competitor. A `reason` of None clears the record."""
    if league.one("SELECT 1 FROM versions WHERE id = ? AND left_out IS NOT ?", version, reason):
        with league.writing():
            league.rows("UPDATE versions SET left_out = ? WHERE id = ?", reason, version)


def left_out_reasons(league: LeagueDatabase) -> dict[int, str]:
    """Map the id of each current submission that was left out or withdrawn to the reason."""
    query = "SELECT id, left_out FROM versions WHERE id IN (SELECT entered FROM bots) AND left_out IS NOT NULL"
    withdrawn = """
    SELECT version FROM entries AS own WHERE withdrawn AND version IN (SELECT entered FROM bots)
        AND tournament = (SELECT max(tournament) FROM entries WHERE version = own.version
            AND tournament NOT IN (SELECT id FROM tournaments WHERE is_comparison))
        AND tournament NOT IN (SELECT id FROM tournaments WHERE void)
    """
    return {version: WITHDRAWN for (version,) in league.rows(withdrawn)} | dict(league.rows(query))


def stored_source(league: LeagueDatabase, version: Version) -> Source:
    """Load a version's source from the league. Raise `BadInputError` if its files are gone or damaged."""
    if version.forgotten:
        raise BadInputError(f"{version.name} belonged to a competitor who was forgotten, so its files are deleted.")
    if source := intact_source(league, version):
        return source
    raise BadInputError(
        f"the stored files of {version.name}, version {version.short}, in {folder_of(league, version.id)}, were edited"
        " or deleted, or cannot be read by this release. Submit the same files again to restore them."
    )


def is_damaged(league: LeagueDatabase, version: Version) -> bool:
    """Return whether a version's stored files were edited or deleted."""
    return intact_source(league, version) is None


def intact_source(league: LeagueDatabase, version: Version) -> Source | None:
    """Load a version's source from the league, or return None if its stored files were edited or deleted."""
    folder = folder_of(league, version.id)
    try:
        source = source_of(version.name, stored_files(folder), str(folder))
    except BadInputError:
        return None
    source = replace(source, author=version.author, saw_game=version.saw_game).with_params(json.loads(version.params))
    return source if source.digest == version.digest else None


def folder_of(league: LeagueDatabase, version: int) -> Path:
    """Return the directory in which the league stores the files of the version with this id."""
    return league.folder / "bots" / str(version)
