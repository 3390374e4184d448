"""The `arena standings` command, and the printing of standings that `arena rate` and `arena run` share with it."""

import os
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from arena.api import League
from arena.cli.flags import GroupedCommand, details_flag, format_flag, league_flag, selection_flags, setting_flags
from arena.cli.progress import say, waiting
from arena.config.reading import read_given
from arena.config.settings import FOR_GAMES, RATINGS, Settings, keywords_in
from arena.errors import BadInputError
from arena.hints import game_options, setting
from arena.league.contest import contest_tournaments
from arena.league.database import LeagueDatabase
from arena.league.tournaments import StoredTournament
from arena.reports.gradebooks import GRADEBOOKS
from arena.reports.standings import format_standings, has_details
from arena.reports.tables import FORMATS
from arena.standings.selection import Selection, select
from arena.standings.table import Standings
from arena.text import counted

_ARGUMENTS_KEY = "arena.arguments"  # The key in Click's `Context.meta` that holds the command's arguments.


class CommandWithArguments(click.Command):
    """A command that remembers its arguments as they were typed, so that it can suggest them again with --details."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_ARGUMENTS_KEY] = [*args]
        return super().parse_args(ctx, args)


class _StandingsCommand(CommandWithArguments, GroupedCommand):
    """The Click command class of `arena standings`, which remembers its arguments and groups the flags in its help."""


@click.command("standings", cls=_StandingsCommand)
@format_flag([*FORMATS, *GRADEBOOKS])
@selection_flags
@click.option(
    "--where",
    metavar="KEY=VALUE",
    multiple=True,
    help="Count only the deals in which every game has this value for this stat.",
)
@setting_flags(keywords_in(RATINGS))
@click.option(
    "--by",
    metavar="bot|competitor",
    help="Show a row for each bot (the default), or for each competitor, even one with no bot.",
)
@click.option(
    "--beats", metavar="BOT", help="Add a column that says whether each row beats this bot: yes, no or undecided."
)
@click.option(
    "--points",
    metavar="[MIN-]MAX",
    help="Give each competitor points for their rank or, with --beats, for beating that bot."
    " Give the maximum, such as 10, or a range, such as 4-10.",
)
@click.option("--assignment", metavar="NAME", help="For --format canvas or moodle: the header of the column of points.")
@click.option("--all-versions", is_flag=True, help="Show each bot's older versions too.")
@details_flag
@league_flag
def command(form: str, details: bool | None, assignment: str | None, folder: Path, **settings: Any) -> None:
    """Print the contest's standings, or those of another ruleset. This works during a run, and ignores the freeze."""
    if form in GRADEBOOKS:
        with waiting("Rating"):
            gradebook = League(folder).gradebook(form, assignment=assignment, **settings)
        click.echo(gradebook.csv, nl=False)
        for warning in gradebook.warnings:
            say(f"Warning: {warning}")
        if gradebook.left_out:
            say(f"The file leaves out {counted(len(gradebook.left_out), 'student')}: {'; '.join(gradebook.left_out)}.")
        return
    if assignment is not None:
        raise BadInputError("--assignment is for a file to import. Add --format canvas or --format moodle.")
    with waiting("Rating"):
        standings = League(folder).standings(**settings)
    print_standings(standings, form, details)


def print_standings(standings: Standings, form: str, details: bool | None) -> None:
    """Print standings for the running command, which must be a `CommandWithArguments`.

    Only the terminal's format mentions a command. The other formats are for files, so that line goes to stderr.
    """
    context = click.get_current_context()
    arguments = [argument for argument in context.meta[_ARGUMENTS_KEY] if argument not in ("--brief", "--details")]
    details_hint = _format_details_hint(["arena", str(context.command.name), "--details", *arguments])
    if any(argument.startswith("/dev/") for argument in arguments):  # A pipe cannot be read again.
        details_hint = "For details about this table, add --details."
    click.echo(format_standings(standings, form, details, details_hint if form == "table" else ""), nl=False)
    if form == "csv":  # CSV has no place for notes.
        for note in [*standings.notes, *(standings.details if details else ())]:
            say(f"Warning: {note}" if note in standings.caveats else note)
    if form not in ("table", "json") and not details and has_details(standings):
        say(details_hint)


def format_run_standings(
    standings: Standings, league_directory: Path, tournament: StoredTournament, from_file: Settings
) -> str:
    """Format the standings that end `arena run`, with the command that shows their details if they have any.

    `from_file` holds the settings of the run's tournament file, which can change how the bots are rated.
    """
    if not standings.details:
        return format_standings(standings, "table", details=False)
    with LeagueDatabase(league_directory) as league:
        flags = _flags_that_select_standings(league, standings, tournament)
    flags += ["--rank-by", from_file.rank_by] if from_file.rank_by else []
    flags += [f"--anchor={anchor}" for anchor in from_file.anchor]
    if league_directory != Path(os.environ.get("ARENA_LEAGUE") or "league"):
        flags += ["--league", str(league_directory)]
    return format_standings(
        standings, "table", False, _format_details_hint(["arena", "standings", "--details", *flags])
    )


def _flags_that_select_standings(
    league: LeagueDatabase, standings: Standings, tournament: StoredTournament
) -> list[str]:
    """Return the flags with which `arena standings` rates the same tournaments as the standings after a run."""
    only_this_tournament = ["--tournament", str(tournament.id)]
    if tournament.final or tournament.void:
        return only_this_tournament
    # By default a trial has no row, and so its params would be missing from the details.
    versions = ["--all-versions"] * any(row.status in ("trial", "replaced") for row in standings.rows)
    if any(one.id == tournament.id for one in contest_tournaments(league)):
        return versions
    if len(standings.tournaments) > 1:
        ruleset, limits = tournament.ruleset, tournament.limits
        values = {"game": ruleset.game, "players": ruleset.players, "openings": ruleset.openings}
        values |= {"move_time": limits.move_time, "bank": limits.bank} if limits.move_time else {}
        with suppress(BadInputError):  # Flags cannot select every standings table.
            wanted = read_given(values | {"options": ruleset.options}, FOR_GAMES).flags
            if select(league, Selection(wanted))[0].ruleset.id == ruleset.id:
                flags = [*(setting(*item) for item in values.items()), game_options(ruleset.options)]
                return [*shlex.split(" ".join(flags)), *versions]
    return only_this_tournament


def _format_details_hint(command: list[str]) -> str:
    return f"For details about this table, run: {shlex.join(command)}"
