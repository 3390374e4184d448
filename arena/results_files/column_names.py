"""The column names of a results file: the usual names for each role, and those that the user gives in `--columns`."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import count, takewhile
from string import ascii_lowercase
from typing import NamedTuple

from arena.hints import setting
from arena.results_files.row_file import RowFile

SCORES, TOTALS = ("score_a", "score_b"), ("wins_a", "wins_b")
_SIDE_COLUMN_NAME_PAIRS = [
    ("a", "b"),
    ("white", "black"),
    ("white_id", "black_id"),
    ("home_team", "away_team"),
    ("home", "away"),
]
_SIDE_COLUMN_NAME_PAIRS += [
    (noun + one, noun + other) for noun in ("model", "player", "team", "bot") for one, other in ("ab", "12")
]
_SIDE_COLUMN_NAME_PAIRS += [
    ("home_team", "visitor_team"),
    ("home", "visitor"),
    ("home", "road"),
    ("host", "guest"),
    ("left", "right"),
]
_SCORE_COLUMN_NAME_PAIRS = [(f"{one}_score", f"{other}_score") for one, other in _SIDE_COLUMN_NAME_PAIRS]
_SCORE_COLUMN_NAME_PAIRS += [("score1", "score2"), ("home_goals", "away_goals"), ("fthg", "ftag"), ("hg", "ag")]
# If a file has two names for one role, the earlier one is read.
COLUMN_ALIASES: Mapping[str, Sequence[str]] = {
    **dict(
        zip(
            ("a", "b", *SCORES),
            (*zip(*_SIDE_COLUMN_NAME_PAIRS, strict=True), *zip(*_SCORE_COLUMN_NAME_PAIRS, strict=True)),
            strict=True,
        )
    ),
    "winner": ["winner_name"],
    "loser": ["loser_name"],
    "result": ["outcome"],
    "status": ["victory_status", "termination"],
    "count": ["games", "wins"],
    "draws": ["ties", "winner_tie"],
    "draw": ["is_draw", "is_tie", "tie"],
    "game": ["game_id", "race_id", "race", "match_id", "match"],
    "player": ["player_id", "driver", "driver_id", "bot", "name"],
    "rank": ["place", "position", "pos", "finish", "position_text", "position_order"],
    "team": ["team_id"],
    "players": ["bots"],
}
# These columns may mark where game numbers start again.
_ROUND_COLUMN_NAMES = (
    "round",
    "season",
    "year",
    "date",
    "week",
    "tournament",
    "event",
    "stage",
    "session",
    "match",
    "matchid",
)
RANK_WORDS, SCORE_WORDS = ("rank", "place"), ("score", "points")

_SIDE_IN_COLUMN_NAME_PATTERN = re.compile(
    r"(home|away|white|black|visit|road|host|guest|left|right)"
    r"|(?:model|player|team|bot|agent|engine|p|score)?([012ab])(?:score|name|id)?$"
)
_HOME_AWAY_SYNONYMS = {"host": "home", "visit": "away", "road": "away", "guest": "away"}
_SIDE_BY_GOALS_COLUMN_NAME = {"fthg": "home", "hg": "home", "ftag": "away", "ag": "away"}
_PLAYER_COLUMN_PREFIXES = ("model", "player", "team", "bot", "agent", "engine", "seat", "p", "")
_NUMBERED_PLAYER_COLUMN_PATTERN = re.compile(rf"({'|'.join(_PLAYER_COLUMN_PREFIXES)})(\d+|[a-z])(name|id|)")


class Choices(NamedTuple):
    """The parsed value of `--columns`, with which the user says how to read a results file.

    Naming a column also confirms its meaning, where the file alone is ambiguous.
    """

    columns: Mapping[str, str] = {}  # The column name for each role. An empty name means that the role has no column.
    ignored: frozenset[str] = frozenset()  # The normalised names of the columns to ignore.
    blank: str = ""  # The meaning of an empty winner or rank: draw, last or skip.
    allows_any_name: bool = False  # True if a word such as "draw" or "NA" may be a player's name.

    def has_column_for(self, role: str) -> bool:
        """Return whether the user named a column for this role."""
        return bool(self.columns.get(role))


def columns_flag(value: str) -> str:
    """Format `--columns VALUE` for a message, as the user should type it in a command or in Python."""
    return setting("columns", value)


def normalise_name(name: str) -> str:
    """Return a name in lower case without spaces or separators, so that `Home Team` and `home_team` are equal."""
    return re.sub(r"[\s_.-]", "", name).casefold()


def side_of(name: str) -> str | None:
    """Return the side that a column is named after, such as `home` or `2`."""
    found = _SIDE_IN_COLUMN_NAME_PATTERN.match(
        _SIDE_BY_GOALS_COLUMN_NAME.get(normalise_name(name), normalise_name(name))
    )
    return _HOME_AWAY_SYNONYMS.get(found[1], found[1] or found[2]) if found else None


def label_of(name: str) -> str:
    """Return the number or letter in the name of a player's column, such as the 3 of `player3`, or an empty string."""
    return found[2] if (found := _NUMBERED_PLAYER_COLUMN_PATTERN.fullmatch(normalise_name(name))) else ""


def differ_only_in_player_label(name: str, other: str) -> bool:
    """Return whether two normalised column names differ only in a player's number or letter, like `player1` and
    `player4`.
    """
    one, two = _NUMBERED_PLAYER_COLUMN_PATTERN.fullmatch(name), _NUMBERED_PLAYER_COLUMN_PATTERN.fullmatch(other)
    if not one or not two or one.group(1, 3) != two.group(1, 3):
        return False
    letters = "abcdefgh" if one[1] else "abc"  # `players` is not player S.
    return one[2].isdigit() if two[2].isdigit() else one[2] in letters


def numbered_players(present: Collection[str]) -> list[list[str]]:
    """Return each series of two or more numbered player columns, such as `player1`, `player2`, `player3`.

    `present` holds the normalised names of the file's columns.
    """
    series = []
    for noun in _PLAYER_COLUMN_PREFIXES:
        for ending in ("", "name", "id") if noun else ("",):
            numbers = map(str, count(f"{noun}0{ending}" not in present)) if noun else ()
            for labels in numbers, () if noun == "p" else ascii_lowercase:
                series.append([*takewhile(present.__contains__, (noun + label + ending for label in labels))])
    return [names for names in series if len(names) > 1]


def find_column_per_player(players: Sequence[str], words: Sequence[str], present: Collection[str]) -> list[str]:
    """Return each player's matching rank, score or wins column, such as `score1` or `player1_score` for `player1`.

    The column names are formed with one of `words`. The list is empty unless every player has such a column.
    """
    stems = [re.sub("(name|id)$", "", name) for name in players]
    for word in words:
        for keys in players, stems, [label_of(name) or side_of(name) or name for name in players]:
            for names in [key + word for key in keys], [word + key for key in keys]:
                if all(name in present for name in names) and len({*names}) == len(names):
                    return names
    return []


def round_columns(file: RowFile, choices: Choices) -> list[int]:
    """Return the indexes of the columns, such as `round` and `season`, that identify a game together with its label."""
    if choices.columns.get("round") == "":
        return []
    places = [
        place
        for place in file.unread()
        if normalise_name(file.header[place]) in {*_ROUND_COLUMN_NAMES} - choices.ignored
    ]
    return places + ([file.columns["round"]] if "round" in file.columns else [])
