"""`arena league`."""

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

_undo_flag = click.option("--undo", is_flag=True, help="Reverse it.")


@click.group("league", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Audit fair play, rule on bots and tournaments, forget a competitor, or back the league up."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def _tell(text: str) -> None:
    click.echo(escape_controls(text))


@command.command("void")
@click.argument("tournament", metavar="N", type=int)
@_undo_flag
@league_flag
def void(tournament: int, undo: bool, folder: Path) -> None:
    """Leave a tournament out of the standings, which say so. Its games are kept."""
    if not League(folder).void(tournament, undo=undo):
        _tell(f"Tournament {tournament} was {'not' if undo else 'already'} void. Nothing has changed.")
    else:
        _tell(f"Tournament {tournament} {'counts again' if undo else 'is void, and its games count for nothing'}.")


@command.command("same-rules")
@click.argument("tournament", metavar="N", type=int)
@_undo_flag
@format_flag(["table", "json"])
@league_flag
def same_rules(tournament: int, undo: bool, form: str, folder: Path) -> None:
    """Rate tournament N's table together with the contest's, although its clock or its game's code differs."""
    changed = League(folder).same_rules(tournament, undo=undo)
    state = "rated apart from other tables" if undo else "rated together with the contest's"
    text = f"The table of tournament {tournament} is {'now' if changed else 'already'} {state}."
    _tell(json.dumps({"changed": changed}) if form == "json" else text)


@command.command("disqualify")
@click.argument("name")
@_undo_flag
@league_flag
def disqualify(name: str, undo: bool, folder: Path) -> None:
    """Leave a bot, and every deal in which it sat, out of the standings, which say so. It plays no more."""
    if not League(folder).disqualify(name, undo=undo):
        _tell(f"{name} was {'not' if undo else 'already'} disqualified. Nothing has changed.")
    elif undo:
        _tell(f"{name} is no longer disqualified, and its deals count again.")
    else:
        _tell(f"{name} is disqualified. It plays no more, and the deals in which it sat count for nobody.")


@command.command("audit")
@click.option("--tournament", type=int, metavar="N", help="Examine only this tournament, such as a final.")
@format_flag(["table", "json"])
@league_flag
def audit(tournament: int | None, form: str, folder: Path) -> None:
    """Report pairs of bots whose results depend on each other, and competitors who entered the same files."""
    from arena.reports.audit import format_audit

    click.echo(format_audit(League(folder).audit(tournament=tournament), form), nl=False)


@command.command("separate")
@click.argument("one", metavar="A")
@click.argument("other", metavar="B")
@_undo_flag
@format_flag(["table", "json"])
@league_flag
def separate(one: str, other: str, undo: bool, form: str, folder: Path) -> None:
    """Never seat two bots together again, and leave the deals that they shared out of the standings."""
    changed, both = League(folder).separate(one, other, undo=undo), f"{one} and {other}"
    if not changed:
        text = f"{both} were {'not' if undo else 'already'} separated. Nothing has changed."
    elif undo:
        text = f"{both} may share a table again, and the deals that they shared count again."
    else:
        text = f"{both} are separated. They share no table, and the deals that they shared count for nobody."
    _tell(json.dumps({"changed": changed}) if form == "json" else text)


@command.command("dismiss")
@click.argument("one", metavar="A")
@click.argument("other", metavar="B")
@format_flag(["table", "json"])
@league_flag
def dismiss(one: str, other: str, form: str, folder: Path) -> None:
    """Close the audit's finding about two bots, and change nothing else."""
    changed, both = League(folder).dismiss(one, other), f"{one} and {other}"
    text = (
        f"The finding about {both} is closed." if changed else f"No finding about {both} is open. Nothing has changed."
    )
    _tell(json.dumps({"changed": changed}) if form == "json" else text)


@command.command("rename")
@click.argument("old")
@click.argument("new")
@league_flag
def rename(old: str, new: str, folder: Path) -> None:
    """Give a bot another name. It keeps its versions, its games and its competitor.

    A grant reaches a competitor's bot only under a name that you gave it. For that, NEW may be the same as OLD.
    """
    League(folder).rename(old, new)
    _tell(f"{old} keeps its name, and grants now reach it." if old == new else f"{old} is now called {new.strip()}.")


@command.command("forget")
@click.argument("competitor")
@click.option("--yes", is_flag=True, help="Do not ask.")
@league_flag
def forget(competitor: str, yes: bool, folder: Path) -> None:
    """Erase a competitor's name, token, files and logs, for good. Everybody else's results stand."""
    with LeagueDatabase(folder) as league:
        *with_them, traces = (traces_of(league, one) for one in forgotten_with(league, competitor))
        group = group_or_self(league, traces.competitor).name
    name = traces.competitor.name
    click.echo(_what_goes(traces), err=True)
    if with_them:
        click.echo(f"They are the last member of their group. {_what_goes(with_them[0])}", err=True)
    elif group != name:
        stays = f"Their group's bot stays for the other members. To erase it: arena league forget {argument(group)}"
        click.echo(escape_controls(stays), err=True)
    if not yes:
        click.echo("This cannot be undone. Go on? [y/N] ", nl=False, err=True)
        if (sys.stdin.readline() if sys.stdin else "").strip().lower() not in ("y", "yes"):
            raise BadInputError(f"nothing was removed. To go on unasked: arena league forget {argument(name)} --yes")
    League(folder).forget(name)
    _tell(f"{name} is forgotten. Publish again, and take them out of your backups, rosters and exports.")


def _what_goes(traces: Traces) -> str:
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
    """Copy the league into a new folder, also during a run. The copy is itself a league."""
    League(folder).backup(target)
    _tell(f"The league is copied. To use the copy: --league {argument(target)}")
