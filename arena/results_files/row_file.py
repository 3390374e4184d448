"""The base class for a file of rows with named columns, in any format. Every error in a row names its line.

A *shape* is the tuple of column roles that one layout requires, such as `("winner", "loser")`.
"""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from arena.errors import BadInputError
from arena.text import escape_controls, parse_boolean_word

Cells = list[str]
Shape = tuple[str, ...]

_MAX_NUMBER_IN_CELL = 1e12
_DECIMAL_NUMBER_PATTERN = re.compile(r"\+?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_THOUSANDS_SEPARATED_NUMBER_PATTERN = re.compile(r"[1-9]\d{0,2}([,.'\u2019 \xa0\u202f])\d{3}(\1\d{3})*")
_SPREADSHEET_ROUNDED_NUMBER_PATTERN = re.compile(r"\d([.,]\d+)?E\+[1-9]\d")


class Shapes(ABC):
    """The layouts that a file may have. Each is a set of required columns (a shape) with its optional columns.

    The first shape that matches the header is used.
    """

    def __init__(self, optional: Mapping[Shape, Shape]) -> None:
        self.optional = optional

    def roles(self, header: Sequence[str]) -> list[str]:
        """Return the role of each column in a header. By default, that is the column's name in lower case."""
        return [name.lower() for name in header]

    def fitting(self, header: Sequence[str]) -> Shape | None:
        """Return the first shape whose required columns are all in the header, or None."""
        roles = set(self.roles(header))
        return next((shape for shape in self.optional if roles.issuperset(shape)), None)

    def roles_read(self, shape: Shape, roles: Collection[str]) -> Shape:
        """Return the required and optional roles to read from a file that has this shape and these `roles`."""
        return shape + self.optional[shape]

    @abstractmethod
    def refusal(self, header: Sequence[str]) -> str:
        """Return the error message for a file that matches no layout. `header` is the line most likely to be its
        header.
        """


class RowFile(ABC):
    """A file of rows under a header, with methods that read cells by their column's role and report errors by line.

    `columns` maps each role that is read to its index in a row.
    """

    delimiter = ""  # Only CSV has a delimiter. It shows how a spreadsheet may have formatted the numbers.

    def __init__(self, path: Path, header: Sequence[str], line: int, shapes: Shapes) -> None:
        self.path, self.header, self.line = path, header, line
        if not (shape := shapes.fitting(header)):
            raise BadInputError(f"{path}: {shapes.refusal(header)}")
        self.shape, roles = shape, shapes.roles(header)
        places, times = {role: place for place, role in enumerate(roles)}, Counter(roles)
        self.columns = {role: places[role] for role in shapes.roles_read(shape, places) if role in places}
        if twice := next((role for role in self.columns if times[role] > 1), None):
            raise self.error(f'two columns are called "{self.name(twice)}". Rename or remove one.')

    @abstractmethod
    def rows(self) -> Iterator[Cells]:
        """Yield each row that is not empty, and set `line` to the line where it starts."""

    def name(self, role: str) -> str:
        """Return the name of a role's column, for a message."""
        return self.name_at(self.columns[role])

    def name_at(self, place: int) -> str:
        """Return the name of the column at this index, for a message."""
        return quotable(self.header[place].lower())

    def unread(self) -> list[int]:
        """Return the indexes of the columns that have a name and no role."""
        read = {*self.columns.values()}
        return [place for place, name in enumerate(self.header) if name and place not in read]

    def text(self, row: Cells, role: str) -> str:
        """Return a row's cell without surrounding spaces. Raise an error if it is empty."""
        if cell := row[self.columns[role]].strip():
            return cell
        raise self.error(f"the {self.name(role)} is missing. Fill it in, or remove the row.")

    def label(self, row: Cells, role: str) -> str:
        """Return a cell that holds an identifier. Raise an error if it is a long number rounded by a spreadsheet."""
        cell = self.text(row, role)
        if "E+" in cell and is_rounded(cell):
            raise self.error(
                f'a spreadsheet has rounded the {self.name(role)} to "{cell}", so different ones may now look alike. '
                "Use the original file, or import that column as text."
            )
        return cell

    def number(self, row: Cells, role: str) -> float:
        """Parse a row's cell as a number of 0 or more. Raise an error if it is not one."""
        try:
            return parse_number(row[self.columns[role]], self.delimiter)
        except ValueError as error:
            raise self.bad_cell(row, role, str(error)) from None

    def truth(self, row: Cells, role: str, to_ignore: str = "") -> bool:
        """Parse a row's cell as true or false. For any other value, raise an error that suggests `to_ignore`."""
        if (meaning := parse_boolean_word(self.text(row, role).removesuffix(".0"))) is None:
            raise self.bad_cell(row, role, f"is unclear. Write true or false{to_ignore and f', or give {to_ignore}'}.")
        return meaning

    def bad_cell(self, row: Cells, role: str, problem: str) -> BadInputError:
        """Return an error that quotes a row's cell, followed by `problem`."""
        return self.error(f'the {self.name(role)} "{quotable(self.text(row, role))}" {problem}')

    def error(self, message: str, line: int | None = None) -> BadInputError:
        """Return an error whose message starts with the file's path and a line number, by default the current one."""
        return BadInputError(f"{self.path}, line {line or self.line}: {message}")


def is_rounded(cell: str) -> bool:
    """Return whether a cell is a long number that a spreadsheet has rounded, such as 4.61169E+18."""
    return bool(_SPREADSHEET_ROUNDED_NUMBER_PATTERN.fullmatch(cell))


def quotable(cell: str) -> str:
    """Shorten a cell and escape its control codes, for a message."""
    return escape_controls(cell[:40]) + ("..." if len(cell) > 40 else "")


@lru_cache(maxsize=4096)
def parse_number(cell: str, delimiter: str) -> float:
    """Parse a number of 0 or more that may have a decimal comma or thousands separators.

    Raise `ValueError` if the cell is not such a number, or is ambiguous. The message is worded to follow the quoted
    cell.
    """
    cell = cell.strip()
    if delimiter and (grouped := _THOUSANDS_SEPARATED_NUMBER_PATTERN.fullmatch(cell)):
        # In a comma-separated file, a comma inside a cell separates thousands. In other files, the mark in "1,500" or
        # "1.500" could be a decimal mark too.
        if grouped[1] in ",." and not grouped[2] and (delimiter != "," or grouped[1] == "."):
            if not cell.endswith(".000") or delimiter != ",":
                raise ValueError("may have a decimal mark or a thousands mark. Write it like 1500 or 1.5.")
        else:
            cell = cell.replace(grouped[1], "")
    if not _DECIMAL_NUMBER_PATTERN.fullmatch(cell) or (value := float(cell.replace(",", "."))) > _MAX_NUMBER_IN_CELL:
        raise ValueError(f"is not a number from 0 to {_MAX_NUMBER_IN_CELL:,.0f}. Write it in digits, such as 2.")
    return value
