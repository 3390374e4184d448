"""The one writer of a tournament's games."""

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

LOG_CHARACTERS = 20_000_000  # For each bot in each tournament. A night of chatter would otherwise fill the disk.
_LADDER_LOG_CHARACTERS = 500_000  # A continuous ladder may have thousands of versions in a day.
_JOINED_LOG_CHARACTERS = 16_000
_RATE_SAMPLES = 120  # The rate is that of about the last minute.
_FIND_DEAL = "SELECT id, played, results FROM deals WHERE label = ? AND ruleset = ? AND circle = ?"
_ADD_TO_DEAL = "UPDATE deals SET played = ?, results = ?, starts = starts + ?, plays = plays + ? WHERE id = ?"


class _OpenTable(NamedTuple):
    """A table whose games may be stored."""

    stage: int
    table: Table
    place: int  # In its round.
    rated: RatedDeals  # Of its round.


class ResultStore:
    """Bots are named by their place in the tournament's field."""

    def __init__(self, league: LeagueDatabase, tournament: StoredTournament, rules_version: int) -> None:
        self._league = league
        self._id = tournament.id
        self._ruleset = tournament.own_ruleset.id
        self.sides = tournament.ruleset.sides
        self._seats = tournament.ruleset.players
        self._rotations = len(self.sides)
        self._side_of = by_seat(range(self._rotations), self.sides)
        self._all_played = (1 << self._rotations) - 1
        self._rules_version = rules_version
        self._circle = struct.Struct(f"<{self._rotations}I")
        field = entries(league, self._id)
        self.names, self._versions = entry_names(field), [entry.version.id for entry in field]
        self._out = {place for place, entry in enumerate(field) if entry.withdrawn}
        self.drop_the_barred()
        self._logged = dict(league.rows("SELECT place, logged FROM entries WHERE tournament = ?", self._id))
        self._samples = deque([(time.monotonic(), 0)], _RATE_SAMPLES)
        self._log_rows: dict[tuple[int, Role], int] = {}  # By worker and role.
        self._most_logged = _LADDER_LOG_CHARACTERS if tournament.is_continuous else LOG_CHARACTERS
        self._open: dict[int, _OpenTable] = {}  # By the number that their heats have as `table`.
        self.seed, _ = seed_and_deals(league, self._id)
        self.round = next(self.rounds_backwards(), None)  # The latest.
        self.repeats = 0  # Games that the league already had.

    def start(self, unprotected: Mapping[str, str]) -> None:
        """Record that play starts or resumes, and which protections the sandbox lacks."""
        update = "UPDATE tournaments SET unprotected = json_patch(unprotected, ?), seen = ? WHERE id = ?"
        with self._league.writing():
            self._league.rows(update, json.dumps(unprotected), time.time(), self._id)

    def enter(self, version: Version, grants: Collection[str]) -> int:
        """Add a version to the field, and return its place."""
        add_entry(self._league, self._id, place := len(self._versions), version, grants)
        self._versions.append(version.id)
        self.names.append(version.name)
        self._logged[place] = 0
        return place

    def finish(self) -> None:
        with self._league.writing():
            self._league.rows("UPDATE tournaments SET finished = ? WHERE id = ?", time.time(), self._id)

    def faults(self, bot: int) -> int:
        return int(self._league.one("SELECT faults FROM entries WHERE tournament = ? AND place = ?", self._id, bot)[0])

    @property
    def still_in(self) -> list[int]:
        return [place for place in range(len(self._versions)) if place not in self._out]

    def drop_the_barred(self) -> None:
        """Give no more tables to the bots that the organiser has disqualified or forgotten meanwhile."""
        self._out |= {place for place, entry in enumerate(entries(self._league, self._id)) if entry.version.is_barred}

    def is_withdrawn(self, bot: int) -> bool:
        return bot in self._out

    def withdraw(self, bot: int) -> None:
        with self._league.writing():
            self._league.rows("UPDATE entries SET withdrawn = 1 WHERE tournament = ? AND place = ?", self._id, bot)
        self._out.add(bot)

    def add_round(self, new: Round) -> None:
        """Store all games of the one before it first."""
        add_round(self._league, self._id, new)
        self.round = new

    def rounds_backwards(self) -> Iterator[Round]:
        return rounds_backwards(self._league, self._id)

    def take_up_round(self) -> dict[int, tuple[int, dict[int, set[int]]]]:
        """Make the latest round the only open one, and load its progress as `resume_round` does."""
        assert self.round
        self._open.clear()
        return self.resume_round(self.round, range(len(self.round.tables)))

    def open_round(self, current: Round, numbers: Iterable[int]) -> RatedDeals:
        """Accept the games of a round from now on. `numbers` are what the heats will call its tables."""
        rated = RatedDeals(current)
        for place, (number, table) in enumerate(zip(numbers, current.tables, strict=True)):
            self._open[number] = _OpenTable(current.stage, table, place, rated)
        return rated

    def close_tables(self, numbers: Iterable[int]) -> None:
        """Forget tables whose games have all been stored."""
        for number in numbers:
            del self._open[number]

    def resume_round(self, current: Round, numbers: Iterable[int]) -> dict[int, tuple[int, dict[int, set[int]]]]:
        """Open a round that may have stored games, and return its progress by the places of its tables.

        For each table that has begun, that is how many deals have begun, and the missing rotations by deal number.
        """
        rated, turns = self.open_round(current, numbers), self._rotations
        found: dict[int, tuple[int, dict[int, set[int]]]] = {}
        for place, number, deal, played in begun_deals(self._league, self._id, current):
            table, (begun, missing) = current.tables[place], found.get(place, (0, {}))
            index = table.deals.index(number)
            missing.update((lost, set(range(turns))) for lost in table.deals[begun:index])
            found[place] = index + 1, missing
            if played == self._all_played:
                rated.complete(place, number, deal)
            else:
                _, offset = self._canonical_rotation(table.circle)
                missing[number] = {(turn + offset) % turns for turn in range(turns) if not played >> turn & 1}
        return found

    def deal(self, stage: int, table: Table, number: int) -> bytes:
        return deal_from(self.seed, stage, table.deals_of, number)

    def faulted(self, stage: int, table: Table, number: int) -> list[set[int]]:
        """Return the bots that had a fault in each stored game of a deal."""
        (circle, offset), seats, turns = self._canonical_rotation(table.circle), self._seats, self._rotations
        label = deal_label(self.deal(stage, table, number))
        _, played, results = self._league.one(_FIND_DEAL, label, self._ruleset, circle) or (None, 0, b"")
        faults = [fault for _, fault, *_ in SEAT.iter_unpack(results)]
        sides = list(enumerate(self._side_of))
        return [
            {table.circle[(offset + turn + side) % turns] for seat, side in sides if faults[turn * seats + seat]}
            for turn in range(turns)
            if played >> turn & 1
        ]

    def store(self, games: Sequence[FinishedGame], logs: Sequence[LogPiece], games_left: float) -> None:
        """Make these durable, all or none. `games_left` is infinite if only the deadline ends the tournament."""
        league = self._league
        played: Counter[int] = Counter()
        faults: Counter[int] = Counter()
        logged = dict(self._logged)
        tables = {number: self._open[number].table for number in {game.heat.table for game in games}}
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
                if record.faults:  # Those of two partners are one.
                    faults.update(
                        {self._side_of[one.seat]: heat.seating[one.seat].bot for one in record.faults}.values()
                    )
            for piece in logs:
                if self._may_log(piece.role.bot, piece.text):
                    self._store_log(piece)
            for bot in played.keys() | {bot for bot in logged if logged[bot] != self._logged[bot]}:
                league.rows(
                    "UPDATE entries SET games = games + ?, faults = faults + ?, logged = ?"
                    " WHERE tournament = ? AND place = ?",
                    *(played[bot], faults[bot], self._logged[bot], self._id, bot),
                )
            league.rows(
                "UPDATE tournaments SET games = games + ?, games_left = ?, games_a_second = ?, seen = ? WHERE id = ?",
                *(len(new), None if games_left == inf else games_left, self._rate(len(games)), time.time(), self._id),
            )
        self.repeats += len(games) - len(new)

    def _store_log(self, piece: LogPiece) -> None:
        """Heats can be short, so a process's pieces are joined. The row moves to the end, as the newest."""
        league, text = self._league, piece.text
        query = "SELECT id, text FROM logs WHERE id = ? AND length(text) < ?"
        if earlier := league.one(query, self._log_rows.get(piece[:2]), _JOINED_LOG_CHARACTERS):
            league.rows("DELETE FROM logs WHERE id = ?", earlier[0])
            text = earlier[1] + text
        add = "INSERT INTO logs VALUES (NULL, ?, ?, ?)"
        self._log_rows[piece[:2]] = league.insert(add, self._id, self._versions[piece.role.bot], text)

    def _rate(self, games: int) -> float:
        self._samples.append((time.monotonic(), self._samples[-1][1] + games))
        (began, first), (now, last) = self._samples[0], self._samples[-1]
        return (last - first) / max(now - began, 1e-3)

    def _canonical_rotation(self, circle: Circle) -> tuple[bytes, int]:
        """Return a circle's versions in the rotation that is stored, and the place at which that rotation starts."""
        versions = [self._versions[bot] for bot in circle]
        least, offset = min((versions[start:] + versions[:start], start) for start in range(self._rotations))
        return self._circle.pack(*least), offset

    def _may_log(self, bot: int, text: str) -> bool:
        if self._logged[bot] >= self._most_logged:
            return False
        self._logged[bot] += len(text) + 16
        return True

    def _store_game(self, game: FinishedGame, circle: bytes, offset: int, rated: list[int]) -> bool:
        """Store a game, or return False if the league has it. Add the deals that are now rated to `rated`."""
        heat, luck, record = game
        stage, table, place, rated_deals = self._open[heat.table]
        league, turns, label, number = self._league, self._rotations, deal_label(luck), heat.numbers[record.index]
        rotation, size = (heat.rotation - offset) % turns, SEAT.size * self._seats
        sums = (record.start * (2 * rotation + 1)) % 2**56, checksum(rotation, record.moves)
        deal, before, results = league.one(_FIND_DEAL, label, self._ruleset, circle) or (None, 0, bytes(size * turns))
        played = before | 1 << rotation
        results = results[: size * rotation] + packed_results(record) + results[size * (rotation + 1) :]
        if not deal:
            deal = league.insert(
                "INSERT INTO deals VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?)",
                *(self._ruleset, self._id, stage, table.number, number),
                *(label, luck, circle, played, results, *sums),
            )
        elif played != before:
            league.rows(_ADD_TO_DEAL, played, results, *sums, deal)
        if played == self._all_played:
            rated += rated_deals.complete(place, number, deal)
        if played != before:
            bots = [role.bot for role in heat.seating]
            seated, origin = [self._versions[bot] for bot in bots], (deal, rotation, self._id, self._rules_version)
            insert_game(league, origin, record, seated, lambda seat, text: self._may_log(bots[seat], text))
        return played != before


def insert_game(
    league: LeagueDatabase,
    origin: tuple[int, int, int, int],
    record: GameRecord,
    versions: Sequence[int],
    may_log: Callable[[int, str], bool],
) -> int:
    """Store a game with its faults, and return its id.

    `origin` has its deal's id, its rotation, its tournament and the version of its rules. `versions` are by seat, and
    `may_log` says whether there is room for a seat's text.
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
    """Pack a game's results as its deal's row holds them."""
    faulted = [False] * len(record.ranks)
    for fault in record.faults:
        faulted[fault.seat] = True
    return b"".join(map(SEAT.pack, record.ranks, faulted, record.scores, record.seconds, record.decisions))
