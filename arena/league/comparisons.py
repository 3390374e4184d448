"""Storage for the games of `arena compare --record`. A comparison is stored as a tournament that is never rated."""

import json
import secrets
import struct
import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import msgspec

from arena.games.luck import deal_label
from arena.league.bots import Version
from arena.league.database import LeagueDatabase
from arena.league.games import games_of
from arena.league.results import MAX_LOG_CHARACTERS, insert_game, packed_results
from arena.league.tournaments import add_entry, entries
from arena.records import Circle, GameRecord, Limits, Sides, by_seat


class PairedRecords(NamedTuple):
    """The two games of one deal in a comparison. The first bot's game comes first.

    `circles` has each game's seating order, in which bots are identified by their places in the field.
    """

    number: int
    deal: bytes
    circles: Sequence[Circle]
    records: Sequence[GameRecord]


def find_comparison(league: LeagueDatabase, ruleset: int, key: str) -> int | None:
    """Return the id of the latest stored comparison with this ruleset and key, or None if there is none."""
    query = "SELECT max(id) FROM tournaments WHERE is_comparison AND ruleset = ? AND settings = ?"
    number: int | None = league.one(query, ruleset, json.dumps({"key": key}))[0]
    return number


def begin_comparison(
    league: LeagueDatabase,
    ruleset: int,
    key: str,
    field: Sequence[tuple[Version, Collection[str]]],
    limits: Limits,
    game_file: str | None,
    seed: str | None,
) -> int:
    """Store a new comparison with no games yet, and return its id. `field` lists each version with its grants."""
    with league.writing():
        number = league.insert(
            "INSERT INTO tournaments (ruleset, game_file, settings, limits, seed, seed_given, started, seen, finished,"
            " pairing, unprotected, is_comparison) VALUES (?, ?, ?, ?, ?, ?, ?7, ?7, ?7, ?8, '{}', 1)",
            *(ruleset, game_file, json.dumps({"key": key}), msgspec.json.encode(limits).decode()),
            *(seed or secrets.token_hex(16), bool(seed), time.time(), json.dumps({"name": "comparison"})),
        )
        for place, (version, grants) in enumerate(field):
            add_entry(league, number, place, version, grants)
    return number


class ComparisonStore:
    """The reader and writer of one recorded comparison's games."""

    def __init__(self, league: LeagueDatabase, tournament: int, sides: Sides, rules_version: int) -> None:
        self._league = league
        self.id = tournament
        self._sides = sides
        self._rules_version = rules_version
        self._version_ids = [entry.version.id for entry in entries(league, tournament)]
        self._ruleset_id, self.seed = league.one("SELECT ruleset, seed FROM tournaments WHERE id = ?", tournament)
        self._log_characters_by_bot = Counter(
            dict(league.rows("SELECT place, logged FROM entries WHERE tournament = ?", tournament))
        )

    def game_ids(self) -> list[tuple[int, int]]:
        """Return the ids of each deal's two games, in the order of the deals."""
        rows = self._league.rows("SELECT game FROM paired_games WHERE tournament = ? ORDER BY number, side", self.id)
        ids = [game for (game,) in rows]
        return [*zip(ids[::2], ids[1::2], strict=True)]

    def stored_deals(self) -> Iterator[list[GameRecord]]:
        """Yield the two game records of each stored deal, in the order of the deals. The records have no logs."""
        starts = dict(self._league.rows("SELECT game, start FROM paired_games WHERE tournament = ?", self.id))
        games = (game for game in games_of(self._league, [self.id]) if game.id in starts)
        for pair in zip(games, games, strict=True):
            yield [
                GameRecord(0, g.moves, g.scores, g.ranks, g.decisions, g.seconds, {}, g.faults, [], starts[g.id])
                for g in pair
            ]

    def store(self, deals: Sequence[PairedRecords]) -> bool:
        """Store the games of the next deals in one transaction. Return False if another command stored them first."""
        league, played, faults = self._league, Counter[int](), Counter[int]()
        with league.writing():
            if league.one("SELECT games FROM tournaments WHERE id = ?", self.id)[0] != 2 * deals[0].number:
                return False
            for deal in deals:
                for side, (circle, record) in enumerate(zip(deal.circles, deal.records, strict=True)):
                    game = self._store_game(deal, circle, record)
                    row = self.id, deal.number, side, game, record.start
                    league.rows("INSERT INTO paired_games VALUES (?, ?, ?, ?, ?)", *row)
                    played.update(circle)
                    faults.update({by_seat(circle, self._sides)[fault.seat] for fault in record.faults})
            for bot, games in played.items():
                league.rows(
                    "UPDATE entries SET games = games + ?, faults = faults + ?, logged = ?"
                    " WHERE tournament = ? AND place = ?",
                    *(games, faults[bot], self._log_characters_by_bot[bot], self.id, bot),
                )
            league.rows("UPDATE tournaments SET games = games + ? WHERE id = ?", 2 * len(deals), self.id)
        return True

    def _store_game(self, deal: PairedRecords, circle: Circle, record: GameRecord) -> int:
        """Store one game, and return its id. The game gets its own row in `deals`, as that row's first rotation."""
        versions, bots = [self._version_ids[bot] for bot in circle], by_seat(circle, self._sides)
        results = packed_results(record)
        row = self._league.insert(
            "INSERT INTO deals VALUES (NULL, ?, ?, 0, 0, ?, ?, ?, ?, 1, 0, ?, 0, 0)",
            *(self._ruleset_id, self.id, deal.number),
            # The label includes the comparison's id, so that two comparisons with the same seed do not collide.
            deal_label(b"%s%d" % (deal.deal, self.id)),
            *(
                deal.deal,
                struct.pack(f"<{len(versions)}I", *versions),
                results.ljust(len(results) * len(circle), b"\0"),
            ),
        )

        def may_log(seat: int, text: str) -> bool:
            self._log_characters_by_bot[bots[seat]] += len(text) + 16
            return self._log_characters_by_bot[bots[seat]] <= MAX_LOG_CHARACTERS

        seated = by_seat(versions, self._sides)
        return insert_game(self._league, (row, 0, self.id, self._rules_version), record, seated, may_log)
