"""All that the site shows of one ruleset, worked out once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from arena.league.bots import Version
from arena.league.database import LeagueDatabase
from arena.league.games import StoredGame
from arena.league.rulesets import StoredRuleset
from arena.league.tournaments import StoredTournament, fields_of, finals_of
from arena.reports.standings import merit_format, seat_rows
from arena.site.bracket import TableKey, games_by_table
from arena.site.featured import FeaturedGame, GameChooser, sample_games
from arena.site.final import Final, read_final
from arena.site.style import Style, styles_of
from arena.standings.anchors import Anchoring
from arena.standings.history import History, rating_history
from arena.standings.options import TableOptions
from arena.standings.ranking import with_figures
from arena.standings.rated import RatedGames
from arena.standings.season import final_that_counts, pooled, rate_season
from arena.standings.table import Row, Standings

_VERSIONS_LISTED = 20  # For each bot.
_EARLIER_INTERVALS = 400  # Of all bots together. In a long season each costs about 10 ms.


class Appearance(NamedTuple):
    """A bot in one tournament."""

    tournament: StoredTournament
    version: Version
    games: int
    faults: int
    withdrawn: bool


@dataclass(frozen=True)
class RulesetPage:
    tournaments: Sequence[StoredTournament]  # The oldest first.
    standings: Standings
    anchoring: Anchoring
    current: dict[str, Version]  # By bot, that of its row.
    versions: dict[str, list[tuple[Version, Row]]]  # By bot, its latest, the newest first.
    appearances: dict[str, list[Appearance]]  # By bot, the oldest first.
    history: History
    featured_games: list[FeaturedGame]
    final: Final | None  # The one that counts for this table. It may have been played under other rules.
    knockout: int | None  # The latest knockout. A published site has the games of no other by table.
    table_games: dict[TableKey, list[int]]  # The ids of its featured games.
    sample: list[StoredGame]  # Of the games behind the standings, the newest first.

    @property
    def ruleset(self) -> StoredRuleset:
        return self.tournaments[0].ruleset

    @cached_property
    def places(self) -> dict[str, int]:
        """Each bot's row of the standings."""
        return {row.bot: place for place, row in enumerate(self.standings.rows)}

    @cached_property
    def bots(self) -> dict[str, None]:
        """The bots that have a page within this ruleset, in order."""
        return dict.fromkeys(
            [*self.places, *(one.version.name for one in (self.final.finalists if self.final else ()))]
        )

    @property
    def has_only_a_final(self) -> bool:
        """Whether the standings are those of a final, since the ruleset has no other games."""
        return any(one.final for one in pooled(self.tournaments))

    @cached_property
    def styles(self) -> dict[int, Style]:
        """By version. They take up to a second to count, so that waits for the first bot's page."""
        rules = {one.id: one.rules for one in self.tournaments}
        return styles_of(self.sample, rules, {one.id for one in self.current.values()})

    @cached_property
    def seat_rows(self) -> dict[str, list[str]]:
        return dict(seat_rows(self.standings))

    @cached_property
    def merit_format(self) -> Callable[[float], str]:
        return merit_format(self.standings)


def read_ruleset_page(
    league: LeagueDatabase, tournaments: Sequence[StoredTournament], options: TableOptions, games: int
) -> RulesetPage:
    """`games` is the most to choose for replay. Call it while `league.reading()`."""
    wanted = options._replace(earlier_intervals=_EARLIER_INTERVALS)
    standings, rated = rate_season(league, tournaments, wanted)
    fields = dict(zip((one.id for one in rated.tournaments), rated.fields, strict=True))
    others = [one.id for one in tournaments if one.id not in fields]
    fields |= zip(others, fields_of(league, others), strict=True)
    appearances: dict[str, list[Appearance]] = {}
    for tournament in tournaments:
        for entry in fields[tournament.id]:
            appearances.setdefault(entry.version.name, []).append(Appearance(tournament, *entry[:4]))
    played = {row.bot: _line_of(row, appearances[row.bot]) for row in standings.rows}
    current = {row.bot: rated.versions[rated.current[row.bot]] for row in standings.rows}
    final = final_that_counts(league, finals_of(league, tournaments[0].ruleset.id))
    valid = [one for one in tournaments if not one.void and one.games]
    season = [one for one in valid if not one.final]
    own_final = final if final in valid else next((one for one in reversed(valid) if one.final), None)
    samples, knockout = sample_games(league, season, own_final), own_final or next(reversed(season), None)
    tables = games_by_table(league, knockout) if knockout else {}
    chosen = GameChooser(league, standings, current).choose(samples, season, tables, games)
    ids = {one.game.id for one in chosen}
    return RulesetPage(
        tournaments,
        standings,
        rated.anchoring,
        current,
        _latest_versions(rated),
        appearances,
        rating_history(rated, played),
        chosen,
        read_final(league, final, standings.final or standings) if final else None,
        knockout.id if knockout and tables else None,
        {key: own for key, every in tables.items() if (own := [*ids.intersection(every)])},
        [game for sample in samples.season or samples.final for game in sample],
    )


def _latest_versions(rated: RatedGames) -> dict[str, list[tuple[Version, Row]]]:
    found: dict[str, list[tuple[Version, Row]]] = {}
    for player, version in sorted(rated.versions.items(), reverse=True):
        if len(own := found.setdefault(version.name, [])) < _VERSIONS_LISTED:
            row = Row(bot=version.name, games=int(rated.tally.games[player]), wins=0)
            own.append((version, with_figures(row, player, rated.elo, rated.scores)))
    return found


def _line_of(row: Row, appearances: Sequence[Appearance]) -> dict[int, int]:
    """Map each tournament to the bot's version in it. A submitted bot's trials are left out."""
    return {
        one.tournament.id: one.version.id for one in appearances if row.status == "trial" or not one.version.is_trial
    }
