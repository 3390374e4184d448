"""`arena token`."""

import json
from collections.abc import Sequence
from pathlib import Path

import click

from arena.api import League
from arena.cli.flags import format_flag, league_flag
from arena.cli.progress import say
from arena.config.moments import iso_time
from arena.errors import BadInputError
from arena.league.bots import submitted
from arena.league.competitors import (
    all_competitors,
    allow_bots,
    competitor_names,
    group_or_self,
    issue_tokens,
    revoke_token,
)
from arena.league.database import LeagueDatabase
from arena.league.invitations import MOST_USES, all_invitations, is_invitation_code
from arena.league.students import student_bots
from arena.reports.tables import TextTable, csv_lines, document
from arena.text import counted, escape_controls, name_key

_MOST_BOTS = click.IntRange(1, 1000)
_KEYS = ("competitor", "token", "most_bots", "bots")
_INVITATION_KEYS = ("invitation", "created", "state", "uses", "most_uses")


@click.group("token", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Issue, revoke or list the tokens and invitations for `arena serve`."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


@command.command("issue")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--all", "everybody", is_flag=True, help="For every competitor who has never had one, as of a class.")
@click.option("--bots", type=_MOST_BOTS, metavar="N", help="How many active bots each may have. Default: 1.")
@league_flag
def issue(names: tuple[str, ...], everybody: bool, bots: int | None, folder: Path) -> None:
    """Print a new token for a competitor; for several, as CSV. It replaces any that they had."""
    wanted = competitor_names(names)
    if bool(wanted) == everybody:
        raise BadInputError("give the names of competitors, or else --all.")
    with LeagueDatabase(folder, create=not everybody) as league, league.writing():
        new = [one.name for one in all_competitors(league) if not (one.had_token or one.is_group)]
        if not (wanted := wanted or new):
            raise BadInputError("every competitor has had a token. To replace one, give the competitor's name.")
        keys = set(map(name_key, wanted))
        replaced = [one.name for one in all_competitors(league) if one.has_token and name_key(one.name) in keys]
        tokens = issue_tokens(league, wanted, bots)
        rows: list[tuple[str, ...]] = [_KEYS[:2], *tokens.items()]
        if everybody:  # A student has to be told what their bot is called.
            own = student_bots(league)
            rows = [(*_KEYS[:2], "bot"), *((name, token, own.get(name, "")) for name, token in tokens.items())]
    click.echo("".join(csv_lines(rows)) if len(names) != 1 else f"{rows[1][1]}\n", nl=False)
    for name in replaced:
        say(f"The earlier token of {name} no longer works.")
    say("Pass it on now: the league keeps only a hash of each token.")


@command.command("invite")
@click.option("--uses", type=click.IntRange(1, MOST_USES), metavar="N", help="How many may join. Default: any number.")
@format_flag(["table", "json"])
@league_flag
def invite(uses: int | None, form: str, folder: Path) -> None:
    """Print an invitation code, with which competitors get their own tokens on the site."""
    code = League(folder).invite(uses=uses)
    click.echo(json.dumps({"invite": code, "uses": uses}) if form == "json" else code)
    say("The link to pass on is the site's address, followed by join.html# and this code. Only its hash is kept.")


@command.command("admin")
@click.option("--revoke", is_flag=True, help="Stop the token from working, and print no new one.")
@format_flag(["table", "json"])
@league_flag
def admin(revoke: bool, form: str, folder: Path) -> None:
    """Print a new token for the organiser's page, admin.html. It replaces the earlier one."""
    if revoke:
        League(folder).revoke_admin_token()
        click.echo(json.dumps({"token": None}) if form == "json" else "The organiser's token is revoked.")
        return
    token = League(folder).admin_token()
    click.echo(json.dumps({"token": token}) if form == "json" else token)
    say("Paste it into the site's admin.html. Any earlier organiser's token no longer works.")


@command.command("revoke")
@click.argument("name")
@click.option("--invitation", is_flag=True, help="NAME is the number of an invitation.")
@league_flag
def revoke(name: str, invitation: bool, folder: Path) -> None:
    """Stop a competitor's token from working. Their bots stay entered. NAME may also be an invitation's code."""
    if invitation or is_invitation_code(name):
        League(folder).revoke_invitation(name)
        click.echo("The invitation is revoked. Those who have joined with it keep their tokens.")
        return
    with LeagueDatabase(folder) as league:
        competitor = revoke_token(league, name)
    click.echo(f"The token of {competitor.name} is revoked. Their bots stay entered until you `arena retire` them.")


@command.command("allow")
@click.argument("name")
@click.argument("bots", metavar="N", type=_MOST_BOTS)
@league_flag
def allow(name: str, bots: int, folder: Path) -> None:
    """Let a competitor have N active bots. Their token stays."""
    with LeagueDatabase(folder) as league:
        click.echo(escape_controls(f"{allow_bots(league, name, bots).name} may have {counted(bots, 'active bot')}."))


@command.command("list")
@click.option("--invitations", is_flag=True, help="List the invitations instead.")
@format_flag()
@league_flag
def show(invitations: bool, form: str, folder: Path) -> None:
    """List the competitors and their active bots."""
    (_list_invitations if invitations else _list_competitors)(form, folder)


def _list_competitors(form: str, folder: Path) -> None:
    with LeagueDatabase(folder) as league, league.reading():
        field = submitted(league)
        owners = {one: group_or_self(league, one) for one in all_competitors(league)}
    rows = [
        (one.name, one.token_state, owner.most_bots, [bot.name for bot in field if bot.owner == owner.id])
        for one, owner in owners.items()
    ]
    cells = [[name, token, str(most), ", ".join(bots)] for name, token, most, bots in rows]
    _print(form, _KEYS, rows, TextTable(["Competitor", "Token", ">May have", "Bots"], cells))


def _list_invitations(form: str, folder: Path) -> None:
    with LeagueDatabase(folder) as league:
        rows = [(one.id, iso_time(one.created), one.state, one.uses, one.most_uses) for one in all_invitations(league)]
    cells = [["" if cell is None else str(cell) for cell in row] for row in rows]
    _print(form, _INVITATION_KEYS, rows, TextTable([">Invitation", "Created", "State", ">Used", ">Limit"], cells))


def _print(form: str, keys: Sequence[str], rows: Sequence[Sequence[object]], table: TextTable) -> None:
    if form == "json":
        click.echo(json.dumps([dict(zip(keys, row, strict=True)) for row in rows], indent=2))
    else:
        click.echo("".join(csv_lines([keys, *table.rows])) if form == "csv" else document([table], form), nl=False)
