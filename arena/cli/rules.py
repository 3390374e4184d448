"""`arena rules`."""

from pathlib import Path
from typing import Any

import click

from arena.cli.flags import file_flag, idle_league_flag, setting_flags
from arena.config.keywords import RulesKeywords
from arena.config.reading import configure
from arena.errors import BadInputError
from arena.text import escape_controls_in_lines
from arena.workbench.rulebook import catalogue_lines, rulebook_lines


@click.command("rules")
@click.argument("name", metavar="[GAME]", required=False)
@setting_flags(RulesKeywords)
@click.option("--actions", is_flag=True, help="List the whole catalogue of actions, with their numbers.")
@file_flag
@idle_league_flag
def command(name: str | None, actions: bool, file: Path | None, **settings: Any) -> None:
    """Show the options, view, actions and events of GAME: a name, a .py file, or openspiel:NAME.

    The view and the actions depend on the ruleset, so give --players and --set as you would to `arena run`.
    """
    if name is not None:
        if settings["game"] not in (None, name):
            raise BadInputError(f'"{name}" and --game {settings["game"]} both name a game. Give one.')
        settings["game"] = name
    ruleset = configure(settings, file).rules.load()
    click.echo(escape_controls_in_lines("\n".join(catalogue_lines(ruleset) if actions else rulebook_lines(ruleset))))
