"""The league's tournaments: storing a new one, finding those to resume, and reading their entries and progress."""

import json
import secrets
import time
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import msgspec

from arena.errors import BadInputError
from arena.games.ruleset import RulesetSpec
from arena.hints import hint
from arena.league.bots import Version, versions_in_fields
from arena.league.database import LeagueDatabase, id_list
from arena.league.rulesets import StoredRuleset, all_rulesets, table_of
from arena.records import CONTINUOUS, Limits, PairingPlan
from arena.text import name_key


@dataclass(frozen=True)
class StoredTournament:
    """A tournament's stored rules, limits, pairing and progress. The secret seed is left out."""

    id: int
    ruleset: StoredRuleset  # The ruleset that heads the standings table in which the tournament is rated.
    # The id of the contest's standings table when the tournament began. While the contest's rules are not set, only a
    # final has this.
    contest_table: int | None
    rules: RulesetSpec
    limits: Limits
    unprotected: dict[str, str]  # The protections that the sandbox lacked, as `sandbox_warnings` takes them.
    pairing: PairingPlan
    own_ruleset: StoredRuleset  # The ruleset that was played. It differs from `ruleset` after --same-rules.
    game_file: str | None
    seed_given: bool
    final: bool
    void: bool
    abandoned: bool  # The tournament was interrupted, and can no longer be resumed.
    started: float
    deadline: float | None
    finished: float | None
    games: int
    games_left: int | None
    games_a_second: float | None
    seen: float | None
    is_migrated: bool  # Release 1.0 or 1.1 played the tournament.
    is_comparison: bool = False  # The tournament holds the games of `arena compare --record`.

    @property
    def kind(self) -> str:
        """A short description of the tournament, such as `final, knockout, void`. Empty for a plain round-robin."""
        if self.is_comparison:
            return "comparison"
        words = "final" * self.final, self.pairing.name * self.pairing.is_uneven, "void" * self.void
        return ", ".join(filter(None, words))

    @property
    def counts_in_overall_standings(self) -> bool:
        """True if the tournament has games for the overall standings: it has games, and is neither a final nor void."""
        return bool(self.games) and not (self.final or self.void)

    @property
    def is_continuous(self) -> bool:
        return self.pairing.name == CONTINUOUS

    @property
    def is_complete(self) -> bool:
        """True if the tournament has finished and was not abandoned."""
        return bool(self.finished) and not self.abandoned

    def state(self, running: int | None) -> str:
        """Return the tournament's status in one word, such as "running", "interrupted" or "finished".

        `running` is the id of the tournament that is being played now, if there is one.
        """
        if self.is_comparison:
            return "unrated"
        if self.finished:
            return "finished"
        if self.id != running:
            return "paused" if self.is_continuous else "interrupted"
        return "resting" if self.is_continuous and self.games_left == 0 else "running"

    @property
    def share_done(self) -> float:
        """The tournament's progress from 0 to 1: the share of its games played or of its time used, whichever is
        larger.
        """
        of_games = 0.0 if self.games_left is None else self.games / max(self.games + self.games_left, 1)
        return min(max(of_games, self.time_gone()), 1.0)

    def time_gone(self) -> float:
        """Return the share of the time to the deadline that has passed, or 0 if there is no deadline."""
        return (time.time() - self.started) / max(self.deadline - self.started, 1e-3) if self.deadline else 0.0

    @property
    def seconds_left(self) -> float | None:
        """The estimated number of seconds until a running tournament ends, or None if there is no estimate."""
        ends = [] if self.deadline is None else [max(self.deadline - time.time(), 0)]
        if self.games_left is not None and self.games_a_second:
            ends.append(self.games_left / self.games_a_second)
        return min(ends, default=None)


class Entry(NamedTuple):
    """One version's entry in a tournament, with its numbers of games and faults."""

    version: Version
    games: int
    faults: int
    withdrawn: bool
    grants: tuple[str, ...]  # The words that --allow takes.


class FaultCount(NamedTuple):
    """The number of times that a version had one kind of fault in a tournament, with the first such fault."""

    version: int
    kind: str
    times: int
    game: int  # The first game with this fault. `turn` and `message` are from that game.
    turn: int
    message: str


def all_tournaments(league: LeagueDatabase, comparisons: bool = False) -> list[StoredTournament]:
    """Return the league's tournaments, oldest first. Recorded comparisons are included only with `comparisons`."""
    return _select_tournaments(league, "1" if comparisons else "NOT is_comparison")


def tournaments_of(league: LeagueDatabase, table: int) -> list[StoredTournament]:
    """Return the tournaments that are rated in the standings table with this id, oldest first."""
    return [one for one in all_tournaments(league) if one.ruleset.id == table]


def _select_tournaments(league: LeagueDatabase, where: str, *values: Any) -> list[StoredTournament]:
    rows = league.rows(
        "SELECT id, ruleset, contest_ruleset, limits, unprotected, pairing, game_file, seed_given, final, void,"
        " abandoned, started, deadline, finished, games, games_left, games_a_second, seen, settings = '{}',"
        f" is_comparison FROM tournaments WHERE {where} ORDER BY id",
        *values,
    ).fetchall()
    rulesets = all_rulesets(league)
    return [
        StoredTournament(
            number,
            table_of(rulesets, ruleset),
            contest and table_of(rulesets, contest).id,
            rulesets[ruleset].rules(league, game_file),
            msgspec.json.decode(limits, type=Limits),
            json.loads(unprotected),
            msgspec.json.decode(pairing, type=PairingPlan),
            rulesets[ruleset],
            game_file,
            *rest,
        )
        for number, ruleset, contest, limits, unprotected, pairing, game_file, *rest in rows
    ]


def find_tournament(league: LeagueDatabase, number: int, comparisons: bool = False) -> StoredTournament:
    """Return the tournament with this number, or raise `BadInputError` if there is none.

    The number of a recorded comparison is refused too, unless `comparisons` is set.
    """
    if (
        isinstance(number, Integral)
        and 0 < number < 2**63
        and (found := _select_tournaments(league, "id = ?", int(number)))
    ):
        if found[0].is_comparison and not comparisons:
            games = hint(f"arena games --tournament {number}", f"games(tournament={number})")
            raise BadInputError(f"tournament {number} is a comparison, which is never rated. To list it: {games}")
        return found[0]
    raise BadInputError(
        f"there is no tournament {number!r}. {hint('`arena status` lists them', 'They are numbered from 1')}."
    )


def latest_tournament(league: LeagueDatabase, prefer_rated: bool = False) -> StoredTournament | None:
    """Return the tournament that played most recently, or None if there is none.

    With `prefer_rated`, a final or a void tournament is chosen only if there is no other.
    """
    order = "void, final," * prefer_rated
    latest = f"SELECT id FROM tournaments WHERE NOT is_comparison ORDER BY {order} seen DESC, id DESC"
    return next(iter(_select_tournaments(league, f"id = ({latest})")), None)


def running_tournament(league: LeagueDatabase) -> StoredTournament | None:
    """Return the tournament that some process is playing now, or None."""
    # `main.tournaments` includes the tournaments that a freeze hides. So if a hidden tournament is running, a visible
    # one is not mistaken for it.
    latest = "SELECT id FROM main.tournaments WHERE NOT is_comparison ORDER BY seen DESC, id DESC"
    found = _select_tournaments(league, f"finished IS NULL AND id = ({latest})")
    return next((one for one in found if (league.has_ladder() if one.is_continuous else league.is_running())), None)


def home_table(ruleset: StoredRuleset, contest_table: int | None, earlier: Iterable[StoredTournament]) -> int:
    """Return the id of the standings table that a final belongs to.

    This is a table with earlier games under the final's rules. If there is none, it is the contest's table or, failing
    that, the final's own.
    """
    played = [one.ruleset for one in earlier if one.counts_in_overall_standings]
    tables = [one.id for one in played if one.is_like(ruleset) and one.edition == ruleset.edition]
    best = max(reversed(tables), key=lambda table: (table == ruleset.id, table == contest_table), default=None)
    return best or contest_table or ruleset.id


def finals_of(league: LeagueDatabase, table: int) -> list[StoredTournament]:
    """Return the finals that belong to a standings table, oldest first.

    Later tournaments never move a final to another standings table.
    """
    tournaments = all_tournaments(league)
    return [
        one
        for index, one in enumerate(tournaments)
        if one.final and home_table(one.ruleset, one.contest_table, tournaments[:index]) == table
    ]


def seed_and_deals(league: LeagueDatabase, tournament: int) -> tuple[str, int | None]:
    """Return a tournament's secret seed, and the number of deals requested for each table (None for the default)."""
    seed, deals = league.one("SELECT seed, deals_asked FROM tournaments WHERE id = ?", tournament)
    return seed, deals


def starting_times(league: LeagueDatabase) -> dict[int, float]:
    """Map each tournament's id to the time at which it began."""
    return dict(league.rows("SELECT id, started FROM tournaments"))


def resumable(league: LeagueDatabase) -> list[tuple[StoredTournament, dict[str, Any]]]:
    """Return the interrupted tournaments that can be resumed, each with its resolved settings, newest first."""
    where = "finished IS NULL AND NOT void AND (deadline IS NULL OR deadline > ?)"
    query = "SELECT settings FROM tournaments WHERE id = ?"
    found = (one for one in reversed(_select_tournaments(league, where, time.time())) if not one.is_continuous)
    return [(one, json.loads(league.one(query, one.id)[0])) for one in found]


def entries(league: LeagueDatabase, tournament: int) -> list[Entry]:
    """Return a tournament's entries, in the order of its field."""
    return fields_of(league, [tournament])[0]


def fields_of(league: LeagueDatabase, tournaments: Sequence[int]) -> list[list[Entry]]:
    """Return one list of entries for each of these tournaments, each in the order of its field."""
    query = "SELECT version, games, faults, withdrawn, grants FROM entries WHERE tournament = ? ORDER BY place"
    with league.reading():
        versions = versions_in_fields(league, tournaments)
        return [
            [
                Entry(versions[version], games, faults, bool(out), () if grants == "[]" else tuple(json.loads(grants)))
                for version, games, faults, out, grants in league.rows(query, tournament)
            ]
            for tournament in tournaments
        ]


def entry_names(field: Sequence[Entry]) -> list[str]:
    """Return a display name for each entry: the bot's name, plus the hash if the field has several of its versions."""
    bots = Counter(entry.version.bot_id for entry in field)
    versions = (entry.version for entry in field)
    return [one.label if bots[one.bot_id] > 1 else one.name for one in versions]


def last_grants(league: LeagueDatabase, bot: str, files_digest: str) -> set[str]:
    """Return the grants that the named bot had when these files last played in the sandbox."""
    query = """
    SELECT grants FROM entries JOIN tournaments ON tournaments.id = tournament
    WHERE entries.games AND NOT is_comparison AND json_extract(limits, '$.sandbox') AND version IN (
        SELECT versions.id FROM versions JOIN bots ON bots.id = bot WHERE key = ? AND files_digest = ?)
    ORDER BY seen DESC LIMIT 1
    """
    return set(json.loads(row[0])) if (row := league.one(query, name_key(bot), files_digest)) else set()


def played_version_ids(league: LeagueDatabase) -> set[int]:
    """Return the ids of all versions that have been entered in any tournament."""
    return {version for (version,) in league.rows("SELECT DISTINCT version FROM entries")}


def fault_counts(league: LeagueDatabase, tournament: int) -> list[FaultCount]:
    """Count a tournament's faults by version and kind. Each version's most frequent kind comes first."""
    query = """
    SELECT counts.version, counts.kind, times, first, turn, message
    FROM (SELECT version, kind, count(*) AS times, min(game) AS first FROM faults WHERE tournament = ? GROUP BY 1, 2)
    AS counts JOIN faults ON game = first AND faults.version = counts.version AND faults.kind = counts.kind
    GROUP BY 1, 2 ORDER BY 1, times DESC
    """
    return [FaultCount(*row) for row in league.rows(query, tournament)]


class ChangeStamp(NamedTuple):
    """A summary of the league's state. Comparing two stamps shows whether the games or the setup have changed."""

    games: float | None  # The time at which a game was last stored.
    setup: tuple[Any, ...]  # This changes with any tournament, standings table, bot, ruling or setting.


def change_stamp(league: LeagueDatabase) -> ChangeStamp:
    """Return a stamp that changes whenever games are stored or the league's setup changes."""
    query = """
    SELECT max(seen), count(*), total(finished), group_concat(void),
           (SELECT group_concat(json_array(id, joined_to)) FROM rulesets), (SELECT contest FROM contest),
           (SELECT group_concat(json_array(name, entered, retired, disqualified, owner, named_by_competitor))
               FROM bots),
           (SELECT group_concat(json_array(first, second)) FROM separations)
    FROM tournaments WHERE NOT is_comparison
    """
    games, *setup = league.one(query)
    return ChangeStamp(games, tuple(setup))


def begin_tournament(
    league: LeagueDatabase,
    ruleset: int,
    field: Sequence[tuple[Version, Collection[str]]],
    limits: Limits,
    pairing: PairingPlan,
    settings: Mapping[str, Any] = {},
    *,
    game_file: str | None = None,
    contest_ruleset: int | None = None,
    seed: str | None = None,
    deadline: float | None = None,
) -> StoredTournament:
    """Store and return a new tournament. Any interrupted tournament with the same ruleset and settings is abandoned.

    `field` lists each version with its grants, and `settings` are the resolved settings.
    """
    now, resolved, final = time.time(), json.dumps(settings, sort_keys=True), bool(settings.get("final"))
    limits_json, pairing_json = (msgspec.json.encode(one).decode() for one in (limits, pairing))
    with league.writing():
        abandon = "UPDATE tournaments SET finished = seen, abandoned = 1 WHERE finished IS NULL"
        league.rows(f"{abandon} AND ruleset = ? AND settings = ?", ruleset, resolved)
        seed = seed and _vary_seed_if_taken(league, seed, ruleset, limits_json, pairing.is_uneven or final)
        number = league.insert(
            "INSERT INTO tournaments (ruleset, contest_ruleset, game_file, settings, limits, pairing, seed, seed_given,"
            f" deals_asked, final, started, seen, deadline, unprotected) VALUES ({'?, ' * 13} '{{}}')",
            *(ruleset, contest_ruleset, game_file, resolved, limits_json, pairing_json),
            *(seed or secrets.token_hex(16), bool(seed), settings.get("deals"), final, now, now, deadline),
        )
        for place, (version, grants) in enumerate(field):
            add_entry(league, number, place, version, grants)
        return find_tournament(league, number)


def add_entry(league: LeagueDatabase, tournament: int, place: int, version: Version, grants: Collection[str]) -> None:
    with league.writing():
        add = "INSERT INTO entries (tournament, place, version, grants) VALUES (?, ?, ?, ?)"
        league.rows(add, tournament, place, version.id, json.dumps(sorted(grants)))


def _vary_seed_if_taken(league: LeagueDatabase, seed: str, ruleset: int, limits: str, needs_own_games: bool) -> str:
    """Return the given seed, with plus signs appended if reusing it would cost this tournament games.

    A ruleset stores each game only once, so a repeated game is dropped. The seed stays unchanged if every game that it
    would repeat had the same limits and still counts in the standings.
    """
    rulesets = all_rulesets(league)
    table = table_of(rulesets, ruleset)
    joined = [one for one in rulesets if one != ruleset and table_of(rulesets, one) == table]
    taken = f"""
    SELECT 1 FROM tournaments WHERE seed = ?1 AND NOT is_comparison
    AND (?2 OR void OR final OR (ruleset = ?3 AND limits != ?4)
        OR (ruleset IN ({id_list(joined)}) AND id > (SELECT min(id) FROM tournaments WHERE seed = ?1 AND ruleset = ?3
            AND NOT is_comparison)))
    """
    while league.one(taken, seed, needs_own_games, ruleset, limits):
        seed += "+"
    return seed


def set_game_file(league: LeagueDatabase, tournament: int, digest: str) -> None:
    """Record the digest of the game's file that a tournament is played with."""
    league.rows("UPDATE tournaments SET game_file = ? WHERE id = ?", digest, tournament)
