"""Runs a bot's script as `python SCRIPT` would, in an interpreter that skipped `site` to start sooner.

If the script imports the kit, the kit is imported first, so that even the script's first print stays off the wire.
In a Kaggle game, any other script is an agent, which the kit runs.
"""

import builtins
import os
import sys


def run_script(arguments: list[str]) -> None:
    sys.excepthook = _without_our_frames
    sys.argv[:] = arguments
    script = arguments[0]
    with open(script, "rb") as file:
        code = compile(file.read(), script, "exec", dont_inherit=True)
    if "arena_protocol" in code.co_names:
        __import__("arena_protocol")
    vars(builtins).update(exit=sys.exit, quit=sys.exit)  # `site` would have added these.
    # After the standard library, so that a script called random.py hides nothing, and before the installed packages.
    given = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    sys.path[:] = [*(path for path in sys.path if path not in given), os.path.dirname(script), *given]
    if "ARENA_ALLOWED_MODULES" in os.environ:
        sys.meta_path.insert(0, _AllowedPackages())
    module = sys.modules["__main__"] = type(sys)("__main__")
    module.__file__ = script
    if (kind := os.environ.get("ARENA_BOT_KIND")) == "kaggle" and "arena_protocol" not in code.co_names:
        from arena_protocol._kaggle import play_agent

        return play_agent(script, float(os.environ["ARENA_MOVE_TIME"]))
    if kind == "codingame":  # Many of its bots never flush.
        sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    return exec(code, vars(module))


class _AllowedPackages:
    """An import hook that refuses the bot's own code any other package that is installed beside Arena."""

    def __init__(self) -> None:
        self._allowed = os.environ["ARENA_ALLOWED_MODULES"].split()
        self._installed = tuple(path + os.sep for path in os.environ["ARENA_SITE_FOLDERS"].split(os.pathsep))
        self._bot = (os.path.dirname(sys.argv[0]) + os.sep, os.getcwd() + os.sep)

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        from _frozen_importlib_external import PathFinder

        if path is not None or name in self._allowed:
            return
        caller = sys._getframe(1)
        while caller.f_back and caller.f_globals.get("__name__", "").startswith(("importlib", "_frozen_importlib")):
            caller = caller.f_back
        if caller.f_code.co_filename.startswith(self._bot) and (spec := PathFinder.find_spec(name)):
            place = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
            if place.startswith(self._installed):
                raise ModuleNotFoundError(f"No module named {name!r} among the allowed packages", name=name)


def _without_our_frames(kind: type[BaseException], error: BaseException, frames: object) -> None:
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
