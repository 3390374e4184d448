"""Find and load a game's class from its name or from the path of its file."""

import os
import sys
from collections.abc import Mapping
from importlib import import_module
from types import ModuleType

from arena.errors import BadInputError
from arena.games.game import Game
from arena.hints import missing_extra, unknown

DEFAULT_GAME = "cover-your-assets"
ENTRY_POINTS = "arena.games"
# This environment variable gives a bot the path of a UTF-8 copy of the game's file, so that it can load the game by
# name.
GAME_FILE_VARIABLE = "ARENA_GAME_FILE"
HIDDEN_GAME_VARIABLE = "ARENA_HIDDEN_GAME"  # This variable is set for a bot that may not read the game's code.
FILE_MODULE_PREFIX = "_arena_game_"
_CODINGAME_PREFIX = "codingame:"
_ENVIRONMENT_LIBRARIES = ("kaggle", "pettingzoo")  # Each name is both an optional extra and a module in `outside/`.
_LIBRARY_GAME_PREFIXES = ("openspiel:", "kaggle:", "pettingzoo:")
BUILT_IN = {
    "cover-your-assets": "arena.games.cover_your_assets",
    "cover-cover": "arena.games.cover_cover",
}
# Games given as files or classes, so that bots in this process can find them by name.
games_by_name: dict[str, type[Game]] = {}
_games_by_source: dict[str, type[Game]] = {}  # This cache makes a file's code run only once in a process.


def is_game_file(game: str) -> bool:
    """Return whether `game` is the path of a Python game or of a referee, as opposed to a game's name."""
    return is_referee_file(game) or _is_path_with_suffix(game, "" if os.sep in game else ".py")


def is_referee_file(game: str) -> bool:
    """Return whether `game` is the path of a game that another program referees: a .toml, a .jar or a .zip.

    A .zip is a league's stored copy of such a game.
    """
    return _is_path_with_suffix(game, ".toml", ".jar", ".zip")


def _is_path_with_suffix(game: str, *suffixes: str) -> bool:
    return game.lower().endswith(suffixes) and not game.lower().startswith(_LIBRARY_GAME_PREFIXES)


def game_path(game: str) -> str:
    """Return the path of a game's file, without the prefix `codingame:` that the user may put before a jar."""
    return game[len(_CODINGAME_PREFIX) :].strip() if game.lower().startswith(_CODINGAME_PREFIX) else game


def has_own_contest_rules(game: str) -> bool:
    """Return whether the game sets its own time and memory limits, and handles a failed bot itself with no stand-in."""
    return is_referee_file(game) or game.lower().startswith("kaggle:")


def own_limits(game: str) -> Mapping[str, float]:
    """Return the default time and memory limits of a game from another system, keyed by Arena's setting names."""
    try:
        return getattr(find_game(game), "limits", {}) if has_own_contest_rules(game) else {}
    except BadInputError:  # Any command that plays the game reports this.
        return {}


def is_public_game(name: str) -> bool:
    """Return whether the code of the game with this name is public, so that every bot may load it."""
    return name in BUILT_IN or name.startswith(_LIBRARY_GAME_PREFIXES)


def find_game(game: str) -> type[Game]:
    """Load a game's class from its name or from the path of its file. Raise `BadInputError` if that fails.

    The name may be that of a built-in game, an installed game, or a library's game such as `kaggle:NAME`.
    """
    if is_referee_file(game):
        from arena.games.outside.package import load_referee

        found = load_referee(game_path(game))
        if found.bot_kind != "codingame":
            _require_valid_game_name(found.name, f"{game}: give the game")
        return found
    if game.lower().startswith(_CODINGAME_PREFIX):
        raise BadInputError(f'"{game}" does not name a jar. Give the referee\'s file, as in codingame:referee.jar')
    if is_game_file(game):
        from pathlib import Path

        from arena.text import read_text

        return _load_game_from_source(read_text(Path(game)), game)
    name = game.strip().lower().replace("_", "-")
    if name in BUILT_IN:
        return _find_game_class_in_module(import_module(BUILT_IN[name]), name)
    if name.startswith("openspiel:"):
        from arena.games.openspiel import openspiel_game

        return openspiel_game(game.strip().partition(":")[2])
    if (library := name.partition(":")[0]) in _ENVIRONMENT_LIBRARIES and ":" in name:
        return _load_library_environment(library, game.partition(":")[2].strip())
    if game not in games_by_name and HIDDEN_GAME_VARIABLE in os.environ:
        raise BadInputError(f'the organiser does not share the code of the game "{game}", so a bot cannot load it.')
    if game not in games_by_name and GAME_FILE_VARIABLE in os.environ:
        with open(os.environ[GAME_FILE_VARIABLE], encoding="utf-8") as file:
            _load_game_from_source(file.read(), file.name)
    return games_by_name.get(game) or _load_installed_game(game)


def _load_library_environment(library: str, name: str) -> type[Game]:
    try:
        module = import_module(f"arena.games.outside.{library}")
    except ModuleNotFoundError:
        raise missing_extra(f"{library}:{name}", library) from None
    game: type[Game] = module.find_environment(name)
    return game


def built_in_game_module(game: str, part: str) -> ModuleType | None:
    """Import a module of a built-in game, such as `scene` or `encoding`. Return None if the game is not built in."""
    return import_module(f"{BUILT_IN[game]}.{part}") if game in BUILT_IN else None


def _load_installed_game(game: str) -> type[Game]:
    from importlib.metadata import entry_points

    installed = entry_points(group=ENTRY_POINTS)
    if game not in installed.names:
        raise unknown("game", game, [*BUILT_IN, *sorted(installed.names)])
    try:
        found = installed[game].load()
    except Exception as error:
        raise BadInputError(
            f'the installed game "{game}" does not load: {error!r}. Install its package again.'
        ) from None
    cls = _find_game_class_in_module(found, game) if isinstance(found, ModuleType) else found
    if not (isinstance(cls, type) and issubclass(cls, Game) and getattr(cls, "name", None) == game):
        raise BadInputError(f'the entry point "{game}" must be a subclass of arena.games.Game with name = "{game}".')
    return cls


def _load_game_from_source(source: str, path: str) -> type[Game]:
    """Run the source of a game's file as a module, and return its `Game` subclass. The same source runs only once."""
    from importlib.machinery import ModuleSpec, SourceFileLoader
    from traceback import extract_tb

    if known := _games_by_source.get(source):
        games_by_name[known.name], sys.modules[known.__module__].__file__ = known, path
        return known
    module = ModuleType(f"{FILE_MODULE_PREFIX}{abs(hash(source))}")
    module.__file__ = path
    module.__spec__ = ModuleSpec(module.__name__, SourceFileLoader(module.__name__, path))  # Tracebacks need this.
    sys.modules[module.__name__] = module  # Dataclasses look up their module here.
    try:
        exec(compile(source, path, "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == path]
        where = f"{path}, line {lines[-1]}" if lines else path
        raise BadInputError(f"{where}: the game does not load: {type(error).__name__}: {error}") from None
    cls = _find_game_class_in_module(module, path)
    name = vars(cls).get("name")
    _require_valid_game_name(name, f"{path}: give the class {cls.__name__}")
    games_by_name[cls.name] = _games_by_source[source] = cls
    return cls


def _require_valid_game_name(name: object, advice: str) -> None:
    """Raise `BadInputError` if a game's name is missing, belongs to a built-in game, is a path, or has a colon."""
    if not isinstance(name, str) or not name or name in BUILT_IN or is_game_file(name) or ":" in name:
        raise BadInputError(f'{advice} a name of its own, such as name = "my-game".')


def _find_game_class_in_module(module: ModuleType, origin: str) -> type[Game]:
    """Return the one most derived `Game` subclass that the module defines. Raise `BadInputError` unless it has just
    one.
    """
    found = {
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Game) and value.__module__.startswith(module.__name__)
    }
    found = {cls for cls in found if not any(cls in other.__mro__[1:] for other in found)}
    if len(found) != 1:
        raise BadInputError(f"{origin}: it must define one subclass of arena.games.Game, and it defines {len(found)}.")
    return found.pop()
