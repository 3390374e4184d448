"""The writer of a tournament's games, faults and logs."""

import json
import struct
import time
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from math import inf
from typing import NamedTuple

from msgspec import msgpack

from arena.games.luck import deal_from, deal_label
from arena.league.bots import Version
from arena.league.database import LeagueDatabase
from arena.league.replay_files import add_replay_file
from arena.league.rounds import RatedDeals, add_round, begun_deals, rounds_backwards
from arena.league.schema import SEAT, checksum
from arena.league.tournaments import StoredTournament, add_entry, entries, entry_names, seed_and_deals
from arena.records import LOG_CUT, Circle, FinishedGame, GameRecord, LogPiece, Role, Round, Table, by_seat

MAX_LOG_CHARACTERS = 20_000_000  # The limit for one bot in one tournament, so that logs cannot fill the disk.
# The limit is lower in a continuous ladder, which may have thousands of versions in a day.
_MAX_LADDER_LOG_CHARACTERS = 500_000
_MAX_CHARACTERS_TO_EXTEND_LOG_ROW = 16_000
_MAX_GAME_RATE_SAMPLES = 120  # These samples cover about the last minute.
_FIND_DEAL_SQL = "SELECT id, played, results FROM deals WHERE label = ? AND ruleset = ? AND circle = ?"
_ADD_GAME_TO_DEAL_SQL = "UPDATE deals SET played = ?, results = ?, starts = starts + ?, plays = plays + ? WHERE id = ?"


class _TableAcceptingGames(NamedTuple):
    """A table whose games the `ResultStore` currently accepts."""

    stage: int
    table: Table
    place: int  # The table's index in its round.
    rated: RatedDeals  # The tracker that all tables of the round share.


class ResultStore:
    """The writer of one tournament's rounds, games and logs. It also tracks which bots are still in the tournament.

    Its methods identify a bot by its place in the tournament's field.
    """

    def __init__(self, league: LeagueDatabase, tournament: StoredTournament, rules_version: int) -> None:
        self._league = league
        self._tournament_id = tournament.id
        self._ruleset_id = tournament.own_ruleset.id
        self.sides = tournament.ruleset.sides
        self._seats = tournament.ruleset.players
        self._rotations = len(self.sides)
        self._side_of_seat = by_seat(range(self._rotations), self.sides)
        self._all_rotations_mask = (1 << self._rotations) - 1
        self._rules_version = rules_version
        self._seating_order_struct = struct.Struct(f"<{self._rotations}I")
        field = entries(league, self._tournament_id)
        self.names, self._version_ids = entry_names(field), [entry.version.id for entry in field]
        self._dropped_bots = {place for place, entry in enumerate(field) if entry.withdrawn}
        self.drop_barred_bots()
        self._log_characters_by_bot = dict(
            league.rows("SELECT place, logged FROM entries WHERE tournament = ?", self._tournament_id)
        )
        self._game_rate_samples = deque([(time.monotonic(), 0)], _MAX_GAME_RATE_SAMPLES)
        self._log_rows: dict[tuple[int, Role], int] = {}  # The id of the latest log row, by worker and role.
        self._max_log_characters = _MAX_LADDER_LOG_CHARACTERS if tournament.is_continuous else MAX_LOG_CHARACTERS
        self._open_tables: dict[int, _TableAcceptingGames] = {}  # The keys are the numbers in the heats' `table` field.
        self.seed, _ = seed_and_deals(league, self._tournament_id)
        self.round = next(self.rounds_backwards(), None)  # The latest round.
        self.repeats = 0  # The number of games that were not stored because the league already had them.

    def start(self, unprotected: Mapping[str, str]) -> None:
        """Record that the tournament has started or resumed, and which protections the sandbox lacks."""
        update = "UPDATE tournaments SET unprotected = json_patch(unprotected, ?), seen = ? WHERE id = ?"
        with self._league.writing():
            self._league.rows(update, json.dumps(unprotected), time.time(), self._tournament_id)

    def enter(self, version: Version, grants: Collection[str]) -> int:
        """Add a version to the tournament's field, and return its place in the field."""
        add_entry(self._league, self._tournament_id, place := len(self._version_ids), version, grants)
        self._version_ids.append(version.id)
        self.names.append(version.name)
        self._log_characters_by_bot[place] = 0
        return place

    def finish(self) -> None:
        """Mark the tournament as finished."""
        with self._league.writing():
            self._league.rows("UPDATE tournaments SET finished = ? WHERE id = ?", time.time(), self._tournament_id)

    def faults(self, bot: int) -> int:
        """Return the number of faults that a bot has had in this tournament."""
        return int(
            self._league.one("SELECT faults FROM entries WHERE tournament = ? AND place = ?", self._tournament_id, bot)[
                0
            ]
        )

    @property
    def still_in(self) -> list[int]:
        """The places of the bots that have not been withdrawn, disqualified or forgotten."""
        return [place for place in range(len(self._version_ids)) if place not in self._dropped_bots]

    def drop_barred_bots(self) -> None:
        """Take the bots out of play that the organiser has disqualified or forgotten since the tournament began."""
        self._dropped_bots |= {
            place for place, entry in enumerate(entries(self._league, self._tournament_id)) if entry.version.is_barred
        }

    def is_withdrawn(self, bot: int) -> bool:
        return bot in self._dropped_bots

    def withdraw(self, bot: int) -> None:
        with self._league.writing():
            self._league.rows(
                "UPDATE entries SET withdrawn = 1 WHERE tournament = ? AND place = ?", self._tournament_id, bot
            )
        self._dropped_bots.add(bot)

    def add_round(self, new: Round) -> None:
        """Store a new round, and make it the latest. All games of the previous round must be stored first."""
        add_round(self._league, self._tournament_id, new)
        self.round = new

    def rounds_backwards(self) -> Iterator[Round]:
        """Yield the tournament's stored rounds, newest first."""
        return rounds_backwards(self._league, self._tournament_id)

    def open_latest_round(self) -> dict[int, tuple[int, dict[int, set[int]]]]:
        """Make the latest round the only one that accepts games, and return its progress as `resume_round` does."""
        assert self.round
        self._open_tables.clear()
        return self.resume_round(self.round, range(len(self.round.tables)))

    def open_round(self, current: Round, numbers: Iterable[int]) -> RatedDeals:
        """Start accepting the games of a round, and return the tracker of its rated deals.

        `numbers` are the numbers by which the heats will refer to the round's tables.
        """
        rated = RatedDeals(current)
        for place, (number, table) in enumerate(zip(numbers, current.tables, strict=True)):
            self._open_tables[number] = _TableAcceptingGames(current.stage, table, place, rated)
        return rated

    def close_tables(self, numbers: Iterable[int]) -> None:
        """Stop accepting games for these tables. Call this once all their games are stored."""
        for number in numbers:
            del self._open_tables[number]

    def resume_round(self, current: Round, numbers: Iterable[int]) -> dict[int, tuple[int, dict[int, set[int]]]]:
        """Open a round that may already have stored games, and return how far each of its tables has come.

        The result is keyed by the table's index in the round, and has only the tables that have begun. Each value holds
        the number of deals that have begun, and the rotations that are still missing for each deal number.
        """
        rated, turns = self.open_round(current, numbers), self._rotations
        found: dict[int, tuple[int, dict[int, set[int]]]] = {}
        for place, number, deal, played in begun_deals(self._league, self._tournament_id, current):
            table, (begun, missing) = current.tables[place], found.get(place, (0, {}))
            index = table.deals.index(number)
            missing.update((lost, set(range(turns))) for lost in table.deals[begun:index])
            found[place] = index + 1, missing
            if played == self._all_rotations_mask:
                rated.complete(place, number, deal)
            else:
                _, offset = self._canonical_rotation(table.circle)
                missing[number] = {(turn + offset) % turns for turn in range(turns) if not played >> turn & 1}
        return found

    def deal(self, stage: int, table: Table, number: int) -> bytes:
        """Derive the deal with this number at a table from the tournament's seed."""
        return deal_from(self.seed, stage, table.deals_of, number)

    def faulted(self, stage: int, table: Table, number: int) -> list[set[int]]:
        """Return one set for each stored game of a deal, with the bots that had a fault in that game."""
        (circle, offset), seats, turns = self._canonical_rotation(table.circle), self._seats, self._rotations
        label = deal_label(self.deal(stage, table, number))
        _, played, results = self._league.one(_FIND_DEAL_SQL, label, self._ruleset_id, circle) or (None, 0, b"")
        faults = [fault for _, fault, *_ in SEAT.iter_unpack(results)]
        sides = list(enumerate(self._side_of_seat))
        return [
            {table.circle[(offset + turn + side) % turns] for seat, side in sides if faults[turn * seats + seat]}
            for turn in range(turns)
            if played >> turn & 1
        ]

    def store(self, games: Sequence[FinishedGame], logs: Sequence[LogPiece], games_left: float) -> None:
        """Store finished games and log output in one transaction, and update the tournament's progress.

        `games_left` is infinite if only the deadline ends the tournament.
        """
        league = self._league
        played: Counter[int] = Counter()
        faults: Counter[int] = Counter()
        logged = dict(self._log_characters_by_bot)
        tables = {number: self._open_tables[number].table for number in {game.heat.table for game in games}}
        circles = {number: self._canonical_rotation(table.circle) for number, table in tables.items()}
        with league.writing():
            rated: list[int] = []
            new = [game for game in games if self._store_game(game, *circles[game.heat.table], rated)]
            for deal in rated:
                league.rows("UPDATE deals SET rated = 1 WHERE id = ?", deal)
            for table, count in Counter(game.heat.table for game in new).items():
                for bot in tables[table].circle:
                    played[bot] += count
            for heat, _, record in new:
                if record.faults:  # Faults in several seats of one team count as one fault.
                    faults.update(
                        {self._side_of_seat[one.seat]: heat.seating[one.seat].bot for one in record.faults}.values()
                    )
            for piece in logs:
                if self._use_log_allowance(piece.role.bot, piece.text):
                    self._store_log_piece(piece)
            for bot in played.keys() | {bot for bot in logged if logged[bot] != self._log_characters_by_bot[bot]}:
                league.rows(
                    "UPDATE entries SET games = games + ?, faults = faults + ?, logged = ?"
                    " WHERE tournament = ? AND place = ?",
                    *(played[bot], faults[bot], self._log_characters_by_bot[bot], self._tournament_id, bot),
                )
            league.rows(
                "UPDATE tournaments SET games = games + ?, games_left = ?, games_a_second = ?, seen = ? WHERE id = ?",
                *(
                    len(new),
                    None if games_left == inf else games_left,
                    self._update_games_per_second(len(games)),
                    time.time(),
                    self._tournament_id,
                ),
            )
        self.repeats += len(games) - len(new)

    def _store_log_piece(self, piece: LogPiece) -> None:
        """Store a piece of a process's output, joined to its previous piece unless that is already long.

        Heats can be short, so separate pieces would make many tiny rows. The joined row gets a new id, as the newest.
        """
        league, text = self._league, piece.text
        query = "SELECT id, text FROM logs WHERE id = ? AND length(text) < ?"
        if earlier := league.one(query, self._log_rows.get(piece[:2]), _MAX_CHARACTERS_TO_EXTEND_LOG_ROW):
            league.rows("DELETE FROM logs WHERE id = ?", earlier[0])
            text = earlier[1] + text
        add = "INSERT INTO logs VALUES (NULL, ?, ?, ?)"
        self._log_rows[piece[:2]] = league.insert(add, self._tournament_id, self._version_ids[piece.role.bot], text)

    def _update_games_per_second(self, games: int) -> float:
        """Add a sample of newly finished games, and return the recent number of games per second."""
        self._game_rate_samples.append((time.monotonic(), self._game_rate_samples[-1][1] + games))
        (began, first), (now, last) = self._game_rate_samples[0], self._game_rate_samples[-1]
        return (last - first) / max(now - began, 1e-3)

    def _canonical_rotation(self, circle: Circle) -> tuple[bytes, int]:
        """Return a seating order's packed version ids in the rotation that is stored, and that rotation's offset.

        The stored rotation is the one that sorts first.
        """
        versions = [self._version_ids[bot] for bot in circle]
        lowest, offset = min((versions[start:] + versions[:start], start) for start in range(self._rotations))
        return self._seating_order_struct.pack(*lowest), offset

    def _use_log_allowance(self, bot: int, text: str) -> bool:
        """Count the text against the bot's log limit. Return False if the bot had already reached the limit."""
        if self._log_characters_by_bot[bot] >= self._max_log_characters:
            return False
        self._log_characters_by_bot[bot] += len(text) + 16
        return True

    def _store_game(self, game: FinishedGame, circle: bytes, offset: int, rated: list[int]) -> bool:
        """Store one game, or return False if the league already has it.

        Append the ids of any deals that can now be rated to `rated`.
        """
        heat, luck, record = game
        stage, table, place, rated_deals = self._open_tables[heat.table]
        league, turns, label, number = self._league, self._rotations, deal_label(luck), heat.numbers[record.index]
        rotation, size = (heat.rotation - offset) % turns, SEAT.size * self._seats
        sums = (record.start * (2 * rotation + 1)) % 2**56, checksum(rotation, record.moves)
        deal, before, results = league.one(_FIND_DEAL_SQL, label, self._ruleset_id, circle) or (
            None,
            0,
            bytes(size * turns),
        )
        played = before | 1 << rotation
        results = results[: size * rotation] + packed_results(record) + results[size * (rotation + 1) :]
        if not deal:
            deal = league.insert(
                "INSERT INTO deals VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?)",
                *(self._ruleset_id, self._tournament_id, stage, table.number, number),
                *(label, luck, circle, played, results, *sums),
            )
        elif played != before:
            league.rows(_ADD_GAME_TO_DEAL_SQL, played, results, *sums, deal)
        if played == self._all_rotations_mask:
            rated += rated_deals.complete(place, number, deal)
        if played != before:
            bots = [role.bot for role in heat.seating]
            seated, origin = (
                [self._version_ids[bot] for bot in bots],
                (deal, rotation, self._tournament_id, self._rules_version),
            )
            insert_game(league, origin, record, seated, lambda seat, text: self._use_log_allowance(bots[seat], text))
        return played != before


def insert_game(
    league: LeagueDatabase,
    origin: tuple[int, int, int, int],
    record: GameRecord,
    versions: Sequence[int],
    may_log: Callable[[int, str], bool],
) -> int:
    """Insert a game with its logs, faults and replay file, and return its id.

    `origin` is (deal id, rotation, tournament id, version of the rules). `versions` has the version id in each seat.
    `may_log` returns whether there is room to store a seat's text.
    """
    logs, cut_seats = [], set[int]()
    for turn, seat, text in record.logs:
        if seat not in cut_seats:
            if not may_log(seat, text):
                text = LOG_CUT
                cut_seats.add(seat)
            logs.append((turn, seat, text))
    number = league.insert(
        "INSERT INTO games VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
        *(*origin, record.moves),
        *(msgpack.encode(record.stats) if record.stats else None, msgpack.encode(logs) if logs else None),
    )
    if record.replay:
        add_replay_file(league, number, record.replay)
    for fault in record.faults:
        message = fault.message if may_log(fault.seat, fault.message) else fault.message[-200:]
        league.rows(
            "INSERT INTO faults VALUES (?, ?, ?, ?, ?, ?, ?)",
            *(number, fault.seat, origin[2], versions[fault.seat], fault.kind, fault.turn, message),
        )
    return number


def packed_results(record: GameRecord) -> bytes:
    """Pack each seat's rank, fault flag, score, time and decisions as bytes, for the column `deals.results`."""
    faulted = [False] * len(record.ranks)
    for fault in record.faults:
        faulted[fault.seat] = True
    return b"".join(map(SEAT.pack, record.ranks, faulted, record.scores, record.seconds, record.decisions))
