"""`arena submit`."""

from pathlib import Path
from typing import Any

import click

from arena.api import League
from arena.cli.exits import CHECK_FAILED
from arena.cli.flags import PATH, file_flag, league_flag, setting_flags
from arena.cli.help import GroupedCommand
from arena.cli.progress import waiting
from arena.config.reading import read_given
from arena.config.settings import FOR_SUBMIT, Settings
from arena.contest.contest import Contest
from arena.coursework.recognition import own_bots_in
from arena.errors import BadInputError
from arena.league.bot_refs import BotRef
from arena.programs.source import Source
from arena.reports.submissions import format_class, format_submissions
from arena.text import escape_controls, escape_controls_in_lines
from arena.workbench.submission import bots_in, find_source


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
@click.option("--plain-http", is_flag=True, help="Let --to send your token to another machine unencrypted.")
@setting_flags(FOR_SUBMIT, param="Enter the bot with this value in turn.params. KEY=VALUE will do for one bot.")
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
    plain_http: bool,
    folder: Path,
    **settings: Any,
) -> None:
    """Check a bot, store this version and enter it. PATH is a script, a folder, a zip, or a folder of such bots.

    An earlier version, such as me@-1, is entered again. The check uses the contest's rules and limits, unless flags
    override them. A version that fails never replaces one that works, and the exit code is then 1.
    """
    league = League(folder)
    if system is not None:
        _refuse("--from makes a bot for each student", name=name, each=each, competitor=competitor, to=to)
        if len(paths) > 1:
            raise BadInputError(
                f"--from takes one export, and here are {len(paths)} paths. Give its zip or its folder."
            )
        with waiting("Checking") as note:
            report = league.submit_class(paths[0], system, roster=roster, force=force, progress=note, **settings)
        text, passed = format_class(report), report.passed
    elif roster:
        raise BadInputError("--roster is for a class's export. Add --from canvas, --from moodle or --from classroom.")
    elif len(bots := bots_in(paths, each, name) if to else own_bots_in(paths, folder, each, name, competitor)) > 1:
        _refuse(f"here are {len(bots)} bots, and only a single one can be named or uploaded", name=name, to=to)
        with waiting("Checking") as note:
            done = league.submit_all(paths, each=each, competitor=competitor, force=force, progress=note, **settings)
        text, passed = format_submissions(done), all(one.passed or one.status == "forced" for one in done)
    elif to:
        reason = "an upload goes by its token, and only the organiser can make an exception"
        _refuse(reason, competitor=competitor, force=force, allow=settings["allow"])
        text, passed = _upload(bots[0], name, to, token, plain_http, folder, **settings)
    else:
        with waiting(f"Checking {bots[0].name}") as note:
            one = league.submit(bots[0], name=name, competitor=competitor, force=force, progress=note, **settings)
        text, passed = f"{one}\n", one.passed or one.status == "forced"
    click.echo(text, nl=False)
    if not passed:
        raise click.exceptions.Exit(CHECK_FAILED)


def _upload(
    bot: Path,
    name: str | None,
    url: str,
    token: str | None,
    plain_http: bool,
    folder: Path,
    file: Path | None,
    **settings: Any,
) -> tuple[str, bool]:
    from arena.workbench.upload import upload

    given = read_given(settings, FOR_SUBMIT, file)
    given.settings.rules.load()

    def read(most_bytes: int) -> Source:
        contest = Contest(folder, given.flags | Settings({"bot_size": most_bytes}), given)
        source = find_source(bot, name, None, contest)
        ref = BotRef(source.name, text=str(bot))
        return contest.with_bots([ref]).equip(source, ref)

    with waiting("Waiting for the server") as note:
        answer = upload(read, url, token, note, plain_http, is_named=bool(name))
    return f"{escape_controls_in_lines(answer.report)}\n{escape_controls(answer.outcome)}\n", answer.passed


def _refuse(reason: str, **flags: object) -> None:
    if given := [flag for flag, value in flags.items() if value]:
        raise BadInputError(f"{reason}. Leave out --{given[0]}.")
