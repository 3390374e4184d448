"""What all games from other systems have in common, and the two kinds of them.

Arena steps a Kaggle or PettingZoo environment in its own process, like any other game: see `environment.py`. A
`RefereeGame` is played by another program, so Arena cannot step it or replay it: see `arena/referee/external/`.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from arena.errors import BadInputError
from arena.games.game import Action, Game, Teams
from arena.games.options import Option
from arena.shipped import HOUSE_BOTS, plays_at_random

BotKind = Literal["kit", "kaggle", "codingame", "command"]
SEED_LIMIT = 2**31  # The seeds that other systems take are positive and below this.
TEAMS = Option("teams", "", 'the seats that play together, such as "0+2,1+3"; "none" if each plays for itself')


def _teams(players: int, options: Mapping[str, Any]) -> Teams | None:
    text = options[TEAMS.name].replace(" ", "").lower()
    if text in ("", "none"):
        return None
    teams = [team.split("+") for team in text.split(",")]
    if not re.fullmatch(r"[0-9+,]+", text) or sorted(seat for team in teams for seat in team) != sorted(
        map(str, range(players))
    ):
        raise BadInputError(
            f'option "teams" must name each seat from 0 to {players - 1} once, such as 0+2,1+3. It is "{text}".'
        )
    return [[int(seat) for seat in team] for team in teams]


class OutsideGame(Game, teams=_teams):
    """A subclass is made for each game, with `TEAMS` among its settings."""

    bot_kind: ClassVar[BotKind] = "kit"  # How its bots are written.
    house_bots: ClassVar[tuple[str, ...]] = HOUSE_BOTS  # Those that can play it.
    limits: ClassVar[Mapping[str, float]] = {}  # The game's own defaults, by the keywords of Arena's settings.

    def forfeit(self, kind: str) -> Action | None:
        """Return the action that tells the game of a bot's fault of this kind, or None to let a stand-in play on."""
        return None

    def rejections(self) -> Sequence[tuple[int, int, str]]:
        """Return the seat, the turn and the reason for each action that the game took and then found invalid."""
        return ()


class RefereeGame(OutsideGame):
    """A game that another program plays. `path` is the user's file, or the league's copy of it."""

    house_bots = ()
    path: ClassVar[str]

    def setup(self) -> None:
        raise BadInputError(f"{cannot_step(type(self))} `arena replay ID` shows a game's result and its logs.")


def cannot_step(game: type[Game]) -> str:
    return f"{game.name} is played by its own referee, so Arena cannot make or repeat single moves in it."


def is_stepped(game: type[Game]) -> bool:
    return not issubclass(game, RefereeGame)


def bot_kind(game: type[Game]) -> BotKind:
    return game.bot_kind if issubclass(game, OutsideGame) else "kit"


def house_bots(game: type[Game], wanted: Sequence[str] = HOUSE_BOTS) -> list[str]:
    """Return those of the wanted house bots that can play the game."""
    return [name for name in wanted if not issubclass(game, OutsideGame) or name in game.house_bots]


def house_opponents(game: type[Game], wanted: Sequence[str] = ("greedy", "tactician", "random")) -> list[str]:
    """Return the wanted house bots that can play the game, without those that would only play it at random."""
    return [name for name in house_bots(game, wanted) if not plays_at_random(name, game.name)]
