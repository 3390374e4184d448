"""Getting the `choose` function of a bot that is given by its name or its path."""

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
_SHARED = sys.stdlib_module_names | {"arena", "arena_protocol", "__main__"}  # These are never swapped.


def function_of(bot: Choose | str | os.PathLike[str]) -> Choose:
    if callable(bot):
        return bot
    if not isinstance(bot, str | os.PathLike):
        raise BadInputError(f"{bot!r} is not a bot. Give its `choose` function, its path, or the name of a house bot.")
    if isinstance(bot, str) and bot in HOUSE_BOTS:
        return _house_bot(bot)
    path = Path(os.path.expanduser(bot))
    if isinstance(bot, str) and not (os.sep in bot or path.suffix or (bot and path.is_dir())):
        raise BadInputError(
            f"{unknown('house bot', bot, HOUSE_BOTS)} For a bot of your own, give its `choose` function or its path."
        )
    return _Script(_script_of(path)).load()


def awaited(returned: Any) -> Any:
    """What an `async def` comes to, or else the value itself."""
    if not hasattr(returned, "__await__"):
        return returned
    from concurrent.futures import ThreadPoolExecutor

    from arena_protocol._concurrent import event_loop

    with ThreadPoolExecutor(1) as thread:  # In Jupyter, this thread has a running loop.
        return thread.submit(event_loop().run_until_complete, returned).result()


@cache
def _house_bot(name: str) -> Choose:
    choose: Choose = run_path(str(shipped(f"bots/{name}.py")))["choose"]
    return choose


def _script_of(path: Path) -> Path:
    if (manifest := path / "bot.toml").is_file() and (words := _command_in(manifest)):
        path = path / words[1] if words[0] in ("python", "python3") and words[1:] else manifest
    scripts = [one for one in (sorted(path.iterdir()) if path.is_dir() else [path]) if one.suffix.lower() == ".py"]
    named = [one for one in scripts if one.stem.lower() in ("bot", "main")]
    for candidates in (named, [one for one in scripts if "play(" in read_text(one)], scripts):
        if len(candidates) == 1:
            return candidates[0].absolute()
    raise BadInputError(f"{path}: not one Python bot. Give the path of its script; `arena.compare` plays any bot.")


def _command_in(manifest: Path) -> list[str]:
    try:
        command = {key.lower(): value for key, value in tomllib.loads(read_text(manifest)).items()}.get("command", [])
        return shlex.split(command) if isinstance(command, str) else [*map(str, command)]
    except (ValueError, TypeError, RecursionError) as error:
        raise BadInputError(f"{manifest}: cannot be read ({error}). Try the bot with `arena check`.") from None


class _Script:
    """It runs in its own folder and with its own modules, so that two versions of a bot share no helper by its name."""

    def __init__(self, path: Path) -> None:
        self._path, self._folder = path, str(path.parent)
        packages = {one.name for one in path.parent.iterdir() if one.is_dir() and any(one.glob("*.py"))}
        self._names = ({module.name for module in iter_modules([self._folder])} | packages) - _SHARED
        self._modules: dict[str, ModuleType] = {}

    def load(self) -> Choose:
        """Run it as a script, up to its call of `play`."""
        captured = _bot.captured = []
        arguments, sys.argv = sys.argv, [str(self._path)]
        try:
            with self._entered():
                run_path(str(self._path), run_name="__main__")
        except SystemExit as ending:
            if ending.code and not captured:
                raise BadInputError(f"{self._path.name} exited before it called play: {ending.code}") from None
        finally:
            _bot.captured, sys.argv = None, arguments
        if not captured:
            raise BadInputError(f"{self._path.name} did not call play(choose). End it with that, or give the function.")

        def choose(turn: Turn) -> Any:
            with self._entered():
                return awaited(captured[0](turn))

        choose.__name__ = self._path.name
        return choose

    @contextmanager
    def _entered(self) -> Iterator[None]:
        others = self._take_modules()
        sys.modules.update(self._modules)
        sys.path.insert(0, self._folder)
        try:
            with chdir(self._folder):
                yield
        finally:
            sys.path.remove(self._folder)
            self._modules = self._take_modules()
            sys.modules.update(others)

    def _take_modules(self) -> dict[str, ModuleType]:
        if not any(name in sys.modules for name in self._names):
            return {}
        return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in self._names}
