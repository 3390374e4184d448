"""What only a bot's owner may read. Every function here starts from the competitor."""

import struct
from itertools import islice
from typing import Any

from arena.league.bots import SHORT_DIGEST
from arena.league.competitors import Competitor
from arena.league.database import LeagueDatabase
from arena.league.games import StoredGame, select_games
from arena.server.limits import RequestError
from arena.site.featured import WATCHABLE
from arena.text import escape_controls_in_lines

_FAULTS, _HEATS, _GAMES = 10, 5, 3
_GAMES_SEARCHED = 500
_LONGEST_TEXT = 50_000


def own_bots(league: LeagueDatabase, competitor: Competitor) -> list[dict[str, Any]]:
    query = "SELECT bots.id, name, digest, retired FROM bots JOIN versions ON versions.id = entered WHERE owner = ?"
    return [
        {"id": number, "name": name, "version": digest[:SHORT_DIGEST], "retired": bool(retired)}
        for number, name, digest, retired in league.rows(query + " ORDER BY key", competitor.id)
    ]


def own_logs(league: LeagueDatabase, competitor: Competitor, bot: int) -> dict[str, Any]:
    """The latest faults and process logs of any of its versions, and its prints in a few games."""
    if not league.one("SELECT 1 FROM bots WHERE id = ? AND owner = ?", bot, competitor.id):
        raise RequestError(403, "That is not one of your bots.")
    its_own = "version IN (SELECT id FROM versions WHERE bot = ?)"
    entries = f"SELECT tournament, version FROM entries WHERE {its_own}"
    faults = league.rows(
        f"SELECT game, kind, turn, message FROM faults WHERE (tournament, version) IN ({entries} AND faults)"
        " ORDER BY game DESC LIMIT ?",
        *(bot, _FAULTS),
    )
    logs = league.rows(f"SELECT tournament, text FROM logs WHERE {its_own} ORDER BY id DESC LIMIT ?", bot, _HEATS)
    latest = league.one(f"{entries} AND logged ORDER BY tournament DESC", bot)
    return {
        "faults": [
            {"game": game, "kind": kind, "turn": turn, "message": _shown(message)}
            for game, kind, turn, message in faults
        ],
        "prints": _first_prints(league, *latest) if latest else [],
        "logs": [{"tournament": tournament, "text": _shown(text)} for tournament, text in logs],
    }


def _first_prints(league: LeagueDatabase, tournament: int, version: int) -> list[dict[str, Any]]:
    """The first, since a tournament stops keeping the prints of a bot that prints too much."""
    found = league.rows(
        "SELECT games.id FROM games CROSS JOIN deals ON deals.id = deal"
        f" WHERE games.tournament = ? AND logs IS NOT NULL AND instr(circle, ?) AND {WATCHABLE} LIMIT ?",
        *(tournament, struct.pack("<I", version), _GAMES_SEARCHED),
    )

    def printed(game: StoredGame) -> str:
        return "\n".join(
            f"turn {turn}: {text.rstrip()}" for turn, seat, text in game.logs if game.bots[seat].id == version
        )

    games = select_games(league, f"games.id IN ({', '.join(str(number) for (number,) in found)})")
    return list(islice(({"game": game.id, "text": _shown(text)} for game in games if (text := printed(game))), _GAMES))


def own_prints(league: LeagueDatabase, competitor: Competitor, number: int) -> dict[str, Any]:
    game = next(select_games(league, f"games.id = ? AND {WATCHABLE}", number), None)
    if game is None:
        raise RequestError(404, f"There is no game {number}, or its deal has still to be played from other seats.")
    seats = [seat for seat, bot in enumerate(game.bots) if bot.owner == competitor.id]
    return {
        "seats": seats,
        "prints": [
            {"turn": turn, "seat": seat, "text": _shown(text)} for turn, seat, text in game.logs if seat in seats
        ],
        "faults": [
            {"turn": fault.turn, "seat": fault.seat, "kind": fault.kind, "message": _shown(fault.message)}
            for fault in game.faults
            if fault.seat in seats
        ],
    }


def _shown(text: str) -> str:
    return escape_controls_in_lines(text[-_LONGEST_TEXT:].rstrip())
