"""`arena serve`."""

import signal
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from arena.cli import INTERRUPTED
from arena.cli.flags import definition, file_flag, league_flag, setting_flags
from arena.cli.publish import title_flag
from arena.cli.result_flags import anchor_flag
from arena.config.settings import LIMITS, RULES
from arena.errors import missing_extra
from arena.league.database import LeagueDatabase
from arena.programs.prepare import Preparer
from arena.sandbox.confinement import gaps
from arena.site.pages import SiteOptions
from arena.standings.selection import Anchor
from arena.tournament.conditions import preparer_for, say, submission_trial, warn_of_gaps
from arena.workbench.bot_check import Conditions

_CLOSED = (
    "Uploads are closed, because this server cannot confine bots fully."
    " The organiser can see why with `arena doctor`, and can open them with --unsafe-uploads."
)


@click.command("serve")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, metavar="P", help="0 takes any free one. Default: 8000."
)
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Where to listen. Default: this machine only.")
@click.option("--unsafe-uploads", is_flag=True, help="Take uploads even though the sandbox is off or not whole.")
@title_flag
@anchor_flag
@setting_flags(*RULES, *LIMITS, "packages")
@file_flag
@league_flag
def command(
    port: int,
    host: str,
    unsafe_uploads: bool,
    title: str,
    anchor: Anchor | None,
    file: Path | None,
    folder: Path,
    **flags: Any,
) -> None:
    """Serve the live site, and take uploads from competitors who have a token (see `arena token`).

    Uploads are checked as by `arena submit`: with the ruleset and limits of the league's latest tournament, unless
    flags say otherwise. It plays no tournament itself: `arena run` does, beside it.
    """
    if not all(map(find_spec, ("starlette", "hypercorn"))):
        raise missing_extra("arena serve", "serve")
    from arena.server.app import ServerConfig
    from arena.server.listening import address_of, listen, serve

    config = definition(flags, file)
    config.rules.load()

    def conditions(league: LeagueDatabase) -> tuple[Conditions, Preparer]:
        conditions = submission_trial(league, config, file)
        return conditions, preparer_for(league.cache, config, conditions.hidden)

    with listen(host, port) as listener:
        with LeagueDatabase(folder, create=True) as league:
            conditions(league)[0].rules.load()
        warn_of_gaps(config["sandbox"])
        closed = _CLOSED if gaps(config["sandbox"]) and not unsafe_uploads else None
        if closed:
            say(closed)
        address = address_of(listener)
        served = ServerConfig(folder.absolute(), SiteOptions(title, anchor), conditions, closed, say)
        stopped_by = serve(served, listener, lambda: click.echo(f"Serving at {address}"))
    say("Stopped.")
    if stopped_by == signal.SIGINT:  # SIGTERM is how a service ends, and so no failure.
        raise click.exceptions.Exit(INTERRUPTED)
