"""`arena play`."""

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
from arena.cli.flags import file_flag, league_flag, setting_flags
from arena.cli.help import GroupedCommand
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
@click.option("--seat", type=int, default=0, metavar="N", help="Your seat, counted from 0. Default: 0.")
@click.option("--browser", is_flag=True, help="Play by clicking in a web browser, with hints and a replay.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="P",
    help="With --browser: where to listen. Default: any free port.",
)
@setting_flags(FOR_CHECK)
@file_flag
@league_flag
def command(
    bots: tuple[str, ...], seat: int, browser: bool, port: int | None, file: Path | None, folder: Path, **settings: Any
) -> None:
    """Play one game against bots. They fill the other seats in turn; the default is the quick house bots.

    You have all the time you want, and nothing is recorded.
    """
    if port is not None and not browser:
        raise BadInputError("--port is for a game in a browser. Add --browser.")
    offer = own_offer(bots, seat, open_contest(folder, read_given(settings, FOR_CHECK, file), FOR_CHECK))
    if browser:
        _serve_table(offer, port or 0)
    else:
        run_blocking(lambda _: play(offer, _Terminal(), say))


def _serve_table(offer: TableOffer, port: int) -> None:
    if not all(map(find_spec, ("starlette", "hypercorn"))):
        raise missing_extra("arena play --browser", "serve")
    from arena.server.listening import address_of, listen, serve
    from arena.server.local_table import local_table

    def announce() -> None:
        click.echo(f"Play at {address_of(listener)}")
        say("Press Ctrl-C to stop.")
        # With no desktop, `webbrowser` would take over the terminal with a text browser.
        if sys.stdout.isatty() and (
            sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"}
        ):
            Thread(target=webbrowser.open, args=[address_of(listener)], daemon=True).start()

    with listen("127.0.0.1", port) as listener:
        with offer.contest.preparer(say) as preparer:  # A bot that cannot run is refused now, and not on the page.
            run_blocking(lambda _: offer.prepare(offer.opponents, offer.seat, preparer))
        offer.contest.warn(say)
        serve(partial(local_table, offer, say), listener, announce, stop_signals())
    say("Stopped.")


class _Terminal:
    def show(self, lines: Iterable[str]) -> None:
        click.echo(escape_controls_in_lines("\n".join(lines)))

    async def read(self, prompt: str) -> str | None:
        click.echo(prompt, nl=False)
        # Bytes, so that nothing typed can fail to decode. With no buffer, a read that Ctrl-C abandons holds no lock.
        read_line = io.FileIO(0, closefd=False).readline if sys.stdin and not stdout_is_abandoned() else bytes
        line = await trio.to_thread.run_sync(read_line, abandon_on_cancel=True)
        if not (line and sys.stdin.isatty()):  # No echo has ended the line.
            click.echo()
        return line.decode("utf-8-sig", "replace").strip() if line else None
