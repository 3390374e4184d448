"""The players of a results file, with their names validated and numbered."""

import re
from collections import Counter

from arena.errors import BadInputError
from arena.ratings.inverse import MAX_DENSE_PLAYERS
from arena.results_files.column_names import Choices, columns_flag
from arena.results_files.row_file import Cells, RowFile
from arena.text import name_key

MAX_PLAYERS = MAX_DENSE_PLAYERS  # The limit is needed because all players are shown, and every pair is compared.
_MAX_PLAYER_NAME_CHARACTERS = 1000
_PLACEHOLDER_PLAYER_NAMES = (
    "draw",
    "tie",
    "tbd",
    "bye",
    "?",
    "*",
    "-",
    "na",
    "n/a",
    "#n/a",
    "\\n",
    "nan",
    "null",
    "none",
)
# A carriage return has already become a newline when this is matched.
_ESCAPED_SPREADSHEET_FORMULA_PATTERN = re.compile(r"'+[=+\-@\t\r\n]")


class Players:
    """The players of a results file, numbered in order of appearance.

    Spellings that differ only in letter case or Unicode form are one player.
    """

    def __init__(self, file: RowFile, choices: Choices) -> None:
        self._file = file
        # A league allows any name, and a league's exported games are recognised by their versions.
        self._allows_any_name = choices.allows_any_name or bool({"version", "versions"} & {*file.header})
        self._names_and_versions: list[tuple[str, str]] = []
        self.by_cell: dict[object, int] = {}  # The player's number for each cell that has been read so far.
        self._number_by_key: dict[tuple[str, str], int] = {}

    def __len__(self) -> int:
        return len(self._names_and_versions)

    def number(self, row: Cells, role: str, version: str = "") -> int:
        """Return the number of the player named in a row's column, adding the player if it is new.

        Refuse a name that is too long, or that is a placeholder such as `draw`.
        """
        text = row[self._file.columns[role]]
        if (known := self.by_cell.get(cell := (text, version) if version else text)) is None:
            if len(name := self._file.text(row, role)) + len(version) > _MAX_PLAYER_NAME_CHARACTERS:
                raise self._file.bad_cell(
                    row, role, f"has over {_MAX_PLAYER_NAME_CHARACTERS:,} characters, the limit. Shorten it."
                )
            if name_key(name) in _PLACEHOLDER_PLAYER_NAMES and not self._allows_any_name:
                raise self._build_placeholder_name_error(row, role)
            known = self.by_cell[cell] = self._find_or_add_player_number(
                name[1:] if _ESCAPED_SPREADSHEET_FORMULA_PATTERN.match(name) else name, version
            )
        return known

    def _build_placeholder_name_error(self, row: Cells, role: str) -> BadInputError:
        return self._file.bad_cell(
            row,
            role,
            "seems to stand for a draw or for nobody. Name every player, and mark a draw in a column of its own, as in"
            f" winner,loser,draw. If it is a player's name, give {columns_flag('names=any')}.",
        )

    def _find_or_add_player_number(self, name: str, version: str) -> int:
        if (key := (name_key(name), version)) not in self._number_by_key:
            if len(self._names_and_versions) == MAX_PLAYERS:
                raise self._file.error(f"there are over {MAX_PLAYERS:,} players, the limit. Rate fewer players.")
            self._number_by_key[key] = len(self._names_and_versions)
            self._names_and_versions.append((name, version))
        return self._number_by_key[key]

    def names(self) -> list[str]:
        """Return the players' names. A player with several versions is called NAME@VERSION."""
        versions = Counter(key for key, _ in self._number_by_key)
        return [
            f"{name}@{version}" if versions[name_key(name)] > 1 else name for name, version in self._names_and_versions
        ]
