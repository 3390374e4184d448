"""A tournament's stored rounds, and how far the deals of one have come."""

from collections.abc import Iterator

from msgspec import msgpack

from arena.league.database import LeagueDatabase
from arena.records import Round


def add_round(league: LeagueDatabase, tournament: int, new: Round) -> None:
    with league.writing():
        league.rows("INSERT INTO rounds VALUES (NULL, ?, ?)", tournament, msgpack.encode(new))


def rounds_backwards(league: LeagueDatabase, tournament: int) -> Iterator[Round]:
    for (number,) in league.rows("SELECT id FROM rounds WHERE tournament = ? ORDER BY id DESC", tournament).fetchall():
        yield msgpack.decode(league.one("SELECT tables FROM rounds WHERE id = ?", number)[0], type=Round)


def labels_of_stage(league: LeagueDatabase, tournament: int, stage: int) -> set[int]:
    query = "SELECT label FROM deals WHERE tournament = ? AND stage = ?"
    return {label for (label,) in league.rows(query, tournament, stage)}


def begun_deals(league: LeagueDatabase, tournament: int, current: Round) -> Iterator[tuple[int, int, int, int]]:
    """(the table's place in the round, the deal's number, its id, its played rotations), with numbers rising."""
    step = current.tables[0].step
    places = {(table.number, table.first % step): place for place, table in enumerate(current.tables)}
    query = """
    SELECT table_number, number, id, played FROM deals WHERE tournament = ? AND stage = ? AND number >= ? ORDER BY 2
    """
    for table, number, deal, played in league.rows(query, tournament, current.stage, current.tables[0].first):
        place = places.get((table, number % step))
        if place is not None and number in current.tables[place].deals:
            yield place, number, deal, played


class RatedDeals:
    """Which of a round's complete deals are rated.

    Short games end first, so the deals that are complete at any moment are a biased sample. A deal is therefore rated
    only once all before it at its table are complete. Bots that play alone are compared on the same deals, so there it
    also waits until all of them have completed it.
    """

    def __init__(self, current: Round) -> None:
        self._tables = current.tables
        self._due: dict[int, int] = {}  # By table: the number of its first deal that is not rated.
        self._waiting: dict[tuple[int, int], int] = {}  # Ids, by table and number.
        self._alone: dict[int, list[int]] = {}  # Ids that wait only for the other tables, by number.

    def complete(self, table: int, number: int, deal: int) -> list[int]:
        """Take a deal that is complete. Returns the ids of those that are now rated."""
        due, rated = self._due.get(table, self._tables[table].first), []
        if number >= due:  # A deal that an earlier tournament played is found complete by each of its games.
            self._waiting[table, number] = deal
        while (table, due) in self._waiting:
            rated += self._with_the_others(due, self._waiting.pop((table, due)))
            due += self._tables[table].step
        self._due[table] = due
        return rated

    def _with_the_others(self, number: int, deal: int) -> list[int]:
        if len(self._tables[0].circle) > 1:
            return [deal]
        self._alone.setdefault(number, []).append(deal)
        return self._alone.pop(number) if len(self._alone[number]) == len(self._tables) else []
