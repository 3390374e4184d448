"""The league's tournaments: beginning one, finding one to resume, and what is known of each."""

import json
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import msgspec

from arena.errors import BadInputError
from arena.games.ruleset import RulesetSpec
from arena.hints import hint
from arena.league.bots import Version, versions_in_fields
from arena.league.database import LeagueDatabase
from arena.league.rulesets import StoredRuleset, all_rulesets
from arena.records import Limits, PairingPlan


@dataclass(frozen=True)
class StoredTournament:
    """All but the seed."""

    id: int
    ruleset: StoredRuleset
    rules: RulesetSpec
    limits: Limits
    warnings: list[str]
    pairing: PairingPlan
    final: bool
    void: bool
    started: float
    deadline: float | None
    finished: float | None
    games: int
    games_left: int | None
    games_a_second: float | None
    seen: float | None

    @property
    def kind(self) -> str:
        """`final, knockout, void`, or nothing for a plain round-robin."""
        words = "final" * self.final, self.pairing.name.removeprefix("round-robin"), "void" * self.void
        return ", ".join(filter(None, words))

    def state(self, running: int | None) -> str:
        """`running` is the tournament that is being played, if one is."""
        return "finished" if self.finished else "running" if self.id == running else "interrupted"

    @property
    def share_done(self) -> float:
        """From 0 to 1, of its games or of its time, whichever is further on."""
        of_games = 0.0 if self.games_left is None else self.games / max(self.games + self.games_left, 1)
        return min(max(of_games, self.time_gone()), 1.0)

    def time_gone(self) -> float:
        """As a share of that from its start to its deadline. Without one it is 0."""
        return (time.time() - self.started) / max(self.deadline - self.started, 1e-3) if self.deadline else 0.0

    @property
    def seconds_left(self) -> float | None:
        """An estimate, while it runs."""
        ends = [] if self.deadline is None else [max(self.deadline - time.time(), 0)]
        if self.games_left is not None and self.games_a_second:
            ends.append(self.games_left / self.games_a_second)
        return min(ends, default=None)


class Entry(NamedTuple):
    version: Version
    games: int
    faults: int
    withdrawn: bool


class FaultCount(NamedTuple):
    version: int
    kind: str
    times: int
    game: int  # The first game in which it happened, with its turn and message.
    turn: int
    message: str


def all_tournaments(league: LeagueDatabase) -> list[StoredTournament]:
    """The oldest first."""
    return _select(league, "1")


def tournaments_of(league: LeagueDatabase, ruleset: int) -> list[StoredTournament]:
    return _select(league, "ruleset = ?", ruleset)


def _select(league: LeagueDatabase, where: str, *values: Any) -> list[StoredTournament]:
    rows = league.rows(
        "SELECT id, ruleset, game_file, limits, warnings, pairing, final, void, started, deadline, finished, games,"
        f" games_left, games_a_second, seen FROM tournaments WHERE {where} ORDER BY id",
        *values,
    ).fetchall()
    rulesets = all_rulesets(league)
    return [
        StoredTournament(
            number,
            rulesets[ruleset],
            rulesets[ruleset].rules(league, game_file),
            msgspec.json.decode(limits, type=Limits),
            json.loads(warnings),
            msgspec.json.decode(pairing, type=PairingPlan),
            bool(final),
            bool(void),
            *rest,
        )
        for number, ruleset, game_file, limits, warnings, pairing, final, void, *rest in rows
    ]


def find_tournament(league: LeagueDatabase, number: int) -> StoredTournament:
    if isinstance(number, Integral) and 0 < number < 2**63 and (found := _select(league, "id = ?", int(number))):
        return found[0]
    raise BadInputError(
        f"there is no tournament {number!r}. {hint('`arena status` lists them', 'They are numbered from 1')}."
    )


def latest_tournament(league: LeagueDatabase) -> StoredTournament | None:
    """The one that played last, which a resumed tournament may be."""
    return _first_by(league, "tournaments", "")


def current_tournament(league: LeagueDatabase) -> StoredTournament | None:
    """The one that sets the league's ruleset and limits: the latest, but a void one or a final only if need be."""
    return _first_by(league, "tournaments", "void, final,")


def _first_by(league: LeagueDatabase, table: str, order: str) -> StoredTournament | None:
    found = _select(league, f"id = (SELECT id FROM {table} ORDER BY {order} seen DESC, id DESC LIMIT 1)")
    return found[0] if found else None


def finals_of(league: LeagueDatabase, game: str) -> list[StoredTournament]:
    """Of any of its rulesets, the oldest first."""
    return _select(league, "final AND ruleset IN (SELECT id FROM rulesets WHERE game = ?)", game)


def running_tournament(league: LeagueDatabase) -> StoredTournament | None:
    latest = _first_by(league, "main.tournaments", "")  # If a freeze hides it, no other is running.
    return latest if latest and latest.finished is None and league.is_running() else None


def starting_times(league: LeagueDatabase) -> dict[int, float]:
    """By tournament."""
    return dict(league.rows("SELECT id, started FROM tournaments"))


def resumable(league: LeagueDatabase, command: str) -> StoredTournament | None:
    where = "command = ? AND finished IS NULL AND NOT void AND (deadline IS NULL OR deadline > ?)"
    found = _select(league, where, command, time.time())
    return found[-1] if found else None


def entries(league: LeagueDatabase, tournament: int) -> list[Entry]:
    """In the order of the field."""
    return fields_of(league, [tournament])[0]


def fields_of(league: LeagueDatabase, tournaments: Sequence[int]) -> list[list[Entry]]:
    """The entries of each."""
    query = "SELECT version, games, faults, withdrawn FROM entries WHERE tournament = ? ORDER BY place"
    with league.reading():
        versions = versions_in_fields(league, tournaments)
        return [
            [Entry(versions[version], games, faults, bool(out)) for version, games, faults, out in rows]
            for rows in (league.rows(query, tournament) for tournament in tournaments)
        ]


def played_version_ids(league: LeagueDatabase) -> set[int]:
    return {version for (version,) in league.rows("SELECT DISTINCT version FROM entries")}


def fault_counts(league: LeagueDatabase, tournament: int) -> list[FaultCount]:
    query = """
    SELECT counts.version, counts.kind, times, first, turn, message
    FROM (SELECT version, kind, count(*) AS times, min(game) AS first FROM faults WHERE tournament = ? GROUP BY 1, 2)
    AS counts JOIN faults ON game = first AND faults.version = counts.version AND faults.kind = counts.kind
    GROUP BY 1, 2 ORDER BY 1, times DESC
    """
    return [FaultCount(*row) for row in league.rows(query, tournament)]


def change_stamp(league: LeagueDatabase) -> tuple[Any, ...]:
    """When a game was last stored, and then figures that change with any tournament's state or any bot's."""
    query = """
    SELECT (SELECT max(seen) FROM tournaments), count(*), total(finished), group_concat(void),
           (SELECT group_concat(json_array(name, entered, retired, disqualified)) FROM bots)
    FROM tournaments
    """
    return tuple(league.one(query))


def begin_tournament(
    league: LeagueDatabase,
    command: str,
    ruleset: tuple[int, str | None],
    field: Sequence[Version],
    limits: Limits,
    seed: str | None,
    deals: int | None,
    deadline: float | None,
    pairing: PairingPlan,
    final: bool,
) -> StoredTournament:
    """An unfinished tournament of the same command ends where it stood."""
    now = time.time()
    with league.writing():
        league.rows("UPDATE tournaments SET finished = seen WHERE command = ? AND finished IS NULL", command)
        seed = (
            _usable_seed(league, seed, pairing.name == "round-robin" and not final) if seed else secrets.token_hex(16)
        )
        number = league.insert(
            "INSERT INTO tournaments (ruleset, game_file, command, limits, seed, warnings, deals_asked, started,"
            " seen, deadline, pairing, final) VALUES (?, ?, ?, ?, ?, '[]', ?, ?, ?, ?, ?, ?)",
            *(*ruleset, command, msgspec.json.encode(limits).decode(), seed),
            *(deals, now, now, deadline, msgspec.json.encode(pairing).decode(), final),
        )
        for place, version in enumerate(field):
            league.rows("INSERT INTO entries (tournament, place, version) VALUES (?, ?, ?)", number, place, version.id)
        return find_tournament(league, number)


def _usable_seed(league: LeagueDatabase, seed: str, may_repeat: bool) -> str:
    """A game is stored once, with the first tournament that played it. So only pooled round-robins can share a seed."""
    while league.one("SELECT 1 FROM tournaments WHERE seed = ? AND (void OR final OR NOT ?)", seed, may_repeat):
        seed += "+"
    return seed
