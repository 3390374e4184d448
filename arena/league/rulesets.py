"""The league's rulesets, and its copies of games that came from files."""

import json
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from arena.disk import atomic_path
from arena.errors import BadInputError
from arena.games import Ruleset
from arena.games.registry import is_game_file
from arena.games.ruleset import RulesetSpec, ruleset_title
from arena.hints import setting
from arena.league.database import LeagueDatabase
from arena.text import read_text

_SELECT = "SELECT id, game, players, options, edition, pure_luck FROM rulesets "


class StoredRuleset(NamedTuple):
    """A ruleset as the league knows it. Nothing here needs the game's code."""

    id: int
    game: str
    players: int
    options: dict[str, Any]  # Those that differ from their defaults.
    edition: str
    pure_luck: bool

    def __str__(self) -> str:
        edition = f" (edition {self.edition[:8]})" if self.edition else ""
        return ruleset_title(self.game + edition, self.players, self.options)

    def rules(self, league: LeagueDatabase, game_file: str | None) -> RulesetSpec:
        return RulesetSpec(str(_copy_of(league, game_file)) if game_file else self.game, self.players, self.options)


def all_rulesets(league: LeagueDatabase) -> dict[int, StoredRuleset]:
    return {
        number: StoredRuleset(number, game, players, json.loads(options), edition, bool(luck))
        for number, game, players, options, edition, luck in league.rows(_SELECT + "ORDER BY id")
    }


def _copy_of(league: LeagueDatabase, digest: str) -> Path:
    return league.folder / "games" / f"{digest}.py"


def edition_of(league: LeagueDatabase, game_file: str) -> str | None:
    """None if the league has never played this file."""
    row = league.one("SELECT edition FROM game_files WHERE digest = ?", _digest(read_text(Path(game_file))))
    return row[0] if row else None


def _digest(source: str) -> str:
    return sha256(source.encode()).hexdigest()


def keep_ruleset(league: LeagueDatabase, ruleset: Ruleset, game: str, same_rules: bool) -> tuple[int, str | None]:
    """The ruleset's id and, if `game` is a file, the digest of the league's copy.

    A changed file is a new edition, rated apart, unless `same_rules` says that it plays as the last one did.
    """
    name, digest, edition = ruleset.game.name, None, ""
    if is_game_file(game):
        digest = _keep_copy(league, read_text(Path(game)))
        league.rows("INSERT OR IGNORE INTO game_files VALUES (?, ?, ?)", digest, name, digest)
        if same_rules:
            _join_editions(league, name, digest)
        (edition,) = league.one("SELECT edition FROM game_files WHERE digest = ?", digest)
    key = name, ruleset.players, json.dumps(ruleset.changed, sort_keys=True), edition
    league.rows("INSERT OR IGNORE INTO rulesets VALUES (NULL, ?, ?, ?, ?, ?)", *key, ruleset.pure_luck)
    return league.one(_SELECT + "WHERE game = ? AND players = ? AND options = ? AND edition = ?", *key)[0], digest


def _keep_copy(league: LeagueDatabase, source: str) -> str:
    digest = _digest(source)
    copy = _copy_of(league, digest)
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
        _keep_copy(league, source)


def _join_editions(league: LeagueDatabase, game: str, digest: str) -> None:
    earlier = league.one(
        "SELECT edition FROM game_files WHERE game = ? AND digest != ? ORDER BY rowid DESC", game, digest
    )
    if earlier:
        league.rows("UPDATE game_files SET edition = ? WHERE digest = ?", earlier[0], digest)
