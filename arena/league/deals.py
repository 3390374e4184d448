"""Reading the rated deals of some tournaments, packed as they are stored."""

from collections.abc import Container, Iterable, Iterator
from itertools import chain, islice

from arena.league.database import LeagueDatabase, id_list

_DEALS_AT_ONCE = 4096


def versions_in(league: LeagueDatabase, tournaments: Iterable[int]) -> list[int]:
    query = f"SELECT DISTINCT version FROM entries WHERE tournament IN ({id_list(tournaments)}) ORDER BY 1"
    return [version for (version,) in league.rows(query)]


def disqualified_versions(league: LeagueDatabase) -> list[int]:
    query = "SELECT id FROM versions WHERE bot IN (SELECT id FROM bots WHERE disqualified)"
    return [version for (version,) in league.rows(query)]


def count_deals(league: LeagueDatabase, tournaments: Iterable[int]) -> int:
    """Rated or not."""
    return int(league.one(f"SELECT count(*) FROM deals WHERE tournament IN ({id_list(tournaments)})")[0])


def unrated_games(league: LeagueDatabase, tournament: int) -> int:
    query = "SELECT played FROM deals WHERE tournament = ? AND NOT rated"
    return sum(played.bit_count() for (played,) in league.rows(query, tournament))


def superseded_deals(league: LeagueDatabase, tournaments: Iterable[int]) -> set[int]:
    """Return the ids of the deals that the same bots played again in a later one of these tournaments.

    A ruleset stores a deal only once. So this happens only in a joined table, when two rulesets were given one seed.
    """
    query = f"""
    WITH season AS (
        SELECT id, ruleset, seed FROM tournaments WHERE id IN ({id_list(tournaments)}) AND NOT (void OR final))
    SELECT old.id FROM season
    JOIN (SELECT DISTINCT ruleset, seed FROM season) AS other ON other.seed = season.seed
    CROSS JOIN deals AS old ON old.tournament = season.id
    CROSS JOIN deals AS new ON (new.label, new.ruleset, new.circle) = (old.label, other.ruleset, old.circle)
    WHERE other.ruleset != season.ruleset AND old.rated AND new.rated AND new.tournament > old.tournament
        AND +new.tournament IN (SELECT id FROM season)
    """
    return {deal for (deal,) in league.rows(query)}


def rated_deals(
    league: LeagueDatabase, tournaments: Iterable[int], without: Container[int]
) -> Iterator[list[tuple[int, int, int, int, int, bytes, bytes]]]:
    """Yield batches of (id, label, starts, plays, the tournament's place among these, circle, results)."""
    query = "SELECT id, label, starts, plays, ?, circle, results FROM deals WHERE tournament = ? AND rated"
    rows = chain.from_iterable(league.rows(query, *numbered) for numbered in enumerate(tournaments))
    while batch := list(islice(rows, _DEALS_AT_ONCE)):
        yield [row for row in batch if row[0] not in without] if without else batch
