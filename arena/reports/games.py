"""The list of games, or of their turns, in each format."""

import json
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain, islice

from msgspec import to_builtins
from msgspec.json import Encoder

from arena.reports.tables import TextTable, csv_lines, document, without_negative_zero
from arena.standings.games import ListedGame
from arena.workbench.turns import Decision, TurnRow

_PAGE = 1000  # A long list comes as one table after another, so that it never has to be held whole.
_encode_json = Encoder().encode


def format_games(games: Iterable[ListedGame], form: str, ambiguous: Container[str] = ()) -> Iterator[str]:
    """Each version is rated apart, so in CSV the bots that are `ambiguous` are named with their version."""
    if form == "json":
        yield from (
            json.dumps(to_builtins(game) | {"scores": without_negative_zero(game.scores)}) + "\n" for game in games
        )
    elif form == "csv":
        yield from csv_lines(_csv_rows(games, ambiguous))
    else:
        rows = map(_table_row, games)
        while page := list(islice(rows, _PAGE)):
            headers = [">Game", "Deal", "Bots, by seat", "Ranks", "Scores", "Notes"]
            yield document([TextTable(headers, page)], form) + ("\n" if len(page) == _PAGE else "")


def format_turns(rows: Iterable[TurnRow], form: str) -> Iterator[str]:
    """Yield a line a decision. In CSV, `view`, `legal`, `events`, `fields` and a free-form `action` hold JSON."""
    if form == "json":
        return (_ascii_json(row) + "\n" for row in rows)
    return csv_lines(chain([list(Decision.__annotations__)], map(_turn_cells, rows)))


def _turn_cells(row: TurnRow) -> list[object]:
    as_json = "view", "legal", "events", "fields", *["action"] * (row["legal"] is None)
    return [_ascii_json(cell) if column in as_json else cell for column, cell in row.items()]


def _ascii_json(data: object) -> str:
    """Return JSON with all but ASCII escaped, so that a bot's text can neither steer a terminal nor fail to encode."""
    text = _encode_json(data).decode()
    return text if text.isascii() and "\x7f" not in text else json.dumps(json.loads(text), separators=(",", ":"))


def _csv_rows(games: Iterable[ListedGame], ambiguous: Container[str]) -> Iterator[Sequence[object]]:
    yield "game", "player", "rank", "deal", "seat", "score", "fault", "rated", "version", "tournament"
    for game in games:
        faults, rated = {fault.seat: fault.kind for fault in game.faults}, str(game.rated).lower()
        for seat, bot in enumerate(game.bots):
            player = f"{bot}@{game.versions[seat]}" if bot in ambiguous else bot
            result = game.ranks[seat], game.deal, seat, game.scores[seat], faults.get(seat), rated
            yield game.id, player, *result, game.versions[seat], game.tournament


def _table_row(game: ListedGame) -> list[str]:
    notes = [f"{game.bots[fault.seat]}: {fault.kind} in turn {fault.turn}" for fault in game.faults]
    return [
        str(game.id),
        game.deal[:8],
        ", ".join(game.bots),
        " ".join(map(str, game.ranks)),
        " ".join(map(str, without_negative_zero(game.scores))),
        "; ".join([*notes, *([] if game.rated else ["unrated"])]),
    ]
