"""The flags that name the league and set up play."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from arena.config.settings import FOR_GAMES, SETTINGS
from arena.reports.tables import FORMATS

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
    """Accept and ignore --league, which a script may give to every command."""
    return click.option("--league", hidden=True, expose_value=False)(function)


def file_flag(function: F) -> F:
    """Passes `file`."""
    return click.option("--file", type=PATH, metavar="FILE.toml", help="Take settings from a tournament file.")(
        function
    )


def setting_flags(keywords: Collection[str], **helps: str) -> Callable[[F], F]:
    """Add a flag for each of these settings, passed by its keyword. `helps` replace the usual descriptions."""
    options = []
    for keyword, setting in SETTINGS.items():
        if keyword in keywords:
            how: dict[str, Any] = {"metavar": setting.metavar, "multiple": setting.repeats}
            if not setting.metavar:
                how = {"is_flag": True, "default": None}
            elif setting.metavar.startswith("["):  # The value may be left out.
                how |= {"is_flag": False, "flag_value": "on"}
            options.append(
                click.option(f"--{setting.key}", keyword, help=helps.get(keyword, setting.help_with_default), **how)
            )
    return stacked(*options)


def format_flag(formats: Sequence[str] = FORMATS) -> Callable[[F], F]:
    """Passes `form`."""
    choice = click.Choice(formats, case_sensitive=False)
    return click.option("--format", "form", type=choice, default="table", help="Default: table.")


def selection_flags(function: F) -> F:
    """Add the flags that choose a table and its tournaments, as the keywords of `League.games`."""
    another = dict.fromkeys(FOR_GAMES, "Show the table that has this value, in place of the contest's.")
    return stacked(
        setting_flags(FOR_GAMES, **another),
        click.option("--tournament", type=int, metavar="N", help="Only this tournament; `arena status` lists them."),
        click.option("--since", metavar="DATE", help="Only tournaments begun on or after a day, such as 2026-03-31."),
        click.option("--through", metavar="DATE", help="Only tournaments begun on or before this day."),
    )(function)


def against_flag(function: F) -> F:
    help_text = "An opponent; repeat it for more. Default: tactician and greedy, or with two players each other."
    return click.option("--against", metavar="BOT", multiple=True, help=help_text)(function)


def details_flag(function: F) -> F:
    help_text = "With or without the head-to-head and seat tables. Default: those that fit."
    return click.option("--details/--brief", default=None, help=help_text)(function)
