"""Writing a starter bot, or a commented tournament file."""

import shutil
from pathlib import Path

from arena.config.settings import starter_file
from arena.errors import BadInputError
from arena.programs.source import checked_name
from arena.shipped import shipped

LANGUAGES = {
    "python": ".py",
    "javascript": ".js",
    "c": ".c",
    "cpp": ".cpp",
    "java": ".java",
    "rust": ".rs",
    "go": ".go",
}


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
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if language == "python":
            with open(path, "x", encoding="utf-8") as file:
                file.write(
                    starter_file() if is_tournament else shipped("protocol/kits/python/bot.py").read_text("utf-8")
                )
        else:
            shutil.copytree(shipped(f"protocol/kits/{language}"), path, copy_function=shutil.copyfile)
            for name in ("arena.c", "arena.h") * (language == "cpp"):
                shutil.copyfile(shipped(f"protocol/kits/c/{name}"), path / name)
    except FileExistsError as error:
        raise BadInputError(f"{error.filename} is already there, and stays as it is. Choose another name.") from None
    except OSError as error:
        raise BadInputError(f"cannot write {path}: {error.strerror}. Choose another place.") from None
    return path
