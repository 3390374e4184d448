"""`arena new`."""

from pathlib import Path

import click

from arena.cli.flags import PATH, league_flag
from arena.hints import argument
from arena.text import escape_controls
from arena.workbench.starters import LANGUAGES, write_starter


@click.command("new")
@click.argument("path", type=PATH)
@click.option(
    "--language",
    type=click.Choice(list(LANGUAGES), case_sensitive=False),
    help="Default: python. For another, PATH becomes a folder with the bot and its kit.",
)
@league_flag
def command(path: Path, language: str | None, folder: Path) -> None:
    """Write a starter bot or, if PATH ends in .toml, a commented tournament file. Nothing is ever overwritten."""
    path = write_starter(path, language)
    typed = argument(path if path.suffix or path.parent != Path() else f"./{path}")
    step = "submit bots or list them in it, then arena run" if path.suffix.lower() == ".toml" else "arena check"
    click.echo(escape_controls(f"Wrote {path}. Next: {step} {typed}"))
