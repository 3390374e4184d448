"""`arena check`."""

from pathlib import Path
from typing import Any

import click

from arena.cli import CHECK_FAILED
from arena.cli.flags import definition, file_flag, league_flag, setting_flags
from arena.cli.setting_up import bench, hidden_paths, preparer_for, warn_of_gaps
from arena.league.field import mention
from arena.referee.worker import Worker
from arena.tournament.settings import LIMITS, RULES
from arena.workbench.checkup import Trial, check_bot


@click.command("check")
@click.argument("bot")
@setting_flags(*RULES, "seed", *LIMITS, "packages")
@file_flag
@league_flag
def command(bot: str, file: Path | None, folder: Path, **flags: Any) -> None:
    """Play a few games and say what is wrong with BOT: a path, a submitted name or a house bot.

    Nothing is recorded. The exit code is 1 if the bot fails.
    """
    asked = definition(flags, file)
    asked.rules.load()
    hidden = hidden_paths(folder, file)
    with bench(folder) as (league, cache), Worker() as worker:
        source = mention(bot, league, entering=False).source(league)
        warn_of_gaps(asked["sandbox"])
        trial = Trial(asked.rules, asked.limits, hidden, asked["seed"] or Trial.seed)
        checkup = check_bot(source, trial, preparer_for(cache, asked, hidden), worker)
    click.echo(checkup)
    if not checkup.passed:
        raise click.exceptions.Exit(CHECK_FAILED)
