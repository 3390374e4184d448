"""The `arena check-game` command, which tests a game's code."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from arena.cli.exits import CHECK_FAILED
from arena.cli.flags import ignored_league_flag, setting_flags
from arena.cli.progress import say, waiting
from arena.config.reading import Given, read_given
from arena.errors import BadInputError
from arena.games.outside.base import is_stepped
from arena.games.registry import find_game
from arena.text import counted, escape_controls, escape_controls_in_lines
from arena.workbench.game_check.check import check_game, misdeclared_methods, rulesets_to_check


@click.command("check-game")
@click.argument("game")
@setting_flags(
    ["players", "options"],
    players="Test only games with N players. Default: the game's minimum, default and maximum numbers of players.",
)
@click.option(
    "--games",
    type=click.IntRange(1),
    default=20,
    metavar="N",
    help="The number of games to play with each number of players. Default: 20.",
)
@click.option(
    "--bot",
    metavar="PATH",
    help="Play whole games with the bot at this path. This is only for a game that has its own referee program, which"
    " Arena cannot play with random moves.",
)
@ignored_league_flag
def command(games: int, bot: str | None, **settings: Any) -> None:
    """Test a game's code by playing it with random moves, and report any problems.

    GAME is a game's name or the path of its file, in any form that `arena run --game` accepts. Nothing is recorded. The
    exit code is 1 if the game fails the check.

    \b
    Examples:
      arena check-game mygame.py
      arena check-game mygame.py --players 3 --games 100
    """
    given = read_given(settings, settings)
    rules = given.flags.rules
    with redirect_stdout(sys.stderr):  # Keep whatever the game prints out of the command's result.
        game = find_game(rules.game)
    if not is_stepped(game):
        return _check_game_with_own_referee(given, bot, games)
    if bot is not None:
        raise BadInputError(f"{game.name} is checked with random moves, and needs no bot. Leave out --bot.")
    _exit_if_problems_found(game.name, game.name, list(misdeclared_methods(game)))
    with redirect_stdout(sys.stderr):
        rulesets = rulesets_to_check(rules)
    for ruleset in rulesets:
        with redirect_stdout(sys.stderr), waiting(f"Checking {ruleset}"):
            problems = check_game(ruleset, games)
        _exit_if_problems_found(game.name, str(ruleset), problems)
        click.echo(escape_controls(f"{ruleset}: no problem in {counted(games, 'random game')}."))
    click.echo(escape_controls(f"{game.name} passed the check."))
    return None


def _check_game_with_own_referee(given: Given, bot: str | None, games: int) -> None:
    """Test a game that has its own referee program, and print the result."""
    from arena.blocking import run_blocking
    from arena.contest.contest import Contest
    from arena.workbench.game_check.referee import check_referee

    contest = Contest(Path(os.devnull), given.flags, given)
    with waiting(f"Checking {contest.ruleset}"):
        report = run_blocking(lambda _: check_referee(contest, bot, (games + 1) // 2, say))
    _exit_if_problems_found(contest.ruleset.game.name, str(contest.ruleset), report.problems)
    lines = [f"{contest.ruleset}: no problem in {counted(report.games, 'game')}."]
    lines += [*(f"Note: {note}" for note in report.notes), f"{contest.ruleset.game.name} passed the check."]
    click.echo(escape_controls_in_lines("\n".join(lines)))


def _exit_if_problems_found(game: str, heading: str, problems: list[str]) -> None:
    """Print the problems and exit with the code for a failed check. Do nothing if there are no problems."""
    if problems:
        click.echo(escape_controls(f"{heading}: {counted(len(problems), 'problem')}."))
        click.echo(escape_controls_in_lines("".join(f"\n- {problem}\n" for problem in problems)))
        click.echo(escape_controls(f"{game} failed the check."))
        raise click.exceptions.Exit(CHECK_FAILED)
