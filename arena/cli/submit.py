"""`arena submit`."""

from pathlib import Path
from typing import Any

import click

from arena.api import League
from arena.cli.exits import CHECK_FAILED
from arena.cli.flags import PATH, file_flag, league_flag, setting_flags
from arena.cli.progress import ProgressDisplay, say
from arena.config.keywords import BotKeywords
from arena.config.reading import configure
from arena.errors import BadInputError
from arena.reports.submissions import format_submissions
from arena.text import escape_controls, escape_controls_in_lines
from arena.workbench.submission import bots_in, read_bot


@click.command("submit")
@click.argument("paths", metavar="PATH...", type=PATH, nargs=-1, required=True)
@click.option("--name", metavar="NAME", help="The bot's name. Default: that of its file or folder.")
@click.option(
    "--each", is_flag=True, help="Everything in the folder is a bot of its own. Default: told from its files."
)
@click.option("--to", metavar="URL", help="Upload it to a hosted competition.")
@click.option("--token", metavar="TOKEN", envvar="ARENA_TOKEN", help="Your token, for --to. Default: $ARENA_TOKEN.")
@setting_flags(BotKeywords)
@file_flag
@league_flag
def command(
    paths: tuple[Path, ...],
    name: str | None,
    each: bool,
    to: str | None,
    token: str | None,
    file: Path | None,
    folder: Path,
    **settings: Any,
) -> None:
    """Check a bot, store this version and enter it. PATH is a script, a folder, a zip, or a folder of such bots.

    Unless flags say otherwise, the check uses the ruleset and limits of the league's latest tournament. A version
    that fails never replaces one that works, and the exit code is then 1.
    """
    bots = bots_in(paths, each, name)
    if len(bots) > 1 and (name or to):
        flag = "--name" if name else "--to"
        raise BadInputError(f"{flag} is for one bot, and here are {len(bots)}. Submit them one by one.")
    config = configure(settings, file)
    if to:
        from arena.workbench.upload import upload

        config.rules.load()
        if settings["allow"]:
            raise BadInputError("an upload cannot allow itself anything. Leave out --allow, and ask the organiser.")
        answer = upload(lambda most_bytes: read_bot(bots[0], most_bytes, name), to, token, say)
        click.echo(f"{escape_controls_in_lines(answer.report)}\n{escape_controls(answer.outcome)}")
        passed = answer.passed
    elif len(bots) == 1:
        submission = League(folder).submit(
            read_bot(bots[0], config.bot_size, name), file=config, progress=ProgressDisplay()
        )
        click.echo(submission)
        passed = submission.passed
    else:
        submissions = League(folder).submit_all(paths, each=each, file=file, progress=ProgressDisplay(), **settings)
        click.echo(format_submissions(submissions), nl=False)
        passed = all(submission.passed for submission in submissions)
    if not passed:
        raise click.exceptions.Exit(CHECK_FAILED)
