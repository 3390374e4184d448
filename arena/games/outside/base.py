"""The base classes of games from other systems, and functions that say what any game supports.

Arena steps a Kaggle or PettingZoo environment in its own process, like any other game. See `environment.py`. A
`RefereeGame` is played by another program, so Arena cannot step it or replay it. See `arena/referee/external/`.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from arena.errors import BadInputError
from arena.games.game import Action, Game, Teams
from arena.games.options import Option
from arena.shipped import HOUSE_BOTS, plays_at_random

BotKind = Literal["kit", "kaggle", "codingame", "command"]
SEED_LIMIT = 2**31  # The seeds that other systems accept are positive and below this.
TEAMS = Option("teams", "", 'the seats that play together, such as "0+2,1+3"; "none" if each plays for itself')


def _parse_teams_option(players: int, options: Mapping[str, Any]) -> Teams | None:
    """Parse the option `teams`, such as "0+2,1+3", into the seats of each team. Return None if there are no teams."""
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


class OutsideGame(Game, teams=_parse_teams_option):
    """The base class of a game from another system. Each such game gets a subclass, with `TEAMS` among its settings."""

    bot_kind: ClassVar[BotKind] = "kit"  # The interface that the game's bots are written for.
    house_bots: ClassVar[tuple[str, ...]] = HOUSE_BOTS  # The house bots that can play the game.
    limits: ClassVar[Mapping[str, float]] = {}  # The game's own default limits, keyed by Arena's setting names.

    def forfeit(self, kind: str) -> Action | None:
        """Return the action that reports a bot's fault of this kind to the game, or None to use a stand-in."""
        return None

    def rejections(self) -> Sequence[tuple[int, int, str]]:
        """Return (seat, turn, reason) for each action that the game accepted at first and then found to be invalid."""
        return ()


class RefereeGame(OutsideGame):
    """A game that an external referee program plays. `path` is the user's file, or the league's copy of it."""

    house_bots = ()
    path: ClassVar[str]

    def setup(self) -> None:
        raise BadInputError(f"{cannot_step_message(type(self))} `arena replay ID` shows a game's result and its logs.")


def cannot_step_message(game: type[Game]) -> str:
    """Return the message which says that Arena cannot make or replay moves in a game that has its own referee."""
    return f"{game.name} is played by its own referee, so Arena cannot make or repeat single moves in it."


def is_stepped(game: type[Game]) -> bool:
    """Return whether Arena advances the game move by move itself, as it does unless the game has its own referee."""
    return not issubclass(game, RefereeGame)


def bot_kind(game: type[Game]) -> BotKind:
    """Return the interface that the game's bots are written for: "kit", "kaggle", "codingame" or "command"."""
    return game.bot_kind if issubclass(game, OutsideGame) else "kit"


def house_bots(game: type[Game], wanted: Sequence[str] = HOUSE_BOTS) -> list[str]:
    """Return the names in `wanted` of the house bots that can play the game."""
    return [name for name in wanted if not issubclass(game, OutsideGame) or name in game.house_bots]


def house_opponents(game: type[Game], wanted: Sequence[str] = ("greedy", "tactician", "random")) -> list[str]:
    """Return the names in `wanted` of the house bots that can play the game, except those with no strategy for it.

    The bot `random` is always included if it can play.
    """
    return [name for name in house_bots(game, wanted) if not plays_at_random(name, game.name)]
