"""The flags of the commands that show results: which tournaments, in what format, and on what scale."""

from collections.abc import Callable, Sequence

import click

from arena.cli.flags import F, options_flag, stacked
from arena.reports.tables import FORMATS


def format_flag(formats: Sequence[str] = FORMATS) -> Callable[[F], F]:
    """Passes `form`."""
    return click.option(
        "--format", "form", type=click.Choice(formats, case_sensitive=False), default="table", help="Default: table."
    )


def selection_flags(function: F) -> F:
    """Flags that choose tournaments. They are passed as the keywords of `League.standings`."""
    return stacked(
        click.option("--game", metavar="NAME", help="Another game than that of the latest tournament."),
        click.option("--players", metavar="N", help="Another size of table."),
        options_flag("Other options of the game."),
        click.option("--openings", metavar="N", help="Another number of random first decisions, or 0."),
        click.option("--tournament", type=int, metavar="N", help="Only this tournament; `arena status` lists them."),
        click.option(
            "--since", metavar="DATE", help="Only tournaments begun on this day or later, such as 2026-03-31."
        ),
        click.option("--through", metavar="DATE", help="Only tournaments begun on this day or earlier."),
    )(function)


def anchor_flag(function: F) -> F:
    help_text = "Fix a bot's rating, in place of a mean of 1500. Repeat it for groups that never met."
    return click.option("--anchor", metavar="NAME=ELO", multiple=True, help=help_text)(function)


def min_games_flag(function: F) -> F:
    help_text = "List only those with N games or more. The others' games still count."
    return click.option("--min-games", metavar="N", help=help_text)(function)


def details_flag(function: F) -> F:
    help_text = "With or without the head-to-head and seat tables. Default: those that fit."
    return click.option("--details/--brief", default=None, help=help_text)(function)


def rank_by_flag(function: F) -> F:
    help_text = "Rank by Elo from the places, or by mean score. Default: as the game says."
    return click.option("--rank-by", metavar="place|score", help=help_text)(function)


def time_flags(function: F) -> F:
    closes = 'The deadline for uploads, such as "2027-03-31 23:59 Europe/London". With no zone, it is this machine\'s.'
    return stacked(
        click.option("--closes", metavar="TIME", help=closes),
        click.option("--freeze", metavar="TIME", help="Show no tournament that began after this time."),
    )(function)


def title_flag(function: F) -> F:
    help_text = "The competition's name, on every page. Default: Arena."
    return click.option("--title", metavar="TEXT", default="Arena", help=help_text)(function)
