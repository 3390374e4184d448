"""Write a starter bot, a commented tournament file or an example, for `arena new`."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from arena.config.reading import starter_file
from arena.errors import BadInputError
from arena.hints import match_name
from arena.programs.source import checked_name
from arena.programs.starters import LANGUAGES, starter_files
from arena.shipped import shipped

EXAMPLES = ("whist", "ants", "dilemma", "packing", "auction", "uci", "gtp")


def write_example(name: str, folder: Path | None) -> Path:
    """Copy an example into a new directory, and return the path of its tournament file.

    By default the directory is named after the example.
    """
    name = match_name("example", name, EXAMPLES)
    folder = folder or Path(name)
    if folder.suffix.lower() in (".toml", *LANGUAGES.values()):
        raise BadInputError(f"{folder}: an example is a directory of several files. Give a name such as {folder.stem}.")
    with _reporting_write_errors(folder):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(shipped(f"examples/{name}"), folder, copy_function=shutil.copyfile, ignore=ignore)
    return folder / "tournament.toml"


def write_starter(path: Path, language: str | None) -> Path:
    """Write a starter script, a directory with a bot and its kit, or a .toml tournament file. Return its path.

    Nothing is overwritten.
    """
    suffix = path.suffix.lower()
    is_tournament = suffix == ".toml" and not language
    language = language or next((name for name, ending in LANGUAGES.items() if ending == suffix), "python")
    if not is_tournament:
        if suffix not in ("", LANGUAGES[language]) or not path.name:
            raise BadInputError(
                f"{path}: name a bot such as me{LANGUAGES[language]}, or a tournament file such as tournament.toml."
            )
        checked_name(path.stem, "Choose another, such as me.py.")
        path = path.with_suffix(path.suffix or ".py") if language == "python" else path.with_suffix("")
    with _reporting_write_errors(path):
        if language == "python":
            with open(path, "x", encoding="utf-8") as file:
                file.write(
                    starter_file() if is_tournament else shipped("protocol/kits/python/bot.py").read_text("utf-8")
                )
        else:
            path.mkdir()
            for name, data in starter_files(language).items():
                (path / name).parent.mkdir(exist_ok=True)
                (path / name).write_bytes(data)
    return path


@contextmanager
def _reporting_write_errors(path: Path) -> Iterator[None]:
    """Create a path's parent directory, and turn any file error in the block into a `BadInputError`."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except FileExistsError as error:
        raise BadInputError(f"{error.filename} already exists, and was not changed. Choose another name.") from None
    except OSError as error:
        raise BadInputError(f"cannot write {path}: {error.strerror}. Choose another path.") from None
