"""`arena new`."""

from pathlib import Path

import click

from arena.cli.flags import PATH, idle_league_flag
from arena.errors import BadInputError
from arena.hints import argument
from arena.programs.starters import LANGUAGES
from arena.text import escape_controls
from arena.workbench.starters import EXAMPLES, write_example, write_starter


@click.command("new")
@click.argument("path", type=PATH, required=False)
@click.option(
    "--language",
    type=click.Choice(list(LANGUAGES), case_sensitive=False),
    help="Default: python. For another, PATH becomes a folder with the bot and its kit.",
)
@click.option("--example", metavar="NAME", help=f"Write a folder with an example: {', '.join(EXAMPLES)}.")
@idle_league_flag
def command(path: Path | None, language: str | None, example: str | None) -> None:
    """Write a starter bot or, if PATH ends in .toml, a commented tournament file. Nothing is ever overwritten.

    An example is a game with bots, or a bot that seats a chess or Go engine, and has a tournament file to run it.
    """
    if example is not None:
        if language not in (None, "python"):
            raise BadInputError("the examples are in Python. Leave out --language.")
        file = write_example(example, path)
        names = ", ".join(sorted(one.name for one in file.parent.iterdir()))
        click.echo(escape_controls(f"Wrote {file.parent}, with {names}. Next: arena run {argument(file)}"))
        return
    if path is None:
        raise BadInputError("name the file to write, as in `arena new me.py`, or give --example NAME.")
    path = write_starter(path, language)
    typed = argument(path if path.suffix or path.parent != Path() else f"./{path}")
    step = "submit bots or list them in it, then arena run" if path.suffix.lower() == ".toml" else "arena check"
    click.echo(escape_controls(f"Wrote {path}. Next: {step} {typed}"))
