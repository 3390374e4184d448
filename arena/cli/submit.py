"""`arena submit`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from arena.api import League
from arena.cli.exits import CHECK_FAILED
from arena.cli.flags import PATH, file_flag, league_flag, setting_flags
from arena.cli.help import GroupedCommand
from arena.cli.progress import say, waiting
from arena.config.keywords import BotKeywords
from arena.config.reading import configure
from arena.config.tournament import TournamentConfig
from arena.coursework.exports import system_by_its_names
from arena.errors import BadInputError
from arena.programs.source import Source
from arena.reports.submissions import format_class, format_submissions
from arena.text import escape_controls, escape_controls_in_lines
from arena.workbench.submission import bots_in, read_bot


@click.command("submit", cls=GroupedCommand)
@click.argument("paths", metavar="PATH...", type=PATH, nargs=-1, required=True)
@click.option("--name", metavar="NAME", help="The bot's name. Default: that of its file or folder.")
@click.option(
    "--each", is_flag=True, help="Everything in the folder is a bot of its own. Default: told from its files."
)
@click.option("--competitor", metavar="NAME", help="Whose bot it is. They are added if they are new.")
@click.option("--force", is_flag=True, help="Enter a bot even if it fails its check.")
@click.option("--from", "system", metavar="canvas|moodle|classroom", help="PATH is a class's export, zipped or not.")
@click.option(
    "--roster", type=PATH, metavar="FILE", help="For --from: a CSV file of the class, and perhaps its bots' names."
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
    competitor: str | None,
    force: bool,
    system: str | None,
    roster: Path | None,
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
    config = configure(settings, file)
    if system is not None:
        _refuse("--from makes a bot for each student", name=name, each=each, competitor=competitor, to=to)
        passed = _submit_class(League(folder), paths, system, roster, force, config)
    elif roster:
        raise BadInputError("--roster is for a class's export. Add --from canvas, --from moodle or --from classroom.")
    elif len(bots := _bots_in(paths, each, name)) > 1:
        _refuse(f"here are {len(bots)} bots, and only a single one can be named or uploaded", name=name, to=to)
        passed = _submit_all(League(folder), paths, each=each, competitor=competitor, force=force, file=config)
    elif to:
        reason = "an upload goes by its token, and only the organiser can make an exception"
        _refuse(reason, competitor=competitor, force=force, allow=settings["allow"])
        config.rules.load()
        passed = _upload(bots[0], name, to, token)
    else:
        bot = read_bot(bots[0], config.bot_size, name)
        passed = _submit_one(League(folder), bot, name=name, competitor=competitor, force=force, file=config)
    if not passed:
        raise click.exceptions.Exit(CHECK_FAILED)


def _bots_in(paths: Sequence[Path], each: bool, name: str | None) -> list[Path]:
    for path in paths:
        if found := system_by_its_names(path):
            say(
                f"Warning: {path} looks like a class's export. To get a bot for each student, and"
                f" to keep their names private, add --from {found}."
            )
    return bots_in(paths, each, name)


def _submit_one(league: League, bot: Source, **how: Any) -> bool:
    with waiting(f"Checking {bot.name}") as note:
        submission = league.submit(bot, progress=note, **how)
    click.echo(submission)
    return submission.passed or submission.status == "forced"


def _submit_all(league: League, paths: Sequence[Path], **how: Any) -> bool:
    with waiting("Checking") as note:
        submissions = league.submit_all(paths, progress=note, **how)
    click.echo(format_submissions(submissions), nl=False)
    return all(one.passed or one.status == "forced" for one in submissions)


def _submit_class(
    league: League, paths: Sequence[Path], system: str, roster: Path | None, force: bool, config: TournamentConfig
) -> bool:
    if len(paths) > 1:
        raise BadInputError(f"--from takes one export, and here are {len(paths)} paths. Give its zip or its folder.")
    with waiting("Checking") as note:
        report = league.submit_class(paths[0], system, roster=roster, force=force, file=config, progress=note)
    click.echo(format_class(report), nl=False)
    return report.passed


def _upload(bot: Path, name: str | None, url: str, token: str | None) -> bool:
    from arena.workbench.upload import upload

    with waiting("Waiting for the server") as note:
        answer = upload(lambda most_bytes: read_bot(bot, most_bytes, name), url, token, note)
    click.echo(f"{escape_controls_in_lines(answer.report)}\n{escape_controls(answer.outcome)}")
    return answer.passed


def _refuse(reason: str, **flags: object) -> None:
    if given := [flag for flag, value in flags.items() if value]:
        raise BadInputError(f"{reason}. Leave out --{given[0]}.")
