"""Listing a league's games as data. The dataclasses are public, and their fields are the keys of the JSON."""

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
    """A bot's fault in a listed game: the seat, the kind, the message and the turn."""

    seat: int
    kind: str
    message: str
    turn: int


@dataclass(frozen=True)
class ListedGame:
    """One game as `arena games` lists it. `bots`, `scores`, `ranks` and `versions` are in seat order."""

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
    """The conditions that a game must meet to be listed: its bot, its opponent, a fault or a loss."""

    bot: str | None = None
    faults: bool = False
    losses: bool = False  # Keep only the games in which the bot was not first.
    opponent: str | None = None


def list_games(directory: Path, wanted: Selection, only: GameFilter) -> Iterator[ListedGame]:
    """Return an iterator over the selected tournaments' games that pass the filter, in their public form."""
    return (_to_listed_game(game) for game in selected_games(directory, wanted, only))


def selected_games(directory: Path, wanted: Selection, only: GameFilter) -> Iterator[StoredGame]:
    """Return an iterator over the stored games of the selected tournaments that pass the filter.

    Bad input raises an error at once. The games are read lazily, from one snapshot of the database.
    """
    if only.bot is None and (only.losses or only.opponent is not None):
        flag = setting("losses" if only.losses else "opponent")
        raise BadInputError(f"{flag} needs a bot whose games to list. Add {setting('bot', 'NAME')}.")
    with LeagueDatabase(directory) as league, league.reading():
        tournaments = [one.id for one in select(league, wanted, comparisons=True)]
        played = _versions_in_tournaments(league, tournaments)
        ids, opponents = (version_ids_matching(league, name, played) for name in (only.bot, only.opponent))

    having = [versions for name, versions in ((only.bot, ids), (only.opponent, opponents - ids)) if name is not None]

    def is_lost(game: StoredGame) -> bool:
        seats = [seat for seat, version in enumerate(game.bots) if version.id in ids]
        return "losses" in outcomes(game.ranks, seats, False)

    def read() -> Iterator[StoredGame]:
        with LeagueDatabase(directory) as league, league.reading():
            games = games_of(league, tournaments, bool(only.faults), having)
            yield from filter(is_lost, games) if only.losses else games

    return read()


def version_ids_matching(league: LeagueDatabase, name: str | None, played: Collection[Version]) -> set[int]:
    """Return the ids of the `played` versions that `name` refers to, or of all of them if `name` is None.

    Raise `BadInputError` if the name matches none of them.
    """
    ids = {version.id for version in played}
    if name is not None and not (ids := ids & {version.id for version in versions_called(league, str(name))}):
        raise unknown("bot", name, sorted({version.name for version in played}))
    return ids


def bots_with_several_versions(directory: Path, wanted: Selection) -> set[str]:
    """Return the names of the bots that played the selected tournaments in more than one version."""
    with LeagueDatabase(directory) as league, league.reading():
        versions = _versions_in_tournaments(league, [one.id for one in select(league, wanted, comparisons=True)])
    return {name for name, count in Counter(version.name for version in versions).items() if count > 1}


def _versions_in_tournaments(league: LeagueDatabase, tournaments: list[int]) -> set[Version]:
    return {entry.version for field in fields_of(league, tournaments) for entry in field}


def _to_listed_game(game: StoredGame) -> ListedGame:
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
