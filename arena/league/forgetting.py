"""Erasure of a competitor's name, files and logs from the league. Their games stay, under anonymous bot names."""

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

_GAMES_PER_BATCH = 200


@dataclass(frozen=True)
class Traces:
    """A summary of what the league stores about one competitor: their bots, versions and number of games."""

    competitor: Competitor
    bots: dict[int, str]  # Names by id. They include the bots under which the organiser ran the competitor's files.
    versions: list[Version]
    games: int
    guests: list[str]  # The names in `bots` that the competitor does not own, but that have the same files.


def traces_of(league: LeagueDatabase, name: str) -> Traces:
    """Collect the bots, versions and games that forgetting the named competitor would affect."""
    with league.reading():
        competitor, everything = find_competitor(league, name), all_versions(league).values()
        bots: dict[int, str] = dict(league.rows("SELECT id, name FROM bots WHERE owner = ?", competitor.id))
        copies = league.rows(
            "SELECT bot FROM versions JOIN bots ON bots.id = bot WHERE entered IS NULL AND owner IS NULL GROUP BY bot"
            " HAVING min(files_digest IN (SELECT files_digest FROM versions JOIN bots ON bots.id = bot WHERE submission"
            " GROUP BY 1 HAVING min(owner IS ?)))",  # Skip files that somebody else has also submitted.
            competitor.id,
        )
        others = {bot for (bot,) in copies}
        guests = {one.bot_id: one.name for one in everything if one.bot_id in others and one.name not in HOUSE_BOTS}
        bots |= guests
        versions = [one for one in everything if one.bot_id in bots]
        (games,) = league.one(f"SELECT total(games) FROM entries WHERE version IN ({id_list(v.id for v in versions)})")
    return Traces(competitor, bots, versions, int(games), [*guests.values()])


def forget(league: LeagueDatabase, name: str) -> None:
    """Erase a competitor's name, files, uploads and logs, and give their bots anonymous names.

    The competitor's own row is deleted last. If the process is killed, the same request can then finish the work.
    """
    with league.running():
        league.erase_deleted_data(rewrite=False)
        with league.writing():
            traces = traces_of(league, name)
            league.rows("UPDATE competitors SET token_hash = NULL WHERE id = ?", traces.competitor.id)
            _erase_logs_of_versions(league, [version.id for version in traces.versions])
            erase_uploads(league, traces.competitor.id)
            erase_actions_about(league, traces.competitor.id)
            erase_practice(league, [version.id for version in traces.versions])
            _anonymise_bots(league, traces)
        for version in (one for one in all_versions(league).values() if one.forgotten):
            folder = folder_of(league, version.id)
            for path in (folder, *folder.parent.glob(f"{folder.name}.set-aside-*")):
                if path.exists():
                    shutil.rmtree(path)
        _erase_cached_bots_and_drafts(league, traces.competitor.id)
        if not league.erase_deleted_data(rewrite=True):
            raise HarnessError(
                f"another program is reading the league in {league.folder}, so the deleted data cannot be erased from"
                " the database's files yet. When that program has ended, forget this competitor again."
            )
        remove_competitor(league, traces.competitor.id)
        league.erase_deleted_data(rewrite=False)


def _erase_cached_bots_and_drafts(league: LeagueDatabase, competitor: int) -> None:
    """Delete a competitor's built bots and packages from the cache, and the drafts that killed processes left."""
    cache.remove_bots(league.cache, cache.bots_by(league.cache, competitor), even_if_held=True)
    cache.remove_unused_packages(league.cache)
    cache.remove_bots(league.cache, cache.bots_by(league.cache, None))  # The organiser's bots may have the same files.
    remove_abandoned_drafts(league.folder / "bots")
    remove_killed_backup(league)
    # Leagues of formats 1 and 2 named their drafts like this.
    for draft in (*league.folder.glob("bots/draft-*"), *league.cache.glob("draft-*")):
        remove_tree(draft)


def _erase_logs_of_versions(league: LeagueDatabase, versions: list[int]) -> None:
    """Delete these versions' logs and fault messages, and the replay files of their games."""
    league.rows(f"DELETE FROM logs WHERE version IN ({id_list(versions)})")
    league.rows(f"UPDATE versions SET left_out = NULL WHERE id IN ({id_list(versions)})")
    league.rows(f"UPDATE faults SET message = '' WHERE version IN ({id_list(versions)})")
    has_their_text = "logs IS NOT NULL OR games.id IN (SELECT game FROM replay_files)"
    rows = league.rows(f"SELECT games.id, circle FROM games CROSS JOIN deals ON deals.id = deal WHERE {has_their_text}")
    theirs = set(versions)
    ids = [game for game, circle in rows if theirs.intersection(struct.unpack(f"<{len(circle) // 4}I", circle))]
    # A bot may have written its name in a replay file.
    league.rows(f"DELETE FROM replay_files WHERE game IN ({id_list(ids)})")
    for start in range(0, len(ids), _GAMES_PER_BATCH):
        for game in list(games_by_id(league, ids[start : start + _GAMES_PER_BATCH])):
            logs = [log for log in game.logs if game.bots[log[1]].id not in theirs]
            league.rows("UPDATE games SET logs = ? WHERE id = ?", msgpack.encode(logs) if logs else None, game.id)


def _anonymise_bots(league: LeagueDatabase, traces: Traces) -> None:
    """Rename a competitor's bots to forgotten-N, and replace their versions' hashes and params.

    A real hash would let anybody who has the files confirm that they were this version.
    """
    taken = {key for (key,) in league.rows("SELECT key FROM bots")}
    names = (name for number in count(1) if name_key(name := f"forgotten-{number}") not in taken)
    for bot in traces.bots:
        set_name(league, bot, next(names))
        league.rows("UPDATE bots SET forgotten = 1, retired = 1 WHERE id = ?", bot)
    for version in traces.versions:
        random_digest = secrets.token_hex(32)
        submission = version.files_submission
        update = "UPDATE versions SET digest = ?1, files_digest = ?1, params = '{}', submission = ?2 WHERE id = ?3"
        league.rows(update, random_digest, submission, version.id)
