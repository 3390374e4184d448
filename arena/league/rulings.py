"""What the organiser decides by hand: to retire, disqualify or rename a bot, and to void a tournament."""

import json
import re

from arena.errors import BadInputError
from arena.hints import unknown
from arena.league.bots import SHOWN_DIGEST, Version, find_submitted, submitted
from arena.league.database import LeagueDatabase, id_list
from arena.league.entering import check_names_no_version
from arena.league.tournaments import find_tournament
from arena.programs.source import checked_name
from arena.shipped import HOUSE_BOTS
from arena.text import name_key

TRUSTED = " was trusted with: "  # In a tournament's warnings, after a bot's name.


def retire(league: LeagueDatabase, name: str) -> Version:
    """Leave a bot out of later tournaments. Its games stay."""
    with league.writing():
        version = find_submitted(league, name)
        if version is None:
            raise unknown("submitted bot", name, [one.name for one in submitted(league)])
        league.rows("UPDATE bots SET retired = 1 WHERE key = ?", name_key(name))
    return version


def void(league: LeagueDatabase, number: int, undo: bool) -> bool:
    """Returns whether that changed anything."""
    with league.writing():
        tournament = find_tournament(league, number)
        league.rows("UPDATE tournaments SET void = ? WHERE id = ?", not undo, tournament.id)
    return tournament.void == undo


def disqualify(league: LeagueDatabase, name: str, undo: bool) -> bool:
    """Returns whether that changed anything."""
    with league.writing():
        bot, name = _find_bot(league, name)
        (was,) = league.one("SELECT disqualified FROM bots WHERE id = ?", bot)
        league.rows(
            f"UPDATE bots SET disqualified = ? WHERE id IN ({id_list([bot, *aliases(league, name)])})", not undo
        )
    return bool(was) == undo


def rename(league: LeagueDatabase, old: str, new: str) -> None:
    with league.writing():
        bot, old = _find_bot(league, old)
        new = checked_name(new, "Choose another.")
        if name_key(old) in HOUSE_BOTS:
            raise BadInputError(f"{old} is a house bot, and keeps its name.")
        if league.one("SELECT 1 FROM bots WHERE key = ? AND id != ?", name_key(new), bot):
            raise BadInputError(f'another bot is called "{new}". Choose another name, or rename that one first.')
        check_names_no_version(league, new)
        for alias, ending in aliases(league, old).items():
            set_name(league, alias, new + ending)
        set_name(league, bot, new)


def aliases(league: LeagueDatabase, name: str) -> dict[int, str]:
    """The bots as which earlier versions of this one have played, by id, each with its ending such as @3f6bc05."""
    rows = league.rows(
        "SELECT DISTINCT bots.id, name FROM bots JOIN versions ON bot = bots.id WHERE entered IS NULL AND key != ?1"
        " AND files_digest IN (SELECT files_digest FROM versions JOIN bots ON bots.id = bot WHERE key = ?1)",
        name_key(name),
    )
    found = {bot: re.fullmatch(f"(.+)(@[0-9a-f]{{{SHOWN_DIGEST}}})", its_name) for bot, its_name in rows}
    return {bot: parts[2] for bot, parts in found.items() if parts and name_key(name).startswith(name_key(parts[1]))}


def set_name(league: LeagueDatabase, bot: int, new: str) -> None:
    """Also in the warnings of its tournaments."""
    (old,) = league.one("SELECT name FROM bots WHERE id = ?", bot)
    league.rows("UPDATE bots SET name = ?, key = ? WHERE id = ?", new, name_key(new), bot)
    for number, stored in league.rows(
        "SELECT id, warnings FROM tournaments WHERE instr(warnings, ?)", TRUSTED
    ).fetchall():
        parts = [warning.rpartition(TRUSTED) for warning in json.loads(stored)]
        warnings = ["".join([new if name_key(who) == name_key(old) else who, *rest]) for who, *rest in parts]
        league.rows("UPDATE tournaments SET warnings = ? WHERE id = ?", json.dumps(warnings), number)


def _find_bot(league: LeagueDatabase, name: str) -> tuple[int, str]:
    """Submitted or not."""
    if row := league.one("SELECT id, name FROM bots WHERE key = ?", name_key(name)):
        return row[0], row[1]
    query = "SELECT bots.name FROM bots JOIN competitors ON competitors.id = owner WHERE competitors.key = ?"
    if theirs := [row[0] for row in league.rows(query, name_key(name))]:
        raise BadInputError(f"{name} is a competitor, and not a bot. Give their bot's name: {', '.join(theirs)}.")
    raise unknown("bot", name, [row[0] for row in league.rows("SELECT name FROM bots ORDER BY key")])
