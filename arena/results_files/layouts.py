"""The layouts of a results file: which columns each one needs, and which layout a header has."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from arena.config.values import one_or_many
from arena.errors import BadInputError
from arena.hints import hint, match_name, setting
from arena.results_files.choices import Choices
from arena.results_files.column_names import (
    OTHER_NAMES,
    RANK_WORDS,
    SCORE_WORDS,
    SCORES,
    TOTALS,
    columns_for,
    label_of,
    numbered_players,
    plain,
    side_of,
)
from arena.results_files.row_file import Shape, Shapes, quotable
from arena.text import listed

SEATS = ("game", "player", "rank")
LISTS = ("players", "ranks")
WINS = ("winner", "loser")
NUMBERED = ("player 0", "player 1")  # Further roles, such as "player 2" and "score 0", depend on the header.
_COMMON = ("deal", "rated")
_ANY_TWO = ("count", "repeats", "draws", "draw", "status", "game", *_COMMON)
# A stated winner goes before the scores, because the lower score may win. Later columns fill the gaps in earlier ones.
_OPTIONAL: Mapping[Shape, Shape] = {
    SEATS: ("round", "team", *_COMMON),
    NUMBERED: ("winner", "count", *_COMMON),
    ("a", "b", "winner"): ("result", *SCORES, *_ANY_TWO),
    ("a", "b", "result"): (*SCORES, *_ANY_TWO),
    ("a", "b", *SCORES): _ANY_TWO,
    ("a", "b", *TOTALS): ("count", "draws", *_COMMON),
    WINS: ("result", *_ANY_TWO),
    LISTS: ("versions", *_COMMON),
}
_SETTINGS = {"blank": ("draw", "last", "skip"), "names": ("any",)}
_RACE_RANKS = ("positionorder", "positiontext", "position")  # In Ergast's files, `rank` is that of the fastest lap.
_LAST_RESORT_RESULTS = ("ftr", "res", "score")

ROLES = [*dict.fromkeys(role for shape, rest in _OPTIONAL.items() for role in shape + rest if role not in NUMBERED)]
_ROLE_OF = {plain(name): role for role in ROLES for name in (role, *OTHER_NAMES.get(role, ()))}


def usual_role(name: str) -> str | None:
    """Return the role that a column of this name has, unless the user says otherwise."""
    return _ROLE_OF.get(plain(name))


def read_columns(given: object) -> Choices:
    """Read the value of `--columns`: a map, or texts such as `winner=champ,loser=other`."""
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
        role = plain(word) if plain(word) in ("ignore", *_SETTINGS) else usual_role(word)
        if not equals or not role:
            raise BadInputError(
                f'{setting("columns")}: "{quotable(word)}" is no {"role" if equals else "ROLE=NAME"}. {_advice()}'
            )
        if role in _SETTINGS:
            settings[role] = match_name(f"value of {role}", name, _SETTINGS[role])
            continue
        if role in columns or plain(name) in taken - {""}:
            raise BadInputError(
                f'{setting("columns")}: "{quotable(word + equals + text)}" repeats a role or a column. Give each once.'
            )
        taken.add(plain(name))
        if role == "ignore":
            ignored.add(plain(name))
        else:
            columns[role] = name
    return Choices(columns, frozenset(ignored), settings.get("blank", ""), "names" in settings)


class Layouts(Shapes):
    """The layouts that have all the roles that the user named."""

    def __init__(self, choices: Choices, with_lists: bool = False) -> None:
        self._columns, self._ignored = choices.columns, choices.ignored
        named = {role for role, name in self._columns.items() if name}
        deciding = named & {"winner", "result", *SCORES, *TOTALS}
        fitting = [shape for shape, rest in _OPTIONAL.items() if named <= {*shape, *rest}]
        fitting.sort(key=lambda shape: shape != NUMBERED and not deciding <= {*shape})
        super().__init__({shape: _OPTIONAL[shape] for shape in fitting if with_lists or shape != LISTS})
        if not self.optional:
            raise BadInputError(
                f"{setting('columns')}: no layout of this file has {listed(sorted(named))}. {_advice()}"
            )

    def roles(self, header: Sequence[str]) -> list[str]:
        names = [plain(name) for name in header]
        column = {role: plain(name) for role, name in self._columns.items() if name}
        if not {*column.values()} <= {*names}:
            return [""] * len(names)
        free = {*names} - self._ignored - {*column.values()}
        for name, role in _ROLE_OF.items():
            if name in free and role not in self._columns:
                column.setdefault(role, name)
        self._find_numbered_players(column, free)
        if {"a", "b"} <= column.keys():
            self._find_columns_of_sides(column, free)
        single = {name for name, times in Counter(names).items() if times == 1} & free
        if "modela" in names:  # Models are asked the same questions.
            self._fill(column, "deal", ["questionid"], free)
        if column.keys() & {"a", "loser"}:
            self._fill(column, "game", ["id"], single)
        if "loser" in column or not {"winner", *SCORES, *TOTALS} & column.keys():
            self._fill(column, "result", _LAST_RESORT_RESULTS, single)
        if column.get("game") in ("race", "raceid") and "rank" not in self._columns:
            column.update(("rank", name) for name in reversed(_RACE_RANKS) if name in free)
        # Names such as `match`, `name` and `place` also occur in the other layouts, which then go first.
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
        found, present = listed(names, most=30), set(map(plain, header))
        if absent := [name for name in self._columns.values() if name and plain(name) not in present]:
            return (
                f'{setting("columns")} names "{quotable(absent[0])}", but the columns are: {found}. Choose from those.'
            )
        if not self._columns and (series := [one for one in numbered_players(present) if len(one) > 2]):
            label = label_of(series[0][-1])
            return (
                f"it has {len(series[0]):,} columns of players, but no result for all of them: {found}. Give each"
                f" player a column such as rank_{label} or score_{label}, or add a column winner."
            )
        return f"its columns are no known layout: {found}. {_advice()} If that line is a game, put a header above it."

    def _fill(self, column: dict[str, str], role: str, names: Sequence[str], free: Collection[str]) -> None:
        """Give a role the first of these names that the file has, unless the role is settled."""
        if role not in self._columns and (name := next((name for name in names if name in free), None)):
            column.setdefault(role, name)

    def _find_numbered_players(self, column: dict[str, str], free: Collection[str]) -> None:
        """Give roles to columns such as `player1`, `player2`, `player3`, and to their ranks or scores."""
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
        ranks, scores = columns_for(players, RANK_WORDS, free), columns_for(players, SCORE_WORDS, free)
        has_result = scores or column.keys() & {"winner", "result"}
        if len(players) == 2 and (has_result or not ranks):  # Beside a result, two ranks are a world ranking.
            column["a"], column["b"] = players
            return
        for role in "a", "b", "loser", *SCORES:
            column.pop(role, None)
        self._fill(column, "winner", ["result"], free)
        if ranks or scores or "winner" in column:
            column.pop("result", None)
            for word, names in ("player", players), ("rank", ranks), ("score", [] if ranks else scores):
                column |= {f"{word} {seat}": name for seat, name in enumerate(names)}

    def _find_columns_of_sides(self, column: dict[str, str], free: Collection[str]) -> None:
        """Find each side's score and number of wins. A column goes with the side that it is named after."""
        sides = one, other = column["a"], column["b"]
        if not self._columns.keys() & SCORES:
            usual = [column.pop(role, "") for role in SCORES]
            if side_of(usual[0]) == side_of(other) or side_of(usual[1]) == side_of(one):
                usual.reverse()
            is_usable = all(usual) and side_of(one) != "0"  # `score1` may be of `player0` or of `player1`.
            column |= zip(SCORES, columns_for(sides, ["score"], free) or usual * is_usable, strict=False)
        if not self._columns.keys() & TOTALS and not column.keys() & {"winner", "result", *SCORES}:
            usual = ["wins", "losses"] * ("wins" in free and "losses" in free)
            column |= zip(TOTALS, columns_for(sides, ["wins", "winner"], free) or usual, strict=False)
            if column.get("count") == column.get("wins_a", ""):
                del column["count"]


def _advice() -> str:
    flag = hint("--columns a=NAME,b=NAME,result=NAME", "columns={'a': 'NAME', 'b': 'NAME', 'result': 'NAME'}")
    layouts = "; ".join(",".join(shape) for shape in _OPTIONAL if shape != NUMBERED)
    return f"Say which column is which, as in {flag}. The roles are one of: {layouts} (in JSON)."
