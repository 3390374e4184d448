"""Reading TOML, with a hint for the mistakes that people make in it."""

import re
import tomllib
import unicodedata
from typing import Any

from arena.errors import BadInputError


def _unseen_character(text: str, error: str) -> str | None:
    """The name of the character that the parser stopped at, if it looks like a space or like nothing."""
    if place := re.search(r"at line (\d+), column (\d+)\)$", error):
        line, column = int(place[1]) - 1, int(place[2]) - 1
        character = text.split("\n")[line][column : column + 1]
        if character.strip(" ") and unicodedata.category(character) in ("Zs", "Cf"):
            return unicodedata.name(character, "hidden character").lower()
    return None


def read_toml(text: str, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = "Text needs straight quotes around it, and paths need / in place of \\."
        if re.search("overwrite|twice", str(error)):
            hint = "Give each key once."
        elif unseen := _unseen_character(text, str(error)):
            hint = f"There is a {unseen} there, as pasted text often has. Type that line again."
        raise BadInputError(f"{name}: not valid TOML: {error}. {hint}") from None
