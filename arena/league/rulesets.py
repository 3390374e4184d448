"""The league's rulesets, and its copies of games that came from files."""

import json
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from arena.disk import atomic_path
from arena.errors import BadInputError
from arena.games.registry import is_game_file
from arena.games.ruleset import Ruleset, RulesetSpec, differing, ruleset_title
from arena.hints import setting
from arena.league.database import LeagueDatabase
from arena.records import RankBy, Sides, each_for_itself
from arena.text import counted, read_text

_SELECT = "SELECT id, game, players, options, all_options, edition, pure_luck, teams, openings, rank_by FROM rulesets "


class StoredRuleset(NamedTuple):
    """A ruleset as the league knows it. Nothing here needs the game's code."""

    id: int
    game: str
    players: int
    options: dict[str, Any]  # Those that differ from their defaults.
    all_options: dict[str, Any]  # Empty if only release 1.0 has played it.
    edition: str  # Empty unless the game comes from a file, or a default has changed.
    pure_luck: bool
    teams: Sides  # Empty if each seat plays for itself.
    openings: int
    rank_by: RankBy

    @classmethod
    def unstored(cls, ruleset: Ruleset, openings: int) -> "StoredRuleset":
        """With no id, and no edition."""
        teams = ruleset.sides if len(ruleset.sides) < ruleset.players else ()
        facts = ruleset.pure_luck, teams, openings, ruleset.rank_by
        return cls(0, ruleset.game.name, ruleset.players, ruleset.changed, _all_options(ruleset), "", *facts)

    def __str__(self) -> str:
        edition = f" (edition {self.edition[:8]})" if self.edition else ""
        return f"{self.game}{edition}, {self.variant}"

    @property
    def variant(self) -> str:
        """`4 players, rules=advanced`."""
        parts = [ruleset_title("", self.players, self.options).removeprefix(", ")]
        if self.teams:
            parts.append(counted(len(self.teams), "team"))
        if self.openings:
            parts.append(f"openings of {self.openings}")
        return ", ".join(parts)

    @property
    def sides(self) -> Sides:
        return self.teams or each_for_itself(self.players)

    def rules(self, league: LeagueDatabase, game_file: str | None) -> RulesetSpec:
        game = str(game_copy(league, game_file)) if game_file else self.game
        return RulesetSpec(game, self.players, self.options, self.openings, self.sides, self.all_options)


def all_rulesets(league: LeagueDatabase) -> dict[int, StoredRuleset]:
    found = {}
    for number, game, players, changed, every, edition, luck, teams, *rest in league.rows(_SELECT + "ORDER BY id"):
        options, sides = (json.loads(changed), json.loads(every)), tuple(map(tuple, json.loads(teams)))
        found[number] = StoredRuleset(number, game, players, *options, edition, bool(luck), sides, *rest)
    return found


def game_copy(league: LeagueDatabase, digest: str) -> Path:
    return league.folder / "games" / f"{digest}.py"


def edition_of(league: LeagueDatabase, game_file: str) -> str | None:
    """None if the league has never played this file."""
    row = league.one("SELECT edition FROM game_files WHERE digest = ?", _digest(read_text(Path(game_file))))
    return row[0] if row else None


def is_a_new_edition(league: LeagueDatabase, rules: RulesetSpec) -> bool:
    """Whether the league has played this game from another file, and never from this one."""
    if not is_game_file(rules.game) or edition_of(league, rules.game):
        return False
    return bool(league.one("SELECT 1 FROM game_files WHERE game = ?", rules.load().game.name))


def _digest(source: str) -> str:
    return sha256(source.encode()).hexdigest()


def keep_ruleset(league: LeagueDatabase, rules: RulesetSpec, same_rules: bool) -> tuple[int, str | None]:
    """The ruleset's id and, if the game is a file, the digest of the league's copy.

    A changed file is a new edition, rated apart, unless `same_rules` says that it plays as the last one did. So is any
    game in which the default of an option has changed.
    """
    ruleset, game = rules.load(), rules.game
    name, digest, edition = ruleset.game.name, None, ""
    if is_game_file(game):
        digest = keep_game_copy(league, read_text(Path(game)))
        league.rows("INSERT OR IGNORE INTO game_files VALUES (?, ?, ?)", digest, name, digest)
        if same_rules:
            _join_editions(league, name, digest)
        (edition,) = league.one("SELECT edition FROM game_files WHERE digest = ?", digest)
    wanted = StoredRuleset.unstored(ruleset, rules.openings)
    while not (number := _keep(league, wanted._replace(edition=edition))):
        edition = _digest(f"after {edition}")
        league.rows("UPDATE game_files SET edition = ? WHERE digest = ?", edition, digest)
    return number, digest


def _keep(league: LeagueDatabase, new: StoredRuleset) -> int | None:
    """Its id, or None if this edition was played with other defaults."""
    options, teams = json.dumps(new.options, sort_keys=True), json.dumps(new.teams)
    key = new.game, new.players, options, new.edition, teams, new.openings
    columns = "game, players, options, edition, teams, openings"
    add = f"INSERT OR IGNORE INTO rulesets ({columns}, pure_luck, all_options, rank_by) VALUES ({'?, ' * 7} '{{}}', '')"
    league.rows(add, *key, new.pure_luck)
    number, stored = league.one(f"SELECT id, all_options FROM rulesets WHERE ({columns}) = (?, ?, ?, ?, ?, ?)", *key)
    if differing(earlier := json.loads(stored), new.all_options):
        return None
    all_options = json.dumps(earlier | new.all_options)
    league.rows("UPDATE rulesets SET all_options = ?, rank_by = ? WHERE id = ?", all_options, new.rank_by, number)
    return int(number)


def _all_options(ruleset: Ruleset) -> dict[str, Any]:
    """But for a default that JSON would not give back, such as a tuple. No setting can have such a value."""
    stored = json.loads(json.dumps(ruleset.options, skipkeys=True, default=repr))
    return {name: value for name, value in stored.items() if value is not None and value == ruleset.options[name]}


def keep_game_copy(league: LeagueDatabase, source: str) -> str:
    """Returns its digest."""
    digest = _digest(source)
    copy = game_copy(league, digest)
    if not _is_whole(copy):
        with atomic_path(copy) as draft:
            draft.write_bytes(source.encode())
    return digest


def _is_whole(copy: Path) -> bool:
    return copy.is_file() and sha256(copy.read_bytes()).hexdigest() == copy.stem


def check_game_copy(league: LeagueDatabase, copy: str, original: str) -> None:
    """For a tournament's game. A copy that was edited or deleted is restored, if the original is still the same."""
    if is_game_file(copy) and not _is_whole(Path(copy)):
        if not Path(original).is_file() or _digest(source := read_text(Path(original))) != Path(copy).stem:
            raise BadInputError(
                f"the league's copy of the game, {copy}, was edited or deleted. Put {original} back as it was when"
                f" this tournament began, or start afresh with {setting('new', True)}."
            )
        keep_game_copy(league, source)


def _join_editions(league: LeagueDatabase, game: str, digest: str) -> None:
    """The file joins the edition of the latest other one, unless its games show that a default has changed.

    The newest file brings the games that it has had as an edition of its own. An older one does not, since nothing
    could part them again, and the flag may be left over from a command for the newest.
    """
    query = "SELECT digest, edition FROM game_files WHERE game = ? ORDER BY rowid DESC"
    newest_first = league.rows(query, game).fetchall()
    is_newest = newest_first[0][0] == digest
    if not (edition := next((its_edition for other, its_edition in newest_first if other != digest), None)):
        return
    rulesets = [one for one in all_rulesets(league).values() if one.game == game]
    own = [one for one in rulesets if one.edition == digest != edition]
    theirs = [one for one in rulesets if one.edition == edition]
    if any(
        one.variant == other.variant and differing(one.all_options, other.all_options)
        for one, other in product(own, theirs)
    ):
        return
    league.rows("UPDATE game_files SET edition = ? WHERE digest = ?", edition, digest)
    if is_newest:
        for one in own:
            if joined := _keep(league, one._replace(edition=edition)):
                _merge(league, one.id, joined)


def _merge(league: LeagueDatabase, ruleset: int, into: int) -> None:
    """Not if a seed has given both the same deal, which must count once."""
    shared = "SELECT 1 FROM deals AS a JOIN deals AS b USING (label, circle) WHERE a.ruleset = ? AND b.ruleset = ?"
    if not league.one(shared, ruleset, into):
        for table in ("tournaments", "deals"):
            league.rows(f"UPDATE {table} SET ruleset = ? WHERE ruleset = ?", into, ruleset)
        league.rows("DELETE FROM rulesets WHERE id = ?", ruleset)
