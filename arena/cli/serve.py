"""`arena serve`."""

import signal
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from arena.cli.exits import INTERRUPTED, stop_signals
from arena.cli.flags import file_flag, league_flag, setting_flags
from arena.cli.help import GroupedCommand
from arena.cli.progress import say
from arena.config.per_bot import EVERY_BOT, grants_for
from arena.config.reading import read_given
from arena.config.settings import FOR_SERVE
from arena.contest.changing import apply_to_contest
from arena.contest.stored import describe_times
from arena.errors import BadInputError
from arena.hints import missing_extra
from arena.league.database import LeagueDatabase
from arena.league.organiser import has_had_admin_token, issue_admin_token


@click.command("serve", cls=GroupedCommand)
@click.option("--continuous", is_flag=True, help="Also play a ladder, which each accepted upload joins at once.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, metavar="P", help="0 takes any free one. Default: 8000."
)
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Where to listen. Default: this machine only.")
@click.option(
    "--unsafe-uploads", is_flag=True, help="Accept uploads, and run them with no sandbox. Needs --sandbox off."
)
@click.option("--no-pack", is_flag=True, help="Offer no practice pack. The same as --share-game off.")
@setting_flags(FOR_SERVE)
@file_flag
@league_flag
def command(
    continuous: bool,
    port: int,
    host: str,
    unsafe_uploads: bool,
    no_pack: bool,
    file: Path | None,
    folder: Path,
    **settings: Any,
) -> None:
    """Serve the live site, and take uploads from competitors who have a token (see `arena token`).

    Settings that you give here are stored in the contest, and the server follows later changes to it. Without
    --continuous, the server plays no tournament: `arena run` does, beside it. The organiser's page is admin.html.
    """
    if not all(map(find_spec, ("starlette", "hypercorn"))):
        raise missing_extra("arena serve", "serve")
    from arena.contest.contest import check_variables
    from arena.server.app import application, warn_organiser
    from arena.server.config import ServerConfig
    from arena.server.listening import address_of, listen, serve
    from arena.site.publish import check_anchors

    given = read_given(settings | ({"share_game": False} if no_pack else {}), FOR_SERVE, file)
    if named := [one.bot for one in given.flags.allow if one.bot != EVERY_BOT]:
        raise BadInputError(
            f'anybody could call an upload "{named[0]}", so uploads are allowed only what every bot is, as in'
            " --allow '*=processes'. Submit a trusted bot yourself, with `arena submit --allow`."
        )
    check_variables("every bot", grants_for((), given.settings.allow))
    check_anchors(folder, given.settings)
    served = ServerConfig(folder.absolute(), given.flags.sandbox, unsafe_uploads, say, continuous)
    with listen(host, port) as listener:
        for line in (*apply_to_contest(folder, given, say, set_rules=True), *describe_times(folder)):
            say(line)
        warn_organiser(served)
        announce = partial(_announce, address_of(listener), folder, continuous)
        stopped_by = serve(partial(application, served), listener, announce, stop_signals())
    say("Stopped.")
    if stopped_by != signal.SIGTERM:  # That is how a service ends, and so no failure.
        raise click.exceptions.Exit(INTERRUPTED)


def _announce(address: str, folder: Path, continuous: bool) -> None:
    """Print the site's address. A new continuous contest also gets its organiser's token, but never into a log."""
    click.echo(f"Serving at {address}")
    if continuous:
        with LeagueDatabase(folder) as league:
            if sys.stderr.isatty() and not (has_had_admin_token(league) or league.is_read_only):
                say(f"Your organiser's page: {address}admin.html#{issue_admin_token(league)}")
                say("Keep that link private. It is shown only once, and `arena token admin` replaces its token.")
            else:
                say(f"The organiser's page is {address}admin.html. `arena token admin` prints a new token for it.")
