"""Layouts that other tools write. In each file, Ace has 2 of 3 points against Bo, which is a lead of 120 Elo."""

import json
from random import Random

import pytest

from arena import rate

PGN = """
; Made by hand
[Event "A \\"friendly\\" [1]"]
[White "Ace"]
[Black "Bo"]
[Result "1-0"]

1. e4 {[%clk 0:01] as in
[White "Somebody"]
} e5 (1... c5) 1-0

[White "Bo"] [Black "Ace"] [Result "1/2-1/2"]
[Result "1/2-1/2"]
{ of two engines }
[White "Ace"]
[Black "Bo"]

1. c4 ; [White "Nobody"]
1/2-1/2
"""
BATTLES = [("Ace", "Bo", "model_a"), ("Bo", "Ace", "tie"), ("Ace", "Bo", "tie (bothbad)")]
OBJECTS = [dict(zip(("model_a", "model_b", "winner"), row, strict=True)) | {"talk": [{}]} for row in BATTLES]


def lines(objects):
    return "".join(json.dumps(one) + "\n" for one in objects)


def lead(table):
    assert [row.bot for row in table.rows] == ["Ace", "Bo"] and table.games == 3
    return round(table.rows[0].elo - table.rows[1].elo)


@pytest.mark.parametrize(
    "text",
    [
        PGN,
        PGN.replace("\n", "\r\n").encode("utf-16"),
        "Round,White,Black,Result\n1,Ace,Bo,1-0\n2,Bo,Ace,1/2-1/2\n3,Ace,Bo,½ \u2013 ½\n",
        "white;black;result\nBo;Ace;0\nBo;Ace;0,5\nAce;Bo;Draw\n",
        "white,black,winner\nBo,Ace,Black\nBo,Ace,draw\nAce,Bo,draw\n",
        "home_team,away_team,home_score,away_score\nBo,Ace,9,10\nBo,Ace,1,1\nAce,Bo,0,0\n",
        "HomeTeam,AwayTeam,FTHG,FTAG,FTR\nAce,Bo,2.0,0.0,H\nBo,Ace,1,1,D\nAce,Bo,0,0,D\n",
        "Home,Away,Result\nBo,Ace,A\nBo,Ace,1:1\nAce,Bo,0-0\n",
        "Player 1;Player 2;Score 1;Score 2\nAce;Bo;-1,5;-2\nAce;Bo;1;1\nAce;Bo;0;0\n",
        "player_a,player_b,winner\nBo,Ace,ACE\nAce,Bo,Ace\nAce,Bo,Bo\n",
        "winner_name,loser_name,draw_size\nAce,Bo,32\nAce,Bo,32\nBo,Ace,32\n",
        "winner,loser,count,draws\nAce,Bo,1,2\n",
        "winner,loser,result\nAce,Bo,3-0\nBo,Ace,Draw\nBo,Ace,draw\n",
        "tie,winner,loser\n1,Ace,Bo\n1,Ace,Bo\n1,Bo,Ace\n",
        "white,black,result,winner,loser\nAce,Bo,1-0,Ace,Bo\nAce,Bo,½-½,,\nAce,Bo,½-½,,\n",
        "white_id,black_id,winner\nBo,Ace,black\nBo,Ace,draw\nBo,Ace,draw\n",
        "home,away,result\nBo,Ace,2\nAce,Bo,1\nBo,Ace,1\n",
        "away,home,away_score,home_score,result\nAce,Bo,9,1,easy\nAce,Bo,1,1,dull\nAce,Bo,1,1,\n",
        PGN.replace('[Result "1-0"]', '[Winner "Bo"]\n[Loser "Ace"]\n[Winner "x"]\n[Result "1-0"]'),
        PGN + '[a "' * 50_000,
        "winner,loser,draw\nAce,Bo,\nAce,Bo,yes\nBo,Ace,1\n",
        "model_a,model_b,winner\n" + "".join(",".join(row) + "\n" for row in BATTLES),
        lines(OBJECTS),
        "# Spring battles\n\n" + lines(OBJECTS),
        json.dumps(OBJECTS, indent=2),
        lines([{"winner": "Ace", "loser": "Bo"}, *[{"winner": "Bo", "loser": "Ace", "draw": True}] * 2]),
        lines({"players": ["Ace", "Bo"], "ranks": ranks} for ranks in ([0, 1.125], [0, 0], [2, 2])),
    ],
    ids=lambda text: repr(text[:30]),
)
def test_it_is_read_as_it_is(rated, text):
    table = rated(text)
    assert lead(table) == 120 and not table.caveats


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("x,y,how\nAce,Bo,1-0\nAce,Bo,=\nAce,Bo,=\n", "a=x,b=y,result=how"),
        ("x,y,how\nAce,Bo,x\nAce,Bo,x\nAce,Bo,y\n", ["white=x, black=Y", "winner=how"]),
        (
            'us,them,"for, all",against\nAce,Bo,1,0\nAce,Bo,1,1\nAce,Bo,0,0\n',
            "a=us,b=them,score_a=for, all,score_b=against",
        ),
        ("visitor,home,away_score,home_score\nAce,Bo,2,1\nAce,Bo,2,1\nAce,Bo,0,1\n", "a=visitor,b=home"),
        ("red,blue,blue_score,red_score\nAce,Bo,1,2\nAce,Bo,1,2\nAce,Bo,1,0\n", "a=red,b=blue"),
        ("away,home,result\nAce,Bo,110-98\nAce,Bo,A\nAce,Bo,H\n", "a=away,b=home"),
        ("black,white,result\nAce,Bo,0-1\nAce,Bo,0-1\nAce,Bo,1-0\n", "a=black,b=white"),
        ("winner,loser,n\nBo,Ace,2\nAce,Bo,1\n", {"winner": "loser", "loser": "winner", "count": "n"}),
        ("winner,loser,draw\nAce,Bo,main\nAce,Bo,main\nBo,Ace,main\n", "draw="),
        (lines({"who": ["Ace", "Bo"], "at": [0, at]} for at in (1, 0, 0)), "players=who,ranks=at"),
    ],
)
def test_columns_name_any_other(rated, text, columns):
    assert lead(rated(text, columns=columns)) == 120


def test_draws_in_their_own_column_narrow_the_interval(rated):
    new = rated("winner,loser,count,draws\nnew,old,40,350\nold,new,10,\n", anchor="old=0").rows[0]
    assert (round(new.low), round(new.high), new.games) == (14, 38, 400)
    halves = rated("winner,loser,count\nnew,old,40\nold,new,10\nnew,old,175\nold,new,175\n")
    assert 'Put draws in a column "draws"' in halves.caveats[0]
    sides = rated("a,b,winner,count,Draws\nnew,old,new,40,350\nnew,old,old,10,\n", anchor="old=0").rows[0]
    assert (round(sides.low), round(sides.high), sides.games) == (14, 38, 400)
    with pytest.raises(ValueError, match="same draws"):
        rated("winner,loser,count,draws\nnew,old,40,350\nold,new,10,350\n")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (PGN + '[White "Cy"]\n[Black "Bo"]\n[Result "*"]\n', "1 game without a result: line 20 (Cy against Bo)."),
        ('[Event "?"]\n[White "Cy"]\n[Black "Bo"]\n1. e4 {cut sh\n' + PGN, "without a result: line 1 (Cy against Bo)"),
        (PGN + '[White "?"]\n[Black "Bo"]\n[Result "1-0"]\n', "1 game with an unknown player or a bye: line 20"),
        (
            "home,away,score1,score2\nAce,Bo,1,0\nAce,Bo,0,0\nBo,Ace,2,2\n" + "Cy,Bo,NA,NA\n" * 6 + "Cy,Bo,,\n",
            "7 games without a result: line 5 (Cy against Bo), line 6",
        ),
        (lines([*OBJECTS, {"model_a": "Ace", "model_b": "Bo", "winner": None}]), "without a result: line 4"),
        (lines([*OBJECTS, {"model_a": "Bo", "model_b": "bo", "winner": "tie"}]), "against itself: line 4"),
        (
            "game,player,rank\n1,Ace,1\n1,Bo,2\n2,Ace,1\n2,Bo,1\n3,Ace,1\n3,Bo,1\n4,Ace,NA\n4,Bo,NA\n",
            "1 game without a",
        ),
        ("white,black,result,count\nAce,Bo,1-0,2\nAce,Bo,0-1,1\nAce,Bo,*,50\n", "50 games without a result: line 4"),
        ("winner,loser,rated\nAce,Bo,1\nAce,Bo,1\nBo,Ace,1\nBo,Ace,0\n", "1 game marked as not rated: line 5"),
    ],
    ids=range(9),
)
def test_a_game_that_cannot_be_rated_is_counted_and_named(rated, text, said):
    table = rated(text)
    assert lead(table) == 120 and said in " ".join(table.caveats)


def test_with_csv_the_command_says_so_beside_it(arena):
    done = arena("rate", arena.write("r.csv", "white,black,result\na,b,1-0\na,b,*\n"), "--format", "csv")
    assert "line 3 (a against b)" in done.stderr and len(done.stdout.splitlines()) == 3


def test_answers_to_one_question_are_one_piece_of_evidence(rated):
    once = [one | {"question_id": at} for at, one in enumerate(OBJECTS * 40)]
    single, thrice = (rated(lines(objects)).rows[0] for objects in (once, once * 3))
    assert thrice.low == pytest.approx(single.low, abs=1)


def test_what_may_be_misread_is_said(rated):
    one_question = rated(lines([one | {"question_id": 1} for one in OBJECTS * 900]))
    assert [row.best_rank for row in one_question.rows] == [1] * len(one_question.rows)
    with pytest.raises(ValueError, match='line 2: the winner "draw" seems to stand for a draw'):
        rated("winner,loser\ndraw,a\na,draw\n")
    assert rated("Winner,Loser,Points\nb,a,1\na,b,1\n").notes == [
        "The results were read from the columns winner, loser. These columns were ignored: points."
    ]


def test_an_unknown_layout_is_shown_its_columns_and_the_flag(arena):
    said = arena.refuses("rate", arena.write("r.csv", "Spring league\n\nDate;Red;Blue;Won by\n1.3.;a;b;a\n"))
    assert "Date, Red, Blue, Won by." in said and "--columns a=NAME,b=NAME,result=NAME" in said
    assert "a " in arena("rate", "r.csv", "--columns", "a=red,b=blue,winner=won by").stdout


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("x,y\na,b\n", "winner=x,loser=z", 'names "z", but the columns are: x, y'),
        ("x,y\na,b\n", "victor=x", '"victor" is not a role'),
        ("x,y\na,b\n", "x", "is not in the form ROLE=NAME"),
        ("x,y\na,b\n", "winner=x,loser=x", "repeats a role or a column"),
        ("x,y\na,b\n", "loser=x,rank=y", "no layout for this kind of file has the roles loser, rank"),
        ("winner,loser,count,x\na,b,1,1\n", "deal=x", "cannot share a deal"),
        ("winner,loser,draws\na,b,3\n", None, 'Add a column "count"'),
        ("white,black,result\na,b,Jan-00\n", None, 'line 2: the result "Jan-00" is unclear'),
        ("white,black,result\na,b,*\n", None, "no games to rate. Left out 1 game"),
        ("player1,player2,winner\n7,8,1\n2,1,1\n", None, "line 3: the winner may be a player's name"),
        ("away,home,result\nx,y,110-98\n", None, "away comes before home"),
        ("away,home,score1,score2\nx,y,110,98\n", None, "away comes before home"),
        ("a,b,result\nx,y,2\nx,y,0\n", None, "line 3: the result cannot have both 0 and 2"),
        ("winner,loser,draw\nx,y,main\n", None, "or give columns='draw='"),
        ('{"games": [{"winner": "a", "loser": "b"}]}', None, 'inside "games"'),
        ("a,b,score_a,score_b\nx,y,one,0\n", None, 'line 2: the score_a "one" is not a number'),
        ('[White "a"]\n[Black "b\n[Result "1-0"]\n', None, "line 2: the tag Black is not closed"),
        ('{"players":["a","b"],"ranks":[1]}', None, 'line 1: "ranks" is not a list of 2'),
        ('{"players":"a","ranks":[1]}', None, '"players" is not a list'),
        ('{"winner":"a","loser":"b"}\n\n{"winner":"a","los', None, "line 3: not valid JSON: unterminated string"),
        ('[{"winner":"a","loser":"b"},', None, "the array does not end"),
        ('{"winner":{"id":1},"loser":"b"}', None, '"winner" holds a list or an object'),
        ('{"x":' + "[" * 100_000, None, "line 1: this object is nested"),
        ("winner,loser\na," + "b" * 200_000 + "\n", None, "line 2: a cell has over 131,072 characters"),
        ('winner,loser\na,"' + "b" * 200_000 + '"\n', None, "line 2: a cell has over 131,072 characters"),
        ('winner,loser\na,"b\n' + "a,b\n" * 50_000, None, "line 2: a quoted cell runs on .* Close its quotes"),
        ("winner,loser\na," + "b" * 2000 + "\n", None, "has over 1,000 characters"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_true_cause_is_named(rated, text, columns, message):
    with pytest.raises(ValueError, match=message):
        rated(text, columns=columns)


def test_a_file_past_the_limit_is_not_read(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2**40)
    with pytest.raises(ValueError, match="over 500 MB, the limit"):
        rate(tmp_path / "huge.csv")


@pytest.mark.slow
def test_counts_that_rounding_would_swamp_are_refused(rated):
    chance = Random(0)
    pairs = (sorted(chance.sample(range(1500), 2)) for _ in range(2500))
    rows = "".join(f"p{one},p{other},{chance.choice([1, 10**6, 10**12])}\n" for one, other in pairs)
    with pytest.raises(ValueError, match="so many more games than others"):
        rated("winner,loser,count\n" + rows, prior=1)
