"""Bulk queries on the deals of some tournaments, for the standings. Results stay packed as they are stored."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice

from arena.league.database import LeagueDatabase, id_list

_DEALS_PER_BATCH = 4096


def versions_in(league: LeagueDatabase, tournaments: Iterable[int]) -> list[int]:
    """Return the sorted ids of the versions that were entered in any of these tournaments."""
    query = f"SELECT DISTINCT version FROM entries WHERE tournament IN ({id_list(tournaments)}) ORDER BY 1"
    return [version for (version,) in league.rows(query)]


def disqualified_versions(league: LeagueDatabase) -> list[int]:
    query = "SELECT id FROM versions WHERE bot IN (SELECT id FROM bots WHERE disqualified)"
    return [version for (version,) in league.rows(query)]


def count_deals(league: LeagueDatabase, tournaments: Iterable[int]) -> int:
    """Count the stored deals of these tournaments, both rated and unrated."""
    return int(league.one(f"SELECT count(*) FROM deals WHERE tournament IN ({id_list(tournaments)})")[0])


def unrated_games(league: LeagueDatabase, tournament: int) -> int:
    """Count a tournament's stored games that belong to deals which are not rated."""
    query = "SELECT played FROM deals WHERE tournament = ? AND NOT rated"
    return sum(played.bit_count() for (played,) in league.rows(query, tournament))


def superseded_deals(league: LeagueDatabase, tournaments: Iterable[int]) -> dict[int, list[int]]:
    """Find the deals that the same bots played again in a later one of these tournaments. Return their ids by
    tournament.

    A ruleset stores a deal only once. So this happens only in a joined standings table, when two rulesets were given
    the same seed.
    """
    # CROSS JOIN and the unary plus make SQLite find the later deal by its unique key, and not by its tournament.
    query = f"""
    WITH chosen AS (
        SELECT id, ruleset, seed FROM tournaments WHERE id IN ({id_list(tournaments)}) AND NOT (void OR final))
    SELECT old.id, old.tournament FROM chosen
    JOIN (SELECT DISTINCT ruleset, seed FROM chosen) AS same_seed ON same_seed.seed = chosen.seed
    CROSS JOIN deals AS old ON old.tournament = chosen.id
    CROSS JOIN deals AS new ON (new.label, new.ruleset, new.circle) = (old.label, same_seed.ruleset, old.circle)
    WHERE same_seed.ruleset != chosen.ruleset AND old.rated AND new.rated AND new.tournament > old.tournament
        AND +new.tournament IN (SELECT id FROM chosen)
    """
    found: dict[int, list[int]] = {}
    for deal, tournament in league.rows(query):
        found.setdefault(tournament, []).append(deal)
    return found


def rated_deals(
    league: LeagueDatabase, tournaments: Iterable[int], without: Mapping[int, Iterable[int]]
) -> Iterator[list[tuple[int, int, int, int, bytes, bytes]]]:
    """Yield the rated deals of these tournaments, in batches of rows.

    Each row is (label, starts, plays, the tournament's index in `tournaments`, circle, results). schema.py describes
    those columns. `without` maps a tournament's id to the ids of the deals to leave out.
    """
    query = "SELECT label, starts, plays, ?, circle, results FROM deals WHERE tournament = ? AND rated"
    rows = chain.from_iterable(
        league.rows(f"{query} AND id NOT IN ({id_list(without.get(tournament, ()))})", place, tournament)
        for place, tournament in enumerate(tournaments)
    )
    while batch := list(islice(rows, _DEALS_PER_BATCH)):
        yield batch
