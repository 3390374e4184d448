"""Reading recorded games."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec import msgpack

from arena.errors import BadInputError
from arena.league.bots import Version, all_versions
from arena.league.database import LeagueDatabase
from arena.league.schema import SEAT
from arena.referee.heat import Fault


@dataclass(slots=True)
class StoredGame:
    """Its lists are in seat order."""

    id: int
    tournament: int
    label: str  # Of its deal, to be shown in place of it. Its first letter keeps a spreadsheet from seeing a number.
    deal: bytes
    rated: bool
    rules_version: int
    moves: bytes
    bots: list[Version]
    scores: list[float]
    ranks: list[int]
    seconds: list[float]
    decisions: list[int]
    stats: dict[str, Any]
    faults: list[Fault]
    logs: list[tuple[int, int, str]]  # (turn, seat, text)


def games_of(league: LeagueDatabase, tournaments: Sequence[int], with_faults: bool = False) -> Iterator[StoredGame]:
    """In the order recorded."""
    where = f"games.tournament IN ({', '.join(str(int(one)) for one in tournaments)})"
    return select_games(league, where + " AND games.id IN (SELECT game FROM faults)" * with_faults)


def find_game(league: LeagueDatabase, given: str) -> StoredGame:
    text = given.strip().removeprefix("#")
    if text.isdecimal() and len(text) < 19 and (game := next(select_games(league, "games.id = ?", int(text)), None)):
        return game
    (last,) = league.one("SELECT max(id) FROM games")
    known = f"The league has games 1 to {last}; `arena games` lists them." if last else "The league has no games yet."
    raise BadInputError(f'there is no game "{given}". {known}')


def select_games(league: LeagueDatabase, where: str, *values: Any) -> Iterator[StoredGame]:
    """`where` is SQL over the tables `games` and `deals`."""
    rows = league.rows(
        "SELECT games.id, games.tournament, label, luck, rated, rules_version, moves, circle, rotation, results, stats,"
        f" logs FROM games CROSS JOIN deals ON deals.id = deal WHERE {where} ORDER BY games.id",
        *values,
    )
    versions = all_versions(league)
    for number, tournament, label, luck, rated, rules, moves, circle, rotation, results, stats, logs in rows:
        seats = len(circle) // 4
        ids = struct.unpack(f"<{seats}I", circle)
        size = seats * SEAT.size
        ranks, faulted, scores, seconds, decisions = zip(
            *SEAT.iter_unpack(results[rotation * size : (rotation + 1) * size]), strict=True
        )
        query = "SELECT seat, kind, turn, message FROM faults WHERE game = ? ORDER BY seat"
        yield StoredGame(
            *(number, tournament, f"d{label:016x}", luck, bool(rated), rules, moves),
            bots=[versions[one] for one in ids[rotation:] + ids[:rotation]],
            scores=[int(score) if score.is_integer() else score for score in scores],
            ranks=list(ranks),
            seconds=list(seconds),
            decisions=list(decisions),
            stats=msgpack.decode(stats) if stats else {},
            faults=[Fault(*row) for row in league.rows(query, number)] if any(faulted) else [],
            logs=msgpack.decode(logs, type=list[tuple[int, int, str]]) if logs else [],
        )
