"""The `arena submit` command, which enters bots in the league or uploads one to a server."""

from pathlib import Path
from typing import Any

import click

from arena.api import League
from arena.cli.exits import CHECK_FAILED
from arena.cli.flags import PATH, GroupedCommand, file_flag, league_flag, setting_flags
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
@click.option(
    "--name", metavar="NAME", help="The name under which to enter the bot. Default: the name of its file or directory."
)
@click.option(
    "--each",
    is_flag=True,
    help="Treat every item in the directory PATH as a separate bot. Without this flag, Arena decides from the files"
    " whether the directory is one bot or several.",
)
@click.option(
    "--competitor",
    metavar="NAME",
    help="The competitor who owns the bot. A competitor who is new is added to the league. Arena treats a competitor's"
    " bot as untrusted code.",
)
@click.option("--force", is_flag=True, help="Enter the bot even if it fails its check.")
@click.option(
    "--from",
    "system",
    metavar="canvas|moodle|classroom",
    help="Treat PATH as a class's submissions, exported from this system as a zip file or a directory. One bot is"
    " entered for each student or group.",
)
@click.option(
    "--roster",
    type=PATH,
    metavar="FILE",
    help="With --from: a CSV file that lists the students of the class, and optionally their bots' names.",
)
@click.option(
    "--to",
    metavar="URL",
    help="Upload the bot to the hosted competition at this address, such as https://arena.example.org, instead of"
    " storing it in a local league.",
)
@click.option(
    "--token",
    metavar="TOKEN",
    envvar="ARENA_TOKEN",
    help="With --to: the access token that the competition gave you. Default: $ARENA_TOKEN.",
)
@click.option(
    "--plain-http",
    is_flag=True,
    help="With --to: allow an http:// address on another machine. Your token is then sent unencrypted.",
)
@setting_flags(
    FOR_SUBMIT,
    param="Enter the bot with this parameter, which it reads from turn.params, such as me.depth=3. If you submit one"
    " bot, depth=3 is enough. Repeat it for several.",
)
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
    """Check a bot in a few games, store a copy in the league, and enter it in future tournaments.

    Each PATH is a bot's script, directory or zip file, or a directory of such bots. To enter an earlier version again,
    give it in place of a path, as in me@-1. With --to, the bot is uploaded to a hosted competition instead.

    The check uses the contest's rules and limits, unless flags override them. If a bot fails the check, its earlier
    version stays entered and the exit code is 1.

    \b
    Examples:
      arena submit me.py
      arena submit me.py --to https://arena.example.org --token TOKEN
    """
    league = League(folder)
    if system is not None:
        _refuse_flags_if_given(
            "--from makes a bot for each student", name=name, each=each, competitor=competitor, to=to
        )
        if len(paths) > 1:
            raise BadInputError(
                f"--from takes one export, but was given {len(paths)} paths. Give the export's zip file or directory."
            )
        with waiting("Checking") as note:
            report = league.submit_class(paths[0], system, roster=roster, force=force, progress=note, **settings)
        text, passed = format_class(report), report.passed
    elif roster:
        raise BadInputError("--roster is for a class's export. Add --from canvas, --from moodle or --from classroom.")
    elif len(bots := bots_in(paths, each, name) if to else own_bots_in(paths, folder, each, name, competitor)) > 1:
        _refuse_flags_if_given(
            f"you gave {len(bots)} bots, and only a single one can be named or uploaded", name=name, to=to
        )
        with waiting("Checking") as note:
            done = league.submit_all(paths, each=each, competitor=competitor, force=force, progress=note, **settings)
        text, passed = format_submissions(done), all(one.passed or one.status == "forced" for one in done)
    elif to:
        reason = "an upload belongs to the owner of the token, and only the organiser can force it or give it grants"
        _refuse_flags_if_given(reason, competitor=competitor, force=force, allow=settings["allow"])
        text, passed = _upload_bot_to_server(bots[0], name, to, token, plain_http, folder, **settings)
    else:
        with waiting(f"Checking {bots[0].name}") as note:
            one = league.submit(bots[0], name=name, competitor=competitor, force=force, progress=note, **settings)
        text, passed = f"{one}\n", one.passed or one.status == "forced"
    click.echo(text, nl=False)
    if not passed:
        raise click.exceptions.Exit(CHECK_FAILED)


def _upload_bot_to_server(
    bot: Path,
    name: str | None,
    url: str,
    token: str | None,
    plain_http: bool,
    folder: Path,
    file: Path | None,
    **settings: Any,
) -> tuple[str, bool]:
    """Upload a bot to a hosted competition. Return the server's report, and whether the bot passed its check."""
    from arena.workbench.upload import upload

    given = read_given(settings, FOR_SUBMIT, file)
    given.settings.rules.load()

    def read(max_bytes: int) -> Source:
        contest = Contest(folder, given.flags | Settings({"bot_size": max_bytes}), given)
        source = find_source(bot, name, None, contest)
        ref = BotRef(source.name, text=str(bot))
        return contest.with_bots([ref]).add_params_and_grants(source, ref)

    with waiting("Waiting for the server") as note:
        answer = upload(read, url, token, note, plain_http, is_named=bool(name))
    return f"{escape_controls_in_lines(answer.report)}\n{escape_controls(answer.outcome)}\n", answer.passed


def _refuse_flags_if_given(reason: str, **flags: object) -> None:
    """Raise `BadInputError` with this reason if any of these flags was given."""
    if given := [flag for flag, value in flags.items() if value]:
        raise BadInputError(f"{reason}. Leave out --{given[0]}.")
