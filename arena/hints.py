"""Telling users how to mend their input, in their terms: flags in a command, keywords in Python, pages on a site."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from arena.errors import BadInputError

in_command = ContextVar("in_command", default=False)  # The `arena` command sets it.
_on_site = ContextVar("on_site", default=False)
_FLAG_NAMES = {"duration": "for", "options": "set"}


def flag_name(keyword: str) -> str:
    """A keyword's flag without its dashes, which is also its key in a tournament file."""
    return _FLAG_NAMES.get(keyword, keyword.replace("_", "-"))


def hint(command: str, python: str) -> str:
    return command if in_command.get() else python


@contextmanager
def for_the_site() -> Iterator[None]:
    """What is worded within is for the site's readers, who need not have Arena."""
    token = _on_site.set(True)
    try:
        yield
    finally:
        _on_site.reset(token)


def pointer(usual: str, on_site: str = "") -> str:
    """Words that name a command or a setting, or what the site says in their place."""
    return on_site if _on_site.get() else usual


def argument(text: object) -> str:
    """As it is to be typed: quoted for the shell if it needs that, or as a string of Python's."""
    from shlex import quote  # Bots import this module, and their start-up is timed.

    return hint(quote(str(text)), repr(str(text)))


def setting(keyword: str, value: object = None) -> str:
    """`--move-time 0.1` in a command, and `move_time=0.1` in Python. The value may be left out."""
    flag = f"--{flag_name(keyword)}"
    if value is None:
        return hint(flag, f"`{keyword}`")
    return hint(flag if value is True else f"{flag} {argument(value)}", f"{keyword}={value!r}")


def game_options(options: Mapping[str, object]) -> str:
    """`--set rules=advanced` in a command, and `options={'rules': 'advanced'}` in Python."""
    flags = " ".join(f"--set {argument(f'{key}={value}')}" for key, value in options.items())
    return hint(flags, f"options={options}")


def unknown(what: str, given: object, known: Iterable[str]) -> BadInputError:
    """The error for a name that is not among the known ones, with the nearest of them."""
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
    return str(name).strip().lower().replace("_", "-")


def match_name(what: str, given: object, known: Mapping[str, object] | tuple[str, ...]) -> str:
    """The known name that was meant, whatever its letter case and its choice of hyphen or underscore."""
    for name in known:
        if plain_name(name) == plain_name(given):
            return name
    raise unknown(what, given, known)


def missing_extra(what: str, extra: str) -> BadInputError:
    return BadInputError(
        f'{what} needs the extra "{extra}". In a clone of Arena, run: pip install ".[{extra}]"\n'
        f'Or, if Arena is a tool of uv: uv tool install ".[{extra}]"'
    )
