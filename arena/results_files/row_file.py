"""A file of rows with named columns, whatever its format. Every error names its line."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from arena.errors import BadInputError
from arena.text import escape_controls, truth

Cells = list[str]
Shape = tuple[str, ...]

_LARGEST = 1e12
_DECIMAL = re.compile(r"\+?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'\u2019 \xa0\u202f])\d{3}(\1\d{3})*")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+[1-9]\d")


class Shapes(ABC):
    """The sets of columns that a file may have, each with its optional ones. The first that fits is taken."""

    def __init__(self, optional: Mapping[Shape, Shape]) -> None:
        self.optional = optional

    def roles(self, header: Sequence[str]) -> list[str]:
        """Return the role of each column."""
        return [name.lower() for name in header]

    def fitting(self, header: Sequence[str]) -> Shape | None:
        roles = set(self.roles(header))
        return next((shape for shape in self.optional if roles.issuperset(shape)), None)

    def roles_read(self, shape: Shape, roles: Collection[str]) -> Shape:
        """Return the roles that are read from a file of this shape, whose columns have these `roles`."""
        return shape + self.optional[shape]

    @abstractmethod
    def refusal(self, header: Sequence[str]) -> str:
        """Return the error message for a file that fits no shape. `header` is the likeliest line."""


class RowFile(ABC):
    """A table with a header. `columns` maps each role that is read to its index in a row."""

    delimiter = ""  # It is set only for CSV, where a spreadsheet may have formatted the numbers.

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
        return quotable(self.header[place].lower())

    def unread(self) -> list[int]:
        """Return the indexes of the columns that have a name and no role."""
        read = {*self.columns.values()}
        return [place for place, name in enumerate(self.header) if name and place not in read]

    def text(self, row: Cells, role: str) -> str:
        if cell := row[self.columns[role]].strip():
            return cell
        raise self.error(f"the {self.name(role)} is missing. Fill it in, or remove the row.")

    def label(self, row: Cells, role: str) -> str:
        """Return a cell that identifies something. Refuse a long number that a spreadsheet has rounded."""
        cell = self.text(row, role)
        if "E+" in cell and is_rounded(cell):
            raise self.error(
                f'a spreadsheet has rounded the {self.name(role)} to "{cell}", so different ones may now look alike. '
                "Use the original file, or import that column as text."
            )
        return cell

    def number(self, row: Cells, role: str) -> float:
        try:
            return number_in_cell(row[self.columns[role]], self.delimiter)
        except ValueError as error:
            raise self.bad_cell(row, role, str(error)) from None

    def truth(self, row: Cells, role: str, to_ignore: str = "") -> bool:
        if (meaning := truth(self.text(row, role).removesuffix(".0"))) is None:
            raise self.bad_cell(row, role, f"is unclear. Write true or false{to_ignore and f', or give {to_ignore}'}.")
        return meaning

    def bad_cell(self, row: Cells, role: str, problem: str) -> BadInputError:
        return self.error(f'the {self.name(role)} "{quotable(self.text(row, role))}" {problem}')

    def error(self, message: str, line: int | None = None) -> BadInputError:
        return BadInputError(f"{self.path}, line {line or self.line}: {message}")


def is_rounded(cell: str) -> bool:
    """Tell whether a cell is a long number as a spreadsheet rounds it, such as 4.61169E+18."""
    return bool(_ROUNDED.fullmatch(cell))


def quotable(cell: str) -> str:
    """Shorten a cell and escape its control codes, for a message."""
    return escape_controls(cell[:40]) + ("..." if len(cell) > 40 else "")


@lru_cache(maxsize=4096)
def number_in_cell(cell: str, delimiter: str) -> float:
    cell = cell.strip()
    if delimiter and (grouped := _GROUPED.fullmatch(cell)):
        # Where commas separate cells, a comma inside one groups thousands. Elsewhere "1,500" or "1.500" may be either.
        if grouped[1] in ",." and not grouped[2] and (delimiter != "," or grouped[1] == "."):
            if not cell.endswith(".000") or delimiter != ",":
                raise ValueError("may have a decimal mark or a thousands mark. Write it like 1500 or 1.5.")
        else:
            cell = cell.replace(grouped[1], "")
    if not _DECIMAL.fullmatch(cell) or (value := float(cell.replace(",", "."))) > _LARGEST:
        raise ValueError(f"is not a number from 0 to {_LARGEST:,.0f}. Write it in digits, such as 2.")
    return value
