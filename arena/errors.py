"""The two ways in which Arena stops. A bot's fault is neither: it is part of a game's record."""

from collections.abc import Iterable


class BadInputError(ValueError):
    """Something that the user gave is wrong. The message names the cause and the fix. Exit code 2."""


BadInput = BadInputError  # Leagues hold copies of the house bot `search`, which imports it by this name.


class HarnessError(RuntimeError):
    """Arena, a game's code or the machine failed. It is never scored against a bot. Exit code 3."""


def unknown(what: str, given: object, known: Iterable[str]) -> BadInputError:
    """The error for a name that is not among the known ones, with the nearest of them."""
    from difflib import get_close_matches  # Bots import this module, and their start-up is timed.

    names = {name.lower(): name for name in known}
    if nearest := get_close_matches(str(given).lower(), names, n=1):
        hint = f'Did you mean "{names[nearest[0]]}"?'
    elif names:
        hint = f"Choose from: {', '.join(list(names.values())[:30])}."
    else:
        hint = "There are none to choose from."
    return BadInputError(f'unknown {what} "{given}". {hint}')


def missing_extra(what: str, extra: str) -> BadInputError:
    return BadInputError(f'{what} needs the extra "{extra}". In a clone of Arena, run: pip install ".[{extra}]"')


def first_of(error: BaseException) -> BaseException:
    """The error itself, out of the groups in which Trio wraps it."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
