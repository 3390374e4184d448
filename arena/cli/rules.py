"""`arena rules`."""

from pathlib import Path
from typing import Any

import click

from arena.cli.flags import file_flag, league_flag, setting_flags
from arena.config.reading import read_given
from arena.config.settings import RULES, keywords_in
from arena.contest.contest import open_contest
from arena.errors import BadInputError
from arena.text import escape_controls_in_lines
from arena.workbench.rulebook import catalogue_lines, rulebook_lines


@click.command("rules")
@click.argument("name", metavar="[GAME]", required=False)
@setting_flags(keywords_in(RULES) - {"openings"})
@click.option("--actions", is_flag=True, help="List the whole catalogue of actions, with their numbers.")
@file_flag
@league_flag
def command(name: str | None, actions: bool, file: Path | None, folder: Path, **settings: Any) -> None:
    """Show the options, view, actions and events of the contest's game, or of GAME: a name or a .py file.

    The view and the actions depend on the ruleset, so give --players and --set as you would to `arena run`.
    """
    if name is not None:
        if settings["game"] not in (None, name):
            raise BadInputError(f'"{name}" and --game {settings["game"]} both name a game. Give one.')
        settings["game"] = name
    ruleset = open_contest(folder, read_given(settings, settings, file), keywords_in(RULES)).ruleset
    click.echo(escape_controls_in_lines("\n".join(catalogue_lines(ruleset) if actions else rulebook_lines(ruleset))))
