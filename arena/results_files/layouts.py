"""The layouts of a results file: the columns that each layout needs, and how a header is matched to a layout."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from arena.config.values import one_or_many
from arena.errors import BadInputError
from arena.hints import hint, match_name, setting
from arena.results_files.column_names import (
    COLUMN_ALIASES,
    RANK_WORDS,
    SCORE_WORDS,
    SCORES,
    TOTALS,
    Choices,
    find_column_per_player,
    label_of,
    normalise_name,
    numbered_players,
    side_of,
)
from arena.results_files.row_file import Shape, Shapes, quotable
from arena.text import listed

SEATS = ("game", "player", "rank")
LISTS = ("players", "ranks")
WINS = ("winner", "loser")
NUMBERED = ("player 0", "player 1")  # The header decides any further roles, such as "player 2" and "score 0".
_OPTIONAL_ROLES_IN_EVERY_LAYOUT = ("deal", "rated")
_OPTIONAL_ROLES_IN_TWO_SIDED_GAMES = (
    "count",
    "repeats",
    "draws",
    "draw",
    "status",
    "game",
    *_OPTIONAL_ROLES_IN_EVERY_LAYOUT,
)
# The layouts are tried in this order. A stated winner takes priority over the scores, because the lower score may win.
# A later column decides only the rows that the earlier ones leave blank.
_OPTIONAL_ROLES_BY_LAYOUT: Mapping[Shape, Shape] = {
    SEATS: ("round", "team", *_OPTIONAL_ROLES_IN_EVERY_LAYOUT),
    NUMBERED: ("winner", "count", *_OPTIONAL_ROLES_IN_EVERY_LAYOUT),
    ("a", "b", "winner"): ("result", *SCORES, *_OPTIONAL_ROLES_IN_TWO_SIDED_GAMES),
    ("a", "b", "result"): (*SCORES, *_OPTIONAL_ROLES_IN_TWO_SIDED_GAMES),
    ("a", "b", *SCORES): _OPTIONAL_ROLES_IN_TWO_SIDED_GAMES,
    ("a", "b", *TOTALS): ("count", "draws", *_OPTIONAL_ROLES_IN_EVERY_LAYOUT),
    WINS: ("result", *_OPTIONAL_ROLES_IN_TWO_SIDED_GAMES),
    LISTS: ("versions", *_OPTIONAL_ROLES_IN_EVERY_LAYOUT),
}
_ALLOWED_VALUES_BY_COLUMNS_SETTING = {"blank": ("draw", "last", "skip"), "names": ("any",)}
# These take priority over `rank`, which in Ergast's Formula 1 files is the rank of the fastest lap.
_RACE_POSITION_COLUMN_NAMES = ("positionorder", "positiontext", "position")
_FALLBACK_RESULT_COLUMN_NAMES = ("ftr", "res", "score")

ROLES = [
    *dict.fromkeys(
        role for shape, rest in _OPTIONAL_ROLES_BY_LAYOUT.items() for role in shape + rest if role not in NUMBERED
    )
]
_ROLE_BY_COLUMN_NAME = {normalise_name(name): role for role in ROLES for name in (role, *COLUMN_ALIASES.get(role, ()))}


def usual_role(name: str) -> str | None:
    """Return the role that a column with this name has by default, such as `winner` for `winner_name`, or None."""
    return _ROLE_BY_COLUMN_NAME.get(normalise_name(name))


def read_columns(given: object) -> Choices:
    """Parse the value of `--columns`, which is a mapping or text such as `winner=champ,loser=other`."""
    if isinstance(given, Mapping):
        pairs = [
            (str(role), "=", str(name or ""))
            for role, names in given.items()
            for name in (names if isinstance(names, list | tuple) else [names])
        ]
    else:
        parts = (part for text in one_or_many(given) for part in re.split(r",(?=[^,=]*=)", str(text).rstrip(", ")))
        pairs = [part.partition("=") for part in parts]
    columns: dict[str, str] = {}
    settings: dict[str, str] = {}
    ignored, taken = set[str](), set[str]()
    for word, equals, text in pairs:
        name = text.strip().strip("\"'")
        role = (
            normalise_name(word)
            if normalise_name(word) in ("ignore", *_ALLOWED_VALUES_BY_COLUMNS_SETTING)
            else usual_role(word)
        )
        if not equals or not role:
            raise BadInputError(
                f'{setting("columns")}: "{quotable(word)}" is not {"a role" if equals else "in the form ROLE=NAME"}.'
                f" {_format_columns_flag_advice()}"
            )
        if role in _ALLOWED_VALUES_BY_COLUMNS_SETTING:
            settings[role] = match_name(f"value of {role}", name, _ALLOWED_VALUES_BY_COLUMNS_SETTING[role])
            continue
        if role in columns or normalise_name(name) in taken - {""}:
            raise BadInputError(
                f'{setting("columns")}: "{quotable(word + equals + text)}" repeats a role or a column. Give each once.'
            )
        taken.add(normalise_name(name))
        if role == "ignore":
            ignored.add(normalise_name(name))
        else:
            columns[role] = name
    return Choices(columns, frozenset(ignored), settings.get("blank", ""), "names" in settings)


class Layouts(Shapes):
    """The accepted layouts of a results file, limited to those that have all the roles that the user named."""

    def __init__(self, choices: Choices, with_lists: bool = False) -> None:
        self._columns, self._ignored = choices.columns, choices.ignored
        named = {role for role, name in self._columns.items() if name}
        deciding = named & {"winner", "result", *SCORES, *TOTALS}
        fitting = [shape for shape, rest in _OPTIONAL_ROLES_BY_LAYOUT.items() if named <= {*shape, *rest}]
        fitting.sort(key=lambda shape: shape != NUMBERED and not deciding <= {*shape})
        super().__init__({shape: _OPTIONAL_ROLES_BY_LAYOUT[shape] for shape in fitting if with_lists or shape != LISTS})
        if not self.optional:
            raise BadInputError(
                f"{setting('columns')}: no layout for this kind of file has the roles {listed(sorted(named))}."
                f" {_format_columns_flag_advice()}"
            )

    def roles(self, header: Sequence[str]) -> list[str]:
        """Return the role of each column in a header, or an empty string for a column that has none."""
        names = [normalise_name(name) for name in header]
        column = {role: normalise_name(name) for role, name in self._columns.items() if name}
        if not {*column.values()} <= {*names}:
            return [""] * len(names)
        free = {*names} - self._ignored - {*column.values()}
        for name, role in _ROLE_BY_COLUMN_NAME.items():
            if name in free and role not in self._columns:
                column.setdefault(role, name)
        self._assign_numbered_player_columns(column, free)
        if {"a", "b"} <= column.keys():
            self._assign_score_and_wins_columns(column, free)
        single = {name for name, times in Counter(names).items() if times == 1} & free
        if "modela" in names:  # In comparisons of language models, games on the same question form a deal.
            self._assign_role_if_undecided(column, "deal", ["questionid"], free)
        if column.keys() & {"a", "loser"}:
            self._assign_role_if_undecided(column, "game", ["id"], single)
        if "loser" in column or not {"winner", *SCORES, *TOTALS} & column.keys():
            self._assign_role_if_undecided(column, "result", _FALLBACK_RESULT_COLUMN_NAMES, single)
        if column.get("game") in ("race", "raceid") and "rank" not in self._columns:
            column.update(("rank", name) for name in reversed(_RACE_POSITION_COLUMN_NAMES) if name in free)
        # Names such as `match`, `name` and `place` also occur in other layouts, which then take priority.
        others = (shape for shape in self.optional if shape != SEATS)
        if tuple(map(column.get, SEATS)) != SEATS and any(column.keys() >= {*shape} for shape in others):
            column.pop("rank", None)
        role_of = {name: role for role, name in column.items()}
        return [role_of.get(name, "") for name in names]

    def roles_read(self, shape: Shape, roles: Collection[str]) -> Shape:
        return (*super().roles_read(shape, roles), *(role for role in roles if shape == NUMBERED and " " in role))

    def refusal(self, header: Sequence[str]) -> str:
        if not (names := [quotable(name) for name in header if name]):
            return 'no line names the columns. Begin the file with a line such as "winner,loser".'
        found, present = listed(names, most=30), set(map(normalise_name, header))
        if absent := [name for name in self._columns.values() if name and normalise_name(name) not in present]:
            return (
                f'{setting("columns")} names "{quotable(absent[0])}", but the columns are: {found}. Choose from those.'
            )
        if not self._columns and (series := [one for one in numbered_players(present) if len(one) > 2]):
            label = label_of(series[0][-1])
            return (
                f"it has {len(series[0]):,} columns of players, but no result for all of them: {found}. Give each"
                f" player a column such as rank_{label} or score_{label}, or add a column called winner."
            )
        return (
            f"its columns match no known layout: {found}. {_format_columns_flag_advice()}"
            " If the first line is a game, add a header above it."
        )

    def _assign_role_if_undecided(
        self, column: dict[str, str], role: str, names: Sequence[str], free: Collection[str]
    ) -> None:
        """Assign a role to the first of these column names that the file has, unless the role is already decided."""
        if role not in self._columns and (name := next((name for name in names if name in free), None)):
            column.setdefault(role, name)

    def _assign_numbered_player_columns(self, column: dict[str, str], free: Collection[str]) -> None:
        """Assign roles to numbered columns such as `player1`, `player2`, `player3`, and to their ranks or scores."""
        if self._columns.keys() & {"a", "b"}:
            return
        all_series = numbered_players(free)
        if {"a", "b"} <= column.keys():
            all_series = [series for series in all_series if column["a"] in series]
        elif column.keys() >= {*WINS}:
            all_series = [series for series in all_series if len(series) > 2]
        if not all_series:
            return
        players = all_series[0]
        ranks, scores = (
            find_column_per_player(players, RANK_WORDS, free),
            find_column_per_player(players, SCORE_WORDS, free),
        )
        has_result = scores or column.keys() & {"winner", "result"}
        # If there is also a result, two ranks are the players' world rankings.
        if len(players) == 2 and (has_result or not ranks):
            column["a"], column["b"] = players
            return
        for role in "a", "b", "loser", *SCORES:
            column.pop(role, None)
        self._assign_role_if_undecided(column, "winner", ["result"], free)
        if ranks or scores or "winner" in column:
            column.pop("result", None)
            for word, names in ("player", players), ("rank", ranks), ("score", [] if ranks else scores):
                column |= {f"{word} {seat}": name for seat, name in enumerate(names)}

    def _assign_score_and_wins_columns(self, column: dict[str, str], free: Collection[str]) -> None:
        """Assign the columns for each side's score and number of wins. A column belongs to the side that it is named
        after.
        """
        sides = one, other = column["a"], column["b"]
        if not self._columns.keys() & SCORES:
            usual = [column.pop(role, "") for role in SCORES]
            if side_of(usual[0]) == side_of(other) or side_of(usual[1]) == side_of(one):
                usual.reverse()
            # If players are numbered from 0, `score1` could belong to either of them.
            is_usable = all(usual) and side_of(one) != "0"
            column |= zip(SCORES, find_column_per_player(sides, ["score"], free) or usual * is_usable, strict=False)
        if not self._columns.keys() & TOTALS and not column.keys() & {"winner", "result", *SCORES}:
            usual = ["wins", "losses"] * ("wins" in free and "losses" in free)
            column |= zip(TOTALS, find_column_per_player(sides, ["wins", "winner"], free) or usual, strict=False)
            if column.get("count") == column.get("wins_a", ""):
                del column["count"]


def _format_columns_flag_advice() -> str:
    flag = hint("--columns a=NAME,b=NAME,result=NAME", "columns={'a': 'NAME', 'b': 'NAME', 'result': 'NAME'}")
    layouts = "; ".join(",".join(shape) for shape in _OPTIONAL_ROLES_BY_LAYOUT if shape != NUMBERED)
    return f"Say which column is which, as in {flag}. Use one of these sets of roles: {layouts} (JSON only)."
