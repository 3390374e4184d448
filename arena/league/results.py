"""The one writer of a tournament's games."""

import json
import struct
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from math import inf
from typing import NamedTuple

from msgspec import msgpack

from arena.games.luck import deal_label
from arena.league.database import LeagueDatabase
from arena.league.schema import SEAT
from arena.league.tournaments import StoredTournament, entries
from arena.records import Circle, FaultTally, FinishedGame, GameRecord

LOG_CHARACTERS = 20_000_000  # For each bot in each tournament. A night of chatter would otherwise fill the disk.
_RATE_SAMPLES = 120  # The rate is that of about the last minute.


class StoredStage(NamedTuple):
    number: int
    deals_asked: int | None
    deals: int | None  # For each table; None plays on until the deadline.


class ResultStore:
    """Bots are named by their place in the tournament's field."""

    def __init__(self, league: LeagueDatabase, tournament: StoredTournament, rules_version: int) -> None:
        self._league = league
        self._id = tournament.id
        self._ruleset = tournament.ruleset.id
        self._seats = tournament.ruleset.players
        self._rules_version = rules_version
        self._circle = struct.Struct(f"<{self._seats}I")
        self._entries = entries(league, self._id)
        self._versions = [entry.version.id for entry in self._entries]
        self._out = {place for place, entry in enumerate(self._entries) if entry.withdrawn}
        self._logged = dict(league.rows("SELECT place, logged FROM entries WHERE tournament = ?", self._id))
        self._samples = deque([(time.monotonic(), 0)], _RATE_SAMPLES)
        self.seed: str = league.one("SELECT seed FROM tournaments WHERE id = ?", self._id)[0]
        self.repeats = 0  # Games that the league already had.

    def warn(self, warnings: Sequence[str]) -> None:
        """Add to the sentences that go under this tournament's standings."""
        with self._league.writing():
            (earlier,) = self._league.one("SELECT warnings FROM tournaments WHERE id = ?", self._id)
            merged = json.dumps(list(dict.fromkeys([*json.loads(earlier), *warnings])))
            self._league.rows(
                "UPDATE tournaments SET warnings = ?, seen = ? WHERE id = ?", merged, time.time(), self._id
            )

    def finish(self) -> None:
        with self._league.writing():
            self._league.rows("UPDATE tournaments SET finished = ? WHERE id = ?", time.time(), self._id)

    def name(self, bot: int) -> str:
        return self._entries[bot].version.name

    def tallies(self) -> list[FaultTally]:
        return [FaultTally(entry.games, entry.faults) for entry in self._entries]

    @property
    def still_in(self) -> list[int]:
        return [place for place in range(len(self._versions)) if place not in self._out]

    def is_withdrawn(self, bot: int) -> bool:
        return bot in self._out

    def owner(self, bot: int) -> int | None:
        return self._entries[bot].version.owner

    def stage(self) -> StoredStage:
        return StoredStage(
            *self._league.one("SELECT stage, deals_asked, deals FROM tournaments WHERE id = ?", self._id)
        )

    def begun_deals(self, stage: int) -> Iterator[tuple[int, int, int]]:
        """(table, number, played), in order. `unplayed_rotations` reads the last."""
        query = "SELECT table_number, number, played FROM deals WHERE tournament = ? AND stage = ? ORDER BY 1, 2"
        return self._league.rows(query, self._id, stage)

    def is_complete(self, played: int) -> bool:
        return played == (1 << self._seats) - 1

    def unplayed_rotations(self, circle: Circle, played: int) -> list[int]:
        _, offset = self._least(circle)
        return [(turn + offset) % self._seats for turn in range(self._seats) if not played >> turn & 1]

    def withdraw(self, bot: int, next_deals: Callable[[int], int | None]) -> None:
        """Unrate its deals, and begin the next stage. From the number of deals that stay rated, `next_deals` gives
        that stage's for each table."""
        league = self._league
        self._out.add(bot)
        with league.writing():
            league.rows("UPDATE entries SET withdrawn = 1 WHERE tournament = ? AND place = ?", self._id, bot)
            spoiled, kept = [], 0
            for number, circle in league.rows("SELECT id, circle FROM deals WHERE tournament = ? AND rated", self._id):
                if self._versions[bot] in self._circle.unpack(circle):
                    spoiled.append(number)
                else:
                    kept += 1
            for number in spoiled:
                league.rows("UPDATE deals SET rated = 0 WHERE id = ?", number)
            league.rows("UPDATE tournaments SET stage = stage + 1, deals = ? WHERE id = ?", next_deals(kept), self._id)

    def store(self, games: Sequence[FinishedGame], logs: Sequence[tuple[int, str]], games_left: float) -> None:
        """Make these durable, all or none. `games_left` is infinite if only the deadline ends the tournament."""
        league = self._league
        played: Counter[int] = Counter()
        faults: Counter[int] = Counter()
        logged = dict(self._logged)
        circles = {circle: self._least(circle) for circle in {game.heat.circle for game in games}}
        with league.writing():
            new = [game for game in games if self._store_game(game, *circles[game.heat.circle])]
            for seating, count in Counter(game.heat.seating for game in new).items():
                played.update({bot: count * seating.count(bot) for bot in seating})
            faults.update(game.heat.seating[fault.seat] for game in new for fault in game.record.faults)
            for bot, text in logs:
                if self._may_log(bot, text):
                    league.rows("INSERT INTO logs VALUES (NULL, ?, ?, ?)", self._id, self._versions[bot], text)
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

    def _rate(self, games: int) -> float:
        self._samples.append((time.monotonic(), self._samples[-1][1] + games))
        (began, first), (now, last) = self._samples[0], self._samples[-1]
        return (last - first) / max(now - began, 1e-3)

    def _least(self, circle: Circle) -> tuple[bytes, int]:
        """A circle's versions in the one rotation that is stored, and the place of the circle at which that starts."""
        versions = [self._versions[bot] for bot in circle]
        least, offset = min((versions[start:] + versions[:start], start) for start in range(self._seats))
        return self._circle.pack(*least), offset

    def _may_log(self, bot: int, text: str) -> bool:
        if self._logged[bot] >= LOG_CHARACTERS:
            return False
        self._logged[bot] += len(text) + 16
        return True

    def _store_game(self, game: FinishedGame, circle: bytes, offset: int) -> bool:
        """False if the league has this game already."""
        heat, luck, record = game
        league, seats, label = self._league, self._seats, deal_label(luck)
        rotation = (heat.rotation - offset) % seats
        find = "SELECT id, played, results FROM deals WHERE label = ? AND ruleset = ? AND circle = ?"
        deal, played, results = league.one(find, label, self._ruleset, circle) or (None, 0, bytes(SEAT.size * seats**2))
        if played >> rotation & 1:
            return False
        played |= 1 << rotation
        size = SEAT.size * seats
        results = results[: size * rotation] + _packed(record) + results[size * (rotation + 1) :]
        rated = self.is_complete(played) and self._out.isdisjoint(heat.circle)
        if deal:
            league.rows(
                "UPDATE deals SET played = ?, rated = ?, results = ? WHERE id = ?", played, rated, results, deal
            )
        else:
            deal = league.insert(
                "INSERT INTO deals VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(self._ruleset, self._id, heat.stage, heat.table, heat.numbers[record.index]),
                *(label, luck, circle, played, rated, results),
            )
        logs = [log for log in record.logs if self._may_log(heat.seating[log[1]], log[2])]
        number = league.insert(
            "INSERT INTO games VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            *(deal, rotation, self._id, self._rules_version, record.moves),
            *(msgpack.encode(record.stats) if record.stats else None, msgpack.encode(logs) if logs else None),
        )
        for fault in record.faults:
            bot = heat.seating[fault.seat]
            message = fault.message if self._may_log(bot, fault.message) else fault.message[-200:]
            league.rows(
                "INSERT INTO faults VALUES (?, ?, ?, ?, ?, ?, ?)",
                *(number, fault.seat, self._id, self._versions[bot], fault.kind, fault.turn, message),
            )
        return True


def _packed(record: GameRecord) -> bytes:
    faulted = [False] * len(record.ranks)
    for fault in record.faults:
        faulted[fault.seat] = True
    return b"".join(map(SEAT.pack, record.ranks, faulted, record.scores, record.seconds, record.decisions))
