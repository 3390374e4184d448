"""Formatting tables and paragraphs in each output format, with their text escaped so that it cannot act as markup."""

import csv
import html
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import msgspec
from tabulate import tabulate

from arena.text import escape_controls

FORMATS = ("table", "github", "csv", "json", "html", "latex")
_LATEX_ESCAPES = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    # LaTeX could read each of these together with the previous character.
    **{sign: f"{{{sign}}}" for sign in "[]*-`'"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
# The raw formats are safe here, because `escaped` has already escaped each cell.
_TABULATE_STYLE_BY_FORMAT = {"table": "simple", "github": "github", "html": "unsafehtml", "latex": "latex_raw"}


class TextTable(NamedTuple):
    """A table of text cells, ready to format. A column whose header begins with `>` is aligned right."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]


def escaped(text: str, form: str) -> str:
    """Escape text so that it appears literally in the given format, with control characters spelled out."""
    text = escape_controls(text)
    if form == "github":
        return re.sub(r"[\\`*_\[\]<>|~&$@!]|^#|:(?=\S)|(?<=www)\.", r"\\\g<0>", text)
    if form == "latex":
        return re.sub(r"\{-\}(?!\{-\})", "-", "".join(_LATEX_ESCAPES.get(sign, sign) for sign in text))
    return html.escape(text) if form == "html" else text


def document(parts: Iterable[str | TextTable], form: str) -> str:
    """Format paragraphs and tables as `table`, `github`, `html` or `latex`."""
    blocks = []
    for part in parts:
        if isinstance(part, TextTable):
            headers = [escaped(header.removeprefix(">"), form) for header in part.headers]
            rows = [[escaped(cell, form) for cell in row] for row in part.rows]
            align = ["right" if header.startswith(">") else "left" for header in part.headers]
            blocks.append(
                str(
                    tabulate(
                        rows,
                        headers,
                        _TABULATE_STYLE_BY_FORMAT[form],
                        disable_numparse=True,
                        colalign=align if rows else None,
                    )
                )
            )
        else:
            blocks.append(f"<p>{escaped(part, form)}</p>" if form == "html" else escaped(part, form))
    return "\n\n".join(blocks) + "\n"


def csv_lines(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Yield CSV lines. Text that looks like a formula gets a leading apostrophe, which `arena rate` removes."""
    writer = csv.writer(SimpleNamespace(write=str), lineterminator="\n")  # `writerow` returns what `write` returns.
    for row in rows:
        yield writer.writerow(map(_sanitise_csv_cell, row))


def result_json(result: object) -> str:
    """Format a dataclass as JSON. JSON has no infinity, so an unbounded end of an interval becomes null."""
    return json.dumps(without_negative_zero(msgspec.json.decode(msgspec.json.encode(result))), indent=2)


def without_negative_zero(value: Any) -> Any:
    """Replace -0.0 with 0.0 in a number, or anywhere in lists and dicts."""
    if isinstance(value, dict):
        return {key: without_negative_zero(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [without_negative_zero(one) for one in value]
    return value + 0.0 if isinstance(value, float) else value


def _sanitise_csv_cell(cell: object) -> object:
    """Escape text that a spreadsheet would take for a formula, and turn -0.0 into 0.0."""
    if isinstance(cell, str):
        return _escape_spreadsheet_formula(cell)
    return cell + 0.0 if isinstance(cell, float) else cell  # The sum turns -0.0 into 0.0.


def _escape_spreadsheet_formula(text: str) -> str:
    is_formula = text.lstrip("'").startswith(("=", "+", "-", "@"))
    return "'" * is_formula + escape_controls(text)
