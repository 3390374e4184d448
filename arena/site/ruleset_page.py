"""The data that the site's pages show for one ruleset, which is computed once and shared by them all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from arena.league.bots import Version
from arena.league.database import LeagueDatabase
from arena.league.games import StoredGame
from arena.league.rulesets import StoredRuleset
from arena.league.tournaments import StoredTournament, fields_of, finals_of
from arena.reports.standings import SEVERAL_SEATS_REMARK, has_bots_in_several_seats, merit_format, seat_rows
from arena.site.bracket import TableKey, games_by_table
from arena.site.featured import FeaturedGame, GameChooser, sample_games
from arena.site.final import Final, read_final
from arena.site.style import Style, styles_of
from arena.standings.anchors import Anchoring
from arena.standings.history import History, rating_history
from arena.standings.options import TableOptions
from arena.standings.overall import final_that_counts, pooled_tournaments, rate_overall_standings
from arena.standings.ranking import with_ratings
from arena.standings.rated import RatedGames
from arena.standings.table import Row, Standings

_MAX_VERSIONS_LISTED_PER_BOT = 20
_MAX_EARLIER_VERSIONS_WITH_INTERVALS = 400  # This is for all bots together. In a large league each takes about 10 ms.


class Appearance(NamedTuple):
    """The record of one bot in one tournament: its version, games and faults, and whether it was withdrawn."""

    tournament: StoredTournament
    version: Version
    games: int
    faults: int
    withdrawn: bool


@dataclass(frozen=True)
class RulesetPage:
    """The data behind all the pages of one ruleset: its standings, history, final and featured games."""

    tournaments: Sequence[StoredTournament]  # The oldest tournament is first.
    standings: Standings
    anchoring: Anchoring
    current: dict[str, Version]  # By bot: the version that has its row.
    versions: dict[str, list[tuple[Version, Row]]]  # By bot: its latest versions and their ratings, the newest first.
    appearances: dict[str, list[Appearance]]  # By bot: its tournaments, the oldest first.
    history: History
    featured_games: list[FeaturedGame]
    final: Final | None  # The final that decides this contest. It may have been played under other rules.
    knockout: int | None  # The id of the latest knockout. A published site lists games by table only for this one.
    table_games: dict[TableKey, list[int]]  # The ids of the featured games at each table of that knockout.
    sample: list[StoredGame]  # A sample of the games behind the standings, the newest first.

    @property
    def ruleset(self) -> StoredRuleset:
        return self.tournaments[0].ruleset

    @cached_property
    def places(self) -> dict[str, int]:
        """The index of each bot's row in the standings, by name."""
        return {row.bot: place for place, row in enumerate(self.standings.rows)}

    @cached_property
    def bots(self) -> dict[str, None]:
        """The names of the bots that have a page within this ruleset, as the ordered keys of a dictionary."""
        return dict.fromkeys(
            [*self.places, *(one.version.name for one in (self.final.finalists if self.final else ()))]
        )

    @property
    def anchor_details(self) -> list[str]:
        """Sentences that name the anchors in use, and any anchor that was ignored because it clashed."""
        if self.standings.rank_by != "place":
            return []
        details = [f"{anchor.name} is fixed at {round(anchor.elo)}." for anchor in self.anchoring.used]
        return details + [f"For the organiser: {self.anchoring.clash}"] * bool(self.anchoring.clash)

    @property
    def has_only_a_final(self) -> bool:
        """True if the standings are those of a final, because the ruleset has no other games."""
        return any(one.final for one in pooled_tournaments(self.tournaments))

    @cached_property
    def styles(self) -> dict[int, Style]:
        """The playing style of each listed version, by id. Counting takes up to a second, so it waits until needed."""
        rules = {one.id: one.rules for one in self.tournaments}
        return styles_of(self.sample, rules, {one.id for one in self.current.values()})

    @cached_property
    def seat_rows(self) -> dict[str, list[str]]:
        """The formatted result of each bot in each seat, by name."""
        return dict(seat_rows(self.standings))

    @property
    def several_seats_remark(self) -> str:
        """A sentence that explains the results by seat if a bot can fill several seats, and otherwise nothing."""
        return SEVERAL_SEATS_REMARK * has_bots_in_several_seats(self.standings)

    @cached_property
    def merit_format(self) -> Callable[[float], str]:
        """The function that formats the figure by which the standings are ranked: the mean score or the Elo."""
        return merit_format(self.standings)


def read_ruleset_page(
    league: LeagueDatabase, tournaments: Sequence[StoredTournament], options: TableOptions, games: int
) -> RulesetPage:
    """Compute all the data for one ruleset's pages, with at most `games` featured games.

    Call this inside `league.reading()`.
    """
    wanted = options._replace(earlier_intervals=_MAX_EARLIER_VERSIONS_WITH_INTERVALS)
    standings, rated = rate_overall_standings(league, tournaments, wanted)
    fields = dict(zip((one.id for one in rated.tournaments), rated.fields, strict=True))
    others = [one.id for one in tournaments if one.id not in fields]
    fields |= zip(others, fields_of(league, others), strict=True)
    appearances: dict[str, list[Appearance]] = {}
    for tournament in tournaments:
        for entry in fields[tournament.id]:
            appearances.setdefault(entry.version.name, []).append(Appearance(tournament, *entry[:4]))
    played = {row.bot: _version_ids_by_tournament(row, appearances[row.bot]) for row in standings.rows}
    current = {row.bot: rated.versions[rated.current[row.bot]] for row in standings.rows}
    final = final_that_counts(league, finals_of(league, tournaments[0].ruleset.id))
    valid = [one for one in tournaments if not one.void and one.games]
    regular = [one for one in valid if not one.final]
    own_final = final if final in valid else next((one for one in reversed(valid) if one.final), None)
    samples, knockout = sample_games(league, regular, own_final), own_final or next(reversed(regular), None)
    tables = games_by_table(league, knockout) if knockout else {}
    chosen = GameChooser(league, standings, current).choose(samples, regular, tables, games)
    ids = {one.game.id for one in chosen}
    return RulesetPage(
        tournaments,
        standings,
        rated.anchoring,
        current,
        _latest_versions_with_ratings(rated),
        appearances,
        rating_history(rated, played),
        chosen,
        read_final(league, final, standings.final or standings) if final else None,
        knockout.id if knockout and tables else None,
        {key: own for key, every in tables.items() if (own := [*ids.intersection(every)])},
        [game for sample in samples.regular or samples.final for game in sample],
    )


def _latest_versions_with_ratings(rated: RatedGames) -> dict[str, list[tuple[Version, Row]]]:
    """Return each bot's latest versions, the newest first, each with a row that holds its rating."""
    found: dict[str, list[tuple[Version, Row]]] = {}
    for player, version in sorted(rated.versions.items(), reverse=True):
        if len(own := found.setdefault(version.name, [])) < _MAX_VERSIONS_LISTED_PER_BOT:
            row = Row(bot=version.name, games=int(rated.tally.games[player]), wins=0)
            own.append((version, with_ratings(row, player, rated.elo, rated.scores)))
    return found


def _version_ids_by_tournament(row: Row, appearances: Sequence[Appearance]) -> dict[int, int]:
    """Map each tournament's id to the id of the version that a bot played. A submitted bot's trials are left out."""
    return {
        one.tournament.id: one.version.id for one in appearances if row.status == "trial" or not one.version.is_trial
    }
