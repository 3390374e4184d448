"""The layouts of a file of results: which columns it needs, and what people call them."""

import re
from collections.abc import Mapping, Sequence

from arena.config.values import one_or_many
from arena.errors import BadInputError
from arena.hints import hint, setting
from arena.results_files.row_file import Shape, Shapes, quotable
from arena.text import listed

SEATS = ("game", "player", "rank")
LISTS = ("players", "ranks")
WINS = ("winner", "loser")
SCORES = ("score_a", "score_b")
_COMMON = ("deal", "rated")
# A stated winner goes before the scores, of which the lower may win. The columns that it passes over fill its gaps.
_OPTIONAL: Mapping[Shape, Shape] = {
    SEATS: _COMMON,
    ("a", "b", "winner"): ("result", *SCORES, "count", *_COMMON),
    ("a", "b", "result"): (*SCORES, "count", *_COMMON),
    ("a", "b", *SCORES): ("count", *_COMMON),
    WINS: ("result", "count", "draws", "draw", *_COMMON),
    LISTS: ("versions", *_COMMON),
}
_SIDES = [("a", "b"), ("white", "black"), ("white_id", "black_id"), ("home_team", "away_team"), ("home", "away")]
_SIDES += [(noun + one, noun + other) for noun in ("model", "player", "team", "bot") for one, other in ("ab", "12")]
_SCORES = [(f"{one}_score", f"{other}_score") for one, other in _SIDES]
_SCORES += [("score1", "score2"), ("home_goals", "away_goals"), ("fthg", "ftag")]
# Of two names for one role, the earlier counts.
_OTHER_NAMES: Mapping[str, Sequence[str]] = {
    **dict(zip(("a", "b", *SCORES), (*zip(*_SIDES, strict=True), *zip(*_SCORES, strict=True)), strict=True)),
    "winner": ["winner_name"],
    "loser": ["loser_name"],
    "draws": ["ties"],
    "draw": ["is_draw"],
    "result": ["outcome"],
    "players": ["bots"],
}
_SIDE = re.compile(r"(home|away|white|black)|(?:model|player|team|bot|score)?([12ab])(?:score)?$")


def plain(name: str) -> str:
    """Equal for `Home Team`, `home_team` and `HomeTeam`."""
    return re.sub(r"[\s_.-]", "", name).casefold()


def side_of(name: str) -> str | None:
    """The part of a column's name that says which side it is of, such as `home` or `2`."""
    found = _SIDE.match({"fthg": "home", "ftag": "away"}.get(plain(name), plain(name)))
    return found[1] or found[2] if found else None


ROLES = [*dict.fromkeys(role for shape, optional in _OPTIONAL.items() for role in shape + optional)]
_ROLE_OF = {plain(name): role for role in ROLES for name in (role, *_OTHER_NAMES.get(role, ()))}


def read_columns(given: object) -> dict[str, str]:
    """By role, the name of its column. It takes a map, or texts such as `winner=champ,loser=other`."""
    if isinstance(given, Mapping):
        pairs = [(str(role), "=", str(name or "")) for role, name in given.items()]
    else:
        parts = (part for text in one_or_many(given) for part in re.split(r",(?=[^,=]*=)", str(text).rstrip(", ")))
        pairs = [part.partition("=") for part in parts]
    columns: dict[str, str] = {}
    for word, equals, name in pairs:
        if not equals or not (role := _ROLE_OF.get(plain(word))):
            raise BadInputError(
                f'{setting("columns")}: "{quotable(word)}" is no {"role" if equals else "ROLE=NAME"}. {_advice()}'
            )
        if role in columns or (plain(name) and plain(name) in map(plain, columns.values())):
            raise BadInputError(
                f'{setting("columns")}: "{quotable(word + equals + name)}" repeats a role or a column. Give each once.'
            )
        columns[role] = name.strip().strip("\"'")
    return columns


class Layouts(Shapes):
    """Those that have all the roles of `columns`. A role that is given no name is taken to have no column."""

    def __init__(self, columns: Mapping[str, str], with_lists: bool = False) -> None:
        self._columns = columns
        named = {role for role, name in columns.items() if name}
        deciding = named & {"winner", "result", *SCORES}
        fitting = [shape for shape, rest in _OPTIONAL.items() if named <= {*shape, *rest}]
        shapes = {shape: _OPTIONAL[shape] for shape in sorted(fitting, key=lambda shape: not deciding <= {*shape})}
        super().__init__({shape: rest for shape, rest in shapes.items() if with_lists or shape != LISTS})
        if not self.optional:
            raise BadInputError(
                f"{setting('columns')}: no layout of this file has {listed(sorted(named))}. {_advice()}"
            )

    def roles(self, header: Sequence[str]) -> list[str]:
        names = [plain(name) for name in header]
        chosen = {plain(name): role for role, name in self._columns.items() if name}
        if not chosen.keys() <= (present := set(names)):
            return [""] * len(names)
        for name, role in _ROLE_OF.items():
            if name in present and role not in self._columns and role not in chosen.values():
                chosen.setdefault(name, role)
        column = {role: name for name, role in chosen.items()}
        if {"a", "b"} <= column.keys() and not self._columns.keys() & SCORES:
            scores = _scores_of(column["a"], column["b"], [column.get(role, "") for role in SCORES], present)
            chosen = {name: role for name, role in chosen.items() if role not in SCORES} | scores
        if "modela" in present and "deal" not in {*column, *self._columns}:  # Models are asked the same questions.
            chosen.setdefault("questionid", "deal")
        return [chosen.get(name, "") for name in names]

    def refusal(self, header: Sequence[str]) -> str:
        if not (names := [quotable(name) for name in header if name]):
            return 'no line names the columns. Begin the file with a line such as "winner,loser".'
        found, present = listed(names, most=30), set(map(plain, header))
        if absent := [name for name in self._columns.values() if name and plain(name) not in present]:
            return (
                f'{setting("columns")} names "{quotable(absent[0])}", but the columns are: {found}. Choose from those.'
            )
        return f"its columns are no known layout: {found}. {_advice()} If that line is a game, put a header above it."


def _scores_of(one: str, other: str, usual: list[str], present: set[str]) -> dict[str, str]:
    """By name, the roles of these sides' columns of scores. Each goes with the side that it is named after."""
    if {one + "score", other + "score"} <= present:
        usual = [one + "score", other + "score"]
    elif not all(usual):
        return {}
    elif side_of(usual[0]) == side_of(other) or side_of(usual[1]) == side_of(one):
        usual = usual[::-1]
    return dict(zip(usual, SCORES, strict=True))


def _advice() -> str:
    flag = hint("--columns a=NAME,b=NAME,result=NAME", "columns={'a': 'NAME', 'b': 'NAME', 'result': 'NAME'}")
    layouts = "; ".join(",".join(shape) for shape in _OPTIONAL)
    return f"Say which column is which, as in {flag}. The roles are one of: {layouts} (in JSON)."
