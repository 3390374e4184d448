"""Invitations, with which people join a contest by themselves. The league stores only the hash of each code."""

import re
import secrets
import time
import unicodedata
from typing import NamedTuple

from arena.errors import BadInputError
from arena.league.competitors import all_competitors, competitor_name, issue_token, token_hash
from arena.league.database import LeagueDatabase
from arena.text import name_key

MAX_INVITATION_USES = 1_000_000
_SELECT_INVITATIONS_SQL = "SELECT id, created, most_uses, uses, revoked FROM invitations"


class Invitation(NamedTuple):
    """A stored invitation to join the contest, with its number of uses. `most_uses` is None if there is no limit."""

    id: int
    created: float
    most_uses: int | None
    uses: int
    revoked: bool

    @property
    def state(self) -> str:
        return "revoked" if self.revoked else "used up" if self.uses == self.most_uses else "open"


def create_invitation(league: LeagueDatabase, most_uses: int | None) -> tuple[int, str]:
    """Create an invitation, and return its number and its secret code."""
    if most_uses is not None and not (type(most_uses) is int and 0 < most_uses <= MAX_INVITATION_USES):
        raise BadInputError(
            f"the number of uses must be a whole number from 1 to {MAX_INVITATION_USES:,}, not {most_uses!r:.80}."
        )
    code = f"invite_{secrets.token_hex(16)}"
    with league.writing():
        insert = "INSERT INTO invitations (code_hash, created, most_uses) VALUES (?, ?, ?)"
        return league.insert(insert, token_hash(code), time.time(), most_uses), code


def is_invitation_code(text: str) -> bool:
    """Return whether the text has the form of an invitation's code. The invitation need not exist."""
    return bool(re.fullmatch(r"invite_[0-9a-f]{32}", text.strip().lower()))


def all_invitations(league: LeagueDatabase) -> list[Invitation]:
    return [Invitation(*row) for row in league.rows(f"{_SELECT_INVITATIONS_SQL} ORDER BY id")]


def invitation_with(league: LeagueDatabase, code: str) -> Invitation | None:
    """Return the invitation with this code, or None. Letter case and surrounding spaces are ignored."""
    row = league.one(f"{_SELECT_INVITATIONS_SQL} WHERE code_hash = ?", token_hash(code.strip().lower()))
    return Invitation(*row) if row else None


def revoke_invitation(league: LeagueDatabase, given: int | str) -> Invitation:
    """Revoke the invitation with this number or code. Competitors who have already joined with it keep their tokens."""
    with league.writing():
        by_number = {str(one.id): one for one in all_invitations(league)}
        if not (found := by_number.get(str(given).strip()) or invitation_with(league, str(given))):
            raise BadInputError("there is no such invitation. Give its code, or its number in the list of invitations.")
        league.rows("UPDATE invitations SET revoked = 1 WHERE id = ?", found.id)
    return found


def join(league: LeagueDatabase, code: str, name: str) -> tuple[str, str] | None:
    """Use an invitation's code to add a competitor, and return their name and their new token.

    Return None if the invitation is unknown, revoked or used up.
    """
    with league.writing():
        if not (invitation := invitation_with(league, code)) or invitation.state != "open":
            return None
        if not (seen := _strip_invisible_characters(name := competitor_name(name))):
            raise BadInputError("that name has no visible character. Choose another.")
        if any(_strip_invisible_characters(one.name) == seen for one in all_competitors(league)):
            raise BadInputError(
                f'the name "{name}" is taken. Choose another. If you have lost your token, ask the organiser.'
            )
        league.rows("UPDATE invitations SET uses = uses + 1 WHERE id = ?", invitation.id)
        return name, issue_token(league, name)


def _strip_invisible_characters(name: str) -> str:
    """Return a name's key without invisible characters and extra spaces, so that lookalike names compare as equal."""
    return " ".join("".join(one for one in name_key(name) if unicodedata.category(one) != "Cf").split())
