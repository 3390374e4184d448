"""The `arena new` command, which creates a starter bot, a tournament file or an example."""

from pathlib import Path

import click

from arena.cli.flags import PATH, ignored_league_flag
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
    help="The programming language of the starter bot. For a language other than Python, PATH becomes a directory with"
    " the bot and the code that connects it to Arena. Default: python.",
)
@click.option(
    "--example",
    metavar="NAME",
    help=f"Create a directory with this example instead of a starter bot. The examples are {', '.join(EXAMPLES)}.",
)
@ignored_league_flag
def command(path: Path | None, language: str | None, example: str | None) -> None:
    """Create a starter bot, a tournament file or an example.

    PATH is the file or directory to create. If it ends in .toml, you get a tournament file that explains every setting.
    Otherwise you get a working bot to build on. Nothing is ever overwritten.

    An example is a directory with a tournament file that runs it. It holds either a game with bots, or a bot that
    connects a chess or Go engine. PATH is then optional, and defaults to the example's name.

    \b
    Examples:
      arena new me.py
      arena new cup.toml
      arena new --example whist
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
