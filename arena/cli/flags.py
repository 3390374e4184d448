"""The flags that name the league and set up play."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from arena.config.settings import SET_HELP, SETTINGS

F = TypeVar("F", bound=Callable[..., Any])
PATH = click.Path(path_type=Path, readable=False)  # We say ourselves what is wrong with a path.


def stacked(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def league_flag(function: F) -> F:
    """Passes `folder`."""
    help_text = "The league's folder. Default: $ARENA_LEAGUE, else ./league."
    return click.option(
        "--league", "folder", type=PATH, metavar="DIR", envvar="ARENA_LEAGUE", default="league", help=help_text
    )(function)


def idle_league_flag(function: F) -> F:
    """For a command that needs no league. A script may give --league to every command."""
    return click.option("--league", hidden=True, expose_value=False)(function)


def file_flag(function: F) -> F:
    """Passes `file`."""
    return click.option(
        "--file", type=PATH, metavar="FILE.toml", help="Take the ruleset and limits from a tournament file."
    )(function)


def setting_flags(keywords: type, **helps: str) -> Callable[[F], F]:
    """A flag for each of a call's keywords, and passed by that keyword. `helps` replace the usual words."""
    options = []
    for setting in SETTINGS.values():
        if setting.keyword in keywords.__annotations__:
            help_text = helps.get(setting.keyword, setting.help_with_default)
            names = f"--{setting.key}", setting.keyword
            how: dict[str, Any] = (
                {"metavar": setting.metavar} if setting.metavar else {"is_flag": True, "default": None}
            )
            options.append(click.option(*names, multiple=setting.repeats, help=help_text, **how))
        if setting.keyword == "players":
            options.append(options_flag(helps.get("options", SET_HELP)))
    return stacked(*options)


def options_flag(help_text: str) -> Callable[[F], F]:
    return click.option("--set", "options", metavar="OPTION=VALUE", multiple=True, help=help_text)
