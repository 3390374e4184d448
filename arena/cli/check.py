"""The `arena check` command, which tests a bot in a few games."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from arena.blocking import run_blocking
from arena.cli.exits import CHECK_FAILED
from arena.cli.flags import GroupedCommand, file_flag, league_flag, setting_flags
from arena.cli.progress import waiting
from arena.config.reading import read_given
from arena.config.settings import FOR_CHECK
from arena.contest.contest import open_contest
from arena.workbench.bot_check.report import check


@click.command("check", cls=GroupedCommand)
@click.argument("bot")
@setting_flags(FOR_CHECK, seed="Any text, from which the deals are derived. Default: the same deals in every check.")
@file_flag
@league_flag
def command(bot: str, file: Path | None, folder: Path, **settings: Any) -> None:
    """Play a few games with BOT, and report its move times and any problems.

    BOT is the path of a bot's file or directory, the name of a submitted bot, or a house bot (one that comes with
    Arena). The games use the contest's rules and limits, unless flags override them. Nothing is recorded. The exit code
    is 1 if the bot fails the check.

    \b
    Examples:
      arena check me.py
      arena check me.py --players 2 --move-time 0.1
    """
    contest = open_contest(folder, read_given(settings, FOR_CHECK, file), FOR_CHECK)
    with waiting(f"Checking {bot}") as say:
        report = run_blocking(partial(check, bot, contest), say)
    click.echo(report)
    if not report.passed:
        raise click.exceptions.Exit(CHECK_FAILED)
