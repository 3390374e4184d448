"""A reader for CSV files as spreadsheets and people save them, with any usual delimiter and with title lines."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from arena.errors import BadInputError
from arena.results_files.row_file import Cells, RowFile, Shapes
from arena.text import escape_controls

_CANDIDATE_DELIMITERS = ",;\t|"
_MAX_LINES_SEARCHED_FOR_HEADER = 100  # The header must be within this many lines of the start.


class CsvFile(RowFile):
    """A CSV file, read as the rows below the first line that has all the columns of an accepted layout."""

    def __init__(self, path: Path, text: str, shapes: Shapes) -> None:
        if text.startswith(("PK\x03\x04", "\xd0\xcf\x11", "\x1f\u2039", "\x1f\x8b", "BZh9", "(\xb5/\xfd")):
            raise BadInputError(
                f"{path}: this is a workbook or an archive, not text. Save the sheet as CSV, or unpack it."
            )
        self._text = text
        self._header_line, self.delimiter, header = _find_header(path, text, shapes)
        super().__init__(path, header, self._header_line, shapes)

    def rows(self) -> Iterator[Cells]:
        """Yield each row, padded to the length of the header. Skip empty rows and repeats of the header."""
        names, place = [name.lower() for name in self.header], next(iter(self.columns.values()))
        width, lines = len(names), islice(_iterate_lines(self._text), self._header_line, None)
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
                # A file that was made by joining several files repeats the header.
                header = (
                    cell.lower().endswith(names[place]) and [name.lower() for name in _clean_header_names(row)] == names
                )
                if not empty and not header:
                    yield row
                self.line = self._header_line + reader.line_num + 1
        except csv.Error as error:
            raise self.error(
                self._explain_csv_parse_error(str(error), self._header_line + reader.line_num - self.line)
            ) from None

    def _explain_csv_parse_error(self, error: str, more_lines: int) -> str:
        if "field limit" not in error:
            return "a quoted cell is not closed correctly. Close its quotes, and double any quote inside it."
        if more_lines:
            return (
                f"a quoted cell runs on for {more_lines:,} more lines, past the limit of {csv.field_size_limit():,}"
                " characters. Close its quotes, or shorten it."
            )
        return _format_too_long_message("cell")


def _find_header(path: Path, text: str, shapes: Shapes) -> tuple[int, str, Cells]:
    """Find the header of a CSV file, and return its line number, its delimiter and its column names.

    If no line matches an accepted layout, return the first line with the most cells.
    """
    likeliest, max_filled = (1, ",", Cells()), 0
    for number, line in enumerate(islice(_iterate_lines(text), _MAX_LINES_SEARCHED_FOR_HEADER), 1):
        for delimiter in _CANDIDATE_DELIMITERS:
            cut = line[: csv.field_size_limit()]
            names = _clean_header_names(next(csv.reader([cut], delimiter=delimiter, skipinitialspace=True), []))
            if (fits := shapes.fitting(names)) and cut != line:
                raise BadInputError(f"{path}, line {number}: {_format_too_long_message('header')}")
            if fits:
                return number, delimiter, names
            # A header may lack one name, because an index column has none.
            if (filled := sum(map(bool, names))) > max_filled and (max_filled < 2 or filled > max_filled + 1):
                likeliest, max_filled = (number, delimiter, names), filled
    return likeliest


def _format_too_long_message(what: str) -> str:
    return f"a {what} has over {csv.field_size_limit():,} characters, the limit. Shorten it, or remove that column."


def _iterate_lines(text: str) -> Iterator[str]:
    """Yield the text one line at a time. A list or a `StringIO` would take several times the memory of the text."""
    return (match[0] for match in re.finditer(r".*\n|.+", text))


def _clean_header_names(row: Cells) -> Cells:
    return [cell.lstrip("\ufeff").strip().strip('"') for cell in row]
