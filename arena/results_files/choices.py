"""What the user says about the columns of a results file, with `--columns`."""

from collections.abc import Mapping
from typing import NamedTuple

from arena.hints import setting


class Choices(NamedTuple):
    """The value of `--columns`. To name a column also confirms its meaning, where the file leaves that in doubt."""

    columns: Mapping[str, str] = {}  # The name of each role's column. An empty name says that the role has none.
    ignored: frozenset[str] = frozenset()  # Plain names.
    blank: str = ""  # What an empty winner or rank means: draw, last or skip.
    names_are_any: bool = False  # Whether a word such as "draw" or "NA" may be a player's name.

    def names(self, role: str) -> bool:
        """Tell whether the user named a column for this role."""
        return bool(self.columns.get(role))


def option(value: str) -> str:
    """Return `--columns VALUE` as the user should type it."""
    return setting("columns", value)
