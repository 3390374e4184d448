"""The admin token for the organiser's page, and the log of actions taken there. Only the token's hash is stored."""

import json
import secrets
import time
from collections.abc import Iterable
from typing import NamedTuple

from arena.league.competitors import token_hash
from arena.league.database import LeagueDatabase


class LoggedAction(NamedTuple):
    """One line in the log of actions on the organiser's page."""

    time: float
    text: str


def issue_admin_token(league: LeagueDatabase) -> str:
    """Create and return a new token for the organiser's page. The previous token stops working."""
    token = f"admin_{secrets.token_hex(32)}"
    with league.writing():
        league.rows("INSERT OR REPLACE INTO organiser VALUES (1, ?)", token_hash(token))
    return token


def revoke_admin_token(league: LeagueDatabase) -> None:
    with league.writing():
        league.rows("INSERT OR REPLACE INTO organiser VALUES (1, NULL)")


def has_had_admin_token(league: LeagueDatabase) -> bool:
    return bool(league.one("SELECT 1 FROM organiser"))


def is_admin_token(league: LeagueDatabase, token: str) -> bool:
    return bool(league.one("SELECT 1 FROM organiser WHERE token_hash = ?", token_hash(token)))


def log_action(league: LeagueDatabase, text: str, competitors: Iterable[int | None] = ()) -> None:
    """Add a line to the log of the organiser's page.

    `competitors` has the ids of the competitors whose names or bots the line mentions, so that it can be erased if one
    of them is forgotten.
    """
    with league.writing():
        named = json.dumps([*filter(None, competitors)])
        league.rows("INSERT INTO actions VALUES (NULL, ?, ?, ?)", time.time(), text, named)


def latest_actions(league: LeagueDatabase, limit: int) -> list[LoggedAction]:
    """Return the last `limit` lines of the log of the organiser's page, newest first."""
    return [LoggedAction(*row) for row in league.rows("SELECT time, text FROM actions ORDER BY id DESC LIMIT ?", limit)]


def erase_actions_about(league: LeagueDatabase, competitor: int) -> None:
    """Replace the text of every logged action that mentions this competitor or their bots."""
    league.rows(
        "UPDATE actions SET text = 'An action about a competitor who has been forgotten.', competitors = '[]'"
        " WHERE ? IN (SELECT value FROM json_each(competitors))",
        competitor,
    )
