"""Numbering the players of a results file."""

import re
from collections import Counter

from arena.ratings.inverse import MOST_DENSE
from arena.results_files.row_file import Cells, RowFile
from arena.text import name_key

MOST_PLAYERS = MOST_DENSE  # All players are shown, and every pair is compared.
_LONGEST_NAME = 1000
_ESCAPED_FORMULA = re.compile(r"'+[=+\-@\t\r\n]")  # A carriage return has become a newline by the time it is seen.


class Players:
    """Numbers players as they appear. Spellings that differ only in letter case or Unicode form are one player."""

    def __init__(self, file: RowFile) -> None:
        self._file = file
        self._named: list[tuple[str, str]] = []
        self._by_cell: dict[object, int] = {}
        self._by_key: dict[tuple[str, str], int] = {}

    def __len__(self) -> int:
        return len(self._named)

    def number(self, row: Cells, role: str, version: str = "") -> int:
        text = row[self._file.columns[role]]
        if (known := self._by_cell.get(cell := (text, version) if version else text)) is None:
            if len(name := self._file.text(row, role)) + len(version) > _LONGEST_NAME:
                raise self._file.bad_cell(row, role, f"has over {_LONGEST_NAME:,} characters, the limit. Shorten it.")
            known = self._by_cell[cell] = self._find_or_add(name[1:] if _ESCAPED_FORMULA.match(name) else name, version)
        return known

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
