"""The tags of chess games in PGN, as rows. The moves are not read."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from arena.results_files.row_file import Cells, RowFile, Shapes

# A possessive group ends in an empty choice: before 3.11.5, Python loses its place when a repetition of one fails.
# A comment whose game was cut short has no closing brace. So none may hold an opening one, or run into an Event tag.
_COMMENT = r'\{(?:[^{}\n]++|\n(?!\[Event ")|)*+\}|;.*+|(?<![^\n])%.*+'
# A value may hold quotes that nobody escaped, but not the start of another tag.
_TAG = r'\[[ \t]*+(\w++)[ \t]*+"((?:[^"\n\[]++|\[(?![ \t]*+\w++[ \t]*+"(?!\]))|"(?![ \t]*+\])|)*+)"[ \t]*+\]'
_SILENT = rf"[\s\ufeff]++|{_COMMENT}"
_PIECE = re.compile(rf"{_TAG}|(?>{_SILENT})(?:{_SILENT}|)*+|(?P<moves>.(?:{_COMMENT}|[^\[{{;\n]++|[{{\n]|)*+)")
_START = re.compile(rf"(?:{_SILENT}|)*+{_TAG}")
_BROKEN = re.compile(r"(?<![^\n])\[([A-Z]\w{0,39}) ")
_ONCE = ("event", "white", "black", "result")
_GAMES_FOR_THE_HEADER = 100


def is_pgn(path: Path, text: str) -> bool:
    return bool(_START.match(text) or (path.suffix.lower() == ".pgn" and re.search(r'\[White "', text)))


class PgnFile(RowFile):
    def __init__(self, path: Path, text: str, shapes: Shapes) -> None:
        self.path, self._text = path, text
        names = dict.fromkeys(("white", "black", "result"))
        for tags in islice(self._games(), _GAMES_FOR_THE_HEADER):
            names |= dict.fromkeys(tags)
        super().__init__(path, list(names), 1, shapes)

    def rows(self) -> Iterator[Cells]:
        """A tag that is missing has PGN's own mark for the unknown."""
        return ([tags.get(name) or "?" for name in self.header] for tags in self._games())

    def _games(self) -> Iterator[dict[str, str]]:
        """Each one's tags. A game ends with its moves, or where one of its main tags comes again."""
        tags: dict[str, str] = {}
        self.line, done = 1, 0
        for piece in _PIECE.finditer(self._text):
            name = (piece[1] or "").lower()
            if tags and ((name in tags and name in _ONCE) or piece.lastgroup == "moves"):
                yield tags
                tags = {}
            if name:
                if not tags:
                    self.line, done = self.line + self._text.count("\n", done, piece.start()), piece.start()
                tags[name] = re.sub(r'\\(["\\])', r"\1", piece[2]) if "\\" in piece[2] else piece[2]
            elif piece.lastgroup == "moves" and (broken := _BROKEN.match(self._text, piece.start())):
                line = self.line + self._text.count("\n", done, piece.start())
                raise self.error(f'the tag {broken[1]} is not closed. Write it like [{broken[1]} "value"].', line)
        if tags:
            yield tags
