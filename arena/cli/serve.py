"""`arena serve`."""

import signal
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from arena.cli.exits import INTERRUPTED, stop_signals
from arena.cli.flags import file_flag, league_flag, setting_flags
from arena.cli.help import GroupedCommand
from arena.cli.progress import say
from arena.cli.result_flags import anchor_flag, min_games_flag, rank_by_flag, time_flags, title_flag
from arena.config.keywords import BotKeywords
from arena.config.reading import configure
from arena.hints import missing_extra
from arena.site.options import read_site_options


@click.command("serve", cls=GroupedCommand)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, metavar="P", help="0 takes any free one. Default: 8000."
)
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Where to listen. Default: this machine only.")
@click.option("--unsafe-uploads", is_flag=True, help="Take uploads even though the sandbox is off or not whole.")
@click.option("--no-pack", is_flag=True, help="Offer no practice pack, and so keep the game's file to yourself.")
@title_flag
@rank_by_flag
@anchor_flag
@min_games_flag
@time_flags
@setting_flags(BotKeywords)
@file_flag
@league_flag
def command(
    port: int,
    host: str,
    unsafe_uploads: bool,
    no_pack: bool,
    title: str,
    anchor: tuple[str, ...],
    min_games: str | None,
    rank_by: str | None,
    closes: str | None,
    freeze: str | None,
    file: Path | None,
    folder: Path,
    **settings: Any,
) -> None:
    """Serve the live site, and take uploads from competitors who have a token (see `arena token`).

    Uploads are checked as by `arena submit`: with the ruleset and limits of the league's latest tournament, unless
    flags say otherwise. It plays no tournament itself: `arena run` does, beside it.
    """
    if not all(map(find_spec, ("starlette", "hypercorn"))):
        raise missing_extra("arena serve", "serve")
    from arena.server.config import ServerConfig, for_uploads
    from arena.server.listening import address_of, listen, serve
    from arena.site.publish import check_anchors

    config = configure(settings, file)
    config.rules.load()
    options = read_site_options(title, anchor, rank_by, closes, freeze, min_games)._replace(pack=not no_pack)
    if len(options.anchors) > 1:
        check_anchors(folder, options)
    for line in options.times():
        say(line)
    served = ServerConfig(folder.absolute(), options, for_uploads(config), unsafe_uploads, say)
    with listen(host, port) as listener:
        stopped_by = serve(served, listener, lambda: click.echo(f"Serving at {address_of(listener)}"), stop_signals())
    say("Stopped.")
    if stopped_by != signal.SIGTERM:  # That is how a service ends, and so no failure.
        raise click.exceptions.Exit(INTERRUPTED)
