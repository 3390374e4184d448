"""`arena new`."""

import shlex
import shutil
from pathlib import Path

import click

from arena.cli.flags import PATH, league_flag
from arena.config.settings import starter_file
from arena.errors import BadInputError
from arena.programs.source import checked_name
from arena.shipped import shipped
from arena.text import escape_controls

_LANGUAGES = {"python": ".py", "javascript": ".js", "c": ".c"}


@click.command("new")
@click.argument("path", type=PATH)
@click.option(
    "--language",
    type=click.Choice(list(_LANGUAGES), case_sensitive=False),
    help="Default: python. For another, PATH becomes a folder with the bot and its kit.",
)
@league_flag
def command(path: Path, language: str | None, folder: Path) -> None:
    """Write a starter bot or, if PATH ends in .toml, a commented tournament file. Nothing is ever overwritten."""
    suffix = path.suffix.lower()
    is_tournament = suffix == ".toml" and not language
    language = language or next((name for name, ending in _LANGUAGES.items() if ending == suffix), "python")
    if not is_tournament:
        if suffix not in ("", _LANGUAGES[language]) or not path.name:
            raise BadInputError(
                f"{path}: name a bot such as me{_LANGUAGES[language]}, or a tournament such as night.toml."
            )
        checked_name(path.stem, "Choose another, such as me.py.")
        path = path.with_suffix(path.suffix or ".py") if language == "python" else path.with_suffix("")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if language == "python":
            with open(path, "x", encoding="utf-8") as file:
                file.write(
                    starter_file() if is_tournament else shipped("protocol/kits/python/bot.py").read_text("utf-8")
                )
        else:
            shutil.copytree(shipped(f"protocol/kits/{language}"), path, copy_function=shutil.copyfile)
    except FileExistsError as error:
        raise BadInputError(f"{error.filename} is already there, and stays as it is. Choose another name.") from None
    except OSError as error:
        raise BadInputError(f"cannot write {path}: {error.strerror}. Choose another place.") from None
    argument = shlex.quote(str(path) if path.suffix or path.parent != Path() else f"./{path}")
    step = "submit bots or list them in it, then arena run" if is_tournament else "arena check"
    click.echo(escape_controls(f"Wrote {path}. Next: {step} {argument}"))
