"""Find and read a game's replay from an outside system: Kaggle's viewer page, or the file that a referee wrote."""

import re
from typing import Any, NamedTuple

from arena.games.ruleset import RulesetSpec
from arena.games.stepper import replay_steps
from arena.league.database import LeagueDatabase
from arena.league.games import StoredGame
from arena.league.replay_files import read_replay_file, replay_files_of


class OwnReplay(NamedTuple):
    """The file type and size of a replay that a game's own system provides, such as Kaggle's viewer page."""

    suffix: str
    size: int | None  # None for a page that is generated on demand.

    @property
    def is_page(self) -> bool:
        return self.suffix in (".html", ".htm")


def find_own_replay(league: LeagueDatabase, game: StoredGame, rules: RulesetSpec) -> OwnReplay | None:
    """Return the type and size of the replay that a game's own system provides, or None if it provides none."""
    if rules.game.startswith("kaggle:"):
        return OwnReplay(".html", None)
    if file := replay_files_of(league, [game.id]).get(game.id):
        return OwnReplay(file[0].lower() if re.fullmatch(r"\.\w{1,12}", file[0], re.A) else ".txt", file[1])
    return None


def read_own_replay(league: LeagueDatabase, game: StoredGame, rules: RulesetSpec) -> bytes | None:
    """Return the content of the replay that a game's own system provides, or None if there is none.

    For a Kaggle game this runs the game's code, which may raise any error.
    """
    if not rules.game.startswith("kaggle:"):
        return read_replay_file(league, game.id)
    played: Any = rules.load().start(game.deal)
    for _ in replay_steps(played, game.moves):
        pass
    # The viewer may treat the names as HTML.
    page: str = played.viewer([re.sub(r"[<>&\"']", "_", bot.name) for bot in game.bots])
    return page.encode(errors="replace")
