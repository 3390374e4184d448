"""The `arena serve` command, which serves the live web site and accepts uploads."""

import signal
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from arena.cli.exits import INTERRUPTED, stop_signals
from arena.cli.flags import GroupedCommand, file_flag, league_flag, setting_flags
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
@click.option(
    "--continuous",
    is_flag=True,
    help="Also play games continuously, as a ladder. Each accepted upload starts playing at once and gets a rating.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    metavar="P",
    help="The port to listen on. 0 picks any free port. Default: 8000.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="The network address to listen on. The server does not encrypt traffic, so put a proxy with TLS in front of"
    " it for public use. Default: 127.0.0.1, which only this machine can reach.",
)
@click.option(
    "--unsafe-uploads",
    is_flag=True,
    help="With --sandbox off: accept uploads and run them with no sandbox. Anybody who can upload can then do whatever"
    " you can on this machine.",
)
@click.option(
    "--no-pack",
    is_flag=True,
    help="Do not offer the practice pack, a download with which competitors test bots under the contest's rules. This"
    " is the same as --share-game off.",
)
@setting_flags(
    FOR_SERVE,
    allow="Give every bot a permission (a grant) that the sandbox normally denies, as in '*=processes'. The grants are"
    " `processes` (start other programs), `network`, and `env:NAME` (read that environment variable). Here the bot"
    " must be *, because anybody could upload a bot under another name.",
)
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
    """Serve the live web site, and accept uploads of bots from competitors who have a token (see `arena token`).

    Without --continuous, the server plays no tournaments: use `arena run` while it is running. Settings that you give
    here are stored in the contest, and the server picks up later changes to the contest. The organiser's page is
    admin.html. The server runs until you press Ctrl-C.

    \b
    Examples:
      arena serve --port 8000
      arena serve --continuous --title "Spring Cup"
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
        announce = partial(_print_site_addresses, address_of(listener), folder, continuous)
        stopped_by = serve(partial(application, served), listener, announce, stop_signals())
    say("Stopped.")
    if stopped_by != signal.SIGTERM:  # SIGTERM is the normal way to stop a service, so it is not a failure.
        raise click.exceptions.Exit(INTERRUPTED)


def _print_site_addresses(address: str, folder: Path, continuous: bool) -> None:
    """Print the site's address and, for a continuous contest, the address of the organiser's page.

    If the league has never had an organiser's token, one is issued and printed, but only to a terminal and never into a
    log.
    """
    click.echo(f"Serving at {address}")
    if continuous:
        with LeagueDatabase(folder) as league:
            if sys.stderr.isatty() and not (has_had_admin_token(league) or league.is_read_only):
                say(f"Your organiser's page: {address}admin.html#{issue_admin_token(league)}")
                say("Keep that link private. It is shown only once, and `arena token admin` replaces its token.")
            else:
                say(f"The organiser's page is {address}admin.html. `arena token admin` prints a new token for it.")
