"""`arena check-game`."""

import sys
from contextlib import redirect_stdout
from typing import Any

import click

from arena.cli.exits import CHECK_FAILED
from arena.cli.flags import idle_league_flag, setting_flags
from arena.cli.progress import waiting
from arena.config.reading import read_given
from arena.games.registry import find_game
from arena.text import counted, escape_controls, escape_controls_in_lines
from arena.workbench.game_check.check import check_game, rulesets_to_check
from arena.workbench.game_check.methods import misdeclared_methods


@click.command("check-game")
@click.argument("game")
@setting_flags(["players", "options"], players="Only this size of table. Default: smallest, usual and largest.")
@click.option("--games", type=click.IntRange(1), default=20, metavar="N", help="Games at each size. Default: 20.")
@idle_league_flag
def command(games: int, **settings: Any) -> None:
    """Play GAME at random and say what is wrong with its code. GAME is a .py file or a name.

    Nothing is recorded. The exit code is 1 if the game fails.
    """
    rules = read_given(settings, settings).flags.rules
    with redirect_stdout(sys.stderr):  # The game's own prints are no part of the result.
        game = find_game(rules.game)
    _fail_if_any(game.name, game.name, list(misdeclared_methods(game)))
    with redirect_stdout(sys.stderr):
        rulesets = rulesets_to_check(rules)
    for ruleset in rulesets:
        with redirect_stdout(sys.stderr), waiting(f"Checking {ruleset}"):
            problems = check_game(ruleset, games)
        _fail_if_any(game.name, str(ruleset), problems)
        click.echo(escape_controls(f"{ruleset}: no problem in {counted(games, 'random game')}."))
    click.echo(escape_controls(f"{game.name} passed the check."))


def _fail_if_any(game: str, heading: str, problems: list[str]) -> None:
    if problems:
        click.echo(escape_controls(f"{heading}: {counted(len(problems), 'problem')}."))
        click.echo(escape_controls_in_lines("".join(f"\n- {problem}\n" for problem in problems)))
        click.echo(escape_controls(f"{game} failed the check."))
        raise click.exceptions.Exit(CHECK_FAILED)
