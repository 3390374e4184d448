"""The tags of chess games in PGN, as rows. The moves are not checked."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from arena.results_files.row_file import Cells, RowFile, Shapes

BOOK_MOVES = "{book}"  # How engine testers mark a move of the opening. It is also the key of those moves in `tags`.

# A possessive group ends in an empty choice: before 3.11.5, Python loses its place when a repetition of one fails.
_IN_COMMENT = r'[^{}\n]++|\n(?![ \t]*+\[\w++\s*+")'
_COMMENT = "|".join(
    [
        r"\{[^{}]*+\}",
        rf"\{{(?:{_IN_COMMENT}|\{{[^{{}}]*+\}}|)*+\}}",  # The standard has no nested comments, but people write them.
        rf"\{{(?:{_IN_COMMENT}|\{{|)*+\}}?",  # If its game was cut short, a comment ends at the next line of tags.
        r";.*+",
        r"(?<![^\n])%.*+",
    ]
)
# A value may hold line breaks, and quotes that nobody escaped, but not the start of another tag.
_TAG = r'\[\s*+(\w++)\s*+"((?:[^"\[]++|\[(?!\s*+\w++\s*+"(?!\]))|"(?!\s*+\])|)*+)"\s*+\]'
_SILENT = rf"[\s\ufeff]++|\xef\xbb\xbf|{_COMMENT}"  # Joined files have a byte order mark in the middle.
_PIECE = re.compile(rf"{_TAG}\s*+|(?>{_SILENT})(?:{_SILENT}|)*+|(?P<moves>.(?:[^\[{{;\n]++|{_COMMENT}|\n|)*+)")
_START = re.compile(rf"(?:{_SILENT}|)*+{_TAG}")
_BROKEN = re.compile(r'\[[ \t]*+([A-Z]\w{0,39})[\s"]')
_LAST_RESULT = re.compile(r"(?<!\S)(1-0|0-1|1/2-1/2)\Z")
_ONCE = ("event", "white", "black", "result")
_GAMES_FOR_THE_HEADER = 100


def is_pgn(path: Path, text: str) -> bool:
    return bool(_START.match(text) or (path.suffix.lower() == ".pgn" and re.search(r'\[White\s+"', text)))


class PgnFile(RowFile):
    """The columns are the tags of the first games. `tags` has all the tags of the current row."""

    def __init__(self, path: Path, text: str, shapes: Shapes) -> None:
        self.path, self._text = path, text
        self.tags: dict[str, str] = {}
        names = dict.fromkeys(("white", "black", "result"))
        for tags in islice(self._games(), _GAMES_FOR_THE_HEADER):
            names |= dict.fromkeys(tags)
        super().__init__(path, [name for name in names if name != BOOK_MOVES], 1, shapes)

    def rows(self) -> Iterator[Cells]:
        """Yield the tags that have a role. A missing tag is `?`, as in PGN."""
        read = [(place, self.header[place]) for place in self.columns.values()]
        for tags in self._games():
            self.tags, row = tags, [""] * len(self.header)
            for place, name in read:
                row[place] = tags.get(name) or "?"
            yield row

    def _games(self) -> Iterator[dict[str, str]]:
        """Yield the tags of each game. A game ends with its moves, or where one of its main tags comes again."""
        text, tags = self._text, dict[str, str]()
        self.line, done = 1, 0
        for piece in _PIECE.finditer(text):
            name, value, moves = piece.groups()
            if name:
                if (name := name.lower()) in tags and name in _ONCE:
                    yield tags
                    tags = {}
                if not tags:
                    self.line, done = self.line + text.count("\n", done, piece.start()), piece.start()
                if "\\" in value or "\n" in value:
                    value = " ".join(re.sub(r'\\(["\\])', r"\1", value).split())
                tags[name] = value
            elif moves:
                if (broken := _BROKEN.match(moves)) and (tags or text[piece.start() - 1 : piece.start()] in "\n"):
                    line = self.line + text.count("\n", done, piece.start())
                    raise self.error(f'the tag {broken[1]} is not closed. Write it like [{broken[1]} "value"].', line)
                if tags:
                    _read_moves(moves, tags)
                    yield tags
                    tags = {}
        if tags:
            yield tags


def _read_moves(moves: str, tags: dict[str, str]) -> None:
    """Add the opening's moves to the tags, and the result that ends the moves if no tag gives one."""
    if BOOK_MOVES in moves[:100]:
        tags[BOOK_MOVES] = "".join(moves[: moves.rfind(BOOK_MOVES)].split())
    if "result" not in tags and (found := _LAST_RESULT.search(moves.rstrip()[-8:])):
        tags["result"] = found[1]
