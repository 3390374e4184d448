"""The league's stored rulesets, and its copies of the games that came from files.

A stored ruleset is a game with its options, its move time and its bank. Each ruleset has its own standings table,
unless the organiser has joined it to another ruleset's standings table.
"""

import json
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from arena.disk import atomic_path
from arena.games.game_files import GameFile
from arena.games.ruleset import Ruleset, RulesetSpec, differing_options, ruleset_title
from arena.league.database import LeagueDatabase
from arena.records import (
    BANK_IN_MOVES,
    DEFAULT_MOVE_TIME,
    REFEREES_MOVE_TIME,
    Limits,
    RankBy,
    Sides,
    sides_without_teams,
)
from arena.text import counted


class StoredRuleset(NamedTuple):
    """A ruleset as the league stores it: a game with its options, edition and time limits.

    It can be used without loading the game's code.
    """

    id: int  # The id is 0 if the ruleset is not stored yet.
    game: str
    players: int
    options: dict[str, Any]  # The options that differ from their defaults.
    edition: str  # Empty for the first edition. A change to the game's code that alters its games starts a new one.
    pure_luck: bool
    teams: Sides  # Empty if each seat plays for itself.
    openings: int
    all_options: dict[str, Any]  # Every option with its value. Empty if only release 1.0 has played this ruleset.
    rank_by: RankBy
    move_time: float
    bank: float
    joined_to: int | None = None

    @classmethod
    def unstored(cls, ruleset: Ruleset, openings: int, limits: Limits) -> "StoredRuleset":
        """Build a `StoredRuleset` that has no id yet from a loaded ruleset and its limits."""
        teams = ruleset.sides if len(ruleset.sides) < ruleset.players else ()
        facts = ruleset.pure_luck, teams, openings, _json_safe_options(ruleset), ruleset.rank_by
        return cls(0, ruleset.game.name, ruleset.players, ruleset.changed, "", *facts, limits.move_time, limits.bank)

    def __str__(self) -> str:
        return f"{self.game}, {self.variant}"

    @property
    def variant(self) -> str:
        """A description of the ruleset without the game's name, as in `4 players, rules=advanced, move time 2 s`."""
        parts = {
            ruleset_title("", self.players, self.options).removeprefix(", "): True,
            counted(len(self.teams), "team"): self.teams,
            f"openings of {self.openings}": self.openings,
            f"edition {self.edition[:8]}": self.edition,
            f"move time {self.move_time:g} s": self.move_time not in (DEFAULT_MOVE_TIME, REFEREES_MOVE_TIME),
            f"bank {self.bank:g} s": self.bank != round(BANK_IN_MOVES * self.move_time, 9),
        }
        return ", ".join(part for part, is_shown in parts.items() if is_shown)

    @property
    def sides(self) -> Sides:
        return self.teams or sides_without_teams(self.players)

    @property
    def clock(self) -> tuple[float, float]:
        """The move time and the bank, in seconds."""
        return self.move_time, self.bank

    def is_like(self, other: "StoredRuleset") -> bool:
        """Return whether two rulesets are the same apart from their editions, move times and banks."""
        same = all(
            getattr(self, key) == getattr(other, key) for key in ("game", "players", "options", "teams", "openings")
        )
        return same and not differing_options(self.all_options, other.all_options)

    def rules(self, league: LeagueDatabase, game_file: str | None) -> RulesetSpec:
        """Return the `RulesetSpec` that loads these rules. `game_file` is the digest of the league's copy, if any."""
        game = str(game_copy(league, game_file)) if game_file else self.game
        return RulesetSpec(game, self.players, self.options, self.openings, self.sides, self.all_options)


def all_rulesets(league: LeagueDatabase) -> dict[int, StoredRuleset]:
    found = {}
    for number, game, players, changed, edition, luck, teams, openings, every, *rest in league.rows(
        "SELECT * FROM rulesets ORDER BY id"
    ):
        facts = bool(luck), tuple(map(tuple, json.loads(teams))), openings, json.loads(every)
        found[number] = StoredRuleset(number, game, players, json.loads(changed), edition, *facts, *rest)
    return found


def table_of(rulesets: Mapping[int, StoredRuleset], ruleset: int) -> StoredRuleset:
    """Return the ruleset that heads the standings table in which this ruleset's games are rated."""
    while joined_to := rulesets[ruleset].joined_to:
        ruleset = joined_to
    return rulesets[ruleset]


def make_head_of_table(league: LeagueDatabase, ruleset: int) -> None:
    """Make a joined standings table use this ruleset's id and heading. The same games stay rated together."""
    if (old_head := table_of(all_rulesets(league), ruleset).id) != ruleset:
        league.rows("UPDATE rulesets SET joined_to = NULL WHERE id = ?", ruleset)
        league.rows("UPDATE rulesets SET joined_to = ? WHERE id = ?", ruleset, old_head)


def store_ruleset(league: LeagueDatabase, new: StoredRuleset) -> int:
    """Store a ruleset unless the league already has it, and return its id."""
    options, teams = json.dumps(new.options, sort_keys=True), json.dumps(new.teams)
    key = new.game, new.players, options, new.edition, teams, new.openings, *new.clock
    columns, places = "game, players, options, edition, teams, openings, move_time, bank", ", ".join("?" * len(key))
    add = (
        f"INSERT OR IGNORE INTO rulesets ({columns}, pure_luck, all_options, rank_by) VALUES ({places}, ?, '{{}}', '')"
    )
    league.rows(add, *key, new.pure_luck)
    number, earlier = league.one(f"SELECT id, all_options FROM rulesets WHERE ({columns}) = ({places})", *key)
    all_options = json.dumps(json.loads(earlier) | new.all_options)
    league.rows("UPDATE rulesets SET all_options = ?, rank_by = ? WHERE id = ?", all_options, new.rank_by, number)
    return int(number)


def _json_safe_options(ruleset: Ruleset) -> dict[str, Any]:
    """Return the ruleset's options whose values survive a round trip through JSON, leaving out None.

    A user cannot set any other value, such as a tuple.
    """
    stored = json.loads(json.dumps(ruleset.options, skipkeys=True, default=repr))
    return {name: value for name, value in stored.items() if value is not None and value == ruleset.options[name]}


def game_copy(league: LeagueDatabase, digest: str) -> Path:
    """Return the path of the league's copy of the game file with this digest."""
    return league.folder / "games" / (digest if "." in digest else f"{digest}.py")


def store_game_copy(league: LeagueDatabase, file: GameFile) -> str:
    """Store a copy of a game's file in the league, or restore a damaged copy. Return the file's digest."""
    copy = game_copy(league, digest := file.digest)
    if not is_intact_copy(copy):
        with atomic_path(copy) as draft:
            draft.write_bytes(file.data)
    league.rows("INSERT OR IGNORE INTO game_files VALUES (?)", digest)
    return digest


def is_intact_copy(copy: Path) -> bool:
    """Return whether the league's copy of a game file exists and still matches the hash in its name."""
    return copy.is_file() and sha256(copy.read_bytes()).hexdigest() == copy.stem
