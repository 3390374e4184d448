"""Load the `choose` function of a Python bot that is given by its path or by a house bot's name."""

import os
import shlex
import sys
import tomllib
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from functools import cache
from pathlib import Path
from pkgutil import iter_modules
from runpy import run_path
from types import ModuleType
from typing import Any

from arena.errors import BadInputError
from arena.hints import unknown
from arena.shipped import HOUSE_BOTS, shipped
from arena.text import read_text
from arena_protocol import Turn, _bot

Choose = Callable[[Turn], Any]
# All bots share these modules.
_SHARED_MODULE_NAMES = sys.stdlib_module_names | {"arena", "arena_protocol", "__main__"}


def function_of(bot: Choose | str | os.PathLike[str]) -> Choose:
    """Return a bot's `choose` function, given the function itself, the bot's path, or the name of a house bot."""
    if callable(bot):
        return bot
    if not isinstance(bot, str | os.PathLike):
        raise BadInputError(f"{bot!r} is not a bot. Give its `choose` function, its path, or the name of a house bot.")
    if isinstance(bot, str) and bot in HOUSE_BOTS:
        return _load_house_bot(bot)
    path = Path(os.path.expanduser(bot))
    if isinstance(bot, str) and not (os.sep in bot or path.suffix or (bot and path.is_dir())):
        raise BadInputError(
            f"{unknown('house bot', bot, HOUSE_BOTS)} For a bot of your own, give its `choose` function or its path."
        )
    return _IsolatedBotScript(_find_main_script(path)).load()


def await_if_needed(returned: Any) -> Any:
    """Run an awaitable to completion and return its result. Return any other value unchanged."""
    if not hasattr(returned, "__await__"):
        return returned
    from concurrent.futures import ThreadPoolExecutor

    from arena_protocol._concurrent import event_loop

    with ThreadPoolExecutor(1) as thread:  # In Jupyter, the calling thread already has a running event loop.
        return thread.submit(event_loop().run_until_complete, returned).result()


@cache
def _load_house_bot(name: str) -> Choose:
    choose: Choose = run_path(str(shipped(f"bots/{name}.py")))["choose"]
    return choose


def _find_main_script(path: Path) -> Path:
    """Return the path of the bot's main Python script, given that script or the bot's directory."""
    if (manifest := path / "bot.toml").is_file() and (words := _read_manifest_command(manifest)):
        path = path / words[1] if words[0] in ("python", "python3") and words[1:] else manifest
    scripts = [
        entry for entry in (sorted(path.iterdir()) if path.is_dir() else [path]) if entry.suffix.lower() == ".py"
    ]
    named = [entry for entry in scripts if entry.stem.lower() in ("bot", "main")]
    for candidates in (named, [entry for entry in scripts if "play(" in read_text(entry)], scripts):
        if len(candidates) == 1:
            return candidates[0].absolute()
    raise BadInputError(
        f"{path}: cannot tell which Python script is the bot. Give the path of the script."
        " For a bot in another language, use `arena.compare`."
    )


def _read_manifest_command(manifest: Path) -> list[str]:
    """Return the words of the `command` in a bot.toml file, or an empty list if it has none."""
    try:
        command = {key.lower(): value for key, value in tomllib.loads(read_text(manifest)).items()}.get("command", [])
        return shlex.split(command) if isinstance(command, str) else [*map(str, command)]
    except (ValueError, TypeError, RecursionError) as error:
        raise BadInputError(f"{manifest}: cannot be read ({error}). Try the bot with `arena check`.") from None


class _IsolatedBotScript:
    """A bot's Python script, which runs in its own directory and with its own copies of its local modules.

    Two versions of a bot can therefore each import a helper module of the same name.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._directory = path, str(path.parent)
        packages = {entry.name for entry in path.parent.iterdir() if entry.is_dir() and any(entry.glob("*.py"))}
        self._local_module_names = (
            {module.name for module in iter_modules([self._directory])} | packages
        ) - _SHARED_MODULE_NAMES
        self._modules: dict[str, ModuleType] = {}

    def load(self) -> Choose:
        """Run the script as `__main__`, and return a wrapper of the function that it passes to `play`."""
        captured = _bot.captured = []
        arguments, sys.argv = sys.argv, [str(self._path)]
        try:
            with self._use_bot_directory_and_modules():
                run_path(str(self._path), run_name="__main__")
        except SystemExit as ending:
            if ending.code and not captured:
                raise BadInputError(f"{self._path.name} exited before it called play: {ending.code}") from None
        finally:
            _bot.captured, sys.argv = None, arguments
        if not captured:
            raise BadInputError(f"{self._path.name} did not call play(choose). End it with that, or give the function.")

        def choose(turn: Turn) -> Any:
            with self._use_bot_directory_and_modules():
                return await_if_needed(captured[0](turn))

        choose.__name__ = self._path.name
        return choose

    @contextmanager
    def _use_bot_directory_and_modules(self) -> Iterator[None]:
        """Switch to the bot's directory and its local modules for the duration of the block."""
        others = self._pop_local_modules()
        sys.modules.update(self._modules)
        sys.path.insert(0, self._directory)
        try:
            with chdir(self._directory):
                yield
        finally:
            sys.path.remove(self._directory)
            self._modules = self._pop_local_modules()
            sys.modules.update(others)

    def _pop_local_modules(self) -> dict[str, ModuleType]:
        """Remove from `sys.modules`, and return, every module that has the name of one of the bot's local modules."""
        if not any(name in sys.modules for name in self._local_module_names):
            return {}
        return {
            name: sys.modules.pop(name)
            for name in list(sys.modules)
            if name.partition(".")[0] in self._local_module_names
        }
