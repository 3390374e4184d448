"""A game as its own system shows it: in Kaggle's viewer, or as the file that its referee wrote."""

import re
from typing import Any, NamedTuple

from arena.games.ruleset import RulesetSpec
from arena.games.stepper import replay_steps
from arena.league.database import LeagueDatabase
from arena.league.games import StoredGame
from arena.league.replay_files import read_replay_file, replay_files_of


class OwnReplay(NamedTuple):
    suffix: str
    size: int | None  # None for a page that is made on demand.

    @property
    def is_page(self) -> bool:
        return self.suffix in (".html", ".htm")


def find_own_replay(league: LeagueDatabase, game: StoredGame, rules: RulesetSpec) -> OwnReplay | None:
    if rules.game.startswith("kaggle:"):
        return OwnReplay(".html", None)
    if file := replay_files_of(league, [game.id]).get(game.id):
        return OwnReplay(file[0].lower() if re.fullmatch(r"\.\w{1,12}", file[0], re.A) else ".txt", file[1])
    return None


def read_own_replay(league: LeagueDatabase, game: StoredGame, rules: RulesetSpec) -> bytes | None:
    """Return the content of what `find_own_replay` found. This may raise any error of a game's code."""
    if not rules.game.startswith("kaggle:"):
        return read_replay_file(league, game.id)
    played: Any = rules.load().start(game.deal)
    for _ in replay_steps(played, game.moves):
        pass
    page: str = played.viewer([re.sub(r"[<>&\"']", "_", bot.name) for bot in game.bots])  # It may take them as HTML.
    return page.encode(errors="replace")
