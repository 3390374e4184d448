"""`arena check-game`."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from arena.cli.exits import CHECK_FAILED
from arena.cli.flags import idle_league_flag, setting_flags
from arena.cli.progress import say, waiting
from arena.config.reading import Given, read_given
from arena.errors import BadInputError
from arena.games.outside.base import is_stepped
from arena.games.registry import find_game
from arena.text import counted, escape_controls, escape_controls_in_lines
from arena.workbench.game_check.check import check_game, rulesets_to_check
from arena.workbench.game_check.methods import misdeclared_methods


@click.command("check-game")
@click.argument("game")
@setting_flags(["players", "options"], players="Only this size of table. Default: smallest, usual and largest.")
@click.option("--games", type=click.IntRange(1), default=20, metavar="N", help="Games at each size. Default: 20.")
@click.option("--bot", metavar="PATH", help="For a game with its own referee: a bot with which to play whole games.")
@idle_league_flag
def command(games: int, bot: str | None, **settings: Any) -> None:
    """Play GAME at random and say what is wrong with it. GAME is a name or a file, as --game takes it.

    Nothing is recorded. The exit code is 1 if the game fails.
    """
    given = read_given(settings, settings)
    rules = given.flags.rules
    with redirect_stdout(sys.stderr):  # The game's own prints are no part of the result.
        game = find_game(rules.game)
    if not is_stepped(game):
        return _check_referee(given, bot, games)
    if bot is not None:
        raise BadInputError(f"{game.name} is checked with random moves, and needs no bot. Leave out --bot.")
    _fail_if_any(game.name, game.name, list(misdeclared_methods(game)))
    with redirect_stdout(sys.stderr):
        rulesets = rulesets_to_check(rules)
    for ruleset in rulesets:
        with redirect_stdout(sys.stderr), waiting(f"Checking {ruleset}"):
            problems = check_game(ruleset, games)
        _fail_if_any(game.name, str(ruleset), problems)
        click.echo(escape_controls(f"{ruleset}: no problem in {counted(games, 'random game')}."))
    click.echo(escape_controls(f"{game.name} passed the check."))
    return None


def _check_referee(given: Given, bot: str | None, games: int) -> None:
    from arena.blocking import run_blocking
    from arena.contest.contest import Contest
    from arena.workbench.game_check.referee import check_referee

    contest = Contest(Path(os.devnull), given.flags, given)
    with waiting(f"Checking {contest.ruleset}"):
        report = run_blocking(lambda _: check_referee(contest, bot, (games + 1) // 2, say))
    _fail_if_any(contest.ruleset.game.name, str(contest.ruleset), report.problems)
    lines = [f"{contest.ruleset}: no problem in {counted(report.games, 'game')}."]
    lines += [*(f"Note: {note}" for note in report.notes), f"{contest.ruleset.game.name} passed the check."]
    click.echo(escape_controls_in_lines("\n".join(lines)))


def _fail_if_any(game: str, heading: str, problems: list[str]) -> None:
    if problems:
        click.echo(escape_controls(f"{heading}: {counted(len(problems), 'problem')}."))
        click.echo(escape_controls_in_lines("".join(f"\n- {problem}\n" for problem in problems)))
        click.echo(escape_controls(f"{game} failed the check."))
        raise click.exceptions.Exit(CHECK_FAILED)
