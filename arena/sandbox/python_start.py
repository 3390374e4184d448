"""Running a bot's script as `python SCRIPT` would, in an interpreter that skipped `site` to start sooner.

If the script imports the kit, the kit is imported first, so that even the script's first print cannot corrupt the
protocol's stream. In a Kaggle game, any other script is a Kaggle agent, which the kit runs.

Arena also runs this file by its path, so it may import only the standard library and the kit.
"""

import builtins
import os
import sys


def run_script(arguments: list[str]) -> None:
    """Run a bot's script as `__main__`. `arguments` are the script's path and its command-line arguments."""
    sys.excepthook = _print_traceback_without_arena_frames
    sys.argv[:] = arguments
    script = arguments[0]
    with open(script, "rb") as file:
        code = compile(file.read(), script, "exec", dont_inherit=True)
    if "arena_protocol" in code.co_names:
        __import__("arena_protocol")
    vars(builtins).update(exit=sys.exit, quit=sys.exit)  # `site` would have added these.
    # The script's directory comes after the standard library, so that a script called random.py hides nothing. It comes
    # before the installed packages.
    given = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    sys.path[:] = [*(path for path in sys.path if path not in given), os.path.dirname(script), *given]
    if "ARENA_ALLOWED_MODULES" in os.environ:
        sys.meta_path.insert(0, _ForbiddenImportBlocker())
    module = sys.modules["__main__"] = type(sys)("__main__")
    module.__file__ = script
    if (kind := os.environ.get("ARENA_BOT_KIND")) == "kaggle" and "arena_protocol" not in code.co_names:
        from arena_protocol._kaggle import play_agent

        return play_agent(script, float(os.environ["ARENA_MOVE_TIME"]))
    if kind == "codingame":  # Many CodinGame bots never flush their output.
        sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    return exec(code, vars(module))


class _ForbiddenImportBlocker:
    """An import hook that stops a bot's own code from importing installed packages that the contest does not allow."""

    def __init__(self) -> None:
        self._allowed_modules = os.environ["ARENA_ALLOWED_MODULES"].split()
        self._site_directories = tuple(path + os.sep for path in os.environ["ARENA_SITE_FOLDERS"].split(os.pathsep))
        self._bot_directories = (os.path.dirname(sys.argv[0]) + os.sep, os.getcwd() + os.sep)

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        """Raise `ModuleNotFoundError` for a forbidden import. Leave every other import to Python's usual finders."""
        from _frozen_importlib_external import PathFinder

        if path is not None or name in self._allowed_modules:
            return
        caller = sys._getframe(1)
        while caller.f_back and caller.f_globals.get("__name__", "").startswith(("importlib", "_frozen_importlib")):
            caller = caller.f_back
        if caller.f_code.co_filename.startswith(self._bot_directories) and (spec := PathFinder.find_spec(name)):
            place = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
            if place.startswith(self._site_directories):
                raise ModuleNotFoundError(f"No module named {name!r} among the allowed packages", name=name)


def _print_traceback_without_arena_frames(kind: type[BaseException], error: BaseException, frames: object) -> None:
    first = error.__traceback__
    while first and first.tb_frame.f_code.co_filename != sys.argv[0]:
        first = first.tb_next
    last = first
    while last and last.tb_next and last.tb_next.tb_frame.f_globals is not globals():
        last = last.tb_next
    if last:
        last.tb_next = None
    sys.__excepthook__(kind, error.with_traceback(first), first)


if __name__ == "__main__":
    run_script(sys.argv[1:])
