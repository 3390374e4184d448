"""Resuming and ending a continuous ladder's tournament. The ladder stores no rounds, so it resumes from its deals."""

import struct
from collections.abc import Mapping

from arena.league.database import LeagueDatabase
from arena.records import Round, Table


def first_unused_table(league: LeagueDatabase, tournament: int) -> int:
    return int(league.one("SELECT ifnull(max(table_number) + 1, 0) FROM deals WHERE tournament = ?", tournament)[0])


def unfinished_rounds(league: LeagueDatabase, tournament: int, places: Mapping[int, int]) -> list[Round]:
    """Rebuild the rounds that have an unrated deal, up to their last stored deal. `places` are by version."""
    query = """
    SELECT stage, table_number, circle, max(number) FROM deals
    WHERE tournament = ?1 AND stage IN (SELECT stage FROM deals WHERE tournament = ?1 AND NOT rated)
    GROUP BY 1, 2 ORDER BY 1, 2
    """
    found: dict[int, list[tuple[int, tuple[int, ...], int]]] = {}
    for stage, table, circle, last in league.rows(query, tournament):
        bots = tuple(places[version] for (version,) in struct.iter_unpack("<I", circle))
        found.setdefault(stage, []).append((table, bots, last + 1))
    return [
        Round.single(stage, [Table(table, bots, 0, max(one[2] for one in tables), 1) for table, bots, _ in tables])
        for stage, tables in found.items()
    ]


def finish_tournament(league: LeagueDatabase, tournament: int) -> None:
    """End a ladder's tournament, as of its last game."""
    with league.writing():
        league.rows("UPDATE tournaments SET finished = seen WHERE id = ?", tournament)
