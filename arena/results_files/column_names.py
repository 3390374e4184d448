"""The names that people give to the columns of a results file, and the role that each name stands for."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import count, takewhile
from string import ascii_lowercase

from arena.results_files.choices import Choices
from arena.results_files.row_file import RowFile

SCORES, TOTALS = ("score_a", "score_b"), ("wins_a", "wins_b")
_SIDES = [("a", "b"), ("white", "black"), ("white_id", "black_id"), ("home_team", "away_team"), ("home", "away")]
_SIDES += [(noun + one, noun + other) for noun in ("model", "player", "team", "bot") for one, other in ("ab", "12")]
_SIDES += [("home_team", "visitor_team"), ("home", "visitor"), ("home", "road"), ("host", "guest"), ("left", "right")]
_SCORES = [(f"{one}_score", f"{other}_score") for one, other in _SIDES]
_SCORES += [("score1", "score2"), ("home_goals", "away_goals"), ("fthg", "ftag"), ("hg", "ag")]
# If a file has two names for one role, the earlier one is read.
OTHER_NAMES: Mapping[str, Sequence[str]] = {
    **dict(zip(("a", "b", *SCORES), (*zip(*_SIDES, strict=True), *zip(*_SCORES, strict=True)), strict=True)),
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
# Game numbers may start again in each of these.
_ROUNDS = ("round", "season", "year", "date", "week", "tournament", "event", "stage", "session", "match", "matchid")
RANK_WORDS, SCORE_WORDS = ("rank", "place"), ("score", "points")

_SIDE = re.compile(
    r"(home|away|white|black|visit|road|host|guest|left|right)"
    r"|(?:model|player|team|bot|agent|engine|p|score)?([012ab])(?:score|name|id)?$"
)
_SAME_SIDE = {"host": "home", "visit": "away", "road": "away", "guest": "away"}
_GOALS = {"fthg": "home", "hg": "home", "ftag": "away", "ag": "away"}
_NOUNS = ("model", "player", "team", "bot", "agent", "engine", "seat", "p", "")
_NUMBERED = re.compile(rf"({'|'.join(_NOUNS)})(\d+|[a-z])(name|id|)")


def plain(name: str) -> str:
    """Return one spelling for `Home Team`, `home_team` and `HomeTeam`."""
    return re.sub(r"[\s_.-]", "", name).casefold()


def side_of(name: str) -> str | None:
    """Return the side that a column is named after, such as `home` or `2`."""
    found = _SIDE.match(_GOALS.get(plain(name), plain(name)))
    return _SAME_SIDE.get(found[1], found[1] or found[2]) if found else None


def label_of(name: str) -> str:
    """Return the number or letter in the name of a player's column, such as the 3 of `player3`, or else nothing."""
    return found[2] if (found := _NUMBERED.fullmatch(plain(name))) else ""


def is_sibling(name: str, other: str) -> bool:
    """Tell whether two plain names differ only in a player's number or letter, as `player1` and `player4` do."""
    one, two = _NUMBERED.fullmatch(name), _NUMBERED.fullmatch(other)
    if not one or not two or one.group(1, 3) != two.group(1, 3):
        return False
    letters = "abcdefgh" if one[1] else "abc"  # `players` is not player S.
    return one[2].isdigit() if two[2].isdigit() else one[2] in letters


def numbered_players(present: Collection[str]) -> list[list[str]]:
    """Find each series of two or more plain names such as `player1`, `player2`, `player3`."""
    series = []
    for noun in _NOUNS:
        for ending in ("", "name", "id") if noun else ("",):
            numbers = map(str, count(f"{noun}0{ending}" not in present)) if noun else ()
            for labels in numbers, () if noun == "p" else ascii_lowercase:
                series.append([*takewhile(present.__contains__, (noun + label + ending for label in labels))])
    return [names for names in series if len(names) > 1]


def columns_for(players: Sequence[str], words: Sequence[str], present: Collection[str]) -> list[str]:
    """Find a column for each of these players, such as `score1` or `player1_score`. Return all of them, or none."""
    stems = [re.sub("(name|id)$", "", name) for name in players]
    for word in words:
        for keys in players, stems, [label_of(name) or side_of(name) or name for name in players]:
            for names in [key + word for key in keys], [word + key for key in keys]:
                if all(name in present for name in names) and len({*names}) == len(names):
                    return names
    return []


def round_columns(file: RowFile, choices: Choices) -> list[int]:
    """Return the indexes of the columns within which a game's label is unique, such as `round` and `season`."""
    if choices.columns.get("round") == "":
        return []
    places = [place for place in file.unread() if plain(file.header[place]) in {*_ROUNDS} - choices.ignored]
    return places + ([file.columns["round"]] if "round" in file.columns else [])
