"""A reader for chess games in PGN, which turns each game's tags into a row. The moves are not validated."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from arena.results_files.row_file import Cells, RowFile, Shapes

# Engine testers mark each opening-book move with this comment. It is also the key of those moves in `tags`.
BOOK_MOVES = "{book}"

# Each possessive group ends in an empty alternative. Before Python 3.11.5, `re` loses its position when a repetition of
# such a group fails.
_COMMENT_TEXT_PATTERN = r'[^{}\n]++|\n(?![ \t]*+\[\w++\s*+")'
_COMMENT_PATTERN = "|".join(
    [
        r"\{[^{}]*+\}",
        # The standard has no nested comments, but people write them.
        rf"\{{(?:{_COMMENT_TEXT_PATTERN}|\{{[^{{}}]*+\}}|)*+\}}",
        # If its game was cut short, a comment ends at the next line of tags.
        rf"\{{(?:{_COMMENT_TEXT_PATTERN}|\{{|)*+\}}?",
        r";.*+",
        r"(?<![^\n])%.*+",
    ]
)
# A tag's value may contain line breaks and unescaped quotes, but not the start of another tag.
_TAG_PAIR_PATTERN = r'\[\s*+(\w++)\s*+"((?:[^"\[]++|\[(?!\s*+\w++\s*+"(?!\]))|"(?!\s*+\])|)*+)"\s*+\]'
_WHITESPACE_OR_COMMENT_PATTERN = (
    rf"[\s\ufeff]++|\xef\xbb\xbf|{_COMMENT_PATTERN}"  # Files that were joined may have a byte order mark in the middle.
)
_PGN_TOKEN_PATTERN = re.compile(
    rf"{_TAG_PAIR_PATTERN}\s*+"
    rf"|(?>{_WHITESPACE_OR_COMMENT_PATTERN})(?:{_WHITESPACE_OR_COMMENT_PATTERN}|)*+"
    rf"|(?P<moves>.(?:[^\[{{;\n]++|{_COMMENT_PATTERN}|\n|)*+)"
)
_PGN_START_PATTERN = re.compile(rf"(?:{_WHITESPACE_OR_COMMENT_PATTERN}|)*+{_TAG_PAIR_PATTERN}")
_UNCLOSED_TAG_PATTERN = re.compile(r'\[[ \t]*+([A-Z]\w{0,39})[\s"]')
_RESULT_AT_END_OF_MOVES_PATTERN = re.compile(r"(?<!\S)(1-0|0-1|1/2-1/2)\Z")
_TAGS_ALLOWED_ONCE_PER_GAME = ("event", "white", "black", "result")
_GAMES_SCANNED_FOR_TAG_NAMES = 100


def is_pgn(path: Path, text: str) -> bool:
    """Return whether a file is PGN: it starts with a tag, or it is named `.pgn` and has a White tag."""
    return bool(_PGN_START_PATTERN.match(text) or (path.suffix.lower() == ".pgn" and re.search(r'\[White\s+"', text)))


class PgnFile(RowFile):
    """A PGN file of chess games, read as one row for each game.

    The columns are the tags of the first games. `tags` holds all the tags of the current row.
    """

    def __init__(self, path: Path, text: str, shapes: Shapes) -> None:
        self.path, self._text = path, text
        self.tags: dict[str, str] = {}
        names = dict.fromkeys(("white", "black", "result"))
        for tags in islice(self._parse_tags_of_each_game(), _GAMES_SCANNED_FOR_TAG_NAMES):
            names |= dict.fromkeys(tags)
        super().__init__(path, [name for name in names if name != BOOK_MOVES], 1, shapes)

    def rows(self) -> Iterator[Cells]:
        """Yield a row for each game, filled in with the tags that have a role. A missing tag is `?`, as in PGN."""
        read = [(place, self.header[place]) for place in self.columns.values()]
        for tags in self._parse_tags_of_each_game():
            self.tags, row = tags, [""] * len(self.header)
            for place, name in read:
                row[place] = tags.get(name) or "?"
            yield row

    def _parse_tags_of_each_game(self) -> Iterator[dict[str, str]]:
        """Parse the file, and yield the tags of each game. A game ends after its moves, or where one of its main tags
        repeats.
        """
        text, tags = self._text, dict[str, str]()
        self.line, done = 1, 0
        for token in _PGN_TOKEN_PATTERN.finditer(text):
            name, value, moves = token.groups()
            if name:
                if (name := name.lower()) in tags and name in _TAGS_ALLOWED_ONCE_PER_GAME:
                    yield tags
                    tags = {}
                if not tags:
                    self.line, done = self.line + text.count("\n", done, token.start()), token.start()
                if "\\" in value or "\n" in value:
                    value = " ".join(re.sub(r'\\(["\\])', r"\1", value).split())
                tags[name] = value
            elif moves:
                if (broken := _UNCLOSED_TAG_PATTERN.match(moves)) and (
                    tags or text[token.start() - 1 : token.start()] in "\n"
                ):
                    line = self.line + text.count("\n", done, token.start())
                    raise self.error(f'the tag {broken[1]} is not closed. Write it like [{broken[1]} "value"].', line)
                if tags:
                    _add_opening_and_result_from_moves(moves, tags)
                    yield tags
                    tags = {}
        if tags:
            yield tags


def _add_opening_and_result_from_moves(moves: str, tags: dict[str, str]) -> None:
    """Add a game's opening-book moves to its tags. If it has no result tag, also add the result that ends its moves."""
    if BOOK_MOVES in moves[:100]:
        tags[BOOK_MOVES] = "".join(moves[: moves.rfind(BOOK_MOVES)].split())
    if "result" not in tags and (found := _RESULT_AT_END_OF_MOVES_PATTERN.search(moves.rstrip()[-8:])):
        tags["result"] = found[1]
