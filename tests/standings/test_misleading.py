"""Cases in which a rating alone would mislead: players with few games, anchors, and results in a cycle."""

import csv
import io

import pytest

from arena import rate
from tests.support.seasons import night

NEWCOMER = "winner,loser,count\ntop,mid,240\nmid,top,160\nmid,low,240\nlow,mid,160\nnew,low,1\n"
GROUPS = "winner,loser,count\na,b,8\nb,a,2\nc,d,5\nd,c,5\n"


def rated(arena, text, **settings):
    return rate(arena.folder / arena.write("results.csv", text), **settings)


def test_one_win_is_provisional_and_tops_no_list(arena):
    rows = rated(arena, NEWCOMER).rows
    assert [(row.bot, row.rank, row.provisional) for row in rows] == [
        ("top", 1, False), ("mid", 2, False), ("low", 3, False), ("new", 4, True),
    ]  # fmt: skip
    assert rows[3].elo > rows[0].elo and (rows[3].best_rank, rows[0].worst_rank) == (1, 2)
    assert "100.0%  provisional" in arena("rate", "results.csv").stdout


def test_a_crowd_with_one_game_each_does_not_set_the_standard(arena):
    rows = rated(arena, NEWCOMER + "".join(f"guest{number},low,1\n" for number in range(20))).rows
    assert [row.bot for row in rows if not row.provisional] == ["top", "mid", "low"]


@pytest.mark.parametrize("games", ["a,b,1\nb,c,1\n", "".join(f"new,old{number},4\n" for number in range(20))])
def test_nobody_is_provisional_where_few_games_are_usual(arena, games):
    assert not any(row.provisional for row in rated(arena, "winner,loser,count\n" + games).rows)


def test_few_games_count_as_far_as_they_are_clear(arena):
    rows = rated(arena, NEWCOMER + "ace,top,25\nfair,low,21\nlow,fair,7\n").rows
    assert [row.bot for row in rows] == ["ace", "top", "mid", "fair", "low", "new"]
    assert [row.bot for row in rows if row.provisional] == ["ace", "fair", "new"]


def test_one_game_against_the_only_regular_is_provisional_too(arena):
    games = "".join(f"me,lost{number}\nwon{number},me\n" for number in range(20))
    assert rated(arena, "winner,loser\n" + games).rows[0].bot == "me"


def test_min_games_hides_rows_and_changes_no_rating(arena):
    table = rated(arena, NEWCOMER, min_games=401)
    assert [(row.bot, row.rank) for row in table.rows] == [("mid", 1), ("low", 2)]
    assert [row.elo for row in table.rows] == [row.elo for row in rated(arena, NEWCOMER).rows[1:3]]
    assert "Not listed, with fewer than 401 games: top, new." in " ".join(table.notes)
    assert "fewer than 9,999 games" in arena("rate", "results.csv", "--min-games", 9999).stdout
    for bad in "-1", "2.5", "many", "nan":
        assert "--min-games takes" in arena.refuses("rate", "results.csv", "--min-games", bad)


@pytest.mark.slow
def test_a_grade_sheet_keeps_those_with_too_few_games(arena):
    for name in "ab":
        arena.submit(arena.bot(f"{name}.py", "return turn.rng.choice(turn.legal)"), competitor=name.upper(), name=name)
    arena.run(players=2, deals=2)
    done = arena("standings", "--by", "competitor", "--min-games", 5, "--format", "csv")
    rows = csv.DictReader(io.StringIO(done.stdout))
    assert {row["competitor"]: row["provisional"] for row in rows} == {"A": "True", "B": "True"}
    assert "Warning: These students have few games" in done.stderr


def test_each_group_takes_one_anchor(arena):
    table = rated(arena, GROUPS, anchor={"B": 1000, "d": 2000}, prior=0)
    assert {row.bot: round(row.elo) for row in table.rows} == {"a": 1241, "b": 1000, "c": 2000, "d": 2000}
    printed = arena("rate", "results.csv", "--anchor", "b=1000", "--anchor", "d=2000").stdout
    assert "1000 to 1000" in printed and "2000 to 2000" in printed
    assert "games connect a and b" in arena.refuses("rate", "results.csv", "--anchor", "a=1", "--anchor", "b=2")
    assert "names a twice" in arena.refuses("rate", "results.csv", "--anchor", "a=1", "--anchor", "A=2")
    assert "takes NAME=ELO" in arena.refuses("rate", "results.csv", "--anchor", "a=nan")
    arena.write("results.csv", GROUPS + "e,a,0\n")
    assert "e has no rated game" in arena.refuses("rate", "results.csv", "--anchor", "e=1")


def test_a_site_takes_one_anchor_for_each_group_too(arena):
    night(arena.league, dict.fromkeys("abcd", 0), 5, [("a", "b"), ("c", "d")])
    arena("publish", "site", "--anchor", "a=1000", "--anchor", "c=2000")
    assert (arena.folder / "site/index.html").read_text().count("is fixed at") == 2
    for command in ("publish", "site"), ("serve", "--port", 0), ("standings",):
        assert "games connect a and b" in arena.refuses(*command, "--anchor", "a=1", "--anchor", "b=2")


def circle_in(arena, *rows, header="winner,loser,count"):
    return [note for note in rated(arena, "\n".join([header, *rows])).notes if "circle" in note]


def test_a_clear_circle_is_named(arena):
    rows = "rock,scissors,80", "scissors,rock,20", "scissors,paper,70", "paper,scissors,30", "paper,rock,90"
    (note,) = circle_in(arena, *rows, "rock,paper,10", "best,rock,90", "best,paper,90", "rock,worst,50")
    assert "paper beats rock (90%), rock beats scissors (80%), scissors beats paper (70%)." in note
    (note,) = circle_in(arena, "a,b,30", "b,c,30", "c,d,30", "d,a,30")
    assert "a beats b (100%), b beats c (100%), c beats d (100%), d beats a (100%)." in note


def test_a_circle_that_luck_could_make_is_not(arena):
    assert not circle_in(arena, "a,b,80", "b,a,20", "b,c,80", "c,b,20", "c,a,55", "a,c,45")
    games = [f"{pair},{deal}{pair[0]}" for pair in ("a,b", "b,c", "c,a") for deal in range(2) for _ in range(20)]
    assert circle_in(arena, *games, header="winner,loser,note")
    assert not circle_in(arena, *games, header="winner,loser,deal")
