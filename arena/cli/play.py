"""The `arena play` command, with which a person plays against bots in a terminal or a browser."""

import io
import os
import sys
import webbrowser
from collections.abc import Iterable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from threading import Thread
from typing import Any

import click
import trio

from arena.blocking import run_blocking
from arena.cli.exits import stop_signals
from arena.cli.flags import GroupedCommand, file_flag, league_flag, setting_flags
from arena.cli.progress import say
from arena.config.reading import read_given
from arena.config.settings import FOR_CHECK
from arena.contest.contest import open_contest
from arena.errors import BadInputError
from arena.hints import missing_extra
from arena.streams import stdout_is_abandoned
from arena.text import escape_controls_in_lines
from arena.workbench.play import play
from arena.workbench.table_offer import TableOffer, own_offer


@click.command("play", cls=GroupedCommand)
@click.argument("bots", metavar="[BOT]...", nargs=-1)
@click.option(
    "--seat", type=int, default=0, metavar="N", help="The seat that you take. Seats are numbered from 0. Default: 0."
)
@click.option("--browser", is_flag=True, help="Play in a web browser instead of the terminal, with hints and a replay.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="P",
    help="With --browser: the port on this machine at which to serve the page. Default: any free port.",
)
@setting_flags(FOR_CHECK)
@file_flag
@league_flag
def command(
    bots: tuple[str, ...], seat: int, browser: bool, port: int | None, file: Path | None, folder: Path, **settings: Any
) -> None:
    """Play one game against bots yourself, in the terminal or in a web browser.

    Each BOT is a path, a submitted bot's name or a house bot (one that comes with Arena). The bots fill the other seats
    in order, and repeat if there are more seats than bots. With no BOT, you play the fast house bots. You have no time
    limit, and nothing is recorded.

    \b
    Examples:
      arena play me.py
      arena play --browser --players 2
    """
    if port is not None and not browser:
        raise BadInputError("--port is for a game in a browser. Add --browser.")
    offer = own_offer(bots, seat, open_contest(folder, read_given(settings, FOR_CHECK, file), FOR_CHECK))
    if browser:
        _serve_browser_game(offer, port or 0)
    else:
        run_blocking(lambda _: play(offer, _TerminalConsole(), say))


def _serve_browser_game(offer: TableOffer, port: int) -> None:
    """Serve the page for playing in a browser on this machine, until the user stops it."""
    if not all(map(find_spec, ("starlette", "hypercorn"))):
        raise missing_extra("arena play --browser", "serve")
    from arena.server.listening import address_of, listen, serve
    from arena.server.local_table import local_table

    def announce() -> None:
        click.echo(f"Play at {address_of(listener)}")
        say("Press Ctrl-C to stop.")
        # Without a desktop, `webbrowser` would start a text browser that takes over the terminal.
        if sys.stdout.isatty() and (
            sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"}
        ):
            Thread(target=webbrowser.open, args=[address_of(listener)], daemon=True).start()

    with listen("127.0.0.1", port) as listener:
        with offer.contest.preparer(say) as preparer:  # Refuse a bot that cannot run now, before the page opens.
            run_blocking(lambda _: offer.prepare(offer.opponents, offer.seat, preparer))
        offer.contest.warn(say)
        serve(partial(local_table, offer, say), listener, announce, stop_signals())
    say("Stopped.")


class _TerminalConsole:
    """The terminal as the place where a person sees a game and types moves."""

    def show(self, lines: Iterable[str]) -> None:
        click.echo(escape_controls_in_lines("\n".join(lines)))

    async def read(self, prompt: str) -> str | None:
        """Show a prompt and return the line that the person types, or None at the end of the input."""
        click.echo(prompt, nl=False)
        # Read bytes, so that no input can fail to decode. Use no buffer, so that a read which Ctrl-C abandons holds no
        # lock.
        read_line = io.FileIO(0, closefd=False).readline if sys.stdin and not stdout_is_abandoned() else bytes
        line = await trio.to_thread.run_sync(read_line, abandon_on_cancel=True)
        if not (line and sys.stdin.isatty()):  # The terminal has not echoed a newline, so print one.
            click.echo()
        return line.decode("utf-8-sig", "replace").strip() if line else None
