"""A table in a text file, as spreadsheets and people save it."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from arena.errors import BadInputError
from arena.results_files.row_file import Cells, RowFile, Shapes
from arena.text import escape_controls

_DELIMITERS = ",;\t|"
_TITLE_LINES = 100  # How far down the header may be.


class CsvFile(RowFile):
    """The rows below the first header that has all the columns of a shape."""

    def __init__(self, path: Path, text: str, shapes: Shapes) -> None:
        if text.startswith(("PK\x03\x04", "\xd0\xcf\x11", "\x1f\u2039", "\x1f\x8b", "BZh9", "(\xb5/\xfd")):
            raise BadInputError(
                f"{path}: this is a workbook or an archive, not text. Save the sheet as CSV, or unpack it."
            )
        self._text = text
        self._header_line, self.delimiter, header = _find_header(path, text, shapes)
        super().__init__(path, header, self._header_line, shapes)

    def rows(self) -> Iterator[Cells]:
        """Yield each row, padded to the length of the header."""
        names, place = [name.lower() for name in self.header], next(iter(self.columns.values()))
        width, lines = len(names), islice(_lines(self._text), self._header_line, None)
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        self.line = self._header_line + 1
        try:
            for row in reader:
                if len(row) != width:
                    if "".join(row[width:]).strip():
                        raise self.error(
                            f"the row has {len(row)} cells, but the header has {width}. "
                            f'Put quotes around a cell that holds "{escape_controls(self.delimiter)}".'
                        )
                    row += [""] * (width - len(row))
                cell = row[place].strip()
                empty = not cell and not "".join(row).strip()
                # Joined files repeat the header.
                header = cell.lower().endswith(names[place]) and [name.lower() for name in _names(row)] == names
                if not empty and not header:
                    yield row
                self.line = self._header_line + reader.line_num + 1
        except csv.Error as error:
            raise self.error(self._cause(str(error), self._header_line + reader.line_num - self.line)) from None

    def _cause(self, error: str, more_lines: int) -> str:
        if "field limit" not in error:
            return "a quoted cell does not end as it should. Close its quotes, and double any quote inside it."
        if more_lines:
            return (
                f"a quoted cell runs on for {more_lines:,} more lines, past the limit of {csv.field_size_limit():,}"
                " characters. Close its quotes, or shorten it."
            )
        return _too_long("cell")


def _find_header(path: Path, text: str, shapes: Shapes) -> tuple[int, str, Cells]:
    """Return the header's line, delimiter and names. If no line fits a shape, take the first with the most cells."""
    likeliest, most = (1, ",", Cells()), 0
    for number, line in enumerate(islice(_lines(text), _TITLE_LINES), 1):
        for delimiter in _DELIMITERS:
            cut = line[: csv.field_size_limit()]
            names = _names(next(csv.reader([cut], delimiter=delimiter, skipinitialspace=True), []))
            if (fits := shapes.fitting(names)) and cut != line:
                raise BadInputError(f"{path}, line {number}: {_too_long('header')}")
            if fits:
                return number, delimiter, names
            if (filled := sum(map(bool, names))) > most and (most < 2 or filled > most + 1):  # An index has no name.
                likeliest, most = (number, delimiter, names), filled
    return likeliest


def _too_long(what: str) -> str:
    return f"a {what} has over {csv.field_size_limit():,} characters, the limit. Shorten it, or remove that column."


def _lines(text: str) -> Iterator[str]:
    """Yield one line at a time. A list or a `StringIO` would take several times the memory of the text."""
    return (match[0] for match in re.finditer(r".*\n|.+", text))


def _names(row: Cells) -> Cells:
    return [cell.lstrip("\ufeff").strip().strip('"') for cell in row]
