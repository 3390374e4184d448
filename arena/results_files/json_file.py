"""A reader for JSON results files, which have one object on each line or one array of objects."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arena.results_files.column_names import columns_flag
from arena.results_files.row_file import Cells, RowFile, Shapes, quotable

# A JSON file starts with an object, an array of objects, or a few title lines followed by a line that is one object.
_JSON_START_PATTERN = re.compile(r"""\s*+(?=(\[\s*+)?\{\s*+["'}])|(?>(?:[^{\n]*+\n){1,10})(?=\{".*\}\n)""")
_OBJECT_SEPARATOR_PATTERN = re.compile(r"[\s,\ufeff]*+")
_MAX_DISTINCT_KEYS = 1000
_NESTED_VALUE_TYPES = (list, dict)
# These values may be objects, as MongoDB's ids are.
_ROLES_ALLOWING_NESTED_VALUES = (
    "game",
    "round",
    "team",
    "status",
)


def is_json(text: str) -> bool:
    """Return whether the text starts like JSON objects, either in an array or one on each line."""
    return bool(_JSON_START_PATTERN.match(text))


class JsonFile(RowFile):
    """A JSON file, read as one row for each object.

    The columns are the keys of all the objects. A key that an object lacks is an empty cell.
    """

    def __init__(self, path: Path, text: str, shapes: Shapes) -> None:
        self.path, self._text = path, text
        keys: dict[str, Any] = {}
        for found in self._parse_objects():
            keys |= found
            if len(keys) > _MAX_DISTINCT_KEYS:
                raise self.error(
                    f"the objects have over {_MAX_DISTINCT_KEYS:,} different keys. Use the same keys in all."
                )
        nested = (
            key for key, value in keys.items() if isinstance(value, list) and value and isinstance(value[0], dict)
        )
        if not shapes.fitting(list(keys)) and self.line == 1 and (key := next(nested, None)):
            raise self.error(
                f'the games seem to be inside "{quotable(key)}". Save that array alone, or one game a line.'
            )
        super().__init__(path, list(keys), 1, shapes)

    def rows(self) -> Iterator[Cells]:
        """Yield each object as a row. An object with a list of `players` gives one row for each player.

        An extra last cell holds the object's number.
        """
        lists: list[str] = [role for role in ("players", "ranks", "versions") if role in self.columns]
        scalars = [(place, role, self.header[place]) for role, place in self.columns.items() if role not in lists]
        unread = {self.header[place]: place for place in self.unread()}
        for number, found in enumerate(self._parse_objects()):
            row = [""] * len(self.header) + [str(number)]
            for place, role, key in scalars:
                row[place] = self._value_to_cell_text(role, found.get(key))
            for key in unread.keys() & found if unread else ():
                if (value := found[key]) is not None:
                    row[unread[key]] = "[...]" if isinstance(value, _NESTED_VALUE_TYPES) else str(value)
            if not lists:
                yield row
            for seat in self._split_lists_by_player(found, lists) if lists else ():
                for role, value in zip(lists, seat, strict=True):
                    row[self.columns[role]] = self._value_to_cell_text(role, value)
                yield row

    def _split_lists_by_player(self, found: dict[str, Any], roles: list[str]) -> Iterator[tuple[Any, ...]]:
        players, *others = (found.get(self.header[self.columns[role]]) for role in roles)
        if not isinstance(players, list) or len(players) < 2:
            raise self.error(f'"{self.name("players")}" is not a list of two or more. Write it like ["a", "b"].')
        for role, values in zip(roles[1:], others, strict=True):
            if values is not None and not (isinstance(values, list) and len(values) == len(players)):
                raise self.error(f'"{self.name(role)}" is not a list of {len(players)}. Give each player one.')
        return zip(players, *(values or [None] * len(players) for values in others), strict=True)

    def _value_to_cell_text(self, role: str, value: object) -> str:
        if isinstance(value, _NESTED_VALUE_TYPES) and role not in _ROLES_ALLOWING_NESTED_VALUES:
            name = self.name(role)
            other_fix = "" if role in self.shape else f", or give {columns_flag(f'ignore={name}')}"
            raise self.error(
                f'"{name}" holds a list or an object where a name or a number should be. Flatten it{other_fix}.'
            )
        return "" if value is None else str(value)

    def _parse_objects(self) -> Iterator[dict[str, Any]]:
        text, decoder = self._text, json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
        self.line, done, at, in_array = 1, 0, start.end() if (start := _JSON_START_PATTERN.match(text)) else 0, False
        while (between := _OBJECT_SEPARATOR_PATTERN.match(text, at)) and (at := between.end()) < len(text):
            self.line, done = self.line + text.count("\n", done, at), at
            if text[at] == "[]"[in_array]:
                in_array, at = not in_array, at + 1
                continue
            if text[at] != "{":
                raise self.error("this is not a JSON object. Write each game like {...}, or remove the line.")
            try:
                found, at = decoder.raw_decode(text, at)
            except json.JSONDecodeError as error:
                where = f"column {error.colno}" if error.lineno == self.line else f"line {error.lineno}"
                cause = error.msg.removesuffix(" at").lower()
                raise self.error(f"not valid JSON: {cause} at {where}. Correct or remove it.") from None
            except RecursionError:
                raise self.error("this object is nested hundreds of levels deep. Flatten it.") from None
            if found:
                yield found
        if in_array:
            raise self.error("the array does not end, so the file may be cut short. Get the whole file, or add a ].")
