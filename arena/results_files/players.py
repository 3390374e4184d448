"""Numbering the players of a results file."""

import re
from collections import Counter

from arena.errors import BadInputError
from arena.ratings.inverse import MOST_DENSE
from arena.results_files.choices import Choices, option
from arena.results_files.row_file import Cells, RowFile
from arena.text import name_key

MOST_PLAYERS = MOST_DENSE  # All players are shown, and every pair is compared.
_LONGEST_NAME = 1000
_PLACEHOLDERS = ("draw", "tie", "tbd", "bye", "?", "*", "-", "na", "n/a", "#n/a", "\\n", "nan", "null", "none")
_ESCAPED_FORMULA = re.compile(r"'+[=+\-@\t\r\n]")  # A carriage return has become a newline by the time it is seen.


class Players:
    """The players in order of appearance. Spellings that differ only in letter case or Unicode form are one player."""

    def __init__(self, file: RowFile, choices: Choices) -> None:
        self._file = file
        # Any name is allowed in a league, whose lists of games have versions.
        self._allows_any_name = choices.names_are_any or bool({"version", "versions"} & {*file.header})
        self._named: list[tuple[str, str]] = []
        self.by_cell: dict[object, int] = {}  # The cells that have been read so far.
        self._by_key: dict[tuple[str, str], int] = {}

    def __len__(self) -> int:
        return len(self._named)

    def number(self, row: Cells, role: str, version: str = "") -> int:
        text = row[self._file.columns[role]]
        if (known := self.by_cell.get(cell := (text, version) if version else text)) is None:
            if len(name := self._file.text(row, role)) + len(version) > _LONGEST_NAME:
                raise self._file.bad_cell(row, role, f"has over {_LONGEST_NAME:,} characters, the limit. Shorten it.")
            if name_key(name) in _PLACEHOLDERS and not self._allows_any_name:
                raise self._placeholder_error(row, role)
            known = self.by_cell[cell] = self._find_or_add(name[1:] if _ESCAPED_FORMULA.match(name) else name, version)
        return known

    def _placeholder_error(self, row: Cells, role: str) -> BadInputError:
        return self._file.bad_cell(
            row,
            role,
            "seems to stand for a draw or for nobody. Name every player, and mark a draw in a column of its own, as in"
            f" winner,loser,draw. If it is a player's name, give {option('names=any')}.",
        )

    def _find_or_add(self, name: str, version: str) -> int:
        if (key := (name_key(name), version)) not in self._by_key:
            if len(self._named) == MOST_PLAYERS:
                raise self._file.error(f"there are over {MOST_PLAYERS:,} players, the limit. Rate a part of the field.")
            self._by_key[key] = len(self._named)
            self._named.append((name, version))
        return self._by_key[key]

    def names(self) -> list[str]:
        """Return the players' names. A player with several versions is called NAME@VERSION."""
        versions = Counter(key for key, _ in self._by_key)
        return [f"{name}@{version}" if versions[name_key(name)] > 1 else name for name, version in self._named]
