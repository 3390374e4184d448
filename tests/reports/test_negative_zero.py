"""No figure is printed as -0."""

import re
from dataclasses import replace

import pytest

from arena import rate
from arena.reports.games import format_games
from arena.reports.standings import format_standings
from arena.reports.tables import FORMATS
from arena.standings.games import ListedGame
from arena.standings.table import SeatAdvantage

NEGATIVE_ZERO = re.compile(r"-0(\.0+)?(?![.\d])")


@pytest.mark.parametrize("form", FORMATS)
def test_standings_have_no_negative_zero(tmp_path, form):
    (path := tmp_path / "results.csv").write_text("winner,loser\na,b\nb,a\n")
    table = rate(path)
    rows = [replace(row, elo=-0.0, low=-0.4, high=-0.2, mean_score=-0.0) for row in table.rows]
    table = replace(table, rows=rows, sides=[[0]], seats=[SeatAdvantage(-0.0, -0.0, -0.0)])
    assert not NEGATIVE_ZERO.search(format_standings(table, form))


@pytest.mark.parametrize("form", FORMATS)
def test_a_list_of_games_has_no_negative_zero(form):
    game = ListedGame(1, "d", ["a", "b"], [-0.0, 0.0], [1, 1], 2, [], {}, ["v", "w"], 1, True)
    assert not NEGATIVE_ZERO.search("".join(format_games([game], form)))
