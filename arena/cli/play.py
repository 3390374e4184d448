"""`arena play`."""

import io
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click
import trio

from arena.blocking import run_blocking
from arena.cli.flags import file_flag, league_flag, setting_flags
from arena.cli.help import GroupedCommand
from arena.cli.progress import say
from arena.config.reading import read_given
from arena.config.settings import FOR_CHECK
from arena.contest.contest import open_contest
from arena.streams import stdout_is_abandoned
from arena.text import escape_controls_in_lines
from arena.workbench.play import play


@click.command("play", cls=GroupedCommand)
@click.argument("bots", metavar="[BOT]...", nargs=-1)
@click.option("--seat", type=int, default=0, metavar="N", help="Your seat, counted from 0. Default: 0.")
@setting_flags(FOR_CHECK)
@file_flag
@league_flag
def command(bots: tuple[str, ...], seat: int, file: Path | None, folder: Path, **settings: Any) -> None:
    """Play one game against bots. They fill the other seats in turn; the default is greedy, tactician and random.

    You have all the time you want, and nothing is recorded.
    """
    contest = open_contest(folder, read_given(settings, FOR_CHECK, file), FOR_CHECK)
    run_blocking(lambda _: play(bots, seat, contest, _Terminal(), say))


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
