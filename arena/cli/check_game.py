"""`arena check-game`."""

import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any

import click

from arena.cli import CHECK_FAILED
from arena.cli.flags import definition, league_flag
from arena.config.settings import SET_HELP
from arena.errors import BadInputError
from arena.games import Ruleset
from arena.text import counted, escape_controls, escape_controls_in_lines
from arena.workbench.game_check import check_game


@click.command("check-game")
@click.argument("game")
@click.option("--players", metavar="N", help="Only this size of table. Default: the smallest, the usual, the largest.")
@click.option("--set", metavar="OPTION=VALUE", multiple=True, help=SET_HELP)
@click.option("--games", type=click.IntRange(1), default=20, metavar="N", help="Games at each size. Default: 20.")
@league_flag
def command(games: int, folder: Path, **flags: Any) -> None:
    """Play GAME at random and say what is wrong with its code. GAME is a .py file or a name.

    Nothing is recorded. The exit code is 1 if the game fails.
    """
    rules = definition(flags).rules
    with redirect_stdout(sys.stderr):  # The game's own prints are no part of the result.
        usual = rules.load()
    rulesets = [usual]
    if rules.players is None:
        for players in sorted({usual.game.min_players, usual.game.max_players} - {usual.players}):
            with suppress(BadInputError):  # The options need not fit every size of table.
                rulesets.append(Ruleset(usual.game, players, rules.options))
    for ruleset in rulesets:
        with redirect_stdout(sys.stderr):
            problems = check_game(ruleset, games)
        if problems:
            click.echo(escape_controls(f"{ruleset}: {counted(len(problems), 'problem')}."))
            click.echo(escape_controls_in_lines("".join(f"\n- {problem}\n" for problem in problems)))
            click.echo(escape_controls(f"{usual.game.name} failed the check."))
            raise click.exceptions.Exit(CHECK_FAILED)
        click.echo(escape_controls(f"{ruleset}: no problem in {counted(games, 'random game')}."))
    click.echo(escape_controls(f"{usual.game.name} passed the check."))
