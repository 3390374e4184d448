"""The league's data on students: identities, contact details, groups, bots, and the work that they handed in.

A *hand-in* is one student's submission in an export from a course system. It is identified by a digest of its names and
files.
"""

from collections.abc import Iterable
from typing import NamedTuple

from arena.league.competitors import RETIRED_FOR_GROUP
from arena.league.database import LeagueDatabase
from arena.text import name_key

Identity = tuple[str, str]  # The kind of identity, such as "canvas" or "email", and its value.
_SELECT_INACTIVE_OWNERS_SQL = """SELECT id FROM competitors
    WHERE member_of OR is_group AND id NOT IN (SELECT member_of FROM competitors WHERE member_of)"""


class Contact(NamedTuple):
    """The ids and addresses by which a course system finds a student. An unknown value is an empty string."""

    canvas_id: str = ""
    roster_id: str = ""  # This may be a student number, or only a row number.
    email: str = ""
    username: str = ""


def all_contacts(league: LeagueDatabase) -> dict[int, Contact]:
    rows = league.rows(f"SELECT id, {', '.join(Contact._fields)} FROM competitors")
    return {competitor: Contact(*(value or "" for value in values)) for competitor, *values in rows}


def canvas_ids(league: LeagueDatabase) -> dict[str, str]:
    """Map each competitor's name to their Canvas user id, where it is known."""
    return dict(league.rows("SELECT name, canvas_id FROM competitors WHERE canvas_id IS NOT NULL"))


def update_contact(league: LeagueDatabase, competitor: int, contact: Contact) -> None:
    """Update a competitor's contact details. An empty field in `contact` leaves the stored value unchanged."""
    columns = ", ".join(f"{column} = ifnull(nullif(?, ''), {column})" for column in Contact._fields)
    league.rows(f"UPDATE competitors SET {columns} WHERE id = ?", *contact, competitor)


def mark_as_group(league: LeagueDatabase, competitor: int) -> None:
    league.rows("UPDATE competitors SET is_group = 1 WHERE id = ?", competitor)


def set_group(league: LeagueDatabase, student: int, group: int | None) -> None:
    """Make a student a member of a group, or of no group if `group` is None."""
    league.rows("UPDATE competitors SET member_of = ? WHERE id = ?", group, student)


def inactive_owners(league: LeagueDatabase) -> set[int]:
    """Return the ids of the competitors whose own bots do not play: members of groups, and groups with no members."""
    return {competitor for (competitor,) in league.rows(_SELECT_INACTIVE_OWNERS_SQL)}


def retire_bots_of_inactive_owners(league: LeagueDatabase) -> list[str]:
    """Retire the bots of group members and of empty groups, and bring back the bots of owners who are active again.

    Return the names of the submitted bots that were retired. A bot that the organiser retired stays retired.
    """
    league.rows(
        f"UPDATE bots SET retired = 0 WHERE retired = ? AND owner NOT IN ({_SELECT_INACTIVE_OWNERS_SQL})",
        RETIRED_FOR_GROUP,
    )
    leaving = f"NOT retired AND owner IN ({_SELECT_INACTIVE_OWNERS_SQL})"
    names = [name for (name,) in league.rows(f"SELECT name FROM bots WHERE entered AND {leaving} ORDER BY key")]
    league.rows(f"UPDATE bots SET retired = ? WHERE {leaving}", RETIRED_FOR_GROUP)
    return names


def all_identities(league: LeagueDatabase) -> dict[Identity, int]:
    """Map each stored identity, such as an email address, to the id of its competitor."""
    return {(kind, key): competitor for competitor, kind, key in league.rows("SELECT * FROM identities")}


def add_identities(league: LeagueDatabase, competitor: int, identities: Iterable[Identity]) -> None:
    for kind, key in identities:
        league.rows("INSERT OR REPLACE INTO identities VALUES (?, ?, ?)", competitor, kind, key)


def name_of(league: LeagueDatabase, competitor: int) -> str:
    """Return the name of the competitor with this id."""
    return str(league.one("SELECT name FROM competitors WHERE id = ?", competitor)[0])


def rename_competitor(league: LeagueDatabase, competitor: int, name: str) -> None:
    league.rows("UPDATE competitors SET name = ?, key = ? WHERE id = ?", name, name_key(name), competitor)


def take_token_of(league: LeagueDatabase, competitor: int, other: int) -> None:
    """Move the token of the competitor `other` to `competitor`.

    If `competitor` already has a token, they keep it, and the token of `other` is only revoked.
    """
    if token := league.one("SELECT token_hash FROM competitors WHERE id = ? AND token_hash IS NOT NULL", other):
        league.rows("UPDATE competitors SET token_hash = NULL WHERE id = ?", other)
        update = "UPDATE competitors SET token_hash = ?, had_token = 1 WHERE id = ? AND token_hash IS NULL"
        league.rows(update, token[0], competitor)


def assign_bot(league: LeagueDatabase, competitor: int) -> str | None:
    """Return the name of the bot that a student's submissions go to, or None if they have no bot.

    If no bot is assigned yet, assign one that the student already owns.
    """
    league.rows(
        "UPDATE competitors SET bot = (SELECT id FROM bots WHERE owner = ?1 ORDER BY retired, id)"
        " WHERE id = ?1 AND bot IS NULL",
        competitor,
    )
    row = league.one(
        "SELECT bots.name FROM competitors JOIN bots ON bots.id = bot WHERE competitors.id = ?", competitor
    )
    return row[0] if row else None


def pin_bot_for_later_submissions(league: LeagueDatabase, name: str) -> None:
    """Make this bot receive its owner's later submissions, whatever the files are called, if it is their only bot."""
    with league.writing():
        only = "SELECT max(id) FROM bots WHERE owner = competitors.id GROUP BY owner HAVING count(*) = 1"
        owner = "SELECT owner FROM bots WHERE key = ?"
        league.rows(f"UPDATE competitors SET bot = ({only}) WHERE bot IS NULL AND id = ({owner})", name_key(name))


def student_bots(league: LeagueDatabase) -> dict[str, str]:
    """Map each student's name to the name of their bot, or of their group's bot."""
    query = """SELECT student.name, bots.name FROM competitors AS student
        JOIN competitors AS holder ON holder.id = ifnull(student.member_of, student.id)
        JOIN bots ON bots.id = holder.bot"""
    return dict(league.rows(query))


def reserve_bot(league: LeagueDatabase, competitor: int, name: str) -> None:
    """Create a bot with no version, to receive a student's submissions. No page shows it until it has a version."""
    bot = league.insert("INSERT INTO bots (name, key, owner) VALUES (?, ?, ?)", name, name_key(name), competitor)
    league.rows("UPDATE competitors SET bot = ? WHERE id = ?", bot, competitor)


def record_handin(league: LeagueDatabase, competitor: int, digest: str, version: int | None, cells: str | None) -> None:
    """Record that a student's submission in a course export has been processed.

    `version` is the student's current submission afterwards. `cells` are the roster's cells that describe the
    submission.
    """
    with league.writing():
        league.rows(
            "INSERT INTO handins VALUES (?, ?, ?3, ?4)"
            " ON CONFLICT (competitor, digest) DO UPDATE SET version = ?3, cells = ifnull(?4, cells)",
            *(competitor, digest, version, cells),
        )


def has_handin(league: LeagueDatabase, competitor: int, digest: str) -> bool:
    """Return whether an earlier course export contained this submission of the student."""
    return bool(league.one("SELECT 1 FROM handins WHERE competitor = ? AND digest = ?", competitor, digest))


def describes_other_handin(league: LeagueDatabase, competitor: int, digest: str, cells: str) -> bool:
    """Return whether these roster cells came with a different submission before, and so are out of date."""
    query = "SELECT 1 FROM handins WHERE competitor = ? AND digest != ? AND cells = ?"
    return bool(league.one(query, competitor, digest, cells))


def set_late(league: LeagueDatabase, version: int, late: str | None) -> None:
    """Record whether a version was handed in late: "yes", "no", "draft", or None if that is not known."""
    with league.writing():
        league.rows("UPDATE versions SET late = ? WHERE id = ?", late, version)


def lateness(league: LeagueDatabase) -> dict[int, str]:
    """Map version ids to whether they were handed in late: "yes", "no" or "draft". Unknown ones are left out."""
    return dict(league.rows("SELECT id, late FROM versions WHERE late IS NOT NULL"))


def is_superseded(league: LeagueDatabase, competitor: int, digest: str, version: int) -> bool:
    """Return whether an earlier course export contained this submission, and `version` has been entered since then."""
    query = "SELECT 1 FROM handins WHERE competitor = ? AND digest = ? AND version IS NOT ?"
    return bool(league.one(query, competitor, digest, version))
