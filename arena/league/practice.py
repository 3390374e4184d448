"""Practice games: a competitor's bot against the house bots. They belong to no tournament, and are never rated."""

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
from arena.league.rulesets import game_copy, keep_game_copy
from arena.records import GameRecord

KEPT = 20  # For each bot.
_OF_BOT = "version IN (SELECT id FROM versions WHERE bot = ?)"


class PracticeRecord(Struct):
    """Leagues store this."""

    rules: RulesetSpec  # With its sides.
    title: str  # Of the ruleset.
    rules_version: int
    deal: bytes
    house_bots: list[str | None]  # By seat. The competitor's bot has the others.
    record: GameRecord
    game_file: str | None = None  # The digest of the league's copy.


class PracticeGame(NamedTuple):
    game: StoredGame
    version: Version
    played: float
    rules: RulesetSpec
    title: str


def add_practice(league: LeagueDatabase, version: Version, games: Sequence[PracticeRecord]) -> None:
    """Its bot's oldest ones make room."""
    with league.writing():
        if versions_by_id(league, [version.id])[version.id].forgotten:
            return
        for one in games:
            packed = msgpack.encode(_with_game_copy(league, one))
            row = 1 + secrets.randbits(52), version.id, time.time(), packed  # JavaScript can hold such a number.
            league.rows("INSERT INTO practice_games VALUES (?, ?, ?, ?)", *row)
        older = f"SELECT id FROM practice_games WHERE {_OF_BOT} ORDER BY played DESC LIMIT -1 OFFSET {KEPT}"
        league.rows(f"DELETE FROM practice_games WHERE id IN ({older})", version.bot_id)


def _with_game_copy(league: LeagueDatabase, game: PracticeRecord) -> PracticeRecord:
    """A league can move, so it stores no path."""
    if not (file := read_game_file(game.rules.game)):
        return game
    digest = keep_game_copy(league, file)
    return replace(game, rules=game.rules._replace(game=""), game_file=digest, record=replace(game.record, replay=None))


def practice_of(league: LeagueDatabase, bot: int) -> list[PracticeGame]:
    """The newest first."""
    return _select(league, _OF_BOT, bot)


def find_practice(league: LeagueDatabase, number: int) -> PracticeGame | None:
    return next(iter(_select(league, "id = ?", number)), None)


def erase_practice(league: LeagueDatabase, versions: Iterable[int]) -> None:
    league.rows(f"DELETE FROM practice_games WHERE version IN ({id_list(versions)})")


def _select(league: LeagueDatabase, where: str, value: int) -> list[PracticeGame]:
    rows = league.rows(f"SELECT * FROM practice_games WHERE {where} ORDER BY played DESC", value).fetchall()
    versions = versions_by_id(league, {row[1] for row in rows})
    return [_unpacked(league, number, versions[version], played, packed) for number, version, played, packed in rows]


def _unpacked(league: LeagueDatabase, number: int, version: Version, played: float, packed: bytes) -> PracticeGame:
    one = msgpack.decode(packed, type=PracticeRecord)
    bots = [Version.unstored(name) if name else version for name in one.house_bots]
    game = unstored_game(number, one.deal, one.rules_version, bots, one.record, one.rules)
    rules = one.rules._replace(game=str(game_copy(league, one.game_file))) if one.game_file else one.rules
    return PracticeGame(game, version, played, rules, one.title)
