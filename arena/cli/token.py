"""The `arena token` commands, which manage access tokens and invitations for the server."""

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
from arena.league.invitations import MAX_INVITATION_USES, all_invitations, is_invitation_code
from arena.league.students import student_bots
from arena.reports.tables import TextTable, csv_lines, document
from arena.text import counted, escape_controls, name_key

_BOT_LIMIT_RANGE = click.IntRange(1, 1000)
_COMPETITOR_COLUMN_NAMES = ("competitor", "token", "most_bots", "bots")
_INVITATION_COLUMN_NAMES = ("invitation", "created", "state", "uses", "most_uses")


@click.group("token", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Issue, revoke or list the access tokens and invitations for `arena serve`.

    A token is a secret with which a competitor uploads bots. An invitation is a code with which competitors sign up on
    the site and get their own tokens. For the details of a command, run `arena token COMMAND --help`.

    \b
    Examples:
      arena token issue ada
      arena token invite --uses 30
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


@command.command("issue")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option(
    "--all",
    "everybody",
    is_flag=True,
    help="Issue a token to every competitor who has never had one, such as the students of a class. Give no NAME with"
    " this flag.",
)
@click.option(
    "--bots",
    type=_BOT_LIMIT_RANGE,
    metavar="N",
    help="The maximum number of active bots that each of these competitors may have."
    " Default: 1 for a new competitor, and otherwise unchanged.",
)
@league_flag
def issue(names: tuple[str, ...], everybody: bool, bots: int | None, folder: Path) -> None:
    """Create and print a new token for each competitor.

    Each NAME is a competitor's name. A competitor who is new is added to the league. Any earlier token of theirs stops
    working. For several competitors, the output is CSV. Pass the tokens on at once, because Arena cannot show them
    again.

    \b
    Examples:
      arena token issue ada
      arena token issue --all > tokens.csv
    """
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
        rows: list[tuple[str, ...]] = [_COMPETITOR_COLUMN_NAMES[:2], *tokens.items()]
        if everybody:  # A student has to be told what their bot is called.
            own = student_bots(league)
            rows = [
                (*_COMPETITOR_COLUMN_NAMES[:2], "bot"),
                *((name, token, own.get(name, "")) for name, token in tokens.items()),
            ]
    click.echo("".join(csv_lines(rows)) if len(names) != 1 else f"{rows[1][1]}\n", nl=False)
    for name in replaced:
        say(f"The earlier token of {name} no longer works.")
    say("Give each token to its competitor now. Arena cannot show a token again.")


@command.command("invite")
@click.option(
    "--uses",
    type=click.IntRange(1, MAX_INVITATION_USES),
    metavar="N",
    help="The maximum number of competitors who may join with this invitation. Default: no limit.",
)
@format_flag(["table", "json"])
@league_flag
def invite(uses: int | None, form: str, folder: Path) -> None:
    """Create and print an invitation code.

    With the code, competitors sign up on the site and get their own tokens. Send them the site's address followed by
    join.html# and the code.

    \b
    Example:
      arena token invite --uses 30
    """
    code = League(folder).invite(uses=uses)
    click.echo(json.dumps({"invite": code, "uses": uses}) if form == "json" else code)
    say("The invitation link is the site's address, followed by join.html# and this code. The code is shown only once.")


@command.command("admin")
@click.option(
    "--revoke", is_flag=True, help="Stop the current organiser's token from working, and do not create a new one."
)
@format_flag(["table", "json"])
@league_flag
def admin(revoke: bool, form: str, folder: Path) -> None:
    """Create and print a token for the organiser's page.

    Paste the token into the page admin.html of the live site. Any earlier organiser's token stops working.

    \b
    Example:
      arena token admin
    """
    if revoke:
        League(folder).revoke_admin_token()
        click.echo(json.dumps({"token": None}) if form == "json" else "The organiser's token is revoked.")
        return
    token = League(folder).admin_token()
    click.echo(json.dumps({"token": token}) if form == "json" else token)
    say("Paste this token into the site's page admin.html. Any earlier organiser's token no longer works.")


@command.command("revoke")
@click.argument("name")
@click.option(
    "--invitation",
    is_flag=True,
    help="Treat NAME as the number of an invitation, as `arena token list --invitations` shows it.",
)
@league_flag
def revoke(name: str, invitation: bool, folder: Path) -> None:
    """Stop a competitor's token or an invitation from working.

    NAME is a competitor's name or an invitation's code. A competitor's bots stay entered until you retire them with
    `arena retire`. Competitors who have already joined with an invitation keep their tokens.

    \b
    Examples:
      arena token revoke ada
      arena token revoke 2 --invitation
    """
    if invitation or is_invitation_code(name):
        League(folder).revoke_invitation(name)
        click.echo("The invitation is revoked. Those who have joined with it keep their tokens.")
        return
    with LeagueDatabase(folder) as league:
        competitor = revoke_token(league, name)
    click.echo(f"The token of {competitor.name} is revoked. Their bots stay entered until you `arena retire` them.")


@command.command("allow")
@click.argument("name")
@click.argument("bots", metavar="N", type=_BOT_LIMIT_RANGE)
@league_flag
def allow(name: str, bots: int, folder: Path) -> None:
    """Set how many active bots a competitor may have.

    NAME is the competitor's name, and N is the maximum number of bots, from 1 to 1000. Their token does not change.

    \b
    Example:
      arena token allow ada 3
    """
    with LeagueDatabase(folder) as league:
        click.echo(escape_controls(f"{allow_bots(league, name, bots).name} may have {counted(bots, 'active bot')}."))


@command.command("list")
@click.option("--invitations", is_flag=True, help="List the invitations instead of the competitors.")
@format_flag()
@league_flag
def show(invitations: bool, form: str, folder: Path) -> None:
    """List the competitors, or the invitations.

    Each row shows a competitor, the state of their token, how many bots they may have, and their active bots. The
    tokens themselves are never shown.

    \b
    Examples:
      arena token list
      arena token list --invitations
    """
    (_print_invitations if invitations else _print_competitors)(form, folder)


def _print_competitors(form: str, folder: Path) -> None:
    with LeagueDatabase(folder) as league, league.reading():
        field = submitted(league)
        owners = {one: group_or_self(league, one) for one in all_competitors(league)}
    rows = [
        (one.name, one.token_state, owner.most_bots, [bot.name for bot in field if bot.owner == owner.id])
        for one, owner in owners.items()
    ]
    cells = [[name, token, str(most), ", ".join(bots)] for name, token, most, bots in rows]
    _print_rows_in_format(
        form, _COMPETITOR_COLUMN_NAMES, rows, TextTable(["Competitor", "Token", ">May have", "Bots"], cells)
    )


def _print_invitations(form: str, folder: Path) -> None:
    with LeagueDatabase(folder) as league:
        rows = [(one.id, iso_time(one.created), one.state, one.uses, one.most_uses) for one in all_invitations(league)]
    cells = [["" if cell is None else str(cell) for cell in row] for row in rows]
    _print_rows_in_format(
        form, _INVITATION_COLUMN_NAMES, rows, TextTable([">Invitation", "Created", "State", ">Used", ">Limit"], cells)
    )


def _print_rows_in_format(form: str, keys: Sequence[str], rows: Sequence[Sequence[object]], table: TextTable) -> None:
    """Print `rows` as JSON objects with these keys, or print `table` in any other format."""
    if form == "json":
        click.echo(json.dumps([dict(zip(keys, row, strict=True)) for row in rows], indent=2))
    else:
        click.echo("".join(csv_lines([keys, *table.rows])) if form == "csv" else document([table], form), nl=False)
