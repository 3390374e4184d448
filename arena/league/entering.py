"""Entering a version as a bot's current submission, and the checks on who may use which bot name."""

from collections.abc import Collection
from math import inf
from typing import Literal

from arena.errors import BadInputError
from arena.hints import argument, hint
from arena.league.bots import (
    VERSION_LABEL_PATTERN,
    Version,
    store_version,
    versions_of,
    versions_owned_by,
    versions_with_files,
)
from arena.league.competitors import Competitor
from arena.league.database import LeagueDatabase
from arena.programs.source import Source
from arena.text import counted, name_key

COMMON_NAMES = ("me", "bot", "main", "agent", "submission")  # Many competitors have a file with one of these names.


def has_bot(league: LeagueDatabase, name: str) -> bool:
    """Return whether a bot has this name. A student's bot counts although it has no version yet."""
    return bool(league.one("SELECT 1 FROM bots WHERE key = ?", name_key(name)))


def ruling_on(league: LeagueDatabase, name: str) -> Literal["disqualified", "retired"] | None:
    """Return whether the named bot is "disqualified" or "retired", or None if it is neither.

    This also works for a student's bot that has no version yet.
    """
    disqualified, retired = league.one("SELECT disqualified, retired FROM bots WHERE key = ?", name_key(name)) or (0, 0)
    return "disqualified" if disqualified else "retired" if retired else None


def check_not_barred(league: LeagueDatabase, name: str) -> None:
    """Raise `BadInputError` if the named bot is disqualified or forgotten. The message is meant for the organiser."""
    row = league.one("SELECT disqualified, forgotten FROM bots WHERE key = ?", name_key(name)) or (False, False)
    if row[1]:
        raise BadInputError(f"{name} belonged to a forgotten competitor, and cannot play. Choose another name.")
    if row[0]:
        undo = hint(f"arena league disqualify {argument(name)} --undo", f"disqualify({name!r}, undo=True)")
        raise BadInputError(f"{name} is disqualified. Leave it out, or undo the disqualification with: {undo}")


def check_name_is_not_version_label(league: LeagueDatabase, name: str) -> None:
    """Raise `BadInputError` if a new bot name, such as `me@-1`, would read as a version of an existing bot."""
    if (found := VERSION_LABEL_PATTERN.fullmatch(name)) and versions_of(league, found[1]):
        raise BadInputError(f'the name "{name}" would stand for a version of {found[1]}. Choose another name.')


def check_may_give(league: LeagueDatabase, name: str, owner: int | None) -> None:
    """Raise `BadInputError` unless the organiser may give the named bot to the competitor `owner`.

    The bot must not be disqualified, forgotten or another competitor's. `owner` is None for a new competitor.
    """
    check_not_barred(league, name)
    query = "SELECT competitors.name FROM bots JOIN competitors ON competitors.id = owner WHERE bots.key = ?"
    if other := league.one(f"{query} AND owner IS NOT ?", name_key(name), owner):
        raise BadInputError(f'the name "{name}" belongs to a bot of {other[0]}. Choose another name.')


def upload_name(league: LeagueDatabase, name: str, competitor: Competitor) -> str:
    """Return the bot name to use for an upload: that of a student's only bot, or else `name`.

    A student's bot keeps its name whatever the file is called, because the file's name may reveal the student.
    """
    row = league.one("SELECT name FROM bots WHERE id = ?", competitor.bot)
    return str(row[0]) if row and competitor.most_bots == 1 else name


def free_name(league: LeagueDatabase, stem: str, competitor: Competitor, taken: Collection[str]) -> str:
    """Choose a bot name for an upload from its file's stem. Add a number, as in `me-2`, to a common name that is taken.

    `taken` has the keys of other names to avoid. A competitor who uploads the same file again gets the same name.
    """
    if name_key(stem) not in COMMON_NAMES:
        return stem
    query = "SELECT key, owner IS ?1 FROM bots WHERE substr(key, 1, length(?2)) = ?2"
    is_own = dict(league.rows(query, competitor.id, name_key(stem)))
    names = [stem, *(f"{stem}-{number}" for number in range(2, len(is_own) + len(taken) + 2))]
    own = [name for name in names if is_own.get(name_key(name))]
    return next(iter(own or (name for name in names if name_key(name) not in is_own and name_key(name) not in taken)))


def check_may_upload(league: LeagueDatabase, name: str, competitor: Competitor, digest: str | None = None) -> None:
    """Raise `BadInputError` unless the competitor may upload a bot under this name.

    A competitor may replace only their own bots, and must stay within their limit on active bots. An upload may not
    undo the organiser's decision to retire or disqualify a bot.
    """
    key, owner = name_key(name), competitor.id
    if league.one("SELECT 1 FROM bots WHERE key = ? AND owner IS NOT ?", key, owner):
        raise BadInputError(f'the name "{name}" belongs to somebody else\'s bot. Choose another name.')
    if is_new := not versions_of(league, name):
        check_name_is_not_version_label(league, name)
    if barred := league.one(
        "SELECT name FROM bots WHERE owner = ? AND disqualified AND (key = ? OR ?)", owner, key, is_new
    ):
        raise BadInputError(f"your bot {barred[0]} is disqualified. Ask the organiser.")
    for version in versions_owned_by(league, owner).values():
        if version.retired and (name_key(version.name) == key or (is_new and version.digest == digest)):
            raise BadInputError(f"the organiser has retired {version.name}, and only they can bring it back. Ask them.")
    query = "SELECT name FROM bots WHERE owner = ? AND NOT retired AND key != ?"
    if len(others := [row[0] for row in league.rows(query, owner, key)]) >= competitor.most_bots:
        raise BadInputError(
            f"you may have {counted(competitor.most_bots, 'active bot')}, and you have {', '.join(others)}."
            " Submit under that name to replace it, or ask the organiser."
        )


def disqualified_copies(league: LeagueDatabase, files_digest: str, owner: int) -> list[Version]:
    """Return other owners' disqualified versions that have these files, unless `owner` had the files first."""
    same = [version for version in versions_with_files(league, files_digest).values() if version.files_submission]
    first_own = min((version.id for version in same if version.owner == owner), default=inf)
    return [version for version in same if version.disqualified and version.owner != owner and version.id < first_own]


def enter(
    league: LeagueDatabase, source: Source, owner: int | None = None, named_by_competitor: bool = False
) -> tuple[Version, bool]:
    """Store the source, and make it the bot's current submission. Return the version, and whether anything changed."""
    with league.writing():
        insert = "INSERT OR IGNORE INTO bots (name, key, named_by_competitor) VALUES (?, ?, ?)"
        league.rows(insert, source.name, name_key(source.name), named_by_competitor)
        version = store_version(league, source)
        update = "UPDATE bots SET entered = ?, retired = 0, owner = coalesce(?, owner) WHERE key = ?"
        league.rows(update, version.id, owner, name_key(source.name))
        latest = "(SELECT ifnull(max(submission), 0) FROM versions)"
        update = f"UPDATE versions SET submission = {latest} + 1, saw_game = ? WHERE id = ?"
        league.rows(update, source.saw_game, version.id)
    return version, not version.entered or bool(version.retired)
