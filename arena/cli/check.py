"""`arena check`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from arena.blocking import run_blocking
from arena.cli.exits import CHECK_FAILED
from arena.cli.flags import file_flag, league_flag, setting_flags
from arena.cli.help import GroupedCommand
from arena.cli.progress import waiting
from arena.config.reading import read_given
from arena.config.settings import FOR_CHECK
from arena.contest.contest import open_contest
from arena.workbench.bot_check.report import check


@click.command("check", cls=GroupedCommand)
@click.argument("bot")
@setting_flags(FOR_CHECK)
@file_flag
@league_flag
def command(bot: str, file: Path | None, folder: Path, **settings: Any) -> None:
    """Play a few games and say what is wrong with BOT: a path, a submitted name or a house bot.

    Nothing is recorded. The exit code is 1 if the bot fails.
    """
    contest = open_contest(folder, read_given(settings, FOR_CHECK, file), FOR_CHECK)
    with waiting(f"Checking {bot}") as say:
        report = run_blocking(partial(check, bot, contest), say)
    click.echo(report)
    if not report.passed:
        raise click.exceptions.Exit(CHECK_FAILED)
