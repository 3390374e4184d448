"""The `arena rules` command, which describes a game to the author of a bot."""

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
@click.option("--actions", is_flag=True, help="List every action that the game has, with its number.")
@file_flag
@league_flag
def command(name: str | None, actions: bool, file: Path | None, folder: Path, **settings: Any) -> None:
    """Show a game's options, the view that a bot gets of it, its actions and its events.

    GAME is a game's name or the path of its .py file. The default is the contest's game. The view and the actions
    depend on the number of players and on the options, so give --players and --set as you would to `arena run`.

    \b
    Examples:
      arena rules
      arena rules cover-cover --players 3 --actions
    """
    if name is not None:
        if settings["game"] not in (None, name):
            raise BadInputError(f'"{name}" and --game {settings["game"]} both name a game. Give one.')
        settings["game"] = name
    ruleset = open_contest(folder, read_given(settings, settings, file), keywords_in(RULES)).ruleset
    click.echo(escape_controls_in_lines("\n".join(catalogue_lines(ruleset) if actions else rulebook_lines(ruleset))))
