"""Decide whether an unexpected error came from a game's code or from Arena, and explain it to the user."""

import traceback

from arena.games.game import Game, GameContractError
from arena.games.registry import FILE_MODULE_PREFIX


def explain_crash(error: BaseException) -> str:
    """Return the message for an unexpected error, which says whether the game or Arena is at fault."""
    if isinstance(error, GameContractError):
        return f"the game's code has a bug, and no bot is charged for it: {error} Run `arena check-game`."
    if comes_from_a_game(error):
        trace = "".join(traceback.format_exception(error, limit=-3))
        return f"the game's code failed, and no bot is charged for it:\n{trace.rstrip()}"
    trace = "".join(traceback.format_exception(error))
    return f"an error in Arena itself, and no bot is charged for it. Please report this:\n{trace.rstrip()}"


def comes_from_a_game(error: BaseException) -> bool:
    """Return whether the error's traceback passes through a game's code.

    Frames in `arena.games` count too. If a game's method has the wrong parameters, the error is raised in the caller,
    which is in that package.
    """
    return any(
        str(frame.f_globals.get("__name__")).startswith(("arena.games.", FILE_MODULE_PREFIX))
        or isinstance(frame.f_locals.get("self"), Game)
        for frame, _ in traceback.walk_tb(error.__traceback__)
    )
