"""Finding a game's class from what the user calls it."""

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
GAME_FILE_VARIABLE = "ARENA_GAME_FILE"  # For bots: a copy in UTF-8, so that they too find that game by its name.
HIDDEN_GAME_VARIABLE = "ARENA_HIDDEN_GAME"  # It is set for a bot that may not read the game's code.
FILE_MODULE_PREFIX = "_arena_game_"
CODINGAME = "codingame:"
_ENVIRONMENTS = ("kaggle", "pettingzoo")  # Each is an extra, and a module in `outside/`.
_LIBRARIES = ("openspiel:", "kaggle:", "pettingzoo:")
BUILT_IN = {
    "cover-your-assets": "arena.games.cover_your_assets",
    "cover-cover": "arena.games.cover_cover",
}
by_name: dict[str, type[Game]] = {}  # Games from files or classes, for the bots in this process to find.
_by_source: dict[str, type[Game]] = {}  # A file's code runs once in a process, as a module's does.


def is_game_file(game: str) -> bool:
    return is_referee_file(game) or _has_suffix(game, "" if os.sep in game else ".py")


def is_referee_file(game: str) -> bool:
    """Return whether this is the file of a game that another program plays. A .zip is a league's copy of one."""
    return _has_suffix(game, ".toml", ".jar", ".zip")


def _has_suffix(game: str, *suffixes: str) -> bool:
    return game.lower().endswith(suffixes) and not game.lower().startswith(_LIBRARIES)


def game_path(game: str) -> str:
    """Return the path in a game's file as the user gave it, which for a jar may be `codingame:FILE.jar`."""
    return game[len(CODINGAME) :].strip() if game.lower().startswith(CODINGAME) else game


def has_own_contest_rules(game: str) -> bool:
    """Return whether the game sets its own limits, and deals with a failed bot itself, with no stand-in."""
    return is_referee_file(game) or game.lower().startswith("kaggle:")


def own_limits(game: str) -> Mapping[str, float]:
    """Return the limits that a game from another system sets, by the keywords of Arena's settings."""
    try:
        return getattr(find_game(game), "limits", {}) if has_own_contest_rules(game) else {}
    except BadInputError:  # Any command that plays the game reports this.
        return {}


def is_public_game(name: str) -> bool:
    """Return whether the code of the game with this name is public, so that every bot may load it."""
    return name in BUILT_IN or name.startswith(_LIBRARIES)


def find_game(game: str) -> type[Game]:
    """A built-in game, a game's file, a game of a library such as `kaggle:NAME`, or an installed game."""
    if is_referee_file(game):
        from arena.games.outside.package import load_referee

        found = load_referee(game_path(game))
        if found.bot_kind != "codingame":
            _check_name(found.name, f"{game}: give the game")
        return found
    if game.lower().startswith(CODINGAME):
        raise BadInputError(f'"{game}" does not name a jar. Give the referee\'s file, as in codingame:referee.jar')
    if is_game_file(game):
        from pathlib import Path

        from arena.text import read_text

        return _load_source(read_text(Path(game)), game)
    name = game.strip().lower().replace("_", "-")
    if name in BUILT_IN:
        return _game_in(import_module(BUILT_IN[name]), name)
    if name.startswith("openspiel:"):
        from arena.games.openspiel import openspiel_game

        return openspiel_game(game.strip().partition(":")[2])
    if (library := name.partition(":")[0]) in _ENVIRONMENTS and ":" in name:
        return _find_environment(library, game.partition(":")[2].strip())
    if game not in by_name and HIDDEN_GAME_VARIABLE in os.environ:
        raise BadInputError(f'the organiser does not share the code of the game "{game}", so a bot cannot load it.')
    if game not in by_name and GAME_FILE_VARIABLE in os.environ:
        with open(os.environ[GAME_FILE_VARIABLE], encoding="utf-8") as file:
            _load_source(file.read(), file.name)
    return by_name.get(game) or _load_entry_point(game)


def _find_environment(library: str, name: str) -> type[Game]:
    try:
        module = import_module(f"arena.games.outside.{library}")
    except ModuleNotFoundError:
        raise missing_extra(f"{library}:{name}", library) from None
    game: type[Game] = module.find_environment(name)
    return game


def part_of(game: str, part: str) -> ModuleType | None:
    """A module of a built-in game's folder, such as `scene` or `encoding`. None for any other game."""
    return import_module(f"{BUILT_IN[game]}.{part}") if game in BUILT_IN else None


def _load_entry_point(game: str) -> type[Game]:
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
    cls = _game_in(found, game) if isinstance(found, ModuleType) else found
    if not (isinstance(cls, type) and issubclass(cls, Game) and getattr(cls, "name", None) == game):
        raise BadInputError(f'the entry point "{game}" must be a subclass of arena.games.Game with name = "{game}".')
    return cls


def _load_source(source: str, path: str) -> type[Game]:
    from importlib.machinery import ModuleSpec, SourceFileLoader
    from traceback import extract_tb

    if known := _by_source.get(source):
        by_name[known.name], sys.modules[known.__module__].__file__ = known, path
        return known
    module = ModuleType(f"{FILE_MODULE_PREFIX}{abs(hash(source))}")
    module.__file__ = path
    module.__spec__ = ModuleSpec(module.__name__, SourceFileLoader(module.__name__, path))  # For tracebacks.
    sys.modules[module.__name__] = module  # Dataclasses look their module up.
    try:
        exec(compile(source, path, "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == path]
        where = f"{path}, line {lines[-1]}" if lines else path
        raise BadInputError(f"{where}: the game does not load: {type(error).__name__}: {error}") from None
    cls = _game_in(module, path)
    name = vars(cls).get("name")
    _check_name(name, f"{path}: give the class {cls.__name__}")
    by_name[cls.name] = _by_source[source] = cls
    return cls


def _check_name(name: object, advice: str) -> None:
    if not isinstance(name, str) or not name or name in BUILT_IN or is_game_file(name) or ":" in name:
        raise BadInputError(f'{advice} a name of its own, such as name = "my-game".')


def _game_in(module: ModuleType, origin: str) -> type[Game]:
    found = {
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Game) and value.__module__.startswith(module.__name__)
    }
    found = {cls for cls in found if not any(cls in other.__mro__[1:] for other in found)}
    if len(found) != 1:
        raise BadInputError(f"{origin}: it must define one subclass of arena.games.Game, and it defines {len(found)}.")
    return found.pop()
