"""Writing a starter bot, a commented tournament file, or an example."""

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
    """Returns the tournament file of the new folder, which is by default called as the example is."""
    name = match_name("example", name, EXAMPLES)
    folder = folder or Path(name)
    if folder.suffix.lower() in (".toml", *LANGUAGES.values()):
        raise BadInputError(f"{folder}: an example is a folder of several files. Name one such as {folder.stem}.")
    with _writing(folder):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(shipped(f"examples/{name}"), folder, copy_function=shutil.copyfile, ignore=ignore)
    return folder / "tournament.toml"


def write_starter(path: Path, language: str | None) -> Path:
    """Returns what was written: a script, a folder with a bot and its kit, or a .toml file. It overwrites nothing."""
    suffix = path.suffix.lower()
    is_tournament = suffix == ".toml" and not language
    language = language or next((name for name, ending in LANGUAGES.items() if ending == suffix), "python")
    if not is_tournament:
        if suffix not in ("", LANGUAGES[language]) or not path.name:
            raise BadInputError(
                f"{path}: name a bot such as me{LANGUAGES[language]}, or a tournament such as night.toml."
            )
        checked_name(path.stem, "Choose another, such as me.py.")
        path = path.with_suffix(path.suffix or ".py") if language == "python" else path.with_suffix("")
    with _writing(path):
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
def _writing(path: Path) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except FileExistsError as error:
        raise BadInputError(f"{error.filename} is already there, and stays as it is. Choose another name.") from None
    except OSError as error:
        raise BadInputError(f"cannot write {path}: {error.strerror}. Choose another place.") from None
