"""Forgetting a competitor: their name, files and logs go, and their games stay under no name."""

import secrets
import shutil
import struct
from dataclasses import dataclass
from itertools import count

from msgspec import msgpack

from arena.disk import remove_abandoned_drafts, remove_tree
from arena.errors import HarnessError
from arena.league.backup import remove_killed_backup
from arena.league.bots import Version, all_versions, folder_of
from arena.league.competitors import Competitor, find_competitor, remove_competitor
from arena.league.database import LeagueDatabase, id_list
from arena.league.games import games_by_id
from arena.league.organiser import erase_actions_about
from arena.league.practice import erase_practice
from arena.league.rulings import set_name
from arena.league.uploads import erase_uploads
from arena.programs import cache
from arena.shipped import HOUSE_BOTS
from arena.text import name_key

_GAMES_AT_ONCE = 200


@dataclass(frozen=True)
class Traces:
    """What the league has of one competitor."""

    competitor: Competitor
    bots: dict[int, str]  # By id. With those as which the organiser has run their files.
    versions: list[Version]
    games: int
    guests: list[str]  # Those of `bots` that only have the same files.


def traces_of(league: LeagueDatabase, name: str) -> Traces:
    with league.reading():
        competitor, everything = find_competitor(league, name), all_versions(league).values()
        bots: dict[int, str] = dict(league.rows("SELECT id, name FROM bots WHERE owner = ?", competitor.id))
        copies = league.rows(
            "SELECT bot FROM versions JOIN bots ON bots.id = bot WHERE entered IS NULL AND owner IS NULL GROUP BY bot"
            " HAVING min(files_digest IN (SELECT files_digest FROM versions JOIN bots ON bots.id = bot WHERE submission"
            " GROUP BY 1 HAVING min(owner IS ?)))",  # Files that somebody else has submitted too are not theirs alone.
            competitor.id,
        )
        others = {bot for (bot,) in copies}
        guests = {one.bot_id: one.name for one in everything if one.bot_id in others and one.name not in HOUSE_BOTS}
        bots |= guests
        versions = [one for one in everything if one.bot_id in bots]
        (games,) = league.one(f"SELECT total(games) FROM entries WHERE version IN ({id_list(v.id for v in versions)})")
    return Traces(competitor, bots, versions, int(games), [*guests.values()])


def forget(league: LeagueDatabase, name: str) -> None:
    """The competitor's own row goes last, so that after a kill the same request finishes the work."""
    with league.running():
        league.erase_traces(rewrite=False)
        with league.writing():
            traces = traces_of(league, name)
            league.rows("UPDATE competitors SET token_hash = NULL WHERE id = ?", traces.competitor.id)
            _erase_logs(league, [version.id for version in traces.versions])
            erase_uploads(league, traces.competitor.id)
            erase_actions_about(league, traces.competitor.id)
            erase_practice(league, [version.id for version in traces.versions])
            _unname(league, traces)
        for version in (one for one in all_versions(league).values() if one.forgotten):
            folder = folder_of(league, version.id)
            for path in (folder, *folder.parent.glob(f"{folder.name}.set-aside-*")):
                if path.exists():
                    shutil.rmtree(path)
        _erase_copies(league, traces.competitor.id)
        if not league.erase_traces(rewrite=True):
            raise HarnessError(
                f"another program is reading the league in {league.folder}, so old copies of its pages cannot be"
                " erased yet. When it has ended, forget this competitor again."
            )
        remove_competitor(league, traces.competitor.id)
        league.erase_traces(rewrite=False)


def _erase_copies(league: LeagueDatabase, competitor: int) -> None:
    """Remove a competitor's prepared bots and packages, and what killed processes left behind."""
    cache.remove_bots(league.cache, cache.bots_by(league.cache, competitor), even_if_held=True)
    cache.remove_unused_packages(league.cache)
    cache.remove_bots(league.cache, cache.bots_by(league.cache, None))  # One may have their files.
    remove_abandoned_drafts(league.folder / "bots")
    remove_killed_backup(league)
    for draft in (*league.folder.glob("bots/draft-*"), *league.cache.glob("draft-*")):  # In a league of format 1 or 2.
        remove_tree(draft)


def _erase_logs(league: LeagueDatabase, versions: list[int]) -> None:
    league.rows(f"DELETE FROM logs WHERE version IN ({id_list(versions)})")
    league.rows(f"UPDATE versions SET left_out = NULL WHERE id IN ({id_list(versions)})")
    league.rows(f"UPDATE faults SET message = '' WHERE version IN ({id_list(versions)})")
    has_their_text = "logs IS NOT NULL OR games.id IN (SELECT game FROM replay_files)"
    rows = league.rows(f"SELECT games.id, circle FROM games CROSS JOIN deals ON deals.id = deal WHERE {has_their_text}")
    theirs = set(versions)
    ids = [game for game, circle in rows if theirs.intersection(struct.unpack(f"<{len(circle) // 4}I", circle))]
    league.rows(f"DELETE FROM replay_files WHERE game IN ({id_list(ids)})")  # A bot may have given its name there.
    for start in range(0, len(ids), _GAMES_AT_ONCE):
        for game in list(games_by_id(league, ids[start : start + _GAMES_AT_ONCE])):
            logs = [log for log in game.logs if game.bots[log[1]].id not in theirs]
            league.rows("UPDATE games SET logs = ? WHERE id = ?", msgpack.encode(logs) if logs else None, game.id)


def _unname(league: LeagueDatabase, traces: Traces) -> None:
    """A version's hash goes too: it would show which files it had to anybody who has them."""
    taken = {key for (key,) in league.rows("SELECT key FROM bots")}
    names = (name for number in count(1) if name_key(name := f"forgotten-{number}") not in taken)
    for bot in traces.bots:
        set_name(league, bot, next(names))
        league.rows("UPDATE bots SET forgotten = 1, retired = 1 WHERE id = ?", bot)
    for version in traces.versions:
        stand_in = secrets.token_hex(32)
        submission = version.files_submission
        update = "UPDATE versions SET digest = ?1, files_digest = ?1, params = '{}', submission = ?2 WHERE id = ?3"
        league.rows(update, stand_in, submission, version.id)
