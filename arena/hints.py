"""Helpers that word a message for its reader.

The same advice names a flag for a user of the `arena` command, a keyword for a caller in Python, and a page for a
visitor to the site.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from arena.errors import BadInputError

in_command = ContextVar("in_command", default=False)  # True while the `arena` command is running.
_is_message_for_site = ContextVar("on_site", default=False)
_IRREGULAR_FLAG_NAMES_BY_KEYWORD = {"duration": "for", "options": "set"}


def flag_name(keyword: str) -> str:
    """Return the flag for a Python keyword, without its dashes. This is also its key in a tournament file."""
    return _IRREGULAR_FLAG_NAMES_BY_KEYWORD.get(keyword, keyword.replace("_", "-"))


def hint(command: str, python: str) -> str:
    """Return the first text if the `arena` command is running, or the second if Arena was called from Python."""
    return command if in_command.get() else python


@contextmanager
def for_the_site() -> Iterator[None]:
    """Make the messages that are built within the block suit the site's visitors, who may not have Arena installed.

    See `pointer`.
    """
    token = _is_message_for_site.set(True)
    try:
        yield
    finally:
        _is_message_for_site.reset(token)


def pointer(usual: str, on_site: str = "") -> str:
    """Return `usual`, a text that names a command or a setting, or return `on_site` if the message is for the site."""
    return on_site if _is_message_for_site.get() else usual


def argument(text: object) -> str:
    """Quote a value so that the user can paste it: for the shell in a command, or as a string literal in Python."""
    from shlex import quote  # Imported late, because bots import this module and their start-up is timed.

    return hint(quote(str(text)), repr(str(text)))


def setting(keyword: str, value: object = None) -> str:
    """Format a setting as the user would type it: `--move-time 0.1` in a command, or `move_time=0.1` in Python.

    With no value, return only the setting's name.
    """
    flag = f"--{flag_name(keyword)}"
    if value is None:
        return hint(flag, f"`{keyword}`")
    return hint(flag if value is True else f"{flag} {argument(value)}", f"{keyword}={value!r}")


def game_options(options: Mapping[str, object]) -> str:
    """Format a game's options as the user would type them.

    The result is like `--set rules=advanced` in a command, and `options={'rules': 'advanced'}` in Python.
    """
    flags = " ".join(f"--set {argument(f'{key}={value}')}" for key, value in options.items())
    return hint(flags, f"options={options}")


def unknown(what: str, given: object, known: Iterable[str]) -> BadInputError:
    """Return an error for an unknown name, which suggests the closest known name or lists the choices.

    `what` is the kind of thing that was named, such as "bot".
    """
    from difflib import get_close_matches

    names = {name.lower(): name for name in known}
    if nearest := get_close_matches(str(given).lower(), names, n=1):
        advice = f'Did you mean "{names[nearest[0]]}"?'
    elif names:
        between = "; " if any("," in name for name in names) else ", "
        advice = f"Choose from: {between.join(list(names.values())[:40])}."
    else:
        advice = "There are none to choose from."
    return BadInputError(f'unknown {what} "{given}". {advice}')


def plain_name(name: object) -> str:
    """Normalise a name for matching: strip spaces, use lower case, and turn underscores into hyphens."""
    return str(name).strip().lower().replace("_", "-")


def match_name(what: str, given: object, known: Mapping[str, object] | tuple[str, ...]) -> str:
    """Return the known name that matches `given`, ignoring letter case and treating `_` as `-`.

    Raise `BadInputError` if none matches.
    """
    for name in known:
        if plain_name(name) == plain_name(given):
            return name
    raise unknown(what, given, known)


def missing_extra(what: str, extra: str) -> BadInputError:
    """Return an error which says that a feature needs one of Arena's optional extras, and how to install it."""
    return BadInputError(
        f'{what} needs the extra "{extra}". In a clone of Arena, run: pip install ".[{extra}]"\n'
        f'Or, if you installed Arena with uv: uv tool install ".[{extra}]"'
    )
