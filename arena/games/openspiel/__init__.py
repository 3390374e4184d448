"""The adapter that plays OpenSpiel's games in Arena, under the name `openspiel:NAME`. Read `rules.py` first.

`rules.py` wraps an OpenSpiel state as a `Game`. `loading.py` turns OpenSpiel's parameters into options, and refuses
games that cannot be run fairly. `probe.py` tries unusual parameters in a subprocess, because they can crash OpenSpiel.
`masks.py` hides secrets that some games leak, and `boards.py` draws the best-known board games.

OpenSpiel is an optional extra, so it is imported only when one of its games is requested.
"""

from importlib.util import find_spec

from arena.games.game import Game
from arena.hints import missing_extra

__all__ = ["openspiel_game"]


def openspiel_game(name: str) -> type[Game]:
    """Return the `Game` subclass for the OpenSpiel game with this name. The game's parameters become its options."""
    if find_spec("pyspiel") is None:
        raise missing_extra(f"openspiel:{name}", "openspiel")
    from arena.games.openspiel.loading import short_name
    from arena.games.openspiel.rules import game_class

    return game_class(short_name(name))
