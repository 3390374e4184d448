"""The list of games as data. These classes are public, and have the fields of the JSON."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arena.hints import unknown
from arena.league.bot_refs import versions_called
from arena.league.bots import Version
from arena.league.database import LeagueDatabase
from arena.league.games import StoredGame, games_of
from arena.league.tournaments import fields_of
from arena.standings.selection import Selection, select


@dataclass(frozen=True)
class ListedFault:
    seat: int
    kind: str
    message: str
    turn: int


@dataclass(frozen=True)
class ListedGame:
    """`bots`, `scores`, `ranks` and `versions` are in seat order."""

    id: int
    deal: str
    bots: list[str]
    scores: list[float]
    ranks: list[int]
    decisions: int
    faults: list[ListedFault]
    stats: dict[str, Any]
    versions: list[str]
    tournament: int
    rated: bool


def list_games(folder: Path, wanted: Selection, bot: str | None, with_faults: bool) -> Iterator[ListedGame]:
    return (_listed(game) for game in selected_games(folder, wanted, bot, with_faults))


def selected_games(folder: Path, wanted: Selection, bot: str | None, with_faults: bool) -> Iterator[StoredGame]:
    """Bad input is refused at once. The games are then read as they are asked for, all as of one moment."""
    with LeagueDatabase(folder) as league, league.reading():
        tournaments = [one.id for one in select(league, wanted)]
        played = _versions(league, tournaments)
        ids = {version.id for version in (played if bot is None else versions_called(league, str(bot)))}
    if bot is not None and not any(version.id in ids for version in played):
        raise unknown("bot", bot, sorted({version.name for version in played}))

    def read() -> Iterator[StoredGame]:
        with LeagueDatabase(folder) as league, league.reading():
            for game in games_of(league, tournaments, with_faults):
                if any(version.id in ids for version in game.bots):
                    yield game

    return read()


def bots_with_several_versions(folder: Path, wanted: Selection) -> set[str]:
    with LeagueDatabase(folder) as league, league.reading():
        versions = _versions(league, [one.id for one in select(league, wanted)])
    return {name for name, count in Counter(version.name for version in versions).items() if count > 1}


def _versions(league: LeagueDatabase, tournaments: list[int]) -> set[Version]:
    return {entry.version for field in fields_of(league, tournaments) for entry in field}


def _listed(game: StoredGame) -> ListedGame:
    return ListedGame(
        id=game.id,
        deal=game.label,
        bots=[bot.name for bot in game.bots],
        scores=game.scores,
        ranks=game.ranks,
        decisions=sum(game.decisions),
        faults=[ListedFault(one.seat, one.kind, one.message, one.turn) for one in game.faults],
        stats=game.stats,
        versions=[bot.short for bot in game.bots],
        tournament=game.tournament,
        rated=game.rated,
    )
