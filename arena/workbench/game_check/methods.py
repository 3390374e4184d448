"""Whether a game's methods can be called as Arena calls them."""

import inspect
from collections.abc import Iterator

from arena.games.game import Game

_OF_THE_CLASS = ("catalogue", "check_options", "pure_luck", "sampler")
_OF_A_GAME = ("setup", "acting", "legal", "validate", "apply", "view", "scores", "ranks", "stats", "fallback", "copy")
_OF_A_GAME_IN_WORDS = ("picture", "describe", "narrate")


def misdeclared_methods(game: type[Game]) -> Iterator[str]:
    for name in (*_OF_THE_CLASS, *_OF_A_GAME, *_OF_A_GAME_IN_WORDS):
        wanted, declared = list(inspect.signature(getattr(Game, name)).parameters), inspect.getattr_static(game, name)
        is_bound = name in _OF_THE_CLASS or isinstance(declared, classmethod | staticmethod)
        arguments = [one for one in wanted if one != "self"] if is_bound else wanted
        if not _takes(getattr(game, name), arguments):
            if name in _OF_THE_CLASS:
                yield f"`{name}` must be a class method: write @classmethod, and def {name}(cls, {', '.join(wanted)})."
            else:
                yield f"`{name}` must be a method: write def {name}({', '.join(wanted)})."


def _takes(method: object, arguments: list[str]) -> bool:
    if not inspect.isfunction(method) and not inspect.ismethod(method):
        return callable(method)
    try:
        inspect.signature(method, follow_wrapped=False).bind(*arguments)
    except TypeError:
        return False
    return True
