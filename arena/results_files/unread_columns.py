"""Refusing a file with a column that is not read, but that could change the result."""

import re
from collections.abc import Iterator

from arena.errors import BadInputError
from arena.ratings.results import Results
from arena.results_files.choices import Choices, option
from arena.results_files.column_names import SCORES, TOTALS, is_sibling, plain
from arena.results_files.layouts import LISTS, NUMBERED, SEATS, usual_role
from arena.results_files.row_file import Cells, RowFile, quotable
from arena.results_files.words import BLANKS, cached_key

_NUMBER_OF = r"(?:n|nb|num|numberof|number|total)?(?:{})(?:count|played)?"
_FALSE = BLANKS | {"0", "0.0", "false", "f", "no", "n"}
_ONE = BLANKS | {"1", "1.0"}
# What a column seems to hold, the role that would read it, its names, and the cells with which it changes nothing.
_KINDS = [
    (
        "a number of games",
        "count",
        _NUMBER_OF.format("games|matches|battles|wins|votes") + "|n|count|times|freq|frequency|repeats|weights?",
        _ONE,
    ),
    ("a number of lost games", "", _NUMBER_OF.format("losses"), _FALSE),
    ("a number of draws", "draws", _NUMBER_OF.format("draws|ties") + "|(?:draw|tie)count", _FALSE),
    ("a mark for a draw", "draw", "(?:is|was)(?:drawn?|tied?)|drawn?|tied?", _FALSE),
    (
        "a mark for a game that does not count",
        "",
        "(?:is)?(?:unrated|void|invalid|cancell?ed|aborted|excluded?)",
        _FALSE,
    ),
    ("the winner", "winner", "winner|wonby|victor|winning(?:team|player|side)|winner(?:team|side)", BLANKS),
    ("a rank", "rank", "place|placement|finish|finishposition|finalrank", BLANKS),
    ("another player", "", r"(?:winner|loser)(?:name)?[2-9]|.{0,20}(?:partner|teammate)\d?|third(?:place)?", BLANKS),
    ("the teams", "", "teams", BLANKS),
]
_DRAW_WORDS = ("draw", "drawn", "tie", "tied", "stalemate", "1/2-1/2", "\xbd-\xbd", "\xbd", "0.5-0.5")
_DRAW_CELLS = frozenset(form for word in _DRAW_WORDS for form in (word, word.title(), word.upper()))


class UnreadColumns:
    """The columns that have no role. Each is judged by its name and by its cells."""

    def __init__(self, file: RowFile, choices: Choices) -> None:
        self._file = file
        self._places = [
            place
            for place in file.unread()
            if plain(name := file.header[place]) not in choices.ignored and usual_role(name) not in choices.columns
        ]
        # Beside a count, scores may show that the winner did not win every game.
        self._has_plain_count = "count" in file.columns and not file.columns.keys() & {"repeats", *SCORES, *TOTALS}
        self._suspects = [(place, *kind) for place in self._places if (kind := self._kind(plain(file.header[place])))]
        self._first_draw: BadInputError | None = None

    def checked_rows(self) -> Iterator[Cells]:
        """Yield the file's rows, and refuse the first in which an unread column matters."""
        file = self._file
        # Ranks and scores show their own draws.
        has_figures = file.columns.keys() & {*SCORES, "rank 0", "score 0"}
        looks_for_draws = self._places and "winner" in file.columns and not has_figures
        if not self._suspects and not looks_for_draws:
            return file.rows()
        return self._watched_rows(bool(looks_for_draws))

    def check_draws(self, results: Results) -> None:
        """Refuse a file in which no draw was read, although an unread column speaks of one."""
        if self._first_draw and not ((results.ranks == results.ranks[:, :1]) | (results.players < 0)).all(axis=1).any():
            raise self._first_draw

    def _watched_rows(self, looks_for_draws: bool) -> Iterator[Cells]:
        for row in self._file.rows():
            for place, what, role, harmless in self._suspects:
                # Text, such as the weight class "Heavy", is no number of games.
                if (cell := cached_key(row[place])) not in harmless and not ("number" in what and cell[0].isalpha()):
                    raise self._error(row, place, what, role)
            if looks_for_draws and not _DRAW_CELLS.isdisjoint(row):
                found = (place for place in self._places if row[place] in _DRAW_CELLS)
                if (drawn := next(found, None)) is not None:
                    self._first_draw, looks_for_draws = self._error(row, drawn, "a mark for a draw", "status"), False
            yield row

    def _kind(self, name: str) -> tuple[str, str, set[str]] | None:
        file, is_ranked = self._file, self._file.shape in (SEATS, LISTS)
        if not is_ranked and is_sibling(name, plain(file.name(file.shape[0]))):
            return "another player", "", BLANKS
        if file.shape == NUMBERED and re.fullmatch("team[12ab]", name):
            return "one of two teams", "", BLANKS
        if self._has_plain_count and name != "wins" and file.shape != NUMBERED and re.search("score|wins|points", name):
            return "a total of the games that the row counts", "", BLANKS
        for what, role, names, harmless in _KINDS:
            if not re.fullmatch(names, name):
                continue
            if is_ranked:  # The other names describe a player there, such as a jockey's weight or a driver's wins.
                matters = role == "rank" or name in ("count", "teams") or "does not count" in what
                return (what, role * (role == "rank"), harmless) if matters else None
            if role == "rank" or (role == "winner" and "winner" in file.columns):
                return None
            return what, "draws" if role == "draw" and file.shape[2:] == TOTALS else role, harmless
        return None

    def _error(self, row: Cells, place: int, what: str, role: str) -> BadInputError:
        name = self._file.name_at(place)
        if self._file.shape == NUMBERED and role not in ("count", "winner"):
            role = ""
        fix = f"To read it, give {option(f'{role}={name}')}." if role else "If so, change the file to a known layout."
        if "total" in what:
            fix = "For totals, use the columns a,b,wins,draws,losses."
        if "player" in what or "teams" in what:
            fix = "Number the players of a game without gaps, as in player1,player2,player3. Give a team a single name."
        return self._file.error(
            f'the column "{name}" is not read, but its "{quotable(row[place].strip())}" may be {what}. {fix}'
            f" If it does not matter, give {option(f'ignore={name}')}."
        )
