"""The flags that several commands share."""

import math
from collections.abc import Callable, Iterable
from datetime import date
from pathlib import Path
from typing import Any, TypeVar

import click

from arena.errors import BadInput
from arena.league.selection import Selection
from arena.publish.sheets import FORMATS
from arena.publish.standings import Anchor
from arena.tournament.definition import Definition, define
from arena.tournament.settings import SET_HELP, SETTINGS

F = TypeVar("F", bound=Callable[..., Any])
PATH = click.Path(path_type=Path, readable=False)  # We say ourselves what is wrong with a path.


def _stacked(*decorators: Callable[[F], F]) -> Callable[[F], F]:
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


def format_flag(function: F) -> F:
    """Passes `form`."""
    return click.option(
        "--format", "form", type=click.Choice(FORMATS, case_sensitive=False), default="table", help="Default: table."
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
    return _stacked(*options)


def definition(flags: dict[str, Any], file: Path | None = None, bots: Iterable[str] = ()) -> Definition:
    return define(file, {key: flags.get(key.replace("-", "_")) for key in SETTINGS}, flags.get("set", ()), bots)


def selection_flags(function: F) -> F:
    """Flags that choose tournaments. Gather them as `**flags`, for `selection`."""
    return _stacked(
        click.option("--game", metavar="NAME", help="Another game than that of the latest tournament."),
        click.option("--players", metavar="N", help="Another size of table."),
        click.option("--set", metavar="OPTION=VALUE", multiple=True, help="Other options of the game."),
        click.option("--tournament", type=int, metavar="N", help="Only this tournament; `arena status` lists them."),
        click.option(
            "--since", metavar="DATE", help="Only tournaments begun on this day or later, such as 2026-03-31."
        ),
        click.option("--through", metavar="DATE", help="Only tournaments begun on this day or earlier."),
    )(function)


def selection(flags: dict[str, Any]) -> Selection:
    def day(key: str) -> date | None:
        try:
            return flags[key] and date.fromisoformat(flags[key].strip())
        except ValueError:
            raise BadInput(f'--{key} takes a date as year-month-day, such as 2026-03-31, not "{flags[key]}".') from None

    asked = definition(flags)
    return Selection(
        asked.given.get("game"), asked["players"], asked.options, flags["tournament"], day("since"), day("through")
    )


def anchor_flag(function: F) -> F:
    """Passes `anchor`."""

    def parse(_context: click.Context, _flag: click.Parameter, text: str | None) -> Anchor | None:
        if text is None:
            return None
        name, _, elo = text.rpartition("=")
        try:
            if name.strip() and math.isfinite(float(elo)):
                return Anchor(name.strip(), float(elo))
        except ValueError:
            pass
        raise BadInput(f'--anchor takes NAME=ELO, such as --anchor random=1000, not "{text}".')

    return click.option(
        "--anchor", metavar="NAME=ELO", callback=parse, help="Fix one bot's rating, in place of a mean of 1500."
    )(function)
