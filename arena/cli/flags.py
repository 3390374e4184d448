"""The flags that name the league and set up play."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

from arena.config.settings import SET_HELP, SETTINGS
from arena.config.tournament import TournamentConfig, define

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


def file_flag(function: F) -> F:
    """Passes `file`."""
    return click.option(
        "--file", type=PATH, metavar="FILE.toml", help="Take the ruleset and limits from a tournament file."
    )(function)


def setting_flags(*keys: str) -> Callable[[F], F]:
    """Flags for these settings, and with `game` also --set. Gather them as `**flags`, for `definition`."""
    options = []
    for setting in map(SETTINGS.__getitem__, keys):
        default = f" Default: {setting.default}." if setting.default else ""
        options.append(click.option(f"--{setting.key}", metavar=setting.metavar, help=setting.help + default))
        if setting.key == "players":
            options.append(click.option("--set", metavar="OPTION=VALUE", multiple=True, help=SET_HELP))
    return stacked(*options)


def definition(flags: dict[str, Any], file: Path | None = None, bots: Iterable[str] = ()) -> TournamentConfig:
    return define(file, {key: flags.get(key.replace("-", "_")) for key in SETTINGS}, flags.get("set", ()), bots)
