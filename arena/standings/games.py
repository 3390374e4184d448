"""The list of games as data. The dataclasses are public, and have the fields of the JSON."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from arena.errors import BadInputError
from arena.hints import setting, unknown
from arena.league.bot_refs import versions_called
from arena.league.bots import Version
from arena.league.database import LeagueDatabase
from arena.league.games import StoredGame, games_of, outcomes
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


class GameFilter(NamedTuple):
    """Which of the chosen tournaments' games to keep."""

    bot: str | None = None
    faults: bool = False
    losses: bool = False  # Those in which the bot was not first.
    opponent: str | None = None


def list_games(folder: Path, wanted: Selection, only: GameFilter) -> Iterator[ListedGame]:
    return (_listed(game) for game in selected_games(folder, wanted, only))


def selected_games(folder: Path, wanted: Selection, only: GameFilter) -> Iterator[StoredGame]:
    """Bad input is refused at once. The games are then read as they are asked for, all as of one moment."""
    if only.bot is None and (only.losses or only.opponent is not None):
        flag = setting("losses" if only.losses else "opponent")
        raise BadInputError(f"{flag} keeps some of one bot's games. Add {setting('bot', 'NAME')}.")
    with LeagueDatabase(folder) as league, league.reading():
        tournaments = [one.id for one in select(league, wanted, comparisons=True)]
        played = _versions(league, tournaments)
        ids, opponents = (ids_among(league, name, played) for name in (only.bot, only.opponent))

    having = [versions for name, versions in ((only.bot, ids), (only.opponent, opponents - ids)) if name is not None]

    def is_lost(game: StoredGame) -> bool:
        seats = [seat for seat, version in enumerate(game.bots) if version.id in ids]
        return "losses" in outcomes(game.ranks, seats, False)

    def read() -> Iterator[StoredGame]:
        with LeagueDatabase(folder) as league, league.reading():
            games = games_of(league, tournaments, bool(only.faults), having)
            yield from filter(is_lost, games) if only.losses else games

    return read()


def ids_among(league: LeagueDatabase, name: str | None, played: Collection[Version]) -> set[int]:
    """Return the ids of those versions that have a name, or of all for None. Refuse a name that none has."""
    ids = {version.id for version in played}
    if name is not None and not (ids := ids & {version.id for version in versions_called(league, str(name))}):
        raise unknown("bot", name, sorted({version.name for version in played}))
    return ids


def bots_with_several_versions(folder: Path, wanted: Selection) -> set[str]:
    with LeagueDatabase(folder) as league, league.reading():
        versions = _versions(league, [one.id for one in select(league, wanted, comparisons=True)])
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
