"""The list of games in each format."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from arena.league.bots import Version
from arena.league.games import StoredGame
from arena.reports.tables import TextTable, csv_lines, document

_PAGE = 1000  # A long list comes as one table after another, so that it never has to be held whole.


def format_games(games: Iterable[StoredGame], versions: Sequence[Version], form: str) -> Iterator[str]:
    """`versions` are all that can appear."""
    if form == "json":
        yield from (json.dumps(game_json(game)) + "\n" for game in games)
    elif form == "csv":
        yield from csv_lines(_csv_rows(games, versions))
    else:
        rows = map(_table_row, games)
        while page := list(islice(rows, _PAGE)):
            headers = [">Game", "Deal", "Bots, by seat", "Ranks", "Scores", "Notes"]
            yield document([TextTable(headers, page)], form) + "\n" * (len(page) == _PAGE)


def game_json(game: StoredGame) -> dict[str, Any]:
    return {
        "id": game.id,
        "deal": game.label,
        "bots": [bot.name for bot in game.bots],
        "scores": game.scores,
        "ranks": game.ranks,
        "decisions": sum(game.decisions),
        "faults": [
            {"seat": one.seat, "kind": one.kind, "message": one.message, "turn": one.turn} for one in game.faults
        ],
        "stats": game.stats,
        "versions": [bot.short for bot in game.bots],
        "tournament": game.tournament,
        "rated": game.rated,
    }


def _csv_rows(games: Iterable[StoredGame], versions: Sequence[Version]) -> Iterator[Sequence[object]]:
    """Each version is rated apart, so a bot with several is named with each."""
    count = Counter(version.name for version in set(versions))
    names = {one.id: one.name if count[one.name] == 1 else f"{one.name}@{one.short}" for one in versions}
    yield "game", "player", "rank", "deal", "seat", "score", "fault", "rated"
    for game in games:
        faults = {fault.seat: fault.kind for fault in game.faults}
        for seat, bot in enumerate(game.bots):
            rated = str(game.rated).lower()
            yield game.id, names[bot.id], game.ranks[seat], game.label, seat, game.scores[seat], faults.get(seat), rated


def _table_row(game: StoredGame) -> list[str]:
    notes = [f"{game.bots[fault.seat].name}: {fault.kind} in turn {fault.turn}" for fault in game.faults]
    return [
        str(game.id),
        game.label[:8],
        ", ".join(bot.name for bot in game.bots),
        " ".join(map(str, game.ranks)),
        " ".join(map(str, game.scores)),
        "; ".join([*notes, *([] if game.rated else ["unrated"])]),
    ]
