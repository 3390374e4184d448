"""Competitors and their access tokens. The league stores only the hash of each token."""

import secrets
import unicodedata
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from arena.errors import BadInputError
from arena.hints import unknown
from arena.league.database import LeagueDatabase
from arena.league.uploads import erase_finished_uploads
from arena.programs.source import MAX_NAME_LENGTH
from arena.text import escape_controls, name_key

# The value of `bots.retired` while the owner is a member of a group, or is a group with no members.
RETIRED_FOR_GROUP = 2
_SELECT_COMPETITORS_SQL = (
    "SELECT id, name, most_bots, token_hash IS NOT NULL, had_token, bot, is_group, member_of FROM competitors "
)


class Competitor(NamedTuple):
    """A person or a group of students that owns bots."""

    id: int
    name: str
    most_bots: int
    has_token: bool
    had_token: bool
    bot: int | None  # The id of the bot that a student's submissions go to.
    is_group: bool
    member_of: int | None  # The id of the student's group. The group owns the bot that the student works on.

    @property
    def token_state(self) -> str:
        return "valid" if self.has_token else "revoked" if self.had_token else "none"


def token_hash(token: str) -> bytes:
    """Hash a token for storage. A token has 256 random bits, so a slow hash would add no security."""
    return sha256(token.encode(errors="replace")).digest()


def all_competitors(league: LeagueDatabase) -> list[Competitor]:
    return [Competitor(*row) for row in league.rows(_SELECT_COMPETITORS_SQL + "ORDER BY key")]


def holder_of(league: LeagueDatabase, token: str) -> Competitor | None:
    """Return the competitor that a token acts for, or None if the token is not valid."""
    return holder_of_hash(league, token_hash(token))


def holder_of_hash(league: LeagueDatabase, hashed: bytes) -> Competitor | None:
    """Return the competitor that the token with this hash acts for, or None. A member's token acts for the group."""
    row = league.one(
        _SELECT_COMPETITORS_SQL + "WHERE id = (SELECT ifnull(member_of, id) FROM competitors WHERE token_hash = ?)",
        hashed,
    )
    return Competitor(*row) if row else None


def group_or_self(league: LeagueDatabase, competitor: Competitor) -> Competitor:
    """Return the competitor's group if they are in one, and otherwise the competitor. The result owns their bot."""
    return Competitor(*league.one(_SELECT_COMPETITORS_SQL + "WHERE id = ?", competitor.member_of or competitor.id))


def members_of(league: LeagueDatabase, group: int) -> list[Competitor]:
    return [
        Competitor(*row) for row in league.rows(_SELECT_COMPETITORS_SQL + "WHERE member_of = ? ORDER BY key", group)
    ]


def forgotten_with(league: LeagueDatabase, name: str) -> list[str]:
    """Return the names of the competitors to forget, in order, when the organiser forgets this one.

    If the competitor is the last member of a group, the group is forgotten too.
    """
    competitor = find_competitor(league, name)
    is_last = competitor.member_of and len(members_of(league, competitor.member_of)) == 1
    return [group_or_self(league, competitor).name, competitor.name] if is_last else [competitor.name]


def competitor_called(league: LeagueDatabase, name: str) -> Competitor | None:
    """Return the competitor with this name, or None if there is none."""
    row = league.one(_SELECT_COMPETITORS_SQL + "WHERE key = ?", name_key(competitor_name(name)))
    return Competitor(*row) if row else None


def find_competitor(league: LeagueDatabase, name: str) -> Competitor:
    """Return the competitor with this name, or raise `BadInputError` with a suggestion."""
    if competitor := competitor_called(league, name):
        return competitor
    query = "SELECT competitors.name FROM bots JOIN competitors ON competitors.id = owner WHERE bots.key = ?"
    if owner := league.one(query, name_key(name)):
        raise BadInputError(f"{name} is a bot, and not a competitor. Give its competitor's name: {owner[0]}.")
    check_name_is_not_reordered(league, name)
    raise unknown("competitor", name, [one.name for one in all_competitors(league)])


def check_name_is_not_reordered(league: LeagueDatabase, name: str) -> None:
    """Raise `BadInputError` if a new name has the same words as an existing competitor's name.

    For example, a roster may list Ada Lovelace as "Lovelace, Ada". Call this only with a name that no competitor has.
    """

    def words(text: str) -> list[str]:
        return sorted(name_key(text).replace(",", " ").split())

    if alike := [one.name for one in all_competitors(league) if words(one.name) == words(name)]:
        raise BadInputError(
            f'no competitor is called "{name}". Did you mean "{alike[0]}"? For a different person, give a longer name.'
        )


def get_or_add_competitor(league: LeagueDatabase, name: str) -> Competitor:
    """Return the competitor with this name, adding them to the league first if they are new."""
    name = competitor_name(name)
    with league.writing():
        league.rows("INSERT OR IGNORE INTO competitors (name, key) VALUES (?, ?)", name, name_key(name))
        return find_competitor(league, name)


def remove_competitor(league: LeagueDatabase, competitor: int) -> None:
    """Delete a competitor. Their bots pass to the organiser, except that bots without any version are deleted."""
    with league.writing():
        league.rows("DELETE FROM bots WHERE owner = ? AND id NOT IN (SELECT bot FROM versions)", competitor)
        league.rows("UPDATE versions SET late = NULL WHERE bot IN (SELECT id FROM bots WHERE owner = ?)", competitor)
        if group := league.one("SELECT member_of FROM competitors WHERE id = ? AND member_of", competitor):
            erase_finished_uploads(league, group[0])  # The group's uploads include this member's file names.
        members = "(SELECT id FROM competitors WHERE member_of = ?)"
        league.rows(
            f"UPDATE bots SET retired = 0 WHERE retired = {RETIRED_FOR_GROUP} AND owner IN {members}", competitor
        )
        league.rows("UPDATE competitors SET member_of = NULL WHERE member_of = ?", competitor)
        league.rows("UPDATE bots SET owner = NULL WHERE owner = ?", competitor)
        league.rows("DELETE FROM identities WHERE competitor = ?", competitor)
        league.rows("DELETE FROM handins WHERE competitor = ?", competitor)
        league.rows("DELETE FROM competitors WHERE id = ?", competitor)


def competitor_name(given: str) -> str:
    """Normalise a competitor's name. Raise `BadInputError` if it is empty, too long or has control characters."""
    name = unicodedata.normalize("NFC", given).strip().removeprefix("\ufeff")
    if not 0 < len(name) <= MAX_NAME_LENGTH or escape_controls(name) != name:
        raise BadInputError(
            f'"{name[:80]}" cannot be a competitor\'s name. Use 1 to {MAX_NAME_LENGTH} visible characters.'
        )
    return name


def competitor_names(given: Iterable[str]) -> list[str]:
    """Normalise several competitors' names. Raise `BadInputError` if one is invalid or is given twice."""
    names: dict[str, str] = {}
    for name in map(competitor_name, given):
        if name_key(name) in names:
            raise BadInputError(f'two competitors are called "{name}". Give each a name of their own.')
        names[name_key(name)] = name
    return list(names.values())


def issue_token(league: LeagueDatabase, name: str) -> str:
    """Create and return a new token for a competitor, who is added if they are new. Their old token stops working.

    They keep their bots, and their waiting uploads are still checked.
    """
    token = f"arena_{secrets.token_hex(32)}"
    with league.writing():
        competitor = get_or_add_competitor(league, name)
        waiting = (
            "UPDATE uploads SET token_hash = ? WHERE token_hash = (SELECT token_hash FROM competitors WHERE id = ?)"
        )
        league.rows(waiting, token_hash(token), competitor.id)
        update = "UPDATE competitors SET token_hash = ?, had_token = 1 WHERE id = ?"
        league.rows(update, token_hash(token), competitor.id)
    return token


def issue_tokens(league: LeagueDatabase, names: Iterable[str], most_bots: int | None) -> dict[str, str]:
    """Issue a token to each named competitor in one transaction, and return the tokens by name.

    If `most_bots` is given, it becomes each competitor's limit on active bots.
    """
    with league.writing():
        tokens = {name: issue_token(league, name) for name in names}
        if most_bots:
            for name in tokens:
                allow_bots(league, name, most_bots)
    return tokens


def revoke_token(league: LeagueDatabase, name: str) -> Competitor:
    with league.writing():
        competitor = find_competitor(league, name)
        league.rows("UPDATE competitors SET token_hash = NULL WHERE id = ?", competitor.id)
    return competitor


def allow_bots(league: LeagueDatabase, name: str, most: int) -> Competitor:
    """Set the maximum number of active bots for a competitor, or for their group. Return the one that was changed."""
    with league.writing():
        competitor = group_or_self(league, find_competitor(league, name))
        league.rows("UPDATE competitors SET most_bots = ? WHERE id = ?", most, competitor.id)
    return competitor
