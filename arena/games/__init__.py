"""The rules core. It is pure, so bots can import it to search."""

from arena.games.game import Game
from arena.games.luck import Luck
from arena.games.options import Option
from arena.games.ruleset import Ruleset

__all__ = ["Game", "Luck", "Option", "Ruleset"]
