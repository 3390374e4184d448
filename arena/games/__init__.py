"""The rules of games, and the classes with which to write a game. Read `game.py` first.

A game is a subclass of `Game` (`game.py`): a state machine with no I/O. It declares its options with `Option`
(`options.py`) and takes all its random numbers from `Luck` (`luck.py`), so the same deal and the same moves always give
the same game. A `Ruleset` (`ruleset.py`) is a game with a number of players and validated options. `Ruleset.start`
begins a deal. `registry.py` finds a game's class from its name or its file.

`Stepper` (`stepper.py`) advances a game and records its moves. `free_form.py` validates actions that cannot be listed.
`sides.py` handles teams, and `partners.py` detects teams that a game forgot to declare. `scene.py` has the public parts
from which a game draws itself, and `replay_scene.py` prepares a position for a web page.

The built-in games are in `cover_your_assets/` and `cover_cover/`. The adapters for games of other systems are in
`openspiel/` and `outside/`.

Bots import this package to search, and their start-up is timed. So this file, and each module that it imports, must
avoid heavy imports.
"""

from arena.games.game import Game
from arena.games.luck import Luck
from arena.games.options import Option
from arena.games.ruleset import Ruleset

__all__ = ["Game", "Luck", "Option", "Ruleset"]
