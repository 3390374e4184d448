"""Telling a failure of a game's code from one of Arena's."""

import traceback

from arena.games.game import Game, GameContractError
from arena.games.registry import FILE_MODULE_PREFIX


def explain_crash(error: BaseException) -> str:
    """What to say of an error that nothing expected."""
    if isinstance(error, GameContractError):
        return f"the game is unsound, and no bot is charged for it: {error} Run `arena check-game`."
    if comes_from_a_game(error):
        trace = "".join(traceback.format_exception(error, limit=-3))
        return f"the game's code failed, and no bot is charged for it:\n{trace.rstrip()}"
    trace = "".join(traceback.format_exception(error))
    return f"an error in Arena itself, and no bot is charged for it. Please report this:\n{trace.rstrip()}"


def comes_from_a_game(error: BaseException) -> bool:
    """A method with the wrong parameters fails in its caller, so the rules core, which calls them, counts too."""
    return any(
        str(frame.f_globals.get("__name__")).startswith(("arena.games.", FILE_MODULE_PREFIX))
        or isinstance(frame.f_locals.get("self"), Game)
        for frame, _ in traceback.walk_tb(error.__traceback__)
    )
