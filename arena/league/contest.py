"""The stored contest, and the choice of the standings table for the front page, the grades and `arena standings`."""

from pathlib import Path
from typing import Any

from msgspec import Struct, json

from arena.league.database import LeagueDatabase
from arena.league.rulesets import StoredRuleset, all_rulesets, make_head_of_table, table_of
from arena.league.tournaments import StoredTournament, finals_of, latest_tournament, tournaments_of


class StoredContest(Struct, frozen=True):
    """The contest's settings as the league stores them, with a record of where they came from."""

    settings: dict[str, Any] = {}  # The settings by keyword, with values as a tournament file has them.
    ruleset: int | None = None  # None until the rules and limits are set.
    game_file: str | None = None  # The digest of the league's copy of the game's file.
    file: str | None = None  # The tournament file that last set the contest, relative to the league.
    file_keywords: list[str] = []  # The settings whose values came from that file.
    inferred: list[str] = []  # The rules and limits that were only copied from a tournament. A new file replaces them.


def read_contest(league: LeagueDatabase) -> StoredContest:
    row = league.one("SELECT contest FROM contest")
    return json.decode(row[0], type=StoredContest) if row else StoredContest()


def write_contest(league: LeagueDatabase, contest: StoredContest) -> None:
    """Store the contest. If its ruleset is part of a joined standings table, that table takes the contest's heading."""
    with league.writing():
        league.rows("INSERT OR REPLACE INTO contest VALUES (1, ?)", json.encode(contest, enc_hook=str).decode())
        if contest.ruleset:
            make_head_of_table(league, contest.ruleset)


def contest_file(league: LeagueDatabase) -> Path | None:
    """Return the path of the tournament file that last set the contest, or None if no file did."""
    return (league.folder.resolve() / file).resolve() if (file := read_contest(league).file) else None


def is_contest_file(league: LeagueDatabase | None, path: Path | None) -> bool:
    """Return whether `path` is the tournament file that last set the contest."""
    return bool(league and path and path.resolve() == contest_file(league))


def followed_tournament(league: LeagueDatabase) -> StoredTournament | None:
    """Return the tournament whose rules and limits apply while the contest has none of its own.

    This is the latest tournament. A final or a void tournament is chosen only if there is no other. Return None once
    the contest's rules are set.
    """
    return None if read_contest(league).ruleset else latest_tournament(league, prefer_rated=True)


def contest_table(league: LeagueDatabase) -> StoredRuleset | None:
    """Return the ruleset that heads the contest's standings table.

    Return None if the contest's rules are not set and the league has no tournament.
    """
    if ruleset := read_contest(league).ruleset:
        return table_of(all_rulesets(league), ruleset)
    return followed.ruleset if (followed := followed_tournament(league)) else None


def contest_tournaments(league: LeagueDatabase) -> list[StoredTournament]:
    """Return the tournaments in the contest's standings table.

    If there are none, return the table's latest final instead, which was played under other rules.
    """
    table = contest_table(league)
    return (tournaments_of(league, table.id) or finals_of(league, table.id)[-1:]) if table else []
