"""The `arena league` commands: the audit, the organiser's rulings, erasing a competitor, and backups."""

import json
import sys
from pathlib import Path

import click

from arena.api import League
from arena.cli.flags import PATH, format_flag, league_flag
from arena.errors import BadInputError
from arena.hints import argument
from arena.league.competitors import forgotten_with, group_or_self
from arena.league.database import LeagueDatabase
from arena.league.forgetting import Traces, traces_of
from arena.text import counted, escape_controls, listed

_undo_flag = click.option(
    "--undo", is_flag=True, help="Reverse an earlier use of this command with the same arguments."
)


@click.group("league", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Manage the league: look for cheating, make rulings on bots and tournaments, erase a competitor, or back up.

    The league is the directory that stores the bots, games and settings. For the details of a command, run `arena
    league COMMAND --help`.

    \b
    Examples:
      arena league audit
      arena league backup league-copy
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def _print_escaped(text: str) -> None:
    click.echo(escape_controls(text))


@command.command("void")
@click.argument("tournament", metavar="N", type=int)
@_undo_flag
@league_flag
def void(tournament: int, undo: bool, folder: Path) -> None:
    """Leave a tournament out of the standings.

    N is the tournament's number, as `arena status` lists it. Its games stay stored, and a note under the standings says
    that it is void.

    \b
    Example:
      arena league void 12
    """
    if not League(folder).void(tournament, undo=undo):
        _print_escaped(f"Tournament {tournament} was {'not' if undo else 'already'} void. Nothing has changed.")
    else:
        _print_escaped(
            f"Tournament {tournament} {'counts again' if undo else 'is void, and its games count for nothing'}."
        )


@command.command("same-rules")
@click.argument("tournament", metavar="N", type=int)
@_undo_flag
@format_flag(["table", "json"])
@league_flag
def same_rules(tournament: int, undo: bool, form: str, folder: Path) -> None:
    """Rate a tournament together with the contest's games.

    Games with another move time, another time bank or changed game code normally get a standings table of their own.
    This command joins the standings table of tournament N to the contest's. The two must differ in nothing else. `arena
    status` lists the tournaments' numbers.

    \b
    Example:
      arena league same-rules 12
    """
    changed = League(folder).same_rules(tournament, undo=undo)
    state = "rated apart from other tables" if undo else "rated together with the contest's"
    text = f"The table of tournament {tournament} is {'now' if changed else 'already'} {state}."
    _print_escaped(json.dumps({"changed": changed}) if form == "json" else text)


@command.command("disqualify")
@click.argument("name")
@_undo_flag
@league_flag
def disqualify(name: str, undo: bool, folder: Path) -> None:
    """Stop a bot from playing, and do not rate its games.

    NAME is the bot's name. Every deal in which the bot played is left out of the standings, for its opponents too, and
    a note under the standings says so. Nothing is deleted.

    \b
    Example:
      arena league disqualify cheater
    """
    if not League(folder).disqualify(name, undo=undo):
        _print_escaped(f"{name} was {'not' if undo else 'already'} disqualified. Nothing has changed.")
    elif undo:
        _print_escaped(f"{name} is no longer disqualified, and its deals count again.")
    else:
        _print_escaped(f"{name} is disqualified. It will not play again, and its games no longer count for any bot.")


@command.command("audit")
@click.option(
    "--tournament",
    type=int,
    metavar="N",
    help="Examine only the tournament with this number, such as a final. Default: all the games in the contest's"
    " standings.",
)
@format_flag(["table", "json"])
@league_flag
def audit(tournament: int | None, form: str, folder: Path) -> None:
    """Look for bots that collude, and for copied bots.

    The audit reports pairs of bots whose results depend on each other, and competitors who entered identical files.
    Each such pair is a finding. A final cannot start while one of its bots has an open finding. Close a finding with
    `separate`, `disqualify` or `dismiss`.

    \b
    Example:
      arena league audit
    """
    from arena.reports.audit import format_audit

    click.echo(format_audit(League(folder).audit(tournament=tournament), form), nl=False)


@command.command("separate")
@click.argument("one", metavar="A")
@click.argument("other", metavar="B")
@_undo_flag
@format_flag(["table", "json"])
@league_flag
def separate(one: str, other: str, undo: bool, form: str, folder: Path) -> None:
    """Stop two bots from playing in the same game.

    A and B are the bots' names. They never share a table again, and the deals that they have shared are left out of the
    standings.

    \b
    Example:
      arena league separate favourite feeder
    """
    changed, both = League(folder).separate(one, other, undo=undo), f"{one} and {other}"
    if not changed:
        text = f"{both} were {'not' if undo else 'already'} separated. Nothing has changed."
    elif undo:
        text = f"{both} may share a table again, and the deals that they shared count again."
    else:
        text = f"{both} are separated. They will not meet again, and their shared games no longer count."
    _print_escaped(json.dumps({"changed": changed}) if form == "json" else text)


@command.command("dismiss")
@click.argument("one", metavar="A")
@click.argument("other", metavar="B")
@format_flag(["table", "json"])
@league_flag
def dismiss(one: str, other: str, form: str, folder: Path) -> None:
    """Close the audit's finding about two bots.

    A and B are the bots' names. Nothing else changes. A new version of either bot can open the finding again.

    \b
    Example:
      arena league dismiss favourite feeder
    """
    changed, both = League(folder).dismiss(one, other), f"{one} and {other}"
    text = (
        f"The finding about {both} is closed." if changed else f"No finding about {both} is open. Nothing has changed."
    )
    _print_escaped(json.dumps({"changed": changed}) if form == "json" else text)


@command.command("rename")
@click.argument("old")
@click.argument("new")
@league_flag
def rename(old: str, new: str, folder: Path) -> None:
    """Give a bot a new name.

    OLD is the bot's current name, and NEW is its new name. The bot keeps its versions, its games and its competitor.

    A grant (see `arena run --allow`) applies to a competitor's bot only if you chose the bot's name. To confirm a name
    that the competitor chose, give it as both OLD and NEW.

    \b
    Example:
      arena league rename me ada-bot
    """
    League(folder).rename(old, new)
    _print_escaped(
        f"{old} keeps its name, and grants now apply to it." if old == new else f"{old} is now called {new.strip()}."
    )


@command.command("forget")
@click.argument("competitor")
@click.option("--yes", is_flag=True, help="Erase the data without asking for confirmation.")
@league_flag
def forget(competitor: str, yes: bool, folder: Path) -> None:
    """Permanently erase a competitor's data.

    COMPETITOR is the competitor's name, as `arena token list` shows it. Their name, token, files and logs are deleted.
    Their games stay under an anonymous name, so the other bots' ratings do not change. The command asks before it
    deletes anything, and cannot be undone.

    \b
    Example:
      arena league forget ada
    """
    with LeagueDatabase(folder) as league:
        *with_them, traces = (traces_of(league, one) for one in forgotten_with(league, competitor))
        group = group_or_self(league, traces.competitor).name
    name = traces.competitor.name
    click.echo(_describe_data_to_erase(traces), err=True)
    if with_them:
        click.echo(f"They are the last member of their group. {_describe_data_to_erase(with_them[0])}", err=True)
    elif group != name:
        stays = f"Their group's bot stays for the other members. To erase it: arena league forget {argument(group)}"
        click.echo(escape_controls(stays), err=True)
    if not yes:
        click.echo("This cannot be undone. Go on? [y/N] ", nl=False, err=True)
        if (sys.stdin.readline() if sys.stdin else "").strip().lower() not in ("y", "yes"):
            raise BadInputError(
                f"nothing was removed. To erase without being asked: arena league forget {argument(name)} --yes"
            )
    League(folder).forget(name)
    _print_escaped(f"{name} is forgotten. Publish again, and take them out of your backups, rosters and exports.")


def _describe_data_to_erase(traces: Traces) -> str:
    """Return a description of the data that forgetting a competitor deletes."""
    lines = [
        f"Forgetting {traces.competitor.name} removes:",
        "  their name, their token and all that rosters said about them",
    ]
    if traces.versions:
        names = sorted({version.name for version in traces.versions})
        lines += [
            f"  the {counted(len(traces.versions), 'stored version')} of {', '.join(names)}, with builds and packages",
            "  the names of those bots, all that they printed, and the messages of their faults",
            f"Their {counted(traces.games, 'game')} will stay, under the name forgotten and a number.",
        ]
    if traces.guests:
        lines.append(
            f"You ran the same files as {listed(traces.guests)}. To keep such a bot, first submit it yourself."
        )
    return "\n".join(map(escape_controls, lines))


@command.command("backup")
@click.argument("target", metavar="DIR", type=PATH)
@league_flag
def backup(target: Path, folder: Path) -> None:
    """Copy the league into a new directory.

    DIR is the directory to create. The command is safe to run during a tournament. The copy is a complete league, which
    you can use with `--league DIR`.

    \b
    Example:
      arena league backup league-copy
    """
    League(folder).backup(target)
    _print_escaped(f"The league is copied. To use the copy: --league {argument(target)}")
