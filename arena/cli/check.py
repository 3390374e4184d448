"""`arena check`."""

from pathlib import Path
from typing import Any

import click

from arena.cli import CHECK_FAILED
from arena.cli.flags import definition, file_flag, league_flag, setting_flags
from arena.config.settings import LIMITS, RULES
from arena.league.bot_refs import find_bot
from arena.tournament.conditions import bench, hidden_paths, preparer_for, warn_of_gaps
from arena.workbench.bot_check import Conditions, check_bot
from arena.workers.worker import Worker


@click.command("check")
@click.argument("bot")
@setting_flags(*RULES, "seed", *LIMITS, "packages")
@file_flag
@league_flag
def command(bot: str, file: Path | None, folder: Path, **flags: Any) -> None:
    """Play a few games and say what is wrong with BOT: a path, a submitted name or a house bot.

    Nothing is recorded. The exit code is 1 if the bot fails.
    """
    config = definition(flags, file)
    config.rules.load()
    hidden = hidden_paths(folder, file)
    with bench(folder) as (league, cache), Worker() as worker:
        source = find_bot(bot, league, entering=False).source(league)
        warn_of_gaps(config["sandbox"])
        conditions = Conditions(config.rules, config.limits, hidden, config["seed"] or Conditions.seed)
        report = check_bot(source, conditions, preparer_for(cache, config, hidden), worker)
    click.echo(report)
    if not report.passed:
        raise click.exceptions.Exit(CHECK_FAILED)
