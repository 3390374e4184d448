"""OpenSpiel's games, as `openspiel:NAME`. The extra is imported only when one is asked for."""

from importlib.util import find_spec

from arena.games.game import Game
from arena.hints import missing_extra

__all__ = ["openspiel_game"]


def openspiel_game(name: str) -> type[Game]:
    """The game that OpenSpiel calls `name`. Its parameters are the class's options."""
    if find_spec("pyspiel") is None:
        raise missing_extra(f"openspiel:{name}", "openspiel")
    from arena.games.openspiel.loading import short_name
    from arena.games.openspiel.rules import game_class

    return game_class(short_name(name))
