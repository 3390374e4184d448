"""A tournament's stored rounds, the progress within a round, and the rule for when a deal is rated."""

import struct
from collections.abc import Iterator, Mapping

from msgspec import msgpack

from arena.league.database import LeagueDatabase
from arena.records import Round, Table


def add_round(league: LeagueDatabase, tournament: int, new: Round) -> None:
    with league.writing():
        league.rows("INSERT INTO rounds VALUES (NULL, ?, ?)", tournament, msgpack.encode(new))


def rounds_backwards(league: LeagueDatabase, tournament: int) -> Iterator[Round]:
    """Yield a tournament's stored rounds, newest first."""
    for (number,) in league.rows("SELECT id FROM rounds WHERE tournament = ? ORDER BY id DESC", tournament).fetchall():
        yield msgpack.decode(league.one("SELECT tables FROM rounds WHERE id = ?", number)[0], type=Round)


def labels_of_stage(league: LeagueDatabase, tournament: int, stage: int) -> set[int]:
    """Return the labels of the stored deals in one stage of a tournament."""
    query = "SELECT label FROM deals WHERE tournament = ? AND stage = ?"
    return {label for (label,) in league.rows(query, tournament, stage)}


def begun_deals(league: LeagueDatabase, tournament: int, current: Round) -> Iterator[tuple[int, int, int, int]]:
    """Yield each deal of a round that has a stored game, in order of deal number.

    Each item is (the table's index in the round, deal number, deal id, bit mask of the played rotations).
    """
    step = current.tables[0].step
    places = {(table.number, table.first % step): place for place, table in enumerate(current.tables)}
    query = """
    SELECT table_number, number, id, played FROM deals WHERE tournament = ? AND stage = ? AND number >= ? ORDER BY 2
    """
    for table, number, deal, played in league.rows(query, tournament, current.stage, current.tables[0].first):
        place = places.get((table, number % step))
        if place is not None and number in current.tables[place].deals:
            yield place, number, deal, played


def first_unused_table(league: LeagueDatabase, tournament: int) -> int:
    """Return the lowest table number that is above those of all the tournament's stored deals."""
    return int(league.one("SELECT ifnull(max(table_number) + 1, 0) FROM deals WHERE tournament = ?", tournament)[0])


def unfinished_rounds(league: LeagueDatabase, tournament: int, places: Mapping[int, int]) -> list[Round]:
    """Rebuild a continuous ladder's rounds that still have an unrated deal, each up to its last stored deal.

    The ladder stores no rounds, so it resumes from these. `places` maps each version's id to its place in the field.
    """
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
    """Mark a continuous ladder's tournament as finished at the time of its last game."""
    with league.writing():
        league.rows("UPDATE tournaments SET finished = seen WHERE id = ?", tournament)


class RatedDeals:
    """A tracker that decides when each completed deal of a round may be rated.

    Short games end first, so the deals that are complete at any moment are a biased sample. A deal is therefore rated
    only once all earlier deals at its table are complete. In a game for one player, bots are compared on the same
    deals, so a deal also waits until every bot has completed it.
    """

    def __init__(self, current: Round) -> None:
        self._tables = current.tables
        self._first_unrated_number: dict[int, int] = {}  # The number of each table's first unrated deal.
        # The ids of complete deals that are not rated yet, by table and deal number.
        self._waiting_deal_ids: dict[tuple[int, int], int] = {}
        # In a game for one player: the ids of deals that wait only for the other bots, by deal number.
        self._waiting_solo_deal_ids: dict[int, list[int]] = {}

    def complete(self, table: int, number: int, deal: int) -> list[int]:
        """Record that a deal is complete, and return the ids of the deals that can now be rated."""
        due, rated = self._first_unrated_number.get(table, self._tables[table].first), []
        if number >= due:  # If an earlier tournament played this deal, each of its games reports it as complete.
            self._waiting_deal_ids[table, number] = deal
        while (table, due) in self._waiting_deal_ids:
            rated += self._release_unless_solo_deal_waits(due, self._waiting_deal_ids.pop((table, due)))
            due += self._tables[table].step
        self._first_unrated_number[table] = due
        return rated

    def _release_unless_solo_deal_waits(self, number: int, deal: int) -> list[int]:
        """Return the ids to rate now. In a game for one player, hold a deal back until every bot has completed it."""
        if len(self._tables[0].circle) > 1:
            return [deal]
        self._waiting_solo_deal_ids.setdefault(number, []).append(deal)
        return (
            self._waiting_solo_deal_ids.pop(number)
            if len(self._waiting_solo_deal_ids[number]) == len(self._tables)
            else []
        )
