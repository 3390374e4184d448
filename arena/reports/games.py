"""The list of games, or of their turns, in each format."""

import json
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain, islice

from msgspec import to_builtins
from msgspec.json import Encoder

from arena.reports.tables import TextTable, csv_lines, document, without_negative_zero
from arena.standings.games import ListedGame
from arena.workbench.turns import Decision, TurnRow

_GAMES_PER_TEXT_TABLE = 1000  # A long list is printed as a series of tables, so that it is never all in memory.
_encode_json = Encoder().encode


def format_games(games: Iterable[ListedGame], form: str, ambiguous: Container[str] = ()) -> Iterator[str]:
    """Yield the list of games as pieces of text in the given format.

    Each version is rated separately, so CSV adds the version to the names of the bots in `ambiguous`.
    """
    if form == "json":
        yield from (
            json.dumps(to_builtins(game) | {"scores": without_negative_zero(game.scores)}) + "\n" for game in games
        )
    elif form == "csv":
        yield from csv_lines(_games_to_csv_rows(games, ambiguous))
    else:
        rows = map(_format_game_row, games)
        while page := list(islice(rows, _GAMES_PER_TEXT_TABLE)):
            headers = [">Game", "Deal", "Bots, by seat", "Ranks", "Scores", "Notes"]
            yield document([TextTable(headers, page)], form) + ("\n" if len(page) == _GAMES_PER_TEXT_TABLE else "")


def format_turns(rows: Iterable[TurnRow], form: str) -> Iterator[str]:
    """Yield one line of JSON or CSV for each decision.

    In CSV, the cells `view`, `legal`, `events` and `fields`, and a free-form `action`, hold JSON.
    """
    if form == "json":
        return (_encode_ascii_json(row) + "\n" for row in rows)
    return csv_lines(chain([list(Decision.__annotations__)], map(_format_turn_csv_cells, rows)))


def _format_turn_csv_cells(row: TurnRow) -> list[object]:
    as_json = "view", "legal", "events", "fields", *["action"] * (row["legal"] is None)
    return [_encode_ascii_json(cell) if column in as_json else cell for column, cell in row.items()]


def _encode_ascii_json(data: object) -> str:
    """Return JSON with only ASCII characters, so that a bot's text cannot control a terminal or fail to encode."""
    text = _encode_json(data).decode()
    return text if text.isascii() and "\x7f" not in text else json.dumps(json.loads(text), separators=(",", ":"))


def _games_to_csv_rows(games: Iterable[ListedGame], ambiguous: Container[str]) -> Iterator[Sequence[object]]:
    """Yield the CSV header, and then a row for each seat of each game."""
    yield "game", "player", "rank", "deal", "seat", "score", "fault", "rated", "version", "tournament"
    for game in games:
        faults, rated = {fault.seat: fault.kind for fault in game.faults}, str(game.rated).lower()
        for seat, bot in enumerate(game.bots):
            player = f"{bot}@{game.versions[seat]}" if bot in ambiguous else bot
            result = game.ranks[seat], game.deal, seat, game.scores[seat], faults.get(seat), rated
            yield game.id, player, *result, game.versions[seat], game.tournament


def _format_game_row(game: ListedGame) -> list[str]:
    notes = [f"{game.bots[fault.seat]}: {fault.kind} in turn {fault.turn}" for fault in game.faults]
    return [
        str(game.id),
        game.deal[:8],
        ", ".join(game.bots),
        " ".join(map(str, game.ranks)),
        " ".join(map(str, without_negative_zero(game.scores))),
        "; ".join([*notes, *([] if game.rated else ["unrated"])]),
    ]
