"""Entering a bot, and who may."""

from collections.abc import Collection
from math import inf
from typing import Literal

from arena.errors import BadInputError
from arena.hints import argument, hint
from arena.league.bots import AT_VERSION, Version, keep_version, versions_of, versions_owned_by, versions_with_files
from arena.league.competitors import Competitor
from arena.league.database import LeagueDatabase
from arena.programs.source import Source
from arena.text import counted, name_key

COMMON_NAMES = ("me", "bot", "main", "agent", "submission")  # Many competitors have a file with one of these names.


def has_bot(league: LeagueDatabase, name: str) -> bool:
    """Return whether a bot has this name. A student's bot counts although it has no version yet."""
    return bool(league.one("SELECT 1 FROM bots WHERE key = ?", name_key(name)))


def ruling_on(league: LeagueDatabase, name: str) -> Literal["disqualified", "retired"] | None:
    """Also of a student's bot that has no version yet."""
    disqualified, retired = league.one("SELECT disqualified, retired FROM bots WHERE key = ?", name_key(name)) or (0, 0)
    return "disqualified" if disqualified else "retired" if retired else None


def check_not_barred(league: LeagueDatabase, name: str) -> None:
    """Refuse a bot that is disqualified or forgotten, with a message for the organiser."""
    row = league.one("SELECT disqualified, forgotten FROM bots WHERE key = ?", name_key(name)) or (False, False)
    if row[1]:
        raise BadInputError(f"{name} is of a competitor who was forgotten, and plays no more. Choose another name.")
    if row[0]:
        undo = hint(f"arena league disqualify {argument(name)} --undo", f"disqualify({name!r}, undo=True)")
        raise BadInputError(f"{name} is disqualified. Leave it out, or first: {undo}")


def check_names_no_version(league: LeagueDatabase, name: str) -> None:
    """`me@-1` cannot be a new name where there is a bot `me`."""
    if (found := AT_VERSION.fullmatch(name)) and versions_of(league, found[1]):
        raise BadInputError(f'the name "{name}" would stand for a version of {found[1]}. Choose another name.')


def check_may_give(league: LeagueDatabase, name: str, owner: int | None) -> None:
    """The organiser may give a bot to a competitor, who is None if new, unless it is another's."""
    check_not_barred(league, name)
    query = "SELECT competitors.name FROM bots JOIN competitors ON competitors.id = owner WHERE bots.key = ?"
    if other := league.one(f"{query} AND owner IS NOT ?", name_key(name), owner):
        raise BadInputError(f'the name "{name}" belongs to a bot of {other[0]}. Choose another name.')


def upload_name(league: LeagueDatabase, name: str, competitor: Competitor) -> str:
    """A student's one bot keeps its name whatever the file is called, since that may be after the student."""
    row = league.one("SELECT name FROM bots WHERE id = ?", competitor.bot)
    return str(row[0]) if row and competitor.most_bots == 1 else name


def free_name(league: LeagueDatabase, stem: str, competitor: Competitor, taken: Collection[str]) -> str:
    """Name an upload after its file. If that is a common name which somebody else has, add a number, as in `me-2`.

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
    """A competitor may replace only their own bots, have only so many, and undo nothing that the organiser did."""
    key, owner = name_key(name), competitor.id
    if league.one("SELECT 1 FROM bots WHERE key = ? AND owner IS NOT ?", key, owner):
        raise BadInputError(f'the name "{name}" belongs to somebody else\'s bot. Choose another name.')
    if is_new := not versions_of(league, name):
        check_names_no_version(league, name)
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
    """Return the disqualified versions of others that have these files, unless this competitor had the files first."""
    same = [one for one in versions_with_files(league, files_digest).values() if one.files_submission]
    first_own = min((one.id for one in same if one.owner == owner), default=inf)
    return [one for one in same if one.disqualified and one.owner != owner and one.id < first_own]


def enter(
    league: LeagueDatabase, source: Source, owner: int | None = None, named_by_competitor: bool = False
) -> tuple[Version, bool]:
    """Make this its bot's current submission. Return the version, and whether that changed anything."""
    with league.writing():
        insert = "INSERT OR IGNORE INTO bots (name, key, named_by_competitor) VALUES (?, ?, ?)"
        league.rows(insert, source.name, name_key(source.name), named_by_competitor)
        version = keep_version(league, source)
        update = "UPDATE bots SET entered = ?, retired = 0, owner = coalesce(?, owner) WHERE key = ?"
        league.rows(update, version.id, owner, name_key(source.name))
        latest = "(SELECT ifnull(max(submission), 0) FROM versions)"
        update = f"UPDATE versions SET submission = {latest} + 1, saw_game = ? WHERE id = ?"
        league.rows(update, source.saw_game, version.id)
    return version, not version.entered or bool(version.retired)
