"""Reading the rated deals of some tournaments, packed as they are stored."""

from collections.abc import Iterable, Iterator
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


def rated_deals(
    league: LeagueDatabase, tournaments: Iterable[int]
) -> Iterator[list[tuple[int, int, int, int, bytes, bytes]]]:
    """Batches of (label, starts, plays, the tournament's place among these, circle, results), as in schema.py."""
    query = "SELECT label, starts, plays, ?, circle, results FROM deals WHERE tournament = ? AND rated"
    rows = chain.from_iterable(league.rows(query, *numbered) for numbered in enumerate(tournaments))
    while batch := list(islice(rows, _DEALS_AT_ONCE)):
        yield batch
