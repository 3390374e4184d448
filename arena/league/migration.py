"""The part of the upgrade from format 2 to format 3 that SQL alone cannot do.

It runs after schema.py has changed the SQL tables, in the same transaction.
"""

import json
import re
import struct
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection

from arena.text import name_key

_RULESET_COLUMNS_TO_COPY = "game, players, options, edition, pure_luck, teams, openings, all_options, rank_by"


def convert_to_format_3(db: Connection, folder: Path | None) -> None:
    """Convert the rulesets, tournaments and bots of a format 2 league to format 3.

    `folder` is the league's directory, or None if `db` is a temporary copy of a read-only league.
    """
    _split_rulesets_by_time_limits(db)
    for tournament, warnings, pairing in db.execute("SELECT id, unprotected, pairing FROM tournaments").fetchall():
        _convert_warnings_and_pairing(db, tournament, json.loads(warnings), json.loads(pairing))
    unsubmitted = "SELECT id, name FROM bots WHERE entered IS NULL AND owner IS NULL ORDER BY length(name) DESC"
    for bot, name in db.execute(unsubmitted).fetchall():
        if found := re.fullmatch(r"(.+)@([0-9a-f]{7})", name):
            # Format 2 truncated a name if adding the hash would have made it longer than 64 characters.
            query = """SELECT bot FROM versions JOIN bots ON bots.id = bot WHERE bot != ?4 AND digest LIKE ?1
                AND (key = ?3 OR length(?2) = 56 AND substr(name, 1, 56) = ?2)"""
            if original := db.execute(query, (f"{found[2]}%", found[1], name_key(found[1]), bot)).fetchone():
                _merge_copy_into_original_bot(db, bot, original[0], folder)


def _split_rulesets_by_time_limits(db: Connection) -> None:
    """Give each combination of move time and bank its own ruleset.

    The combination that was played last keeps the old ruleset's id, because that id is part of the site's URLs.
    """
    ids: dict[tuple[int, float, float], int] = {}
    query = "SELECT id, ruleset, limits FROM tournaments ORDER BY void, final, seen DESC, id DESC"
    for tournament, old, limits in db.execute(query).fetchall():
        key = old, round(json.loads(limits)["move_time"], 9), round(json.loads(limits)["bank"], 9)
        if old not in ids.values():
            db.execute("UPDATE rulesets SET move_time = ?2, bank = ?3 WHERE id = ?1", key)
            ids[key] = old
        elif key not in ids:
            values = f"NULL, {_RULESET_COLUMNS_TO_COPY}, ?2, ?3, NULL"
            copy = f"INSERT INTO rulesets SELECT {values} FROM rulesets WHERE id = ?1"
            ids[key] = db.execute(copy, key).lastrowid or 0
        if ids[key] != old:
            db.execute("UPDATE tournaments SET ruleset = ? WHERE id = ?", (ids[key], tournament))
            db.execute("UPDATE deals SET ruleset = ? WHERE tournament = ?", (ids[key], tournament))
    db.execute("""
        UPDATE tournaments AS later SET contest_ruleset = (
            SELECT ruleset FROM tournaments JOIN rulesets ON rulesets.id = ruleset
            WHERE tournaments.id < later.id AND NOT final AND NOT void
                AND game = (SELECT game FROM rulesets WHERE id = later.ruleset)
            ORDER BY seen DESC) WHERE final""")


def _convert_warnings_and_pairing(
    db: Connection, tournament: int, warnings: list[str], pairing: dict[str, object]
) -> None:
    """Replace a tournament's warning sentences from format 2 with structured data: grants, sandbox gaps and the like.

    Also convert its pairing to the layout of format 3.
    """
    unprotected = {}
    grants: dict[str, set[str]] = {}
    for sentence in warnings:
        if found := re.fullmatch(r"(.+) was trusted with: (.+)\.", sentence, re.S):
            grants.setdefault(name_key(found[1]), set()).update(found[2].split(", "))
        elif found := re.fullmatch(r"Nothing stops a bot from (.+?): (.+)\.", sentence, re.S):
            unprotected[found[1]] = found[2]
        elif sentence.startswith("There is no sandbox"):
            unprotected["doing whatever the organiser can"] = "there is no sandbox on this system"
    field = "SELECT place, key FROM entries JOIN versions ON versions.id = version JOIN bots ON bots.id = bot"
    for place, key in db.execute(f"{field} WHERE tournament = ?", (tournament,)).fetchall() if grants else ():
        words = json.dumps(sorted({*grants.get(key, ()), *grants.get("every bot", ())}))
        db.execute("UPDATE entries SET grants = ? WHERE tournament = ? AND place = ?", (words, tournament, place))
    name, podium = pairing.get("name", "round-robin"), pairing.pop("podium", None)
    pairing |= {"name": name, "is_uneven": name != "round-robin", "options": {"podium": podium} if podium else {}}
    seed_given = any(sentence.startswith("The seed was given") for sentence in warnings)
    update = "UPDATE tournaments SET unprotected = ?, seed_given = ?, pairing = ? WHERE id = ?"
    db.execute(update, (json.dumps(unprotected), seed_given, json.dumps(pairing), tournament))


def _merge_copy_into_original_bot(db: Connection, bot: int, original: int, folder: Path | None) -> None:
    """Move the versions of a copied bot, such as me@3f6bc05, to the original bot, and delete the copy."""
    db.execute("UPDATE OR IGNORE versions SET bot = ? WHERE bot = ?", (original, bot))
    twins = "SELECT a.id, b.id FROM versions AS a JOIN versions AS b USING (digest) WHERE a.bot = ? AND b.bot = ?"
    for copy, version in db.execute(twins, (bot, original)).fetchall():
        _reassign_deals_to_version(db, copy, version)
        for table in ("entries", "faults", "logs"):
            db.execute(f"UPDATE {table} SET version = ? WHERE version = ?", (version, copy))
        db.execute("DELETE FROM versions WHERE id = ?", (copy,))
        if folder:  # `forget` still finds and erases the files under this name.
            with suppress(FileNotFoundError):
                (folder / f"bots/{copy}").rename(folder / f"bots/{version}.set-aside-copy-{copy}")
    db.execute("DELETE FROM bots WHERE id = ?", (bot,))


def _reassign_deals_to_version(db: Connection, copy: int, version: int) -> None:
    """Replace the version id `copy` with `version` in the seating order of every deal that `copy` played.

    If a fixed seed gave both the same deal, the copy's deal becomes unrated and gets another label.
    """
    played = "SELECT id, circle FROM deals WHERE tournament IN (SELECT tournament FROM entries WHERE version = ?)"
    others = "SELECT b.circle FROM deals AS a JOIN deals AS b USING (label, ruleset) WHERE a.id = ? AND b.id != a.id"
    for deal, circle in db.execute(played, (copy,)).fetchall():
        versions = [struct.pack("<I", version if one == copy else one) for (one,) in struct.iter_unpack("<I", circle)]
        rotations = [b"".join(versions[turn:] + versions[:turn]) for turn in range(len(versions))]
        while rotations[0] != circle and any(other in rotations for (other,) in db.execute(others, (deal,))):
            db.execute("UPDATE deals SET rated = 0, label = label + 1 WHERE id = ?", (deal,))
        db.execute("UPDATE deals SET circle = ? WHERE id = ?", (rotations[0], deal))
