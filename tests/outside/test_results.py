"""Tests of parsing the results that referee commands print."""

import json

import pytest

from arena.games.outside.command import RefereeFile, command_class
from arena.referee.external.results import read_result

PSYLEAGUE = {"ranks": [1, 0], "errors": [1, 0], "test_data": {"seed": 5}, "player_data": [{}, {}]}
CGARENA = {
    "ranks": [0, 0],
    "errors": [0, 0],
    "attributes": [{"name": "size", "player": None, "turn": None, "value": "16"}, {"name": "own", "player": 0}],
}


def read(output, **keys):
    return read_result(command_class("game.toml", RefereeFile("./ref {bots}", **keys), "game"), output, 2)


@pytest.mark.parametrize(
    ("output", "keys", "scores", "merits", "errors", "stats"),
    [
        ('noise\n{"scores": [3, 1.5], "stats": {"a": 1, "b": [2]}}\r\n\n', {}, [3, 1.5], [3, 1.5], [0, 0], {"a": 1}),
        ('{"scores": [3, 1], "ranks": [2, 1], "errors": [null, "late"]}', {}, [3, 1], [-2, -1], [0, 1], {}),
        (json.dumps(PSYLEAGUE, indent=2), {}, [0, 1], [-1, 0], [1, 0], {"seed": 5}),
        (json.dumps([PSYLEAGUE, PSYLEAGUE | {"ranks": [0, 0]}]), {}, [0.25, 0.75], [-0.5, 0], [1, 0], {"seed": 5}),
        (json.dumps(CGARENA), {}, [0.5, 0.5], [0, 0], [0, 0], {"size": "16"}),
        ("7\nlog\n 12\r\n-1\nseed=4\n", {"result": "scores", "error_score": -1}, [12, -1], [12, -1], [0, 1], {}),
        ("P 9\nP 2\nP 1\n", {"result": r"^P (?<score>\d+)$", "minimize": True}, [-2, -1], [-2, -1], [0, 0], {}),
    ],
)
def test_each_form_of_result_is_read(output, keys, scores, merits, errors, stats):
    result = read(output, **keys)
    assert (result.scores, result.merits, [*map(bool, result.errors)], result.stats) == (scores, merits, errors, stats)


@pytest.mark.parametrize(
    "output", ["", "3", "[]", "{}", '{"scores": [1]}', '{"scores": [1, NaN]}', '{"scores": [1, "a"]}', "[" * 10**5]
)
def test_anything_else_is_no_result(output):
    with pytest.raises(ValueError, match=r"JSON|seats|finite"):
        read(output)


def test_a_long_line_of_digits_is_no_score():
    """A pattern that backtracks would take hours over this line."""
    assert read(f"1\n2.\n{'5' * 1_000_000}x\n", result="scores").scores == [1, 2]
