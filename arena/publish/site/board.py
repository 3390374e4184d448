"""All that the site shows of one ruleset, worked out once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from arena.errors import BadInput
from arena.league.rulesets import StoredRuleset
from arena.league.selection import Anchor
from arena.league.store import League
from arena.league.tournaments import StoredTournament
from arena.publish.site.history import History, rating_history
from arena.publish.site.showcase import Exhibit, choose_games
from arena.publish.standings import Row, Standings, league_standings


class Appearance(NamedTuple):
    """A bot in one tournament."""

    tournament: StoredTournament
    version: int
    games: int
    faults: int
    withdrawn: bool


@dataclass(frozen=True)
class Board:
    tournaments: Sequence[StoredTournament]  # The oldest first.
    standings: Standings
    anchor: Anchor | None  # None also if that bot has no rating here.
    versions: dict[int, Row]  # By id, the replaced ones too.
    appearances: dict[str, list[Appearance]]  # By bot, the oldest first.
    history: History
    exhibits: list[Exhibit]

    @property
    def ruleset(self) -> StoredRuleset:
        return self.tournaments[0].ruleset

    @cached_property
    def places(self) -> dict[str, int]:
        """Each bot's row of the standings."""
        return {row.bot: place for place, row in enumerate(self.standings.rows)}

    @cached_property
    def exhibits_of(self) -> dict[str, list[Exhibit]]:
        """By bot."""
        found: dict[str, list[Exhibit]] = {}
        for exhibit in self.exhibits:
            for name in {bot.name for bot in exhibit.game.bots}:
                found.setdefault(name, []).append(exhibit)
        return found


def anchored_standings(
    league: League, tournaments: Sequence[StoredTournament], anchor: Anchor | None
) -> tuple[Standings, Anchor | None]:
    """One anchor serves the whole site, so it counts only where that bot has a rating."""
    if anchor:
        try:
            return league_standings(league, tournaments, anchor), anchor
        except BadInput:
            pass
    return league_standings(league, tournaments), None


def read_board(league: League, tournaments: Sequence[StoredTournament], anchor: Anchor | None, games: int) -> Board:
    """`games` is how many to choose for replay. Call it while `league.reading()`."""
    standings, anchor = anchored_standings(league, tournaments, anchor)
    appearances: dict[str, list[Appearance]] = {}
    query = """
    SELECT name, version, games, faults, withdrawn
    FROM entries JOIN versions ON versions.id = version JOIN bots ON bots.id = bot WHERE tournament = ?
    """
    for tournament in tournaments:
        for name, *figures in league.rows(query, tournament.id):
            appearances.setdefault(name, []).append(Appearance(tournament, *figures))
    rows = standings.rows
    if any(len({one.version for one in its_own}) > 1 for its_own in appearances.values()):
        rows = league_standings(league, tournaments, anchor, all_versions=True).rows
    versions = {row.version.id: row for row in rows if row.version}
    played = {name: {one.tournament.id: one.version for one in its_own} for name, its_own in appearances.items()}
    history = rating_history(league, tournaments, versions, played)
    return Board(tournaments, standings, anchor, versions, appearances, history, choose_games(league, standings, games))
