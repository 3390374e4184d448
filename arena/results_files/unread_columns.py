"""A check that refuses a results file if a column that is not read could change the result."""

import re
from collections.abc import Iterator

from arena.errors import BadInputError
from arena.ratings.results import Results
from arena.results_files.column_names import (
    SCORES,
    TOTALS,
    Choices,
    columns_flag,
    differ_only_in_player_label,
    normalise_name,
)
from arena.results_files.layouts import LISTS, NUMBERED, SEATS, usual_role
from arena.results_files.row_file import Cells, RowFile, quotable
from arena.results_files.words import BLANKS, normalise_cell

_COUNT_COLUMN_NAME_PATTERN_TEMPLATE = r"(?:n|nb|num|numberof|number|total)?(?:{})(?:count|played)?"
_BLANK_OR_FALSE_CELLS = BLANKS | {"0", "0.0", "false", "f", "no", "n"}
_BLANK_OR_ONE_CELLS = BLANKS | {"1", "1.0"}
# Each item holds a description of a kind of column, the role that would read it, a pattern for its names, and the cell
# values that would not change the result.
_COLUMN_KINDS_THAT_COULD_CHANGE_RESULTS = [
    (
        "a number of games",
        "count",
        _COUNT_COLUMN_NAME_PATTERN_TEMPLATE.format("games|matches|battles|wins|votes")
        + "|n|count|times|freq|frequency|repeats|weights?",
        _BLANK_OR_ONE_CELLS,
    ),
    ("a number of lost games", "", _COUNT_COLUMN_NAME_PATTERN_TEMPLATE.format("losses"), _BLANK_OR_FALSE_CELLS),
    (
        "a number of draws",
        "draws",
        _COUNT_COLUMN_NAME_PATTERN_TEMPLATE.format("draws|ties") + "|(?:draw|tie)count",
        _BLANK_OR_FALSE_CELLS,
    ),
    ("a mark for a draw", "draw", "(?:is|was)(?:drawn?|tied?)|drawn?|tied?", _BLANK_OR_FALSE_CELLS),
    (
        "a mark for a game that does not count",
        "",
        "(?:is)?(?:unrated|void|invalid|cancell?ed|aborted|excluded?)",
        _BLANK_OR_FALSE_CELLS,
    ),
    ("the winner", "winner", "winner|wonby|victor|winning(?:team|player|side)|winner(?:team|side)", BLANKS),
    ("a rank", "rank", "place|placement|finish|finishposition|finalrank", BLANKS),
    ("another player", "", r"(?:winner|loser)(?:name)?[2-9]|.{0,20}(?:partner|teammate)\d?|third(?:place)?", BLANKS),
    ("the teams", "", "teams", BLANKS),
]
_WORDS_MEANING_DRAW = ("draw", "drawn", "tie", "tied", "stalemate", "1/2-1/2", "\xbd-\xbd", "\xbd", "0.5-0.5")
_DRAW_WORDS_IN_EACH_LETTER_CASE = frozenset(
    form for word in _WORDS_MEANING_DRAW for form in (word, word.title(), word.upper())
)


class UnreadColumns:
    """A checker of the columns that have no role, which judges by their names and cells whether they could affect the
    result.
    """

    def __init__(self, file: RowFile, choices: Choices) -> None:
        self._file = file
        self._unread_indexes = [
            place
            for place in file.unread()
            if normalise_name(name := file.header[place]) not in choices.ignored
            and usual_role(name) not in choices.columns
        ]
        # If the file has a count, unread scores may show that the winner did not win every game.
        self._has_plain_count = "count" in file.columns and not file.columns.keys() & {"repeats", *SCORES, *TOTALS}
        self._suspect_columns = [
            (place, *kind)
            for place in self._unread_indexes
            if (kind := self._classify_suspect_column_by_name(normalise_name(file.header[place])))
        ]
        self._first_draw_error: BadInputError | None = None

    def checked_rows(self) -> Iterator[Cells]:
        """Yield the file's rows, and raise an error at the first in which an unread column could change the result."""
        file = self._file
        # Ranks and scores already show any draws.
        has_figures = file.columns.keys() & {*SCORES, "rank 0", "score 0"}
        looks_for_draws = self._unread_indexes and "winner" in file.columns and not has_figures
        if not self._suspect_columns and not looks_for_draws:
            return file.rows()
        return self._yield_rows_checking_unread_cells(bool(looks_for_draws))

    def check_draws(self, results: Results) -> None:
        """Raise an error if no draw was read, although an unread column mentions one."""
        if (
            self._first_draw_error
            and not ((results.ranks == results.ranks[:, :1]) | (results.players < 0)).all(axis=1).any()
        ):
            raise self._first_draw_error

    def _yield_rows_checking_unread_cells(self, looks_for_draws: bool) -> Iterator[Cells]:
        for row in self._file.rows():
            for place, description, role, harmless in self._suspect_columns:
                # Text, such as the weight class "Heavy", cannot be a number of games.
                if (cell := normalise_cell(row[place])) not in harmless and not (
                    "number" in description and cell[0].isalpha()
                ):
                    raise self._build_unread_column_error(row, place, description, role)
            if looks_for_draws and not _DRAW_WORDS_IN_EACH_LETTER_CASE.isdisjoint(row):
                found = (place for place in self._unread_indexes if row[place] in _DRAW_WORDS_IN_EACH_LETTER_CASE)
                if (drawn := next(found, None)) is not None:
                    self._first_draw_error, looks_for_draws = (
                        self._build_unread_column_error(row, drawn, "a mark for a draw", "status"),
                        False,
                    )
            yield row

    def _classify_suspect_column_by_name(self, name: str) -> tuple[str, str, set[str]] | None:
        file, is_ranked = self._file, self._file.shape in (SEATS, LISTS)
        if not is_ranked and differ_only_in_player_label(name, normalise_name(file.name(file.shape[0]))):
            return "another player", "", BLANKS
        if file.shape == NUMBERED and re.fullmatch("team[12ab]", name):
            return "one of two teams", "", BLANKS
        if self._has_plain_count and name != "wins" and file.shape != NUMBERED and re.search("score|wins|points", name):
            return "a total of the games that the row counts", "", BLANKS
        for description, role, names, harmless in _COLUMN_KINDS_THAT_COULD_CHANGE_RESULTS:
            if not re.fullmatch(names, name):
                continue
            # In these layouts, the other names describe a player, such as a jockey's weight or a driver's wins.
            if is_ranked:
                matters = role == "rank" or name in ("count", "teams") or "does not count" in description
                return (description, role * (role == "rank"), harmless) if matters else None
            if role == "rank" or (role == "winner" and "winner" in file.columns):
                return None
            return description, "draws" if role == "draw" and file.shape[2:] == TOTALS else role, harmless
        return None

    def _build_unread_column_error(self, row: Cells, place: int, description: str, role: str) -> BadInputError:
        name = self._file.name_at(place)
        if self._file.shape == NUMBERED and role not in ("count", "winner"):
            role = ""
        fix = (
            f"To read it, give {columns_flag(f'{role}={name}')}."
            if role
            else "If so, change the file to a known layout."
        )
        if "total" in description:
            fix = "For totals, use the columns a,b,wins,draws,losses."
        if "player" in description or "teams" in description:
            fix = "Number the players of a game without gaps, as in player1,player2,player3. Give a team a single name."
        return self._file.error(
            f'the column "{name}" is not read, but its "{quotable(row[place].strip())}" may be {description}. {fix}'
            f" If it does not matter, give {columns_flag(f'ignore={name}')}."
        )
