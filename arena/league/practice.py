"""Storage for practice games, in which a competitor's bot plays the house bots.

Practice games belong to no tournament, and are never rated.
"""

import secrets
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct, msgpack
from msgspec.structs import replace

from arena.games.game_files import read_game_file
from arena.games.ruleset import RulesetSpec
from arena.league.bots import Version, versions_by_id
from arena.league.database import LeagueDatabase, id_list
from arena.league.games import StoredGame, unstored_game
from arena.league.rulesets import game_copy, store_game_copy
from arena.records import GameRecord

MAX_PRACTICE_GAMES_PER_BOT = 20  # The number of practice games that are stored for each bot.
_BELONGS_TO_BOT_SQL = "version IN (SELECT id FROM versions WHERE bot = ?)"


class PracticeRecord(Struct):
    """A practice game as it is stored in the database. The field names are part of the league's format."""

    rules: RulesetSpec  # The rules, including the sides.
    title: str  # The ruleset's title.
    rules_version: int
    deal: bytes
    house_bots: list[str | None]  # The house bot in each seat, or None where the competitor's bot sits.
    record: GameRecord
    game_file: str | None = None  # The digest of the league's copy of the game's file.


class PracticeGame(NamedTuple):
    """A practice game loaded from the league, with the version that played it, the time and the rules."""

    game: StoredGame
    version: Version
    played: float
    rules: RulesetSpec
    title: str


def add_practice(league: LeagueDatabase, version: Version, games: Sequence[PracticeRecord]) -> None:
    """Store a version's practice games, and delete the bot's oldest practice games beyond the limit."""
    with league.writing():
        if versions_by_id(league, [version.id])[version.id].forgotten:
            return
        for game in games:
            packed = msgpack.encode(_replace_game_path_with_copy(league, game))
            row = 1 + secrets.randbits(52), version.id, time.time(), packed  # A 52-bit id fits in a JavaScript number.
            league.rows("INSERT INTO practice_games VALUES (?, ?, ?, ?)", *row)
        newest_first = f"SELECT id FROM practice_games WHERE {_BELONGS_TO_BOT_SQL} ORDER BY played DESC"
        older = f"{newest_first} LIMIT -1 OFFSET {MAX_PRACTICE_GAMES_PER_BOT}"
        league.rows(f"DELETE FROM practice_games WHERE id IN ({older})", version.bot_id)


def _replace_game_path_with_copy(league: LeagueDatabase, game: PracticeRecord) -> PracticeRecord:
    """Copy the game's file into the league, and return a record that refers to the copy by its digest.

    The record holds no path, because a league can be moved. A record whose game has no file is returned unchanged.
    """
    if not (file := read_game_file(game.rules.game)):
        return game
    digest = store_game_copy(league, file)
    return replace(game, rules=game.rules._replace(game=""), game_file=digest, record=replace(game.record, replay=None))


def practice_of(league: LeagueDatabase, bot: int) -> list[PracticeGame]:
    """Return the stored practice games of the bot with this id, newest first."""
    return _select_practice_games(league, _BELONGS_TO_BOT_SQL, bot)


def find_practice(league: LeagueDatabase, number: int) -> PracticeGame | None:
    return next(iter(_select_practice_games(league, "id = ?", number)), None)


def erase_practice(league: LeagueDatabase, versions: Iterable[int]) -> None:
    league.rows(f"DELETE FROM practice_games WHERE version IN ({id_list(versions)})")


def _select_practice_games(league: LeagueDatabase, where: str, value: int) -> list[PracticeGame]:
    rows = league.rows(f"SELECT * FROM practice_games WHERE {where} ORDER BY played DESC", value).fetchall()
    versions = versions_by_id(league, {row[1] for row in rows})
    return [
        _decode_practice_game(league, number, versions[version], played, packed)
        for number, version, played, packed in rows
    ]


def _decode_practice_game(
    league: LeagueDatabase, number: int, version: Version, played: float, packed: bytes
) -> PracticeGame:
    stored = msgpack.decode(packed, type=PracticeRecord)
    bots = [Version.unstored(name) if name else version for name in stored.house_bots]
    game = unstored_game(number, stored.deal, stored.rules_version, bots, stored.record, stored.rules)
    rules = stored.rules._replace(game=str(game_copy(league, stored.game_file))) if stored.game_file else stored.rules
    return PracticeGame(game, version, played, rules, stored.title)
