"""The flags of the commands that show results: which tournaments, in what format, and from what anchor."""

import math
from datetime import date
from typing import Any

import click

from arena.cli.flags import F, definition, stacked
from arena.errors import BadInputError
from arena.reports.tables import FORMATS
from arena.standings.selection import Anchor, Selection


def format_flag(function: F) -> F:
    """Passes `form`."""
    return click.option(
        "--format", "form", type=click.Choice(FORMATS, case_sensitive=False), default="table", help="Default: table."
    )(function)


def selection_flags(function: F) -> F:
    """Flags that choose tournaments. Gather them as `**flags`, for `selection`."""
    return stacked(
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
            raise BadInputError(
                f'--{key} takes a date as year-month-day, such as 2026-03-31, not "{flags[key]}".'
            ) from None

    config = definition(flags)
    return Selection(
        config.given.get("game"), config["players"], config.options, flags["tournament"], day("since"), day("through")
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
        raise BadInputError(f'--anchor takes NAME=ELO, such as --anchor random=1000, not "{text}".')

    return click.option(
        "--anchor", metavar="NAME=ELO", callback=parse, help="Fix one bot's rating, in place of a mean of 1500."
    )(function)
