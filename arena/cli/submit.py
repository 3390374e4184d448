"""`arena submit`."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from arena.cli import CHECK_FAILED
from arena.cli.flags import PATH, definition, file_flag, league_flag, setting_flags
from arena.config.settings import LIMITS, RULES
from arena.errors import BadInputError
from arena.league.database import LeagueDatabase
from arena.programs.source import Source, bots_within, checked_name, default_name, read_source
from arena.reports.tables import TextTable, document
from arena.text import counted, escape_controls, escape_controls_in_lines, name_key
from arena.tournament.conditions import preparer_for, say, submission_trial, warn_of_gaps
from arena.workbench.submission import Submission, submit
from arena.workers.worker import Worker


@click.command("submit")
@click.argument("paths", metavar="PATH...", type=PATH, nargs=-1, required=True)
@click.option("--name", metavar="NAME", help="The bot's name. Default: that of its file or folder.")
@click.option(
    "--each", is_flag=True, help="Everything in the folder is a bot of its own. Default: told from its files."
)
@click.option("--to", metavar="URL", help="Upload it to a hosted competition.")
@click.option("--token", metavar="TOKEN", envvar="ARENA_TOKEN", help="Your token, for --to. Default: $ARENA_TOKEN.")
@setting_flags(*RULES, *LIMITS, "packages")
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
    **flags: Any,
) -> None:
    """Check a bot, store this version and enter it. PATH is a script, a folder, a zip, or a folder of such bots.

    Unless flags say otherwise, the check uses the ruleset and limits of the league's latest tournament. A version
    that fails never replaces one that works, and the exit code is then 1.
    """
    config = definition(flags, file)
    config.rules.load()
    bots = [
        bot for path in paths for bot in (bots_within(path, each) if path.is_dir() and (each or not name) else [path])
    ]
    if len(bots) > 1 and (name or to):
        raise BadInputError(
            f"{'--name' if name else '--to'} is for one bot, and here are {len(bots)}. Submit them one by one."
        )
    if to:
        from arena.workbench.upload import upload

        passed = upload(_read(bots[0], name), to, token)
    else:
        lone = _read(bots[0], name) if len(bots) == 1 else None  # Before anything is written.
        if missing := next((path for path in paths if not path.exists()), None):
            _read(missing, name)
        warn_of_gaps(config["sandbox"])
        with LeagueDatabase(folder, create=True) as league, Worker() as worker:
            conditions = submission_trial(league, config, file)
            preparer = preparer_for(league.cache, config, conditions.hidden)

            def send(source: Source) -> Submission:
                return submit(league, source, conditions, preparer, worker)

            if lone:
                click.echo(submission := send(lone))
                passed = submission.report.passed
            else:
                passed = _submit_many(bots, send)
    if not passed:
        raise click.exceptions.Exit(CHECK_FAILED)


def _read(path: Path, name: str | None) -> Source:
    return read_source(checked_name(default_name(path) if name is None else name, "Choose another with --name."), path)


def _submit_many(bots: list[Path], send: Callable[[Source], Submission]) -> bool:
    """One report, with what is wrong first and the table last."""
    names = Counter(name_key(default_name(path)) for path in bots)
    rows, failures = [], 0
    for number, path in enumerate(bots, 1):
        say(f"Checking {path.name} ({number} of {len(bots)})")
        try:
            if names[name_key(default_name(path))] > 1:
                raise BadInputError(f'{path}: another of these bots is called "{default_name(path)}" too. Rename one.')
            submission = send(_read(path, None))
            passed, report, version = submission.report.passed, str(submission), submission.version
            result = "failed its check" if not passed else "entered" if submission.changed else "unchanged"
        except BadInputError as error:
            passed, report, version, result = False, escape_controls_in_lines(str(error)), None, "could not be read"
        if not passed:
            failures += 1
            click.echo(f"==== {escape_controls(path.name)}\n{report}\n")
        rows.append([default_name(path), result, version.short if version else ""])
    summary = f"{counted(len(bots) - failures, 'bot')} passed and {failures} failed."
    click.echo(document([TextTable(["Bot", "Result", "Version in play"], rows), summary], "table"), nl=False)
    return not failures
